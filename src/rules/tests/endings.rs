//! Why a grant has ended, and who is told.

use super::bot::Installation;
use super::github::{CHECK, app, head_sha, person};
use super::pull_request::{PullRequest, installation};
use super::step::Setting;
use super::step::Step::*;
use crate::domain::Ending::*;
use crate::domain::{CheckState, EventKind, Evidence, GrantKind, Label, Status, StatusState};
use crate::rules::{decide, watched_nodes};

#[test]
fn a_tightened_config_suspends_what_it_would_have_refused() {
    use GrantKind::{Approval, ApprovedLabel, Lgtm};
    for (before, step, after, kind) in [
        ("lgtm: review_acts_as_lgtm: true", RootReviewApproves, "", Lgtm),
        ("", AuthorAddsLgtmLabel, "lgtm: label_override: not_author", Lgtm),
        ("", RootReviewApproves, "approve: ignore_review_state: true", Approval),
        ("approve: lgtm_acts_as_approve: true", DocsSaysLgtm, "", Approval),
        ("", RootAddsOrRemovesApprovedLabel, "approve: label_override: nobody", ApprovedLabel),
    ] {
        let mut pull = PullRequest::opened(before);
        assert_eq!(pull.hears(&[step]).endings(kind), [], "{step:?}");
        assert_eq!(pull.reload(installation(after)).endings(kind), [NoLongerAllowed], "{step:?}");
        assert_eq!(pull.sweep().reload(installation(before)).endings(kind), [], "{step:?}");
    }
}

#[test]
fn a_loosened_config_does_not_bring_back_what_a_push_ended() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[DocsSaysLgtm, Push]);
    pull.reload(installation("lgtm: trusted_team_for_sticky_lgtm: sticky"));
    assert_eq!(pull.endings(GrantKind::Lgtm), [Pushed]);
}

#[test]
fn an_lgtm_that_may_be_older_than_the_push_counts_once_the_webhook_shows_it_is_not() {
    let mut pull = PullRequest::opened("");
    pull.misses(&[Push]).hears(&[DocsSaysLgtm]);
    assert_eq!(pull.endings(GrantKind::Lgtm), [MaybePushed]);
    assert_eq!(pull.replies(), ["lgtm_before_push"]);
    assert_eq!(pull.bot.replies[0].variables["sure"], false);

    assert!(pull.deliver().shows(Label::lgtm()));
}

#[test]
fn a_grant_that_is_found_after_a_push_is_answered_once() {
    for (step, reply) in [(DocsSaysLgtm, "lgtm_before_push"), (RootOverridesSticky, "before_push")]
    {
        let mut pull = PullRequest::opened("");
        pull.hears(&[CheckFails]).misses(&[step]).hears(&[Push]);
        assert_eq!(pull.replies(), [reply]);
        assert!(pull.bot.replies[0].variables.get("sure").is_none_or(|sure| sure == true));
    }
}

#[test]
fn an_lgtm_in_the_second_of_a_push_is_in_doubt() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[Push]).wait(-60).hears(&[DocsSaysLgtm]);
    assert_eq!(pull.endings(GrantKind::Lgtm), [MaybePushed]);
}

#[test]
fn a_review_of_an_older_commit_is_surely_not_about_the_head() {
    let mut pull = PullRequest::opened("lgtm: review_acts_as_lgtm: true");
    pull.misses(&[RootReviewApproves, Push]).sweep();
    assert_eq!(pull.endings(GrantKind::Lgtm), [Pushed]);
}

#[test]
fn a_force_push_that_is_undone_unseen_still_ends_an_lgtm() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[DocsSaysLgtm]).misses(&[Rebase]);
    pull.github.head -= 2;
    pull.misses(&[Rebase]).sweep();
    assert_eq!(pull.revision().head, head_sha(1));
    assert_eq!(pull.endings(GrantKind::Lgtm), [Pushed]);
}

#[test]
fn the_bots_own_update_keeps_an_lgtm_but_no_override() {
    for (asked, announced, keeps) in
        [(true, true, true), (true, false, false), (false, true, false)]
    {
        let mut pull = PullRequest::opened("");
        pull.hears(&[DocsSaysLgtm, CheckFails, RootOverridesSticky]);
        pull.bot.journal.merge.updating = asked.then(|| (head_sha(1), pull.github.now));
        let update = Evidence::Updated { from: head_sha(1), to: head_sha(2) };
        pull.misses(&[Push]).undelivered.extend(announced.then_some(update));
        assert_eq!(pull.deliver().sweep().shows(Label::lgtm()), keeps);
        assert_eq!(pull.endings(GrantKind::Override), [Pushed]);
    }
}

#[test]
fn a_comment_that_one_read_lacks_keeps_its_grant_until_the_lag_has_passed() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[DocsSaysLgtm]).github.comments.clear();
    let plan = pull.bot.ask(&pull.github, &pull.snapshot(), &[], decide);
    assert_eq!(plan.journal.ledger.grants[0].ended, None);
    assert!(plan.wake_at.is_some());

    assert_eq!(pull.sweep().endings(GrantKind::Lgtm), [Deleted]);
}

#[test]
fn the_journal_says_how_a_grant_was_withdrawn() {
    for (steps, how) in
        [([RootApproves, Delete], "deleted"), ([RootReviewApproves, Dismiss], "dismissed")]
    {
        let mut pull = PullRequest::opened("");
        pull.hears(&[DocsSaysLgtm]).hears(&steps);
        let entries = &pull.bot.journal.entries;
        let withdrawn = entries.iter().filter(|entry| entry.withdrawn);
        let people: Vec<_> =
            withdrawn.map(|it| it.actor.as_ref().unwrap().login.as_str()).collect();
        assert!(people.contains(&"root") && !people.contains(&"docs"));
        let reason = crate::domain::Outcome::Accepted(format!("withdrawn, because it was {how}"));
        assert!(entries.iter().any(|entry| entry.outcome == reason), "{entries:?}");
    }
}

#[test]
fn deleting_a_comment_that_was_read_cancels_nothing() {
    for is_heard in [true, false] {
        let mut pull = PullRequest::opened("");
        pull.hears(&[DocsSaysLgtm]).misses_comment("root", "Nice").deliver().misses(&[Delete]);
        if is_heard {
            pull.deliver()
        } else {
            pull.sweep()
        };
        assert!(pull.shows(Label::lgtm()));

        pull.misses_comment("root", "/lgtm cancel").misses(&[Delete]).sweep();
        assert_eq!(pull.replies(), ["lgtm_voided"]);
    }
}

#[test]
fn a_lost_comment_ends_only_what_its_writer_may_cancel() {
    let voided = |by| {
        let mut pull = PullRequest::opened("");
        pull.hears(&[DocsSaysLgtm, RootApproves, RootSaysOkToTest]);
        pull.misses_comment(by, "?").misses(&[Delete]).sweep();
        let labels = [Label::lgtm(), Label::approved(), Label::ok_to_test()];
        (labels.map(|label| pull.shows(label)), pull.replies().join(" "))
    };
    assert_eq!(voided("stranger"), ([true; 3], String::new()));
    assert_eq!(voided("root"), ([false; 3], "grant_voided approval_voided lgtm_voided".into()));
    assert_eq!(voided("docs"), ([false, true, false], "grant_voided lgtm_voided".into()));
    assert_eq!(voided("author"), ([false, true, true], "approval_voided lgtm_voided".into()));
}

#[test]
fn an_author_is_told_of_a_lost_comment_only_while_they_approve_implicitly() {
    for (option, comment, is_told) in [
        ("", "Hello", true),
        ("", "/approve cancel", false),
        ("approve: require_self_approval: true", "Hello", false),
    ] {
        let mut pull = PullRequest::opened(option);
        pull.hears(&[RootCancelsApproval]).misses_comment("author", comment).deliver();
        pull.misses_comment("author", "?").misses(&[Delete]).sweep();
        assert_eq!(pull.replies() == ["approval_voided"], is_told, "{option} {comment}");
    }
}

#[test]
fn nobody_is_asked_to_repeat_what_has_been_given_again() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[DocsSaysLgtm, RootApproves]).misses_comment("root", "?");
    pull.misses(&[Delete, DocsSaysLgtm, RootApproves]).sweep();
    assert_eq!(pull.replies(), [""; 0]);
}

#[test]
fn an_override_outlasts_its_own_status_and_a_result_of_its_own_second() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[CheckFails]).wait(-60).misses(&[RootOverrides]).sweep().sweep();
    assert_eq!(pull.endings(GrantKind::Override), []);

    pull.github.set_status("lint", StatusState::Failure, "");
    assert_eq!(pull.sweep().endings(GrantKind::Override), []);
    assert_eq!(pull.hears(&[CheckFails]).endings(GrantKind::Override), [NewerResult]);
}

#[test]
fn an_override_that_is_found_after_a_retarget_has_ended_for_each_check_and_is_answered_once() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[CheckFails]).misses_comment("root", "/override e2e lint").hears(&[Retarget]);
    assert_eq!(pull.endings(GrantKind::Override), [Retargeted, Retargeted]);
    assert_eq!(pull.replies(), ["before_push"]);
}

#[test]
fn a_cancel_on_another_pull_request_with_the_same_head_ends_a_sticky_override() {
    for (seconds_later, endings) in [(0, &[][..]), (1, &[NewerResult])] {
        let mut pull = PullRequest::opened("");
        pull.hears(&[CheckFails, RootOverridesSticky]).wait(seconds_later);
        pull.github.set_status(CHECK, StatusState::Failure, "Override cancelled by root.");
        assert_eq!(pull.sweep().endings(GrantKind::Override), endings);
    }
}

#[test]
fn a_new_start_ends_the_plain_override_of_its_job_alone() {
    for (step, job, endings) in [
        (RootOverrides, CHECK, &[NewerResult][..]),
        (RootOverrides, "lint", &[]),
        (RootOverridesSticky, CHECK, &[]),
    ] {
        let mut pull = PullRequest::opened("");
        crate::rules::ledger::end_override(&mut pull.hears(&[CheckFails, step]).bot.journal, job);
        assert_eq!(pull.endings(GrantKind::Override), endings);
    }
}

#[test]
fn another_apps_check_run_ends_an_override() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[CheckFails, RootOverrides]).wait(1);
    pull.github.add_check_run(CHECK, CheckState::Failed, false);
    assert_eq!(pull.sweep().endings(GrantKind::Override), [NewerResult]);
}

#[test]
fn only_store_tree_hash_lets_the_same_content_keep_anything_and_only_an_lgtm() {
    for (option, keeps) in
        [("lgtm: store_tree_hash: true", true), ("approve: covers: seen_content", false)]
    {
        let mut pull = PullRequest::opened(option);
        pull.hears(&[DocsSaysLgtm, RootAddsOrRemovesCherryPickLabel, Rebase]);
        assert_eq!(pull.shows(Label::lgtm()), keeps);
        assert_eq!(pull.endings(GrantKind::CherryPickApproval), [Pushed]);
    }
}

#[test]
fn a_cherry_pick_approval_outlasts_a_push_without_the_plugin_that_gives_it() {
    let (mut pull, mut without) = (PullRequest::opened(""), installation(""));
    without.config.plugins.retain(|it| *it != "cherry-pick-approved");
    pull.reload(without).hears(&[RootAddsOrRemovesCherryPickLabel, Push]);
    assert!(pull.shows(Label::cherry_pick_approved()));
}

#[test]
fn a_lost_comment_ends_a_cherry_pick_approval_if_its_writer_may_remove_the_label() {
    let listed = "label: {additional_labels: [cherry-pick-approved]}";
    let restricted = "label: {restricted_labels: {acme: [{label: cherry-pick-approved, allowed_users: [root]}]}}";
    for (options, has_plugin, by, ends) in [
        (listed, true, "root", true),
        (restricted, true, "root", true),
        (restricted, true, "docs", false),
        (listed, false, "root", false),
        ("", true, "root", false),
    ] {
        let mut installation = Installation::with_options(Setting::Defaults, options);
        installation.config.plugins.extend(has_plugin.then(|| "label".into()));
        let mut pull = PullRequest::opened("");
        pull.reload(installation).hears(&[RootAddsOrRemovesCherryPickLabel]);
        pull.misses_comment(by, "?").misses(&[Delete]).sweep();
        assert_eq!(pull.shows(Label::cherry_pick_approved()), !ends, "{options} {by}");
    }
}

#[test]
fn two_events_of_one_second_keep_their_order() {
    let mut pull = PullRequest::opened("");
    pull.misses(&[RootAddsOrRemovesApprovedLabel]).wait(-60);
    assert!(!pull.hears(&[RootAddsOrRemovesApprovedLabel]).shows(Label::approved()));
}

#[test]
fn a_closed_pull_request_takes_an_approval_but_no_lgtm() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[CloseOrReopen, RootApproves, DocsSaysLgtm, CloseOrReopen]);
    assert!(pull.shows(Label::approved()) && !pull.shows(Label::lgtm()));

    pull.hears(&[CloseOrReopen, AuthorAddsLgtmLabel, CloseOrReopen]);
    assert!(pull.shows(Label::lgtm()));
}

#[test]
fn a_merge_uses_up_a_backport_and_nothing_else() {
    let mut pull = PullRequest::opened("");
    let mut merged = pull.hears(&[DocsSaysLgtm, RootAsksForBackport]).snapshot();
    merged.status = Status::Merged;
    merged.pull.as_mut().unwrap().merged = Some((head_sha(0), pull.github.now));
    let grants = pull.bot.ask(&pull.github, &merged, &[], decide).journal.ledger.grants;
    assert!(grants.iter().map(|grant| grant.ended).eq([None, Some(CarriedOut)]));
}

#[test]
fn a_deletions_webhook_ends_a_grant_that_github_still_shows() {
    let mut pull = PullRequest::opened("");
    let before = pull.hears(&[DocsSaysLgtm]).github.clone();
    assert_eq!(watched_nodes(&pull.bot.journal).len(), 1);
    assert_eq!(pull.bot.ask(&before, &pull.snapshot(), &[], decide).wake_at, None);

    pull.misses(&[Delete]).github = before;
    assert_eq!(pull.deliver().endings(GrantKind::Lgtm), [Deleted]);
    assert!(watched_nodes(&pull.bot.journal).is_empty());
}

#[test]
fn a_deleted_comment_of_the_bots_own_held_no_cancel() {
    let mut pull = PullRequest::opened("");
    let deletion = EventKind::CommentDeleted { author: app("bowsprit") };
    pull.wait(60).github.log(person("root"), deletion);
    assert!(pull.sweep().bot.journal.ledger.cancels.is_empty());
}

#[test]
fn nothing_rests_on_a_grant_whose_deletion_is_found_in_the_same_read() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[RootSaysOkToTest]).misses(&[Delete]).hears(&[RootReviewApproves]);
    assert!(!pull.shows(Label::cherry_pick_approved()));
}

#[test]
fn a_veto_that_is_found_late_still_keeps_a_review_from_approving_a_cherry_pick() {
    let installation = super::Installation::with(super::CherryPickNeedsApproved);
    let opened = super::History::opened(&installation, super::CherryPickNeedsApproved);
    // Each step with whether its webhook is lost.
    for veto in [
        [(RootCancelsOkToTest, true), (LoseDatabase, false)],
        [(RootOverrides, false), (RootCancelsOverride, true)],
        [(RootOverrides, true), (Delete, false)],
        [(RootOverrides, true), (Retarget, false)],
    ] {
        let steps = veto.into_iter().chain([(RootReviewApproves, false)]);
        steps
            .fold(opened.clone(), |so_far, (step, is_lost)| so_far.then(step, is_lost).unwrap())
            .check();
    }
}
