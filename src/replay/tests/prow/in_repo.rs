use std::collections::BTreeSet;

use serde_json::json;

use super::{POD, PROWJOB, QUERY, Scene};
use crate::replay::tests::scene::{BUILT, HOLD, OPEN, comment};
use crate::sim::Fault;

fn jobs(names: &[&str]) -> String {
    let job = |name| format!("- name: {name}\n  always_run: true\n  {POD}\n");
    format!("presubmits:\n{}", String::from_iter(names.iter().map(job)))
}

async fn with_file(path: &str, text: &str) -> Scene {
    let config =
        format!("tide: {{{QUERY}}}\n{PROWJOB}\nin_repo_config: {{enabled: {{acme: true}}}}");
    Scene::configured(&format!("  {path}: {}", json!(text)), "", &config).await
}

fn open_changing(author: &str, text: &str) -> String {
    json!({"open": {"author": author, "files": [{"path": ".prow.yaml", "text": text}]}}).to_string()
}

fn started(scene: &Scene) -> Vec<String> {
    let mut started = scene.sim.take_jobs(&scene.repo, 1);
    started.sort();
    started
}

#[tokio::test]
async fn a_pull_request_merges_only_once_the_repositorys_own_jobs_have_passed() {
    let manual = format!("- {{name: image, trigger: ^/image$, rerun_command: /image, {POD}}}\n");
    let text = format!("{}{manual}postsubmits: [{{name: publish, {POD}}}]", jobs(&["unit"]));
    let scene = with_file(".prow/deep/jobs.yaml", &text).await;
    scene.step(OPEN).await;
    scene.step(BUILT).await;
    scene.say("author", "/image").await;
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!((started(&scene), scene.is_merged()), (vec!["image".into(), "unit".into()], false));
    scene.plank_says("success", "").await;
    assert!(scene.is_merged());
    assert_eq!(scene.prowjobs().last().unwrap(), "postsubmit publish triggered");
}

#[tokio::test]
async fn nothing_short_of_ok_to_test_starts_them_for_a_stranger() {
    let scene = with_file(".prow.yaml", &jobs(&["unit"])).await;
    scene.step(&open_changing("stranger", &jobs(&["unit", "theirs"]))).await;
    scene.say("stranger", "/test theirs").await;
    scene.say("root", "/test theirs\n/lgtm\n/approve").await;
    scene.wait_minutes(5).await;
    assert_eq!((scene.prowjobs().len(), scene.is_merged()), (0, false));
    assert!(scene.replies().last().unwrap().contains("has to say `/ok-to-test` first"));
    scene.say("root", "/ok-to-test").await;
    assert_eq!(started(&scene), ["theirs", "unit"]);
}

#[tokio::test]
async fn the_jobs_are_those_of_the_base_and_the_head_merged() {
    let scene = with_file(".prow.yaml", &jobs(&["a", "b"])).await;
    scene.step(&open_changing("author", &jobs(&["a", "b", "of-head"]))).await;
    assert_eq!(started(&scene), ["a", "b", "of-head"]);
    let base = json!({"base_push": {"files": {".prow.yaml": jobs(&["of-base", "a", "b"])}}});
    scene.step(&base.to_string()).await;
    scene.say("author", "/test all").await;
    assert_eq!(started(&scene), ["a", "b", "of-base", "of-head"]);
}

#[tokio::test]
async fn while_the_file_is_broken_only_its_repair_merges() {
    let scene = with_file(".prow.yaml", "presubmits: [{name: a, cluster: trusted}]").await;
    scene.step(OPEN).await;
    scene.step(BUILT).await;
    scene.say("root", "/lgtm\n/approve").await;
    let status = scene.status("tide");
    assert!(status.starts_with("error: Not mergeable. Cannot read .prow.yaml, line 1"), "{status}");
    assert!(!scene.is_merged() && scene.replies().is_empty());

    scene.step_on(0, &open_changing("author", "presubmits: [")).await;
    assert!(scene.view_of(2).comments.iter().any(|it| it.body.contains("could not be used")));
    let mended = json!({"push": {"files": [{"path": ".prow.yaml", "text": jobs(&["a"])}]}});
    scene.step_on(2, &mended.to_string()).await;
    scene.step_on(2, "comment: {user: root, body: \"/lgtm\\n/approve\"}").await;
    scene.plank_says("success", "").await;
    assert_eq!(Vec::from_iter(scene.sim.merges().iter().map(|merge| merge.number)), [2]);
    scene.wait_minutes(2).await;
    scene.plank_says("success", "").await;
    assert!(scene.is_merged());
}

#[tokio::test]
async fn while_github_does_not_give_the_file_only_a_hold_gets_through() {
    let scene = with_file(".prow.yaml", &jobs(&["unit"])).await;
    scene
        .sim
        .set_faults(|request| request.path.contains("/git/blobs/").then_some(Fault::ErrorBefore));
    scene.step(OPEN).await;
    scene.step(BUILT).await;
    scene.say("root", "/lgtm\n/approve").await;
    assert!(!scene.is_merged());
    scene.say("root", "/hold").await;
    assert_eq!(scene.labels(), [HOLD]);
    scene.sim.clear_faults();
    scene.sweep().await;
    scene.wait_minutes(5).await;
    assert_eq!(started(&scene), ["unit"]);
}

#[tokio::test]
async fn a_stranger_cannot_merge_untested_by_removing_the_jobs() {
    let scene = with_file(".prow.yaml", &jobs(&["unit"])).await;
    scene.step(&open_changing("stranger", "presubmits: []")).await;
    scene.step(BUILT).await;
    scene.say("root", "/lgtm\n/approve").await;
    assert!(!scene.is_merged());
    scene.say("root", "/ok-to-test").await;
    assert!(scene.is_merged());
}

#[tokio::test]
async fn a_job_cannot_make_somebody_elses_check_optional() {
    for report in ["status: {context: scan, state: STATE}", "check: {name: scan, state: STATE}"] {
        let scene = with_file(".prow.yaml", "").await;
        scene.step(&open_changing("author", "presubmits: [{name: scan, optional: true}]")).await;
        scene.step(&report.replace("STATE", "failure")).await;
        scene.step(BUILT).await;
        scene.say("root", "/lgtm\n/approve").await;
        assert!(!scene.is_merged(), "{report}");
        scene.step(&report.replace("STATE", "success")).await;
        assert!(scene.is_merged(), "{report}");
    }
}

#[tokio::test]
async fn a_batch_runs_them_for_its_trusted_members_and_leaves_a_stranger_out() {
    let own = format!("presubmits: [{{name: own, run_if_changed: ^pkg/, {POD}}}]");
    let config = format!(
        "tide: {{{QUERY}, batch: {{}}}}\n{PROWJOB}\nin_repo_config: {{enabled: {{acme: true}}}}
presubmits: {{acme/widgets: [{{name: unit, always_run: true, {POD}}}]}}"
    );
    let scene = Scene::configured(&format!("  .prow.yaml: {}", json!(own)), "", &config).await;
    for (author, file) in [("author", "pkg/a.go"), ("stranger", "Makefile"), ("author", "b.go")] {
        let number =
            scene.step_on(0, &format!("open: {{author: {author}, files: [{file}]}}")).await;
        scene.step_on(number, &comment("root", "/lgtm")).await;
    }
    scene.plank_says("success", "").await;
    scene.step("base_push: {files: {c.go: other}}").await;
    (1..=3).for_each(|number| _ = scene.perform(number, &comment("root", "/approve")));
    for _round in 0..4 {
        scene.plank_says("success", "").await;
    }
    let of_own = scene.sim.prowjobs().into_iter().filter(|it| it["spec"]["job"] == "own");
    let pulls = of_own.flat_map(|it| it["spec"]["refs"]["pulls"].as_array().unwrap().clone());
    let tested = BTreeSet::from_iter(pulls.map(|pull| pull["number"].as_u64().unwrap()));
    assert_eq!((tested, scene.sim.merges().len()), ([1, 3].into(), 3));
}
