//! ProwJobs, with the real process and the API server that `.ci/cluster` starts. The test plays
//! plank, so no pod runs.

use std::path::PathBuf;

use bowsprit::internal::EffectKind;
use kube_client::config::{KubeConfigOptions, Kubeconfig};
use kube_client::{Client, Config};
use serde_json::{Value, json};

use crate::rig::{Rig, finish};
use crate::support::database::Database;
use crate::support::eventually;
use crate::support::github::GitHub;
use crate::support::process::{Flags, Service};

const PROWJOBS: &str = "/apis/prow.k8s.io/v1/namespaces/prow/prowjobs";
const CONFIG: &str = "
prowjob_namespace: prow
runners: {acme: {runner: {prowjob: {}}}}
tide: {queries: [{orgs: [acme], labels: [lgtm, approved]}], batch: {}}
presubmits:
  acme/widgets: [{name: unit, always_run: true, spec: {containers: [{image: go}]}}]
postsubmits:
  acme/widgets: [{name: publish, run_if_changed: ^pkg/, spec: {containers: [{image: go}]}}]
";

fn kubeconfig(name: &str) -> PathBuf {
    let folder = std::env::var("BOWSPRIT_TEST_CLUSTER").expect("BOWSPRIT_TEST_CLUSTER is set");
    PathBuf::from(folder).join(format!("{name}.kubeconfig"))
}

fn with_prowjobs(flags: Flags, github: &GitHub, kubeconfig: PathBuf) -> Flags {
    (flags.with("config", github.write("config.yaml", CONFIG).display()))
        .with("kubeconfig", kubeconfig.display())
        .with("sweep-interval", "2s")
        .with("lease", "6s")
}

struct Plank(Client);

impl Plank {
    async fn connect() -> Self {
        let file = Kubeconfig::read_from(kubeconfig("admin")).unwrap();
        let config = Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await;
        let mut config = config.unwrap();
        config.proxy_url = None;
        Self(Client::try_from(config).unwrap())
    }

    async fn all(&self) -> Vec<Value> {
        let path = format!("{PROWJOBS}?labelSelector=prow.k8s.io/refs.org=acme");
        let list: Value =
            self.0.request(http::Request::get(path).body(Vec::new()).unwrap()).await.unwrap();
        list["items"].as_array().unwrap().clone()
    }

    /// The new ProwJobs of a type, once they are so many.
    async fn awaits(&self, rig: &Rig, count: usize, kind: &str) -> Vec<Value> {
        let mut new = Vec::new();
        eventually(&format!("there are {count} new of the type {kind}"), async || {
            rig.deliver().await;
            new = self.all().await;
            new.retain(|it| it["spec"]["type"] == kind && it["status"]["state"] == "triggered");
            new.len() >= count
        })
        .await;
        new
    }

    async fn ends(&self, prowjobs: &[Value], state: &str) {
        for prowjob in prowjobs {
            let path = format!("{PROWJOBS}/{}", prowjob["metadata"]["name"].as_str().unwrap());
            let status = json!({"status": {"state": state, "completionTime": prowjob["status"]["startTime"]}});
            let patch =
                http::Request::patch(path).header("content-type", "application/merge-patch+json");
            self.0.request::<Value>(patch.body(status.to_string().into()).unwrap()).await.unwrap();
        }
    }
}

async fn await_status(rig: &Rig, number: u64, state: &str) {
    eventually(&format!("unit is a {state} on #{number}"), async || {
        rig.deliver().await;
        rig.github.view(number).statuses.get("unit").is_some_and(|it| it == state)
    })
    .await;
}

fn members(prowjob: &Value) -> String {
    let pulls = prowjob["spec"]["refs"]["pulls"].as_array().into_iter().flatten();
    pulls.map(|pull| format!(" #{}", pull["number"])).collect()
}

#[tokio::test]
#[ignore = "needs .ci/cluster"]
async fn from_ok_to_test_to_a_postsubmit_on_a_real_api_server() {
    let serve = |flags, github: &GitHub| with_prowjobs(flags, github, kubeconfig("prow")).serve();
    let (mut rig, plank) =
        (Rig::start_with(Database::sqlite(), serve).await, Plank::connect().await);
    let repo = rig.github.repo.clone();
    for (author, file) in [("stranger", "pkg/a.go"), ("author", "pkg/b.go")] {
        rig.github.perform(&repo, 0, json!({"open": {"author": author, "files": [file]}}));
    }
    rig.await_label(1, "needs-ok-to-test").await;
    let trusted = plank.awaits(&rig, 1, "presubmit").await;
    assert_eq!(Vec::from_iter(trusted.iter().map(members)), [" #2"]);
    plank.ends(&trusted, "success").await;

    rig.github.say(1, "rita", "/ok-to-test");
    plank.ends(&plank.awaits(&rig, 1, "presubmit").await, "failure").await;
    await_status(&rig, 1, "failure").await;
    rig.github.say(1, "stranger", "/retest");
    let rerun = plank.awaits(&rig, 1, "presubmit").await;

    rig.service.kill();
    plank.ends(&rerun, "success").await;
    rig.service = Service::start(serve(rig.github.flags(&rig.database), &rig.github)).await;
    await_status(&rig, 1, "success").await;

    rig.github.perform(&repo, 1, json!({"base_push": {"files": {"README.md": "Moved."}}}));
    (1..=2).for_each(|number| rig.github.say(number, "paul", "/lgtm\n/approve"));
    let mut batches = plank.awaits(&rig, 1, "batch").await;
    if members(&batches[0]) != " #1 #2" {
        batches = plank.awaits(&rig, 2, "batch").await;
    }
    batches.retain(|batch| members(batch).matches('#').count() == 2);
    plank.ends(&batches, "success").await;

    let postsubmits = plank.awaits(&rig, 2, "postsubmit").await;
    assert_eq!(rig.github.sim.merges().len(), 2);
    let log = rig.github.sim.log(&repo, "main").unwrap();
    for merge in &log[..2] {
        assert!(postsubmits.iter().any(|it| it["spec"]["refs"]["base_sha"] == *merge.sha));
    }
    plank.ends(&postsubmits, "success").await;
    eventually("both postsubmits are reported", async || {
        let is_pass = |kind: &EffectKind| {
            matches!(kind, EffectKind::StatusSet { context, state, .. } if context == "publish" && state == "success")
        };
        rig.github.sim.effects().iter().filter(|effect| is_pass(&effect.kind)).count() == 2
    })
    .await;
    let all = plank.all().await;
    let of_type = |kind: &str| all.iter().filter(|it| it["spec"]["type"] == kind).count();
    assert_eq!([of_type("presubmit"), of_type("postsubmit")], [3, 2], "no start was doubled");
}

#[tokio::test]
async fn a_cluster_that_cannot_be_reached_is_named_and_holds_nothing_else_up() {
    // Bound, so that nothing else can have the port, and never listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let server = format!("http://{}", socket.local_addr().unwrap());
    let file = json!({
        "current-context": "a",
        "clusters": [{"name": "a", "cluster": {"server": server, "insecure-skip-tls-verify": true}}],
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
    });
    let rig = Rig::start_with(Database::sqlite(), |flags, github| {
        with_prowjobs(flags, github, github.write("kubeconfig", &file.to_string())).serve()
    })
    .await;
    let number = rig.open_and_hold();
    rig.await_label(number, crate::rig::HOLD).await;
    eventually("the status names the cause", async || {
        let shown = rig.github.view(number).status_descriptions.remove("unit");
        shown.is_some_and(|it| it.contains("the cluster cannot be reached: Connection refused"))
    })
    .await;

    let database = Database::sqlite();
    let absent = with_prowjobs(rig.github.flags(&database), &rig.github, "absent".into());
    let refused = finish(absent.serve()).await;
    assert!(refused.code == Some(2) && refused.stderr.contains("cannot use the kubeconfig absent"));
}
