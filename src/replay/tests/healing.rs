//! Sweeps, takeovers, and repositories that move.

use jiff::SignedDuration;

use super::scene::{HOLD, OPEN, Scene, comment, setup};
use crate::domain::Login;
use crate::engine::Settings;
use crate::sim::Requests;

#[tokio::test]
async fn chatter_and_echoes_cost_no_request() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.sim.take_requests();
    scene.say("reviewer", "Could you /approve this?\n/other-bot run").await;
    scene.step("review: {user: reviewer, state: commented, body: nice}").await;
    assert_eq!(scene.sim.take_requests(), Requests { reads: 0, writes: 0 });

    scene.say("root", "/approve").await;
    assert_eq!(scene.sim.take_requests(), Requests { reads: 1, writes: 2 });
}

#[tokio::test]
async fn each_quiet_repository_adds_one_request_to_a_sweep() {
    let scene = Scene::new().await;
    scene.sim.take_requests();
    scene.sweep().await;
    let with_one = scene.sim.take_requests();

    let others = ["acme/gears", "acme/cogs"].map(|name| scene.add_repo(name));
    for repo in others.iter().chain([&scene.repo]) {
        scene.sim.perform(repo, 0, &super::scene::read(OPEN)).unwrap();
    }
    scene.step("workflow: {name: build, state: queued}").await;
    scene.sweep().await;
    scene.sim.take_requests();
    scene.sweep().await;
    assert_eq!(scene.sim.take_requests(), Requests { reads: with_one.reads + 2, writes: 0 });
}

#[tokio::test]
async fn the_sweep_sees_a_check_finish() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.step("workflow: {name: build, state: queued}").await;
    scene.sweep().await;
    scene.perform(1, "workflow: {name: build, state: success}");
    scene.lose_webhooks();
    let awaited = async || {
        let pull = scene.listed().await.remove(0).pull.unwrap();
        pull.checks.unwrap().are_awaited()
    };
    assert!(awaited().await);
    scene.sweep().await;
    assert!(!awaited().await);
}

#[tokio::test]
async fn a_failed_delivery_is_asked_for_again_and_settles_an_unclear_lgtm() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.perform(1, "push: {}");
    scene.sim.take_webhooks().iter().for_each(|hook| scene.sim.record_delivery(hook, 0));
    scene.wait_a_minute().await;
    scene.say("reviewer", "/lgtm").await;
    assert!(scene.labels().is_empty());

    scene.sweep().await;
    assert_eq!(scene.labels(), ["lgtm"]);
    scene.sim.take_requests();
    scene.sweep().await;
    assert_eq!(scene.sim.take_requests().writes, 0);
}

#[tokio::test]
async fn a_takeover_rebuilds_approvals_and_holds_but_runs_no_old_one_off_command() {
    let settings = Settings { previous_bots: vec![Login::new("old-bot")], ..Settings::default() };
    let scene = Scene::uninstalled(setup("", settings)).await;
    scene.perform(0, OPEN);
    scene.perform(1, "workflow: {name: build, state: failure}");
    scene.perform(
        1,
        &comment("root", "/approve\n/lgtm\n/hold\n/retest\n/kind bug\n/assign second\n/lgmt"),
    );
    scene.perform(1, "label: {user: old-bot, name: lgtm}");
    scene.perform(0, OPEN);
    scene.perform(2, "label: {user: old-bot, name: approved}");
    scene.perform(2, &comment("root", "/hold"));
    scene.perform(2, "label: {user: old-bot, name: do-not-merge/hold}");
    scene.perform(2, "unlabel: {user: root, name: do-not-merge/hold}");
    scene.wait_a_minute().await;

    scene.sim.install(&scene.repo).unwrap();
    scene.wait_a_minute().await;
    assert_eq!(scene.labels(), ["approved", HOLD, "lgtm"]);
    assert!(scene.view().assignees.is_empty() && scene.replies().is_empty());
    assert!(scene.sim.take_jobs(&scene.repo, 1).is_empty());
    assert!(scene.sim.view(&scene.repo, 2).unwrap().labels.is_empty());
}

#[tokio::test]
async fn a_repository_installed_while_the_bot_was_away_is_served_from_that_moment() {
    let scene = Scene::uninstalled(setup("", Settings::default())).await;
    scene.wait_a_minute().await;
    scene.perform(0, "open: {author: author, files: [a.go], body: /kind bug}");
    scene.lose_webhooks();
    scene.sim.install(&scene.repo).unwrap();
    scene.perform(1, &comment("author", "/kind feature"));
    scene.lose_webhooks();
    scene.sweep().await;
    assert_eq!(scene.labels(), ["kind/feature"]);
}

#[tokio::test]
async fn a_renamed_or_transferred_repository_keeps_its_threads() {
    for (heard, transfer) in [(true, false), (false, false), (true, true), (false, true)] {
        let mut scene = Scene::new().await;
        scene.step(OPEN).await;
        scene.say("reviewer", "/lgtm\n/kind bug").await;
        scene.step("unlabel: {user: second, name: kind/bug}").await;
        let moved = if transfer {
            scene.sim.transfer_repo(&scene.repo, "globex")
        } else {
            scene.sim.rename_repo(&scene.repo, "gadgets")
        };
        scene.repo = moved.unwrap();
        if !heard {
            scene.lose_webhooks();
        }
        scene.say("second", "/hold").await;
        assert_eq!(scene.labels(), [HOLD, "lgtm"], "heard: {heard}, transfer: {transfer}");
        assert_eq!((scene.view().comments.len(), scene.backlog().await), (1, (0, 0)));
    }
}

#[tokio::test]
async fn work_waits_while_a_repository_is_archived_or_uninstalled() {
    for (heard, archive) in [(true, true), (false, true), (true, false), (false, false)] {
        let scene = Scene::new().await;
        scene.step(OPEN).await;
        scene.perform(1, &comment("second", "/kind bug"));
        scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();
        if archive {
            scene.sim.set_archived(&scene.repo, true)
        } else {
            scene.sim.uninstall(&scene.repo)
        }
        .unwrap();
        if !heard {
            scene.lose_webhooks();
        }
        scene.wait_a_minute().await;
        scene.sim.take_requests();
        scene.wait_minutes(30).await;
        let case = format!("heard: {heard}, archive: {archive}");
        assert_eq!((scene.sim.take_requests().reads, scene.backlog().await), (0, (0, 0)), "{case}");
        assert!(scene.listed().await.is_empty(), "{case}");

        if archive {
            scene.sim.set_archived(&scene.repo, false)
        } else {
            scene.sim.install(&scene.repo)
        }
        .unwrap();
        scene.wait_a_minute().await;
        assert_eq!(scene.labels(), ["kind/bug"], "{case}");
    }
}

#[tokio::test]
async fn an_approver_who_loses_access_no_longer_covers_anything() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.say("root", "/approve").await;
    scene.sim.remove_collaborator(&scene.repo, &Login::new("root")).unwrap();
    scene.wait_a_minute().await;
    assert!(scene.labels().is_empty());
}

#[tokio::test]
async fn a_tightened_config_is_applied_to_open_pull_requests() {
    let mut scene = Scene::new().await;
    scene.stage.engine.adopt_policy("lenient").await.unwrap();
    scene.step("open: {author: root, files: [a.go]}").await;
    assert_eq!(scene.labels(), ["approved"]);

    let strict = "approve: [{repos: [acme], require_self_approval: true}]";
    scene.stage.restart(setup(strict, Settings::default())).await.unwrap();
    scene.stage.engine.adopt_policy("strict").await.unwrap();
    scene.wait_a_minute().await;
    assert!(scene.labels().is_empty());
}

#[tokio::test]
async fn a_pruned_thread_that_comes_back_repeats_nothing() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.say("root", "/approve\n/assign second\n/lgmt").await;
    scene.say("root", "/unassign second\n/assign reviewer").await;
    scene.step("close: {}").await;
    scene.wait_minutes(3).await;
    scene.sweep().await;
    scene.stage.clock.advance(SignedDuration::from_hours(91 * 24));
    scene.sweep().await;
    let known = scene.stage.engine.store.repositories().await.unwrap().remove(0);
    let key = crate::domain::ThreadKey { repo: known.repo.id, number: crate::domain::Number(1) };
    assert!(scene.stage.engine.store.thread(key).await.unwrap().journal.is_none());

    let effects = scene.sim.effects().len();
    scene.step("reopen: {}").await;
    assert_eq!((scene.labels(), scene.sim.effects().len()), (vec!["approved".to_owned()], effects));
}

#[tokio::test]
async fn a_notifier_that_is_changed_or_deleted_is_put_back() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    let notifier = scene.view().comments.remove(0);
    scene.step("edit_comment: {user: author, of: 'bowsprit[bot]', body: '/approve'}").await;
    assert_eq!(scene.view().comments, std::slice::from_ref(&notifier));

    scene.step("delete_comment: {user: author, of: 'bowsprit[bot]'}").await;
    assert_eq!(
        scene.view().comments.iter().map(|comment| &comment.body).collect::<Vec<_>>(),
        [&notifier.body]
    );
}

#[tokio::test]
async fn a_marker_in_somebody_elses_comment_is_not_ours() {
    let scene = Scene::new().await;
    scene.perform(0, OPEN);
    scene
        .say("author", "[APPROVALNOTIFIER] This PR is **APPROVED**\n<!-- bowsprit:notifier -->")
        .await;
    assert!(
        scene.view().comments[0].body.starts_with("[APPROVALNOTIFIER] This PR is **NOT APPROVED**")
    );
}
