//! Branch protection and rulesets.

use std::collections::{HashMap, HashSet};

use super::Account;
use crate::sim::{RepoSpec, Ruleset};

#[derive(Clone)]
pub struct Protection {
    named: HashSet<String>,
    of_bases: Rules,
    /// Branches made for a pull request, or by the App. Every other branch is a base.
    pub head_branches: HashSet<String>,
    /// Kinds of rule that have no parameters.
    pub on_all_branches: Vec<String>,
    /// The required checks that only one App can satisfy, each with that App's account.
    pub sources: HashMap<String, Account>,
}

#[derive(Clone)]
pub struct Rules {
    /// From classic protection, as `reviews` is.
    pub classic_checks: Vec<String>,
    pub ruleset_checks: Vec<String>,
    pub reviews: usize,
    pub resolved_conversations: bool,
    pub ruleset: Option<Ruleset>,
    /// Whether required checks count only on a head that has the base's tip.
    pub strict: bool,
    /// From a ruleset.
    pub merge_queue: bool,
}

static NO_RULES: Rules = Rules {
    classic_checks: Vec::new(),
    ruleset_checks: Vec::new(),
    reviews: 0,
    resolved_conversations: false,
    ruleset: None,
    strict: false,
    merge_queue: false,
};

impl Protection {
    pub fn of(spec: &RepoSpec) -> Self {
        Self {
            named: spec.protected_branches.iter().cloned().collect(),
            of_bases: Rules {
                classic_checks: spec.required_checks.clone(),
                ruleset_checks: spec.ruleset_checks.clone(),
                reviews: spec.required_reviews,
                resolved_conversations: spec.require_resolved_conversations,
                ruleset: spec.ruleset.clone(),
                strict: spec.require_up_to_date,
                merge_queue: spec.merge_queue,
            },
            head_branches: HashSet::new(),
            on_all_branches: Vec::new(),
            sources: HashMap::new(),
        }
    }

    pub fn rules(&self, branch: &str) -> &Rules {
        if self.head_branches.contains(branch) { &NO_RULES } else { &self.of_bases }
    }

    pub fn has_classic_rule(&self, branch: &str) -> bool {
        let rules = self.rules(branch);
        self.named.contains(branch)
            || !rules.classic_checks.is_empty()
            || rules.reviews > 0
            || rules.resolved_conversations
    }

    pub fn covers(&self, branch: &str) -> bool {
        let rules = self.rules(branch);
        self.has_classic_rule(branch)
            || !rules.ruleset_checks.is_empty()
            || rules.merge_queue
            || rules.ruleset.is_some()
    }
}

impl Rules {
    pub fn checks(&self) -> impl Iterator<Item = &String> {
        self.classic_checks.iter().chain(&self.ruleset_checks)
    }
}
