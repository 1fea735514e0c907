//! `/lgtm`: a reviewer's word on one head and base.

use std::collections::BTreeSet;

use crate::command::ReviewCommand;
use crate::config::{LabelOverride, RepoConfig};
use crate::domain::{
    Actor, Ending, GivenFor, GrantKind, Granted, Label, Login, Message, Pull, Reach, Subject,
    Verdict,
};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effects, Finding};
use crate::rules::help::{CommandSpec, command};
use crate::rules::ledger::{self, Standing};
use crate::rules::plugin::{LabelChange, Plugin, Reads, Settle, Stage};
use crate::rules::text::{Command, Text};
use crate::rules::view::{Known, Moment, Present, Thread};

pub struct Lgtm;

pub const LGTM: CommandSpec = command(
    "lgtm",
    "says that the latest commit looks good to you",
    "Collaborators other than the author, who may only cancel",
)
.taking("[COMMIT|cancel]", &["", "4f2a9c1e7b30", "cancel"])
.keywords(&["cancel"]);
pub const REMOVE_LGTM: CommandSpec =
    command("remove-lgtm", "clears everybody's lgtm", "Collaborators and the author");
pub const NAMES: [&str; 2] = [LGTM.syntax.name, REMOVE_LGTM.syntax.name];

/// A shorter prefix can be matched by a commit made for the purpose, so it pins nothing by itself.
pub const PINNING_DIGITS: usize = 12;

impl Plugin for Lgtm {
    fn name(&self) -> &'static str {
        "lgtm"
    }

    fn about(&self) -> &'static str {
        "Keeps the `lgtm` label, short for \"looks good to me\": a reviewer's word on one commit and base branch. A push takes it off."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        &[LGTM, REMOVE_LGTM]
    }

    fn counts_reviews(&self, config: &RepoConfig) -> bool {
        config.lgtm.review_acts_as_lgtm
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::OWNERS.when(config.skip_collaborators)
            | Reads::FILES.when(config.lgtm.exclude_committers)
            | Reads::CONTENTS.when(config.lgtm.store_tree_hash || config.updates_branches())
    }

    fn rebuilds_history(&self) -> bool {
        true
    }

    fn on_review(
        &self,
        moment: &Moment,
        verdict: Verdict,
        text: &Text,
        cause: &Cause,
        effects: &mut Effects,
    ) {
        let is_obeyed = text.commands().any(|it| NAMES.contains(&it.line.name.as_str()));
        match verdict {
            Verdict::Approved if !text.has_any(&NAMES) => {
                give(moment, effects, cause, &text.comment.author, None)
            }
            Verdict::ChangesRequested if !is_obeyed => {
                cancel(moment, effects, cause, &text.comment.author)
            }
            _ => {}
        }
    }

    fn on_command(&self, moment: &Moment, command: &Command, effects: &mut Effects) {
        let Command { cause, actor, review, .. } = command;
        match review {
            _ if !moment.is_pull => effects.ignore(cause, "only a pull request takes an lgtm"),
            Some(ReviewCommand::Lgtm { commit }) => {
                give(moment, effects, cause, actor, commit.as_deref())
            }
            _ => cancel(moment, effects, cause, actor),
        }
    }

    fn on_label(&self, moment: &Moment, change: &LabelChange, effects: &mut Effects) {
        let (cause, setting) = (change.cause, moment.config.lgtm.label_override);
        let Some(actor) = cause.actor.as_ref().filter(|_| change.by_hand) else { return };
        // A bot's label echoes a command or a push, which we judge for ourselves.
        let is_echo = moment.is_us(actor) || cause.live && moment.is_previous_bot(actor);
        match change.on {
            _ if *change.label != Label::lgtm() || is_echo => {}
            true if moment.is_previous_bot(actor) || moment.may_add_by_hand(actor, setting) => {
                if has_no_commit_here(moment, effects, cause, actor) {
                    effects.give(cause, Granted::Lgtm, "the label was added by hand");
                }
            }
            true => {
                let refusal = Message::new("lgtm_label_refused")
                    .with("author", setting == LabelOverride::NotAuthor)
                    .with("admins", setting == LabelOverride::Admins);
                effects.refuse(cause, refusal);
            }
            false => {
                effects.cancel(cause, GrantKind::Lgtm, Reach::All, "the label was removed by hand")
            }
        }
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Grants, keep_label)]
    }
}

fn give(moment: &Moment, effects: &mut Effects, cause: &Cause, actor: &Actor, named: Option<&str>) {
    let Some(head) = moment.revisions().last().map(|revision| &revision.head) else { return };
    if !moment.is_open() {
        return effects.ignore(cause, "only an open pull request takes an lgtm");
    }
    let why = match moment.why_reviewer(actor) {
        _ if actor == moment.author => return effects.refuse(cause, Message::new("lgtm_own")),
        Known::Unknown => return effects.withhold(cause, GrantKind::Lgtm),
        Known::Is(None) => return effects.refuse(cause, not_allowed(moment)),
        Known::Is(Some(why)) => why,
    };
    if !has_no_commit_here(moment, effects, cause, actor) {
        return;
    }
    assign(moment, effects, cause, actor);
    let given_for = match named {
        Some(named) if !head.0.starts_with(named) => {
            let refusal = Message::new("lgtm_other_commit").with("named", named).with("head", head);
            return effects.refuse(cause, refusal);
        }
        Some(named) if named.len() >= PINNING_DIGITS => GivenFor::Commit(head.clone()),
        _ => cause.given_for.clone(),
    };
    effects.give(
        &cause.for_commit(given_for),
        Granted::Lgtm,
        format!("lgtm for {}, as {why}", head.short()),
    );
}

/// Refuses the cause if not. A squash may have hidden whose commits there were when it was given.
fn has_no_commit_here(
    moment: &Moment,
    effects: &mut Effects,
    cause: &Cause,
    actor: &Actor,
) -> bool {
    if moment.is_excluded_committer(actor) {
        effects
            .refuse(cause, Message::new("lgtm_committer").with("commit", moment.commit_by(actor)));
    } else if moment.config.lgtm.exclude_committers
        && moment.changed_files().value().is_none()
        && !matches!(cause.given_for, GivenFor::Revision(_))
    {
        effects.withhold(cause, GrantKind::Lgtm);
    } else {
        return true;
    }
    false
}

fn cancel(moment: &Moment, effects: &mut Effects, cause: &Cause, actor: &Actor) {
    if !ledger::may_cancel(moment, GrantKind::Lgtm, actor) {
        return effects.refuse(cause, not_allowed(moment));
    }
    if actor != moment.author {
        assign(moment, effects, cause, actor);
    }
    effects.cancel(
        cause,
        GrantKind::Lgtm,
        Reach::All,
        "the author or a reviewer may clear every lgtm",
    );
}

fn not_allowed(moment: &Moment) -> Message {
    Message::new("lgtm_not_allowed").with("by_owners", moment.config.skip_collaborators)
}

fn assign(moment: &Moment, effects: &mut Effects, cause: &Cause, reviewer: &Actor) {
    if !moment.config.skip_collaborators {
        effects.switch(&cause.unanswered(), Subject::Assignee(reviewer.login.clone()), true);
    }
}

fn keep_label(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let standing = now.standing(GrantKind::Lgtm);
    let givers = givers(now, &standing);
    match (givers.is_empty(), now.has_label(&Label::lgtm())) {
        (true, true) => explain_removal(now, effects, pull, &standing),
        (false, true) if now.news.revised && !standing.grants.iter().any(|it| now.is_new(it)) => {
            effects.accept(&now.own_cause("lgtm"), "kept through the push");
        }
        _ => {}
    }
    effects.derive_label(Label::lgtm(), is_enough(now, &givers));
    effects.find(Finding::Lgtm(givers.into_iter().collect()));
}

/// Whether the label was due at that moment.
pub fn is_given(moment: &Moment) -> bool {
    is_enough(moment, &givers(moment, &moment.standing(GrantKind::Lgtm)))
}

fn is_enough(thread: &Thread, givers: &BTreeSet<Login>) -> bool {
    givers.len() >= thread.config.lgtm.minimum_reviewers.max(1)
}

fn givers(thread: &Thread, standing: &Standing) -> BTreeSet<Login> {
    // Neither the author's own label nor a bot's is a reviewer.
    let is_reviewer = |actor: &Actor| {
        actor.is_person() && actor != thread.author && !thread.is_previous_bot(actor)
    };
    let givers = standing.grants.iter().map(|grant| &grant.by);
    // By id, so that a new login does not make one person two.
    let mut counted = BTreeSet::new();
    givers
        .filter(|actor| thread.config.lgtm.minimum_reviewers <= 1 || is_reviewer(actor))
        .filter(|actor| counted.insert(actor.id))
        .map(|actor| actor.login.clone())
        .collect()
}

fn explain_removal(now: &Present, effects: &mut Effects, pull: &Pull, standing: &Standing) {
    let cause = now.cause_for_author("lgtm", "lgtm-lapsed");
    let has_lapsed = (standing.ended.iter())
        .any(|(_, why)| matches!(why, Ending::Pushed | Ending::MaybePushed | Ending::Retargeted));
    if now.news.pushed && now.journal.revisions.len() > 1 && has_lapsed {
        effects.refuse(&cause, Message::new("lgtm_lapsed").with("head", &pull.head));
    }
    if now.config.lgtm.store_tree_hash {
        let assignees = now.snapshot.subjects.iter().filter_map(Subject::assignee);
        for login in assignees.filter(|login| **login != now.author.login) {
            effects.switch(&cause.unanswered(), Subject::Reviewer(login.clone()), true);
        }
    }
}
