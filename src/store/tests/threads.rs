//! Journals, states and evidence.

use super::*;

#[tokio::test]
async fn a_commit_stores_the_plan_and_removes_only_the_notes_that_it_used() {
    on_each_database(async |bench| {
        let store = &bench.store;
        bench.change(&["a", "a", "b"].map(|head| Change::Evidence(key(1), push(head)))).await;
        assert_eq!(store.thread(key(1)).await.unwrap().notes.len(), 2);

        bench.wake(1).await;
        let lease = bench.claim_at(0).await.unwrap();
        store.commit(&lease, &decided(&pull(1), &[push("a").key()])).await.unwrap();
        let stored = store.thread(key(1)).await.unwrap();
        assert_eq!(stored.journal.unwrap().read_to, Some(at(1)));
        let evidence: Vec<_> =
            stored.notes.iter().map(|it| (it.evidence.key(), it.received_at)).collect();
        assert_eq!(evidence, [(push("b").key(), at(0))]);
        assert_eq!(store.sample_for_checks(REPO, 9).await.unwrap()[0].title, pull(1).state.title);
    })
    .await;
}

#[tokio::test]
async fn a_sweep_learns_how_far_each_thread_was_read() {
    on_each_database(async |bench| {
        bench.decide(&pull(1)).await;
        bench.decide(&pull(2)).await;
        let checked = bench.store.checked_since(REPO, at(1)).await.unwrap();
        assert_eq!(checked, [(Number(2), at(2))].into());
    })
    .await;
}

#[tokio::test]
async fn verdicts_are_carried_to_a_new_base() {
    on_each_database(async |bench| {
        let store = &bench.store;
        bench.decide(&pull(1)).await;
        let bases = store.bases_in_use(REPO).await.unwrap();
        store.carry_base(REPO, &bases[0], &sha("newer")).await.unwrap();
        let bases = store.bases_in_use(REPO).await.unwrap();
        assert_eq!((bases.len(), &bases[0].tip), (1, &sha("newer")));

        bench.wake(1).await;
        assert!(store.bases_in_use(REPO).await.unwrap().is_empty(), "it will be judged anyway");
    })
    .await;
}
