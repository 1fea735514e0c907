//! The decision as the notifier and the dashboard show it.

use super::Draft;
use crate::domain::{Branch, Disagreement, LabelDifference, PullState, Subject, ThreadState};

impl Draft<'_> {
    pub(super) fn state(
        &mut self,
        differences: Vec<LabelDifference>,
        disagreements: Vec<Disagreement>,
    ) -> ThreadState {
        let Self { input, journal, expected, findings, .. } = self;
        let snapshot = input.snapshot;
        let logins = |of: fn(&Subject) -> Option<&_>| {
            expected.subjects.iter().filter_map(of).cloned().collect()
        };
        ThreadState {
            repo: snapshot.repo.name.clone(),
            number: snapshot.key.number,
            url: snapshot.opening.url.clone(),
            title: expected.title.clone(),
            author: snapshot.opening.author.login.clone(),
            status: snapshot.status,
            created_at: snapshot.opening.at,
            updated_at: snapshot.updated_at,
            labels: expected.labels().cloned().collect(),
            assignees: logins(Subject::assignee),
            milestone: expected.milestone.clone(),
            differences,
            disagreements,
            pull: snapshot.pull.as_ref().map(|pull| PullState {
                head: pull.head.clone(),
                base_branch: pull.own_base().0.to_owned(),
                base_tip: pull.own_base().1.clone(),
                stack_base: (pull.is_upper_layer())
                    .then(|| Branch { name: pull.base_branch.clone(), tip: pull.base_tip.clone() }),
                draft: pull.draft,
                reviewers: logins(Subject::reviewer),
                checks: expected.checks.clone(),
                lgtm: findings.lgtm.take(),
                approval: findings.approval.take(),
                holders: std::mem::take(&mut findings.holders),
                conflicts: journal.merge.conflicts,
                verdict: findings.verdict.take(),
                pushed_at: journal.revisions.last().map(|revision| revision.pushed_by),
                reviews: journal.reviews.clone().into_iter().collect(),
                first_review_at: journal.first_review_at,
                merged_at: pull.merged.as_ref().map(|(_, at)| *at),
                flaky: journal.flaky.clone(),
            }),
        }
    }
}
