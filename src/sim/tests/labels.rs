//! A repository's labels.

use serde_json::json;

use super::harness::{Hub, each};
use crate::sim::EffectKind;

#[tokio::test]
async fn a_label_is_created_once_and_only_if_valid() {
    let hub = Hub::with_pull_request().await;
    for (name, color, length, status) in [
        ("lgtm", "#15dd18", 1, 422),
        ("lgtm", "15dd18", 101, 422),
        ("lgtm", "15dd18", 100, 201),
        ("LGTM", "15dd18", 1, 422),
    ] {
        let body = json!({"name": name, "color": color, "description": "d".repeat(length)});
        assert_eq!(hub.send("POST ~/labels", body).await.status, status, "{name} {color} {length}");
    }
    let first = hub.call("GET ~/labels?per_page=1").await;
    assert_eq!(each(&first.body, "/description"), json!([null]));
    assert_eq!(each(&hub.call(&first.next().unwrap()).await.body, "/color"), json!(["15dd18"]));
    assert_eq!(hub.webhooks().0, ["label.created"]);
}

#[tokio::test]
async fn an_update_reaches_the_threads_that_have_the_label() {
    let hub = Hub::with_pull_request().await;
    hub.play("label: {user: boss, name: kind/bug}");
    for _ in 0..2 {
        let body = json!({"new_name": "kind/bug", "color": "e11d21"});
        assert_eq!(hub.send("PATCH ~/labels/kind%2Fbug", body).await.status, 200);
    }
    assert_eq!(hub.effects(), [EffectKind::LabelUpdated("kind/bug".into())]);
    let labels = hub.pull("labels(first: 9) { nodes { name color description } }").await;
    let expected = json!([{"name": "kind/bug", "color": "e11d21", "description": null}]);
    assert_eq!(labels["labels"]["nodes"], expected);
    assert_eq!(hub.send("PATCH ~/labels/none", json!({"color": "e11d21"})).await.status, 404);
}
