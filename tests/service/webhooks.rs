//! What `POST /hook` takes, and what comes of it.

use bowsprit::internal::Webhook;
use serde_json::{Value, json};

use crate::rig::{HOLD, Rig};
use crate::support::database::Database;
use crate::support::process::{BINARY, command};

async fn assert_a_review_goes_through(rig: &Rig) {
    let github = &rig.github;
    // A comment from before the bot has heard of its installation is history, and assigns nobody.
    rig.deliver().await;
    let number = github.open(&github.repo, "A change");
    // Naming the commit spares it the wait for a later second than the push.
    let head = github.sim.head_sha(&github.repo, number).unwrap();
    github.say(number, "rita", &format!("/lgtm {head}"));
    github.say(number, "paul", "/approve");
    rig.await_label(number, "approved").await;

    let view = github.view(number);
    assert_eq!(view.labels, ["approved", "lgtm"]);
    assert_eq!(view.assignees, ["rita"]);
    let [notifier] = &view.comments[..] else { panic!("not one comment: {:?}", view.comments) };
    assert!(notifier.body.starts_with("[APPROVALNOTIFIER] This PR is **APPROVED**"));
    assert!(github.sim.verified_jwts() > 0);
    assert_eq!(github.sim.tokens_issued(), 1);

    let front_page = rig.get("/").await;
    assert_eq!(front_page.status, 200);
    assert!(front_page.body.contains("acme/widgets"), "{}", front_page.body);
}

#[tokio::test]
async fn signed_webhooks_bring_labels_and_the_notifier() {
    for database in Database::each().await {
        assert_a_review_goes_through(&Rig::start_with(database, |flags, _| flags.serve()).await)
            .await;
    }
}

#[tokio::test]
async fn enterprise_server_works_and_so_do_variables() {
    let rig = Rig::start_with(Database::sqlite(), |flags, github| {
        let flags = flags.with("github-api-url", format!("{}/api/v3", github.sim.api_url()));
        let mut serve = command(BINARY);
        serve.arg("serve").envs(flags.variables());
        // Also as a flag: were variables ever ignored, the default would be the real GitHub.
        serve.args(flags.arguments().filter(|flag| flag.starts_with("--github-api-url")));
        serve
    })
    .await;
    assert_a_review_goes_through(&rig).await;

    // Its GraphQL does not tell a run's attempt, by which a second rerun differs from the first.
    let github = &rig.github;
    for (command, label) in [("/hold", HOLD), ("/kind bug", "kind/bug")] {
        github.perform(&github.repo, 1, json!({"workflow": {"name": "build", "state": "failure"}}));
        github.say(1, "rita", &format!("/retest\n{command}"));
        rig.await_label(1, label).await;
        assert_eq!(github.sim.take_jobs(&github.repo, 1), ["build"]);
    }

    // It has no call that approves a fork's run.
    github.perform(
        &github.repo,
        1,
        json!({"workflow": {"name": "e2e", "state": "action_required"}}),
    );
    github.say(1, "rita", "/ok-to-test\n/kind feature");
    rig.await_label(1, "kind/feature").await;
    let comments = github.view(1).comments;
    assert!(
        comments.iter().any(|it| it.body.contains("lets no App approve a run")),
        "{comments:?}"
    );
}

#[tokio::test]
async fn a_refused_webhook_stores_nothing() {
    let rig = Rig::start().await;
    rig.open_and_hold();
    let good = rig.github.sim.take_webhooks().pop().unwrap();
    let padded = |size| {
        let mut body = good.body.clone();
        body.resize(size, b' ');
        rig.signed(&good.event, body)
    };
    let cases = [
        (401, "no signature", Webhook { signature: String::new(), ..good.clone() }),
        (401, "not hex", Webhook { signature: "sha256=zz".into(), ..good.clone() }),
        (401, "another body", Webhook { body: b"{}".into(), ..good.clone() }),
        (400, "no event", Webhook { event: String::new(), ..good.clone() }),
        (400, "no delivery id", Webhook { guid: String::new(), ..good.clone() }),
        (400, "cut off", rig.signed(&good.event, &good.body[..good.body.len() / 2])),
        (400, "not JSON", rig.signed(&good.event, *b"\xff\x00")),
        (400, "empty", rig.signed(&good.event, "")),
        (413, "a byte over 25 MiB", padded((25 << 20) + 1)),
    ];
    for (status, name, hook) in &cases {
        assert_eq!(rig.post(hook).await, *status, "{name}");
    }
    assert_eq!((rig.database.rows("deliveries").await, rig.database.rows("notes").await), (0, 0));

    assert_eq!(rig.post(&padded(25 << 20)).await, 202);
    assert_eq!(rig.database.rows("deliveries").await, 1);
}

#[tokio::test]
async fn a_form_is_as_good_as_json() {
    let rig = Rig::start().await;
    let number = rig.open_and_hold();
    let comment = rig.github.sim.take_webhooks().pop().unwrap();
    let json: String = form_urlencoded::byte_serialize(&comment.body).collect();
    assert_eq!(rig.post(&rig.signed(&comment.event, format!("payload={json}"))).await, 202);
    assert_eq!(rig.service.first_record("webhook accepted").await["thread"], "acme/widgets#1");
    rig.await_label(number, HOLD).await;
}

#[tokio::test]
async fn an_unknown_event_is_accepted_and_a_repeat_is_recognised() {
    let rig = Rig::start().await;
    let hook = rig.signed("not_invented_yet", r#"{"action": 7, "sender": null}"#);
    assert_eq!((rig.post(&hook).await, rig.post(&hook).await), (202, 202));
    assert_eq!(rig.metric(r#"bowsprit_webhooks_total{outcome="accepted"}"#).await, Some(1));
    assert_eq!(rig.metric(r#"bowsprit_webhooks_total{outcome="duplicate"}"#).await, Some(1));
}

#[tokio::test]
#[ignore = "needs BOWSPRIT_WEBHOOK_EXAMPLES: api.github.com/index.json of @octokit/webhooks-examples"]
async fn every_published_example_is_accepted() {
    let index = std::env::var("BOWSPRIT_WEBHOOK_EXAMPLES").expect("BOWSPRIT_WEBHOOK_EXAMPLES");
    let events: Vec<Value> = serde_json::from_slice(&std::fs::read(index).unwrap()).unwrap();
    let rig = Rig::start().await;
    // The examples name repositories that the simulator does not have.
    rig.github.sim.stop_recording();
    let (mut sent, mut refused) = (0, Vec::new());
    for event in &events {
        let name = event["name"].as_str().unwrap();
        for example in event["examples"].as_array().unwrap() {
            let mut installed = example.clone();
            installed.as_object_mut().unwrap().entry("installation").or_insert(json!({"id": 1}));
            for payload in [example, &installed] {
                let hook = rig.signed(name, payload.to_string());
                let answer = crate::support::http::post_hook(rig.service.address, &hook).await;
                sent += 1;
                if answer.status != 202 {
                    refused.push(format!("{name} {}: {}", payload["action"], answer.body));
                }
            }
        }
    }
    assert_eq!(refused, [""; 0]);
    assert!(sent > 500, "only {sent} payloads");
    println!("{sent} payloads of {} events were accepted", events.len());
}
