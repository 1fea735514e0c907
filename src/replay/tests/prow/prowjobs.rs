use super::{POD, PROWJOB, QUERY, Scene, setup_with};
use crate::replay::tests::scene::{HOLD, OPEN, comment};
use crate::sim::Fault;

fn config(tide: &str, keys: &str) -> String {
    let unit = format!("{{name: unit, always_run: true, {POD}, {keys}}}");
    format!("tide: {{{QUERY}, {tide}}}\n{PROWJOB}\npresubmits: {{acme/widgets: [{unit}]}}")
}

async fn scene() -> Scene {
    Scene::configured("", "", &config("merge: true", "")).await
}

fn fail_cluster(scene: &Scene, fault: Fault) {
    scene.sim.set_faults(move |request| request.path.contains("/prowjobs").then_some(fault));
}

#[tokio::test]
async fn a_result_that_comes_during_a_restart_is_reported_with_its_base() {
    let mut scene = scene().await;
    scene.step(OPEN).await;
    scene.plank_says("pending", "").await;
    assert_eq!(scene.status("unit"), "pending: Running.");
    scene.plank_says("failure", "").await;
    assert!(scene.replies()[0].contains("(https://prow.example/log)"), "{:?}", scene.replies());

    scene.say("root", "/retest\n/lgtm\n/approve").await;
    scene.stage.restart_after_a_crash(setup_with(&config("merge: true", ""))).await.unwrap();
    let marker = format!("Passed. BaseSHA:{}", scene.main());
    scene.plank_says("success", "").await;
    assert_eq!(scene.prowjobs(), ["presubmit unit failure", "presubmit unit success"]);
    assert!(scene.is_merged() && scene.view().status_descriptions["unit"] == marker);
}

#[tokio::test]
async fn a_rerun_a_push_and_a_close_each_abort_the_run_under_way() {
    let scene = scene().await;
    scene.step(OPEN).await;
    scene.say("author", "/test unit").await;
    assert_eq!(scene.prowjobs(), ["presubmit unit aborted", "presubmit unit triggered"]);
    assert_eq!(scene.status("unit"), "pending: Started.");
    scene.step("push: {}").await;
    assert_eq!(scene.prowjobs()[1..], ["presubmit unit aborted", "presubmit unit triggered"]);
    scene.step("close: {}").await;
    assert_eq!(scene.prowjobs(), ["presubmit unit aborted"; 3]);
    assert_eq!(scene.status("unit"), "error: Aborted, as the pull request was closed.");
}

#[tokio::test]
async fn while_the_cluster_is_down_threads_go_on_and_no_start_is_lost_or_doubled() {
    for fault in [Fault::ErrorBefore, Fault::ErrorAfter, Fault::DropAfter] {
        let scene = scene().await;
        fail_cluster(&scene, fault);
        scene.step(OPEN).await;
        scene.wait_minutes(40).await;
        assert!(scene.status("unit").starts_with("pending: Waiting to start, as the cluster "));
        scene.say("root", "/hold").await;
        assert_eq!((scene.labels(), scene.replies()), (vec![HOLD.to_owned()], vec![]));
        scene.sim.clear_faults();
        scene.wait_minutes(6).await;
        assert_eq!(scene.prowjobs(), ["presubmit unit triggered"]);
        assert_eq!(scene.status("unit"), "pending: Started.");
    }
}

#[tokio::test]
async fn a_start_that_is_still_waiting_ends_with_its_timeout_or_with_trust() {
    let scene = Scene::configured("", "", &config("merge: true", "timeout: 20m")).await;
    fail_cluster(&scene, Fault::ErrorBefore);
    scene.step("open: {author: stranger, files: [a.go]}").await;
    scene.say("root", "/ok-to-test").await;
    scene.wait_minutes(30).await;
    assert!(
        scene.status("unit").starts_with("error: Could not be started: the cluster answered 502")
    );
    scene.say("root", "/retest").await;
    scene.say("root", "/ok-to-test cancel").await;
    scene.sim.clear_faults();
    scene.wait_minutes(6).await;
    assert_eq!(scene.status("unit"), "error: Not started, as it is no longer ok to test.");
    assert_eq!(scene.prowjobs(), [""; 0]);
}

#[tokio::test]
async fn whatever_stops_a_job_is_named_in_its_status() {
    let scene = scene().await;
    scene.sim.refuse_prowjobs(Some("spec.pod_spec: Required value"));
    scene.step(OPEN).await;
    assert_eq!(
        scene.status("unit"),
        "error: Could not be started: 422 spec.pod_spec: Required value"
    );

    scene.sim.refuse_prowjobs(None);
    scene.say("author", "/retest").await;
    scene.plank_says("error", "unknown cluster alias \"bgi\"").await;
    assert_eq!(scene.status("unit"), "error: Prow could not run it: unknown cluster alias \"bgi\"");

    scene.say("author", "/retest").await;
    scene.sim.change_prowjobs(Vec::clear);
    scene.wait_a_minute().await;
    assert!(scene.status("unit").contains("its ProwJob was deleted"));

    let twice = config("merge: true", "") + "\npresets: [{env: [{name: A}, {name: A}]}]";
    scene.stage.engine.replace_config(setup_with(&twice).config);
    scene.say("author", "/retest").await;
    assert!(scene.status("unit").ends_with("the preset without labels repeats the variable A"));
}

#[tokio::test]
async fn a_batch_is_one_prowjob_and_an_abandoned_one_is_aborted() {
    let scene = Scene::configured("", "", &config("batch: {}", "")).await;
    for file in ["a.go", "b.go", "c.go"] {
        scene.step_on(0, &format!("open: {{author: author, files: [{file}]}}")).await;
    }
    scene.plank_says("success", "").await;
    scene.step("base_push: {files: {d.go: other}}").await;
    (1..=3).for_each(|number| _ = scene.perform(number, &comment("root", "/lgtm\n/approve")));
    scene.wait_a_minute().await;
    let batches = || {
        let members = |it: &serde_json::Value| {
            let pulls = it["spec"]["refs"]["pulls"].as_array().unwrap().iter();
            let numbers = String::from_iter(pulls.map(|pull| pull["number"].to_string()));
            format!("{numbers} {}", it["status"]["state"].as_str().unwrap())
        };
        Vec::from_iter(
            scene.sim.prowjobs().iter().filter(|it| it["spec"]["type"] == "batch").map(members),
        )
    };
    assert!(batches().contains(&"123 triggered".to_owned()), "{:?}", batches());

    scene.step_on(2, &comment("root", "/hold")).await;
    scene.wait_a_minute().await;
    assert!(batches().contains(&"123 aborted".to_owned()), "{:?}", batches());
    scene.plank_says("success", "").await;
    assert_eq!(Vec::from_iter(scene.sim.merges().iter().map(|merge| merge.number)), [1, 3]);
}

/// The bot hears nothing back after "Started.", and meanwhile the run before it ends.
#[tokio::test]
async fn the_result_of_an_earlier_run_does_not_pass_for_a_start() {
    let scene = scene().await;
    scene.step(OPEN).await;
    let mut has_failed = false;
    scene.sim.set_faults(move |request| {
        let is_first =
            request.path.contains("/statuses/") && !std::mem::replace(&mut has_failed, true);
        is_first.then_some(Fault::DropAfter)
    });
    scene.perform(1, &comment("author", "/test unit"));
    scene.wait_seconds(2).await;
    scene.step("status: {context: unit, state: failure}").await;
    assert_eq!(scene.prowjobs(), ["presubmit unit aborted", "presubmit unit triggered"]);
}
