//! From everything known about a thread to a plan: judge the timeline, then settle the present.

use std::collections::BTreeSet;

use super::cause::Cause;
use super::draft::Draft;
use super::effects::{Effects, LedgerEffect};
use super::input::Input;
use super::ledger;
use super::plugin::{LabelChange, Plugin, enabled};
use super::text::{self, Text};
use super::timeline::{Item, Timeline};
use super::view::{Moment, Thread};
use crate::domain::{
    Comment, Edit, Event, EventKind, GivenFor, Granted, Journal, Plan, Seen, SourceKind, Subject,
};

/// The plan stands only if `input.facts` has no unanswered question afterwards.
pub fn decide(input: Input) -> Plan {
    let mut journal = Journal { format: Journal::FORMAT, ..input.journal.clone() };
    let (timeline, news) = Timeline::read(input, &mut journal);
    let thread = Thread::new(input);
    let mut draft = Draft::start(&thread, input, &timeline, journal, news);
    let plugins: Vec<_> = enabled(input.config).collect();

    ledger::inherit_labels(&mut draft);
    ledger::inherit_overrides(&mut draft);
    ledger::record_endings(&mut draft);
    let mut judge = Judge { draft, plugins: &plugins };
    judge.opening();
    for item in &timeline.items {
        match item {
            Item::Text { comment, live } => judge.text(comment, *live),
            Item::Event { event, live } => judge.event(event, *live),
        }
    }
    judge.draft.reach_present();
    ledger::trace_overrides(&mut judge.draft);
    ledger::record_endings(&mut judge.draft);
    ledger::explain_withheld(&mut judge.draft);
    judge.settle();
    judge.draft.into_plan()
}

struct Judge<'a> {
    draft: Draft<'a>,
    plugins: &'a [&'static dyn Plugin],
}

impl Judge<'_> {
    /// Shows every plugin the same moment, and applies what they make of it.
    fn ask(&mut self, cause: &Cause, hook: impl Fn(&dyn Plugin, &Moment, &mut Effects)) {
        let (moment, mut effects) = (Moment::of(&self.draft, cause), Effects::default());
        let plugins = self.plugins.iter().filter(|plugin| cause.live || plugin.rebuilds_history());
        plugins.for_each(|plugin| hook(*plugin, &moment, &mut effects));
        self.apply(effects, cause.live);
    }

    /// A label that one plugin switches may be a grant or a hold to another.
    fn apply(&mut self, effects: Effects, live: bool) {
        for (cause, label, on) in self.draft.apply(effects, live) {
            self.label(&LabelChange { label: &label, on, by_hand: false, cause: &cause });
        }
    }

    fn label(&mut self, change: &LabelChange) {
        if self.draft.thread.is_pull {
            self.ask(change.cause, |plugin, moment, effects| {
                plugin.on_label(moment, change, effects)
            });
        }
    }

    fn opening(&mut self) {
        if self.draft.news.opened {
            let opening = &self.draft.input.snapshot.opening;
            let cause = Cause::of_our_own(opening.at, &opening.url, "opened".to_owned());
            self.ask(&cause, |plugin, moment, effects| plugin.on_opened(moment, &cause, effects));
        }
    }

    fn text(&mut self, comment: &Comment, live: bool) {
        let Input { config, facts, .. } = self.draft.input;
        let (source, node, author) = (comment.source, comment.node.clone(), comment.author.clone());
        self.draft.journal.seen.push(Seen { source, node, author, accounted_for: false });
        let whole = Cause::of_comment(comment, live, "comment edited before it could be read");
        let first_version =
            if comment.edited { facts.first_text(&comment.node) } else { Some(&*comment.body) };
        if first_version.is_none() && source.kind != SourceKind::Body {
            ledger::assume_cancels(&mut self.draft, &whole, &comment.author);
        }
        self.draft.forget_answered_request(comment, &whole);
        let given_before = self.draft.journal.ledger.grants.len();

        let mut refusals = Effects::default();
        let body = first_version.unwrap_or(&comment.body);
        let text = Text::read(&Moment::of(&self.draft, &whole), comment, body, &mut refusals);
        self.apply(refusals, live);
        if let Some((verdict, cause)) = text.verdict() {
            ledger::record(
                &mut self.draft,
                &cause,
                LedgerEffect::Give(Granted::Review(verdict), String::new()),
            );
            self.ask(&cause, |plugin, moment, effects| {
                if plugin.counts_reviews(config) {
                    plugin.on_review(moment, verdict, &text, &cause, effects);
                }
            });
        }
        if live && !text.lines.is_empty() {
            self.draft.commented.push(whole.clone());
        }
        let mut end = whole;
        for command in text.commands() {
            self.ask(&command.cause, |plugin, moment, effects| {
                if text::takes(plugin, command.line, config) {
                    plugin.on_command(moment, &command, effects);
                }
            });
            end.position = command.cause.position;
        }
        self.ask(&end, |plugin, moment, effects| plugin.after_text(moment, &text, effects));
        self.draft.record_review(comment, given_before);
    }

    fn event(&mut self, event: &Event, live: bool) {
        let draft = &mut self.draft;
        let url = &draft.input.snapshot.opening.url;
        let cause = |text: String| Cause::of_event(event, live, url, text);
        // What a person did after a command that was found late is the last word.
        match &event.what {
            EventKind::Switched { subject, on } => {
                let mut cause =
                    cause(format!("{} {}", if *on { "added" } else { "removed" }, subject.name()));
                if draft.timeline.is_inherited(draft.input, event) {
                    cause.given_for =
                        GivenFor::Revision(draft.journal.revisions.len().saturating_sub(1));
                }
                draft.switched_by_hand(&cause, subject, *on);
                if let Subject::Label(label) = subject {
                    if !on && draft.thread.is_us(&event.actor) {
                        ledger::assume_cancel_behind(draft, &cause, label);
                    }
                    self.label(&LabelChange { label, on: *on, by_hand: true, cause: &cause });
                }
            }
            EventKind::Retargeted if live => {
                let cause = Cause::of_our_own(event.at, url, "retargeted".to_owned());
                self.ask(&cause, |plugin, moment, effects| {
                    plugin.on_retargeted(moment, &cause, effects)
                });
            }
            EventKind::Retitled if live => draft.forget_edits_like(&Edit::Title(String::new())),
            EventKind::MilestoneChanged if live => draft.forget_edits_like(&Edit::Milestone(None)),
            EventKind::Closed | EventKind::Reopened => {
                draft.expected.open = matches!(event.what, EventKind::Reopened);
                if live && !draft.thread.is_us(&event.actor) {
                    draft.forget_edits_like(&Edit::Reopen);
                }
            }
            EventKind::CommentDeleted { author }
                if !ledger::account_for_deletion(draft, author) =>
            {
                let cause = cause("comment deleted before it could be read".to_owned());
                ledger::assume_cancels(draft, &cause.by(author), author);
            }
            _ => {}
        }
    }

    fn settle(&mut self) {
        let steps = || self.plugins.iter().flat_map(|plugin| plugin.settles());
        let (steps, stages): (Vec<_>, BTreeSet<_>) = steps().map(|step| (step, step.0)).unzip();
        for stage in stages {
            let (now, mut effects) = (self.draft.present(), Effects::default());
            let due = steps.iter().filter(|(its_stage, _)| *its_stage == stage);
            due.for_each(|(_, settle)| settle(&now, &mut effects));
            self.apply(effects, true);
        }
    }
}
