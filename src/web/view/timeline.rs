//! The journal, as a person reads it.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::Serialize;
use serde_json::{Value, json};

use super::sentences;
use crate::domain::{Approval, Entry, GrantKind, Journal, Login, Outcome, ThreadState};
use crate::render::Templates;

/// What an approval is worth now, by the state that the notifier and the sidebar show too.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Worth {
    Counts,
    CoversNothing,
    /// A path of theirs was added or changed after it.
    Lapsed,
    Ended,
}

struct Approvals<'a> {
    /// Absent once it is closed.
    state: Option<&'a Approval>,
    covering: &'a BTreeSet<&'a Login>,
}

impl Approvals<'_> {
    /// Nothing for an approval that the same person has given again since.
    fn worth(&self, login: &Login, url: &str) -> Option<Worth> {
        let has_lapsed = self.state?.groups.iter().any(|group| group.lapsed.contains(login));
        match self.state?.approvers.iter().find(|approver| approver.login == *login) {
            None => Some(Worth::Ended),
            Some(latest) if latest.url != url => None,
            Some(_) if self.covering.contains(login) => Some(Worth::Counts),
            Some(_) if has_lapsed => Some(Worth::Lapsed),
            Some(_) => Some(Worth::CoversNothing),
        }
    }
}

/// The opening, and the journal with the oldest first. `covering` are those whose approval covers
/// some changed path.
pub fn timeline(
    thread: &ThreadState,
    journal: &Journal,
    covering: &BTreeSet<&Login>,
    templates: &Templates,
) -> [Value; 2] {
    let state = thread.pull.as_ref().and_then(|pull| pull.approval.as_ref());
    let merged_at = thread.pull.as_ref().and_then(|pull| pull.merged_at);
    let approvals = Approvals { state, covering };
    let given = journal.ledger.grants.iter().filter(|grant| grant.kind() == GrantKind::Approval);
    let given = BTreeSet::from_iter(given.map(|it| (it.position.source, it.position.line)));
    let mut entries: Vec<_> = journal.entries.iter().collect();
    entries.sort_by_key(|entry| entry.at);
    let shown = |entry: &Entry| {
        let (outcome, why) = match &entry.outcome {
            Outcome::Accepted(why) | Outcome::InVain(why) => ("accepted", why.clone()),
            Outcome::Ignored(why) => ("ignored", why.clone()),
            // A journal can outlive the template that it names.
            Outcome::Refused(message) => match templates.message(message) {
                Ok(markdown) => ("refused", plain_text(&markdown)),
                Err(_) => ("refused", message.template.replace('_', " ")),
            },
        };
        let actor = entry.actor.as_ref().map(|actor| &actor.login);
        // With some settings, one review or command also gives an lgtm.
        let is_approval = given.contains(&(entry.source, entry.line))
            && outcome != "refused"
            && !why.starts_with("lgtm for");
        let worth = actor.filter(|_| is_approval).and_then(|it| approvals.worth(it, &entry.url));
        let actor = actor.or_else(|| pusher(entry, journal));
        let (deed, mut effect) = sentences::of(entry, actor.is_some(), &why);
        let was_in_vain = matches!(entry.outcome, Outcome::InVain(_));
        let worth = match worth {
            Some(Worth::Lapsed) if was_in_vain => Some(Worth::CoversNothing),
            Some(Worth::Ended) if was_in_vain => None,
            worth => worth,
        };
        let had_effect = match worth {
            Some(Worth::Counts) => Some(true),
            Some(Worth::CoversNothing) => Some(false),
            // A later push may have brought a path of theirs, of which no record is left.
            None if is_approval && was_in_vain && merged_at.is_none_or(|at| entry.at <= at) => None,
            _ => Some(matches!(entry.outcome, Outcome::Accepted(_))),
        };
        if was_in_vain && worth == Some(Worth::Counts) {
            effect += " It now changes one that they own.";
        }
        json!({
            "at": entry.at,
            "actor": actor,
            "text": entry.text,
            "url": entry.url,
            "outcome": outcome,
            "why": why,
            "withdrawn": entry.withdrawn,
            "deed": deed,
            "effect": effect,
            "had_effect": had_effect,
            "approval": worth,
        })
    };
    [opening(thread, &approvals), entries.into_iter().map(shown).collect()]
}

/// It also stands for the approval that an author gives without a word.
fn opening(thread: &ThreadState, approvals: &Approvals) -> Value {
    let worth = approvals.worth(&thread.author, &thread.url).filter(|it| *it != Worth::Ended);
    let effect = match worth {
        Some(Worth::Counts) => "As its author, they approve the changed paths that they own.",
        _ => "",
    };
    json!({
        "at": thread.created_at,
        "actor": thread.author,
        "text": "opened",
        "url": thread.url,
        "outcome": "accepted",
        "why": "",
        "withdrawn": false,
        "deed": "opened the pull request",
        "effect": effect,
        "had_effect": true,
        "approval": worth,
    })
}

fn pusher<'a>(entry: &Entry, journal: &'a Journal) -> Option<&'a Login> {
    let head = entry.text.strip_prefix("pushed ")?;
    let of_head = || journal.revisions.iter().filter(|it| it.head.0.starts_with(head));
    // A head can come back, pushed by somebody else.
    let revision = of_head().rfind(|it| it.pushed_by <= entry.at).or(of_head().next());
    revision?.pusher.as_ref()
}

/// The words of a Markdown text, without links or HTML. Code keeps its backticks.
pub fn plain_text(markdown: &str) -> String {
    let mut text = String::new();
    for event in Parser::new_ext(markdown, Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Text(words) => text += &words,
            Event::Code(code) => text.extend(["`", &code, "`"]),
            Event::Start(Tag::Item) => text += "• ",
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item)
                if !text.ends_with('\n') =>
            {
                text.push('\n');
            }
            _ => {}
        }
    }
    // Comments carry these to break mentions, and they would spoil a copied command.
    text.replace('\u{200b}', "").trim().to_owned()
}
