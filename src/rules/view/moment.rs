//! The thread as it was when something was said or done, as far as that can be known.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use jiff::Timestamp;

use super::Thread;
use crate::domain::{
    Actor, ChangedFile, Checks, Edit, FileContent, GivenFor, GrantKind, Journal, Label, Login,
    MAX_LAG, PathRecord, Position, Revision, Sha, Status, Subject,
};
use crate::owners::{Ownership, Requirement};
use crate::rules::cause::Cause;
use crate::rules::draft::{Draft, Expected};
use crate::rules::ledger::{self, Standing};
use crate::rules::timeline;

/// How many files are read to learn that a base which moved has kept its OWNERS.
const MAX_FILES_COMPARED: usize = 200;

/// Unknown never supports a grant, and never refuses a hold or a cancel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known<T> {
    Is(T),
    Unknown,
}

impl<T> Known<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Known<U> {
        match self {
            Self::Is(value) => Known::Is(change(value)),
            Self::Unknown => Known::Unknown,
        }
    }

    pub fn value(self) -> Option<T> {
        if let Self::Is(value) = self { Some(value) } else { None }
    }

    fn when(is_known: bool, value: impl FnOnce() -> T) -> Self {
        if is_known { Self::Is(value()) } else { Self::Unknown }
    }
}

impl Known<bool> {
    pub fn allows_cancel(self) -> bool {
        self != Self::Is(false)
    }
}

pub struct Moment<'a> {
    thread: &'a Thread<'a>,
    journal: &'a Journal,
    expected: &'a Expected,
    position: Position,
    given_for: GivenFor,
    /// False for history from before the repository was taken over.
    pub live: bool,
}

impl<'a> Deref for Moment<'a> {
    type Target = Thread<'a>;

    fn deref(&self) -> &Thread<'a> {
        self.thread
    }
}

impl<'a> Moment<'a> {
    /// The draft must have got as far as the cause, and no further.
    pub fn of(draft: &'a Draft<'a>, cause: &Cause) -> Self {
        Self {
            thread: draft.thread,
            journal: &draft.journal,
            expected: &draft.expected,
            position: Position { sequence: usize::MAX, ..cause.position },
            given_for: cause.given_for.clone(),
            live: cause.live,
        }
    }

    pub fn is_open(&self) -> bool {
        self.expected.open
    }

    /// By now, whatever it was then. No command can undo that.
    pub fn is_merged(&self) -> bool {
        self.input.snapshot.status == Status::Merged
    }

    /// Then, and not by a merge.
    pub fn is_closed_unmerged(&self) -> bool {
        !self.is_open() && self.merged_at().is_none_or(|merged| self.position.at < merged)
    }

    pub fn was_merged_before_us(&self) -> bool {
        self.merged_at().is_some_and(|merged| merged < self.input.live_from)
    }

    fn merged_at(&self) -> Option<Timestamp> {
        Some(self.input.snapshot.pull.as_ref()?.merged.as_ref()?.1)
    }

    pub fn body(&self) -> &'a str {
        &self.expected.body
    }

    pub fn milestone(&self) -> Option<&'a String> {
        self.expected.milestone.as_ref()
    }

    /// It is dropped if somebody changes the description first.
    pub fn body_edit(&self, to: String) -> Edit {
        Edit::Body { from: self.input.snapshot.opening.body.clone(), to }
    }

    /// As GitHub had them, with the commands so far. For grants, ask [`Self::standing`].
    pub fn labels(&self) -> impl Iterator<Item = &'a Label> + use<'a> {
        self.expected.labels()
    }

    pub fn has_label(&self, label: &Label) -> bool {
        self.expected.has_label(label)
    }

    /// Whether GitHub has it on now, which is all that history can be checked against.
    pub fn still_shows(&self, label: &Label) -> bool {
        self.input.snapshot.subjects.contains(&Subject::Label(label.clone()))
    }

    pub fn is_overruled(&self, label: &Label) -> bool {
        self.journal.was_switched_after(&Subject::Label(label.clone()), self.position.at)
    }

    /// Those given up to this moment, less those that a push or retarget has ended since.
    pub fn standing(&self, kind: GrantKind) -> Standing<'a> {
        Standing::of(self.thread, self.journal, kind, Some(self.position))
    }

    pub fn holders(&self) -> Vec<&'a Actor> {
        ledger::holders(self.journal, Some(self.position))
    }

    /// Every revision that the pull request is known to have had, the present one last.
    pub fn revisions(&self) -> &'a [Revision] {
        &self.journal.revisions
    }

    /// The present revision, if it was surely there already.
    pub fn revision(&self) -> Known<&'a Revision> {
        let revisions = self.revisions();
        let seen = timeline::revision_seen(revisions, self.position.at, &self.given_for);
        match seen.filter(|index| index + 1 == revisions.len()) {
            Some(index) => Known::Is(&revisions[index]),
            None => Known::Unknown,
        }
    }

    /// A bot that had heard of it on time would have read the same.
    pub fn is_read_on_time(&self) -> bool {
        self.input.snapshot.read_at.duration_since(self.position.at) < MAX_LAG
    }

    fn had_present_changes(&self) -> bool {
        let at = self.position.at;
        let may_be_present = |it: &Revision| it.not_before <= Some(at) && it.had_base_at(at);
        let revision = self.revisions().last();
        self.input.changes.is_some()
            && self.is_open()
            && (revision.is_some_and(|it| it.was_there_at(at, None))
                || matches!(self.revision(), Known::Is(_))
                || self.is_read_on_time() && revision.is_some_and(may_be_present))
    }

    pub fn changed_files(&self) -> Known<&'a [ChangedFile]> {
        let files = self.input.changes.map_or(&[][..], |changes| &changes.files);
        Known::when(self.had_present_changes(), || files)
    }

    /// These may have come later, so they serve only to refuse something.
    pub fn latest_changed_paths(&self) -> BTreeSet<&'a str> {
        self.thread.present_paths()
    }

    pub fn ownership(&self) -> Known<&'a [Ownership]> {
        let sources = || self.config.layout.sources(self.thread.present_paths());
        let is_known = self.had_present_changes() && self.base_had_present(sources);
        Known::when(is_known, || self.thread.present_ownership())
    }

    /// Of the base branch, or for an issue the default branch.
    pub fn is_root_approver(&self, login: &Login) -> Known<bool> {
        let (layout, snapshot) = (&self.config.layout, self.input.snapshot);
        let sources = || [layout.owners_file.clone(), layout.aliases_file.clone()];
        let base = snapshot.pull.as_ref().map(|pull| &pull.base_tip);
        let tip = base.or(snapshot.default_branch.as_ref().map(|(_, tip)| tip));
        Known::when(base.is_none() || self.base_had_present(sources), || {
            tip.is_some_and(|tip| self.root_approvers(tip).contains(login))
        })
    }

    pub fn base_tip(&self) -> Known<&'a Sha> {
        let pull = self.input.snapshot.pull.as_ref().filter(|_| self.had_present_base());
        let has_not_moved = |tip: &&Sha| self.input.journal.base_tip.as_ref() == Some(tip);
        let tip = pull.map(|pull| &pull.base_tip);
        tip.filter(|tip| self.is_read_on_time() || has_not_moved(tip))
            .map_or(Known::Unknown, Known::Is)
    }

    pub fn base_branch(&self) -> Known<&'a str> {
        let revision = self.revisions().last().filter(|_| self.had_present_base());
        revision.map_or(Known::Unknown, |it| Known::Is(&it.base_branch))
    }

    fn had_present_base(&self) -> bool {
        self.revisions().last().is_some_and(|revision| revision.had_base_at(self.position.at))
    }

    /// Whether the base had these files as it has them now. It may have been at any commit since
    /// the last look.
    fn base_had_present<Paths: IntoIterator<Item = String>>(
        &self,
        paths: impl Fn() -> Paths,
    ) -> bool {
        if self.base_tip() != Known::Unknown {
            return true;
        }
        let pull = self.input.snapshot.pull.as_ref().filter(|_| self.had_present_base());
        let Some((before, pull)) = self.input.journal.base_tip.as_ref().zip(pull) else {
            return false;
        };
        let since = self.facts.commits(before, &pull.base_tip).iter().map(|commit| &commit.sha);
        let (commits, paths) = (Vec::from_iter(since.chain([before])), Vec::from_iter(paths()));
        let is_same = |(commit, path): (&Sha, &String)| match (
            self.facts.file(commit, path),
            self.facts.file(&pull.base_tip, path),
        ) {
            (Some(FileContent::Bytes(then)), Some(FileContent::Bytes(now))) => then == now,
            (then, now) => then.is_none() && now.is_none(),
        };
        let mut files = commits.iter().flat_map(|commit| paths.iter().map(move |it| (*commit, it)));
        commits.len() * paths.len() <= MAX_FILES_COMPARED && files.all(is_same)
    }

    /// The head's checks, unless a push may have come since. A check whose time is later than this
    /// moment has an unknown state.
    pub fn checks(&self) -> Known<&'a Checks> {
        let checks = self.expected.checks.as_ref();
        self.revision().value().and(checks).map_or(Known::Unknown, Known::Is)
    }

    /// The checks that are known to have reported on the head by this moment, or to be awaited.
    pub fn checks_heard_of(&self) -> impl Iterator<Item = &'a str> {
        let head = self.revisions().last().map(|revision| &revision.head);
        let records = self.journal.check_history.iter();
        let records = records.filter(move |it| Some(&it.head) == head && it.at <= self.position.at);
        records.map(|record| record.name.as_str())
    }

    /// The checks that were seen on the head before, and so are being run again if they are gone.
    pub fn checks_seen(&self) -> &'a BTreeSet<String> {
        &self.journal.ci.seen
    }

    /// The paths that were changed at the last look, and since when.
    pub fn path_records(&self) -> &'a BTreeMap<String, PathRecord> {
        &self.journal.paths
    }

    /// Who may give lgtm, and why.
    pub fn why_reviewer(&self, actor: &Actor) -> Known<Option<&'static str>> {
        if !self.config.skip_collaborators {
            return Known::Is(self.facts.access(actor).map(|_| "they are a collaborator"));
        }
        self.ownership().map(|ownership| {
            let mut owners = ownership.iter().flat_map(|path| [&path.approvers, &path.reviewers]);
            let is_unowned = |path: &Ownership| path.requirement == Requirement::Collaborator;
            let owns = owners.any(|named| named.contains(&actor.login))
                || ownership.iter().any(is_unowned) && self.can_write(actor);
            owns.then_some("they review or approve a changed path")
        })
    }

    pub fn may_override(&self, actor: &Actor) -> Known<bool> {
        let options = &self.config.overrides;
        match self.is_admin(actor)
            || options.allowed_teams.iter().any(|it| self.is_in_team(it, actor))
        {
            false if options.allow_top_level_owners && actor.is_person() => {
                self.is_root_approver(&actor.login)
            }
            is_named => Known::Is(is_named),
        }
    }
}
