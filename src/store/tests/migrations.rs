//! Every migration meets rows. `samples/NNNN.sql` holds what a release of that format stored, and
//! is never edited once that release is out: a field added to a stored document needs a default.

use std::path::Path;

use sqlx::migrate::Migrator;

use super::*;
use crate::domain::{Action, GrantKind};
use crate::store::migrations::MIGRATOR;

fn sample(version: i64) -> String {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/store/tests/samples");
    let path = samples.join(format!("{version:04}.sql"));
    std::fs::read_to_string(&path).unwrap_or_else(|_| panic!("{} is missing", path.display()))
}

/// Applies the migrations singly, with each one's sample rows loaded before the next.
async fn grow(database: &Database) -> Store {
    let store = Store::connect(&database.url, "rwc", Durability::Scratch).await.unwrap();
    for (index, migration) in MIGRATOR.iter().enumerate() {
        let so_far = Migrator::with_migrations(MIGRATOR.iter().take(index + 1).cloned().collect());
        store.migrate(&so_far).await.unwrap();
        database.execute(&sample(migration.version)).await;
    }
    store.close().await;
    Store::open(&database.url, Durability::Scratch).await.unwrap()
}

#[tokio::test]
async fn rows_of_the_first_format_can_be_read_and_worked_on() {
    for database in Database::each().await {
        let store = grow(&database).await;
        let known = store.repository(REPO).await.unwrap().unwrap();
        assert_eq!(known.repo.name.as_str(), "acme/widgets");
        assert!(store.has_delivery("sample").await.unwrap());

        let stored = store.thread(key(1)).await.unwrap();
        let journal = stored.journal.unwrap();
        let granted: Vec<_> = journal.ledger.grants.iter().map(|grant| grant.kind()).collect();
        assert_eq!(granted, [GrantKind::Lgtm, GrantKind::Approval]);
        assert_eq!(journal.posted.len(), 2);
        assert!(stored.outbox.iter().any(|action| matches!(action, Action::Workflow { .. })));
        assert_eq!(stored.notes.len(), 3);
        let pull = store.sample_for_checks(REPO, 1).await.unwrap().remove(0).pull.unwrap();
        assert!(pull.approval.unwrap().approved);

        let pool = store.pools(REPO).await.unwrap().remove(0).pool;
        assert_eq!(pool.watched_commits()[0].0, "b3");
        assert!(pool.word_for(key(3).number).stop.is_some());

        let runs = store.runs(REPO).await.unwrap();
        assert_eq!(Vec::from_iter(runs.iter().map(|run| run.namespace())), [Some("prow"), None]);
        assert_eq!(store.known_refs(REPO).await.unwrap().unwrap().tips["refs/heads/main"].0, "c0");

        let claim = Claim { now: "2100-01-01T00:00Z".parse().unwrap(), ..claim(0) };
        assert_eq!(store.claim(&claim).await.unwrap()[0].job, thread(1));
        store.close().await;
    }
}

#[tokio::test]
async fn replicas_that_start_together_migrate_once() {
    for database in Database::each().await {
        let replicas = if database.is_postgres() { 4 } else { 1 };
        let opening = (0..replicas).map(|_| Store::open(&database.url, Durability::Scratch));
        for store in futures_util::future::join_all(opening).await {
            store.unwrap().close().await;
        }
        assert_eq!(database.rows("_sqlx_migrations").await, MIGRATOR.iter().count() as i64);
    }
}

#[tokio::test]
async fn a_database_from_a_newer_release_is_refused() {
    on_each_database(async |Bench { database, .. }| {
        let future =
            "INSERT INTO _sqlx_migrations (version, description, success, checksum, execution_time)
            SELECT 9999, 'future', success, checksum, 0 FROM _sqlx_migrations WHERE version = 1";
        database.execute(future).await;
        let url = &database.url;
        for opened in [Store::open(url, Durability::Scratch).await, Store::open_existing(url).await]
        {
            let message = opened.err().expect("it is refused").to_string();
            assert!(message.contains("format 9999, written by a newer release"), "{message}");
        }
    })
    .await;
}

#[tokio::test]
async fn upkeep_refuses_a_database_that_is_not_ours() {
    for database in Database::each().await {
        let other = Store::connect(&database.url, "rwc", Durability::Scratch).await.unwrap();
        other.close().await;
        let message = Store::open_existing(&database.url).await.err().unwrap().to_string();
        assert!(message.ends_with("is not a Bowsprit database"), "{message}");
    }
}
