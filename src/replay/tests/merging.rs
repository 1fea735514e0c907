//! What takes more than one pull request, or a look at git, to see.

use super::scene::{OPEN, Scene, comment, read};
use crate::domain::MergeMethod;
use crate::sim::Fault;

const QUERY: &str =
    "queries: [{orgs: [acme], labels: [lgtm, approved], missingLabels: [do-not-merge/hold]}]";
const UNIT: &str = "presubmits: {acme/widgets: [{name: unit, always_run: true}]}";
const PASS: &str = "status: {context: unit, state: success}";
const BUILT: &str = "workflow: {name: build, state: success}";

async fn scene(repo: &str, tide: &str, rest: &str) -> Scene {
    Scene::configured(repo, "", &format!("tide: {{{QUERY}, {tide}}}\n{rest}")).await
}

impl Scene {
    /// Its test has passed, and it waits for review.
    async fn open_green(&self, file: &str, more: &str) -> u64 {
        let number =
            self.step_on(0, &format!("open: {{author: author, files: [{file}], {more}}}")).await;
        self.step_on(number, PASS).await
    }

    fn review(&self, number: u64) {
        self.perform(number, &comment("root", "/lgtm\n/approve"));
    }

    fn merged(&self) -> Vec<u64> {
        self.sim.merges().iter().map(|merge| merge.number).collect()
    }

    fn tide(&self, number: u64) -> String {
        let view = self.view_of(number);
        format!("{}: {}", view.statuses["tide"], view.status_descriptions["tide"])
    }
}

#[tokio::test]
async fn a_blocker_issue_stops_the_pool_and_priority_decides_who_goes_first() {
    let scene = scene("", "blocker_label: blocker, priority: [{labels: [kind/bug]}]", "").await;
    let (first, urgent) =
        (scene.open_green("a.go", "").await, scene.open_green("b.go", "body: /kind bug").await);
    let issue = scene.step_on(0, "open_issue: {author: root, title: 'CI lies branch:main'}").await;
    scene.step_on(issue, "label: {user: root, name: blocker}").await;
    scene.review(first);
    scene.review(urgent);
    scene.wait_a_minute().await;
    assert_eq!(scene.tide(first), "error: Not mergeable. Blocked by #3.");

    scene.step_on(issue, "close: {}").await;
    assert_eq!(scene.merged(), [urgent, first]);
}

#[tokio::test]
async fn a_blocker_issue_that_we_have_not_heard_of_stops_the_merge() {
    let scene = scene("", "blocker_label: blocker", "").await;
    scene.open_green("a.go", "").await;
    let issue = scene.perform(0, "open_issue: {author: root, title: Freeze}");
    scene.perform(issue, "label: {user: root, name: blocker}");
    scene.lose_webhooks();
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!(
        (scene.merged(), scene.tide(1)),
        (vec![], "error: Not mergeable. Blocked by #2.".to_owned())
    );
}

#[tokio::test]
async fn each_merge_has_the_next_tested_again_one_at_a_time() {
    let scene = scene("lazy_mergeability: true", "", UNIT).await;
    for file in ["a.go", "b.go", "c.go"] {
        let number = scene.open_green(file, "").await;
        scene.sim.take_jobs(&scene.repo, number);
    }
    (1..=3).for_each(|number| scene.review(number));
    scene.wait_a_minute().await;
    let started = || [2, 3].map(|number| scene.sim.take_jobs(&scene.repo, number).len());
    assert_eq!((scene.merged(), started()), (vec![1], [1, 0]));
    assert_eq!(scene.tide(3), "pending: Not mergeable. To be run on the latest base: unit.");

    scene.step_on(2, "status: {context: unit, state: failure}").await;
    assert_eq!((scene.merged(), started()), (vec![1], [0, 1]));
    scene.step_on(3, PASS).await;
    assert_eq!(scene.merged(), [1, 3]);
}

#[tokio::test]
async fn a_refused_pull_request_steps_aside_with_the_reason_and_is_tried_again() {
    let scene = scene("", "", "").await;
    let (refused, next) = (scene.open_green("a.go", "").await, scene.open_green("b.go", "").await);
    scene
        .sim
        .set_faults(|request| request.path.ends_with("/1/merge").then_some(Fault::Status(405)));
    scene.review(refused);
    scene.review(next);
    scene.wait_a_minute().await;
    assert_eq!(scene.merged(), [next]);
    assert_eq!(scene.tide(refused), "error: Not mergeable. GitHub refused: Injected failure");

    scene.wait_minutes(15).await;
    assert_eq!(scene.replies().len(), 1, "one notice, however often it is refused");
    scene.sim.clear_faults();
    scene.wait_minutes(20).await;
    assert_eq!((scene.merged(), scene.replies()), (vec![next, refused], vec![]));
}

#[tokio::test]
async fn a_thread_that_keeps_failing_does_not_hold_the_pool() {
    let scene = scene("", "", "").await;
    let (stuck, next) = (scene.open_green("a.go", "").await, scene.open_green("b.go", "").await);
    scene
        .sim
        .set_faults(|request| request.path.ends_with("/1/merge").then_some(Fault::ErrorBefore));
    scene.review(stuck);
    scene.review(next);
    scene.wait_a_minute().await;
    assert_eq!(scene.merged(), [next]);
}

#[tokio::test]
async fn a_pull_request_waits_for_the_one_it_depends_on() {
    let scene = scene("", "", "").await;
    let needed = scene.open_green("a.go", "").await;
    let waiting = scene.open_green("b.go", "body: 'Depends-on: #1'").await;
    scene.step_on(waiting, &comment("root", "/lgtm\n/approve")).await;
    assert_eq!(scene.tide(waiting), "pending: Not mergeable. Depends on acme/widgets#1.");
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!(scene.merged(), [needed, waiting]);
}

#[tokio::test]
async fn pull_requests_that_share_a_head_get_the_worst_verdict() {
    let scene = scene("branches: [release-1]", "merge: false", "").await;
    scene.open_green("a.go", "branch: fix").await;
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!(scene.tide(1), "success: Ready to merge.");

    let twin = scene.sim.open_twin(&scene.repo, 1, "release-1").unwrap();
    scene.wait_a_minute().await;
    scene.say("reviewer", "/kind bug").await;
    assert_eq!(scene.tide(1), "pending: #2: Not mergeable. Needs lgtm, approved.");
    scene.step_on(twin, "close: {}").await;
    assert_eq!((scene.merged(), scene.tide(1)), (vec![], "success: Ready to merge.".to_owned()));
}

#[tokio::test]
async fn a_label_picks_the_method_and_a_template_writes_the_commit() {
    let template = "merge_commit_template: {acme: {title: '{{ .Title }} (#{{ .Number }})', body: 'By {{ .AuthorLogin }}'}}";
    let scene = scene("", &format!("squash_label: squash, {template}"), "").await;
    scene.open_green("a.go", "title: Fix it").await;
    scene.step("label: {user: root, name: squash}").await;
    scene.say("root", "/lgtm\n/approve").await;
    let merge = scene.sim.merges().remove(0);
    assert_eq!(format!("{:?}", merge.method), format!("{:?}", MergeMethod::Squash));
    assert_eq!(
        (merge.commit_title.as_str(), merge.commit_message.trim()),
        ("Fix it (#1)", "By author")
    );
}

#[tokio::test]
async fn a_job_whose_check_run_is_on_a_later_page_counts() {
    let scene = scene("", "", "").await;
    scene.open_green("a.go", "").await;
    for index in 0..130 {
        let state = if index == 120 { "failure" } else { "success" };
        scene.perform(1, &format!("check: {{name: job-{index}, state: {state}}}"));
        scene.perform(1, &format!("workflow: {{name: flow-{index}, state: success}}"));
    }
    scene.lose_webhooks();
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!(scene.tide(1), "pending: Not mergeable. Failed: job-120.");
}

#[tokio::test]
async fn a_job_that_somebody_else_left_pending_holds_the_pool_only_until_its_timeout() {
    let jobs = "[{name: unit, always_run: true}, {name: manual, timeout: 10m}]";
    let scene = scene("", "", &format!("presubmits: {{acme/widgets: {jobs}}}")).await;
    let next = scene.open_green("a.go", "").await;
    scene.step("base_push: {files: {c.md: x}}").await;
    let stuck = scene.open_green("b.go", "").await;
    scene.step_on(stuck, "status: {context: manual, state: pending}").await;
    scene.step_on(stuck, &comment("root", "/lgtm\n/approve")).await;
    scene.sim.take_jobs(&scene.repo, next);
    scene.say("root", "/lgtm\n/approve").await;
    assert_eq!(scene.sim.take_jobs(&scene.repo, next).len(), 0);
    scene.wait_minutes(10).await;
    assert_eq!(scene.sim.take_jobs(&scene.repo, next), ["unit"]);
}

#[tokio::test]
async fn a_workflow_that_does_not_run_for_the_bots_update_is_not_awaited_for_ever() {
    let scene = scene("", "update_branch: true", "").await;
    scene.open_green("a.go", "").await;
    scene.step(BUILT).await;
    scene.step("workflow: {name: greet, state: success}").await;
    scene.step("base_push: {files: {b.md: x}}").await;
    scene.say("root", "/lgtm\n/approve").await;
    scene.step(BUILT).await;
    assert_eq!(scene.tide(1), "pending: Not mergeable. Not reported: greet.");
    scene.wait_minutes(15).await;
    assert_eq!(scene.merged(), [1]);
}

#[tokio::test]
async fn workflows_get_a_moment_to_start_when_it_leaves_draft() {
    let scene = scene("", "", "").await;
    scene.open_green("a.go", "draft: true").await;
    scene.say("root", "/lgtm\n/approve").await;
    scene.perform(1, "ready: {}");
    scene.stage.pass(jiff::SignedDuration::from_secs(5)).await.unwrap();
    assert!(scene.merged().is_empty());
    scene.wait_a_minute().await;
    assert_eq!(scene.merged(), [1]);
}

#[tokio::test]
async fn a_merge_group_whose_webhook_is_lost_still_gets_its_status() {
    let scene = scene("merge_queue: true\nrequired_checks: [tide]", "", "").await;
    scene.open_green("a.go", "").await;
    scene.review(1);
    while scene.view().merge_group.is_none() {
        scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();
        assert!(scene.stage.engine.work_once().await.unwrap());
    }
    scene.lose_webhooks();
    scene.wait_a_minute().await;
    assert_eq!(scene.merged(), [1]);
}

#[tokio::test]
async fn a_read_that_lacks_an_announced_hold_passes_no_merge_group() {
    let scene = scene("merge_queue: true\nrequired_checks: [tide]", "", "").await;
    scene.open_green("a.go", "").await;
    scene.review(1);
    while scene.view().merge_group.is_none() {
        scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();
        assert!(scene.stage.engine.work_once().await.unwrap());
    }
    scene.sim.set_lag(std::time::Duration::from_secs(5), 0.0);
    scene.stage.clock.advance(jiff::SignedDuration::from_secs(10));
    scene.sim.set_faults(|_| Some(crate::sim::Fault::Stale));
    scene.perform(1, "label: {user: root, name: do-not-merge/hold}");
    scene.wait_a_minute().await;
    assert_eq!((scene.merged(), scene.view().merge_group), (vec![], None));
}

#[tokio::test]
async fn a_workflow_that_starts_on_each_enqueueing_does_not_send_it_in_and_out_for_ever() {
    let scene = scene("merge_queue: true\nrequired_checks: [unit]", "", "").await;
    scene.open_green("a.go", "").await;
    scene.say("root", "/lgtm\n/approve").await;
    for _ in 0..3 {
        assert!(scene.view().merge_group.is_some());
        scene.step("workflow: {name: announce, state: queued}").await;
        assert_eq!(scene.view().merge_group, None);
        scene.step("workflow: {name: announce, state: success}").await;
    }
    scene.wait_minutes(60).await;
    assert_eq!(scene.view().merge_group, None);
    assert!(scene.tide(1).ends_with("a check starts each time that it enters the merge queue"));
}

#[tokio::test]
async fn an_update_that_github_accepts_and_never_makes_frees_the_pool() {
    let scene = scene("", "update_branch: true", "").await;
    let (stuck, next) = (scene.open_green("a.go", "").await, scene.open_green("b.go", "").await);
    scene.step_on(stuck, BUILT).await;
    scene.step_on(next, BUILT).await;
    scene.step("base_push: {files: {c.md: x}}").await;
    let is_its_update = |path: &str| path.ends_with("/1/update-branch");
    scene.sim.set_faults(move |it| is_its_update(&it.path).then_some(Fault::Status(202)));
    scene.review(stuck);
    scene.review(next);
    scene.wait_minutes(17).await;
    assert!(scene.tide(stuck).contains("it did not update the branch"), "{}", scene.tide(stuck));
    scene.step_on(next, BUILT).await;
    scene.step_on(next, PASS).await;
    assert_eq!(scene.merged(), [next]);
}

#[tokio::test]
async fn a_dependency_whose_merge_we_never_hear_of_is_found_by_looking_again() {
    let scene = scene("", "", "").await;
    let elsewhere = scene.add_repo("acme/library");
    let open = read(OPEN);
    scene.sim.perform(&elsewhere, 0, &open).unwrap();
    scene.open_green("a.go", "body: 'Depends-on: acme/library#1'").await;
    scene.say("root", "/lgtm\n/approve").await;
    scene.sim.perform(&elsewhere, 1, &read("merge: {}")).unwrap();
    scene.lose_webhooks();
    scene.wait_minutes(15).await;
    assert_eq!(scene.view().state, "merged");
}

#[tokio::test]
async fn a_dependency_tells_nothing_of_a_private_repository_that_the_author_cannot_read() {
    let scene = scene("private: true\ncollaborators: [guest]", "", "").await;
    let secret = scene.add_repo("acme/secret");
    scene.sim.set_private(&secret, true).unwrap();
    scene.sim.perform(&secret, 0, &read(OPEN)).unwrap();
    scene.sim.perform(&secret, 1, &read("merge: {}")).unwrap();
    for author in ["guest", "author"] {
        let open = format!(
            "open: {{author: {author}, files: [{author}.go], body: 'Depends-on: acme/secret#1'}}"
        );
        let number = scene.step_on(scene.step_on(0, &open).await, PASS).await;
        scene.step_on(number, &comment("root", "/lgtm\n/approve")).await;
    }
    assert_eq!(scene.tide(1), "pending: Not mergeable. Depends on acme/secret#1.");
    assert_eq!(scene.view_of(2).state, "merged");
}

#[tokio::test]
async fn a_merge_of_unknown_outcome_keeps_the_turn_whatever_failed_before() {
    let scene = scene("", "", "").await;
    let (first, second) = (scene.open_green("a.go", "").await, scene.open_green("b.go", "").await);
    let mut failures = 0..3;
    scene.sim.set_faults(move |it| {
        (it.path.ends_with("/1/merge") && failures.next().is_some()).then_some(Fault::ErrorBefore)
    });
    scene.review(first);
    scene.review(second);
    scene.wait_minutes(2).await;
    assert_eq!(scene.merged(), [first, second]);
}

#[tokio::test]
async fn only_the_bots_own_merge_commit_is_let_through() {
    let plugins = "plugins: {acme: [approve, lgtm, hold, mergecommitblocker]}";
    let tide = format!("tide: {{{QUERY}, update_branch: true}}");
    for is_ours in [true, false] {
        let scene = Scene::configured("", plugins, &tide).await;
        scene.open_green("a.go", "").await;
        scene.step(BUILT).await;
        scene.step("base_push: {files: {b.md: x}}").await;
        let is_dropped = move |path: &str| !is_ours && path.ends_with("/update-branch");
        scene.sim.set_faults(move |it| is_dropped(&it.path).then_some(Fault::Status(202)));
        scene.say("root", "/lgtm\n/approve").await;
        if !is_ours {
            let merge = "commits: [{message: Merge, merge: true}]";
            scene.step(&format!("push: {{files: [{{path: a.go, text: other}}], {merge}}}")).await;
        }
        let is_flagged = scene.labels().iter().any(|it| it.ends_with("contains-merge-commits"));
        assert_eq!((is_flagged, scene.labels().contains(&"lgtm".to_owned())), (!is_ours, is_ours));
    }
}

#[tokio::test]
async fn a_merge_of_unknown_outcome_keeps_the_turn_while_it_cannot_be_looked_at() {
    let scene = scene("", "", "").await;
    let (first, second) = (scene.open_green("a.go", "").await, scene.open_green("b.go", "").await);
    let (mut is_first_merge, mut failing_reads) = (true, 0..0);
    scene.sim.set_faults(move |it| {
        if it.path.ends_with("/1/merge") && std::mem::take(&mut is_first_merge) {
            failing_reads = 0..2;
            return Some(Fault::ErrorBefore);
        }
        (it.path == "/graphql" && failing_reads.next().is_some()).then_some(Fault::ErrorBefore)
    });
    scene.review(first);
    scene.stage.pass(jiff::SignedDuration::from_millis(1)).await.unwrap();
    scene.review(second);
    scene.wait_minutes(2).await;
    assert_eq!(scene.merged(), [first, second]);
}

#[tokio::test]
async fn a_merge_that_never_gets_a_clear_answer_is_tried_less_and_less_often() {
    let scene = scene("", "", "").await;
    scene.open_green("a.go", "").await;
    scene.sim.set_faults(|it| it.path.ends_with("/merge").then_some(Fault::ErrorBefore));
    scene.review(1);
    // Given up at once and after 10 minutes, so the third round is not before the 30th.
    scene.wait_minutes(15).await;
    scene.sim.clear_faults();
    scene.wait_minutes(13).await;
    assert_eq!(scene.merged(), [0; 0]);
    scene.wait_minutes(7).await;
    assert_eq!(scene.merged(), [1]);
}

#[tokio::test]
async fn the_bots_own_merge_commit_is_known_without_its_webhook_or_the_lgtm_plugin() {
    let plugins = "plugins: {acme: [approve, mergecommitblocker]}";
    let tide = "tide: {queries: [{orgs: [acme], labels: [approved]}], update_branch: true}";
    let scene = Scene::configured("", plugins, tide).await;
    scene.open_green("a.go", "").await;
    scene.step(BUILT).await;
    scene.step("base_push: {files: {b.md: x}}").await;
    let before = scene.sim.head_sha(&scene.repo, 1).unwrap();

    scene.perform(1, &comment("root", "/approve"));
    scene.stage.deliver(&scene.sim.take_webhooks()).await.unwrap();
    while scene.stage.engine.work_once().await.unwrap() {}
    scene.lose_webhooks();
    scene.sweep().await;
    assert_ne!(scene.sim.head_sha(&scene.repo, 1).unwrap(), before);
    assert_eq!(scene.labels(), ["approved"]);
}
