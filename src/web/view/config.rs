//! The config in force, once for each set of repositories that it is the same for.

use std::collections::BTreeMap;
use std::fmt::Debug;

use serde_json::{Value, json};

use crate::config::{Config, RepoConfig, TideQuery};
use crate::domain::{Label, RepoName, digest};

pub fn config_groups<'a>(repos: impl Iterator<Item = (&'a RepoName, &'a RepoConfig)>) -> Value {
    let mut alike = BTreeMap::new();
    for (name, config) in repos {
        alike.entry(fingerprint(name, config)).or_insert_with(|| (Vec::new(), config)).0.push(name);
    }
    let mut groups = Vec::from_iter(alike.into_values());
    groups.sort_by_key(|(names, _)| names[0]);
    let group = |(names, config): (Vec<&RepoName>, &RepoConfig)| {
        let mut group = rules(config);
        group["options"] = json!(options_set(config, &Config::default().for_repo(names[0])));
        group["repos"] = json!(names);
        group
    };
    groups.into_iter().map(group).collect()
}

/// Of the whole config, so that no option can be overlooked.
fn fingerprint(name: &RepoName, config: &RepoConfig) -> String {
    let mut config = config.clone();
    // The one default that differs from repository to repository.
    if config.dco.contributing_repo == name.as_str() {
        config.dco.contributing_repo.clear();
    }
    digest([format!("{config:?}")])
}

/// The config's sections that are not at their defaults. Their values may hold secrets.
fn options_set(config: &RepoConfig, defaults: &RepoConfig) -> Vec<&'static str> {
    let pairs = sections(config).into_iter().zip(sections(defaults));
    let set = pairs.filter(|((_, own), (_, usual))| format!("{own:?}") != format!("{usual:?}"));
    let mut names = Vec::from_iter(set.map(|((name, _), _)| name));
    names.dedup();
    names
}

fn sections(config: &RepoConfig) -> Vec<(&'static str, &dyn Debug)> {
    vec![
        ("approve", &config.approve),
        ("blockades", &config.blockades),
        ("blunderbuss", &config.blunderbuss),
        ("cherry_pick_approved", &config.cherry_pick_approved),
        ("cherrypicker", &config.cherrypicker),
        ("dco", &config.dco),
        ("external_plugins", &config.forwards),
        ("hold", &config.hold),
        ("invalid_commit_msg", &config.invalid_commit_msg),
        ("label", &config.additional_labels),
        ("label", &config.restricted_labels),
        ("lgtm", &config.lgtm),
        ("milestone_applier", &config.milestone_applier),
        ("override", &config.overrides),
        ("owners", &config.skip_collaborators),
        ("owners", &config.layout),
        ("repo_milestone", &config.milestone_team),
        ("require_matching_label", &config.require_matching_label),
        ("tide", &config.tide),
        ("triggers", &config.trigger),
        ("welcome", &config.welcome),
    ]
}

fn rules(config: &RepoConfig) -> Value {
    let query = |query: &TideQuery| {
        let any_of =
            |labels: &Vec<Label>| labels.iter().map(Label::as_str).collect::<Vec<_>>().join(" or ");
        json!({
            "labels": query.labels.iter().map(any_of).collect::<Vec<_>>(),
            "missing_labels": query.missing_labels,
            "branches": query.included_branches,
            "excluded_branches": query.excluded_branches,
            "milestone": query.milestone,
            "author": query.author,
            "needs_review": query.review_approved_required,
        })
    };
    let tide = config.tide.as_ref();
    json!({
        "plugins": config.plugins,
        "shadow": config.shadow,
        "presubmits": config.presubmits.len(),
        "merges": tide.is_some_and(|tide| tide.merge),
        "batches": tide.is_some_and(|tide| tide.batch.is_some()),
        "queries": tide.iter().flat_map(|tide| &tide.queries).map(query).collect::<Vec<_>>(),
    })
}
