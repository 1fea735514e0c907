//! `queue` and `backup`, beside a running service.

use bowsprit::internal::Fault;
use serde_json::{Value, json};

use crate::rig::{HOLD, Rig, bowsprit, finish};
use crate::support::database::Database;
use crate::support::eventually;
use crate::support::github::GitHub;
use crate::support::process::Service;

#[tokio::test]
async fn parked_work_is_listed_and_can_be_retried() {
    for database in Database::each().await {
        let rig = Rig::start_with(database, |flags, _| flags.serve()).await;
        let queue = async |arguments: &[&str]| {
            bowsprit(&[&["queue", "--database-url", &rig.database.url], arguments].concat()).await
        };
        // A sweep revives parked work, so the first one must be over.
        rig.deliver().await;
        eventually("the sweep is over", async || {
            rig.database.rows("work WHERE kind = 'sweep' AND due_at IS NULL").await == 1
                && rig.database.rows("work WHERE due_at <= woken_at").await == 0
        })
        .await;
        assert_eq!(queue(&["list"]).await.succeeded(), "No work is waiting.\n");

        rig.github.sim.set_faults(|request| request.is_write.then_some(Fault::Status(403)));
        let number = rig.open_and_hold();
        rig.deliver().await;
        eventually("the work is parked", async || {
            // Skips the minutes that the first nine attempts would take.
            rig.database.execute("UPDATE work SET attempts = 9 WHERE attempts IN (1, 2)").await;
            rig.metric("bowsprit_parked_work").await == Some(1)
        })
        .await;
        assert_eq!(rig.metric("bowsprit_pending_work").await, Some(1));

        let listed = queue(&["list"]).await.succeeded();
        assert!(listed.starts_with("acme/widgets#1 "), "{listed}");
        assert!(listed.contains("parked  attempt 10 failed") && listed.contains("403"), "{listed}");
        let listed: Value =
            serde_json::from_str(&queue(&["list", "--json"]).await.succeeded()).unwrap();
        let fields = ["repo", "number", "parked", "attempts"].map(|name| &listed[0][name]);
        assert_eq!(json!(fields), json!(["acme/widgets", 1, true, 10]));

        rig.github.sim.clear_faults();
        queue(&["retry", "acme/widgets#2"]).await.assert_refused(&["acme/widgets#2"]);
        let retried = queue(&["retry", "ACME/widgets#1"]).await.succeeded();
        assert_eq!(retried, "acme/widgets#1 is due now\n");
        rig.await_label(number, HOLD).await;
        assert_eq!(queue(&["retry"]).await.succeeded(), "No work has failed.\n");
    }
}

#[tokio::test]
async fn a_service_restored_from_a_backup_catches_up_and_repeats_nothing() {
    let mut rig = Rig::start().await;
    let number = rig.open_and_hold();
    rig.await_label(number, HOLD).await;

    let copy = Database::sqlite();
    let file = copy.url.strip_prefix("sqlite:").unwrap();
    let backup = async || bowsprit(&["backup", "--database-url", &rig.database.url, file]).await;
    assert_eq!(backup().await.succeeded(), format!("Wrote {file}\n"));
    backup().await.assert_refused(&[file, "exists already"]);
    assert_eq!(copy.rows("threads").await, 1);

    rig.github.say(number, "rita", "/kind nonsense\n/kind bug");
    rig.await_label(number, "kind/bug").await;
    rig.service.kill();
    rig.github.say(number, "paul", "/approve");
    rig.github.sim.take_webhooks();

    rig.service = Service::start(rig.github.flags(&copy).serve()).await;
    rig.await_label(number, "approved").await;
    rig.service.kill();
    let view = rig.github.view(number);
    assert_eq!(view.labels, ["approved", HOLD, "kind/bug"]);
    assert_eq!(view.comments.len(), 2, "the notifier and one reply: {:?}", view.comments);
}

#[tokio::test]
async fn upkeep_creates_no_database() {
    let missing = Database::sqlite();
    let copy = missing.folder.path().join("copy.db");
    for arguments in [["queue", "list"], ["backup", copy.to_str().unwrap()]] {
        let run = bowsprit(&[&arguments[..], &["--database-url", &missing.url]].concat()).await;
        run.assert_refused(&["cannot open the database", "bowsprit.db"]);
    }
    assert_eq!(missing.folder.path().read_dir().unwrap().count(), 0);
}

#[tokio::test]
#[ignore = "needs BOWSPRIT_TEST_POSTGRES_URL, of a server that asks for its password"]
async fn the_database_password_can_come_from_a_file() {
    let server = std::env::var("BOWSPRIT_TEST_POSTGRES_URL").expect("BOWSPRIT_TEST_POSTGRES_URL");
    let (github, database) = (GitHub::start().await, Database::postgres(&server).await);
    let mut url = url::Url::parse(&database.url).unwrap();
    let password = percent_encoding::percent_decode_str(url.password().expect("a password"));
    let file = github.write("password", &format!("{}\n", password.decode_utf8_lossy()));
    url.set_password(None).unwrap();

    let flags = github.flags(&database).with("database-url", url);
    finish(flags.serve()).await.assert_refused(&["cannot open the database", "password"]);
    let flags = flags.with("database-password-file", file.display());
    let rig = Rig { service: Service::start(flags.serve()).await, github, database };
    assert_eq!(rig.get("/readyz").await.status, 200);
}
