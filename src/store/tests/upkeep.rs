//! Bookmarks, pruning and backup.

use super::*;
use crate::domain::Status;

#[tokio::test]
async fn bookmarks_and_settings_keep_their_values() {
    on_each_database(async |Bench { store, .. }| {
        assert_eq!(store.moment(Moment::Discovered, at(1)).await.unwrap(), at(1));
        assert_eq!(store.moment(Moment::Discovered, at(2)).await.unwrap(), at(1));
        store.set_moment(Moment::Discovered, at(3)).await.unwrap();
        assert_eq!(store.moment(Moment::Discovered, at(4)).await.unwrap(), at(3));
        assert_eq!(store.moment(Moment::Redelivered, at(5)).await.unwrap(), at(5));

        assert_eq!(store.setting("name").await.unwrap(), None);
        store.set_setting("name", "old").await.unwrap();
        store.set_setting("name", "new").await.unwrap();
        assert_eq!(store.setting("name").await.unwrap().as_deref(), Some("new"));
    })
    .await;
}

#[tokio::test]
async fn pruning_spares_what_is_recent_open_or_unfinished() {
    on_each_database(async |bench| {
        let store = &bench.store;
        let (old, open, parked, due, recent) = (1, 2, 3, 4, 50);
        for number in [old, open, parked, due, recent] {
            let mut plan = pull(number);
            plan.state.status = if number == open { Status::Open } else { Status::Closed };
            bench.decide(&plan).await;
            bench.change(&[Change::Evidence(key(number), push("a"))]).await;
        }
        bench.park(parked).await;
        bench.wake(due).await;
        store.accept("old", &[], at(19)).await.unwrap();
        store.accept("recent", &[], at(20)).await.unwrap();

        store.prune(at(20), at(50)).await.unwrap();
        assert!(!store.has_delivery("old").await.unwrap());
        assert!(store.has_delivery("recent").await.unwrap());
        for number in [old, open, parked, due, recent] {
            let stored = store.thread(key(number)).await.unwrap();
            let kept = (stored.journal.is_some(), !stored.notes.is_empty());
            assert_eq!(kept, (number != old, [parked, due].contains(&number)), "#{number}");
        }
        assert_eq!(store.backlog().await.unwrap(), (2, 1));
        assert_eq!(bench.database.rows("work").await, 2);
    })
    .await;
}

#[tokio::test]
async fn a_backup_taken_during_writes_holds_whole_deliveries() {
    let bench = Bench::on(Database::sqlite()).await;
    let deliver = async |number: i64| {
        let changes = [wake(number, Priority::Live)];
        bench.store.accept(&number.to_string(), &changes, at(0)).await.unwrap();
    };
    deliver(0).await;
    let copy = Database::sqlite();
    let file = copy.folder.path().join("bowsprit.db");
    let outsider = Store::open_existing(&bench.database.url).await.unwrap();
    let writes = async {
        for number in 1..100 {
            deliver(number).await;
        }
    };
    tokio::join!(outsider.back_up(&file), writes).0.unwrap();

    assert!(outsider.back_up(&file).await.is_err(), "it overwrites nothing");
    assert_eq!(copy.folder.path().read_dir().unwrap().count(), 1, "and leaves nothing behind");
    let restored = Store::open(&copy.url, Durability::Scratch).await.unwrap();
    assert!(restored.has_delivery("0").await.unwrap());
    assert_eq!(restored.backlog().await.unwrap().0, copy.rows("deliveries").await);
}

#[tokio::test]
async fn postgres_is_sent_to_pg_dump() {
    on_each_database(async |Bench { store, database }| {
        let outcome = store.back_up(&database.folder.path().join("copy.db")).await;
        let refusal = outcome.err().map(|error| error.to_string().contains("pg_dump"));
        assert_eq!(refusal, database.is_postgres().then_some(true));
    })
    .await;
}
