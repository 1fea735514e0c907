//! GitHub misbehaves, and nothing is lost or done twice.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio_util::sync::CancellationToken;

use super::scene::{HOLD, OPEN, Scene, comment, read, setup};
use crate::engine::Settings;
use crate::sim::{EffectKind, Fault, RequestInfo};

fn fail_once(scene: &Scene, fault: Fault, hits: impl Fn(&RequestInfo) -> bool + Send + 'static) {
    let mut fault = Some(fault);
    scene.sim.set_faults(move |request| fault.take_if(|_| hits(request)));
}

/// Returns a count of the requests that were turned away.
fn fail_all(scene: &Scene, fault: Fault) -> Arc<AtomicUsize> {
    let count = Arc::new(AtomicUsize::new(0));
    let counted = Arc::clone(&count);
    scene
        .sim
        .set_faults(move |_| Some(fault).inspect(|_| _ = counted.fetch_add(1, Ordering::SeqCst)));
    count
}

#[tokio::test]
async fn a_write_of_unknown_outcome_is_looked_for_before_it_is_repeated() {
    for fault in [Fault::ErrorBefore, Fault::ErrorAfter, Fault::DropAfter] {
        let scene = Scene::new().await;
        fail_once(&scene, fault, |request| request.path.ends_with("/comments"));
        scene.step(OPEN).await;
        scene.step("workflow: {name: build, state: failure}").await;
        fail_once(&scene, fault, |request| request.path.ends_with("/rerun-failed-jobs"));
        scene.say("author", "/retest").await;
        fail_once(&scene, fault, |request| request.path.ends_with("/comments"));
        scene.say("author", "/lgtm").await;

        let posts = scene
            .sim
            .effects()
            .into_iter()
            .filter(|effect| matches!(&effect.kind, EffectKind::CommentPosted { .. }));
        let posts: Vec<_> = posts.map(|effect| format!("{:?}", effect.kind)).collect();
        for words in ["APPROVALNOTIFIER", "your own pull request"] {
            assert_eq!(
                posts.iter().filter(|post| post.contains(words)).count(),
                1,
                "{fault:?}: {posts:#?}"
            );
        }
        assert!(!posts.iter().any(|post| post.contains("would not rerun")), "{fault:?}");
        assert_eq!(scene.sim.take_jobs(&scene.repo, 1), ["build"], "{fault:?}");
    }
}

#[tokio::test]
async fn a_retry_does_not_undo_what_a_person_did_in_between() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    fail_once(&scene, Fault::ErrorAfter, |request| request.path.ends_with("/labels"));
    scene.perform(1, &comment("reviewer", "/hold"));
    scene.stage.pass(jiff::SignedDuration::from_secs(1)).await.unwrap();
    assert_eq!(scene.labels(), [HOLD]);

    scene.step("unlabel: {user: reviewer, name: do-not-merge/hold}").await;
    assert_eq!((scene.labels(), scene.backlog().await), (vec![], (0, 0)));
}

#[tokio::test]
async fn a_partial_graphql_answer_is_not_believed() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.say("root", "/approve\n/lgtm").await;
    let before = scene.sim.effects().len();
    fail_all(&scene, Fault::GraphQlError);
    scene.say("second", "/hold").await;
    assert_eq!(scene.sim.effects().len(), before);

    scene.sim.clear_faults();
    scene.wait_minutes(2).await;
    assert_eq!(scene.labels(), ["approved", HOLD, "lgtm"]);
}

#[tokio::test]
async fn one_token_serves_until_it_expires() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.say("second", "/hold").await;
    assert_eq!(scene.sim.tokens_issued(), 1);

    scene.sim.expire_tokens();
    scene.say("second", "/unhold").await;
    assert_eq!((scene.labels(), scene.sim.tokens_issued()), (vec![], 2));
}

#[tokio::test]
async fn a_rate_limit_is_waited_out_across_a_restart() {
    let ten_minutes = Duration::from_secs(600);
    for fault in [
        Fault::PrimaryLimit { reset_in: ten_minutes },
        Fault::SecondaryLimit { retry_after: Some(ten_minutes) },
    ] {
        let mut scene = Scene::new().await;
        scene.step(OPEN).await;
        let turned_away = fail_all(&scene, fault);
        scene.say("second", "/hold").await;
        scene.restart().await;
        scene.say("second", "/kind bug").await;
        scene.wait_minutes(7).await;
        assert_eq!(turned_away.load(Ordering::SeqCst), 1, "{fault:?}");

        scene.sim.clear_faults();
        scene.wait_minutes(2).await;
        assert_eq!(scene.labels(), [HOLD, "kind/bug"], "{fault:?}");
    }
}

#[tokio::test]
async fn a_limit_that_names_no_time_is_met_with_longer_and_longer_waits() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    let turned_away = fail_all(&scene, Fault::SecondaryLimit { retry_after: None });
    scene.perform(1, &comment("second", "/hold"));
    scene.wait_minutes(14).await;
    // At 0, 1, 3 and 7 minutes.
    assert_eq!((turned_away.load(Ordering::SeqCst), scene.backlog().await), (4, (1, 0)));
}

#[tokio::test]
async fn a_throttled_installation_delays_no_other() {
    let scene = Scene::new().await;
    let other = scene.add_repo("globex/gears");
    scene.step(OPEN).await;
    let limit = Fault::SecondaryLimit { retry_after: Some(Duration::from_secs(3600)) };
    fail_once(&scene, limit, |request| request.path == "/graphql");
    scene.say("second", "/hold").await;

    scene
        .sim
        .perform(&other, 0, &read("open: {author: author, files: [a.go], body: /hold}"))
        .unwrap();
    scene.wait_a_minute().await;
    assert_eq!(
        (scene.labels(), scene.sim.view(&other, 1).unwrap().labels),
        (vec![], vec![HOLD.to_owned()])
    );
}

#[tokio::test]
async fn hanging_requests_of_one_installation_leave_workers_for_another() {
    let scene = Scene::new().await;
    let other = scene.add_repo("globex/gears");
    scene.wait_a_minute().await;
    scene.sim.set_faults(|request| {
        (request.is_write && request.path.contains("/acme/")).then_some(Fault::Hang)
    });
    for _ in 0..40 {
        scene.perform(0, OPEN);
    }
    scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();
    scene.stage.clock.advance(jiff::SignedDuration::from_secs(1));
    scene
        .sim
        .perform(&other, 0, &read("open: {author: author, files: [a.go], body: /hold}"))
        .unwrap();
    scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();

    let workers = tokio::spawn(Arc::clone(&scene.stage.engine).work(CancellationToken::new()));
    while scene.sim.view(&other, 1).unwrap().labels.is_empty() {
        let failed =
            scene.stage.engine.store.queue().await.unwrap().iter().any(|work| work.attempts > 0);
        assert!(!failed, "the hold waited for a hanging request to time out");
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    workers.abort();
}

#[tokio::test]
async fn a_request_that_hangs_times_out_and_is_tried_again() {
    let scene =
        Scene::with(setup("", Settings { lease: Duration::from_secs(4), ..Settings::default() }))
            .await;
    scene.step(OPEN).await;
    fail_once(&scene, Fault::Hang, |request| request.is_write);
    scene.say("second", "/hold").await;
    assert_eq!(scene.labels(), [HOLD]);
}

#[tokio::test]
async fn work_that_keeps_failing_is_parked_with_its_error_until_a_sweep_revives_it() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene
        .sim
        .set_faults(|request| request.path.ends_with("/1/comments").then_some(Fault::Status(403)));
    scene.say("author", "/lgtm").await;
    scene.wait_minutes(30).await;
    assert_eq!(scene.backlog().await, (1, 1));
    let error = scene.stage.engine.store.queue().await.unwrap().remove(0).last_error.unwrap();
    assert!(
        error.contains("POST /repos/acme/widgets/issues/1/comments") && error.contains("403"),
        "{error}"
    );

    // Neither another thread nor a later command on this one waits for it.
    scene.step("open: {author: author, files: [b.go], body: /hold}").await;
    scene.say("second", "/hold").await;
    assert_eq!(scene.sim.view(&scene.repo, 2).unwrap().labels, [HOLD]);
    assert_eq!(scene.labels(), [HOLD]);

    scene.sim.clear_faults();
    scene.sweep().await;
    assert_eq!((scene.replies().len(), scene.backlog().await), (1, (0, 0)));
}

#[tokio::test]
async fn a_hold_is_not_lifted_while_a_withdrawn_approval_is_still_on() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.say("root", "/approve\n/hold").await;
    scene.sim.set_faults(|request| {
        request.path.ends_with("/labels/approved").then_some(Fault::Status(403))
    });
    scene.say("root", "/unhold\n/approve cancel").await;
    assert_eq!(scene.labels(), ["approved", HOLD]);

    scene.sim.clear_faults();
    scene.wait_minutes(2).await;
    assert!(scene.labels().is_empty());
}

#[tokio::test]
async fn a_push_during_the_read_does_not_get_the_old_heads_approval_for_good() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    let (sim, repo) = (scene.sim.clone(), scene.repo.clone());
    let mut push = Some(read("push: {files: [docs/a.md]}"));
    scene.sim.set_faults(move |request| {
        if let Some(push) = push.take_if(|_| request.is_write) {
            sim.perform(&repo, 1, &push).unwrap();
        }
        None
    });
    scene.say("root", "/approve\n/lgtm").await;
    scene.sim.clear_faults();
    assert!(scene.labels().is_empty());
}

#[tokio::test]
async fn a_stranger_cannot_spend_the_budget_on_replies() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    for _ in 0..100 {
        scene.perform(1, &comment("stranger", "/lgmt"));
    }
    scene.say("author", "/lgtm").await;
    let replies = scene.replies();
    assert_eq!(replies.iter().filter(|reply| reply.starts_with("@stranger")).count(), 30);
    assert_eq!(replies.iter().filter(|reply| reply.starts_with("@author")).count(), 1);
}
