//! Holds the standing approvals against the changed paths.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use regex::Regex;

use super::standing::{self, Standing};
use crate::domain::{
    Actor, Approval, Approver, IssueRule, Login, Message, OwnersGroup, PathCoverage, Pull, Subject,
};
use crate::owners::{Ownership, Requirement, smallest_cover};
use crate::rules::turn::Turn;

const EXAMPLES_PER_GROUP: usize = 3;
const NOT_IN_URL_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

pub fn may_approve(turn: &Turn, actor: &Actor, path: &Ownership) -> bool {
    match path.requirement {
        Requirement::Blocked(_) => false,
        Requirement::Admin(_) => turn.is_admin(actor),
        Requirement::Approver | Requirement::Nothing => path.approvers.contains(&actor.login),
    }
}

/// Each glob of `/approve files` must reach a changed path that its author owns.
pub fn check_globs(turn: &Turn, actor: &Actor, globs: &[String]) -> Result<(), Message> {
    let ownership = turn.ownership();
    let owned: Vec<_> = ownership.iter().filter(|path| may_approve(turn, actor, path)).collect();
    let matches_nothing = |glob: &&String| {
        owned.is_empty()
            || !standing::compile(glob)
                .is_ok_and(|glob| owned.iter().any(|path| glob.is_match(&path.path)))
    };
    let unmatched: Vec<_> = globs.iter().filter(matches_nothing).collect();
    if globs.is_empty() || !unmatched.is_empty() {
        return Err(Message::new("approve_files_unmatched").with("globs", unmatched));
    }
    Ok(())
}

pub fn assess(turn: &Turn, pull: &Pull, standing: &Standing) -> (Approval, Vec<PathCoverage>) {
    let ownership = turn.ownership();
    let mut groups: BTreeMap<&str, OwnersGroup> = BTreeMap::new();
    let mut left: Vec<&Ownership> = Vec::new();
    let mut broken = BTreeSet::new();
    let mut paths = Vec::with_capacity(ownership.len());
    for path in ownership.iter() {
        let needs_approval = !matches!(path.requirement, Requirement::Nothing);
        let words = standing.words.iter().filter(|word| {
            needs_approval && word.names(&path.path) && may_approve(turn, &word.actor, path)
        });
        let (current, lapsed): (Vec<_>, Vec<_>) =
            words.partition(|word| word.reaches(turn, &path.path));
        let by: Vec<&Login> = current.iter().map(|word| &word.actor.login).collect();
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
            let group = groups.entry(file).or_insert_with(|| empty_group(turn, pull, file));
            add_to_group(group, path, &by);
            for word in lapsed.iter().filter(|_| by.is_empty()) {
                insert_sorted(&mut group.lapsed, &word.actor.login);
            }
        }
    }

    let issue = issue_rule(turn, standing, &ownership);
    let earned = !ownership.is_empty() && left.is_empty() && issue != IssueRule::Missing;
    let options = &turn.input.config.approve;
    let approver =
        |word: &standing::Word| Approver { login: word.actor.login.clone(), url: word.url.clone() };
    let approval = Approval {
        approved: earned || standing.overridden_by.is_some(),
        overridden_by: standing.overridden_by.clone(),
        approvers: standing.words.iter().map(approver).collect(),
        groups: groups.into_values().collect(),
        suggested: suggest(turn, &left),
        broken: broken.into_iter().cloned().collect(),
        changed_paths: ownership.len(),
        issue,
        command_help_link: options.command_help_link.clone(),
        pr_process_link: options.pr_process_link.clone(),
    };
    (approval, paths)
}

fn empty_group(turn: &Turn, pull: &Pull, file: &str) -> OwnersGroup {
    // By branch, not commit, so that a moving base does not edit the notifier.
    let place = format!("{}/{file}", pull.base_branch);
    OwnersGroup {
        file: file.to_owned(),
        url: format!(
            "{}/blob/{}",
            turn.input.snapshot.repo_url,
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

fn suggest(turn: &Turn, left: &[&Ownership]) -> Vec<Login> {
    let needs: Vec<&BTreeSet<Login>> = left.iter().map(|path| &*path.nearest_approvers).collect();
    let assignees = turn.on.iter().filter_map(Subject::assignee);
    let preferred = assignees.chain([&turn.author().login]).cloned().collect();
    let key = turn.input.snapshot.key;
    let mut suggested = smallest_cover(
        &needs,
        &preferred,
        (key.repo.0 as u64).rotate_left(32) ^ key.number.0 as u64,
    );
    suggested.retain(Login::is_account);
    suggested
}

fn issue_rule(turn: &Turn, standing: &Standing, ownership: &[Ownership]) -> IssueRule {
    let waives = |word: &standing::Word| {
        word.no_issue && ownership.iter().any(|path| may_approve(turn, &word.actor, path))
    };
    if !turn.input.config.approve.issue_required {
        IssueRule::NotRequired
    } else if cites_issue(&turn.body, turn.org()) {
        IssueRule::Cited
    } else if standing.words.iter().any(waives) {
        IssueRule::Waived
    } else {
        IssueRule::Missing
    }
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
