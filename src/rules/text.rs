//! Reads one comment, review or description: finds its commands, and refuses those that cannot count.

use std::collections::BTreeSet;

use super::cause::Cause;
use super::effects::Effects;
use super::plugin::{Intent, Plugin, enabled};
use super::plugins::ALL;
use super::view::{Known, Moment};
use crate::command::{self, CommandLine, MAX_COMMANDS, Meaning, ReviewCommand};
use crate::config::RepoConfig;
use crate::domain::{Actor, Comment, Label, Message, Origin, Position, Verdict};

/// Longer than any real command, and short enough to quote and to keep.
const MAX_COMMAND_CHARS: usize = 1000;

pub struct Text<'a> {
    pub comment: &'a Comment,
    /// As first written, where that is known.
    pub body: &'a str,
    pub live: bool,
    /// Those to obey.
    pub lines: Vec<(CommandLine, Option<ReviewCommand>)>,
    /// The names of the commands that were refused for how they were written.
    pub refused: BTreeSet<String>,
    /// Something in it may have been meant as a hold or a cancel.
    has_garbled_block: bool,
    pub labels_before: BTreeSet<Label>,
}

pub struct Command<'a> {
    pub text: &'a Text<'a>,
    pub line: &'a CommandLine,
    pub review: Option<&'a ReviewCommand>,
    pub actor: &'a Actor,
    pub cause: Cause,
}

/// The most urgent thing that a text asks for, or nothing if it is chatter.
pub fn intent_of(comment: &Comment, config: &RepoConfig) -> Option<Intent> {
    let lines = recognise(&comment.body, config);
    let commands = lines.iter().map(|(line, meaning)| intent(line, meaning, config));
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

/// Our commands in `body`, and the near misses.
fn recognise(body: &str, config: &RepoConfig) -> Vec<(CommandLine, Meaning)> {
    let lines = command::scan(body);
    if lines.is_empty() {
        return Vec::new();
    }
    let specs = enabled(config).flat_map(|plugin| plugin.commands(config));
    let known: Vec<_> = specs.map(|spec| spec.syntax).collect();
    let parse = |line: CommandLine| {
        let mut parsed = command::parse(&line, &known);
        // The config's own trigger is matched against the line as written.
        if enabled(config).any(|plugin| plugin.claims(&line, config))
            && let [only @ (_, Meaning::Other | Meaning::NearMiss(_) | Meaning::Unknown)] =
                &mut parsed[..]
        {
            *only = (line, Meaning::Other);
        }
        if let [(line, meaning @ Meaning::Unknown)] = &mut parsed[..]
            && config.command_hints
            && let Some(plugin) = ALL.iter().find(|plugin| has_command(**plugin, line, config))
        {
            *meaning = Meaning::Disabled(plugin.name());
        }
        parsed
    };
    lines.into_iter().flat_map(parse).filter(|(_, meaning)| *meaning != Meaning::Unknown).collect()
}

pub fn takes(plugin: &dyn Plugin, line: &CommandLine, config: &RepoConfig) -> bool {
    has_command(plugin, line, config) || plugin.claims(line, config)
}

fn has_command(plugin: &dyn Plugin, line: &CommandLine, config: &RepoConfig) -> bool {
    plugin.commands(config).iter().any(|spec| spec.syntax.name == line.name)
}

fn intent(line: &CommandLine, meaning: &Meaning, config: &RepoConfig) -> Intent {
    let owners = enabled(config).filter(|plugin| takes(*plugin, line, config));
    match meaning {
        Meaning::Review(command) if command.blocks() => Intent::Blocks,
        Meaning::Review(_) => Intent::Grants,
        Meaning::Other => owners.map(|it| it.intent(line, config)).max().unwrap_or(Intent::Neutral),
        _ => Intent::Neutral,
    }
}

impl<'a> Text<'a> {
    pub fn read(
        moment: &Moment,
        comment: &'a Comment,
        body: &'a str,
        effects: &mut Effects,
    ) -> Self {
        let config = moment.config;
        let mut lines = recognise(body, config);
        let mut text = Self {
            comment,
            body,
            live: moment.live,
            lines: Vec::new(),
            refused: BTreeSet::new(),
            has_garbled_block: lines.iter().any(|(_, meaning)| meaning.is_garbled_block()),
            labels_before: moment.labels().cloned().collect(),
        };
        if lines.len() > MAX_COMMANDS {
            let message = Message::new("too_many_commands").with("found", lines.len());
            effects.refuse(&text.cause("too many commands"), message.with("limit", MAX_COMMANDS));
            // A refusal must not swallow a hold or a cancel.
            text.refused.extend(lines.iter().map(|(line, _)| line.name.clone()));
            lines.retain(|(line, meaning)| intent(line, meaning, config) == Intent::Blocks);
            lines.truncate(MAX_COMMANDS);
        }
        for (mut line, meaning) in lines {
            let cut = line.rest.char_indices().nth(MAX_COMMAND_CHARS).map(|(end, _)| end);
            line.rest.truncate(cut.unwrap_or(line.rest.len()));
            match (text.refusal(moment, &line, &meaning, cut.is_some()), meaning) {
                (None, Meaning::Review(command)) => text.lines.push((line, Some(command))),
                (None, _) => text.lines.push((line, None)),
                (Some(refusal), meaning) => {
                    effects.refuse(&text.cause_of(&line), refusal);
                    text.refused.insert(match meaning {
                        Meaning::NearMiss(meant) => name_in(&meant).to_owned(),
                        _ => line.name,
                    });
                }
            }
        }
        text
    }

    fn refusal(
        &self,
        moment: &Moment,
        line: &CommandLine,
        meaning: &Meaning,
        is_cut: bool,
    ) -> Option<Message> {
        let extra_words = || Message::new("extra_words").with("name", &line.name);
        Some(match (meaning, intent(line, meaning, moment.config)) {
            (Meaning::NearMiss(meant), _) => near_miss(meant, moment.config),
            (Meaning::Disabled(plugin), _) => Message::new("plugin_off").with("plugin", plugin),
            (Meaning::ExtraWords, _) if line.name != "ok-to-test" => extra_words(),
            (Meaning::ExtraWords | Meaning::InProse, _) => {
                Message::new("alone_on_its_line").with("name", &line.name)
            }
            (_, Intent::Blocks) => return None,
            (_, Intent::Grants | Intent::UsesAuthority) if self.comment.edited => {
                Message::new("edited_grant")
            }
            _ if is_cut => Message::new("command_too_long").with("limit", MAX_COMMAND_CHARS),
            (_, Intent::Grants) if self.has_garbled_block => Message::new("beside_garbled_block"),
            (Meaning::Review(ReviewCommand::Approve { files: None, .. }), _) => {
                match names_changed_path(moment, line) {
                    Known::Is(true) => extra_words(),
                    Known::Is(false) => return None,
                    Known::Unknown => Message::new("read_late"),
                }
            }
            _ => return None,
        })
    }

    pub fn cause(&self, text: &str) -> Cause {
        Cause::of_comment(self.comment, self.live, text)
    }

    fn cause_of(&self, line: &CommandLine) -> Cause {
        let cause = self.cause(&line.to_string());
        Cause { position: Position { line: line.line, ..cause.position }, quoted: true, ..cause }
    }

    pub fn commands(&self) -> impl Iterator<Item = Command<'_>> {
        self.lines.iter().map(|(line, review)| Command {
            text: self,
            line,
            review: review.as_ref(),
            actor: &self.comment.author,
            cause: self.cause_of(line),
        })
    }

    /// Whether it has one of these commands, obeyed or not.
    pub fn has_any(&self, names: &[&str]) -> bool {
        let obeyed = self.lines.iter().map(|(line, _)| &line.name);
        obeyed.chain(&self.refused).any(|name| names.contains(&name.as_str()))
    }

    /// A person's verdict, unless it is an approval that waits beside a garbled hold or cancel.
    pub fn verdict(&self) -> Option<(Verdict, Cause)> {
        let verdict = self.comment.verdict.filter(|_| self.comment.author.is_person())?;
        let text = match verdict {
            Verdict::Approved if self.has_garbled_block => return None,
            Verdict::Approved => "approving review",
            Verdict::ChangesRequested => "review requesting changes",
        };
        // A review that does not count is no mistake, so it gets no reply.
        let origin = Origin::Review(self.comment.node.clone());
        Some((verdict, Cause { origin, ..self.cause(text).unanswered() }))
    }
}

impl Command<'_> {
    /// Whether no earlier command in its text has one of these names.
    pub fn is_first_of(&self, names: &[&str]) -> bool {
        let mut lines = self.text.lines.iter().map(|(line, _)| line);
        lines
            .find(|line| names.contains(&line.name.as_str()))
            .is_some_and(|it| std::ptr::eq(it, self.line))
    }
}

fn name_in(command: &str) -> &str {
    command.trim_start_matches('/').split(' ').next().unwrap_or_default()
}

fn near_miss(meant: &str, config: &RepoConfig) -> Message {
    let mut specs = enabled(config).flat_map(|plugin| plugin.commands(config));
    let summary = specs.find(|spec| spec.syntax.name == name_in(meant)).map(|spec| spec.summary);
    Message::new("near_miss")
        .with("meant", meant)
        .with("name", name_in(meant))
        .with("summary", summary)
}

/// `/approve a.go` is meant for one file, and would approve them all.
fn names_changed_path(moment: &Moment, line: &CommandLine) -> Known<bool> {
    let is_mark = |c: char| !c.is_alphanumeric() && !"*/_".contains(c);
    let words = line.words().filter(|word| !word.starts_with('@') && !word.contains("://"));
    let words: Vec<_> = words
        .map(|word| word.trim_matches(is_mark))
        .filter(|word| word.contains(char::is_alphanumeric) && *word != "no-issue")
        .collect();
    // In a sentence, a directory's name is as likely to be a plain word.
    let looks_like_path = |word: &&str| {
        let extension = word.rsplit_once('.').map(|(_, extension)| extension);
        word.contains(['/', '*']) || extension.is_some_and(|it| it.starts_with(char::is_alphabetic))
    };
    let paths = if words.is_empty() { BTreeSet::new() } else { moment.latest_changed_paths() };
    let names_one = words.iter().any(|word| {
        let name = word.split('*').max_by_key(|part| part.len()).unwrap_or(word).trim_matches('/');
        paths.iter().any(|path| match looks_like_path(word) || words.len() == 1 {
            true if word.contains('*') => path.contains(name),
            true => format!("/{}/", path.replace("/.", "/").trim_start_matches('.'))
                .contains(&format!("/{name}/")),
            false => path.rsplit('/').next() == Some(word),
        })
    });
    match moment.changed_files() {
        Known::Unknown if !names_one && words.iter().any(looks_like_path) => Known::Unknown,
        _ => Known::Is(names_one),
    }
}
