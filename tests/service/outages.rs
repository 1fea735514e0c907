//! GitHub or the database is away, and comes back.

use bowsprit::internal::Webhook;
use sqlx::Executor;
use url::Url;

use crate::relay::Relay;
use crate::rig::{HOLD, Rig};
use crate::support::database::Database;
use crate::support::eventually;
use crate::support::github::GitHub;
use crate::support::process::{BINARY, Flags, Service, command};

#[tokio::test]
async fn work_accepted_without_github_is_done_after_a_restart() {
    for database in Database::each().await {
        let github = GitHub::start().await;
        let relay = Relay::to(github.sim.api_url().replace("http://", "")).await;
        relay.set_up(false);
        let flags = github.flags(&database).with("lease", "2s");
        let flags = flags.with("github-api-url", format!("http://{}", relay.address));
        let mut rig = Rig { service: Service::start(flags.serve()).await, github, database };

        let numbers = [rig.open_and_hold(), rig.open_and_hold()];
        rig.deliver().await;
        rig.service.first_record("the job failed").await;
        assert_eq!((rig.get("/healthz").await.status, rig.get("/readyz").await.status), (200, 200));
        assert_eq!(rig.metric("bowsprit_pending_work").await, Some(2));
        assert_eq!(rig.github.sim.verified_jwts(), 0);

        rig.restart().await;
        for number in numbers {
            rig.await_label(number, HOLD).await;
        }
    }
}

fn hold_webhook(rig: &Rig) -> (u64, Webhook) {
    (rig.open_and_hold(), rig.github.sim.take_webhooks().pop().unwrap())
}

async fn assert_recovers(rig: &Rig, number: u64, hook: &Webhook) {
    eventually("the webhook is accepted", async || rig.post(hook).await == 202).await;
    assert_eq!(rig.get("/readyz").await.status, 200);
    rig.await_label(number, HOLD).await;
}

#[tokio::test]
async fn a_locked_database_means_503_until_it_is_unlocked() {
    futures_util::future::join_all(Database::each().await.into_iter().map(async |database| {
        let lock = match database.is_postgres() {
            true => "BEGIN; LOCK TABLE deliveries",
            false => "BEGIN IMMEDIATE",
        };
        let rig = Rig::start_with(database, |flags, _| flags.serve()).await;
        let mut intruder = rig.database.connect().await;
        intruder.execute(lock).await.unwrap();
        let (number, hook) = hold_webhook(&rig);
        assert_eq!(rig.post(&hook).await, 503);
        assert_eq!(rig.get("/healthz").await.status, 200);

        intruder.execute("ROLLBACK").await.unwrap();
        assert_eq!(rig.database.rows("deliveries").await, 0);
        assert_recovers(&rig, number, &hook).await;
    }))
    .await;
}

#[tokio::test]
async fn a_full_disk_means_503_until_there_is_room() {
    let rig = Rig::start_with(Database::sqlite(), |flags, _| {
        // No file may grow past 1 or 2 MiB, by the shell's unit. SQLite's log gets there first.
        let limited = r#"trap '' XFSZ; ulimit -f 2048; exec "$@""#;
        let mut shell = command("sh");
        shell.args(["-c", limited, "sh", BINARY, "serve"]);
        shell.args(flags.with("lease", "2s").arguments());
        shell
    })
    .await;
    let mut accepted = 0;
    let refusal = loop {
        match rig.post(&rig.signed("ping", "{}")).await {
            202 if accepted < 2000 => accepted += 1,
            status => break status,
        }
    };
    assert_eq!(refusal, 503);
    assert_eq!(rig.database.rows("deliveries").await, accepted);
    let (number, hook) = hold_webhook(&rig);
    assert_eq!(rig.post(&hook).await, 503);

    let log = rig.database.folder.path().join("bowsprit.db-wal");
    eventually("there is room", async || {
        rig.database.execute("PRAGMA wal_checkpoint(TRUNCATE)").await;
        log.metadata().unwrap().len() < 1 << 19
    })
    .await;
    assert_recovers(&rig, number, &hook).await;
}

#[tokio::test]
#[ignore = "needs BOWSPRIT_TEST_POSTGRES_URL"]
async fn postgres_being_down_means_503_until_it_is_back() {
    let server = std::env::var("BOWSPRIT_TEST_POSTGRES_URL").expect("BOWSPRIT_TEST_POSTGRES_URL");
    let database = Database::postgres(&server).await;
    let mut url = Url::parse(&database.url).unwrap();
    let relay = Relay::to(format!("{}:{}", url.host().unwrap(), url.port().unwrap_or(5432))).await;
    url.set_ip_host(relay.address.ip()).and(url.set_port(Some(relay.address.port()))).unwrap();
    let launch = |flags: Flags, _: &_| flags.with("database-url", url).with("lease", "2s").serve();
    let rig = Rig::start_with(database, launch).await;

    relay.set_up(false);
    let (number, hook) = hold_webhook(&rig);
    let (status, ready, metrics, alive) =
        tokio::join!(rig.post(&hook), rig.get("/readyz"), rig.get("/metrics"), rig.get("/healthz"));
    assert_eq!([status, ready.status, metrics.status, alive.status], [503, 503, 503, 200]);

    relay.set_up(true);
    assert_recovers(&rig, number, &hook).await;
}
