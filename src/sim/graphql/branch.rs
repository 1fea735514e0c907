//! `Ref`, for a branch of the repository: its rules, and the pull requests from it.

use super::arguments::Arguments;
use super::connection::{listing, names};
use super::git::git_object;
use super::output::{Object, Output, Resolved, leaf, null, object, record};
use super::repository::Repository;
use super::thread::ThreadNode;
use crate::sim::rest::branch_rules;
use crate::sim::world::{Oid, Thread};

struct Branch<'w> {
    repository: Repository<'w>,
    name: &'w str,
    tip: Oid,
}

impl<'w> Repository<'w> {
    pub fn branch(self, qualified_name: &str) -> Output<'w> {
        let name = qualified_name.strip_prefix("refs/heads/").unwrap_or(qualified_name);
        let found = self.project.repo.branches.get_key_value(name);
        found.map_or_else(null, |(name, tip)| object(Branch { repository: self, name, tip: *tip }))
    }
}

impl<'w> Object<'w> for Branch<'w> {
    fn type_name(&self) -> &'static str {
        "Ref"
    }

    fn field(&self, name: &str, arguments: &Arguments) -> Resolved<'w> {
        let (repository, repo) = (self.repository, &self.repository.project.repo);
        Ok(match name {
            "name" => leaf(self.name),
            "prefix" => leaf("refs/heads/"),
            "target" => git_object(repo, self.tip),
            "refUpdateRule" if !repo.protection.has_classic_rule(self.name) => null(),
            "refUpdateRule" => {
                let rules = repo.protection.rules(self.name);
                let fields = [
                    (
                        "requiredApprovingReviewCount",
                        leaf(Some(rules.reviews).filter(|it| *it > 0)),
                    ),
                    ("requiresConversationResolution", leaf(rules.resolved_conversations)),
                    ("requiredStatusCheckContexts", leaf(&rules.classic_checks)),
                    ("requiresLinearHistory", leaf(false)),
                    ("requiresSignatures", leaf(false)),
                ];
                record("RefUpdateRule", fields)
            }
            "rules" => {
                let rules = branch_rules(repository.site, repo, self.name);
                listing(names!("RepositoryRule"), rules, arguments, |rule| {
                    let kind = rule["type"].as_str().map(str::to_ascii_uppercase);
                    record("RepositoryRule", [("type", leaf(kind))])
                })?
            }
            "associatedPullRequests" => {
                let in_state = arguments.filter("states")?;
                let is_from_here = |thread: &&Thread| {
                    let branch = thread.pull.as_ref().and_then(|pull| pull.branch.as_deref());
                    branch == Some(self.name) && in_state(thread.state())
                };
                let project =
                    repo.protection.head_branches.contains(self.name).then_some(repository.project);
                let pulls =
                    project.into_iter().flat_map(|it| it.present_threads()).filter(is_from_here);
                listing(names!("PullRequest"), pulls, arguments, |thread| {
                    object(ThreadNode { repository, thread })
                })?
            }
            _ => return self.no_field(name),
        })
    }
}
