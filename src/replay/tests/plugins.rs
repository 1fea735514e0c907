//! What the triage and CI plugins do that a fixture's `expect` cannot see.

use serde_json::json;

use super::scene::{OPEN, Scene, comment, read, setup};
use crate::engine::Settings;
use crate::sim::{EffectKind, Fault};

const ISSUE: &str = "open_issue: {author: author}";
const ON_A_BRANCH: &str = "open: {author: author, files: [a.go], branch: topic}";

async fn scene(plugins: &str, options: &str) -> Scene {
    let file = format!("plugins: {{acme: [{plugins}]}}\n{options}");
    Scene::with(setup(&file, Settings::default())).await
}

async fn open_with_body(scene: &Scene, body: &str) {
    let open = json!({"open": {"author": "author", "files": ["a.go"], "body": body}});
    scene.step(&open.to_string()).await;
}

fn fail_writes(scene: &Scene, fault: Fault) {
    scene.sim.set_faults(move |request| request.is_write.then_some(fault));
}

#[tokio::test]
async fn notices_go_with_their_labels() {
    let blockades = "blockades: [{repos: [acme], blockregexps: [^api/]}]";
    let plugins = "blockade, dco, invalidcommitmsg, mergecommitblocker, release-note";
    let scene = scene(plugins, blockades).await;
    let commits = "['fixup! A', {message: Merge, merge: true}]";
    scene.step(&format!("open: {{author: author, files: [api/a.go], commits: {commits}}}")).await;
    assert_eq!(scene.replies().len(), 5);
    scene.step(r#"push: {files: [a.go], force: true, commits: ["A\n\nSigned-off-by: A"]}"#).await;
    scene.say("author", "/release-note-none").await;
    assert_eq!(scene.replies(), [""; 0]);
}

#[tokio::test]
async fn a_help_notice_goes_when_its_label_is_taken_off_by_hand() {
    let scene = scene("help", "").await;
    scene.step(ISSUE).await;
    scene.say("author", "/help").await;
    assert_eq!(scene.replies().len(), 1);
    scene.step("unlabel: {user: root, name: help wanted}").await;
    assert_eq!(scene.replies(), [""; 0]);
}

#[tokio::test]
async fn linking_rewrites_only_the_real_fixes_line() {
    let scene = scene("issue-management", "").await;
    let examples = "Why.\n<!-- Such as:\nFixes #7\n-->\n```\nFixes #8\n```";
    open_with_body(&scene, examples).await;
    let gears = scene.add_repo("acme/gears");
    scene.sim.perform(&gears, 0, &read(ISSUE)).unwrap();
    scene.step(ISSUE).await;
    scene.say("root", "/link-issue 2\n/link-issue acme/gears#1, #2").await;
    assert_eq!(scene.view().body, format!("{examples}\n\nFixes #2, fixes acme/gears#1"));
    scene.say("root", "/unlink-issue 2").await;
    assert_eq!(scene.view().body, format!("{examples}\n\nFixes acme/gears#1"));
    scene.say("root", "/unlink-issue acme/gears#1").await;
    assert_eq!((scene.view().body.as_str(), scene.replies().len()), (examples, 0));
}

#[tokio::test]
async fn a_release_note_edit_keeps_the_rest_and_yields_to_a_newer_description() {
    let scene = scene("release-note", "").await;
    open_with_body(&scene, "Before\n```release-note\nOld\n```\nAfter").await;
    scene.say("root", "/release-note-edit\n```release-note\nNew\n```").await;
    assert_eq!(scene.view().body, "Before\n```release-note\nNew\n```\nAfter");

    fail_writes(&scene, Fault::ErrorBefore);
    scene.say("root", "/release-note-edit\n```release-note\nNewer\n```").await;
    scene.sim.clear_faults();
    scene.step(r#"edit: {body: "```release-note\nMine\n```"}"#).await;
    scene.wait_minutes(10).await;
    assert_eq!(scene.view().body, "```release-note\nMine\n```");
    assert!(scene.replies()[0].contains("The description changed"));
}

#[tokio::test]
async fn an_issue_is_pinned_unpinned_and_transferred_once() {
    let scene = scene("issue-management", "").await;
    scene.add_repo("acme/gears");
    scene.step(ISSUE).await;
    scene.say("root", "/pin-issue").await;
    assert!(scene.view().pinned);
    scene.say("root", "/unpin-issue").await;
    scene.say("second", "/transfer gears\n/transfer-issue gears").await;
    scene.sweep().await;
    let effects: Vec<_> = scene.sim.effects().into_iter().map(|effect| effect.kind).collect();
    let transferred = EffectKind::Transferred("acme/gears".to_owned());
    assert_eq!(effects, [EffectKind::Pinned, EffectKind::Unpinned, transferred]);
    assert_eq!(scene.backlog().await, (0, 0));
}

#[tokio::test]
async fn an_issue_that_is_transferred_back_stays_and_its_commands_are_not_heard_again() {
    let scene = scene("issue-management, retitle", "").await;
    let gears = scene.add_repo("acme/gears");
    scene.step(ISSUE).await;
    scene.say("stranger", "/retitle Refused").await;
    scene.say("root", "/transfer gears").await;
    scene.sweep().await;
    scene.sim.perform(&gears, 1, &read(&comment("root", "/transfer widgets"))).unwrap();
    scene.wait_a_minute().await;
    scene.sweep().await;
    let effects: Vec<_> = scene.sim.effects().into_iter().map(|effect| effect.kind).collect();
    let moves = ["acme/gears", "acme/widgets"].map(|to| EffectKind::Transferred(to.to_owned()));
    assert_eq!(effects[1..], moves);
}

#[tokio::test]
async fn a_refused_reopening_is_relayed_and_not_confirmed() {
    let scene = scene("lifecycle", "").await;
    scene.step(OPEN).await;
    scene.step("close: {}").await;
    scene.sim.set_faults(|request| {
        (request.is_write && !request.path.ends_with("/comments")).then_some(Fault::Status(422))
    });
    scene.say("author", "/reopen").await;
    let replies = scene.replies().concat();
    assert!(replies.contains("GitHub refused") && !replies.contains("Reopened"), "{replies}");
}

#[tokio::test]
async fn a_branch_is_deleted_only_once_merged_and_of_no_further_use() {
    let preserved = "branch_cleaner: {preserved_branches: {acme: [^top]}}";
    let stacked = "open: {author: second, files: [b.go], base: topic}";
    let cases: [(_, _, &[_], _); 5] = [
        (ON_A_BRANCH, "", &["merge: {}"], true),
        (ON_A_BRANCH, "", &["close: {}"], false),
        (ON_A_BRANCH, "", &[stacked, "merge: {}"], false),
        (ON_A_BRANCH, preserved, &["merge: {}"], false),
        (OPEN, "", &["merge: {}"], false),
    ];
    for (open, options, steps, is_deleted) in cases {
        let scene = scene("branchcleaner", options).await;
        for step in [open].iter().chain(steps) {
            scene.step(step).await;
        }
        assert_eq!(scene.view().branch_deleted, is_deleted, "{open} {options} {steps:?}");
    }
}

#[tokio::test]
async fn a_branch_that_moves_while_its_deletion_is_retried_is_kept() {
    let scene = scene("branchcleaner", "").await;
    scene.step(ON_A_BRANCH).await;
    fail_writes(&scene, Fault::ErrorBefore);
    scene.step("merge: {}").await;
    scene.step("base_push: {branch: topic, files: {b.go: more}}").await;
    scene.sim.clear_faults();
    scene.wait_minutes(30).await;
    assert!(scene.sim.branches(&scene.repo).unwrap().contains_key("topic"));
}

#[tokio::test]
async fn an_override_passes_a_check_run_and_says_which_base_it_is_for() {
    let scene = scene("trigger, override", "override: {allow_top_level_owners: true}").await;
    scene.step(OPEN).await;
    scene.step("workflow: {name: build, state: failure}").await;
    scene.step("status: {context: e2e, state: failure}").await;
    assert_eq!(scene.replies().len(), 1);
    scene.say("root", "/override build\n/override-sticky e2e").await;
    let (view, base) = (scene.view(), &scene.sim.branches(&scene.repo).unwrap()["main"]);
    assert_eq!(view.checks["build"], "success");
    let description = format!("Overridden by root. [prow:skip-retest] BaseSHA:{base}");
    assert_eq!(view.status_descriptions["e2e"], description);
    assert!(!scene.replies().concat().contains("<!-- test report -->"));
}
