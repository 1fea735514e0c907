//! What branch protection and rulesets require of a branch.

use serde::Deserialize;

use crate::domain::{AppId, BranchRules, Repository, Sha};
use crate::github::error::none_if;
use crate::github::wire::in_path;
use crate::github::{Error, Installation, Result};

#[derive(Deserialize)]
struct Tip {
    sha: Sha,
}

#[derive(Deserialize)]
struct Branch {
    commit: Tip,
    protected: bool,
    protection: Option<Protection>,
}

#[derive(Deserialize)]
struct Protection {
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
    parameters: Option<RuleParameters>,
}

#[derive(Deserialize)]
struct RuleParameters {
    #[serde(default)]
    required_status_checks: Vec<RequiredCheck>,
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
        let name = in_path(name);
        let branch = self.get(&format!("/repos/{}/branches/{name}", repo.name)).await;
        // A renamed branch answers with a redirect.
        let branch = match branch {
            Err(Error::Unreachable { cause, .. }) if cause.contains("moved") => None,
            other => none_if(other, &[404])?,
        };
        let Some(branch) = branch else { return Ok(None) };
        let Branch { commit, protected, protection } = branch.json()?;
        let classic = protection.and_then(|it| it.required_status_checks).unwrap_or_default();
        // Older servers have no rulesets, and nor do private repositories on the free plan.
        let path = format!("/repos/{}/rules/branches/{name}", repo.name);
        let rules = none_if(self.pages::<Vec<Rule>>(&path).await, &[403, 404])?;
        let parameters = rules.into_iter().flatten().flatten().filter_map(|rule| rule.parameters);
        let ruled = parameters.flat_map(|it| it.required_status_checks);
        let checks = Vec::from_iter(classic.checks.into_iter().chain(ruled));
        let source = |check: &RequiredCheck| {
            let app = check.app_id.filter(|app| app.0 > 0 && *app != self.app_id())?;
            Some((check.context.clone(), app))
        };
        let sources = checks.iter().filter_map(source).collect();
        let required_checks =
            checks.into_iter().map(|it| it.context).chain(classic.contexts).collect();
        Ok(Some(BranchRules { tip: commit.sha, protected, required_checks, sources }))
    }
}
