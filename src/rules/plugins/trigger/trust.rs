//! Keeps a stranger's code from running until somebody has vouched for it.

use crate::command::ReviewCommand;
use crate::domain::{
    Actor, ChangedFile, CheckState, GrantKind, Granted, Label, Message, Pull, Reach, RunStart,
    Status, digest,
};
use crate::rules::cause::Cause;
use crate::rules::effects::{Effect, Effects, JobEffect, Record, Request, Tester};
use crate::rules::plugin::LabelChange;
use crate::rules::text::Command;
use crate::rules::view::{Moment, Present, Thread};
use crate::rules::{jobs, ledger, timeline};

const GREETING: &str = "greeting";
const WORKFLOWS: &str = ".github/workflows/";

/// A message that can say who is trusted here, and how to become so.
pub fn who_is_trusted(thread: &Thread, template: &str) -> Message {
    let options = &thread.config.trigger;
    Message::new(template)
        .with("org", thread.org())
        .with("collaborators_trusted", !options.only_org_members)
        .with("label_grants_trust", !options.ignore_ok_to_test)
        .with("join_org_url", join_url(thread))
}

fn join_url(thread: &Thread) -> String {
    let site = thread.repo_url.rsplitn(3, '/').last().unwrap_or_default();
    let configured = thread.config.trigger.join_org_url.clone();
    configured.unwrap_or_else(|| format!("{site}/orgs/{}/people", thread.org()))
}

/// `/ok-to-test`, and its cancel.
pub fn obey(moment: &Moment, effects: &mut Effects, command: &Command) {
    let Command { cause, actor, review, .. } = command;
    let is_cancel = *review == Some(&ReviewCommand::CancelOkToTest);
    match is_cancel {
        _ if moment.config.trigger.ignore_ok_to_test => {
            effects.refuse(cause, Message::new("ok_to_test_off"))
        }
        true if ledger::may_cancel(moment, GrantKind::OkToTest, actor) => {
            effects.cancel(cause, GrantKind::OkToTest, Reach::All, "the commenter is trusted");
            effects.switch_label(&cause.unanswered(), Label::needs_ok_to_test(), true);
        }
        true => effects.refuse(cause, who_is_trusted(moment, "ok_to_test_cancel_untrusted")),
        false => {
            if moment.trusts(actor) || moment.trusts(moment.author) {
                effects.give(
                    cause,
                    ok_to_test(moment, actor),
                    "the commenter or the author is trusted",
                );
            }
            ask_to_test(moment, effects, command);
        }
    }
}

/// Judges who may ask. What is run depends on the jobs as they are now.
pub fn ask_to_test(moment: &Moment, effects: &mut Effects, command: &Command) {
    let Command { cause, actor, line, text, .. } = command;
    let is_ok = !moment.config.trigger.ignore_ok_to_test
        && !moment.standing(GrantKind::OkToTest).is_empty();
    let why_allowed = match is_ok {
        true => "the pull request is ok to test",
        false if moment.trusts(actor) => "the commenter is trusted",
        false if moment.trusts(moment.author) => "the pull request is trusted",
        false => return effects.refuse(cause, who_is_trusted(moment, "test_untrusted")),
    };
    let saw_head = moment.revision().value().is_some();
    if !saw_head && !is_ok && command.review.is_none() && !moment.trusts(moment.author) {
        return effects.refuse(cause, Message::new("before_push"));
    }
    let asker = Tester {
        why_allowed,
        // Asked only where it matters, as the answer can cost a request.
        vouches_for_head: saw_head && !is_ok && moment.trusts(actor),
        said_nothing_else: crate::command::scan(text.body).len() == 1,
    };
    effects.request(cause, Request::Test { line: (*line).clone(), asker });
}

fn ok_to_test(moment: &Moment, giver: &Actor) -> Granted {
    let seen = moment.revision().value().and(moment.changed_files().value());
    Granted::OkToTest { workflows: seen.filter(|_| moment.trusts(giver)).map(workflow_files) }
}

pub fn follow_label(moment: &Moment, change: &LabelChange, effects: &mut Effects) {
    let cause = change.cause;
    let Some(actor) = cause.actor.as_ref().filter(|it| !moment.is_us(it)) else { return };
    match change.on {
        _ if *change.label != Label::ok_to_test() || moment.config.trigger.ignore_ok_to_test => {}
        true => {
            effects.give(cause, ok_to_test(moment, actor), "the label was added by hand");
            effects.request(
                &cause.unanswered(),
                Request::AutomaticJobs("the ok-to-test label was added"),
            );
        }
        false => {
            effects.cancel(cause, GrantKind::OkToTest, Reach::All, "the label was removed by hand")
        }
    }
}

/// Whether `needs-ok-to-test` was on at that moment, or would have been with all heard on time.
pub fn awaits_ok_to_test(moment: &Moment) -> bool {
    let standing = moment.standing(GrantKind::OkToTest);
    let was_taken_back = !standing.ended.is_empty() || !standing.cancels.is_empty();
    let was_due = was_taken_back || moment.is_new_to_us() && !moment.trusts(moment.author);
    standing.is_empty() && (was_due || moment.has_label(&Label::needs_ok_to_test()))
}

/// Also of a closed pull request: it may be reopened.
pub fn keep_labels(now: &Present, effects: &mut Effects) {
    if !now.is_pull || now.snapshot.status == Status::Merged {
        return;
    }
    let (standing, cause) = (now.standing(GrantKind::OkToTest), now.own_cause("trust"));
    let is_heeded = !now.config.trigger.ignore_ok_to_test;
    let is_ok = is_heeded && !standing.is_empty();
    let has_lapsed = is_heeded && !is_ok && now.has_label(&Label::ok_to_test());
    if is_heeded {
        effects.derive_label(Label::ok_to_test(), is_ok);
    }
    if is_ok
        && (now.news.pushed || now.news.readied || standing.grants.iter().any(|it| now.is_new(it)))
    {
        effects.switch_label(&cause, Label::needs_ok_to_test(), false);
    }
    if has_lapsed {
        effects.accept(&cause, "ok-to-test came off, as nobody's word for it stands");
        effects.switch_label(&cause, Label::needs_ok_to_test(), true);
    }
    let is_cancelled = standing.cancels.iter().any(|it| now.is_new_in_ledger(it.position));
    if (has_lapsed || is_cancelled) && !now.trusts(now.author) {
        effects.push(Effect::Job(JobEffect::CallOffAll(
            "Not started, as it is no longer ok to test.",
        )));
    }
    // The author may have joined since it went on, and then their tests run.
    let is_asked_to_test = now.requested(|it| matches!(it, Request::Test { .. })).is_some();
    if (now.news.pushed || now.news.readied || is_asked_to_test)
        && !(is_ok || has_lapsed || is_cancelled)
        && now.has_label(&Label::needs_ok_to_test())
        && now.trusts(now.author)
    {
        effects.accept(&cause, "needs-ok-to-test came off, as the author is trusted");
        effects.switch_label(&cause, Label::needs_ok_to_test(), false);
    }
    // One that was closed when we first saw it has not been asked for yet.
    let was_asked = now.has_label(&Label::needs_ok_to_test())
        || now.journal.standing_comments.contains_key(GREETING);
    let is_due = now.news.opened || now.news.reopened && !was_asked;
    if is_due && now.snapshot.is_open() && !is_ok && !now.trusts(now.author) {
        effects.accept(&cause, "the author is not trusted, so tests wait for somebody who is");
        if is_heeded {
            effects.switch_label(&cause, Label::needs_ok_to_test(), true);
        }
        effects.post_standing(GREETING, greeting(now));
    }
}

/// Whether a request that was allowed when it was made may still start code.
pub fn is_still_allowed(now: &Present, cause: &Cause, vouches_for_head: bool) -> bool {
    let standing = now.standing(GrantKind::OkToTest);
    let is_taken_back = standing.cancels.iter().any(|cancel| cancel.position > cause.position);
    !is_taken_back && (vouches_for_head || now.is_ok_to_test()) || now.trusts(now.author)
}

/// Empty if no workflow changes.
fn workflow_files(files: &[ChangedFile]) -> String {
    let is_workflow = |file: &&ChangedFile| {
        file.path.starts_with(WORKFLOWS)
            || file.renamed_from.as_ref().is_some_and(|it| it.starts_with(WORKFLOWS))
    };
    let changed: Vec<_> =
        files.iter().filter(is_workflow).map(|it| format!("{} {:?}", it.path, it.blob)).collect();
    if changed.is_empty() { String::new() } else { digest(changed) }
}

/// Lets a fork's held workflow runs go.
pub fn release_runs(now: &Present, effects: &mut Effects, pull: &Pull) {
    let standing = now.standing(GrantKind::OkToTest);
    // The latest grant whose giver is trusted and saw the workflow files.
    let vouched = standing.grants.iter().rev().find_map(|grant| match &grant.what {
        Granted::OkToTest { workflows: Some(workflows) } if now.is_ok_to_test() => {
            Some((grant, workflows))
        }
        _ => None,
    });
    let revisions = &now.journal.revisions;
    let is_vouched_now = vouched.is_some_and(|(grant, _)| {
        timeline::revision_seen(revisions, grant.position.at, &grant.given_for)
            == Some(revisions.len() - 1)
    });
    let mut held = jobs::workflow_runs(now);
    held.retain(|run| {
        run.state == CheckState::Unreleased
            && run.of_pull
            && (is_vouched_now || !pull.draft && run.updated_at >= now.input.live_from)
            && !now.journal.ci.released.contains(&(run.id, run.attempt))
    });
    let workflows = workflow_files(now.input.changes.map_or(&[], |changes| &changes.files));
    let are_workflows_known =
        workflows.is_empty() || vouched.is_some_and(|(_, seen)| *seen == workflows);
    let may_release =
        !held.is_empty() && (now.is_ok_to_test() && are_workflows_known || now.trusts(now.author));
    if held.is_empty() || may_release || !now.is_ok_to_test() {
        effects.remove_standing("workflows-changed");
    } else {
        effects.post_standing("workflows-changed", Message::new("workflows_changed"));
    }
    for run in held.iter().filter(|_| may_release) {
        let cause = now.cause_for_author(format!("workflow {}", run.name), "release");
        effects.accept(&cause, "released, as the pull request is trusted");
        effects.keep(Record::Released(run.id, run.attempt));
        effects.start_run(&cause, run, RunStart::Release);
    }
}

fn greeting(thread: &Thread) -> Message {
    let (author, invite) = (thread.author, &thread.config.trigger.org_invite.prominent);
    let merged = || {
        thread
            .facts
            .search(format!("org:{} is:pr is:merged author:{}", thread.org(), author.login))
            .0
    };
    let is_regular =
        !invite.disabled && author.is_person() && merged() >= invite.merged_pr_threshold.into();
    who_is_trusted(thread, "needs_ok_to_test")
        .with("login", author.is_person().then_some(&author.login))
        .with("is_regular", is_regular)
        .with(
            "invitation",
            invite.message.as_ref().map(|text| text.replace("{join_org_url}", &join_url(thread))),
        )
}
