//! What the ledger takes over from labels and statuses that it has no record of.

use super::github::{CHECK, app, person};
use super::pull_request::{PullRequest, installation};
use super::step::Step::{self, *};
use crate::domain::Ending::*;
use crate::domain::{CheckState, EventKind, GivenFor, GrantKind, Label, Origin, StatusState};

/// With `steps` and an lgtm label from the time of the previous bot.
fn taken_over(steps: &[Step]) -> PullRequest {
    let mut pull = PullRequest::unheard_of("");
    pull.misses(steps).wait(1).github.switch(app("prow"), &Label::lgtm(), true);
    pull.lose_database().bot.previous_bots.push(app("prow").login);
    pull
}

#[test]
fn the_previous_bots_lgtm_lasts_until_a_push_or_a_retarget() {
    for step in [Push, Retarget] {
        let mut pull = taken_over(&[Retarget, DocsSaysLgtm]);
        assert!(pull.sweep().shows(Label::lgtm()));
        assert_eq!(pull.replies(), [""; 0]);
        assert!(!pull.hears(&[step]).shows(Label::lgtm()));
    }
}

#[test]
fn the_previous_bots_lgtm_is_not_taken_once_the_thread_has_changed_without_it() {
    let mut pull = taken_over(&[DocsSaysLgtm]);
    pull.wait(60).github.log(person("author"), EventKind::Retitled);
    assert!(!pull.sweep().shows(Label::lgtm()));
    assert_eq!(pull.replies(), ["lgtm_before_push"]);
}

#[test]
fn what_the_previous_bot_labels_after_the_takeover_is_no_grant() {
    let mut pull = PullRequest::opened("");
    pull.bot.previous_bots.push(app("prow").login);
    pull.wait(60).github.switch(app("prow"), &Label::lgtm(), true);
    assert!(!pull.sweep().shows(Label::lgtm()));
}

#[test]
fn a_comment_deleted_under_the_previous_bot_cancels_nothing() {
    let mut pull = taken_over(&[RootApproves, RootHolds, Delete]);
    assert!(pull.sweep().shows(Label::approved()));

    let mut pull = taken_over(&[RootApproves]);
    assert!(!pull.misses(&[RootHolds, Delete]).sweep().shows(Label::approved()));
}

#[test]
fn a_label_that_changed_while_its_plugin_was_off_is_the_truth() {
    for (plugin, step, label) in [
        ("hold", RootHolds, Label::hold()),
        ("trigger", RootSaysOkToTest, Label::ok_to_test()),
        ("cherry-pick-unapproved", RootAddsOrRemovesCherryPickLabel, Label::cherry_pick_approved()),
    ] {
        for was_on in [true, false] {
            let mut pull = PullRequest::opened("");
            pull.hears(if was_on { std::slice::from_ref(&step) } else { &[] });
            let [mut without, mut with] = [installation(""), installation("")];
            without.config.plugins.clear();
            with.config.plugins.retain(|it| *it == plugin);
            pull.reload(without).sweep().github.switch(person("root"), &label, !was_on);
            pull.sweep().reload(with).sweep();
            assert_eq!(pull.shows(label.clone()), !was_on, "{label}");
            assert!(pull.bot.journal.ledger.kept_labels.iter().eq([&label]));
        }
    }
}

#[test]
fn an_upgrade_adds_no_second_hold_and_lifts_no_owned_one() {
    let mut pull = PullRequest::opened("hold: owned: true");
    pull.hears(&[RootHolds]).bot.journal.ledger.kept_labels.clear();
    assert_eq!(pull.sweep().bot.journal.ledger.holds.len(), 1);

    pull.bot.journal.ledger.kept_labels.clear();
    pull.github.labels.clear();
    assert!(pull.sweep().shows(Label::hold()));
    assert!(pull.bot.journal.ledger.cancels.is_empty());
}

#[test]
fn an_inherited_override_is_as_sticky_as_its_command_and_goes_with_it() {
    for (command, after_failure) in
        [(RootOverrides, &[NewerResult][..]), (RootOverridesSticky, &[])]
    {
        for (step, endings) in [(CheckFails, after_failure), (Delete, &[Deleted])] {
            let mut pull = PullRequest::opened("");
            pull.hears(&[CheckFails, command]).lose_database().sweep().sweep().hears(&[step]);
            let mut found = pull.endings(GrantKind::Override);
            found.retain(|ending| *ending != MaybePushed);
            assert_eq!(found, endings, "{command:?}, {step:?}");
        }
    }
}

#[test]
fn a_label_that_the_bot_took_off_is_explained_by_a_cancel_just_before_it() {
    for (seconds_before, replies) in [(29, &[][..]), (30, &["label_unexplained"])] {
        let mut pull = PullRequest::opened("");
        pull.hears(&[RootApproves]).misses(&[RootCancelsApproval]).wait(seconds_before).deliver();
        pull.wait(60).github.switch(app("bowsprit"), &Label::approved(), true);
        assert_eq!(pull.lose_database().sweep().replies(), replies);
    }
}

#[test]
fn the_previous_bots_last_word_on_a_label_is_the_one_that_counts() {
    let mut pull = taken_over(&[]);
    for on in [false, true] {
        pull.wait(1).github.switch(app("prow"), &Label::lgtm(), on);
    }
    pull.misses(&[Retarget]).lose_database().bot.previous_bots.push(app("prow").login);
    assert!(pull.sweep().shows(Label::lgtm()));
}

#[test]
fn labels_that_the_ledger_never_kept_become_a_hold_and_a_grant_for_the_last_revision() {
    let mut pull = PullRequest::opened("");
    pull.github.labels.extend([Label::hold(), Label::ok_to_test()]);
    pull.bot.journal.ledger.kept_labels.clear();
    let ledger = &pull.hears(&[Push]).bot.journal.ledger;
    assert_eq!(ledger.holds.len(), 1);
    assert_eq!(ledger.grants[0].origin, Origin::Inherited);
    assert_eq!(ledger.grants[0].given_for, GivenFor::Revision(0));
}

#[test]
fn a_status_that_no_command_explains_is_a_plain_override_by_whom_it_names() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[RootHolds]).wait(60);
    for context in [CHECK, "lint"] {
        pull.github.set_status(context, StatusState::Success, "Overridden by root.");
    }
    let grants = &pull.sweep().bot.journal.ledger.grants;
    let found: Vec<_> = grants.iter().map(|it| (it.by.login.as_str(), &it.origin)).collect();
    assert_eq!(found, [("root", &Origin::Inherited); 2]);
}

#[test]
fn only_a_passing_check_run_of_the_bots_own_is_an_override() {
    let mut pull = PullRequest::unheard_of("");
    pull.misses_comment("root", "/override scan").wait(1);
    pull.github.add_check_run("scan", CheckState::Passed, true);
    pull.github.add_check_run("withdrawn", CheckState::Failed, true);
    pull.github.add_check_run("real", CheckState::Passed, false);
    let [grant] = &pull.lose_database().sweep().bot.journal.ledger.grants[..] else { panic!() };
    assert_eq!(grant.what.subject(), Some("scan"));
    assert!(matches!(grant.origin, Origin::Comment(_)));
}

#[test]
fn history_that_changes_no_label_gets_no_reply() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[DocsSaysLgtm, Push, RootApproves, Delete, RootApproves]);
    assert_eq!(pull.lose_database().sweep().replies(), [""; 0]);
}

#[test]
fn a_deleted_comment_in_history_cancels_once_the_bot_has_written_to_the_thread() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[RootApproves]).misses(&[RootCancelsApproval, Delete]).lose_database();
    pull.bot.previous_bots.push(app("prow").login);
    assert!(!pull.sweep().shows(Label::approved()));
}

#[test]
fn a_label_that_the_bot_took_off_needs_no_word_once_anybody_has_approved_again() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[RootApproves]).misses(&[RootCancelsApproval]).wait(60).deliver();
    pull.hears(&[RootApproves]).lose_database().sweep();
    assert!(pull.shows(Label::approved()));
    assert_eq!(pull.replies(), [""; 0]);
}

#[test]
fn an_override_whose_command_was_deleted_while_closed_is_not_inherited_at_the_reopening() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[RootOverrides, CloseOrReopen]).lose_database().sweep();
    assert_eq!(pull.hears(&[Delete, CloseOrReopen]).endings(GrantKind::Override), [Deleted]);
}
