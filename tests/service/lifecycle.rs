//! Stopping, and what the log says meanwhile.

use std::sync::mpsc;

use serde_json::Value;

use crate::rig::{HOLD, Rig};
use crate::support::PATIENCE;
use crate::support::database::Database;

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn sigterm_finishes_the_job_in_hand() {
    let mut rig = Rig::start().await;
    let (reached, is_writing) = mpsc::channel();
    let (resume, resumed) = mpsc::channel::<()>();
    rig.github.sim.set_faults(move |request| {
        if request.is_write && reached.send(()).is_ok() {
            let _ = tokio::task::block_in_place(|| resumed.recv_timeout(PATIENCE));
        }
        None
    });
    let number = rig.github.open(&rig.github.repo, "A change");
    rig.deliver().await;
    is_writing.recv_timeout(PATIENCE).unwrap();

    rig.service.signal("TERM");
    rig.service.first_record("stopping").await;
    assert!(rig.service.is_running() && rig.github.view(number).comments.is_empty());
    drop(resume);

    assert_eq!(rig.service.exit_status().await.code(), Some(0));
    assert_eq!(rig.github.view(number).comments.len(), 1);
    assert_eq!(rig.database.rows("work WHERE lease_until > 0").await, 0);
    assert_eq!(rig.database.rows("threads WHERE journal LIKE '%notifier%'").await, 1);
}

#[tokio::test]
async fn logs_are_json_with_delivery_and_thread_and_no_secret() {
    for database in Database::each().await {
        let mut url = url::Url::parse(&database.url).unwrap();
        // A server that asks for no password ignores this one.
        if database.is_postgres() && url.password().is_none() {
            url.set_password(Some("unused-password")).unwrap();
        }
        let mut rig = Rig::start_with(database, |flags, _| {
            let flags = flags.with("log", "trace");
            if url.has_host() { flags.with("database-url", &url) } else { flags }.serve()
        })
        .await;
        let number = rig.open_and_hold();
        let hooks = rig.github.sim.take_webhooks();
        for hook in &hooks {
            assert_eq!(rig.post(hook).await, 202);
        }
        rig.await_label(number, HOLD).await;
        // A sweep may have got to the first command before its webhook did.
        rig.github.say(number, "paul", "/approve");
        let approve = rig.github.sim.take_webhooks().pop().unwrap();
        assert_eq!(rig.post(&approve).await, 202);
        rig.await_label(number, "approved").await;
        rig.service.signal("TERM");
        rig.service.exit_status().await;

        let log = rig.service.log();
        let records: Vec<Value> =
            log.lines().map(|line| serde_json::from_str(line).expect(line)).collect();
        assert!(records.iter().any(|record| record["level"] == "TRACE"));
        let is_about_it = |fields: &Value| {
            fields["delivery"] == approve.guid.as_str() && fields["thread"] == "acme/widgets#1"
        };
        assert!(rig.service.records("webhook accepted").iter().any(is_about_it));
        assert!(records.iter().any(|record| is_about_it(&record["span"])));

        let (secret, key) = (rig.github.sim.webhook_secret(), rig.github.sim.private_key_pem());
        // Tokens start with the first, and JWTs with the second.
        let unescaped_start = url.password().and_then(|password| password.split('%').next());
        let password = unescaped_start.filter(|start| !start.is_empty());
        let secrets = ["ghs_", "eyJ", &secret].into_iter().chain(password);
        for secret in secrets.chain(key.lines().filter(|line| line.len() == 64)) {
            assert_eq!(log.lines().find(|line| line.contains(secret)), None);
        }
    }
}
