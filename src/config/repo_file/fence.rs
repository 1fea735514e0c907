//! What a repository's file may not say, and how much it may cost.
//!
//! Whoever can open a pull request can have such a file read, so this runs on the tree, before
//! any pattern is compiled.

use crate::owners::pattern_cost;
use crate::yaml::{Entry, Node, Problem, Value};

const MAX_VALUES: usize = 20_000;
/// Of pod specs and the like. A long text counts as several.
const MAX_JOB_VALUES: usize = 50_000;
const BYTES_PER_VALUE: usize = 64;
const MAX_PATTERNS: usize = 512;
const MAX_PATTERNS_COST: usize = 8 << 20;

const SCOPE_KEYS: &str = "excludedRepos excluded_repos org orgs repo repos";
const URL_KEYS: &str = "endpoint external_plugins http";
const PATTERN_KEYS: &str = "blockregexps branches branchregexp description exceptionregexps \
    long_lived_branches merge_method optional-regex-contexts preserved_branches regexp \
    run_if_changed skip_branches skip_if_only_changed trigger";
const JOB_PATTERN_KEYS: [&str; 5] =
    ["branches", "run_if_changed", "skip_branches", "skip_if_only_changed", "trigger"];
/// Their keys are names of branches, which can be anything.
const BY_BRANCH: &str = "branches merge_method milestone_applier";
/// Mappings by scope in the operator's files, and plain lists here.
const LISTS: &str = "allowed_github_teams plugins preserved_branches presubmits restricted_labels";
/// Parts of a job that have keys of their own.
const OPAQUE: &str = "annotations labels spec";

const NO_SCOPES: &str = "this file applies to its own repository and cannot name another";

pub fn check(root: &Node) -> Result<(), Problem> {
    Budget::default().node("", root)
}

/// Read as absent, one would bring back the operator's section, which may be looser.
pub fn check_no_section_is_empty(root: &Node) -> Result<(), Problem> {
    if let Value::Map(sections) = &root.value
        && let Some(empty) = sections.iter().find(|section| section.value.is_null())
    {
        let cause = format!(
            "`{}` is empty; remove it to get the operator's section, or give it `{{}}` or `[]`",
            empty.name()
        );
        return Err(Problem::at(empty.key.line, cause));
    }
    Ok(())
}

/// What has been spent so far.
#[derive(Default)]
pub struct Budget {
    values: usize,
    job_values: usize,
    patterns: usize,
    patterns_cost: usize,
}

impl Budget {
    /// For one of a repository's job files, which share a budget.
    pub fn count_jobs(&mut self, root: &Node) -> Result<(), Problem> {
        self.count_job_values(root)?;
        let jobs = root.entries().iter().flat_map(|section| section.value.items());
        for entry in jobs.flat_map(Node::entries).filter(|it| JOB_PATTERN_KEYS.contains(&it.name()))
        {
            for pattern in entry.value.items().iter().chain([&entry.value]) {
                pattern.text().map_or(Ok(()), |text| self.count_cost(pattern.line, text))?;
            }
        }
        Ok(())
    }

    pub fn count_glob(&mut self, line: usize, glob: &str) -> Result<(), Problem> {
        self.count_cost(line, &regex::escape(glob))
    }

    fn count_job_values(&mut self, node: &Node) -> Result<(), Problem> {
        self.job_values += 1 + node.text().unwrap_or_default().len() / BYTES_PER_VALUE;
        if self.job_values > MAX_JOB_VALUES {
            let cause = format!("the jobs have more than {MAX_JOB_VALUES} values");
            return Err(Problem::at(node.line, cause));
        }
        let mut below = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
        below.try_for_each(|node| self.count_job_values(node))
    }

    /// `under` is the nearest key above the node.
    fn node(&mut self, under: &str, node: &Node) -> Result<(), Problem> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(Problem::at(node.line, format!("more than {MAX_VALUES} values")));
        }
        match &node.value {
            Value::List(items) => items.iter().try_for_each(|item| self.node(under, item)),
            Value::Map(entries) => entries.iter().try_for_each(|entry| self.entry(under, entry)),
            Value::Plain(_) | Value::Quoted(_) => self.count_pattern(under, node),
        }
    }

    fn entry(&mut self, under: &str, entry: &Entry) -> Result<(), Problem> {
        let key = entry.name();
        if is_among(OPAQUE, under) {
            return self.count_job_values(&entry.value);
        }
        if is_among(BY_BRANCH, under) {
            self.count_pattern(under, &entry.key)?;
            return self.node("", &entry.value);
        }
        match objection(key, &entry.value) {
            Some(why) => Err(Problem::at(entry.key.line, format!("`{key}` {why}"))),
            None => self.node(key, &entry.value),
        }
    }

    fn count_pattern(&mut self, under: &str, node: &Node) -> Result<(), Problem> {
        if !is_among(PATTERN_KEYS, under) {
            return Ok(());
        }
        self.patterns += 1;
        if self.patterns > MAX_PATTERNS {
            return Err(Problem::at(node.line, format!("more than {MAX_PATTERNS} patterns")));
        }
        self.count_cost(node.line, node.text().unwrap_or_default())
    }

    fn count_cost(&mut self, line: usize, pattern: &str) -> Result<(), Problem> {
        self.patterns_cost = self.patterns_cost.saturating_add(pattern_cost(pattern));
        if self.patterns_cost > MAX_PATTERNS_COST {
            let most = MAX_PATTERNS_COST >> 20;
            let cause =
                format!("with this one, the patterns would compile to more than {most} MiB");
            return Err(Problem::at(line, cause));
        }
        Ok(())
    }
}

fn objection(key: &str, value: &Node) -> Option<String> {
    if is_among(URL_KEYS, key) {
        Some("is not allowed here: only the operator can name a URL for Bowsprit to call".into())
    } else if key == "prowjob" {
        Some("is not allowed here: only the operator can have pods run in their clusters".into())
    } else if key == "repo_config" {
        Some("is not allowed here: the operator decides which repositories have a file".into())
    } else if is_among(SCOPE_KEYS, key) || key == "*" || key.contains('/') {
        Some(format!("is not allowed here: {NO_SCOPES}"))
    } else if is_among(LISTS, key) && matches!(value.value, Value::Map(_)) {
        Some(format!("is a plain list here: {NO_SCOPES}"))
    } else {
        None
    }
}

fn is_among(names: &str, key: &str) -> bool {
    names.split(' ').any(|name| name == key)
}
