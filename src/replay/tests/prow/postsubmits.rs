use serde_json::{Value, json};

use super::{POD, PROWJOB, QUERY, Scene, setup_with};
use crate::replay::tests::scene::{OPEN, comment};
use crate::sim::{EffectKind, Fault};

fn config(runners: &str) -> String {
    format!(
        "{runners}
postsubmits:
  acme/widgets:
  - {{name: build, branches: [^main$], {POD}}}
  - {{name: docs, run_if_changed: ^docs/, {POD}}}
  - {{name: release, branches: ['^v\\d'], {POD}}}"
    )
}

async fn scene(runners: &str) -> Scene {
    let scene = Scene::configured("", "", &config(runners)).await;
    scene.step(OPEN).await;
    scene
}

/// Its webhook waits to be sent.
fn push(scene: &Scene, path: &str) -> String {
    scene.perform(1, &json!({"base_push": {"files": {path: "x"}}}).to_string());
    scene.main()
}

/// Each one's job, ref and commit.
fn started(scene: &Scene) -> Vec<[String; 3]> {
    let parts = |it: &Value| {
        let (spec, refs) = (&it["spec"], &it["spec"]["refs"]);
        [&spec["job"], &refs["base_ref"], &refs["base_sha"]]
            .map(|it| it.as_str().unwrap().to_owned())
    };
    scene.sim.prowjobs().iter().filter(|it| it["spec"]["type"] == "postsubmit").map(parts).collect()
}

#[tokio::test]
async fn each_push_gets_its_jobs_once_whether_its_webhook_is_lost_or_late() {
    let scene = scene(PROWJOB).await;
    let (first, second) = (push(&scene, "b.go"), push(&scene, "c.go"));
    let late = scene.sim.take_webhooks();
    scene.wait_minutes(10).await;
    assert!(started(&scene).is_empty());
    scene.sweep().await;
    scene.stage.deliver(&late).await.unwrap();
    let third = push(&scene, "docs/a.md");
    scene.wait_a_minute().await;
    scene.sweep().await;
    let mut started = started(&scene);
    started[2..].sort();
    let on_main = [("build", &first), ("build", &second), ("build", &third), ("docs", &third)];
    assert_eq!(started, on_main.map(|(job, commit)| [job, "main", commit.as_str()]));
}

#[tokio::test]
async fn a_read_that_goes_back_in_time_is_no_push() {
    let scene = scene(PROWJOB).await;
    scene.sim.set_lag(std::time::Duration::from_secs(20), 0.0);
    let pushed = push(&scene, "b.go");
    scene.wait_seconds(5).await;
    scene.sim.set_faults(|request| request.path.contains("matching-refs").then_some(Fault::Stale));
    scene.wait_minutes(2).await;
    assert_eq!(started(&scene), [["build", "main", pushed.as_str()]]);
}

#[tokio::test]
async fn a_tag_is_run_and_reported_on_its_commit() {
    let scene = scene(PROWJOB).await;
    scene.sim.push_tag(&scene.repo, ["v1.0", "main"], true).unwrap();
    scene.wait_a_minute().await;
    scene.sim.push_tag(&scene.repo, ["v1.1", "main"], false).unwrap();
    scene.lose_webhooks();
    scene.sweep().await;
    let main = scene.main();
    assert_eq!(started(&scene), [["release", "v1.0", &main], ["release", "v1.1", &main]]);
    scene.plank_says("success", "").await;
    let last = scene.sim.effects().pop().unwrap().kind;
    let EffectKind::StatusSet { context, state, .. } = last else { panic!("{last:?}") };
    assert_eq!([context, state], ["release", "success"]);
}

#[tokio::test]
async fn the_other_runners_get_them_too() {
    let scene = scene("").await;
    let pushed = push(&scene, "b.go");
    scene.wait_a_minute().await;
    let dispatched = scene.sim.effects().into_iter().find_map(|effect| match effect.kind {
        EffectKind::Dispatched { payload, .. } => Some(payload),
        _ => None,
    });
    let payload = dispatched.unwrap();
    let expected = json!({
        "id": payload["id"], "job": "build", "context": "build", "report": true, "repository": "acme/widgets",
        "pull_request": 0, "head_sha": pushed, "base_ref": "main", "base_sha": pushed,
    });
    assert_eq!(payload, expected);

    let by_post = config("runners: {acme: {runner: {http: 'http://127.0.0.1/start'}}}");
    scene.stage.engine.replace_config(setup_with(&by_post).config);
    scene
        .sim
        .set_faults(|request| request.path.starts_with("/_sink/").then_some(Fault::ErrorBefore));
    let pushed = [push(&scene, "c.go"), push(&scene, "d.go")];
    scene.wait_minutes(3).await;
    scene.sim.clear_faults();
    scene.wait_minutes(6).await;
    let commits = scene.sim.take_sunk().into_iter().map(|post| {
        assert_eq!(post.headers["x-github-event"], "postsubmit");
        serde_json::from_slice::<Value>(&post.body).unwrap()["head_sha"].take()
    });
    assert_eq!(Vec::from_iter(commits), pushed);
}

#[tokio::test]
async fn what_was_pushed_under_prow_is_not_run_again() {
    let by_comment = config("runners: {acme: {runner: {prow_comment: true}}}");
    let mut shadowed = setup_with(&config(PROWJOB));
    shadowed.settings.shadow = true;
    for before in [setup_with(""), setup_with(&by_comment), shadowed] {
        let mut scene = scene(PROWJOB).await;
        scene.stage.restart(before).await.unwrap();
        push(&scene, "b.go");
        scene.sweep().await;
        scene.stage.restart(setup_with(&config(PROWJOB))).await.unwrap();
        scene.sweep().await;
        let pushed = push(&scene, "c.go");
        scene.wait_a_minute().await;
        assert_eq!(started(&scene), [["build", "main", pushed.as_str()]]);
    }
}

#[tokio::test]
async fn the_bots_own_branches_start_none_and_each_merge_of_a_batch_does() {
    let config = format!(
        "tide: {{{QUERY}, batch: {{test_branch: true}}}}\n{PROWJOB}
presubmits: {{acme/widgets: [{{name: unit, always_run: true, {POD}}}]}}
postsubmits: {{acme/widgets: [{{name: all, skip_branches: [^topic], {POD}}}]}}"
    );
    let scene = Scene::configured("", "", &config).await;
    for name in ["topic-a", "topic-b"] {
        scene
            .step_on(0, &format!("open: {{author: author, files: [{name}], branch: {name}}}"))
            .await;
    }
    scene.plank_says("success", "").await;
    push(&scene, "c.go");
    (1..=2).for_each(|number| _ = scene.perform(number, &comment("root", "/lgtm\n/approve")));
    scene.wait_a_minute().await;
    assert!(scene.sim.branches(&scene.repo).unwrap().keys().any(|it| it.starts_with("bowsprit/")));
    scene.sweep().await;
    scene.plank_says("success", "").await;
    let refs = Vec::from_iter(started(&scene).into_iter().map(|[_, name, _]| name));
    assert_eq!((refs, scene.sim.merges().len()), (vec!["main".to_owned(); 3], 2));
}

#[tokio::test]
async fn two_of_one_name_each_go_to_their_own_runner() {
    let config = "postsubmits:
  acme/widgets:
  - {name: deploy, branches: [^release$]}
  - {name: deploy, branches: [^main$], runner: {http: 'http://127.0.0.1/start'}}";
    let scene = Scene::configured("", "", config).await;
    scene.step(OPEN).await;
    push(&scene, "b.go");
    scene.wait_a_minute().await;
    assert_eq!(scene.sim.take_sunk().len(), 1);
}

#[tokio::test]
async fn a_ref_that_cannot_be_read_holds_no_other_up() {
    let scene = scene(PROWJOB).await;
    scene
        .sim
        .set_faults(|request| request.path.ends_with("/activity").then_some(Fault::ErrorBefore));
    scene.sim.push_tag(&scene.repo, ["v1", "main"], false).unwrap();
    let pushed = push(&scene, "b.go");
    scene.wait_a_minute().await;
    assert_eq!(Vec::from_iter(started(&scene).into_iter().map(|[job, ..]| job)), ["release"]);
    scene.sim.clear_faults();
    scene.wait_minutes(6).await;
    assert_eq!(started(&scene)[1..], [["build", "main", pushed.as_str()]]);
}
