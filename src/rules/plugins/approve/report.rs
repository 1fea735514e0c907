//! What the notifier and the dashboard are told about approval.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::coverage::{Coverage, bars_author, may_approve, needs_approval};
use super::needs::merge_needs;
use super::objections::objectors;
use crate::domain::{
    Approval, Approver, GrantKind, Login, OwnersGroup, PathCoverage, Pull, Subject,
};
use crate::owners::{DecidedBy, Ownership, Requirement, smallest_cover};
use crate::rules::view::Present;

const EXAMPLES_PER_GROUP: usize = 3;
const NOT_IN_URL_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

type People = Arc<BTreeSet<Login>>;

/// Takes the author out of sets of approvers. Thousands of paths share a few sets, and still do.
struct Others<'a> {
    author: &'a Login,
    known: HashMap<*const BTreeSet<Login>, People>,
}

impl Others<'_> {
    fn among(&mut self, people: &People) -> People {
        let others = self.known.entry(Arc::as_ptr(people)).or_insert_with(|| {
            let mut others = Arc::clone(people);
            if others.contains(self.author) {
                Arc::make_mut(&mut others).remove(self.author);
            }
            others
        });
        Arc::clone(others)
    }
}

pub fn of(now: &Present, pull: &Pull, coverage: &Coverage) -> (Approval, Vec<PathCoverage>) {
    let ownership = now.ownership();
    let mut others = Others { author: &now.author.login, known: HashMap::new() };
    let (mut groups, mut broken) = (BTreeMap::new(), BTreeSet::new());
    let (mut paths, mut to_ask) = (Vec::with_capacity(ownership.len()), Vec::new());
    for path in ownership {
        let (current, lapsed) = coverage.approvers_of(path);
        let [approvers, nearest_approvers] = [&path.approvers, &path.nearest_approvers]
            .map(|all| if bars_author(now, path) { others.among(all) } else { Arc::clone(all) });
        let covered = PathCoverage {
            path: path.path.clone(),
            needs_approval: needs_approval(path),
            approved_by: current.iter().map(|it| it.actor.login.clone()).collect(),
            approvers,
            nearest_approvers,
            code_owners: path.code_owners().cloned(),
        };
        if let Requirement::Admin(file) | Requirement::Blocked(file) = &path.requirement {
            broken.insert(file);
        }
        if let Some(file) = &path.listed_under {
            let line = path.code_owners().map(|line| line.number);
            let group =
                groups.entry((file, line)).or_insert_with(|| empty_group(now, pull, file, path));
            add_to_group(group, path, &covered);
            for it in lapsed.iter().filter(|_| current.is_empty()) {
                insert_sorted(&mut group.lapsed, &it.actor.login);
            }
        }
        if covered.needs_approval && current.is_empty() {
            let choices = [others.among(&path.nearest_approvers), others.among(&path.approvers)];
            let somebody_else = choices.into_iter().find(|people| !people.is_empty());
            to_ask.push(somebody_else.unwrap_or_else(|| Arc::clone(&covered.approvers)));
        }
        paths.push(covered);
    }
    // A tool that keeps one entry for each file then sees CODEOWNERS as done only once it is.
    let mut groups: Vec<OwnersGroup> = groups.into_values().collect();
    groups.sort_by(|a, b| (&a.file, !a.covered).cmp(&(&b.file, !b.covered)));

    let issue = coverage.issue_rule(&now.expected.body);
    let by_hand =
        now.standing(GrantKind::ApprovedLabel).grants.last().map(|it| it.by.login.clone());
    let objectors = objectors(now, ownership, |kind| now.standing(kind));
    let is_given = coverage.is_earned(!to_ask.is_empty(), issue) || by_hand.is_some();
    let options = &now.config.approve;
    let approval = Approval {
        approved: is_given && objectors.is_empty(),
        overridden_by: by_hand,
        approvers: approvers(now, coverage),
        groups,
        suggested: suggest(now, &to_ask),
        broken: broken.into_iter().cloned().collect(),
        changed_paths: ownership.len(),
        issue,
        command_help_link: options.command_help_link.clone(),
        pr_process_link: options.pr_process_link.clone(),
        objectors,
        needs: merge_needs(now, pull),
    };
    (approval, paths)
}

fn approvers(now: &Present, coverage: &Coverage) -> Vec<Approver> {
    let ownership = now.ownership();
    // Only OWNERS files know of an approval that an author gives without a word.
    let has_no_owners_file =
        !ownership.is_empty() && ownership.iter().all(|path| path.code_owners().is_some());
    let listed = coverage.approvers.iter().filter(|it| !(has_no_owners_file && it.is_implied()));
    let approver = |it: &super::approvers::Approver| Approver {
        login: it.actor.login.clone(),
        url: it.url.clone(),
        covers_nothing: !ownership.iter().any(|path| may_approve(now, &it.actor, path)),
        is_author: it.actor == *now.author,
    };
    listed.map(approver).collect()
}

fn empty_group(now: &Present, pull: &Pull, file: &str, path: &Ownership) -> OwnersGroup {
    // By branch, not commit, so that a moving base does not edit the notifier.
    let place = format!("{}/{file}", pull.base_branch);
    let place = utf8_percent_encode(&place, NOT_IN_URL_PATH);
    let line = path.code_owners().and_then(|line| line.number).map(|line| format!("#L{line}"));
    OwnersGroup {
        file: file.to_owned(),
        url: format!("{}/blob/{place}{}", now.snapshot.repo_url, line.unwrap_or_default()),
        covered: true,
        covered_by: Vec::new(),
        paths: 0,
        paths_left: 0,
        examples_left: Vec::new(),
        unowned: false,
        lapsed: Vec::new(),
        code_owners: path.code_owners().cloned(),
        open_to_all: path.requirement == Requirement::Collaborator,
        only_author: false,
        lacks_file: false,
    }
}

fn insert_sorted(logins: &mut Vec<Login>, login: &Login) {
    if let Err(place) = logins.binary_search(login) {
        logins.insert(place, login.clone());
    }
}

fn add_to_group(group: &mut OwnersGroup, path: &Ownership, covered: &PathCoverage) {
    group.paths += 1;
    for login in &covered.approved_by {
        insert_sorted(&mut group.covered_by, login);
    }
    if covered.approved_by.is_empty() {
        let needs_an_approver = path.requirement == Requirement::Approver;
        group.covered = false;
        group.paths_left += 1;
        group.unowned |= needs_an_approver && path.approvers.is_empty();
        group.only_author |= !path.approvers.is_empty() && covered.approvers.is_empty();
        group.lacks_file |= needs_an_approver && matches!(path.decided_by, DecidedBy::NoFile);
        if group.examples_left.len() < EXAMPLES_PER_GROUP {
            group.examples_left.push(path.path.clone());
        }
    }
}

fn suggest(now: &Present, to_ask: &[People]) -> Vec<Login> {
    let needs: Vec<&BTreeSet<Login>> = to_ask.iter().map(|people| &**people).collect();
    let assignees = now.expected.subjects.iter().filter_map(Subject::assignee);
    let key = now.snapshot.key;
    let mut suggested = smallest_cover(
        &needs,
        &assignees.cloned().collect(),
        (key.repo.0 as u64).rotate_left(32) ^ key.number.0 as u64,
    );
    suggested.retain(Login::is_account);
    suggested
}
