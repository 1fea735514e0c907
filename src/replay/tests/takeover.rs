//! Shadow mode beside an old bot, and the switch from it.

use super::scene::{HOLD, OPEN, Scene, comment, setup};
use crate::domain::{Label, Login, Number};
use crate::engine::Settings;
use crate::github::{Error, Fence, Writer};
use crate::replay::stage::Setup;

const PLUGINS: &str =
    "plugins: {acme: [approve, lgtm, hold, assign, label, trigger, release-note]}";
const APPROVED: &str = "[APPROVALNOTIFIER] This PR is **APPROVED**";
const NOTE: &str =
    r#"open: {author: author, files: [a.go, docs/a.md], body: "```release-note\nNONE\n```"}"#;

fn beside_prow(plugins: &str, shadow: bool) -> Setup {
    let mut setup = setup(
        plugins,
        Settings { previous_bots: vec![Login::new("second")], shadow, ..Settings::default() },
    );
    let config = "tide: {queries: [{orgs: [acme], labels: [lgtm, approved], missingLabels: [do-not-merge/hold]}]}";
    setup.config.prow = crate::yaml::parse(config).unwrap();
    setup
}

/// The old bot is a member's account, as Prow's usually is.
fn prow_labels(scene: &Scene, number: u64, labels: &[&str]) {
    for name in labels {
        scene.perform(number, &format!("label: {{user: second, name: {name}}}"));
    }
}

async fn differences(scene: &Scene) -> Vec<String> {
    let (threads, _) = scene.stage.engine.store.shadow_differences().await.unwrap();
    let each = threads
        .iter()
        .flat_map(|(_, thread)| thread.differences.iter().map(move |it| (thread.number, it)));
    each.map(|(number, it)| {
        format!("#{number} {}{}: {}", if it.wanted { '+' } else { '-' }, it.label, it.reason)
    })
    .collect()
}

#[tokio::test]
async fn shadow_mode_writes_nothing_and_reports_where_the_old_bot_differs() {
    for setup in [
        beside_prow(PLUGINS, true),
        beside_prow(&format!("{PLUGINS}\nshadow: [acme/widgets]"), false),
    ] {
        let scene = Scene::with(setup).await;
        scene.step(NOTE).await;
        scene.step("workflow: {name: build, state: failure}").await;
        scene.say("root", "/lgtm\n/approve\n/retest\n/kind bug\n/lgmt").await;
        prow_labels(&scene, 1, &["release-note-none", "lgtm", "approved"]);
        let agreed = scene.step_on(0, &NOTE.replace(", docs/a.md", "")).await;
        scene.step_on(agreed, "workflow: {name: build, state: success}").await;
        scene.perform(agreed, &comment("root", "/lgtm\n/approve"));
        prow_labels(&scene, agreed, &["release-note-none", "lgtm", "approved"]);
        scene.sweep().await;

        assert_eq!((scene.sim.take_requests().writes, scene.sim.effects().len()), (0, 0));
        assert_eq!(
            differences(&scene).await,
            [
                "#1 -approved: It needs approval from an approver in docs/OWNERS.",
                "#1 +kind/bug: root's /kind bug: adding kind/bug."
            ]
        );
    }
}

#[tokio::test]
async fn the_client_itself_refuses_to_write_in_shadow_mode() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    let known = scene.stage.engine.store.repositories().await.unwrap().remove(0);
    let second = std::time::Duration::from_secs(1);
    let fence = Fence::new(second, std::time::Instant::now() + second * 60);
    fence.shut();
    let installation = scene.stage.engine.github(known.repo.installation);
    let writer =
        Writer { installation: &installation, repo: &scene.repo, number: Number(1), fence: &fence };
    assert!(matches!(writer.add_labels(&[Label::hold()]).await, Err(Error::Shadowed)));
    assert!(scene.labels().is_empty());
}

#[tokio::test]
async fn the_switch_keeps_what_stands_reruns_nothing_and_posts_nothing() {
    for was_shadowing in [true, false] {
        let mut scene = Scene::uninstalled(beside_prow(PLUGINS, true)).await;
        if was_shadowing {
            scene.sim.install(&scene.repo).unwrap();
        }
        for step in [
            NOTE,
            "workflow: {name: build, state: failure}",
            &comment("root", "/lgtm\n/approve\n/hold\n/retest"),
            &comment("docs", "/approve"),
        ] {
            scene.step(step).await;
        }
        prow_labels(&scene, 1, &["release-note-none", "lgtm", "approved", HOLD]);
        scene.step(&comment("second", "[APPROVALNOTIFIER] This PR is **NOT APPROVED**")).await;
        scene.step("delete_comment: {user: second, of: second}").await;
        scene.step(&comment("second", APPROVED)).await;

        scene.stage.restart(beside_prow(PLUGINS, false)).await.unwrap();
        if !was_shadowing {
            scene.sim.install(&scene.repo).unwrap();
        }
        scene.stage.engine.adopt_policy("live").await.unwrap();
        scene.wait_minutes(2).await;
        assert_eq!(
            scene.labels(),
            ["approved", HOLD, "lgtm", "release-note-none"],
            "{was_shadowing}"
        );
        assert_eq!((scene.view().comments, scene.sim.take_jobs(&scene.repo, 1)), (vec![], vec![]));
        assert_eq!(scene.view().statuses["tide"], "pending");

        scene.say("docs", "/approve cancel").await;
        assert!(scene.view().comments[0].body.contains("**NOT APPROVED**"));
        let deleting = super::scene::read("delete_comment: {user: second, of: second}");
        assert!(scene.sim.perform(&scene.repo, 1, &deleting).is_err(), "the old notifier is gone");
    }
}
