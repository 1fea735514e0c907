//! Tracked runs, and the refs that postsubmits follow.

use super::*;
use crate::domain::{KnownRefs, Progress, Purpose, TrackedRun};

fn run(id: &str) -> TrackedRun {
    TrackedRun {
        id: id.to_owned(),
        job: "a\0job".to_owned(),
        context: None,
        commit: sha("head"),
        base: sha("tip"),
        purpose: Purpose::Push,
        progress: Progress::Running { namespace: "prow".to_owned() },
        deadline: at(0),
        is_called_off: false,
        shown: None,
    }
}

#[tokio::test]
async fn a_repeated_start_leaves_a_run_as_it_is() {
    on_each_database(async |bench| {
        let store = &bench.store;
        for id in ["a", "b", "a"] {
            store.track(REPO, run(id), at(0)).await.unwrap();
        }
        let lease = bench.claim_at(0).await.unwrap();
        let changed = TrackedRun { is_called_off: true, ..run("b") };
        store.save_run(&lease, (REPO, "a"), None).await.unwrap();
        store.save_run(&lease, (REPO, "b"), Some(&changed)).await.unwrap();
        store.track(REPO, run("b"), at(1)).await.unwrap();
        assert_eq!((lease.job, store.runs(REPO).await.unwrap()), (Job::Runs(REPO), vec![changed]));
    })
    .await;
}

#[tokio::test]
async fn refs_and_their_postsubmits_are_saved_together_or_not_at_all() {
    on_each_database(async |bench| {
        let store = &bench.store;
        bench.change(&[Change::Wake(Job::Pushes(REPO), Priority::Urgent)]).await;
        let lease = bench.claim_at(0).await.unwrap();
        let after = |pushes| KnownRefs { pushes, ..KnownRefs::default() };
        store.save_refs(&lease, (REPO, &after(1)), &[run("z")], at(0)).await.unwrap();
        store.save_refs(&lease, (REPO, &after(2)), &[run("y")], at(0)).await.unwrap();

        store.end_every_lease().await.unwrap();
        assert_eq!(bench.claim_at(0).await.unwrap().job, Job::Pushes(REPO));
        let late = store.save_refs(&lease, (REPO, &after(3)), &[run("x")], at(5)).await;
        assert!(matches!(late, Err(Error::LeaseLost)));
        assert_eq!(store.runs(REPO).await.unwrap(), [run("z"), run("y")]);
        assert_eq!(store.known_refs(REPO).await.unwrap().unwrap().pushes, 2);
        assert_eq!(store.refs_looked_at(REPO).await.unwrap(), Some(at(0)));
        bench.change(&[Change::ForgetRefs(REPO)]).await;
        assert_eq!(store.refs_looked_at(REPO).await.unwrap(), None);
    })
    .await;
}
