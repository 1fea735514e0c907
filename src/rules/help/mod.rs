//! Commands as data: the parser, the hints, the dashboard and the manual all read it.

mod here;

use serde::Serialize;

use self::here::Here;
use super::plugin::{Plugin, enabled};
use crate::command::{Syntax, Takes};
use crate::config::RepoConfig;
use crate::domain::RepoName;

pub const ANYONE: &str = "Anyone";
pub const MEMBERS: &str = "Members of the organisation";

#[derive(Clone, Copy)]
pub struct CommandSpec {
    pub syntax: Syntax,
    arguments: &'static str,
    /// Completes "`/name` ...".
    pub summary: &'static str,
    who: &'static str,
    /// What follows the name in each example.
    examples: &'static [&'static str],
}

pub const fn command(name: &'static str, summary: &'static str, who: &'static str) -> CommandSpec {
    let syntax = Syntax { name, keywords: &[], takes: Takes::Nothing };
    CommandSpec { syntax, arguments: "", summary, who, examples: &[""] }
}

impl CommandSpec {
    pub const fn taking(self, arguments: &'static str, examples: &'static [&'static str]) -> Self {
        Self { arguments, examples, syntax: Syntax { takes: Takes::Names, ..self.syntax }, ..self }
    }

    pub const fn keywords(self, keywords: &'static [&'static str]) -> Self {
        Self { syntax: Syntax { keywords, ..self.syntax }, ..self }
    }

    /// No courtesy is taken off its line, and no further command is looked for there.
    pub const fn verbatim(self) -> Self {
        Self { syntax: Syntax { takes: Takes::Text, ..self.syntax }, ..self }
    }
}

#[derive(Debug, Serialize)]
pub struct PluginHelp {
    pub plugin: &'static str,
    pub about: String,
    pub commands: Vec<CommandHelp>,
}

#[derive(Debug, Serialize)]
pub struct CommandHelp {
    #[serde(skip)]
    pub name: &'static str,
    pub usage: String,
    pub summary: String,
    pub who: String,
    pub examples: Vec<String>,
}

/// Like `help`, but it says the rules that hold in that repository.
pub fn help_in(repo: &RepoName, config: &RepoConfig) -> Vec<PluginHelp> {
    let here = Here { org: repo.org(), config };
    let command = |it: CommandHelp| CommandHelp {
        summary: here.summary(it.name).unwrap_or(it.summary),
        who: here.who(it.name).unwrap_or(it.who),
        ..it
    };
    let plugin = |it: PluginHelp| PluginHelp {
        about: here.about(it.plugin).unwrap_or(it.about),
        commands: it.commands.into_iter().map(command).collect(),
        ..it
    };
    help(config).into_iter().map(plugin).collect()
}

/// What is enabled, by plugin name, in the manual's words.
pub fn help(config: &RepoConfig) -> Vec<PluginHelp> {
    let mut plugins: Vec<_> = enabled(config).map(|plugin| describe(plugin, config)).collect();
    plugins.sort_by_key(|help| help.plugin);
    plugins
}

fn describe(plugin: &dyn Plugin, config: &RepoConfig) -> PluginHelp {
    let commands = plugin.commands(config).iter().map(|spec| {
        let line = |rest: &str| format!("/{} {rest}", spec.syntax.name).trim_end().to_owned();
        CommandHelp {
            name: spec.syntax.name,
            usage: line(spec.arguments),
            summary: format!("{}{}.", spec.summary[..1].to_ascii_uppercase(), &spec.summary[1..]),
            who: spec.who.to_owned(),
            examples: spec.examples.iter().map(|rest| line(rest)).collect(),
        }
    });
    PluginHelp {
        plugin: plugin.name(),
        about: plugin.about().to_owned(),
        commands: commands.collect(),
    }
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::command::{Meaning, parse, scan};
    use crate::config::Config;
    use crate::rules::plugins::ALL;

    const TABLES_START: &str = "<!-- Generated from here on. -->\n";

    fn everything() -> RepoConfig {
        let mut config = Config::default().for_repo(&RepoName::new("acme/widgets"));
        config.plugins = ALL.iter().map(|plugin| plugin.name().to_owned()).collect();
        config
    }

    #[test]
    fn every_example_parses_as_its_own_command() {
        let config = everything();
        let specs = || ALL.iter().flat_map(|plugin| plugin.commands(&config));
        let known: Vec<_> = specs().map(|spec| spec.syntax).collect();
        for command in help(&config).iter().flat_map(|plugin| &plugin.commands) {
            assert!(!command.examples.is_empty(), "{} has no example", command.usage);
            for example in &command.examples {
                let [line] = &scan(example)[..] else { panic!("{example} is not one command") };
                let parsed = parse(line, &known);
                assert!(
                    matches!(parsed[..], [(_, Meaning::Review(_) | Meaning::Other)]),
                    "{example}"
                );
                assert_eq!(command.usage.split(' ').next(), Some(&*format!("/{}", line.name)));
            }
        }
    }

    #[test]
    fn the_command_reference_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
        let page = std::fs::read_to_string(path).unwrap();
        let mut wanted = page.split_inclusive(TABLES_START).next().unwrap().to_owned();
        for PluginHelp { plugin, about, commands } in help(&everything()) {
            write!(wanted, "\n## {plugin}\n\n{about}\n").unwrap();
            if !commands.is_empty() {
                wanted += "\n| Command | Effect | Who | Example |\n|---|---|---|---|\n";
            }
            for CommandHelp { usage, summary, who, examples, .. } in commands {
                let examples: Vec<_> = examples
                    .iter()
                    .filter(|example| **example != usage)
                    .map(|example| format!("`{example}`"))
                    .collect();
                let usage = usage.replace('|', "\\|");
                writeln!(wanted, "| `{usage}` | {summary} | {who} | {} |", examples.join(", "))
                    .unwrap();
            }
        }
        if std::env::var_os("BOWSPRIT_UPDATE_DOCS").is_some() {
            return std::fs::write(path, wanted).unwrap();
        }
        assert!(page == wanted, "stale: run BOWSPRIT_UPDATE_DOCS=1 cargo test command_reference");
    }
}
