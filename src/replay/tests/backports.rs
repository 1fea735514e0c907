//! `/cherry-pick`, judged by what ends up in git.

use super::scene::{Scene, comment, setup};
use crate::engine::Settings;
use crate::sim::Fault;

const PLUGINS: &str = "external_plugins: {acme: [{name: cherrypicker}]}";
const BRANCHES: &str = "branches: [release-1, release-2]";
const OPEN: &str = r#"open: {author: author, title: Fix it, files: [{path: a.go, text: one}], commits: ["First\n\nSigned-off-by: A <a@example.com>"],
  body: "/kind bug\n```release-note\nFixes it.\n```"}"#;
const SECOND_COMMIT: &str =
    "push: {files: [{path: a.go, text: one}, {path: b.go, text: two}], commits: [Second]}";

async fn scene(plugins: &str) -> Scene {
    let scene = Scene::configured(BRANCHES, &format!("{PLUGINS}\n{plugins}"), "").await;
    scene.step(OPEN).await;
    scene.step(SECOND_COMMIT).await;
    scene
}

fn threads(scene: &Scene) -> usize {
    scene.sim.views(&scene.repo).unwrap().len()
}

#[tokio::test]
async fn the_backport_holds_the_whole_change_and_nothing_else_however_it_was_merged() {
    for method in ["merge", "squash", "rebase"] {
        let scene = scene("").await;
        scene.say("reviewer", "/cherry-pick release-1").await;
        scene.step("base_push: {files: {only-on-main.md: x}}").await;
        scene.step("base_push: {branch: release-1, files: {only-on-release.md: x}}").await;
        assert_eq!(threads(&scene), 1, "not before the merge");
        scene.step(&format!("merge: {{method: {method}}}")).await;

        let branch = "cherry-pick-1-to-release-1";
        let files = scene.sim.files(&scene.repo, branch).unwrap();
        assert_eq!(
            Vec::from_iter(files.keys()),
            ["OWNERS", "a.go", "b.go", "docs/OWNERS", "only-on-release.md"],
            "{method}"
        );
        let log = scene.sim.log(&scene.repo, branch).unwrap();
        assert_eq!(log.len(), scene.sim.log(&scene.repo, "release-1").unwrap().len() + 1);
        assert!(log[0].message.ends_with("Signed-off-by: A <a@example.com>"), "{}", log[0].message);
        let backport = scene.view_of(2);
        assert_eq!(
            (backport.title.as_str(), &backport.assignees[..]),
            ("[release-1] Fix it", &["reviewer".to_owned()][..])
        );
        assert!(
            backport.body.contains("```release-note\nFixes it.\n```")
                && backport.labels == ["kind/bug"],
            "{backport:?}"
        );
        assert!(scene.replies().last().unwrap().contains("is #2"));
    }
}

#[tokio::test]
async fn a_repeat_reuses_the_open_backport_even_after_a_failure_of_unknown_outcome() {
    let scene = scene("").await;
    scene.step("merge: {}").await;
    let mut failed = false;
    scene.sim.set_faults(move |request| {
        (request.path.ends_with("/pulls") && !std::mem::replace(&mut failed, true))
            .then_some(Fault::ErrorAfter)
    });
    scene.say("reviewer", "/cherrypick release-1").await;
    let branches = scene.sim.branches(&scene.repo).unwrap();
    scene.say("second", "/cherry-pick release-1").await;
    assert_eq!((threads(&scene), scene.sim.branches(&scene.repo).unwrap()), (2, branches));
    assert_eq!(scene.replies().iter().filter(|reply| reply.contains("is #2")).count(), 2);
}

#[tokio::test]
async fn a_conflict_is_reported_and_leaves_no_branch() {
    let scene = scene("cherrypicker: {create_issue_on_conflict: true}").await;
    scene.step("base_push: {branch: release-1, files: {a.go: other}}").await;
    scene.step("merge: {}").await;
    scene.say("reviewer", "/cherry-pick release-1").await;
    assert!(
        scene.replies()[0]
            .contains("conflicts with `release-1`, so it must be picked by hand. #2 tracks that.")
    );
    assert!(!scene.sim.branches(&scene.repo).unwrap().contains_key("cherry-pick-1-to-release-1"));
    assert_eq!(scene.view_of(2).assignees, ["reviewer"]);
}

#[tokio::test]
async fn a_chain_goes_on_from_each_backport_and_a_label_asks_too() {
    let scene = scene("").await;
    scene.say("reviewer", "/cherry-pick release-2 release-1").await;
    scene.step("merge: {}").await;
    scene.step_on(2, "merge: {user: root}").await;
    assert_eq!(scene.view_of(3).title, "[release-1] Fix it");

    scene.step_on(3, "merge: {user: root}").await;
    scene.step("label: {user: root, name: cherrypick/release-1}").await;
    assert!(scene.replies().last().unwrap().contains("has this change already"));
}

#[tokio::test]
async fn what_cannot_be_picked_is_refused_with_the_reason() {
    let scene = scene("").await;
    let asked = [
        ("stranger", "/cherry-pick release-1", "Only members"),
        ("reviewer", "/cherry-pick main", "the branch that this pull request is for"),
        ("reviewer", "/cherry-pick nonesuch", "There is no branch `nonesuch`"),
        ("reviewer", "/cherry-pick", "Name a branch"),
    ];
    for (user, command, answer) in asked {
        scene.step(&comment(user, command)).await;
        assert!(
            scene.replies().last().unwrap().contains(answer),
            "{command}: {:?}",
            scene.replies()
        );
    }
    scene.step("merge: {}").await;
    assert_eq!(threads(&scene), 1);
}

#[tokio::test]
async fn a_branch_of_that_name_with_somebodys_own_work_is_left_alone() {
    let scene = scene("").await;
    scene.step("merge: {}").await;
    scene.step("base_push: {branch: cherry-pick-1-to-release-1, files: {a.go: by hand}}").await;
    let branches = scene.sim.branches(&scene.repo).unwrap();
    scene.say("reviewer", "/cherry-pick release-1").await;
    assert!(scene.replies()[0].contains("own work"), "{:?}", scene.replies());
    assert_eq!((threads(&scene), scene.sim.branches(&scene.repo).unwrap()), (1, branches));
}

#[tokio::test]
async fn a_request_that_is_taken_back_leaves_those_of_others() {
    let scene = scene("").await;
    scene.say("reviewer", "/cherry-pick release-1 release-2").await;
    scene.say("root", "/cherry-pick release-1").await;
    scene.say("second", "/cherry-pick release-1").await;
    scene.step("delete_comment: {user: second, of: second}").await;
    scene.step("merge: {}").await;
    assert_eq!(threads(&scene), 2);
    assert!(scene.view_of(2).body.contains("bowsprit:onward release-2"));
}

#[tokio::test]
async fn a_label_counts_when_the_bot_puts_it_on_or_takes_it_off() {
    let labels = "[cherrypick/release-1, cherrypick/release-2]";
    let scene =
        scene(&format!("label: {{additional_labels: {labels}}}\nplugins: {{acme: [label]}}")).await;
    scene.step("label: {user: root, name: cherrypick/release-1}").await;
    scene.step("unlabel: {user: root, name: cherrypick/release-1}").await;
    scene.step("label: {user: root, name: cherrypick/release-2}").await;
    scene.say("root", "/label cherrypick/release-1\n/remove-label cherrypick/release-2").await;
    scene.step("merge: {}").await;
    assert_eq!((threads(&scene), scene.view_of(2).title), (2, "[release-1] Fix it".to_owned()));
}

#[tokio::test]
async fn an_old_backport_is_not_sent_onward_again_by_a_new_database() {
    let mut scene = scene("").await;
    scene.say("root", "/cherry-pick release-1 release-2").await;
    scene.step("merge: {}").await;
    scene.step_on(2, "merge: {user: root}").await;
    scene.step_on(3, "close: {user: root}").await;

    scene.stage.start_afresh(setup(PLUGINS, Settings::default())).await.unwrap();
    scene.step_on(2, &comment("root", "/hold")).await;
    assert_eq!(threads(&scene), 3);
}
