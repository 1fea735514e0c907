//! The rules that hold in one repository, where the manual can only list the choices.

use crate::config::{Covers, RepoConfig};

/// Each method gives nothing where the manual's words hold everywhere.
pub struct Here<'a> {
    pub org: &'a str,
    pub config: &'a RepoConfig,
}

/// The parts whose condition holds.
fn holding<const N: usize>(parts: [(bool, &str); N]) -> Vec<String> {
    parts.into_iter().filter(|(holds, _)| *holds).map(|(_, part)| part.to_owned()).collect()
}

impl Here<'_> {
    fn team(&self, slug: &str) -> String {
        format!("the team {}/{slug}", self.org)
    }

    fn members(&self) -> String {
        format!("members of {}", self.org)
    }

    fn trusted(&self) -> String {
        let trigger = &self.config.trigger;
        let mut people = vec![self.members()];
        people.extend(trigger.trusted_org.iter().map(|org| format!("members of {org}")));
        people.extend(holding([(!trigger.only_org_members, "collaborators")]));
        people.join(" and ")
    }

    pub fn who(&self, name: &str) -> Option<String> {
        let config = self.config;
        let reviewers = match config.skip_collaborators {
            true => "reviewers and approvers of a changed path",
            false => "collaborators",
        };
        let who = match name {
            "lgtm" => format!("{reviewers}, other than the author, who may only cancel"),
            "remove-lgtm" => format!("the author, and {reviewers}"),
            "hold" if config.hold.owned => "anyone may hold, and lift their own hold".to_owned(),
            "unhold" | "remove-hold" if config.hold.owned => {
                "each holder, for their own hold".to_owned()
            }
            "unhold" | "remove-hold" => "anyone".to_owned(),
            "cherry-pick" | "cherrypick" if config.cherrypicker.allow_all => "anyone".to_owned(),
            "cherry-pick" | "cherrypick" => self.members(),
            "triage" => format!("anyone, but only {} may add `triage/accepted`", self.members()),
            "milestone" | "status" => match &config.milestone_team {
                Some(team) => self.team(&team.slug),
                None => "nobody, as no team has been named for it here".to_owned(),
            },
            "override" | "override-sticky" | "override-cancel" => {
                let options = &config.overrides;
                let mut people = holding([
                    (true, "the repository's admins"),
                    (options.allow_top_level_owners, "the approvers of its root directory"),
                ]);
                people.extend(options.allowed_teams.iter().map(|slug| self.team(slug)));
                people.join(", and ")
            }
            "ok-to-test" if config.trigger.ignore_ok_to_test => {
                "nobody, as it is turned off here".to_owned()
            }
            "ok-to-test" | "retitle" => self.trusted(),
            "skip" => format!("the author, {}", self.trusted()),
            "test" | "retest" | "retest-required" | "test-manual-required" => {
                let vouched =
                    if config.trigger.ignore_ok_to_test { "" } else { ", or after `/ok-to-test`" };
                format!("{}; anyone if the author is one of them{vouched}", self.trusted())
            }
            _ => return None,
        };
        Some(who[..1].to_uppercase() + &who[1..])
    }

    pub fn summary(&self, name: &str) -> Option<String> {
        let summary = match name {
            "label" => "Adds a label that has no command of its own.",
            "remove-label" => "Removes a label that has no command of its own.",
            "override" => {
                "Passes checks on the latest commit until they report again. A job that the bot starts is run again if the base moves."
            }
            "auto-cc" => "Requests reviews from the owners of the changed paths.",
            _ => return None,
        };
        Some(summary.to_owned())
    }

    pub fn about(&self, plugin: &str) -> Option<String> {
        let config = self.config;
        let sentences = match plugin {
            "approve" => self.about_approve(),
            "lgtm" => self.about_lgtm(),
            "label" => self.about_labels(),
            "hold" => holding([
                (true, "Keeps the `do-not-merge/hold` label."),
                (!config.hold.owned, "Anyone may lift every hold."),
                (
                    config.hold.owned,
                    "Each hold is lifted by its holder. An admin, or an approver of a changed path, may lift them all with `/hold cancel all`.",
                ),
            ]),
            "trigger" => holding([
                (
                    true,
                    "Runs the tests of pull requests that are trusted, and lists those that fail in a comment.",
                ),
                (
                    config.trigger.ok_to_test_per_commit,
                    "An outsider's pull request needs `/ok-to-test` again after each push.",
                ),
            ]),
            "cherrypicker" => vec![format!(
                "Opens backports. A label `{}BRANCH` asks for one too.",
                config.cherrypicker.label_prefix
            )],
            "needs-rebase" => holding([(
                true,
                "Keeps `needs-rebase` on while a pull request conflicts with its base.",
            )]),
            "require-matching-label" => {
                Vec::from_iter(config.require_matching_label.iter().map(|rule| {
                    let on = holding([(rule.prs, "pull requests"), (rule.issues, "issues")])
                        .join(" and ");
                    format!(
                        "Keeps `{}` on {on} with no label that matches `{}`.",
                        rule.missing_label,
                        rule.regexp.as_str()
                    )
                }))
            }
            "milestoneapplier" => {
                let each = config.milestone_applier.iter();
                let each = each.map(|(branch, title)| format!("For `{branch}` that is `{title}`."));
                holding([(true, "Gives a pull request the milestone of its base branch.")])
                    .into_iter()
                    .chain(each)
                    .collect()
            }
            "tide" => {
                let merges = config.tide.as_ref().is_some_and(|tide| tide.merge);
                holding([
                    (merges, "Merges a pull request once nothing blocks it."),
                    (
                        !merges,
                        "Says whether anything blocks a pull request, and leaves the merge to people.",
                    ),
                    (
                        true,
                        "`Depends-on: #12` in a description makes it wait for that pull request.",
                    ),
                ])
            }
            _ => Vec::new(),
        };
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn about_approve(&self) -> Vec<String> {
        let options = &self.config.approve;
        holding([
            (true, "Every changed path needs the approval of one of its owners."),
            (
                !options.require_self_approval && !options.forbid_self_approval,
                "An author approves the paths that they own without a word.",
            ),
            (!options.ignore_review_state, "An approving review on GitHub counts as `/approve`."),
            (options.forbid_self_approval, "An author's own approval never counts."),
            (
                options.changes_requested_blocks,
                "An owner's request for changes stands until they approve or it is dismissed.",
            ),
            (options.lgtm_acts_as_approve, "`/lgtm` counts as `/approve`."),
            (
                options.issue_required,
                "The description must cite an issue, unless an owner waives that.",
            ),
            (options.covers == Covers::Everything, "An approval lasts through pushes."),
            (
                options.covers == Covers::SeenFiles,
                "A path that is added later needs a new approval.",
            ),
            (
                options.covers == Covers::SeenContent,
                "A path that is added or changed later needs a new approval.",
            ),
        ])
    }

    fn about_lgtm(&self) -> Vec<String> {
        let options = &self.config.lgtm;
        let mut sentences = holding([
            (
                true,
                "An lgtm, short for \"looks good to me\", is a reviewer's word on one commit and base branch.",
            ),
            (
                options.minimum_reviewers > 1,
                &format!("It takes {} reviewers.", options.minimum_reviewers),
            ),
            (
                options.exclude_committers,
                "Nobody who has a commit in the pull request can give it.",
            ),
            (options.review_acts_as_lgtm, "An approving review on GitHub counts as `/lgtm`."),
            (!options.store_tree_hash, "A push ends it."),
            (options.store_tree_hash, "A push ends it, unless the change stays the same."),
        ]);
        let sticky = options.trusted_team_for_sticky_lgtm.iter();
        sentences.extend(
            sticky.map(|slug| format!("No push ends it for an author in {}.", self.team(slug))),
        );
        sentences
    }

    fn about_labels(&self) -> Vec<String> {
        let kept = self.config.restricted_labels.iter().map(|rule| {
            let mut people = Vec::from_iter(rule.allowed_users.iter().map(ToString::to_string));
            people.extend(rule.allowed_teams.iter().map(|slug| self.team(slug)));
            match people.is_empty() {
                true => format!("Nobody may add or remove `{}`.", rule.label),
                false => {
                    format!("Only {} may add or remove `{}`.", people.join(" and "), rule.label)
                }
            }
        });
        ["Adds and removes labels that the repository has.".to_owned()]
            .into_iter()
            .chain(kept)
            .collect()
    }
}
