//! Plays every history up to a length through [`decide`](super::decide), with every subset of its
//! webhooks lost, and holds the outcome against a model of the manual.
//!
//! `BOWSPRIT_HISTORY_LENGTH` is the length for the steps that bear on one kind of grant. Histories
//! of all steps together are one shorter.

mod bot;
mod endings;
mod github;
mod inheritance;
mod model;
mod pull_request;
mod step;
mod timeline;

use self::bot::{Bot, Installation};
use self::github::{GitHub, label_of};
use self::model::Model;
use self::step::Setting::{self, *};
use self::step::Step::{self, *};

const QUICK_LENGTH: usize = 3;

#[rustfmt::skip]
const BY_KIND: &[(&[Setting], &[Step])] = &[
    (&[Defaults, StoreTreeHash, StickyTeam],
     &[DocsSaysLgtm, DocsCancelsLgtm, Push, PushTwoCommits, Rebase, Retarget, CloseOrReopen, Edit, Delete, LoseDatabase]),
    (&[ReviewActsAsLgtm, TwoReviewers, LabelNotByAuthor],
     &[DocsSaysLgtm, AuthorAddsLgtmLabel, RootReviewApproves, RootRequestsChanges, Push, Dismiss, LoseDatabase]),
    (&[SkipCollaborators, LgtmActsAsApprove],
     &[DocsSaysLgtm, DocsCancelsLgtm, PushOtherPath, MoveBase, CloseOrReopen, Delete, LoseDatabase]),
    (&[Defaults],
     &[RootApproves, RootCancelsApproval, RootReviewApproves, RootAddsOrRemovesApprovedLabel, Edit, Delete, Dismiss, LoseDatabase]),
    (&[CoversSeenFiles, CoversSeenContent],
     &[RootApproves, RootApprovesDocsOnly, RootReviewApproves, Push, PushTwoCommits, PushOtherPath, Rebase, Retarget, LoseDatabase]),
    (&[Defaults, OkToTestPerCommit],
     &[RootSaysOkToTest, RootCancelsOkToTest, Push, Retarget, CloseOrReopen, Edit, Delete, LoseDatabase]),
    (&[Defaults],
     &[RootOverrides, RootOverridesSticky, RootCancelsOverride, CheckFails, CheckPasses, Push, Retarget, CloseOrReopen, Delete, LoseDatabase]),
    (&[CherryPickNeedsApproved],
     &[RootReviewApproves, RootRequestsChanges, RootAddsOrRemovesCherryPickLabel, RootHolds, RootLiftsHold, CheckFails, CheckPasses, Push, Retarget, Dismiss, LoseDatabase]),
    (&[Defaults],
     &[RootAsksForBackport, CloseOrReopen, Edit, Delete, LoseDatabase]),
    (&[Defaults, OwnedHolds],
     &[RootHolds, RootLiftsHold, DocsLiftsAllHolds, PushOtherPath, MoveBase, CloseOrReopen, Edit, Delete, LoseDatabase]),
];

#[derive(Clone)]
struct History<'a> {
    installation: &'a Installation,
    setting: Setting,
    /// Each with whether its webhook was lost.
    steps: Vec<(Step, bool)>,
    github: GitHub,
    bot: Bot<'a>,
    model: Model,
}

impl<'a> History<'a> {
    fn opened(installation: &'a Installation, setting: Setting) -> Self {
        let (mut github, webhook) = GitHub::open();
        let mut bot = Bot::start(installation, github.now);
        bot.look(&mut github, webhook);
        Self { installation, setting, steps: Vec::new(), github, bot, model: Model::new(setting) }
    }

    fn then(&self, step: Step, is_lost: bool) -> Option<Self> {
        let mut next = self.clone();
        let webhook = next.github.take(step)?;
        next.steps.push((step, is_lost));
        next.model.take(step, label_of(step).is_some_and(|it| next.github.labels.contains(&it)));
        if step == LoseDatabase {
            next.bot = Bot::start(self.installation, next.github.now);
        }
        if !is_lost {
            next.bot.look(&mut next.github, webhook);
        }
        Some(next)
    }

    /// How many histories start like this one.
    fn check_with_all_that_follow(&self, steps: &[Step], length: usize) -> u64 {
        self.check();
        let choices = steps.iter().filter(|_| self.steps.len() < length);
        let next = choices.flat_map(|step| [false, true].map(|is_lost| self.then(*step, is_lost)));
        1 + next.flatten().map(|next| next.check_with_all_that_follow(steps, length)).sum::<u64>()
    }

    fn check(&self) {
        // A closed pull request's labels are left as they are, and a sweep finds what was lost.
        let end = match (self.github.is_open, self.steps.last()) {
            (false, _) => self.then(CloseOrReopen, false),
            (true, Some((_, true))) => Some(self.swept()),
            _ => None,
        };
        let end = end.as_ref().unwrap_or(self);
        let (got, due) = (end.bot.outcome(&end.github), end.model.outcome());
        let story = || format!("under {:?}, after (step, lost) {:?}", self.setting, end.steps);
        let mut since_first_loss =
            end.steps.iter().skip_while(|(step, is_lost)| !is_lost && *step != LoseDatabase);
        if since_first_loss.all(|(step, _)| step.is_somebodys_word()) {
            // Nothing is in doubt, so nothing may be withheld.
            assert_eq!(got, due, "{}", story());
        }
        assert!(got.granted.is_subset(&due.granted), "{got:?} is more than {due:?} {}", story());
        assert!(got.is_held || !end.model.is_visibly_held(), "a hold is lost {}", story());
    }

    fn swept(&self) -> Self {
        let mut swept = self.clone();
        swept.github.now += jiff::SignedDuration::from_mins(1);
        swept.bot.look(&mut swept.github, Vec::new());
        swept
    }
}

fn length() -> usize {
    std::env::var("BOWSPRIT_HISTORY_LENGTH").map_or(QUICK_LENGTH, |it| it.parse().unwrap())
}

fn check_every_history(settings: &[Setting], steps: &[Step], length: usize) -> u64 {
    let under = |setting: &Setting| {
        let installation = Installation::with(*setting);
        History::opened(&installation, *setting).check_with_all_that_follow(steps, length)
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(settings.iter().map(|it| scope.spawn(move || under(it))));
        threads.into_iter().map(|thread| thread.join().unwrap()).sum()
    })
}

#[test]
fn every_history_of_one_kind_of_grant_agrees_with_the_model() {
    let count: u64 = BY_KIND
        .iter()
        .map(|(settings, steps)| check_every_history(settings, steps, length()))
        .sum();
    println!("{count} histories of up to {} steps", length());
}

#[test]
fn every_history_of_all_steps_agrees_with_the_model() {
    let mut settings: Vec<_> =
        BY_KIND.iter().flat_map(|(settings, _)| *settings).copied().collect();
    let mut steps: Vec<_> = BY_KIND.iter().flat_map(|(_, steps)| *steps).copied().collect();
    settings.sort_by_key(|setting| *setting as usize);
    settings.dedup();
    steps.sort_by_key(|step| *step as usize);
    steps.dedup();
    let count = check_every_history(&settings, &steps, length() - 1);
    println!("{count} histories of up to {} steps", length() - 1);
}
