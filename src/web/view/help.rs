//! The manual's commands, with the rules that hold in one repository and examples that work there.

use serde_json::{Value, json};

use super::Commands;
use super::commands::parts;
use crate::config::RepoConfig;
use crate::domain::RepoName;
use crate::rules;

const MAX_EXAMPLES: usize = 8;

pub fn help(repo: &RepoName, commands: &Commands) -> Value {
    let config = commands.config;
    let plugins = rules::help_in(repo, config).into_iter().map(|plugin| {
        let described = plugin.commands.iter().map(|it| {
            let name = it.name;
            let choices = commands.completions(name);
            let who = match &choices {
                Some(none) if none.is_empty() && name != "milestone" => {
                    who_without_labels(config, name)
                }
                _ => it.who.clone(),
            };
            let mut examples = choices.unwrap_or_else(|| working_examples(config, name, &it.examples));
            if examples.is_empty() && parts(&it.usage).1.starts_with("[LOGIN") {
                examples.push(format!("/{name}"));
            }
            examples.truncate(MAX_EXAMPLES);
            json!({"usage": it.usage, "summary": it.summary, "who": who, "examples": examples})
        });
        json!({"plugin": plugin.plugin, "about": plugin.about, "commands": Value::from_iter(described)})
    });
    plugins.collect()
}

fn who_without_labels(config: &RepoConfig, name: &str) -> String {
    let family = name.trim_start_matches("remove-");
    let mut kept = config.restricted_labels.iter();
    match kept.any(|rule| family == "label" || rule.label.has_prefix(&format!("{family}/"))) {
        true => "Only those who are named above".to_owned(),
        false => "Nobody, as this repository has no such label".to_owned(),
    }
}

/// The manual's other examples name people, paths, jobs and branches that it has made up.
fn working_examples(config: &RepoConfig, name: &str, manuals: &[String]) -> Vec<String> {
    let is_off = match name {
        "ok-to-test" => config.trigger.ignore_ok_to_test,
        "status" => config.milestone_team.is_none(),
        _ => false,
    };
    let works = |example: &&String| match parts(example).1 {
        "" | "cancel" | "all" | "?" | "not-planned" => true,
        "no-issue" => config.approve.issue_required,
        "cancel all" => config.hold.owned,
        _ => ["hold", "lifecycle", "remove-lifecycle", "retitle", "status"].contains(&name),
    };
    let jobs = config.presubmits.iter().filter(|_| name == "test").map(|job| job.rerun_command());
    manuals.iter().filter(works).cloned().chain(jobs).filter(|_| !is_off).collect()
}
