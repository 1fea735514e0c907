//! What webhooks and sweeps write.

use futures_util::future::join_all;

use super::*;
use crate::domain::Login;

#[tokio::test]
async fn a_delivery_counts_once_even_when_its_repeats_race() {
    on_each_database(async |bench| {
        let store = &bench.store;
        let changes = [wake(1, Priority::Live), Change::Evidence(key(1), push("a"))];
        let accepted = join_all((0..6).map(|_| store.accept("guid", &changes, at(0)))).await;
        assert_eq!(accepted.into_iter().filter(|is_new| *is_new.as_ref().unwrap()).count(), 1);
        assert!(store.has_delivery("guid").await.unwrap());
        assert!(!store.has_delivery("other").await.unwrap());

        let lease = bench.claim_at(0).await.unwrap();
        assert_eq!(lease.delivery.as_deref(), Some("guid"));
        store.release(&lease, &Ending::Done).await.unwrap();
        assert!(!store.accept("guid", &changes, at(0)).await.unwrap());
        assert!(bench.claim_at(0).await.is_none());
    })
    .await;
}

#[tokio::test]
async fn a_delivery_is_stored_whole_or_not_at_all() {
    on_each_database(async |bench| {
        bench.database.execute("DROP TABLE notes").await;
        let changes = [wake(1, Priority::Live), Change::Evidence(key(1), push("a"))];
        assert!(bench.store.accept("guid", &changes, at(0)).await.is_err());
        assert!(!bench.store.has_delivery("guid").await.unwrap());
        assert!(bench.claim_at(0).await.is_none());
    })
    .await;
}

#[tokio::test]
async fn a_redelivery_or_a_sweep_revives_parked_work() {
    on_each_database(async |bench| {
        let changes = [wake(1, Priority::Live)];
        bench.store.accept("guid", &changes, at(0)).await.unwrap();
        bench.park(1).await;
        bench.park(2).await;
        bench.store.accept("guid", &changes, at(0)).await.unwrap();
        assert_eq!(bench.drain(&claim(0)).await, [thread(1)]);
        bench.change(&[Change::WakeParked(REPO)]).await;
        assert_eq!(bench.drain(&claim(0)).await, [thread(2)]);
    })
    .await;
}

#[tokio::test]
async fn a_webhook_can_make_a_repository_private_but_not_public() {
    on_each_database(async |bench| {
        let stored = async || bench.store.repository(REPO).await.unwrap().unwrap();
        let public = repository(REPO, INSTALLATION);
        let private = Repository { private: true, ..public.clone() };
        let renamed = Repository { name: RepoName::new("acme/new"), ..public };

        bench.change(&[serve(private.clone(), Sighting::InPassing, 5)]).await;
        bench.change(&[serve(renamed.clone(), Sighting::InPassing, 6)]).await;
        assert_eq!(stored().await.repo, private);
        bench.change(&[serve(renamed.clone(), Sighting::Confirmed, 7)]).await;
        assert_eq!((stored().await.repo, stored().await.taken_over_at), (renamed, at(0)));
    })
    .await;
}

#[tokio::test]
async fn a_retired_repository_keeps_its_work_and_is_taken_over_anew() {
    on_each_database(async |bench| {
        let store = &bench.store;
        for (since, retire) in
            [(5, Change::Retire(REPO)), (9, Change::RetireInstallation(INSTALLATION))]
        {
            let before = store.repository(REPO).await.unwrap().unwrap();
            store.mark_swept(&before, at(1)).await.unwrap();
            assert_eq!(store.repositories().await.unwrap()[0].swept_to, Some(at(1)));
            bench.change(&[wake(1, Priority::Live), retire]).await;
            assert!(store.repositories().await.unwrap().is_empty());
            assert!(bench.claim_at(0).await.is_none());
            assert_eq!(store.backlog().await.unwrap(), (0, 0));

            bench.change(&[serve(before.repo.clone(), Sighting::Confirmed, since)]).await;
            store.mark_swept(&before, at(2)).await.unwrap();
            let after = store.repository(REPO).await.unwrap().unwrap();
            assert_eq!((after.taken_over_at, after.swept_to), (at(since), None));
            assert_eq!(bench.drain(&claim(0)).await, [thread(1)]);
        }
    })
    .await;
}

#[tokio::test]
async fn expiring_facts_raises_the_epoch_of_that_installation() {
    on_each_database(async |bench| {
        bench.change(&[INSTALLATION, InstallationId(99)].map(Change::ExpireFacts)).await;
        assert_eq!(bench.store.repository(REPO).await.unwrap().unwrap().facts_epoch, 1);
    })
    .await;
}

#[tokio::test]
async fn each_wake_up_finds_the_open_pull_requests_that_it_concerns() {
    on_each_database(async |bench| {
        let (mut elsewhere, mut issue) = (pull(2), pull(4));
        elsewhere.state.pull.as_mut().unwrap().base_branch = "release".into();
        issue.state.pull = None;
        for plan in [pull(1), elsewhere, pull(3), issue] {
            bench.decide(&plan).await;
        }
        bench.store.mark_gone(key(3)).await.unwrap();

        let on_main = |tip| Change::WakeOnBase { repo: REPO, branch: "main".into(), tip: sha(tip) };
        let cases = [
            (Change::WakeHead(REPO, sha("head2")), vec![thread(2)]),
            (Change::WakeHead(REPO, sha("head3\0")), vec![]),
            (on_main("tip"), vec![thread(1)]),
            (on_main("other"), vec![]),
            (Change::WakeBases(REPO, "release".into()), vec![Job::Bases(REPO)]),
            (Change::WakeBases(REPO, "topic".into()), vec![]),
            (Change::WakeAffected(INSTALLATION, Some(Login::new("USER2"))), vec![thread(2)]),
            (Change::WakeAffected(INSTALLATION, None), vec![]),
            (Change::WakeAll, vec![thread(1), thread(2)]),
        ];
        for (change, expected) in cases {
            bench.change(std::slice::from_ref(&change)).await;
            let mut woken = bench.drain(&claim(0)).await;
            woken.sort_by_key(|job| job.number());
            assert_eq!(woken, expected, "{change:?}");
        }
    })
    .await;
}
