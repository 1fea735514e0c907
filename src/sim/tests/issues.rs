//! Updating, pinning and transferring threads.

use serde_json::{Value, json};

use super::harness::{Hub, each};
use crate::sim::{EffectKind, Requests};

const PIN: &str = "mutation($id: ID!) { pinIssue(input: {issueId: $id}) { issue { isPinned } } }";

async fn issue_id(hub: &Hub, number: u64) -> Value {
    hub.repository(&format!("issue(number: {number}) {{ id }}")).await["issue"]["id"].take()
}

#[tokio::test]
async fn an_update_changes_everything_once_or_nothing() {
    let hub = Hub::with("milestones: [v1]").await;
    hub.play("open_issue: {author: ann}");
    hub.sim.take_webhooks();
    for (milestone, status) in [(2, 422), (1, 200), (1, 200)] {
        let body = json!({"title": "New", "body": "Text", "milestone": milestone, "state": "closed", "state_reason": "not_planned"});
        assert_eq!(hub.send("PATCH ~/issues/1", body).await.status, status);
        assert_eq!(hub.view().body == "Text", status == 200);
    }
    hub.send("PATCH ~/issues/1", json!({"milestone": null, "state": "open"})).await;
    let expected = [
        EffectKind::Retitled("New".into()),
        EffectKind::BodyEdited("Text".into()),
        EffectKind::MilestoneSet("v1".into()),
        EffectKind::Closed { reason: Some("not_planned".into()) },
        EffectKind::MilestoneCleared,
        EffectKind::Reopened,
    ];
    assert_eq!(hub.effects(), expected);
    let actions = ["edited", "milestoned", "closed", "demilestoned", "reopened"];
    assert_eq!(hub.webhooks().0, actions.map(|action| format!("issues.{action}")));
}

#[tokio::test]
async fn a_new_milestone_replaces_the_old() {
    let hub = Hub::with("milestones: [v1, v2]").await;
    hub.play("open: {author: author, files: [a]}\nmilestone: {user: boss, title: v1}");
    let open =
        hub.repository("milestones(first: 9, states: OPEN) { nodes { number title } }").await;
    assert_eq!(open["milestones"]["nodes"][1], json!({"number": 2, "title": "v2"}));
    hub.send("PATCH ~/issues/1", json!({"milestone": 2})).await;
    assert_eq!(hub.view().milestone.as_deref(), Some("v2"));
    let pull = hub.pull("milestone { number } timelineItems(first: 9) { nodes { ... on MilestonedEvent { milestoneTitle } ... on DemilestonedEvent { milestoneTitle } } }").await;
    assert_eq!(pull["milestone"]["number"], 2);
    assert_eq!(each(&pull["timelineItems"]["nodes"], "/milestoneTitle"), json!(["v1", "v1", "v2"]));
    hub.play("milestone: {user: boss, title: null}");
    assert_eq!(hub.view().milestone, None);
}

#[tokio::test]
async fn mutations_run_in_order_and_each_is_a_write() {
    let hub = Hub::new().await;
    hub.play("open_issue: {author: ann}");
    let id = issue_id(&hub, 1).await;
    hub.sim.take_requests();
    hub.sim.take_webhooks();
    let both = "mutation($id: ID!) { z: pinIssue(input: {issueId: $id}) { issue { isPinned } } a: unpinIssue(input: {issueId: $id}) { issue { isPinned } } }";
    let answer = hub.query(both, json!({"id": id})).await;
    assert_eq!(answer["data"]["z"]["issue"]["isPinned"], true);
    assert_eq!(hub.effects(), [EffectKind::Pinned, EffectKind::Unpinned]);
    assert_eq!(hub.webhooks().0, ["issues.pinned", "issues.unpinned"]);
    assert_eq!(hub.sim.take_requests(), Requests { reads: 0, writes: 2 });
}

#[tokio::test]
async fn three_issues_can_be_pinned() {
    let hub = Hub::new().await;
    for error in [None, None, None, Some("UNPROCESSABLE")] {
        let number = hub.step(0, "open_issue: {author: ann}").unwrap();
        let answer = hub.query(PIN, json!({"id": issue_id(&hub, number).await})).await;
        assert_eq!(answer["errors"][0]["type"].as_str(), error);
    }
    assert!(hub.view().pinned);
    assert_eq!(hub.query(PIN, json!({"id": "nonsense"})).await["errors"][0]["type"], "NOT_FOUND");
}

#[tokio::test]
async fn a_transferred_issue_is_gone_from_its_repository() {
    let hub = Hub::with("siblings: [gadgets]").await;
    hub.play("open_issue: {author: ann}\ncomment: {user: ann, body: hi}");
    hub.sim.take_webhooks();
    let sibling =
        hub.query(r#"{ repository(owner: "acme", name: "gadgets") { id } }"#, Value::Null).await;
    let ids = json!({"id": issue_id(&hub, 1).await, "to": sibling["data"]["repository"]["id"]});
    let transfer = "mutation($id: ID!, $to: ID!) { transferIssue(input: {issueId: $id, repositoryId: $to}) { issue { url comments { totalCount } } } }";
    let grant_contents = |level: &str| {
        let mut access = hub.sim.app_access();
        access.permissions.insert("contents".into(), level.into());
        hub.sim.set_app_access(access);
        hub.sim.accept_app_access();
    };
    grant_contents("read");
    assert_eq!(hub.query(transfer, ids.clone()).await["errors"][0]["type"], "FORBIDDEN");
    grant_contents("write");
    let moved = hub.query(transfer, ids.clone()).await["data"]["transferIssue"]["issue"].take();
    assert_eq!(
        moved,
        json!({"url": "https://github.com/acme/gadgets/issues/1", "comments": {"totalCount": 1}})
    );
    assert_eq!(hub.webhooks().0, ["issues.opened", "issues.transferred"]);
    assert_eq!(hub.view().transferred_to.as_deref(), Some("acme/gadgets"));
    let old = r#"{ repository(owner: "acme", name: "widgets") { issue(number: 1) { id } } }"#;
    for answer in [hub.query(old, Value::Null).await, hub.query(transfer, ids).await] {
        assert_eq!(answer["errors"][0]["type"], "NOT_FOUND");
    }
    assert_eq!(hub.comment("late").await.status, 404);
    assert!(hub.step(1, "close: {}").unwrap_err().to_string().contains("transferred"));
}

#[tokio::test]
async fn drafts_and_titles_leave_events() {
    let hub = Hub::with_pull_request().await;
    hub.play("draft: {}\nready: {}");
    hub.send("PATCH ~/issues/1", json!({"title": "New"})).await;
    let actions = ["converted_to_draft", "ready_for_review", "edited"];
    assert_eq!(hub.webhooks().0, actions.map(|action| format!("pull_request.{action}")));
    let pull = hub.pull("timelineItems(first: 9) { nodes { ... on ConvertToDraftEvent { actor { login } } ... on ReadyForReviewEvent { actor { login } } ... on RenamedTitleEvent { actor { login } } } }").await;
    let actors = each(&pull["timelineItems"]["nodes"], "/actor/login");
    assert_eq!(actors, json!(["author", "author", "bowsprit"]));
}
