//! The three ways to start a job.

use serde_json::{Value, json};

use super::harness::Hub;
use crate::sim::{EffectKind, Fault, Requests};

#[tokio::test]
async fn a_repository_dispatch_starts_its_job() {
    let hub = Hub::with_pull_request().await;
    let payload = json!({"job": "unit", "pull_request": 1});
    let body = json!({"event_type": "presubmit", "client_payload": payload});
    assert_eq!(hub.send("POST ~/dispatches", body).await.status, 204);
    hub.sim.stop_recording();
    let wide: Value = (0..11).map(|n| (n.to_string(), n)).collect();
    for body in
        [json!({"event_type": "x".repeat(101)}), json!({"event_type": "a", "client_payload": wide})]
    {
        assert_eq!(hub.send("POST ~/dispatches", body).await.status, 422);
    }
    assert_eq!(hub.sim.take_jobs(&hub.repo, 1), ["unit"]);
    assert_eq!(hub.effects(), [EffectKind::Dispatched { job: "unit".into(), payload }]);
    assert_eq!(hub.webhooks().0, ["repository_dispatch.presubmit"]);
}

#[tokio::test]
async fn a_workflow_dispatch_takes_a_branch_and_strings() {
    let hub = Hub::with_pull_request().await;
    let dispatch = async |reference: &str, number: Value| {
        let body = json!({"ref": reference, "inputs": {"job": "unit", "pull_request": number}});
        hub.send("POST ~/actions/workflows/ci.yaml/dispatches", body).await.status
    };
    assert_eq!(dispatch("main", json!("1")).await, 204);
    assert_eq!(dispatch(&hub.head(), json!("1")).await, 422);
    assert_eq!(dispatch("main", json!(1)).await, 422);
    assert_eq!(hub.sim.take_jobs(&hub.repo, 1), ["unit"]);
    assert_eq!(hub.webhooks().0, ["workflow_dispatch"]);
}

#[tokio::test]
async fn the_sink_is_not_github_but_obeys_faults() {
    let hub = Hub::with_pull_request().await;
    hub.sim.take_requests();
    let body = json!({"job": "unit", "repository": "acme/widgets", "pull_request": 1});
    let post = async |body: &Value| {
        hub.raw("POST /_sink/ci/run", &[("X-Token", "t")], body.clone()).await.unwrap().status
    };
    assert_eq!((post(&body).await, post(&json!(["anything"])).await), (200, 200));
    hub.sim.set_faults(|_| Some(Fault::ErrorBefore));
    assert_eq!(post(&body).await, 502);
    let sunk = hub.sim.take_sunk();
    assert_eq!(
        (sunk.len(), &*sunk[0].path, &*sunk[0].headers["x-token"]),
        (2, "/_sink/ci/run", "t")
    );
    assert_eq!(sunk[0].body, body.to_string().as_bytes());
    assert_eq!(hub.sim.take_jobs(&hub.repo, 1), ["unit"]);
    assert_eq!(hub.sim.take_requests(), Requests::default());
}
