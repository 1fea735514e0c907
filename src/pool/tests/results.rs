use super::bed::{Bed, MINUTE};
use crate::domain::{CheckState, Number, PoolStanding, RunId, WorkflowRun};

/// One member, on a test branch that starts `build` and `lint`.
fn on_a_branch() -> Bed {
    let mut bed = Bed::new("{test_branch: true, retries: 0}");
    bed.workflows = vec!["build".into(), "lint".into()];
    let entry = &mut bed.add(1).entry;
    entry.workflows = std::mem::take(&mut entry.jobs);
    bed.wait(MINUTE);
    bed
}

fn show(bed: &mut Bed, runs: &[(&str, CheckState, bool)]) {
    let run = |(id, (name, state, of_pull)): (i64, &(&str, CheckState, bool))| WorkflowRun {
        id: RunId(id),
        name: name.to_string(),
        attempt: 1,
        state: *state,
        updated_at: bed.now,
        url: String::new(),
        of_pull: *of_pull,
    };
    let (runs, commit) = ((1..).zip(runs).map(run).collect(), bed.commit_of(&[1]));
    bed.checks.entry(commit).or_default().runs = runs;
    bed.wait(MINUTE);
}

#[test]
fn every_awaited_workflow_must_pass_and_a_pull_requests_run_is_none_of_them() {
    let mut bed = on_a_branch();
    show(&mut bed, &[("lint", CheckState::Passed, false)]);
    show(&mut bed, &[("lint", CheckState::Passed, false), ("build", CheckState::Passed, true)]);
    show(&mut bed, &[("lint", CheckState::Passed, false), ("build", CheckState::Pending, false)]);
    assert!(bed.landed().is_empty());
    show(&mut bed, &[("lint", CheckState::Passed, false), ("build", CheckState::Passed, false)]);
    assert_eq!(bed.landed(), [1]);
}

#[test]
fn an_optional_workflow_may_fail_but_cannot_be_all_that_ran() {
    let runs = [("lint", CheckState::Failed, false), ("build", CheckState::Passed, false)];
    let mut bed = on_a_branch();
    bed.contexts.optional.push("lint".into());
    show(&mut bed, &runs);
    assert_eq!(bed.landed(), [1]);

    let mut bed = on_a_branch();
    (bed.contexts.skip_unknown, bed.merges_left) = (true, 0);
    show(&mut bed, &runs);
    let why = "No check that counts ran on a batch.";
    assert_eq!(bed.standing(1), PoolStanding::Alone(Some(why.into())));
}

#[test]
fn a_workflow_that_never_starts_is_nobodys_fault() {
    let mut bed = on_a_branch();
    bed.merges_left = 0;
    show(&mut bed, &[("lint", CheckState::Passed, false)]);
    bed.wait(MINUTE * 20);
    let why = "The workflow build did not start on a batch.";
    assert_eq!((bed.standing(1), bed.refs.len()), (PoolStanding::Alone(Some(why.into())), 0));
}

#[test]
fn a_job_that_never_reports_fails_at_its_timeout() {
    let mut bed = Bed::new("retries: 0");
    bed.arrive([1]);
    bed.wait(MINUTE * 175);
    assert_eq!(bed.running(), [[1]]);
    bed.wait(MINUTE * 10);
    let check = bed.pool.word_for(Number(1)).ejection.unwrap().check;
    assert_eq!((check.name.as_str(), check.timed_out, bed.landed()), ("unit", true, vec![]));
}

#[test]
fn a_workflow_that_counted_on_a_head_cannot_end_without_a_check_that_counts() {
    let mut bed = Bed::new("{test_branch: true, retries: 0}");
    bed.workflows = vec!["build".into(), "lint".into()];
    let entry = &mut bed.add(1).entry;
    (entry.jobs, entry.workflows) = ([].into(), ["build".to_owned()].into());
    bed.contexts.optional.push("build".into());
    bed.merges_left = 0;
    bed.wait(MINUTE);
    show(&mut bed, &[("lint", CheckState::Passed, false), ("build", CheckState::Failed, false)]);
    let why = "The workflow build ended on a batch without a check that counts.";
    assert_eq!(bed.standing(1), PoolStanding::Alone(Some(why.into())));
}

#[test]
fn checks_that_github_never_shows_whole_end_the_batch_at_its_timeout() {
    let mut bed = on_a_branch();
    let commit = bed.commit_of(&[1]);
    (bed.checks.entry(commit).or_default().has_gaps, bed.merges_left) = (true, 0);
    show(&mut bed, &[("lint", CheckState::Passed, false), ("build", CheckState::Passed, false)]);
    assert_eq!(bed.running(), [[1]]);
    bed.wait(MINUTE * 370);
    let why = "GitHub does not show all of a batch's checks.";
    assert_eq!(bed.standing(1), PoolStanding::Alone(Some(why.into())));
}
