//! Whether GitHub would merge a pull request, and its words when it would not.

use std::collections::BTreeMap;

use super::protection::Rules;
use super::{Outcome, Pull, Repo, Review, Site, Thread};
use crate::sim::{MergeMethod, ReviewState};

pub const NOT_MERGEABLE: &str = "Pull Request is not mergeable";

#[derive(Clone, Copy)]
pub struct Candidate<'w> {
    pub site: &'w Site,
    pub repo: &'w Repo,
    pub thread: &'w Thread,
    pub pull: &'w Pull,
}

impl<'w> Candidate<'w> {
    pub fn rules(self) -> &'w Rules {
        self.repo.protection.rules(self.pull.stack.as_ref().map_or(&self.pull.base, |it| &it.base))
    }

    /// Why not even an administrator could merge it.
    pub fn obstacle(self, method: MergeMethod) -> Option<&'static str> {
        if self.thread.closed_at.is_some() || self.pull.conflicts(self.repo) {
            Some(NOT_MERGEABLE)
        } else if self.pull.draft {
            Some("Pull Request is still a draft")
        } else if !self.repo.merge_methods.contains(&method) {
            Some(match method {
                MergeMethod::Merge => "Merge commits are not allowed on this repository.",
                MergeMethod::Squash => "Squash merges are not allowed on this repository.",
                MergeMethod::Rebase => "Rebase merges are not allowed on this repository.",
            })
        } else if self
            .rules()
            .ruleset
            .as_ref()
            .is_some_and(|it| !it.merge_methods.contains(&method))
        {
            Some("This merge method is not allowed by the repository's rules.")
        } else if method == MergeMethod::Rebase && !self.can_be_rebased() {
            Some("This branch can't be rebased")
        } else {
            None
        }
    }

    /// Why the App may not merge it.
    pub fn refusal_to_merge(self, method: MergeMethod) -> Option<String> {
        let queue = || rule_violation("Changes must be made through the merge queue");
        (self.obstacle(method).map(str::to_owned))
            .or_else(|| self.rules().merge_queue.then(queue))
            .or_else(|| self.unmet_rule())
    }

    /// What protection still wants, apart from the merge queue.
    pub fn unmet_rule(self) -> Option<String> {
        let rules = self.rules();
        let classic = self.unmet_reviews().or_else(|| self.unmet_checks(&rules.classic_checks));
        let of_ruleset =
            || self.unmet_checks(&rules.ruleset_checks).or_else(|| self.unmet_ruleset());
        (classic.or_else(|| self.unresolved(rules.resolved_conversations)))
            .or_else(|| of_ruleset().map(|it| rule_violation(&it)))
    }

    fn unresolved(self, matters: bool) -> Option<String> {
        let mut conversations = self.thread.inline_comments();
        (matters && conversations.any(|(_, it)| !self.pull.resolved.contains(&it.id))).then(|| {
            "A conversation must be resolved before this pull request can be merged.".to_owned()
        })
    }

    fn unmet_ruleset(self) -> Option<String> {
        let (ruleset, (approvals, objections)) = (self.rules().ruleset.as_ref()?, self.verdicts());
        let changes = |paths: &[String]| {
            self.pull.files.iter().any(|file| paths.iter().any(|it| file.path.starts_with(it)))
        };
        let has_approved = |slug| {
            let teams = self.site.org_of(self.repo).teams.values();
            let members =
                Vec::from_iter(teams.filter(|it| it.slug == slug).flat_map(|it| &it.members));
            self.opinions()
                .any(|it| it.state() == "approved" && members.contains(&&it.summary.author))
        };
        let lacks_team = (ruleset.required_teams.iter())
            .any(|(slug, paths)| changes(paths) && !has_approved(slug.clone()));
        let broken = ruleset.other_rules.iter().find(|(_, paths)| changes(paths));
        (objections > 0 || approvals < ruleset.required_reviews || lacks_team)
            .then(|| "Waiting on required approvals.".to_owned())
            .or_else(|| self.unresolved(ruleset.require_resolved_conversations))
            .or_else(|| broken.map(|(kind, _)| format!("The {kind} rule is not met.")))
    }

    pub fn can_be_rebased(self) -> bool {
        let (repo, pull) = (self.repo, self.pull);
        let rebase = |tip: &_| repo.git.rebase(*tip, pull.head, &pull.compatible);
        !pull.stated_conflict && repo.branches.get(&pull.base).and_then(rebase).is_some()
    }

    /// GitHub decides nothing on a branch that requires no review.
    pub fn review_decision(self) -> Option<&'static str> {
        let needed = self.rules().reviews;
        (needed > 0).then(|| match self.verdicts() {
            (_, 1..) => "CHANGES_REQUESTED",
            (approvals, _) if approvals >= needed => "APPROVED",
            _ => "REVIEW_REQUIRED",
        })
    }

    pub fn merge_state(self) -> &'static str {
        let mut outcomes = self.repo.checks.outcomes(self.pull.head);
        if self.pull.conflicts(self.repo) {
            "DIRTY"
        } else if self.pull.draft {
            "DRAFT"
        } else if self.must_catch_up() {
            "BEHIND"
        } else if self.unmet_rule().is_some() {
            "BLOCKED"
        } else if outcomes.any(|(_, outcome)| outcome != Outcome::Passed) {
            "UNSTABLE"
        } else {
            "CLEAN"
        }
    }

    /// A merge queue tests on the tip itself.
    fn must_catch_up(self) -> bool {
        let (rules, tip) = (self.rules(), self.repo.branches.get(&self.pull.base));
        (rules.strict && !rules.merge_queue && rules.checks().next().is_some())
            && tip.is_some_and(|tip| !self.repo.git.is_ancestor(*tip, self.pull.head))
    }

    fn unmet_checks(self, required: &[String]) -> Option<String> {
        let is_stale = self.must_catch_up();
        let unmet = required.iter().filter_map(|name| {
            let (checks, head) = (&self.repo.checks, self.pull.head);
            let source = self.repo.protection.sources.get(name);
            let counts = !is_stale && source.is_none_or(|app| checks.has_reported(head, name, app));
            let state = match checks.outcome(head, name).filter(|_| counts) {
                Some(Outcome::Passed) => return None,
                Some(Outcome::Pending) => "pending",
                Some(Outcome::Failed) => "failing",
                None => "expected",
            };
            Some((name, state))
        });
        match &unmet.collect::<Vec<_>>()[..] {
            [] => None,
            [(name, state)] => Some(format!("Required status check \"{name}\" is {state}.")),
            many => Some(format!(
                "{} of {} required status checks have not succeeded.",
                many.len(),
                required.len()
            )),
        }
    }

    fn unmet_reviews(self) -> Option<String> {
        let what = match (self.rules().reviews, self.verdicts()) {
            (0, _) => return None,
            (_, (_, 1)) => "1 review requesting changes".to_owned(),
            (_, (_, count @ 2..)) => format!("{count} reviews requesting changes"),
            (needed, (approvals, _)) if approvals >= needed => return None,
            (1, _) => "At least 1 approving review is required".to_owned(),
            (needed, _) => format!("At least {needed} approving reviews are required"),
        };
        Some(format!("{what} by reviewers with write access."))
    }

    /// How many people with write access last approved, and last asked for changes.
    fn verdicts(self) -> (usize, usize) {
        let count = |state| self.opinions().filter(|it| it.state() == state).count();
        (count("approved"), count("changes_requested"))
    }

    /// The last approval or request for changes of each person with write access.
    pub fn opinions(self) -> impl Iterator<Item = &'w Review> {
        let binding = self.thread.reviews.values().filter(|review| {
            let author = &review.summary.author;
            review.verdict != ReviewState::Commented
                && *author != self.thread.author
                && self.site.can_push(self.repo, &author.login)
        });
        let mut latest = BTreeMap::new();
        latest.extend(binding.map(|review| (review.summary.author.id, review)));
        latest.into_values()
    }
}

pub fn rule_violation(rule: &str) -> String {
    format!("Repository rule violations found\n\n{rule}\n\n")
}
