//! What is announced, and the log of deliveries.

use aws_lc_rs::hmac;
use jiff::SignedDuration;
use serde_json::{Value, json};

use super::harness::{Hub, each};
use crate::domain::Login;

const STEPS: &[(&str, &str)] = &[
    ("label: {user: boss, name: kind/bug}", "*.labeled"),
    ("label: {user: boss, name: KIND/bug}", ""),
    ("assign: {user: boss, login: boss}", "*.assigned"),
    ("comment: {user: ghost, body: a}", "issue_comment.created"),
    ("edit_comment: {user: boss, of: ghost, body: b}", "issue_comment.edited"),
    ("delete_comment: {user: boss, of: ghost}", "issue_comment.deleted"),
    ("edit: {title: New, body: text}", "*.edited"),
    ("close: {user: boss}", "*.closed"),
    ("reopen: {}", "*.reopened"),
    ("unassign: {user: boss, login: boss}", "*.unassigned"),
    ("unlabel: {user: boss, name: kind/bug}", "*.unlabeled"),
    ("base_push: {files: {a: b}}", "push"),
];

const PULL_REQUEST_STEPS: &[(&str, &str)] = &[
    ("push: {force: true}", "*.synchronize"),
    ("edit: {base: release}", "*.edited"),
    ("draft: {}", "*.converted_to_draft"),
    ("ready: {}", "*.ready_for_review"),
    ("review: {user: boss, state: approved}", "*_review.submitted"),
    ("edit_comment: {user: boss, of: boss, body: b}", "*_review.edited"),
    ("dismiss: {user: author, of: boss}", "*_review.dismissed"),
    ("review_comment: {user: 'x[bot]', body: a}", "*_review.submitted *_review_comment.created"),
    ("edit_comment: {user: boss, of: 'x[bot]', body: b}", "*_review_comment.edited"),
    ("delete_comment: {user: boss, of: 'x[bot]'}", "*_review_comment.deleted"),
    ("status: {context: unit, state: failure}", "status"),
    ("workflow: {name: Unit tests, state: queued}", "workflow_run.requested"),
    ("workflow: {name: Unit tests, state: success}", "workflow_run.completed"),
];

#[tokio::test]
async fn each_step_sends_its_webhooks() {
    for (event, open, more) in [
        ("issues", "open_issue: {author: ghost}", &[][..]),
        ("pull_request", "open: {author: ghost, files: [a]}", PULL_REQUEST_STEPS),
    ] {
        let hub = Hub::new().await;
        assert_eq!(hub.webhooks().0, ["installation.created"]);
        for (step, expected) in [&[(open, "*.opened")], STEPS, more].concat() {
            hub.play(step);
            let (names, payloads) = hub.webhooks();
            assert_eq!(names.join(" "), expected.replace('*', event), "{step}");
            assert!(payloads.iter().all(|it| it["installation"]["id"] == hub.installation));
        }
    }
}

#[tokio::test]
async fn administration_sends_its_webhooks() {
    let hub = Hub::with_pull_request().await;
    let (sim, ann) = (&hub.sim, Login::new("ann"));
    let repo = &hub.add_repo("name: acme/second");
    sim.add_collaborator(repo, &ann).unwrap();
    sim.remove_collaborator(repo, &ann).unwrap();
    for on in [true, false] {
        sim.set_private(repo, on).unwrap();
        sim.set_archived(repo, on).unwrap();
    }
    let repo = sim.rename_repo(repo, "third").unwrap();
    sim.transfer_repo(&repo, "other").unwrap();
    sim.uninstall(&hub.repo).unwrap();
    hub.play("comment: {user: ann, body: unheard}");
    let expected = [
        "installation_repositories.added",
        "member.added",
        "member.removed",
        "repository.privatized",
        "repository.archived",
        "repository.publicized",
        "repository.unarchived",
        "repository.renamed",
        "installation_repositories.removed",
        "installation.created",
        "repository.transferred",
        "installation.deleted",
    ];
    assert_eq!(hub.webhooks().0, expected);
}

#[tokio::test]
async fn comments_and_runs_leave_out_what_github_does() {
    let hub = Hub::with_pull_request().await;
    hub.play("comment: {user: ghost, body: a}\nworkflow: {name: e2e, state: failure}");
    let payloads = hub.webhooks().1;
    assert!(payloads[0]["issue"]["pull_request"].is_object());
    assert!(!payloads[0].to_string().contains(&hub.head()));
    assert_eq!(payloads[0]["comment"]["user"], Value::Null);
    assert_eq!(payloads[1]["workflow_run"]["pull_requests"], json!([]));
}

#[tokio::test]
async fn a_webhook_is_signed() {
    let hub = Hub::new().await;
    let hook = hub.sim.take_webhooks().remove(0);
    let key = hmac::Key::new(hmac::HMAC_SHA256, hub.sim.webhook_secret().as_bytes());
    assert_eq!(hook.signature, format!("sha256={}", hex::encode(hmac::sign(&key, &hook.body))));
}

#[tokio::test]
async fn a_recorded_delivery_can_be_repeated_for_three_days() {
    let hub = Hub::with_pull_request().await;
    hub.play("push: {}\npush: {}\npush: {}");
    let hooks = hub.sim.take_webhooks();
    hub.sim.record_delivery(&hooks[0], 0);
    hub.sim.record_delivery(&hooks[1], 202);
    let newest = hub.as_app("GET /app/hook/deliveries?per_page=1").await;
    assert_eq!(each(&newest.body, "/guid"), json!([hooks[1].guid]));
    let oldest = hub.as_app(&newest.next().unwrap()).await;
    assert_eq!((each(&oldest.body, "/status_code"), oldest.next()), (json!([0]), None));

    let redeliver = format!("POST /app/hook/deliveries/{}/attempts", oldest.body[0]["id"]);
    assert_eq!(hub.as_app(&redeliver).await.status, 202);
    assert_eq!(hub.sim.take_webhooks(), hooks[..1]);
    hub.clock.advance(SignedDuration::from_hours(73));
    hub.sim.record_delivery(&hooks[0], 500);
    assert_eq!(
        each(&hub.as_app("GET /app/hook/deliveries").await.body, "/redelivery"),
        json!([true])
    );
    assert_eq!(hub.as_app(&redeliver).await.status, 404);
}
