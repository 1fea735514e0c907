//! A branch's protection and rules.

use serde_json::{Value, json};

use crate::sim::Ruleset;
use crate::sim::http::{Answer, Reply};
use crate::sim::payload::{Payloads, app_id, escaped, merged, repo_api_url, repo_url};
use crate::sim::world::{APP_ID, Repo, Site};

pub fn describe(site: &Site, repo: &Repo, name: &str) -> Answer {
    let tip = repo.branches.get(name).ok_or_else(|| Reply::error(404, "Branch not found"))?;
    let contexts = &repo.protection.rules(name).classic_checks;
    let checks = contexts.iter().map(|it| json!({"context": it, "app_id": source(site, repo, it)}));
    let url = format!("{}/branches/{}", repo_api_url(repo), escaped(name));
    let body = json!({
        "name": name,
        "commit": Payloads { site, repo }.commit(*tip),
        "protected": repo.protection.covers(name),
        "protection": {
            "enabled": repo.protection.has_classic_rule(name),
            "required_status_checks": {
                "enforcement_level": if contexts.is_empty() { "off" } else { "non_admins" },
                "contexts": contexts,
                "checks": checks.collect::<Value>(),
            },
        },
        "protection_url": format!("{url}/protection"),
        "_links": {"self": url, "html": format!("{}/tree/{}", repo_url(repo), escaped(name))},
    });
    Ok(Reply::json(200, body))
}

/// The branch need not exist. Classic protection does not show here.
pub fn rules(site: &Site, repo: &Repo, name: &str) -> Vec<Value> {
    let rules = repo.protection.rules(name);
    let contexts = rules.ruleset_checks.iter().map(|context| match source(site, repo, context) {
        Some(app) => json!({"context": context, "integration_id": app}),
        None => json!({"context": context}),
    });
    let checks = json!({
        "type": "required_status_checks",
        "parameters": {
            "required_status_checks": contexts.collect::<Value>(),
            "strict_required_status_checks_policy": rules.strict,
        },
    });
    let queue = json!({
        "type": "merge_queue",
        "parameters": {
            "merge_method": repo.first_merge_method().as_str().to_ascii_uppercase(),
            "grouping_strategy": "ALLGREEN", "check_response_timeout_minutes": 60,
            "max_entries_to_build": 100, "max_entries_to_merge": 1,
            "min_entries_to_merge": 1, "min_entries_to_merge_wait_minutes": 0,
        },
    });
    let source = json!({
        "ruleset_id": repo.id, "ruleset_source_type": "Repository", "ruleset_source": repo.name,
    });
    let all = [(!rules.ruleset_checks.is_empty(), checks), (rules.merge_queue, queue)];
    let in_force = all.into_iter().filter_map(|(is_on, rule)| is_on.then_some(rule));
    let everywhere = repo.protection.on_all_branches.iter().map(|kind| json!({"type": kind}));
    let ruleset = rules.ruleset.iter().filter(|_| repo.branches.contains_key(name));
    let of_pulls = ruleset.flat_map(|ruleset| rules_for_pulls(site, repo, ruleset));
    in_force.chain(everywhere).chain(of_pulls).map(|it| merged([it, source.clone()])).collect()
}

fn rules_for_pulls(site: &Site, repo: &Repo, ruleset: &Ruleset) -> Vec<Value> {
    let reviewers = site.org_of(repo).teams.values().filter_map(|team| {
        let patterns = ruleset.required_teams.get(&team.slug)?.iter().map(|it| format!("/{it}"));
        let (patterns, reviewer) =
            (Vec::from_iter(patterns), json!({"id": team.id, "type": "Team"}));
        Some(json!({"file_patterns": patterns, "minimum_approvals": 1, "reviewer": reviewer}))
    });
    let reviews = json!({
        "type": "pull_request",
        "parameters": {
            "allowed_merge_methods": ruleset.merge_methods,
            "required_approving_review_count": ruleset.required_reviews,
            "required_review_thread_resolution": ruleset.require_resolved_conversations,
            "required_reviewers": reviewers.collect::<Value>(),
            "dismiss_stale_reviews_on_push": false, "require_code_owner_review": false,
            "require_last_push_approval": false,
        },
    });
    ruleset.other_rules.keys().map(|kind| json!({"type": kind})).chain([reviews]).collect()
}

fn source(site: &Site, repo: &Repo, check: &str) -> Option<u64> {
    let app = repo.protection.sources.get(check)?;
    Some(if *app == site.bot { APP_ID } else { app_id(app) })
}
