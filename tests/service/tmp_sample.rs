use crate::rig::*; use crate::support::*; use serde_json::json; use bowsprit::internal::*;
#[tokio::test] #[ignore]
async fn make_sample() {
    let rig = Rig::start().await; let g = &rig.github;
    let n = g.open(&g.repo, "Teach the widget to spin");
    rig.deliver().await;
    tokio::time::sleep(std::time::Duration::from_millis(1500)).await;
    g.say(n, "rita", "/lgtm"); g.say(n, "paul", "/approve"); g.say(n, "author", "/lgtm");
    rig.await_label(n, "approved").await;
    g.sim.set_faults(|r| r.is_write.then_some(Fault::ErrorBefore));
    g.perform(&g.repo, n, json!({"workflow": {"name": "unit", "state": "failure"}}));
    g.say(n, "rob", "/hold\n/assign @dora\n/cc @dora\n/retest\n/kind nonsense");
    rig.deliver().await;
    eventually("x", async || rig.database.rows("threads WHERE outbox LIKE '%rerun%'").await == 1).await;
    g.sim.set_faults(|_| Some(Fault::PrimaryLimit{reset_in: std::time::Duration::from_secs(600)}));
    eventually("y", async || rig.database.rows("installations").await == 1).await;
    g.say(n, "paul", "/approve cancel");
    g.perform(&g.repo, n, json!({"delete_comment": {"user": "rita", "of": "rita"}}));
    g.perform(&g.repo, n, json!({"push": {}}));
    rig.deliver().await;
    bowsprit(&["backup", "--database-url", &rig.database.url, "/tmp/ops-sample.db"]).await.succeeded();
}
