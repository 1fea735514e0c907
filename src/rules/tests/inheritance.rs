//! What the ledger takes over from labels and statuses that it has no record of.

use super::github::{app, person};
use super::pull_request::{PullRequest, installation};
use super::step::Step::{self, *};
use crate::domain::Ending::*;
use crate::domain::{EventKind, GrantKind, Label};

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
