//! Holds what GitHub saw on one pull request against what was asked for.

use std::collections::{BTreeMap, BTreeSet};

use bowsprit::internal::{EffectKind, ThreadView};

/// Every pull request needs both.
pub const OWNERS: [&str; 2] = ["dora", "paul"];
const NOTIFIER: &str = "[APPROVALNOTIFIER]";
const TEST_REPORT: &str = "<!-- test report -->";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Switch {
    Label(String),
    Assignee(String),
}

impl Switch {
    pub fn label(name: &str) -> Self {
        Self::Label(name.to_owned())
    }

    pub fn assignee(login: &str) -> Self {
        Self::Assignee(login.to_owned())
    }
}

#[derive(Default)]
pub struct Expected {
    /// How often each changed. All start off, so an odd count means on.
    flips: BTreeMap<Switch, usize>,
    pub approvers: BTreeSet<&'static str>,
    /// For each command that needs a reply, a word that only its reply holds.
    pub replies: Vec<String>,
    pub reruns: Vec<String>,
    pub pushes: usize,
    pub lgtms: usize,
}

impl Expected {
    pub fn is_on(&self, switch: &Switch) -> bool {
        self.flips.get(switch).is_some_and(|flips| flips % 2 == 1)
    }

    pub fn set(&mut self, switch: Switch, on: bool) {
        if self.is_on(&switch) != on {
            *self.flips.entry(switch).or_default() += 1;
        }
    }
}

#[derive(Debug, Default)]
pub struct Tally {
    pub lost: Vec<String>,
    /// Done more often than asked, which includes never asked.
    pub duplicated: Vec<String>,
}

impl Tally {
    /// `effects` is every write that changed something, so a duplicate counts even once deleted.
    pub fn of(expected: &Expected, view: &ThreadView, effects: &[EffectKind]) -> Self {
        let mut tally = Self::default();
        tally.switches(expected, view, effects);
        tally.reruns(expected, effects);
        tally.comments(expected, view, effects);
        tally.approvals(expected, view);
        tally
    }

    fn at_most(&mut self, allowed: usize, done: usize, what: &str) {
        self.duplicated.extend((allowed..done).map(|_| format!("{what}: {done}, not {allowed}")));
    }

    fn once(&mut self, is_there: bool, done: usize, what: &str) {
        self.lost.extend((!is_there).then(|| format!("{what} is missing")));
        self.at_most(1, done, what);
    }

    /// A bot that is behind may skip a change and its undoing, but can never need more changes.
    fn switches(&mut self, expected: &Expected, view: &ThreadView, effects: &[EffectKind]) {
        let labels = view.labels.iter().cloned().map(Switch::Label);
        let on: BTreeSet<_> =
            labels.chain(view.assignees.iter().cloned().map(Switch::Assignee)).collect();
        let flipped = effects.iter().filter_map(|effect| match effect {
            EffectKind::LabelAdded(it) | EffectKind::LabelRemoved(it) => Some(Switch::label(it)),
            EffectKind::Assigned(it) | EffectKind::Unassigned(it) => Some(Switch::assignee(it)),
            _ => None,
        });
        let flipped: Vec<_> = flipped.collect();
        let all: BTreeSet<_> = expected.flips.keys().chain(&on).chain(&flipped).collect();
        for switch in all {
            let wanted = expected.is_on(switch);
            if on.contains(switch) != wanted {
                self.lost.push(format!("{switch:?} is not {}", if wanted { "on" } else { "off" }));
            }
            let asked = expected.flips.get(switch).copied().unwrap_or_default();
            let done = flipped.iter().filter(|it| *it == switch).count();
            self.at_most(asked, done, &format!("changes of {switch:?}"));
        }
    }

    /// GitHub refuses to rerun what is running, so a repeat shows as a reply nobody asked for.
    fn reruns(&mut self, expected: &Expected, effects: &[EffectKind]) {
        let mut rerun: Vec<_> = (effects.iter())
            .filter_map(|effect| if let EffectKind::Rerun(it) = effect { Some(it) } else { None })
            .collect();
        for name in &expected.reruns {
            let done = rerun.extract_if(.., |it| *it == name).count();
            self.once(done > 0, done, &format!("the rerun of {name}"));
        }
        self.at_most(0, rerun.len(), "other reruns");
    }

    fn comments(&mut self, expected: &Expected, view: &ThreadView, effects: &[EffectKind]) {
        let posted = effects.iter().filter_map(|effect| match effect {
            EffectKind::CommentPosted { body, .. } => Some(body.as_str()),
            _ => None,
        });
        let mut posted: Vec<_> = posted.collect();
        for word in expected.replies.iter().map(String::as_str).chain([NOTIFIER]) {
            let done = posted.extract_if(.., |body| body.contains(word)).count();
            let stands = view.comments.iter().any(|comment| comment.body.contains(word));
            self.once(stands, done, &format!("the comment with {word}"));
        }
        // Whether these are due depends on timing: a push takes off an lgtm that the bot had
        // already put on, or the bot cannot tell that an lgtm followed its push and asks again.
        for (word, occasions) in [("has come off", expected.pushes), ("`/lgtm`: ", expected.lgtms)]
        {
            let said: Vec<_> = posted.extract_if(.., |body| body.contains(word)).collect();
            let distinct = said.iter().collect::<BTreeSet<_>>().len();
            self.at_most(distinct.min(occasions), said.len(), &format!("comments with {word:?}"));
        }
        self.test_reports(expected, view, &mut posted);
        self.duplicated.extend(posted.iter().map(|body| format!("nobody asked for {body:?}")));
    }

    /// A failure is reported only if the bot sees it before its /retest. Every one is retested.
    fn test_reports(&mut self, expected: &Expected, view: &ThreadView, posted: &mut Vec<&str>) {
        let reports: Vec<_> = posted.extract_if(.., |body| body.contains(TEST_REPORT)).collect();
        // Without the hidden marker, which counts the reports.
        let tables = reports.iter().filter_map(|body| body.split(TEST_REPORT).next());
        let distinct = tables.collect::<BTreeSet<_>>().len();
        self.at_most(distinct.min(expected.reruns.len()), reports.len(), "failed-tests comments");
        let is_stale = view.comments.iter().any(|comment| comment.body.contains(TEST_REPORT));
        self.lost.extend(is_stale.then(|| "the failed-tests comment is still up".to_owned()));
    }

    fn approvals(&mut self, expected: &Expected, view: &ThreadView) {
        let notifier = view.comments.iter().find(|comment| comment.body.starts_with(NOTIFIER));
        let Some(notifier) = notifier else { return };
        let names = notifier.body.lines().find(|line| line.contains("approved by:"));
        for owner in OWNERS {
            let is_named = names.is_some_and(|names| names.contains(&format!("[{owner}]")));
            if is_named != expected.approvers.contains(owner) {
                self.lost.push(format!("the notifier is wrong about {owner}"));
            }
        }
    }
}
