//! Follows a pull request's base down to the base of its stack.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Deserialize;

use super::SnapshotRequest;
use crate::domain::{Branch, Layer, MergeMethod, Number, Protection, Repository, Status};
use crate::github::graphql::Query;
use crate::github::wire::{Connection, Oid};
use crate::github::{Error, Installation, Result};

pub const BASE_FRAGMENT: &str = include_str!("../queries/base.graphql");
/// Enterprise Server has no stacks, and rejects a query that names them.
pub const STACK_FIELD: &str =
    "stack { baseRefName entries(first: 100) { nodes { position pullRequest { number state } } } }";
/// As in GitHub's own stacks.
const MOST_LAYERS: usize = 100;
/// Nobody can simply push to a branch that has one of these.
const GUARDING_RULES: [&str; 3] = ["PULL_REQUEST", "REQUIRED_STATUS_CHECKS", "MERGE_QUEUE"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Base {
    name: String,
    target: Oid,
    ref_update_rule: Option<ClassicRule>,
    /// Those from this branch.
    associated_pull_requests: Connection<PullFrom>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ClassicRule {
    required_approving_review_count: Option<usize>,
    required_status_check_contexts: Option<Vec<Option<String>>>,
    requires_conversation_resolution: bool,
    requires_linear_history: bool,
    requires_signatures: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullFrom {
    number: Number,
    state: Status,
    created_at: Timestamp,
    merged_at: Option<Timestamp>,
    is_cross_repository: bool,
    base_ref_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Stack {
    base_ref_name: String,
    entries: Connection<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    position: usize,
    pull_request: Option<Member>,
}

#[derive(Deserialize)]
struct Member {
    number: Number,
    state: Status,
}

#[derive(Deserialize)]
struct Ruled {
    rules: Option<Connection<Rule>>,
}

#[derive(Deserialize)]
struct Rule {
    #[serde(rename = "type")]
    kind: String,
}

/// Where a pull request's change is bound for.
pub struct Destination {
    pub base: Branch,
    pub protection: Protection,
    pub layer: Option<Layer>,
    /// GitHub answered with a null in place of a pull request that may be below.
    pub has_gaps: bool,
}

impl ClassicRule {
    fn guards(&self) -> bool {
        self.required_approving_review_count.is_some()
            || self.required_status_check_contexts.iter().flatten().next().is_some()
    }
}

impl Base {
    pub fn branch(&self) -> Branch {
        Branch { name: self.name.clone(), tip: self.target.oid.clone() }
    }

    fn protection(&self) -> Protection {
        let Some(rule) = &self.ref_update_rule else { return Protection::default() };
        let signatures = rule.requires_signatures.then(|| "required_signatures".to_owned());
        Protection {
            approvals: rule.required_approving_review_count.filter(|count| *count > 0),
            required_teams: Vec::new(),
            needs_conversations_resolved: rule.requires_conversation_resolution,
            forbidden_methods: Vec::from_iter(
                rule.requires_linear_history.then_some(MergeMethod::Merge),
            ),
            other_rules: signatures.into_iter().collect(),
        }
    }

    /// The pull request whose branch this is, for one on top of it that was opened at this time.
    /// It still counts once it has merged, since whatever else merged into it would reach nobody.
    fn pull(&self, opened_at: Timestamp) -> Option<&PullFrom> {
        let own =
            || self.associated_pull_requests.nodes.iter().filter(|it| !it.is_cross_repository);
        let merged = || own().find(|it| it.merged_at >= Some(opened_at));
        own().find(|it| it.state == Status::Open).or_else(merged)
    }
}

impl Stack {
    /// From the lowest up. Nothing if GitHub hides a layer.
    fn layers_below(&self, number: Number) -> Option<Vec<&Member>> {
        let entries =
            self.entries.nodes.iter().map(|it| Some((it.position, it.pull_request.as_ref()?)));
        let mut layers = entries.collect::<Option<Vec<_>>>().filter(|_| self.entries.gaps == 0)?;
        layers.sort_by_key(|(position, _)| *position);
        layers.truncate(layers.iter().position(|(_, pull)| pull.number == number)?);
        Some(layers.into_iter().map(|(_, pull)| pull).collect())
    }
}

impl Installation {
    /// It costs a request for each layer below, and none outside a stack.
    pub(super) async fn destination(
        &self,
        request: &SnapshotRequest<'_>,
        mut base: Base,
        stack: Option<Stack>,
        default_branch: &str,
        mut opened_at: Timestamp,
    ) -> Result<Destination> {
        let (repo, own_base) = (request.repo, base.branch());
        let layers = stack.as_ref().map_or(Some(Vec::new()), |it| it.layers_below(request.number));
        let mut has_gaps = layers.is_none();
        let nearest = layers.into_iter().flatten().rfind(|pull| pull.state != Status::Merged);
        let mut below = nearest.map(|pull| (pull.number, pull.state));
        if let Some(stack) = stack.as_ref().filter(|it| it.base_ref_name != base.name) {
            let lower = self.step_down(repo, &base.name, &stack.base_ref_name).await?.1;
            base = lower.ok_or_else(missing_base)?;
        }
        let is_long_lived = |base: &Base| {
            base.name == default_branch
                || base.ref_update_rule.as_ref().is_some_and(ClassicRule::guards)
                || request.long_lived_branches.iter().any(|it| it.is_match(&base.name))
        };
        let mut passed = BTreeSet::new();
        while !is_long_lived(&base) {
            has_gaps |= base.associated_pull_requests.gaps > 0;
            let Some(pull) = base.pull(opened_at) else { break };
            let (is_guarded, mut lower) =
                self.step_down(repo, &base.name, &pull.base_ref_name).await?;
            if is_guarded {
                break;
            }
            below = below.or(Some((pull.number, pull.state)));
            opened_at = pull.created_at;
            // A ring of pull requests has no base, and nor has a chain whose foot is deleted.
            if lower.is_none() || !passed.insert(base.name.clone()) || passed.len() > MOST_LAYERS {
                lower = self.step_down(repo, &base.name, default_branch).await?.1;
            }
            base = lower.ok_or_else(missing_base)?;
        }
        let is_known_to_github = stack.is_some();
        let layer = (is_known_to_github || below.is_some()).then_some(Layer {
            own_base,
            below,
            is_known_to_github,
        });
        Ok(Destination { base: base.branch(), protection: base.protection(), layer, has_gaps })
    }

    /// Whether a ruleset guards `upper`, and what `lower` is.
    async fn step_down(
        &self,
        repo: &Repository,
        upper: &str,
        lower: &str,
    ) -> Result<(bool, Option<Base>)> {
        let query =
            Query::new("Layer", &[include_str!("../queries/layer.graphql"), BASE_FRAGMENT], repo)
                .with("upper", format!("refs/heads/{upper}"))
                .with("lower", format!("refs/heads/{lower}"));
        let data = self.query(query).await?;
        let upper: Option<Ruled> = data.field(data.repo(), "upper")?;
        let mut rules = upper.into_iter().flat_map(|it| it.rules).flat_map(|it| it.nodes);
        let is_guarded = rules.any(|rule| GUARDING_RULES.contains(&rule.kind.as_str()));
        Ok((is_guarded, data.field(data.repo(), "lower")?))
    }
}

fn missing_base() -> Error {
    Error::unclear("query Layer", "the base of the stack is missing")
}
