//! What the manual says of each history when everything is heard on time. It shares no code with
//! the rules, and knows nothing of webhooks, times or revisions.

use super::step::{Granted, Outcome, Setting, Step};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Lgtm,
    /// Whether it covers `a.go`, and `docs/b.md`.
    Approval(bool, bool),
    ApprovedLabel,
    OkToTest,
    Override {
        sticky: bool,
    },
    CherryPick,
    Backport,
}

#[derive(Clone, Copy, PartialEq)]
enum Who {
    Author,
    Root,
    Docs,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Comment(usize),
    Review(usize),
    Label,
}

#[derive(Clone)]
pub struct Model {
    setting: Setting,
    is_open: bool,
    changes_docs: bool,
    docs_approves_all: bool,
    /// Unless an ok-to-test stands.
    needs_ok_to_test: bool,
    /// What the check's status shows, apart from an override.
    check_passes: Option<bool>,
    grants: Vec<(Kind, Who, Place)>,
    /// Root's, by their comments.
    holds: Vec<Place>,
    comments: Vec<Place>,
    /// Each with whether it has been dismissed.
    reviews: Vec<bool>,
    written: usize,
}

impl Model {
    pub fn new(setting: Setting) -> Self {
        Self {
            setting,
            is_open: true,
            changes_docs: false,
            docs_approves_all: false,
            needs_ok_to_test: setting != Setting::CherryPickNeedsApproved,
            check_passes: None,
            grants: Vec::new(),
            holds: Vec::new(),
            comments: Vec::new(),
            reviews: Vec::new(),
            written: 0,
        }
    }

    /// `adds` is whether a step that switches a label put it on.
    pub fn take(&mut self, step: Step, adds: bool) {
        use Step::*;
        match step {
            Push | PushTwoCommits | PushOtherPath | Rebase => self.push(step),
            Retarget => self.end(|kind, _| {
                matches!(kind, Kind::Lgtm | Kind::CherryPick | Kind::Override { sticky: false })
            }),
            MoveBase => self.docs_approves_all ^= true,
            CloseOrReopen => self.is_open ^= true,
            CheckFails | CheckPasses => {
                self.end(|kind, _| kind == Kind::Override { sticky: false });
                self.check_passes = Some(step == CheckPasses);
            }
            Edit | LoseDatabase => {}
            Delete => {
                let deleted = self.comments.pop();
                self.end_from(|place| Some(place) == deleted);
            }
            Dismiss => {
                let latest = self.reviews.iter().rposition(|is_dismissed| !is_dismissed).unwrap();
                self.reviews[latest] = true;
                self.end_from(|place| matches!(place, Place::Review(index) if index <= latest));
            }
            AuthorAddsLgtmLabel if self.setting == Setting::LabelNotByAuthor => {}
            AuthorAddsLgtmLabel => self.grants.push((Kind::Lgtm, Who::Author, Place::Label)),
            RootAddsOrRemovesApprovedLabel => self.switch(Kind::ApprovedLabel, adds),
            RootAddsOrRemovesCherryPickLabel => self.switch(Kind::CherryPick, adds),
            RootReviewApproves | RootRequestsChanges => self.review(step == RootReviewApproves),
            command => self.comment(command),
        }
    }

    fn push(&mut self, step: Step) {
        let setting = self.setting;
        let keeps_lgtm = setting == Setting::StickyTeam
            || setting == Setting::StoreTreeHash && step == Step::Rebase;
        self.end(|kind, _| match kind {
            Kind::Lgtm => !keeps_lgtm,
            Kind::OkToTest => setting == Setting::OkToTestPerCommit,
            Kind::Override { .. } | Kind::CherryPick => true,
            _ => false,
        });
        self.check_passes = None;
        self.changes_docs ^= step == Step::PushOtherPath;
        let minds_paths = matches!(setting, Setting::CoversSeenFiles | Setting::CoversSeenContent);
        for (kind, ..) in &mut self.grants {
            if let Kind::Approval(a, b) = kind {
                *a &= !(setting == Setting::CoversSeenContent
                    && matches!(step, Step::Push | Step::PushTwoCommits));
                *b &= !(minds_paths && step == Step::PushOtherPath);
            }
        }
    }

    fn comment(&mut self, command: Step) {
        use Step::*;
        self.written += 1;
        let place = Place::Comment(self.written);
        self.comments.push(place);
        let docs_owns_a_path = self.is_open && (self.docs_approves_all || self.changes_docs);
        let docs_reviews = self.setting != Setting::SkipCollaborators || docs_owns_a_path;
        let is_overridden = self.has(|kind| matches!(kind, Kind::Override { .. }));
        self.needs_ok_to_test |=
            command == RootCancelsOkToTest || command == RootSaysOkToTest && self.is_open;
        let lgtm_approves = self.setting == Setting::LgtmActsAsApprove;
        let mut give = |kind, who, may: bool| self.grants.extend(may.then_some((kind, who, place)));
        match command {
            DocsSaysLgtm => {
                give(Kind::Lgtm, Who::Docs, self.is_open && docs_reviews);
                give(Kind::Approval(true, true), Who::Docs, lgtm_approves);
            }
            // Who owns the paths of a closed pull request is not known, and doubt refuses no cancel.
            DocsCancelsLgtm if docs_reviews || !self.is_open => self.end(|kind, who| {
                kind == Kind::Lgtm || matches!(kind, Kind::Approval(..)) && who == Who::Docs
            }),
            RootApproves => give(Kind::Approval(true, true), Who::Root, true),
            RootApprovesDocsOnly => {
                give(Kind::Approval(false, true), Who::Root, self.is_open && self.changes_docs)
            }
            RootCancelsApproval => {
                self.end(|kind, who| matches!(kind, Kind::Approval(..)) && who == Who::Root)
            }
            RootSaysOkToTest => give(Kind::OkToTest, Who::Root, self.is_open),
            RootCancelsOkToTest => self.end(|kind, _| kind == Kind::OkToTest),
            RootOverrides => {
                let is_needed = !is_overridden && self.check_passes != Some(true);
                give(Kind::Override { sticky: false }, Who::Root, self.is_open && is_needed);
            }
            RootOverridesSticky => give(Kind::Override { sticky: true }, Who::Root, self.is_open),
            RootCancelsOverride => self.end(|kind, _| matches!(kind, Kind::Override { .. })),
            RootAsksForBackport => give(Kind::Backport, Who::Root, self.is_open),
            RootHolds => self.holds.push(place),
            RootLiftsHold => self.holds.clear(),
            DocsLiftsAllHolds if self.setting != Setting::OwnedHolds || docs_owns_a_path => {
                self.holds.clear()
            }
            _ => {}
        }
    }

    fn review(&mut self, approves: bool) {
        let place = Place::Review(self.reviews.len());
        self.reviews.push(false);
        let is_lgtm = matches!(self.setting, Setting::ReviewActsAsLgtm | Setting::TwoReviewers);
        if !approves {
            return self.end(|kind, who| match kind {
                Kind::Lgtm => is_lgtm,
                Kind::Approval(..) | Kind::CherryPick => who == Who::Root,
                _ => false,
            });
        }
        self.grants.push((Kind::Approval(true, true), Who::Root, place));
        self.grants.extend((is_lgtm && self.is_open).then_some((Kind::Lgtm, Who::Root, place)));
        let is_trusted = !self.needs_ok_to_test || self.has(|kind| kind == Kind::OkToTest);
        let is_failing = self.check_passes == Some(false)
            && !self.has(|kind| matches!(kind, Kind::Override { .. }));
        if self.is_open && is_trusted && self.holds.is_empty() && !is_failing {
            self.grants.push((Kind::CherryPick, Who::Root, place));
        }
    }

    fn switch(&mut self, kind: Kind, on: bool) {
        match on {
            true => self.grants.push((kind, Who::Root, Place::Label)),
            false => self.end(|other, _| other == kind),
        }
    }

    fn end(&mut self, ends: impl Fn(Kind, Who) -> bool) {
        self.retain(|(kind, who, _)| !ends(kind, who));
    }

    fn end_from(&mut self, ends: impl Fn(Place) -> bool) {
        self.retain(|(.., place)| !ends(place));
    }

    /// An override that ends leaves its check failed.
    fn retain(&mut self, stands: impl Fn((Kind, Who, Place)) -> bool) {
        let is_override = |kind| matches!(kind, Kind::Override { .. });
        let was_overridden = self.shows_override();
        self.grants.retain(|grant| stands(*grant));
        if was_overridden && !self.has(is_override) {
            self.check_passes = Some(false);
        }
    }

    /// A real pass is left as it is.
    fn shows_override(&self) -> bool {
        self.check_passes != Some(true) && self.has(|kind| matches!(kind, Kind::Override { .. }))
    }

    fn has(&self, is_it: impl Fn(Kind) -> bool) -> bool {
        self.grants.iter().any(|(kind, ..)| is_it(*kind))
    }

    pub fn outcome(&self) -> Outcome {
        let any =
            |is_it: &dyn Fn(Kind, Who) -> bool| self.grants.iter().any(|it| is_it(it.0, it.1));
        let owns_a = |who| who == Who::Root || self.docs_approves_all;
        let is_covered = any(&|kind, who| matches!(kind, Kind::Approval(true, _)) && owns_a(who))
            && (!self.changes_docs || self.has(|kind| matches!(kind, Kind::Approval(_, true))));
        let has_lgtm = match self.setting {
            Setting::TwoReviewers => [Who::Root, Who::Docs]
                .iter()
                .all(|it| any(&|kind, who| kind == Kind::Lgtm && who == *it)),
            _ => self.has(|kind| kind == Kind::Lgtm),
        };
        let each = [
            (Granted::Lgtm, has_lgtm),
            (Granted::Approved, is_covered || self.has(|kind| kind == Kind::ApprovedLabel)),
            (Granted::OkToTest, self.has(|kind| kind == Kind::OkToTest)),
            (Granted::Overridden, self.shows_override()),
            (Granted::CherryPickApproved, self.has(|kind| kind == Kind::CherryPick)),
            (Granted::Backport, self.has(|kind| kind == Kind::Backport)),
        ];
        let granted = each.into_iter().filter(|(_, stands)| *stands).map(|(it, _)| it).collect();
        Outcome { granted, is_held: !self.holds.is_empty() }
    }

    /// By a comment that GitHub still shows.
    pub fn is_visibly_held(&self) -> bool {
        self.holds.iter().any(|hold| self.comments.contains(hold))
    }
}
