use std::collections::BTreeSet;

use super::{Access, labels, lookup};
use crate::config::{Config, PluginsFile, ProwFile, RepoFile};
use crate::domain::{Label, RepoName};
use crate::rules::plugins::ALL;

fn config(plugins: &str, prow: &str) -> Config {
    Config {
        plugins: PluginsFile::parse("plugins.yaml", plugins).unwrap(),
        prow: ProwFile::parse("config.yaml", prow).unwrap(),
    }
}

fn everything() -> Config {
    let names = ALL.iter().map(|plugin| plugin.name());
    let names = names.filter(|name| !["ageing", "tide", RepoFile::PLUGIN].contains(name));
    let plugins = format!("plugins: {{'*': [{}]}}", Vec::from_iter(names).join(", "));
    config(&plugins, "tide: {queries: [{orgs: ['*']}]}")
}

fn writes(access: &Access) -> String {
    let written = access.permissions.iter().filter(|(_, it)| it.level == super::Write);
    Vec::from_iter(written.map(|(name, _)| *name)).join(" ")
}

#[test]
fn only_a_feature_that_writes_gets_to_write() {
    let job = |runner| format!("presubmits: {{acme/core: [{{name: unit, runner: {runner}}}]}}");
    let tide = |merge| format!("tide: {{merge: {merge}, queries: [{{repos: [acme/core]}}]}}");
    let trigger = "plugins: {acme/core: [trigger]}";
    let cases = [
        ("plugins: {acme: [lgtm, approve]}", "{}".to_owned(), "issues pull_requests"),
        ("{}", "{}".into(), "actions issues pull_requests"),
        ("plugins: {acme/core: [override]}", "{}".into(), "checks issues pull_requests statuses"),
        ("plugins: {acme: [branchcleaner]}", "{}".into(), "contents issues pull_requests"),
        ("plugins: {acme: [issue-management]}", "{}".into(), "contents issues pull_requests"),
        (trigger, job("{http: 'http://127.0.0.1/ci'}"), "issues pull_requests statuses"),
        (trigger, job("{prowjob: {}}"), "issues pull_requests statuses"),
        (trigger, job("{workflow: ci.yaml}"), "actions issues pull_requests statuses"),
        (trigger, job("{repository_dispatch: ci}"), "contents issues pull_requests statuses"),
        ("plugins: {}", tide(false), "issues pull_requests statuses"),
        ("plugins: {}", tide(true), "contents issues pull_requests statuses workflows"),
        (
            "plugins: {}\nexternal_plugins: {acme/core: [{name: cherrypicker}]}",
            "{}".into(),
            "contents issues pull_requests workflows",
        ),
        ("plugins: {}\nrepo_config: {allowed: [a]}", "{}".into(), "issues pull_requests statuses"),
        ("plugins: {}", "{}".into(), ""),
    ];
    for (plugins, prow, wanted) in cases {
        assert_eq!(writes(&Access::anywhere(&config(plugins, &prow))), wanted, "{plugins} {prow}");
    }
}

#[test]
fn every_event_comes_with_its_permission() {
    let all = Access::anywhere(&everything());
    for access in [all.clone(), all.for_a_person(), Access::anywhere(&Config::default())] {
        assert!(access.events.contains("issue_comment"));
        for event in &access.events {
            assert!(access.permissions.contains_key(lookup(event).unwrap().0), "{event}");
        }
    }
}

#[test]
fn an_external_plugin_gets_its_events() {
    let plugins =
        "plugins: {}\nexternal_plugins: {acme: [{name: x, events: [release, ping, odd]}]}";
    let access = Access::anywhere(&config(plugins, "{}"));
    assert_eq!(access.events, ["release"].into());
    assert_eq!(Vec::from_iter(access.permissions.into_keys()), ["contents"]);
    assert_eq!(access.unknown_events, ["odd".to_owned()].into());
}

#[test]
fn labels_follow_the_config() {
    let config = config(
        "plugins: {acme: [lgtm, label]}\nlabel: {additional_labels: [api-review]}",
        "tide: {queries: [{orgs: [acme], labels: [LGTM], missingLabels: [needs-rebase, 'wip/*']}]}",
    );
    let specs = labels(&config.for_repo(&RepoName::new("acme/core")));
    let shown = specs.iter().map(|it| (it.name.as_str(), it.description.as_str()));
    assert_eq!(
        Vec::from_iter(shown),
        [
            ("api-review", "Set with /label"),
            ("lgtm", "A reviewer is content with the latest commit"),
            ("needs-rebase", "Conflicts with its base branch"),
        ]
    );
    assert_eq!(labels(&config.for_repo(&RepoName::new("other/core"))), []);
}

/// Catches a plugin that gains a label and forgets to list it here.
#[test]
fn every_blocking_label_in_the_rules_is_listed() {
    let specs = labels(&everything().for_repo(&RepoName::new("acme/core")));
    assert!(specs.iter().all(|it| it.description.len() <= 100 && it.color.len() == 6));
    let listed: BTreeSet<_> = specs.into_iter().map(|spec| spec.name).collect();
    let named = regex::Regex::new(r#"(?:Label::new\(|&str = )"(do-not-merge/[a-z-]+)""#).unwrap();
    let mut found = 0;
    for entry in walkdir::WalkDir::new("src/rules/plugins") {
        let source = std::fs::read_to_string(entry.unwrap().path()).unwrap_or_default();
        for name in named.captures_iter(&source) {
            assert!(listed.contains(&Label::new(&name[1])), "{}", &name[1]);
            found += 1;
        }
    }
    assert!(found > 5);
}
