//! More than fits in a page, a comment or an hour's budget.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde_json::json;

use super::scene::{HOLD, OPEN, Scene, comment, read, setup};
use crate::engine::Settings;
use crate::sim::EffectKind;

#[tokio::test]
async fn a_long_conversation_is_read_whole_and_in_order() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.perform(1, "review_comment: {user: root, body: /approve}");
    for _ in 0..120 {
        scene.perform(1, &comment("second", "/unhold"));
        scene.perform(1, "review: {user: second, state: commented, body: hmm}");
    }
    scene.perform(1, &comment("second", "/hold"));
    scene.lose_webhooks();
    scene.sweep().await;
    assert_eq!(scene.labels(), ["approved", HOLD]);

    scene.wait_minutes(3).await;
    scene.say("second", "/kind bug").await;
    scene.sim.take_requests();
    scene.say("second", "/unhold").await;
    assert_eq!(scene.sim.take_requests().reads, 1, "what has been read is not paged through again");
}

async fn bytes_sent_for_a_hold_after(comments: usize) -> usize {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    for _ in 0..comments {
        scene.perform(1, &comment("second", "Thanks."));
    }
    let sent = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&sent);
    scene.sim.set_faults(move |request| {
        counter.fetch_add(request.body_bytes, Relaxed);
        None
    });
    scene.say("second", "/hold").await;
    assert_eq!(scene.labels(), [HOLD]);
    sent.load(Relaxed)
}

#[tokio::test]
async fn a_burst_of_comments_costs_no_more_than_its_length() {
    let short = bytes_sent_for_a_hold_after(250).await;
    let long = bytes_sent_for_a_hold_after(1000).await;
    assert!(long <= 4 * short, "{short} bytes for 250 comments, {long} for 1,000");
}

#[tokio::test]
async fn what_happens_between_the_pages_of_a_burst_is_read_with_it() {
    // Two pages of the timeline, then the request that rereads the comments.
    for before_request in [2, 3] {
        let scene = Scene::new().await;
        scene.step(OPEN).await;
        scene.say("root", "/approve").await;
        assert_eq!(scene.labels(), ["approved"]);
        for _ in 0..150 {
            scene.perform(1, &comment("second", "Thanks."));
        }
        let (sim, repo, mut requests) = (scene.sim.clone(), scene.repo.clone(), 0);
        scene.sim.set_faults(move |request| {
            requests += usize::from(request.path == "/graphql");
            if request.path == "/graphql" && requests == before_request {
                for step in ["delete_comment: {user: root, of: root}", &comment("docs", "/hold")] {
                    sim.perform(&repo, 1, &read(step)).unwrap();
                }
                sim.take_webhooks();
            }
            None
        });
        scene.say("second", "/kind bug").await;
        assert_eq!(scene.labels(), [HOLD, "kind/bug"], "before request {before_request}");
    }
}

#[tokio::test]
async fn an_inline_command_on_a_reviews_second_page_counts() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    let mut inline = vec!["nit"; 140];
    inline.push("/hold");
    scene.perform(
        1,
        &json!({"review": {"user": "second", "state": "commented", "comments": inline}})
            .to_string(),
    );
    scene.lose_webhooks();
    scene.sweep().await;
    assert_eq!(scene.labels(), [HOLD]);
}

#[tokio::test]
async fn a_file_past_every_listing_still_needs_its_owner() {
    let scene = Scene::new().await;
    scene.sim.set_tree_limit(150);
    let mut files: Vec<_> = (0..400).map(|n| json!(format!("a/{}/{n}.go", n % 4))).collect();
    files.push(json!({"path": "zone/moved.md", "from": "docs/policy.md"}));
    scene.step(&json!({"open": {"author": "root", "files": files}}).to_string()).await;
    assert!(scene.labels().is_empty());
    scene.say("docs", "/approve").await;
    assert_eq!(scene.labels(), ["approved"]);
}

#[tokio::test]
async fn a_failure_past_the_first_hundred_runs_is_rerun() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    for n in 0..105 {
        scene.perform(
            1,
            &format!(
                "workflow: {{name: w{n}, state: {}}}",
                if n == 104 { "failure" } else { "success" }
            ),
        );
    }
    scene.lose_webhooks();
    scene.say("author", "/retest").await;
    assert_eq!(scene.sim.take_jobs(&scene.repo, 1), ["w104"]);
}

#[tokio::test]
async fn too_many_commands_are_refused_but_a_hold_among_them_holds() {
    let scene = Scene::new().await;
    scene.step(OPEN).await;
    scene.say("root", &("/approve\n".repeat(100) + "/hold")).await;
    assert_eq!(scene.labels(), [HOLD]);
    assert!(scene.replies()[0].contains("101 commands, and the limit is 100"));
}

#[tokio::test]
async fn an_oversized_owners_file_blocks_its_paths_and_says_so() {
    let scene = Scene::new().await;
    scene.step("open: {author: root, files: [pkg/a.go]}").await;
    let huge = format!("approvers: [root]\n#{}", "x".repeat(1 << 20));
    scene.step(&json!({"base_push": {"files": {"pkg/OWNERS": huge}}}).to_string()).await;
    assert!(scene.labels().is_empty());
    assert!(scene.view().comments[0].body.contains("`pkg/OWNERS` cannot be read"));
}

async fn install_on(pulls: u64) {
    let scene = Scene::uninstalled(setup("", Settings::default())).await;
    for number in 1..=pulls {
        scene.perform(0, OPEN);
        scene.perform(number, &comment("second", "/kind bug\n/assign\n/lgmt"));
    }
    scene.wait_a_minute().await;
    scene.sim.enforce_content_limits(true);
    scene.sim.set_primary_limit(Some(5000));
    scene.sim.install(&scene.repo).unwrap();
    scene.wait_a_minute().await;
    assert!(scene.backlog().await.0 > pulls as i64 / 2);

    // A live command goes ahead of the backlog, and there is budget left for its reply.
    scene.say("author", "/hold\n/lgtm").await;
    assert_eq!((scene.labels(), scene.replies().len()), (vec![HOLD.to_owned()], 1));

    for _ in 0..pulls / 6 {
        scene.wait_a_minute().await;
    }
    assert_eq!((scene.backlog().await, scene.sim.content_limit_hits()), ((0, 0), 0));
    let effects = scene.sim.effects();
    let notifiers = effects.iter().filter(|effect| matches!(&effect.kind, EffectKind::CommentPosted { body, .. } if body.starts_with('[')));
    assert_eq!((notifiers.count() as u64, effects.len() as u64), (pulls, pulls + 2));
}

#[tokio::test]
async fn installing_on_a_busy_repository_is_paced() {
    install_on(150).await;
}

#[tokio::test]
#[ignore = "takes about a minute"]
async fn installing_on_two_thousand_pull_requests_is_paced() {
    install_on(2000).await;
}

#[tokio::test]
async fn generated_files_do_not_count_towards_a_size_when_there_are_too_many_to_compare() {
    let scene = Scene::configured("", "plugins: {acme: {plugins: [size]}}", "").await;
    scene.step("base_push: {files: {.gitattributes: 'made/** linguist-generated=true'}}").await;
    let files = Vec::from_iter((0..400).map(|n| format!("made/{n}.go")).chain(["a.go".to_owned()]));
    scene.step(&json!({"open": {"author": "author", "files": files}}).to_string()).await;
    assert_eq!(scene.labels(), ["size/XS"]);
}
