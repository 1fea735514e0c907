use super::{QUERY, Scene};
use crate::replay::tests::scene::OPEN;
use crate::sim::Fault;

const JOBS: &str = "runners: {acme: {runner: {prow_comment: true}}}
presubmits:
  acme/widgets:
  - {name: unit, always_run: true}
  - {name: e2e, always_run: true, trigger: '^/e2e$', rerun_command: /e2e}";

/// Prow has passed both jobs, on a base that has moved since.
async fn stale(tide: &str) -> Scene {
    let scene = Scene::configured("", "", &format!("tide: {{{QUERY}, {tide}}}\n{JOBS}")).await;
    scene.step(OPEN).await;
    for context in ["unit", "e2e"] {
        scene.prow_reports(context, "success").await;
    }
    scene.step("base_push: {files: {b.go: other}}").await;
    scene
}

#[tokio::test]
async fn what_prows_trigger_does_is_left_to_it() {
    let scene = Scene::configured("", "", &format!("tide: {{{QUERY}}}\n{JOBS}")).await;
    scene.step("open: {author: stranger, files: [a.go]}").await;
    scene.say("root", "/ok-to-test").await;
    assert!(!scene.view().statuses.contains_key("unit"));
    scene.prow_reports("unit", "failure").await;
    scene.prow_reports("e2e", "pending").await;
    scene.say("root", "/retest\n/test e2e").await;
    scene.wait_minutes(180).await;
    assert_eq!(
        [scene.status("unit"), scene.status("e2e")],
        ["failure: Job ended.", "pending: Job ended."]
    );
    assert_eq!(
        [scene.labels(), scene.replies(), scene.sim.take_jobs(&scene.repo, 1)],
        [[""; 0]; 3]
    );
}

#[tokio::test]
async fn a_stale_pass_stays_and_one_comment_asks_for_fresh_runs() {
    for tide in ["merge: true", "batch: {}"] {
        let scene = stale(tide).await;
        let mut lost_answers = 2;
        scene.sim.set_faults(move |request| {
            let is_lost = request.path.ends_with("/comments") && lost_answers > 0;
            lost_answers -= i32::from(is_lost);
            is_lost.then_some(Fault::DropAfter)
        });
        scene.say("root", "/lgtm\n/approve").await;
        scene.wait_minutes(3).await;
        let [asked] = &scene.replies()[..] else { panic!("{:?}", scene.replies()) };
        assert!(asked.starts_with("/test unit\n/e2e\n\n"), "{asked}");
        assert_eq!(
            (scene.status("unit").as_str(), scene.is_merged()),
            ("success: Job ended.", false)
        );

        scene.prow_reports("unit", "success").await;
        assert!(!scene.is_merged());
        scene.prow_reports("e2e", "success").await;
        assert!(scene.is_merged() && scene.sim.own_refs(&scene.repo).unwrap().is_empty());
    }
}

#[tokio::test]
async fn when_prow_does_not_answer_the_bot_says_so_and_the_pool_goes_on() {
    let scene = stale("merge: true").await;
    scene.say("root", "/lgtm\n/approve").await;
    scene.step_on(0, "open: {author: author, files: [c.go]}").await;
    scene.step_on(2, "comment: {user: root, body: \"/lgtm\\n/approve\"}").await;
    assert_eq!(scene.view_of(2).comments.len(), 1, "only the notifier, as it is not its turn");
    scene.wait_minutes(12).await;
    assert!(scene.replies()[1].contains("`trusted_apps`"), "{:?}", scene.replies());
    assert_eq!((scene.status("unit").as_str(), scene.is_merged()), ("success: Job ended.", false));
    assert!(scene.view_of(2).comments[1].body.starts_with("/test unit"));

    for context in ["unit", "e2e"] {
        scene.prow_reports(context, "success").await;
    }
    assert!(scene.is_merged() && scene.replies().len() == 1);
}
