//! Who gets which work, and when.

use futures_util::future::join_all;
use sqlx::Executor;

use super::*;

async fn expired_lease(bench: &Bench) -> Lease {
    let lease = bench.claim_at(0).await.unwrap();
    let age = format!("UPDATE work SET lease_until = lease_until - {}", LEASE.as_millis());
    bench.database.execute(&age).await;
    lease
}

#[tokio::test]
async fn work_is_claimed_by_priority_and_then_by_age() {
    on_each_database(async |bench| {
        use Priority::{Backfill, Live, Urgent};
        let wakes = [(1, Backfill), (3, Live), (2, Live), (4, Live), (4, Urgent), (3, Backfill)];
        for (second, (number, priority)) in (0..).zip(wakes) {
            bench.store.change(&[wake(number, priority)], at(second)).await.unwrap();
        }
        assert_eq!(bench.store.backlog().await.unwrap(), (4, 0));
        assert_eq!(bench.drain(&claim(9)).await, [4, 3, 2, 1].map(thread));
        assert_eq!(bench.store.backlog().await.unwrap(), (0, 0));
    })
    .await;
}

#[tokio::test]
async fn racing_workers_never_share_a_job() {
    on_each_database(async |bench| {
        let wakes: Vec<_> = (1..=60).map(|number| wake(number, Priority::Live)).collect();
        bench.change(&wakes).await;
        let claim = claim(0);
        let claimed = join_all((0..8).map(|_| bench.drain(&claim))).await;
        let mut claimed = claimed.concat();
        claimed.sort_by_key(|job| job.number());
        assert_eq!(claimed, (1..=60).map(thread).collect::<Vec<_>>());
    })
    .await;
}

#[tokio::test]
async fn a_lease_runs_on_the_databases_clock() {
    on_each_database(async |bench| {
        bench.wake(1).await;
        let lease = bench.claim_at(0).await.unwrap();
        assert_eq!((lease.job, lease.installation), (thread(1), Some(INSTALLATION)));
        let years_ahead = 100_000_000;
        assert!(bench.claim_at(years_ahead).await.is_none());
    })
    .await;
}

#[tokio::test]
async fn a_lease_that_was_taken_over_can_do_nothing() {
    on_each_database(async |bench| {
        let store = &bench.store;
        bench.wake(1).await;
        let stale = expired_lease(bench).await;
        let current = bench.claim_at(0).await.unwrap();

        let outcomes = [
            store.renew(&stale, LEASE).await,
            store.commit(&stale, &decided(&pull(1), &[])).await,
            store.release(&stale, &Ending::Done).await,
        ];
        assert!(outcomes.iter().all(|it| matches!(it, Err(Error::LeaseLost))), "{outcomes:?}");
        assert!(store.thread(key(1)).await.unwrap().journal.is_none());
        store.release(&current, &Ending::Done).await.unwrap();
    })
    .await;
}

#[tokio::test]
async fn renewing_keeps_a_lease_but_revives_none() {
    on_each_database(async |bench| {
        let store = &bench.store;
        bench.wake(1).await;
        let lease = expired_lease(bench).await;
        store.renew(&lease, LEASE).await.unwrap();
        assert!(bench.claim_at(0).await.is_none());

        store.release(&lease, &Ending::Done).await.unwrap();
        assert!(matches!(store.renew(&lease, LEASE).await, Err(Error::LeaseLost)));
    })
    .await;
}

#[tokio::test]
async fn a_claim_that_gets_no_answer_gives_up() {
    on_each_database(async |bench| {
        bench.wake(1).await;
        let lock =
            if bench.database.is_postgres() { "BEGIN; LOCK TABLE work" } else { "BEGIN IMMEDIATE" };
        let mut intruder = bench.database.connect().await;
        intruder.execute(lock).await.unwrap();
        let hasty = Claim { lease: Duration::from_millis(50), ..claim(0) };
        let outcome =
            tokio::time::timeout(Duration::from_secs(30), bench.store.claim(&hasty)).await;
        assert!(matches!(outcome, Ok(Err(Error::Database(sqlx::Error::Io(_))))), "{outcome:?}");
        intruder.execute("ROLLBACK").await.unwrap();
    })
    .await;
}

#[tokio::test]
async fn work_woken_during_its_run_is_due_again_however_the_run_ends() {
    on_each_database(async |bench| {
        let later = Ending::Again { at: at(60), priority: Priority::Backfill };
        for ending in [Ending::Done, later, failed(Some(at(60))), failed(None)] {
            bench.wake(1).await;
            let lease = bench.claim_at(0).await.unwrap();
            bench.wake(1).await;
            assert!(bench.claim_at(0).await.is_none(), "one run at a time");
            bench.store.release(&lease, &ending).await.unwrap();
            assert_eq!(bench.drain(&claim(0)).await, [thread(1)], "{ending:?}");
        }
    })
    .await;
}

#[tokio::test]
async fn failed_work_waits_is_parked_and_can_be_retried() {
    on_each_database(async |bench| {
        let store = &bench.store;
        bench.wake(1).await;
        store.release(&bench.claim_at(0).await.unwrap(), &failed(Some(at(5)))).await.unwrap();
        assert!(bench.claim_at(4).await.is_none());
        assert_eq!(store.next_timer(at(0)).await.unwrap(), Some(at(5)));

        store.release(&bench.claim_at(5).await.unwrap(), &failed(None)).await.unwrap();
        assert!(bench.claim_at(1_000_000).await.is_none());
        assert_eq!(store.next_timer(at(0)).await.unwrap(), None);
        assert_eq!(store.backlog().await.unwrap(), (1, 1));
        let queue = store.queue().await.unwrap();
        let [work] = &queue[..] else { panic!("{queue:?}") };
        assert_eq!((work.job, work.due_at, work.attempts), (thread(1), None, 2));
        assert_eq!(work.last_error.as_deref(), Some("no\u{fffd}luck"));

        store.retry(thread(1), at(6)).await.unwrap();
        assert_eq!(bench.claim_at(6).await.unwrap().attempts, 0);
    })
    .await;
}

#[tokio::test]
async fn no_wake_up_cuts_short_the_wait_after_an_unclear_write() {
    on_each_database(async |bench| {
        bench.wake(1).await;
        let unclear =
            Ending::Failed { error: "timeout".into(), retry_at: Some(at(9)), not_before: at(2) };
        bench.store.release(&bench.claim_at(0).await.unwrap(), &unclear).await.unwrap();
        bench.wake(1).await;
        assert!(bench.claim_at(1).await.is_none());
        assert!(bench.claim_at(2).await.is_some());
    })
    .await;
}

#[tokio::test]
async fn a_busy_or_paused_installation_delays_no_other() {
    on_each_database(async |bench| {
        // Its id is part of the other's, which must not count as a match.
        let other = serve(repository(RepoId(2), InstallationId(1)), Sighting::Confirmed, 0);
        let sweep = Job::Sweep(RepoId(2));
        let wakes = [other, wake(1, Priority::Urgent), Change::Wake(sweep, Priority::Routine)];
        bench.change(&wakes).await;
        assert_eq!(bench.drain(&Claim { busy: &[INSTALLATION], ..claim(0) }).await, [sweep]);

        bench.change(&wakes).await;
        bench.store.pause(INSTALLATION, at(60)).await.unwrap();
        bench.store.pause(INSTALLATION, at(30)).await.unwrap();
        assert_eq!(bench.drain(&claim(59)).await, [sweep]);
        assert_eq!(bench.drain(&claim(60)).await, [thread(1)]);
    })
    .await;
}

#[tokio::test]
async fn several_are_claimed_at_once_and_backfill_waits_for_a_quiet_moment() {
    on_each_database(async |bench| {
        let priorities = [Priority::Backfill, Priority::Routine, Priority::Live, Priority::Urgent];
        bench.change(&Vec::from_iter((1..).zip(priorities).map(|(n, it)| wake(n, it)))).await;
        let numbers = async |claim: Claim<'_>| {
            let leases = bench.store.claim(&claim).await.unwrap();
            let mut numbers = Vec::from_iter(leases.iter().map(|it| it.job.number().unwrap().0));
            numbers.sort_unstable();
            numbers
        };
        assert_eq!(numbers(Claim { most: 2, ..claim(0) }).await, [3, 4]);
        assert_eq!(numbers(Claim { most: 2, active: &[INSTALLATION], ..claim(0) }).await, [2]);
        assert_eq!(numbers(Claim { most: 2, ..claim(0) }).await, [1]);
    })
    .await;
}
