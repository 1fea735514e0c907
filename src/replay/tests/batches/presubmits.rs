use serde_json::{Value, json};

use super::{UNIT, Yard, comment, config};
use crate::engine::Settings;
use crate::replay::tests::scene::{read, setup};
use crate::sim::{EffectKind, Fault, MergeMethod, Quirks};

async fn yard() -> Yard {
    Yard::new("required_checks: [tide, unit]\nlazy_mergeability: true", "batch: {}", UNIT).await
}

async fn twenty() -> Yard {
    let (mut yard, files) = (yard().await, Vec::from_iter((1..=20).map(|it| format!("{it}.go"))));
    yard.open_and_review(&Vec::from_iter(files.iter().map(String::as_str))).await;
    yard
}

#[tokio::test]
async fn twenty_good_pull_requests_land_in_two_rounds_with_their_own_first_runs() {
    let mut yard = twenty().await;
    yard.round(|_| true).await;
    assert_eq!(yard.tide(20), "pending: In the merge pool. It is being tested in batch 4.");
    yard.round(|_| true).await;
    assert_eq!((yard.merged(), yard.runs, yard.refs()), (Vec::from_iter(1..=20), 24, vec![]));
    yard.assert_main_has_passed();
}

#[tokio::test]
async fn with_two_that_fail_and_a_pair_that_clash_the_other_seventeen_land_in_eight_rounds() {
    let mut yard = twenty().await;
    yard.round(|_| true).await;
    for _round in 2..=8 {
        assert!(yard.running.len() <= 4 + 1, "more than one run was abandoned at once");
        yard.round(|has| !(has("3.go") || has("11.go") || has("7.go") && has("16.go"))).await;
        yard.assert_main_has_passed();
    }
    let good = (1..=20).filter(|number| ![3, 11, 16].contains(number));
    assert_eq!(yard.merged(), Vec::from_iter(good));
}

#[tokio::test]
async fn the_culprit_is_told_once_and_stays_out_until_a_retest_or_a_push() {
    let mut yard = yard().await;
    yard.batch(&["good.go", "bad.go"]).await;
    for _round in 0..4 {
        yard.round(|has| !has("bad.go")).await;
    }
    yard.scene.sweep().await;
    let told = yard.comments_with(2, "out of the merge pool");
    let tip = &yard.scene.sim.branches(&yard.scene.repo).unwrap()["main"];
    assert_eq!((told.len(), yard.merged(), yard.running.len()), (1, vec![1], 0));
    assert!(
        told[0].contains("(https://ci.example.com/jobs/") && told[0].contains(&tip[..7]),
        "{told:?}"
    );
    assert!(yard.tide(2).starts_with("pending: Not mergeable. Failed: unit in a batch."));

    yard.scene.perform(2, &comment("stranger", "/retest"));
    yard.wait(1).await;
    assert!(yard.comments_with(2, "Nothing was rerun").is_empty() && yard.running.len() == 1);
    yard.round(|_| false).await;
    yard.round(|_| false).await;
    assert_eq!(yard.comments_with(2, "out of the merge pool").len(), 2);

    yard.scene.step_on(2, "push: {files: [mended.go]}").await;
    yard.review(2);
    yard.wait(1).await;
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [1, 2]);
}

/// The second undoes the first. Merged after it, the file is gone; squashed after it, it stays.
#[tokio::test]
async fn each_members_own_method_is_imitated() {
    for (method, is_kept) in [("merge", false), ("squash", true)] {
        let tide = format!("batch: {{}}, merge_method: {{acme: {method}}}, rebase_label: kind/bug");
        let mut yard = Yard::new("", &tide, UNIT).await;
        yard.open("a.go", "branch: first");
        yard.open("b.go", "base: first, branch: second");
        yard.scene.perform(2, "edit: {base: main}");
        yard.scene.perform(2, "push: {files: [b.go]}");
        yard.open("c.go", "body: /kind bug");
        yard.wait(1).await;
        (1..=3).for_each(|number| yard.review(number));
        yard.move_base("moved.md", "x");
        yard.round(|_| true).await;
        yard.round(|_| true).await;

        let files = yard.scene.sim.files(&yard.scene.repo, "main").unwrap();
        assert_eq!((yard.merged(), files.contains_key("a.go")), (vec![1, 2, 3], is_kept));
        assert_eq!(yard.scene.sim.merges()[2].method, MergeMethod::Rebase);
        yard.assert_main_has_passed();
    }
}

#[tokio::test]
async fn every_kind_of_runner_gets_the_batch_as_its_head() {
    let jobs = "presubmits: {acme/widgets: [
        {name: event, always_run: true},
        {name: workflow, run_if_changed: ^b, runner: {workflow: ci.yml}},
        {name: http, run_before_merge: true, runner: {http: 'https://ci.example.com'}},
        {name: unneeded, run_if_changed: ^docs/}]}";
    let mut yard = Yard::new("", "batch: {}", jobs).await;
    yard.batch(&["a.go", "b.go"]).await;

    let (sim, repo) = (&yard.scene.sim, &yard.scene.repo);
    let (batch, base) = (&yard.running[0].commit, &sim.branches(repo).unwrap()["main"]);
    let dispatched = sim.effects().into_iter().filter_map(|effect| match effect.kind {
        EffectKind::Dispatched { payload, .. } => Some(payload),
        _ => None,
    });
    let posted = sim.take_sunk().into_iter().map(|it| serde_json::from_slice(&it.body).unwrap());
    let payloads = dispatched.chain(posted).filter(|it: &Value| it["head_sha"] == *batch);
    let pulls =
        json!([1, 2].map(|it| json!({"number": it, "sha": sim.head_sha(repo, it).unwrap()})));
    assert_eq!(
        Value::from_iter(payloads.map(|it| json!([it["job"], it["base_sha"], it["pulls"]]))),
        json!([["event", base, pulls], ["workflow", base, null], ["http", base, pulls]])
    );
    assert_eq!(yard.refs(), ["refs/bowsprit/batch/main/1"]);
    let last = yard.running.pop().unwrap();
    yard.round(|_| true).await;
    assert!(yard.merged().is_empty(), "one job has not reported");
    yard.finish(&last, true);
    yard.wait(1).await;
    assert_eq!(yard.merged(), [1, 2]);
}

#[tokio::test]
async fn a_hold_that_nobody_heard_of_is_found_before_anything_lands() {
    let mut yard = yard().await;
    yard.batch(&["a.go", "b.go", "c.go"]).await;
    yard.scene.perform(3, &comment("reviewer", "/hold"));
    yard.scene.lose_webhooks();
    yard.round(|_| true).await;
    assert!(yard.merged().is_empty());
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [1, 2]);
    yard.assert_main_has_passed();
}

#[tokio::test]
async fn a_hold_or_a_push_to_the_base_in_mid_landing_stops_it_and_that_is_said() {
    let mishaps = [
        (comment("reviewer", "/hold"), "2 is no longer ready to merge."),
        ("base_push: {files: {x.md: x}}".to_owned(), "main was not what had been tested."),
    ];
    for (step, reason) in mishaps {
        let mut yard = yard().await;
        yard.batch(&["a.go", "b.go", "c.go"]).await;
        let (sim, repo) = (yard.scene.sim.clone(), yard.scene.repo.clone());
        yard.scene.sim.set_faults(move |request| {
            if request.path.ends_with("/pulls/1/merge") {
                sim.perform(&repo, 2, &read(&step)).unwrap();
            }
            None
        });
        yard.round(|_| true).await;
        yard.scene.sim.clear_faults();
        let told = yard.comments_with(1, "did not land");
        assert_eq!((yard.merged(), told.len()), (vec![1], 1));
        assert!(told[0].replace('\\', "").contains(reason), "{told:?}");
        yard.round(|_| true).await;
        yard.assert_main_has_passed();
    }
}

#[tokio::test]
async fn lookups_that_do_not_find_the_new_tip_yet_do_not_stop_a_landing() {
    let mut yard = yard().await;
    yard.batch(&["a.go", "b.go", "c.go"]).await;
    let passed = yard.running.remove(0);
    yard.finish(&passed, true);
    let not_found = Fault::Status(404);
    let sim = yard.scene.sim.clone();
    yard.scene.sim.set_faults(move |request| {
        (request.path.contains("/compare/") && !sim.merges().is_empty()).then_some(not_found)
    });
    yard.scene.wait_seconds(90).await;
    assert_eq!(yard.merged(), [1]);
    yard.scene.sim.clear_faults();
    yard.wait(3).await;
    assert_eq!(yard.merged(), [1, 2, 3]);
    yard.assert_main_has_passed();
}

#[tokio::test]
async fn a_member_that_conflicts_with_one_ahead_waits_and_the_others_go_on() {
    let mut yard = yard().await;
    yard.batch(&["a.go", "a.go", "c.go"]).await;
    let waits =
        "pending: In the merge pool. It conflicts with one ahead, and waits for the next batch.";
    assert_eq!(yard.tide(2), waits);
    yard.round(|_| true).await;
    assert_eq!((yard.merged(), yard.refs()), (vec![1, 3], vec![]));
    assert_eq!(
        yard.tide(2),
        "error: Not mergeable. It conflicts with main. To be run on the latest base: unit."
    );
}

#[tokio::test]
async fn where_the_rules_forbid_batches_it_goes_one_at_a_time_and_says_why() {
    let strict = "It goes alone. main requires branches to be up to date.";
    for (repo, why) in [
        ("ruleset_checks: [unit]\nrequire_up_to_date: true", strict),
        ("required_checks: [unit]\nrequire_up_to_date: true", strict),
        ("", "It goes alone. A ruleset's creation rule covers the bowsprit/ branches."),
    ] {
        let mut yard = Yard::new(repo, "batch: {}, update_branch: true", UNIT).await;
        if repo.is_empty() {
            yard.scene.sim.add_rule_to_all_branches(&yard.scene.repo, "creation").unwrap();
        }
        yard.batch(&["a.go", "b.go"]).await;
        let head = yard.scene.sim.head_sha(&yard.scene.repo, 1).unwrap();
        assert_eq!(Vec::from_iter(yard.running.iter().map(|test| &test.commit)), [&head], "{repo}");
        assert!(yard.tide(2).ends_with(why), "{}", yard.tide(2));
    }
}

#[tokio::test]
async fn a_batch_that_github_refuses_to_build_goes_one_at_a_time() {
    let mut yard = yard().await;
    let refusal = Fault::Refusal(403, "Resource not accessible by integration");
    yard.scene.sim.set_faults(move |request| request.path.ends_with("/merges").then_some(refusal));
    yard.batch(&["a.go", "b.go"]).await;
    assert!(
        yard.tide(2).ends_with("Its batch was refused: Resource not accessible by integration.")
    );
    for merged in [&[1][..], &[1, 2]] {
        yard.round(|_| true).await;
        assert_eq!((&yard.merged()[..], yard.refs()), (merged, vec![]));
        yard.assert_main_has_passed();
    }
}

#[tokio::test]
async fn a_batch_that_github_keeps_failing_to_build_goes_one_at_a_time() {
    let mut yard = yard().await;
    let failure = Fault::Status(500);
    yard.scene.sim.set_faults(move |request| request.path.ends_with("/merges").then_some(failure));
    yard.batch(&["a.go", "b.go"]).await;
    yard.wait(10).await;
    assert!(yard.tide(2).ends_with("GitHub kept failing to build its batch."), "{}", yard.tide(2));
    for merged in [&[1][..], &[1, 2]] {
        yard.round(|_| true).await;
        assert_eq!((&yard.merged()[..], yard.refs()), (merged, vec![]));
        yard.assert_main_has_passed();
    }
}

#[tokio::test]
async fn turning_batches_off_clears_them_away_and_merging_goes_on() {
    let mut yard = yard().await;
    yard.batch(&["a.go", "b.go"]).await;
    let mut off = setup("", Settings::default());
    off.config.prow = read(&config("batch: {}, batch_size_limit: {acme: -1}", UNIT));
    yard.scene.stage.restart(off).await.unwrap();
    yard.scene.stage.engine.adopt_policy("off").await.unwrap();
    yard.round(|_| true).await;
    assert_eq!((yard.merged(), yard.refs()), (vec![], vec![]));
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [1]);
}

#[tokio::test]
async fn a_member_that_gets_an_open_conversation_leaves_before_it_can_spoil_the_landing() {
    let mut yard = Yard::new("require_resolved_conversations: true", "batch: {}", UNIT).await;
    yard.batch(&["a.go", "b.go", "c.go"]).await;
    yard.scene.perform(2, "review_comment: {user: reviewer, body: Is this safe}");
    yard.wait(1).await;
    assert!(yard.tide(2).contains("conversation"), "{}", yard.tide(2));
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [1, 3]);
    yard.assert_main_has_passed();
}

#[tokio::test]
async fn one_that_breaks_a_rule_which_only_github_can_judge_is_kept_out_of_batches() {
    let rule = "ruleset: {other_rules: {code_scanning: [b.go]}}";
    for (repo, why, first) in [
        (rule.to_owned(), "GitHub says that the branch's rules block it.", &[1, 3][..]),
        (
            format!("{rule}\nruleset_checks: [tide]"),
            "Only GitHub can judge the rule code_scanning.",
            &[1],
        ),
    ] {
        let mut yard = Yard::new(&repo, "batch: {}", UNIT).await;
        yard.batch(&["a.go", "b.go", "c.go"]).await;
        assert!(yard.tide(2).ends_with(why), "{}", yard.tide(2));
        yard.round(|_| true).await;
        assert_eq!(yard.merged(), first);
        yard.assert_main_has_passed();
    }
}

#[tokio::test]
async fn the_lowest_layer_of_a_stack_lands_in_a_batch_and_the_next_follows_by_itself() {
    let mut yard = yard().await;
    yard.open("a.go", "branch: one");
    yard.open("b.go", "branch: two, base: one");
    yard.scene.perform(1, "stack: {pulls: [1, 2]}");
    yard.wait(1).await;
    [1, 2].into_iter().for_each(|number| yard.review(number));
    yard.batch(&["c.go"]).await;
    assert!(yard.tide(2).contains("It is stacked on #1"), "{}", yard.tide(2));
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [1, 3]);
    yard.assert_main_has_passed();
    yard.round(|_| true).await;
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [1, 3, 2]);
    yard.assert_main_has_passed();
}

#[tokio::test]
async fn a_hold_while_github_is_slow_to_merge_a_layer_stops_the_landing_and_that_is_said() {
    // Where the merge status is required, taking it back makes GitHub refuse the merge.
    let mut yard = Yard::new("", "batch: {}", UNIT).await;
    let background_merge_takes = std::time::Duration::from_mins(10);
    yard.scene.sim.set_quirks(Quirks { background_merge_takes, ..Quirks::default() });
    yard.open("a.go", "branch: one");
    yard.open("b.go", "branch: two, base: one");
    yard.scene.perform(1, "stack: {pulls: [1, 2]}");
    yard.wait(1).await;
    yard.review(1);
    yard.batch(&["c.go"]).await;
    yard.round(|_| true).await;
    yard.scene.perform(3, &comment("reviewer", "/hold"));
    yard.wait(15).await;
    assert_eq!((yard.merged(), yard.comments_with(1, "did not land").len()), (vec![1], 1));
}

#[tokio::test]
async fn a_batch_does_not_land_without_a_job_that_has_become_required_since_it_started() {
    let mut yard = yard().await;
    yard.batch(&["a.go", "b.go"]).await;
    let mut stricter = setup("", Settings::default());
    let jobs = "presubmits: {acme/widgets: [{name: unit, always_run: true}, {name: e2e, run_before_merge: true}]}";
    stricter.config.prow = read(&config("batch: {}", jobs));
    yard.scene.stage.restart(stricter).await.unwrap();
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [0; 0]);
    assert!(yard.running.iter().any(|test| test.name == "e2e"));
}

#[tokio::test]
async fn a_hold_that_reads_do_not_show_yet_keeps_the_landing_from_starting() {
    let mut yard = yard().await;
    yard.batch(&["a.go", "b.go"]).await;
    let passed = yard.running.remove(0);
    yard.finish(&passed, true);
    yard.scene.sim.set_lag(std::time::Duration::from_secs(30), 0.0);
    yard.scene.perform(2, "label: {user: root, name: do-not-merge/hold}");
    yard.scene.sim.set_faults(|_| Some(Fault::Stale));
    yard.wait(3).await;
    yard.scene.sim.clear_faults();
    assert_eq!(yard.comments_with(1, "did not land"), [""; 0]);
    yard.round(|_| true).await;
    assert_eq!(yard.merged(), [1]);
    yard.assert_main_has_passed();
}
