//! Reads one text: finds its commands, weeds out those that cannot count, and hands on the rest.

use super::cue::{Command, Cue, Said};
use super::plugin::{Intent, Plugin, cancels, enabled};
use super::turn::Turn;
use crate::command::{self, CommandLine, MAX_COMMANDS, Spelling};
use crate::config::RepoConfig;
use crate::domain::{Comment, Message, Seen, SourceKind, Verdict};

/// Longer than any real command, and short enough to quote and to keep.
const MAX_COMMAND_CHARS: usize = 1000;

/// The most urgent thing that a text asks for, or nothing if it is chatter.
pub fn intent_of(comment: &Comment, config: &RepoConfig) -> Option<Intent> {
    let commands = recognise(&comment.body, config).into_iter().map(|(line, meant)| match meant {
        None => intent(&line, config),
        Some(_) => Intent::Neutral,
    });
    let counts_reviews = enabled(config).any(|plugin| plugin.counts_reviews(config));
    let overheard = is_overheard(&comment.body, config).then_some(Intent::Neutral);
    commands
        .chain(comment.verdict.filter(|_| counts_reviews).map(Intent::from))
        .chain(overheard)
        .max()
}

/// Whether nothing in a text could ever be acted on.
pub fn is_chatter(body: &str, config: &RepoConfig) -> bool {
    command::scan(body).is_empty() && !is_overheard(body, config)
}

fn is_overheard(body: &str, config: &RepoConfig) -> bool {
    enabled(config).any(|plugin| plugin.overhears(body, config))
}

/// Our commands in `body`, each near miss with what was meant.
fn recognise(body: &str, config: &RepoConfig) -> Vec<(CommandLine, Option<String>)> {
    let specs = enabled(config).flat_map(|plugin| plugin.commands(config));
    let known: Vec<_> = specs.map(|spec| (spec.name, spec.keywords)).collect();
    let lines = command::scan(body).into_iter();
    lines
        .filter_map(|line| match command::spelling(&line, &known) {
            Spelling::Exact if hides_cancel(&line, &known) => {
                let meant = format!("/{} cancel", line.name);
                Some((line, Some(meant)))
            }
            Spelling::Exact => Some((line, None)),
            _ if enabled(config).any(|plugin| plugin.claims(&line, config)) => Some((line, None)),
            Spelling::NearMiss(meant) => Some((line, Some(meant))),
            Spelling::Unknown => None,
        })
        .collect()
}

/// Read as prose, `cancel...`, a quoted `cancel` or one after a commit would grant what it was
/// meant to take back.
fn hides_cancel(line: &CommandLine, known: &[(&str, &[&str])]) -> bool {
    let leads = |word: &&str| match line.name.as_str() {
        "approve" => word.eq_ignore_ascii_case("no-issue"),
        "lgtm" => command::commit_in(word).is_some(),
        _ => false,
    };
    let skipped = line.words().take_while(leads).count();
    let word = line.words().nth(skipped).unwrap_or_default();
    let bare = word.trim_matches(|c: char| !c.is_alphanumeric());
    (bare.eq_ignore_ascii_case("cancel") || skipped > 0 && command::is_one_edit("cancel", bare))
        && !cancels(line)
        && known.iter().any(|(name, keywords)| *name == line.name && keywords.contains(&"cancel"))
}

fn owns(plugin: &dyn Plugin, name: &str, config: &RepoConfig) -> bool {
    plugin.commands(config).iter().any(|spec| spec.name == name)
}

fn takes(plugin: &dyn Plugin, line: &CommandLine, config: &RepoConfig) -> bool {
    owns(plugin, &line.name, config) || plugin.claims(line, config)
}

fn intent(line: &CommandLine, config: &RepoConfig) -> Intent {
    let owners = enabled(config).filter(|plugin| takes(*plugin, line, config));
    owners.map(|plugin| plugin.intent(line, config)).max().unwrap_or(Intent::Neutral)
}

pub fn hear(turn: &mut Turn, comment: &Comment, live: bool) {
    let config = turn.input.config;
    turn.journal.seen.push(Seen {
        source: comment.source,
        node: comment.node.clone(),
        author: comment.author.clone(),
        accounted_for: false,
    });
    if live {
        turn.stirred_by = Some(comment.author.id);
    }
    let body = first_version(turn, comment, live);
    let (commands, garbled) = obeyable(turn, comment, live, body);
    let verdict = comment.verdict.filter(|_| comment.author.is_person()).map(|verdict| {
        let text = match verdict {
            Verdict::Approved => "approving review",
            Verdict::ChangesRequested => "review requesting changes",
        };
        // A review that does not count is no mistake, so it gets no reply.
        (verdict, Cue { reply_to: None, ..Cue::of_comment(comment, live, text) })
    });
    for plugin in enabled(config).filter(|plugin| live || plugin.rebuilds_history()) {
        let said = Said {
            comment,
            body,
            live,
            commands: commands.iter().filter(|c| takes(plugin, &c.line, config)).collect(),
            garbled: garbled.iter().any(|name| owns(plugin, name, config)),
            verdict: verdict.as_ref().filter(|_| plugin.counts_reviews(config)),
        };
        plugin.hear(turn, &said);
    }
}

fn first_version<'a, 'turn: 'a>(
    turn: &mut Turn<'turn>,
    comment: &'a Comment,
    live: bool,
) -> &'a str {
    if !comment.edited {
        return &comment.body;
    }
    if let Some(first) = turn.input.facts.first_text(&comment.node) {
        return first;
    }
    if live && comment.source.kind != SourceKind::Body {
        let cue = Cue::of_comment(comment, live, "comment edited before it could be read");
        for plugin in enabled(turn.input.config) {
            plugin.assume_withdrawal(turn, &comment.author, &cue);
        }
    }
    &comment.body
}

/// The commands to obey, and the names of those that were refused outright.
fn obeyable(
    turn: &mut Turn,
    comment: &Comment,
    live: bool,
    body: &str,
) -> (Vec<Command>, Vec<String>) {
    let config = turn.input.config;
    let mut lines = recognise(body, config);
    let (mut commands, mut garbled) = (Vec::new(), Vec::new());
    if lines.len() > MAX_COMMANDS {
        let message = Message::new("too_many_commands")
            .with("found", lines.len())
            .with("limit", MAX_COMMANDS);
        turn.refuse(&Cue::of_comment(comment, live, "too many commands"), message);
        // A refusal must not swallow a hold or a cancel.
        garbled.extend(lines.iter().map(|(line, _)| line.name.clone()));
        lines.retain(|(line, meant)| meant.is_none() && intent(line, config) == Intent::Blocks);
        lines.truncate(MAX_COMMANDS);
    }
    for (mut line, meant) in lines {
        let cut = line.rest.char_indices().nth(MAX_COMMAND_CHARS).map(|(end, _)| end);
        line.rest.truncate(cut.unwrap_or(line.rest.len()));
        let cue = Cue::of_command(comment, live, &line);
        let mut name = line.name.clone();
        let refusal = match (meant, intent(&line, config)) {
            (Some(meant), _) => {
                name =
                    meant.trim_start_matches('/').split(' ').next().unwrap_or_default().to_owned();
                let mut specs = enabled(config).flat_map(|plugin| plugin.commands(config));
                let summary = specs.find(|spec| spec.name == name).map(|spec| spec.summary);
                Message::new("near_miss")
                    .with("meant", meant)
                    .with("name", &name)
                    .with("summary", summary)
            }
            (None, Intent::Grants) if comment.edited => Message::new("edited_grant"),
            (None, Intent::Grants | Intent::Neutral) if cut.is_some() => {
                Message::new("command_too_long").with("limit", MAX_COMMAND_CHARS)
            }
            (None, _) => {
                commands.push(Command { line, cue });
                continue;
            }
        };
        turn.refuse(&cue, refusal);
        garbled.push(name);
    }
    (commands, garbled)
}
