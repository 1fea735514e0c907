//! Keeps a stranger's code from running until somebody has vouched for it.

use jiff::SignedDuration;

use crate::command::CommandLine;
use crate::domain::{
    Action, CheckState, Comment, Label, Message, Pull, RunStart, Source, Subject, digest,
};
use crate::rules::cue::Cue;
use crate::rules::plugin::has_keyword;
use crate::rules::turn::{Turn, Wish};
use crate::rules::{jobs, revisions};

const GREETING: &str = "greeting";
const WORKFLOWS: &str = ".github/workflows/";

pub fn is_cancel(line: &CommandLine) -> bool {
    line.name == "ok-to-test" && has_keyword(line, "cancel")
}

/// A message that can say who is trusted here, and how to become so.
pub fn who_is_trusted(turn: &Turn, template: &str) -> Message {
    let options = &turn.input.config.trigger;
    Message::new(template)
        .with("org", turn.org())
        .with("collaborators_trusted", !options.only_org_members)
        .with("label_grants_trust", !options.ignore_ok_to_test)
        .with("join_org_url", join_url(turn))
}

fn join_url(turn: &Turn) -> String {
    let site = turn.input.snapshot.repo_url.rsplitn(3, '/').last().unwrap_or_default();
    let configured = turn.input.config.trigger.join_org_url.clone();
    configured.unwrap_or_else(|| format!("{site}/orgs/{}/people", turn.org()))
}

/// On a new head, even of a closed pull request: it may be reopened.
pub fn gate(turn: &mut Turn) {
    let options = &turn.input.config.trigger;
    let was_vouched_for = turn.will_have_label(&Label::ok_to_test());
    let (is_authors_push, at) = match turn.journal.revisions.as_slice() {
        [.., old, new] => (
            old.head != new.head && !revisions::is_our_update(turn, &old.head, &new.head),
            new.pushed_by,
        ),
        [first] => (
            !turn.opened,
            if turn.opened { turn.input.snapshot.opening.at } else { first.pushed_by },
        ),
        [] => return,
    };
    let lapses = options.ok_to_test_per_commit && is_authors_push && was_vouched_for;
    if !turn.opened && !lapses || turn.trusts(turn.author()) {
        return;
    }
    let cue = Cue { at, ..turn.own_cue("trust") };
    if lapses {
        turn.accept(&cue, "ok-to-test came off, as it was for an earlier commit");
        swap_labels(turn, &cue, false);
    } else if turn.open && !turn.is_ok_to_test() {
        ask_for_vouching(turn, &cue);
    }
}

/// One that was closed when we first saw it has not been gated yet.
pub fn gate_reopened(turn: &mut Turn) {
    let is_gated = turn.has_label(&Label::needs_ok_to_test())
        || turn.journal.standing_comments.contains_key(GREETING);
    if turn.reopened && !is_gated && !turn.trusts_pull() {
        ask_for_vouching(turn, &turn.own_cue("trust"));
    }
}

fn ask_for_vouching(turn: &mut Turn, cue: &Cue) {
    turn.accept(cue, "the author is not trusted, so tests wait for somebody who is");
    if !turn.input.config.trigger.ignore_ok_to_test {
        turn.switch_label(cue, Label::needs_ok_to_test(), true);
    }
    turn.post_notice(GREETING, greeting(turn));
}

fn greeting(turn: &Turn) -> Message {
    let (author, invite) = (turn.author(), &turn.input.config.trigger.org_invite.prominent);
    let merged = || {
        turn.input
            .facts
            .search(format!("org:{} is:pr is:merged author:{}", turn.org(), author.login))
            .0
    };
    let is_regular =
        !invite.disabled && author.is_person() && merged() >= invite.merged_pr_threshold.into();
    who_is_trusted(turn, "needs_ok_to_test")
        .with("login", author.is_person().then_some(&author.login))
        .with("is_regular", is_regular)
        .with(
            "invitation",
            invite.message.as_ref().map(|text| text.replace("{join_org_url}", &join_url(turn))),
        )
}

pub fn swap_labels(turn: &mut Turn, cue: &Cue, ok: bool) {
    turn.switch_quietly(cue, Subject::Label(Label::ok_to_test()), ok);
    turn.switch_quietly(cue, Subject::Label(Label::needs_ok_to_test()), !ok);
}

/// Once `ok-to-test` is off, nothing that was asked for under it may still start.
pub fn withdraw(turn: &mut Turn) {
    turn.journal.ci.vouched = None;
    let is_start = |it: &Action| matches!(it, Action::StartJob { .. } | Action::Workflow { .. });
    let has_starts = turn.wishes.iter().any(|(wish, _)| matches!(wish, Wish::Job(_)))
        || turn.outbox.iter().any(is_start);
    if !has_starts || turn.trusts(turn.author()) {
        return;
    }
    turn.wishes.retain(|(wish, _)| !matches!(wish, Wish::Job(_)));
    for job in jobs::presubmits(turn) {
        if jobs::call_off(turn, job) && !job.skip_report {
            jobs::give_up(turn, job, "Not started, as it is no longer ok to test.", None);
        }
    }
    for action in turn.outbox.extract_if(.., |it| is_start(it)).collect::<Vec<_>>() {
        if let Action::Workflow { run, .. } = action {
            turn.journal.ci.released.retain(|(released, _)| *released != run);
            // This turn has already taken the run for started.
            turn.wake_in(SignedDuration::from_secs(1));
        }
    }
}

/// Whether the text was surely written with the present head in sight.
pub fn saw_head(turn: &Turn, comment: &Comment) -> bool {
    let is_opening = comment.source == Source::BODY && turn.opened;
    is_opening
        || turn.revision().is_some_and(|it| it.was_seen_by(comment.at, comment.commit.as_ref()))
}

/// Empty if no workflow changes.
fn workflow_files(turn: &Turn) -> String {
    let files = turn.input.changes.iter().flat_map(|changes| changes.files.iter());
    let changed: Vec<_> = files
        .filter(|file| {
            file.path.starts_with(WORKFLOWS)
                || file.renamed_from.as_ref().is_some_and(|it| it.starts_with(WORKFLOWS))
        })
        .map(|file| format!("{} {:?}", file.path, file.blob))
        .collect();
    if changed.is_empty() { String::new() } else { digest(changed) }
}

pub fn vouch(turn: &mut Turn) {
    turn.journal.ci.vouched = Some((turn.journal.revisions.len(), workflow_files(turn)));
}

/// Whether the label stands, and so the jobs are to run.
pub fn label_added(turn: &mut Turn, cue: &Cue) -> bool {
    let options = &turn.input.config.trigger;
    let saw_head = turn.revision().is_some_and(|it| it.was_seen_by(cue.at, None));
    if options.ignore_ok_to_test {
        return false;
    }
    if options.ok_to_test_per_commit && !saw_head && !turn.trusts(turn.author()) {
        turn.ignore(cue, "it may have been for an earlier commit");
        swap_labels(turn, cue, false);
        return false;
    }
    if saw_head && cue.actor.as_ref().is_some_and(|actor| turn.trusts(actor)) {
        vouch(turn);
    }
    turn.switch_quietly(cue, Subject::Label(Label::needs_ok_to_test()), false);
    true
}

/// Lets a fork's held workflow runs go.
pub fn release_runs(turn: &mut Turn, pull: &Pull) {
    let vouched = turn.journal.ci.vouched.clone().filter(|_| turn.is_ok_to_test());
    let is_vouched_now =
        vouched.as_ref().is_some_and(|(revisions, _)| *revisions == turn.journal.revisions.len());
    let mut held = jobs::workflow_runs(turn);
    held.retain(|run| {
        run.state == CheckState::Unreleased
            && run.of_pull
            && (is_vouched_now || !pull.draft && run.updated_at >= turn.input.live_from)
            && !turn.journal.ci.released.contains(&(run.id, run.attempt))
    });
    let workflows = workflow_files(turn);
    let are_workflows_known =
        workflows.is_empty() || vouched.is_some_and(|(_, known)| known == workflows);
    let may_release = !held.is_empty()
        && (turn.is_ok_to_test() && are_workflows_known || turn.trusts(turn.author()));
    if held.is_empty() || may_release || !turn.is_ok_to_test() {
        turn.remove_notice("workflows-changed");
    } else {
        turn.post_notice("workflows-changed", Message::new("workflows_changed"));
    }
    for run in held.iter().filter(|_| may_release) {
        let cue = turn.own_cue(format!("workflow {}", run.name));
        turn.accept(&cue, "released, as the pull request is trusted");
        turn.journal.ci.released.push((run.id, run.attempt));
        let cue = turn.cue_for_author(cue.text, "release");
        jobs::start_run(turn, &cue, run, RunStart::Release);
    }
}
