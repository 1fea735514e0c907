//! Addresses in a config that mean something else once Prow is gone.

use std::sync::LazyLock;

use regex::Regex;

use super::findings::{Finding, Kind};
use super::scope::is_gerrit;
use crate::yaml::Node;

/// A host and the first part of its path.
static LINK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"https?://([\w.:-]+)(?:/([\w-]*))?").expect("a built-in pattern compiles")
});

/// Deck's pages that only Prow's hook or Tide can fill, on whatever host.
const PAGES: &str = "bot-commands command-help plugins tide tide-history";
/// What the bot shows to people, besides plugins.yaml's options.
const SHOWN: &str = "merge_commit_template report_template report_templates target_url target_urls";

/// In all of a file.
pub fn gerrit_scopes(file: &str, root: &Node) -> Vec<Finding> {
    let mut findings = Vec::new();
    walk(root, &mut |key, value| {
        let is_list = key.text().is_some_and(|it| it.ends_with("repos") || it == "orgs");
        for scope in value.items().iter().filter(|_| is_list).chain([key]) {
            let name = scope.text().filter(|text| is_gerrit(text));
            findings.extend(name.map(|name| Finding::new(Kind::Gerrit, name, file, scope.line)));
        }
    });
    findings
}

/// In the sections of config.yaml whose text the bot shows.
pub fn shown_links(file: &str, root: &Node) -> Vec<Finding> {
    let mut findings = Vec::new();
    for section in ["plank", "tide"].iter().filter_map(|name| root.entry(name)) {
        let entries = section.value.entries().iter();
        for entry in entries.filter(|it| SHOWN.split(' ').any(|key| key == it.name())) {
            findings.extend(links_to_prow(file, &entry.value));
        }
    }
    findings
}

/// In every text at or below `node`. Pages about jobs and their logs keep working.
pub fn links_to_prow(file: &str, node: &Node) -> Vec<Finding> {
    let links = LINK.captures_iter(node.text().unwrap_or_default()).filter(|link| {
        let page = link.get(2).map_or("", |it| it.as_str());
        let is_deck = link[1].split(['.', '-']).any(|part| part == "prow");
        PAGES.split(' ').any(|it| it == page) || is_deck && ["", "pr"].contains(&page)
    });
    let own = links.map(|link| Finding::new(Kind::ProwLink, &link[0], file, node.line));
    let below = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value));
    own.chain(below.flat_map(|node| links_to_prow(file, node))).collect()
}

fn walk(node: &Node, visit: &mut dyn FnMut(&Node, &Node)) {
    node.items().iter().for_each(|item| walk(item, visit));
    // A pod's keys are no scopes.
    for entry in node.entries().iter().filter(|it| !["annotations", "spec"].contains(&it.name())) {
        visit(&entry.key, &entry.value);
        walk(&entry.value, visit);
    }
}
