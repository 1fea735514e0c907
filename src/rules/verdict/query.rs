//! What `tide.queries` asks of labels, branch, author, milestone and review.

use std::collections::{BTreeMap, BTreeSet};

use crate::config::TideQuery;
use crate::domain::{
    Blocker, BlockerKind as Kind, GrantKind, Granted, IssueRule, Label, Login, OwnersGroup, Pull,
    Subject, Verdict,
};
use crate::rules::view::Present;

const FILES_NAMED: usize = 3;

/// Prow's convention, for a repository without a query.
pub fn customary(now: &Present) -> TideQuery {
    let kept = [
        (now.findings.lgtm.is_some(), Label::lgtm()),
        (now.findings.approval.is_some(), Label::approved()),
    ];
    let blocks = |label: &&Label| {
        label.has_prefix("do-not-merge")
            || [Label::needs_rebase(), Label::needs_ok_to_test()].contains(label)
    };
    TideQuery {
        labels: kept.into_iter().filter(|it| it.0).map(|it| vec![it.1]).collect(),
        missing_labels: now.labels().filter(blocks).cloned().collect(),
        ..TideQuery::default()
    }
}

pub fn has_all(now: &Present, needs: &[Vec<Label>]) -> bool {
    needs.iter().all(|any| any.iter().any(|label| now.has_label(label)))
}

/// The query that is least work to meet comes first.
pub fn unmet_of_each(now: &Present, pull: &Pull, queries: &[TideQuery]) -> Vec<Vec<Blocker>> {
    let effort = |blocker: &Blocker| match blocker.kind {
        Kind::Branch => 2000,
        Kind::Author => 1000,
        Kind::Milestone => 100,
        Kind::Review => 50,
        _ => 1,
    };
    let mut each: Vec<_> = queries.iter().map(|query| unmet(now, pull, query)).collect();
    each.sort_by_key(|unmet| unmet.iter().map(effort).sum::<u32>());
    each
}

pub fn unmet(now: &Present, pull: &Pull, query: &TideQuery) -> Vec<Blocker> {
    let (base, mut blockers) = (&pull.base_branch, Vec::new());
    let is_included = query.included_branches.is_empty() || query.included_branches.contains(base);
    if !is_included || query.excluded_branches.contains(base) {
        let reason = format!("The bot is not set up to merge into {base}.");
        blockers.push(Blocker::new(
            Kind::Branch,
            base,
            reason,
            "The author changes the base, or the operator changes tide.queries.",
        ));
    }
    if let Some(author) = query.author.as_ref().filter(|it| !is_author(now, it)) {
        let reason = format!("Only pull requests by {author} merge here.");
        blockers.push(Blocker::new(
            Kind::Author,
            author,
            reason,
            "The operator changes tide.queries.",
        ));
    }
    if let Some(title) =
        query.milestone.as_ref().filter(|it| now.expected.milestone.as_ref() != Some(it))
    {
        let blocker = Blocker::new(
            Kind::Milestone,
            title,
            format!("It needs the milestone {title}."),
            "A milestone maintainer sets it.",
        );
        blockers.push(blocker.cleared_by(format!("/milestone {title}")));
    }
    let lacking = query.labels.iter().filter(|any| !has_all(now, std::slice::from_ref(any)));
    blockers.extend(lacking.map(|any| missing(now, any)));
    blockers.extend(
        query
            .missing_labels
            .iter()
            .filter(|label| now.has_label(label))
            .map(|label| forbidden(now, label)),
    );
    if query.review_approved_required && !is_review_approved(now, pull) {
        let reason = "It needs an approving GitHub review.".to_owned();
        blockers.push(Blocker::new(
            Kind::Review,
            "review",
            reason,
            "Somebody with write access approves it on GitHub.",
        ));
    }
    blockers
}

/// With `changes_requested_blocks`, whether or not a query asks for the `approved` label.
pub fn objections(now: &Present) -> impl Iterator<Item = Blocker> {
    let objectors = now.findings.approval.iter().flat_map(|approval| &approval.objectors);
    objectors.map(|owner| {
        let reason = format!("{owner} has requested changes.");
        let remedy = "They approve it, or somebody with write access dismisses their review.";
        Blocker::new(Kind::Review, owner, reason, remedy).awaiting([owner.clone()])
    })
}

fn is_review_approved(now: &Present, pull: &Pull) -> bool {
    pull.merging.as_ref().and_then(|github| github.review_approved).unwrap_or_else(|| {
        // By each reviewer's last word.
        let standing = now.standing(GrantKind::Review);
        let writes = |actor| now.facts.access(actor).is_some_and(|access| access.writes);
        let reviews = standing.grants.iter().filter(|review| writes(&review.by));
        let last: BTreeMap<_, _> = reviews.map(|review| (review.by.id, &review.what)).collect();
        let any = |verdict| last.values().any(|it| **it == Granted::Review(verdict));
        any(Verdict::Approved) && !any(Verdict::ChangesRequested)
    })
}

/// GitHub's search spells an App as `app/slug`.
fn is_author(now: &Present, login: &Login) -> bool {
    let author = now.author;
    author.login == *login
        || login.as_str().strip_prefix("app/").is_some_and(|slug| author.is_app(slug))
}

fn missing(now: &Present, any: &[Label]) -> Blocker {
    let names = any.iter().map(Label::as_str).collect::<Vec<_>>().join(" or ");
    if let (true, Some(givers)) = (any == [Label::lgtm()], &now.findings.lgtm) {
        let reason = match now.config.lgtm.minimum_reviewers {
            ..=1 => "The latest commit needs an lgtm.".to_owned(),
            needed => format!(
                "The latest commit has {} of the {needed} lgtms that it needs.",
                givers.len()
            ),
        };
        let asked = now
            .expected
            .subjects
            .iter()
            .filter_map(|subject| subject.reviewer().or(Subject::assignee(subject)));
        let asked: BTreeSet<_> =
            asked.filter(|it| **it != now.author.login && !givers.contains(it)).cloned().collect();
        return Blocker::new(
            Kind::Lgtm,
            names,
            reason,
            "A reviewer other than the author gives it.",
        )
        .cleared_by("/lgtm")
        .awaiting(asked);
    }
    if let (true, Some(approval)) = (any == [Label::approved()], &now.findings.approval) {
        let groups = || approval.groups.iter().filter(|group| !group.covered);
        let mut left: Vec<_> = groups().map(OwnersGroup::whose_approval).collect();
        left.dedup();
        let more = left
            .len()
            .checked_sub(FILES_NAMED)
            .filter(|more| *more > 0)
            .map(|more| format!(" and {more} more"));
        let (reason, remedy, command) = match approval.broken.first() {
            Some(broken) => (
                format!("{} cannot be read.", broken.file),
                "Somebody repairs it on the base branch.",
                None,
            ),
            None if approval.changed_paths == 0 => {
                ("No file is changed.".to_owned(), "The author pushes a change.", None)
            }
            None if !approval.objectors.is_empty()
                && (approval.overridden_by.is_some()
                    || left.is_empty() && approval.issue != IssueRule::Missing) =>
            {
                let reason = "It is not approved while an owner asks for changes.".to_owned();
                (reason, "That request is settled.", None)
            }
            None if groups().any(|group| group.lacks_file) => (
                "No CODEOWNERS or OWNERS file says who may approve it.".to_owned(),
                "A maintainer adds one to the base branch.",
                None,
            ),
            None if groups().any(|group| group.unowned || group.only_author) => (
                "A changed path has no owner who could approve this.".to_owned(),
                "A maintainer gives that path another owner on the base branch.",
                None,
            ),
            None if left.is_empty() => (
                "It cites no issue.".to_owned(),
                "The author cites one, or an approver waives that.",
                Some("/approve no-issue"),
            ),
            None => {
                let files = left[..left.len().min(FILES_NAMED)].join(" and from ")
                    + &more.unwrap_or_default();
                (
                    format!("It needs approval from {files}."),
                    "An approver of each changed path gives it.",
                    Some("/approve"),
                )
            }
        };
        return Blocker {
            command: command.map(String::from),
            ..Blocker::new(Kind::Approval, names, reason, remedy)
        }
        .awaiting(approval.suggested.clone());
    }
    Blocker::new(
        Kind::MissingLabel,
        &names,
        format!("It needs the label {names}."),
        "Somebody with triage access adds it.",
    )
}

fn forbidden(now: &Present, label: &Label) -> Blocker {
    if *label == Label::hold() {
        let remedy = if now.config.hold.owned {
            "Each holder lifts their hold."
        } else {
            "Anyone can lift the hold."
        };
        return Blocker::new(Kind::Hold, label, "It is on hold.".to_owned(), remedy)
            .cleared_by("/hold cancel")
            .awaiting(now.findings.holders.clone());
    }
    let name = label.as_str().to_ascii_lowercase();
    let (remedy, command, is_for_author) = match name.trim_start_matches("do-not-merge/") {
        "work-in-progress" => ("The author takes WIP off the title, and leaves draft.", None, true),
        "release-note-label-needed" => (
            "The author adds a release note, or says that it needs none.",
            Some("/release-note-none"),
            true,
        ),
        "needs-rebase" | "contains-merge-commits" => ("The author rebases it.", None, true),
        "invalid-commit-message" | "invalid-owners-file" | "blocked-paths" | "dco-signoff: no" => {
            ("The author does what the bot's comment asks.", None, true)
        }
        "cherry-pick-not-approved" => ("A release manager adds cherry-pick-approved.", None, false),
        "needs-ok-to-test" => {
            ("A maintainer reads the change, and lets its tests run.", Some("/ok-to-test"), false)
        }
        "needs-triage" => ("A member accepts it.", Some("/triage accepted"), false),
        "needs-kind" => ("Anyone adds a kind label.", Some("/kind NAME"), true),
        "needs-sig" => ("Anyone adds a sig label.", Some("/sig NAME"), true),
        "needs-priority" => ("Anyone adds a priority label.", Some("/priority NAME"), false),
        _ => ("Somebody with triage access removes the label.", None, false),
    };
    let blocker = Blocker::new(Kind::ForbiddenLabel, label, meaning(label, &name), remedy);
    Blocker { command: command.map(String::from), ..blocker }
        .awaiting(is_for_author.then(|| now.author.login.clone()))
}

/// What a label that blocks a merge says about the pull request. `name` is in lower case.
fn meaning(label: &Label, name: &str) -> String {
    let known = match name.trim_start_matches("do-not-merge/") {
        "work-in-progress" => "It is marked as work in progress.",
        "release-note-label-needed" => "It needs a release note.",
        "needs-rebase" => "It needs a rebase.",
        "contains-merge-commits" => "It has a merge commit.",
        "invalid-commit-message" => "Its title or a commit message must change.",
        "invalid-owners-file" => "Its change to the owners is not valid.",
        "blocked-paths" => "It changes protected paths.",
        "dco-signoff: no" => "A commit is not signed off.",
        "cherry-pick-not-approved" => "It is not approved for this release branch.",
        "needs-ok-to-test" => "Its tests need permission to run.",
        "needs-triage" => "It has not been triaged.",
        "needs-kind" => "It needs a kind label.",
        "needs-sig" => "It needs a sig label.",
        "needs-priority" => "It needs a priority label.",
        _ => return format!("The label {label} blocks it."),
    };
    known.to_owned()
}
