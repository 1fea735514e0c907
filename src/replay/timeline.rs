//! The readable report: who said what, what the bot did and why, and its comments.

use std::fmt::{Display, Write};
use std::sync::LazyLock;

use anstyle::{AnsiColor, Style};
use anyhow::Result;
use regex::Regex;

use super::fixture::Fixture;
use super::play::{FIRST_THREAD, Placed, Played};
use super::step::{Event, Mishap, Step};
use crate::domain::{Entry, Outcome};
use crate::render::Templates;
use crate::sim::{Action, EffectKind, FileSpec};
use crate::terminal::printable;

pub(super) const BOLD: Style = Style::new().bold();
pub(super) const DIM: Style = Style::new().dimmed();
pub(super) const GOOD: Style = AnsiColor::Green.on_default();
const WARNING: Style = AnsiColor::Yellow.on_default();
pub(super) const BAD: Style = AnsiColor::Red.on_default().bold();
const BOT: Style = AnsiColor::Cyan.on_default();
const INDENT: &str = "       ";
const FILES_SHOWN: usize = 5;

pub fn timeline(fixture: &Fixture, steps: &[Played], templates: &Templates) -> Result<String> {
    let mut out = String::new();
    writeln!(
        out,
        "{BOLD}{}{BOLD:#} {DIM}({}#1){DIM:#}\n",
        printable(fixture.title()),
        printable(&fixture.repo.name)
    )?;
    for (step, played) in fixture.steps.iter().zip(steps) {
        write_step(&mut out, step, played)?;
        if let Some(why) = &played.impossible {
            line(&mut out, WARNING, "!", format!("skipped, as it cannot happen here: {why}"))?;
        }
        for entry in &played.judged {
            let (style, mark, text) = judgement(entry, templates)?;
            line(&mut out, style, mark, text)?;
        }
        for effect in &played.effects {
            let (what, body) = deed(effect);
            line(&mut out, BOT, "bowsprit", what)?;
            body.iter().try_for_each(|text| line(&mut out, BOT, "  │", text))?;
        }
        for error in &played.errors {
            line(&mut out, BAD, "!", format!("the bot will try again: {error}"))?;
        }
        for unmet in &played.unmet {
            line(&mut out, BAD, "✗ expect:", unmet)?;
        }
        out.push('\n');
    }
    let requests: u64 = steps.iter().map(|step| step.requests.reads + step.requests.writes).sum();
    let ending = steps.last().map(|last| &last.ending).into_iter().flatten();
    let labels = ending.map(|(&number, view)| {
        let labels = if view.labels.is_empty() { "none".into() } else { view.labels.join(", ") };
        on_thread((number != FIRST_THREAD).then_some(number), labels)
    });
    writeln!(
        out,
        "{BOLD}Labels at the end:{BOLD:#} {} {DIM}({requests} requests to GitHub){DIM:#}\n",
        printable(Vec::from_iter(labels).join("; "))
    )?;
    Ok(out)
}

pub(super) fn line(
    out: &mut String,
    style: Style,
    mark: &str,
    text: impl Display,
) -> std::fmt::Result {
    writeln!(out, "{INDENT}{style}{mark}{style:#} {}", printable(text))
}

fn write_step(out: &mut String, step: &Step, played: &Played) -> std::fmt::Result {
    let (headline, body) = headline(step, played);
    let mishap = match step.webhooks {
        None | Some(Mishap::After(0)) => "",
        Some(Mishap::Lost) => " (webhooks lost)",
        Some(Mishap::Late | Mishap::After(1)) => " (webhooks late)",
        Some(Mishap::After(steps)) => &format!(" (webhooks {steps} steps late)"),
        Some(Mishap::Twice) => " (webhooks sent twice)",
    };
    let time = played.at.strftime("%H:%M");
    writeln!(
        out,
        "{DIM}{time}{DIM:#}  {BOLD}{}{BOLD:#}{WARNING}{mishap}{WARNING:#}",
        printable(headline)
    )?;
    let inline = match &step.event {
        Event::OnGitHub(Action::Review(review)) => review.comments.as_slice(),
        _ => &[],
    };
    let mut said = body.lines().chain(inline.iter().flat_map(|comment| comment.lines()));
    said.try_for_each(|text| line(out, DIM, ">", text))
}

/// What happens, and the text that comes with it.
pub(super) fn headline<'a>(step: &'a Step, played: &Played) -> (String, &'a str) {
    let (what, said) = match &step.event {
        Event::OnGitHub(action) => describe(action),
        Event::Sweep => return ("the sweep runs".to_owned(), ""),
        Event::Wait(time) => return (format!("a wait of {time:#}"), ""),
        Event::LoseDatabase => return ("the bot starts again on an empty database".to_owned(), ""),
    };
    // `thread` beside a step that opens one need not be the one that it opens.
    let is_known = !step.opens() || step.thread.is_none();
    (on_thread(Some(played.thread).filter(|it| is_known && *it != FIRST_THREAD), what), said)
}

pub(super) fn on_thread(number: Option<u64>, text: String) -> String {
    match number {
        Some(number) => format!("(#{number}) {text}"),
        None => text,
    }
}

fn describe(action: &Action) -> (String, &str) {
    let spelt = |value: serde_json::Value| value.as_str().unwrap_or_default().replace('_', " ");
    let place = |merge_group| if merge_group { " on the merge group" } else { "" };
    let headline = match action {
        Action::Open(it) => {
            return (
                format!("{} opens \"{}\", changing {}", it.author, it.title, paths(&it.files)),
                &it.body,
            );
        }
        Action::OpenIssue(it) => {
            return (format!("{} opens the issue \"{}\"", it.author, it.title), &it.body);
        }
        Action::Comment(it) => return (format!("{} comments", it.user), &it.body),
        Action::ReviewComment(it) => return (format!("{} comments on a line", it.user), &it.body),
        Action::Review(it) => {
            return (format!("{} reviews: {}", it.user, spelt(it.state.as_str().into())), &it.body);
        }
        Action::EditComment(it) => {
            return (format!("{} edits {}'s comment", it.user, it.of), &it.body);
        }
        Action::Edit(it) => {
            let title = it.title.as_ref().map(|title| format!("the title to \"{title}\""));
            let base = it.base.as_ref().map(|base| format!("the base to {base}"));
            let changed: Vec<_> =
                [title, base, it.body.as_ref().map(|_| "the description".to_owned())]
                    .into_iter()
                    .flatten()
                    .collect();
            return (
                format!("the author changes {}", changed.join(" and ")),
                it.body.as_deref().unwrap_or_default(),
            );
        }
        Action::DeleteComment(it) => format!("{} deletes {}'s comment", it.user, it.of),
        Action::Dismiss(it) => format!("{} dismisses {}'s review", it.user, it.of),
        Action::Push(it) if it.same_content => "the author pushes the same content anew".to_owned(),
        Action::Push(it) => format!(
            "the author pushes{}",
            it.files
                .as_ref()
                .map(|files| format!(", now changing {}", paths(files)))
                .unwrap_or_default()
        ),
        Action::Ready(_) => "the draft is marked ready".to_owned(),
        Action::Draft(_) => "it becomes a draft".to_owned(),
        Action::Close(_) => "it is closed".to_owned(),
        Action::Reopen(_) => "it is reopened".to_owned(),
        Action::Label(it) => format!("{} adds the label {}", it.user, it.name),
        Action::Unlabel(it) => format!("{} removes the label {}", it.user, it.name),
        Action::Assign(it) => format!("{} assigns {}", it.user, it.login),
        Action::Unassign(it) => format!("{} unassigns {}", it.user, it.login),
        Action::Status(it) => {
            format!(
                "status {}{}: {}",
                it.context,
                place(it.merge_group),
                spelt(serde_json::json!(it.state))
            )
        }
        Action::Workflow(it) => {
            format!(
                "workflow {}{}: {}",
                it.name,
                place(it.merge_group),
                spelt(serde_json::json!(it.state))
            )
        }
        Action::Merge(it) => it
            .user
            .as_ref()
            .map_or("the author merges it".to_owned(), |user| format!("{user} merges it")),
        Action::Resolve(_) => "its conversations are resolved".to_owned(),
        Action::Unresolve(_) => "its conversations are opened again".to_owned(),
        Action::Stack(it) => format!("{} pull requests become a stack", it.pulls.len()),
        Action::Enqueue(_) => "it joins the merge queue".to_owned(),
        Action::Dequeue(_) => "it is taken out of the merge queue".to_owned(),
        Action::Check(it) => {
            format!("check {}{}: {}", it.name, place(it.merge_group), it.state.as_str())
        }
        Action::Milestone(it) => match &it.title {
            Some(title) => format!("{} sets the milestone {title}", it.user),
            None => format!("{} clears the milestone", it.user),
        },
        Action::BasePush(it) => {
            format!("{} moves", it.branch.as_deref().unwrap_or("the base branch"))
        }
    };
    (headline, "")
}

fn paths(files: &[FileSpec]) -> String {
    let shown: Vec<_> = files.iter().take(FILES_SHOWN).map(|file| file.path.as_str()).collect();
    match files.len() - shown.len() {
        0 if shown.is_empty() => "nothing".to_owned(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(super) fn judgement(
    Placed { what: entry, elsewhere }: &Placed<Entry>,
    templates: &Templates,
) -> Result<(Style, &'static str, String)> {
    let (style, mark, why) = match &entry.outcome {
        Outcome::Accepted(why) => (GOOD, "✓", why.clone()),
        Outcome::InVain(why) | Outcome::Ignored(why) => (DIM, "-", why.clone()),
        Outcome::Refused(message) => (WARNING, "✗", readable(&templates.message(message)?)),
    };
    let who = entry.actor.as_ref().map(|actor| format!(" ({})", actor.login)).unwrap_or_default();
    Ok((style, mark, on_thread(*elsewhere, format!("{}{who}: {why}", entry.text))))
}

/// What the bot does, and the lines that it writes.
pub(super) fn deed(
    Placed { what: effect, elsewhere }: &Placed<EffectKind>,
) -> (String, Vec<String>) {
    let review;
    let (what, body) = match effect {
        EffectKind::CommentPosted { body, .. } => ("comments".to_owned(), body.as_str()),
        EffectKind::CommentEdited { body, .. } => ("edits its comment".to_owned(), body.as_str()),
        EffectKind::CommentDeleted { .. } => ("deletes a comment of its own".to_owned(), ""),
        EffectKind::LabelAdded(name) => (format!("adds the label {name}"), ""),
        EffectKind::LabelRemoved(name) => (format!("removes the label {name}"), ""),
        EffectKind::Assigned(login) => (format!("assigns {login}"), ""),
        EffectKind::Unassigned(login) => (format!("unassigns {login}"), ""),
        EffectKind::ReviewRequested(name) => (format!("requests a review from {name}"), ""),
        EffectKind::ReviewUnrequested(name) => {
            (format!("no longer requests a review from {name}"), "")
        }
        EffectKind::Rerun(name) => (format!("reruns {name}"), ""),
        EffectKind::Released(name) => (format!("releases {name}"), ""),
        EffectKind::Retitled(title) => (format!("changes the title to \"{title}\""), ""),
        EffectKind::BodyEdited(body) => ("changes the description".to_owned(), body.as_str()),
        EffectKind::Closed { reason: None } => ("closes it".to_owned(), ""),
        EffectKind::Closed { reason: Some(reason) } => {
            (format!("closes it as {}", reason.replace('_', " ")), "")
        }
        EffectKind::Reopened => ("reopens it".to_owned(), ""),
        EffectKind::MilestoneSet(title) => (format!("sets the milestone {title}"), ""),
        EffectKind::MilestoneCleared => ("clears the milestone".to_owned(), ""),
        EffectKind::StatusSet { context, state, description } => {
            (format!("sets the status {context}: {state}"), description.as_deref().unwrap_or(""))
        }
        EffectKind::CheckRunCreated { name, state } => {
            (format!("adds the check {name}: {}", state.replace('_', " ")), "")
        }
        EffectKind::Dispatched { job, .. } => (format!("starts {job}"), ""),
        EffectKind::BranchDeleted(name) => (format!("deletes the branch {name}"), ""),
        EffectKind::Reviewed { body, comments } => {
            review = format!("{body}\n{}", comments.join("\n"));
            ("reviews".to_owned(), review.as_str())
        }
        EffectKind::Merged(method) => (format!("merges it ({})", method.as_str()), ""),
        EffectKind::BranchUpdated => ("merges the base into it".to_owned(), ""),
        EffectKind::Enqueued => ("adds it to the merge queue".to_owned(), ""),
        EffectKind::Dequeued => ("takes it out of the merge queue".to_owned(), ""),
        EffectKind::BranchCreated(name) => (format!("creates the branch {name}"), ""),
        EffectKind::BranchMoved(name) => (format!("moves the branch {name}"), ""),
        EffectKind::PullRequestOpened { number, base, title, body } => {
            (format!("opens #{number}, \"{title}\", against {base}"), body.as_str())
        }
        EffectKind::LabelCreated(name) => (format!("creates the label {name}"), ""),
        EffectKind::LabelUpdated(name) => (format!("updates the label {name}"), ""),
        EffectKind::Reacted(reaction) => (format!("reacts with :{reaction}:"), ""),
        EffectKind::Pinned => ("pins it".to_owned(), ""),
        EffectKind::Unpinned => ("unpins it".to_owned(), ""),
        EffectKind::Transferred(repo) => (format!("transfers it to {repo}"), ""),
    };
    let body = readable(body);
    let lines = body.lines().filter(|it| !it.trim().is_empty()).map(String::from);
    (on_thread(*elsewhere, what), lines.collect())
}

/// Without link targets, hidden comments and escapes, which GitHub does not show either.
fn readable(markdown: &str) -> String {
    static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\[((?:\\.|[^\]\\])*)\]\([^)\s]*\)|<!--.*?-->|</?sub>|\u{200b}")
            .expect("a fixed pattern")
    });
    MARKUP.replace_all(markdown, "$1").into_owned()
}
