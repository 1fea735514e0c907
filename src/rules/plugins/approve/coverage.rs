//! Holds the standing approvals against the changed paths.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::approvers::{self, Approver};
use super::seen::SeenPaths;
use crate::domain::{
    self, Actor, Approval, GrantKind, IssueRule, Login, Message, OwnersGroup, PathCoverage, Pull,
    Revision, Subject,
};
use crate::owners::{Ownership, Requirement, smallest_cover};
use crate::rules::ledger::Standing;
use crate::rules::view::{Known, Moment, Present, Thread};

const EXAMPLES_PER_GROUP: usize = 3;
const NOT_IN_URL_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

pub fn may_approve(thread: &Thread, actor: &Actor, path: &Ownership) -> bool {
    match path.requirement {
        Requirement::Blocked(_) => false,
        Requirement::Admin(_) => thread.is_admin(actor),
        Requirement::Approver | Requirement::Nothing => path.approvers.contains(&actor.login),
    }
}

/// Each glob of `/approve files` must reach a changed path that its author owns.
pub fn check_globs(moment: &Moment, actor: &Actor, globs: &[String]) -> Known<Result<(), Message>> {
    moment.ownership().map(|ownership| {
        let owned: Vec<_> =
            ownership.iter().filter(|path| may_approve(moment, actor, path)).collect();
        let matches_nothing = |glob: &&String| {
            owned.is_empty()
                || !approvers::compile(glob)
                    .is_ok_and(|glob| owned.iter().any(|it| glob.is_match(&it.path)))
        };
        let unmatched: Vec<_> = globs.iter().filter(matches_nothing).collect();
        match globs.is_empty() || !unmatched.is_empty() {
            true => Err(Message::new("approve_files_unmatched").with("globs", unmatched)),
            false => Ok(()),
        }
    })
}

pub struct Coverage<'a> {
    thread: &'a Thread<'a>,
    ownership: &'a [Ownership],
    approvers: Vec<Approver>,
    seen: &'a SeenPaths,
}

impl<'a> Coverage<'a> {
    pub fn of(
        thread: &'a Thread,
        ownership: &'a [Ownership],
        standing: &Standing,
        revisions: &[Revision],
        seen: &'a SeenPaths,
    ) -> Self {
        Self { thread, ownership, approvers: Approver::all(thread, standing, revisions), seen }
    }

    /// The path's own approvers who have approved it: those who cover it, and those who came too early.
    fn approvers_of(&self, path: &Ownership) -> (Vec<&Approver>, Vec<&Approver>) {
        let approvers = self.approvers.iter().filter(|it| {
            needs_approval(path)
                && it.names(&path.path)
                && may_approve(self.thread, &it.actor, path)
        });
        approvers.partition(|approver| approver.covers(&path.path, self.seen))
    }

    pub fn is_complete(&self, body: &str) -> bool {
        let is_left = |path| needs_approval(path) && self.approvers_of(path).0.is_empty();
        self.is_earned(self.ownership.iter().any(is_left), self.issue_rule(body))
    }

    fn is_earned(&self, is_any_path_left: bool, issue: IssueRule) -> bool {
        !self.ownership.is_empty() && !is_any_path_left && issue != IssueRule::Missing
    }

    fn issue_rule(&self, body: &str) -> IssueRule {
        let waives = |it: &Approver| {
            it.no_issue
                && self.ownership.iter().any(|path| may_approve(self.thread, &it.actor, path))
        };
        if !self.thread.config.approve.issue_required {
            IssueRule::NotRequired
        } else if cites_issue(body, self.thread.org()) {
            IssueRule::Cited
        } else if self.approvers.iter().any(waives) {
            IssueRule::Waived
        } else {
            IssueRule::Missing
        }
    }

    pub fn report(&self, now: &Present, pull: &Pull) -> (Approval, Vec<PathCoverage>) {
        let ownership = self.ownership;
        let mut groups: BTreeMap<&str, OwnersGroup> = BTreeMap::new();
        let mut left: Vec<&Ownership> = Vec::new();
        let mut broken = BTreeSet::new();
        let mut paths = Vec::with_capacity(ownership.len());
        for path in ownership {
            let (needs_approval, (current, lapsed)) =
                (needs_approval(path), self.approvers_of(path));
            let by: Vec<&Login> = current.iter().map(|it| &it.actor.login).collect();
            paths.push(PathCoverage {
                path: path.path.clone(),
                needs_approval,
                approved_by: by.iter().copied().cloned().collect(),
                approvers: path.approvers.clone(),
                nearest_approvers: path.nearest_approvers.clone(),
            });
            if !needs_approval {
                continue;
            }
            if by.is_empty() {
                left.push(path);
            }
            if let Requirement::Admin(file) | Requirement::Blocked(file) = &path.requirement {
                broken.insert(file);
            }
            if let Some(file) = &path.listed_under {
                let group = groups.entry(file).or_insert_with(|| empty_group(now, pull, file));
                add_to_group(group, path, &by);
                for it in lapsed.iter().filter(|_| by.is_empty()) {
                    insert_sorted(&mut group.lapsed, &it.actor.login);
                }
            }
        }

        let issue = self.issue_rule(&now.expected.body);
        let by_hand =
            now.standing(GrantKind::ApprovedLabel).grants.last().map(|it| it.by.login.clone());
        let options = &now.config.approve;
        let approver =
            |it: &Approver| domain::Approver { login: it.actor.login.clone(), url: it.url.clone() };
        let approval = Approval {
            approved: self.is_earned(!left.is_empty(), issue) || by_hand.is_some(),
            overridden_by: by_hand,
            approvers: self.approvers.iter().map(approver).collect(),
            groups: groups.into_values().collect(),
            suggested: suggest(now, &left),
            broken: broken.into_iter().cloned().collect(),
            changed_paths: ownership.len(),
            issue,
            command_help_link: options.command_help_link.clone(),
            pr_process_link: options.pr_process_link.clone(),
        };
        (approval, paths)
    }
}

fn needs_approval(path: &Ownership) -> bool {
    !matches!(path.requirement, Requirement::Nothing)
}

fn empty_group(now: &Present, pull: &Pull, file: &str) -> OwnersGroup {
    // By branch, not commit, so that a moving base does not edit the notifier.
    let place = format!("{}/{file}", pull.base_branch);
    OwnersGroup {
        file: file.to_owned(),
        url: format!(
            "{}/blob/{}",
            now.snapshot.repo_url,
            utf8_percent_encode(&place, NOT_IN_URL_PATH)
        ),
        covered: true,
        covered_by: Vec::new(),
        paths: 0,
        paths_left: 0,
        examples_left: Vec::new(),
        unowned: false,
        lapsed: Vec::new(),
    }
}

fn insert_sorted(logins: &mut Vec<Login>, login: &Login) {
    if let Err(place) = logins.binary_search(login) {
        logins.insert(place, login.clone());
    }
}

fn add_to_group(group: &mut OwnersGroup, path: &Ownership, covered_by: &[&Login]) {
    group.paths += 1;
    for login in covered_by {
        insert_sorted(&mut group.covered_by, login);
    }
    if covered_by.is_empty() {
        group.covered = false;
        group.paths_left += 1;
        group.unowned |=
            matches!(path.requirement, Requirement::Approver) && path.approvers.is_empty();
        if group.examples_left.len() < EXAMPLES_PER_GROUP {
            group.examples_left.push(path.path.clone());
        }
    }
}

fn suggest(now: &Present, left: &[&Ownership]) -> Vec<Login> {
    let needs: Vec<&BTreeSet<Login>> = left.iter().map(|path| &*path.nearest_approvers).collect();
    let assignees = now.expected.subjects.iter().filter_map(Subject::assignee);
    let preferred = assignees.chain([&now.author.login]).cloned().collect();
    let key = now.snapshot.key;
    let mut suggested = smallest_cover(
        &needs,
        &preferred,
        (key.repo.0 as u64).rotate_left(32) ^ key.number.0 as u64,
    );
    suggested.retain(Login::is_account);
    suggested
}

fn cites_issue(body: &str, org: &str) -> bool {
    static CITATION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:#|([A-Za-z0-9_-]+)/[A-Za-z0-9_.-]+/issues/)0*[1-9]")
            .expect("a fixed pattern")
    });
    CITATION
        .captures_iter(body)
        .any(|found| found.get(1).is_none_or(|owner| owner.as_str().eq_ignore_ascii_case(org)))
}

#[cfg(test)]
mod tests {
    use super::cites_issue;

    #[test]
    fn an_issue_is_cited_by_number_or_by_a_url_in_the_org() {
        assert!(cites_issue("Fixes #12", "acme"));
        assert!(cites_issue("See https://github.com/Acme/gears/issues/3", "acme"));
        assert!(!cites_issue("See https://github.com/not-acme/gears/issues/3", "acme"));
        assert!(!cites_issue("# Heading\nFixes #", "acme"));
    }
}
