//! What branch protection and rulesets require of a branch.

use serde::Deserialize;

use crate::domain::{
    AppId, BranchRules, Login, MergeMethod, Protection, Repository, RequiredTeam, Sha,
};
use crate::github::error::none_if;
use crate::github::wire::in_path;
use crate::github::{Error, Installation, Result};
use crate::pool::Rulesets;

/// No pull request can fall short of these, or else checks and the merge queue see to them.
const HARMLESS_RULES: [&str; 9] = [
    "branch_name_pattern",
    "copilot_code_review",
    "creation",
    "deletion",
    "merge_queue",
    "non_fast_forward",
    "required_status_checks",
    "tag_name_pattern",
    "workflows",
];

#[derive(Deserialize)]
struct Tip {
    sha: Sha,
}

#[derive(Deserialize)]
struct Branch {
    commit: Tip,
    protected: bool,
    protection: Option<Classic>,
}

#[derive(Deserialize)]
struct Classic {
    required_status_checks: Option<RequiredContexts>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RequiredContexts {
    contexts: Vec<String>,
    checks: Vec<RequiredCheck>,
}

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
    parameters: Option<RuleParameters>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RuleParameters {
    required_status_checks: Vec<RequiredCheck>,
    strict_required_status_checks_policy: bool,
    required_approving_review_count: usize,
    required_review_thread_resolution: bool,
    require_code_owner_review: bool,
    require_last_push_approval: bool,
    allowed_merge_methods: Option<Vec<MergeMethod>>,
    required_reviewers: Vec<RequiredReviewer>,
}

#[derive(Deserialize)]
struct RequiredReviewer {
    file_patterns: Vec<String>,
    minimum_approvals: usize,
    reviewer: Option<TeamId>,
}

#[derive(Deserialize)]
struct TeamId {
    id: u64,
}

#[derive(Deserialize)]
struct Team {
    id: u64,
    slug: String,
}

#[derive(Deserialize)]
struct RequiredCheck {
    context: String,
    /// Absent, or -1, where any App will do.
    #[serde(alias = "integration_id")]
    app_id: Option<AppId>,
}

impl Installation {
    pub(super) async fn branch_rules(
        &self,
        repo: &Repository,
        name: &str,
    ) -> Result<Option<BranchRules>> {
        let branch = self.get(&format!("/repos/{}/branches/{}", repo.name, in_path(name))).await;
        // A renamed branch answers with a redirect.
        let branch = match branch {
            Err(Error::Unreachable { cause, .. }) if cause.contains("moved") => None,
            other => none_if(other, &[404])?,
        };
        let Some(branch) = branch else { return Ok(None) };
        let Branch { commit, protected, protection } = branch.json()?;
        let classic = protection.and_then(|it| it.required_status_checks).unwrap_or_default();
        let rules = self.rules_on(repo, name).await?;
        let protection = protection_by(&rules, repo, &self.teams_named_in(repo, &rules).await?);
        let parameters = rules.into_iter().filter_map(|rule| rule.parameters);
        let ruled = parameters.flat_map(|it| it.required_status_checks);
        let checks = Vec::from_iter(classic.checks.into_iter().chain(ruled));
        let source = |check: &RequiredCheck| {
            let app = check.app_id.filter(|app| app.0 > 0 && *app != self.app_id())?;
            Some((check.context.clone(), app))
        };
        let sources = checks.iter().filter_map(source).collect();
        let required_checks =
            checks.into_iter().map(|it| it.context).chain(classic.contexts).collect();
        Ok(Some(BranchRules { tip: commit.sha, protected, required_checks, sources, protection }))
    }

    pub(in crate::github) async fn rulesets(
        &self,
        repo: &Repository,
        branch: &str,
    ) -> Result<Rulesets> {
        let rules = self.rules_on(repo, branch).await?;
        let mut parameters = rules.iter().flat_map(|rule| &rule.parameters);
        Ok(Rulesets {
            requires_up_to_date: parameters.any(|it| it.strict_required_status_checks_policy),
            kinds: rules.into_iter().map(|rule| rule.kind).collect(),
        })
    }

    /// The branch need not exist.
    async fn rules_on(&self, repo: &Repository, branch: &str) -> Result<Vec<Rule>> {
        let path = format!("/repos/{}/rules/branches/{}", repo.name, in_path(branch));
        // Older servers have no rulesets, and nor do private repositories on the free plan.
        let pages = none_if(self.pages::<Vec<Rule>>(&path).await, &[403, 404])?;
        Ok(pages.into_iter().flatten().flatten().collect())
    }

    /// A rule names a team by its id alone.
    async fn teams_named_in(&self, repo: &Repository, rules: &[Rule]) -> Result<Vec<Team>> {
        if rules.iter().flat_map(|rule| &rule.parameters).all(|it| it.required_reviewers.is_empty())
        {
            return Ok(Vec::new());
        }
        let pages = self.pages::<Vec<Team>>(&format!("/orgs/{}/teams", repo.name.org())).await;
        Ok(none_if(pages, &[403, 404])?.into_iter().flatten().flatten().collect())
    }
}

fn protection_by(rules: &[Rule], repo: &Repository, teams: &[Team]) -> Protection {
    let mut protection = Protection::default();
    for Rule { kind, parameters } in rules {
        match (kind.as_str(), parameters) {
            ("pull_request", Some(asked)) => add_review_rule(&mut protection, asked, repo, teams),
            ("required_linear_history", _) => protection.forbidden_methods.push(MergeMethod::Merge),
            (kind, _) if HARMLESS_RULES.contains(&kind) => {}
            (kind, _) => _ = protection.other_rules.insert(kind.to_owned()),
        }
    }
    protection
}

fn add_review_rule(to: &mut Protection, asked: &RuleParameters, repo: &Repository, teams: &[Team]) {
    use MergeMethod::{Merge, Rebase, Squash};
    to.approvals = to.approvals.max(Some(asked.required_approving_review_count));
    to.needs_conversations_resolved |= asked.required_review_thread_resolution;
    if let Some(allowed) = &asked.allowed_merge_methods {
        to.forbidden_methods
            .extend([Merge, Squash, Rebase].iter().filter(|it| !allowed.contains(it)));
    }
    for required in &asked.required_reviewers {
        let id = required.reviewer.as_ref().map(|it| it.id);
        match teams.iter().find(|team| Some(team.id) == id) {
            Some(team) => to.required_teams.push(RequiredTeam {
                team: Login::new(&format!("{}/{}", repo.name.org(), team.slug)),
                file_patterns: required.file_patterns.clone(),
                approvals: required.minimum_approvals,
            }),
            None => _ = to.other_rules.insert("required_reviewers".to_owned()),
        }
    }
    let others = [
        (asked.require_code_owner_review, "require_code_owner_review"),
        (asked.require_last_push_approval, "require_last_push_approval"),
    ];
    to.other_rules.extend(others.into_iter().filter(|it| it.0).map(|it| it.1.to_owned()));
}
