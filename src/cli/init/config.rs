//! The text of a first config. It is written by hand, since its comments are half of its use.

use std::collections::BTreeSet;

use super::survey::{Habit, Ownership, Survey};
use super::workflows::Workflows;
use crate::terminal::printable;
use crate::yaml;

pub fn write(survey: &Survey) -> String {
    let workflows = &survey.workflows;
    [review(survey), merging(survey.habit), checks(workflows), batches(workflows)].concat()
}

fn review(survey: &Survey) -> String {
    let (for_owners_files, self_approval) = match (survey.ownership, survey.has_lone_approver) {
        (Ownership::OwnersFiles, has_lone_approver) => (
            "- blunderbuss    # requests reviews from the people in OWNERS\n\
             - owners-label   # adds the labels that OWNERS files name\n",
            match has_lone_approver {
                true => "  forbid_self_approval: false     # some files have only one approver\n",
                false => {
                    "  forbid_self_approval: true      # another owner approves an owner's change\n"
                }
            },
        ),
        _ => ("", ""),
    };
    format!(
        "\
# How Bowsprit reviews and merges pull requests here. It counts once it is on the default branch.
# After a change, run: bowsprit check-config --repo-file .github/bowsprit.yaml

plugins:
- lgtm           # /lgtm: a reviewer has read the latest commit
- approve        # /approve: an owner of each changed file agrees to the change
- hold           # /hold keeps a pull request from merging
- assign         # /assign and /cc
- trigger        # /retest, and /ok-to-test for a stranger's pull request
- wip            # a title that starts with WIP keeps it from merging
- verify-owners  # checks changes to CODEOWNERS and OWNERS files
{for_owners_files}
lgtm:
  review_acts_as_lgtm: true       # GitHub's Approve button counts as /lgtm
  exclude_committers: true        # no lgtm from somebody who has a commit in it
  store_tree_hash: true           # a squash or a clean rebase needs no new review
  minimum_reviewers: 1
  label_override: nobody          # adding the label by hand is no review

approve:
{self_approval}  changes_requested_blocks: true  # an owner's \"Request changes\" stands until they approve
  covers: seen_files              # a file that is added later needs a new approval
  label_override: admins          # only an admin can stand in for the owners, by adding the label
"
    )
}

fn merging(habit: Habit) -> String {
    let (method, why) = match habit {
        Habit::Merges => ("merge ", "as in your history; or squash, or rebase"),
        Habit::Squashes => ("squash", "as in your history; or merge, or rebase"),
        Habit::Unclear => ("squash", "or merge, or rebase; GitHub's settings must allow it"),
    };
    format!(
        "
# Merging.
tide:
  merge: true                     # with false, the bot only says what is ready
  merge_method: {method}            # {why}
  status_context: bowsprit        # the status that says what a pull request still needs
  update_branch: true             # test against the latest base before merging
  queries:
  - labels: [lgtm, approved]
    missingLabels:
    - do-not-merge/hold
    - do-not-merge/invalid-owners-file
    - do-not-merge/work-in-progress
"
    )
}

fn checks(workflows: &Workflows) -> String {
    let Workflows { always, by_branch, sometimes, unnamed, .. } = workflows;
    let mut text = "\n  # Every check that starts on a pull request must pass.\n".to_owned();
    if !unnamed.is_empty() {
        let jobs = Vec::from_iter(unnamed.iter().map(printable)).join(", ");
        text += &format!(
            "  # That goes for these jobs too, whose checks are named as they run: {jobs}\n"
        );
    }
    let mut options = String::new();
    if !always.is_empty() {
        options += "    # These run on every pull request, so a merge waits for them to start.\n";
        options += &format!("    required-contexts: {}\n", list(always));
    }
    if !sometimes.is_empty() {
        options += "    # These run only for some paths, branches or events.\n";
        options += &format!("    required-if-present-contexts: {}\n", list(sometimes));
    }
    if !by_branch.is_empty() {
        options += "    # These run on every pull request for that branch.\n    branches:\n";
    }
    for (branch, names) in by_branch {
        options += &format!("      {}: {{required-contexts: {}}}\n", quoted(branch), list(names));
    }
    if !options.is_empty() {
        text += &format!("  context_options:\n{options}");
    }
    text + match !workflows.run_on_batches.is_empty() && !workflows.any_is_unfiltered {
        true => {
            "  allow_no_checks: true           # a change outside your path filters starts no check\n"
        }
        false => {
            "  allow_no_checks: false          # a pull request without any check does not merge\n"
        }
    }
}

fn batches(workflows: &Workflows) -> String {
    let about = "\n  # A batch tests several ready pull requests with one run of CI, and merges them all.\n";
    if workflows.all_run_on_batches() {
        return format!("{about}  batch: {{test_branch: true}}\n");
    }
    let unready = workflows.run_on_batches.iter().filter(|(_, runs)| !**runs);
    let files = Vec::from_iter(unready.map(|(file, _)| printable(file))).join(", ");
    let files = if files.is_empty() { "your test workflows" } else { &files };
    format!(
        "{about}  # To use batches, add `push: {{branches: [\"bowsprit/batch/**\"]}}` under `on` in\n  \
         # {files}, and take the # off the next line.\n  \
         # batch: {{test_branch: true}}\n"
    )
}

fn list(names: &BTreeSet<String>) -> String {
    format!("[{}]", Vec::from_iter(names.iter().map(|name| quoted(name))).join(", "))
}

fn quoted(text: &str) -> String {
    yaml::from_json(&serde_json::Value::from(text).to_string())
}
