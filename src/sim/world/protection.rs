//! Branch protection and rulesets.

use std::collections::HashSet;

use crate::sim::RepoSpec;

pub struct Protection {
    named: HashSet<String>,
    required_checks: Vec<String>,
    ruleset_checks: Vec<String>,
    /// Branches made for a pull request. Every other branch is a base.
    pub head_branches: HashSet<String>,
}

impl Protection {
    pub fn of(spec: &RepoSpec) -> Self {
        Self {
            named: spec.protected_branches.iter().cloned().collect(),
            required_checks: spec.required_checks.clone(),
            ruleset_checks: spec.ruleset_checks.clone(),
            head_branches: HashSet::new(),
        }
    }

    pub fn required_checks(&self, branch: &str) -> &[String] {
        if self.head_branches.contains(branch) { &[] } else { &self.required_checks }
    }

    pub fn ruleset_checks(&self, branch: &str) -> &[String] {
        if self.head_branches.contains(branch) { &[] } else { &self.ruleset_checks }
    }

    pub fn has_classic_rule(&self, branch: &str) -> bool {
        self.named.contains(branch) || !self.required_checks(branch).is_empty()
    }

    pub fn covers(&self, branch: &str) -> bool {
        self.has_classic_rule(branch) || !self.ruleset_checks(branch).is_empty()
    }
}
