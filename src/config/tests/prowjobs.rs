use serde_json::{Value, json};

use super::*;
use crate::domain::{Login, Number, Sha};

const PROW: &str = "
runners: {acme: {runner: {prowjob: {clusters: [default, big, old]}}}}
prowjob_namespace: prow
pod_namespace: pods
disabled_clusters: [old]
presets:
- labels: {preset-ssh: 'true'}
  env: [{name: RETRIES, value: 3}]
  volumes: [{name: ssh, secret: {secretName: key, defaultMode: 0400}}]
  volumeMounts: [{name: ssh, mountPath: /ssh, readOnly: yes}]
- {labels: {preset-ssh: 'true', other: 'true'}, env: [{name: BOTH}]}
- {labels: {preset-broken: 'true'}, env: {A: b}}
plank:
  default_decoration_config_entries:
  - config:
      timeout: 3h
      blobless_fetch: true
      gcs_credentials_secret: robot
      gcs_configuration: {bucket: logs, path_strategy: explicit}
      utility_images: {sidecar: 'sidecar:1', clonerefs: 'clonerefs:1'}
  - {repo: acme/a, config: {gcs_configuration: {bucket: a-logs, path_strategy: ''}}}
  - {repo: acme/b, config: {timeout: 1m}}
  - {cluster: big, config: {gcs_credentials_secret: ''}}
";
const POD: &str = "spec: {containers: [{image: go, command: [make]}]}";

fn resolved(prow: &str, keys: &str, is_batch: bool) -> Result<Value, String> {
    let jobs = format!("presubmits: {{acme/a: [{{name: unit, {keys}}}]}}");
    let repo = &RepoName::new("acme/a");
    let job = load("", prow, &[&jobs]).unwrap().for_repo(repo).presubmits.remove(0);
    let pulls = [12, 15].map(|number| TestedPull {
        number: Number(number),
        head: Sha(format!("h{number}")),
        head_branch: Some("fix".into()),
        author: Login::new("ann"),
        title: "T".into(),
    });
    let occasion = if is_batch { Occasion::Batch(&pulls) } else { Occasion::Presubmit(&pulls[0]) };
    let (repo_url, base) = ("https://git.test/acme/a", &Sha("b0".into()));
    job.prowjob("n", &Tested { repo, repo_url, base_ref: "release/1.0", base, occasion })
}

#[test]
fn a_presubmit_gets_its_presets_defaults_labels_and_refs() {
    let keys = "context: ci/unit tests, cluster: big, decorate: true, path_alias: acme.io/a,
        labels: {preset-ssh: 'true'}, annotations: {note: hello}, max_concurrency: 2,
        extra_refs: [{org: acme, repo: tools, base_ref: 1.10, blobless_fetch: false}],
        decoration_config: {utility_images: {sidecar: 'sidecar:2'}},
        spec: {containers: [{image: go, command: [sleep, 5], resources: {limits: {cpu: 0.5}}}]}";
    let expected = json!({
        "apiVersion": "prow.k8s.io/v1",
        "kind": "ProwJob",
        "metadata": {
            "name": "n",
            "namespace": "prow",
            "labels": {
                "created-by-prow": "true", "event-GUID": "n", "preset-ssh": "true",
                "prow.k8s.io/type": "presubmit", "prow.k8s.io/job": "unit",
                "prow.k8s.io/refs.org": "acme", "prow.k8s.io/refs.repo": "a",
                "prow.k8s.io/refs.base_ref": "1.0", "prow.k8s.io/refs.pull": "12",
                "prow.k8s.io/is-optional": "false",
            },
            "annotations": {"prow.k8s.io/job": "unit", "prow.k8s.io/context": "ci/unit tests", "note": "hello"},
        },
        "status": {"state": "triggered"},
    });
    let mut prowjob = resolved(PROW, keys, false).unwrap();
    let mut spec = prowjob.as_object_mut().unwrap().remove("spec").unwrap();
    assert_eq!(prowjob, expected);

    let mut part = |name: &str| spec.as_object_mut().unwrap().remove(name).unwrap();
    let refs = json!({
        "org": "acme", "repo": "a", "repo_link": "https://git.test/acme/a", "path_alias": "acme.io/a",
        "base_ref": "release/1.0", "base_sha": "b0", "base_link": "https://git.test/acme/a/commit/b0",
        "blobless_fetch": true,
        "pulls": [{
            "number": 12, "author": "ann", "sha": "h12", "title": "T", "head_ref": "fix",
            "link": "https://git.test/acme/a/pull/12", "author_link": "https://git.test/ann",
            "commit_link": "https://git.test/acme/a/pull/12/commits/h12",
        }],
    });
    assert_eq!(part("refs"), refs);
    let pod = json!({
        "containers": [{
            "name": "", "image": "go", "command": ["sleep", "5"], "resources": {"limits": {"cpu": "0.5"}},
            "env": [{"name": "RETRIES", "value": "3"}],
            "volumeMounts": [{"name": "ssh", "mountPath": "/ssh", "readOnly": true}],
        }],
        "volumes": [{"name": "ssh", "secret": {"secretName": "key", "defaultMode": 256}}],
    });
    assert_eq!(part("pod_spec"), pod);
    let decoration = json!({
        "timeout": "3h", "blobless_fetch": true, "gcs_credentials_secret": "",
        "gcs_configuration": {"bucket": "a-logs", "path_strategy": "explicit"},
        "utility_images": {"sidecar": "sidecar:2", "clonerefs": "clonerefs:1"},
    });
    assert_eq!(part("decoration_config"), decoration);
    let rest = json!({
        "type": "presubmit", "agent": "kubernetes", "cluster": "big", "namespace": "pods",
        "job": "unit", "context": "ci/unit tests", "report": false, "rerun_command": "/test unit",
        "max_concurrency": 2, "prowjob_defaults": {"tenant_id": "GlobalDefaultID"},
        "extra_refs": [{"org": "acme", "repo": "tools", "base_ref": "1.10", "blobless_fetch": false}],
    });
    assert_eq!(spec, rest);
}

#[test]
fn a_batch_lists_its_members_and_a_plain_job_is_not_decorated() {
    let spec = resolved(PROW, POD, true).unwrap()["spec"].take();
    assert_eq!((&spec["type"], &spec["refs"]["pulls"][1]["sha"]), (&json!("batch"), &json!("h15")));
    assert!(spec["rerun_command"].is_null() && spec["decoration_config"].is_null());
}

#[test]
fn the_older_defaults_go_from_wide_to_narrow_and_the_scheduler_goes_first() {
    let prow = "decorate_all_jobs: true
scheduler: {enabled: true}
plank:
  default_decoration_configs:
    acme/a: {timeout: 1h}
    acme: {timeout: 2h, grace_period: 2m}
    '*': {grace_period: 3m, utility_images: {sidecar: s}, gcs_configuration: {bucket: b}}";
    let prowjob = resolved(prow, POD, false).unwrap();
    let decoration = &prowjob["spec"]["decoration_config"];
    assert_eq!([&decoration["timeout"], &decoration["grace_period"]], ["1h", "2m"]);
    assert_eq!(prowjob["status"]["state"], "scheduling");
    assert_eq!(prowjob["metadata"]["namespace"], "default");
}

#[test]
fn what_cannot_become_a_prowjob_says_why_and_leaves_the_config_usable() {
    let with_retries = "spec: {containers: [{env: [{name: RETRIES}]}]}";
    for (keys, cause) in [
        (format!("{POD}, cluster: bgi"), "the cluster alias bgi is not among"),
        (format!("{POD}, cluster: old"), "the cluster old is among disabled_clusters"),
        (
            format!("{POD}, labels: {{preset-broken: 'true'}}"),
            "the preset preset-broken: line 12: env",
        ),
        (format!("{with_retries}, labels: {{preset-ssh: 'true'}}"), "repeats the variable RETRIES"),
        (format!("{with_retries}, decorate: true"), "needs a `command`"),
        ("spec: {hostNetwork: often}".to_owned(), "spec.hostNetwork: expected true or false"),
        ("always_run: true".to_owned(), "it has no `spec`"),
    ] {
        let error = resolved(PROW, &keys, false).unwrap_err();
        assert!(error.contains(cause), "{keys}: {error}");
    }
}

#[test]
fn a_job_may_take_as_long_as_plank_lets_it() {
    let jobs = format!("presubmits: {{acme/a: [{{name: unit, {POD}}}]}}");
    let config = load("", PROW, &[&jobs]).unwrap().for_repo(&RepoName::new("acme/a"));
    assert_eq!(config.presubmits[0].timeout.as_secs() / 60, 195);
}

#[test]
fn a_repositorys_own_settings_cannot_run_a_pod() {
    let named = "presubmits:\n- name: a\n  runner: {prowjob: {}}";
    assert_refused(|text| RepoFile::parse("own", text), &[(named, 3, "only the operator")]);
    let file = RepoFile::parse("own", &format!("presubmits: [{{name: a, {POD}}}]")).unwrap();
    let config = load("repo_config: {allowed: [acme]}", PROW, &[]).unwrap();
    let config = config.for_repo_with(&RepoName::new("acme/a"), &file);
    assert_eq!(config.presubmits[0].runner, Runner::default());
}

#[test]
fn a_postsubmit_runs_unless_it_says_otherwise_and_a_broken_one_is_only_a_finding() {
    let text = "postsubmits: {acme/a: [{name: a}, {name: b, always_run: false}, {nmae: c}]}";
    let config = load("", text, &[]).unwrap();
    let jobs = config.for_repo(&RepoName::new("acme/a")).postsubmits;
    assert_eq!(spaced(jobs.iter().map(Presubmit::always_runs)), "true false");
    let findings = config.findings(&|_| true);
    assert!(findings[0].message.contains("did you mean `name`?"), "{findings:?}");
}
