//! A branch's protection and rules, and deleting it.

use serde_json::{Value, json};

use crate::sim::EffectKind;
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::http::{Answer, Reply};
use crate::sim::payload::{Payloads, escaped, repo_api_url, repo_url};
use crate::sim::world::{Repo, Site, World};

pub fn describe(site: &Site, repo: &Repo, name: &str) -> Answer {
    let tip = repo.branches.get(name).ok_or_else(|| Reply::error(404, "Branch not found"))?;
    let contexts = repo.protection.required_checks(name);
    let checks = contexts.iter().map(|context| json!({"context": context, "app_id": null}));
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
pub fn rules(repo: &Repo, name: &str) -> Reply {
    let contexts = repo.protection.ruleset_checks(name);
    if contexts.is_empty() {
        return Reply::json(200, json!([]));
    }
    let checks: Value = contexts.iter().map(|context| json!({"context": context})).collect();
    let rule = json!({
        "type": "required_status_checks",
        "ruleset_id": repo.id,
        "ruleset_source_type": "Repository",
        "ruleset_source": repo.name,
        "parameters": {
            "required_status_checks": checks,
            "strict_required_status_checks_policy": false,
        },
    });
    Reply::json(200, json!([rule]))
}

pub fn delete(world: &mut World, index: usize, reference: &str) -> Answer {
    let repo = &world.projects[index].repo;
    let name = reference.strip_prefix("heads/").filter(|name| repo.branches.contains_key(*name));
    let name = name.ok_or_else(|| Reply::error(422, "Reference does not exist"))?;
    if name == DEFAULT_BRANCH {
        return Err(Reply::error(422, "Cannot delete the default branch"));
    }
    if repo.protection.covers(name) {
        return Err(Reply::error(422, "Cannot delete this protected branch"));
    }
    let number = world.delete_branch(index, &world.site.bot.clone(), name);
    let effect = EffectKind::BranchDeleted(name.to_owned());
    world.site.note_effect(&world.projects[index].repo, number, effect);
    Ok(Reply::empty(204))
}
