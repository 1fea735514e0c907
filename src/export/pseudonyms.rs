//! Replaces every person's login. It goes by position, so that a login such as `docs` or `hold`
//! is replaced where it means a person, and a path, label or command of that name still works.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::document::{self, list, text};
use super::story::SOMEBODY;
use super::surroundings::NAMING_COMMANDS;
use crate::domain::Login;
use crate::owners::{Layout, Source, SourceKind, split_codeowners_line};
use crate::yaml::{self, Entry, Node, Value};

const FIXTURE_PEOPLE: [&str; 9] =
    ["author", "user", "of", "login", "members", "collaborators", "admins", "assignees", "teams"];
const FIXTURE_PROSE: [&str; 6] = ["title", "body", "comments", "message", "commits", "branch"];
/// In OWNERS files and in config.
const LISTED_PEOPLE: [&str; 9] = [
    "approvers",
    "reviewers",
    "required_reviewers",
    "emeritus_approvers",
    "emeritus_reviewers",
    "aliases",
    "allowed_users",
    "ignore_authors",
    "author",
];

/// An address, a team, or a word that may follow an `@`.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let address = r"(?<address>[\w.+-]+@[\w-]+(?:\.[\w-]+)+)";
    let word = r"(?<at>@)?(?<word>[A-Za-z0-9](?:[A-Za-z0-9_-]*[A-Za-z0-9])?(?:\[bot\])?)";
    Regex::new(&format!(r"{address}|@[\w-]+/[\w-]+|{word}")).expect("a fixed pattern")
});
static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^\s*/([\w-]+)").expect("a fixed pattern"));
static TRAILER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?i)^([a-z-]+-by): .*@.*>").expect("a fixed pattern"));

/// Which words of a text are people, besides those after an `@`.
#[derive(Clone, Copy, PartialEq)]
enum Words {
    None,
    /// Known logins that name nothing else in the repository.
    Unambiguous,
    Known,
    All,
}

pub struct Pseudonyms<'a> {
    layout: &'a Layout,
    given: BTreeMap<Login, String>,
    aliases: BTreeSet<Login>,
    /// The words in labels, paths and the like.
    taken: BTreeSet<Login>,
}

impl<'a> Pseudonyms<'a> {
    /// Reads the whole fixture first, since a login may show as a bare word before it acts.
    pub fn learn(fixture: &Node, layout: &'a Layout) -> Self {
        let taken = ["cancel", "all", "files"].map(Login::new).into();
        let mut names = Self { layout, given: BTreeMap::new(), aliases: BTreeSet::new(), taken };
        let section = |name| fixture.entry(name).map(|entry| &entry.value);
        let files = section("repo").and_then(|repo| repo.entry("files"));
        if let Some(file) = files.and_then(|files| files.value.entry(&layout.aliases_file)) {
            let bytes = file.value.text().unwrap_or_default().as_bytes();
            names.aliases = Source::parse(SourceKind::Aliases, bytes).mentions().aliases;
        }
        names.fixture(fixture);
        names
    }

    pub fn fixture(&mut self, fixture: &Node) -> Node {
        each_entry(fixture, |key, value| match key {
            "plugins" | "config" => self.listing(value),
            "name" => value.clone(),
            _ => self.part(key, value),
        })
    }

    pub fn note(&mut self, note: &str) -> String {
        self.words(note, Words::None)
    }

    /// The logins that `text` still holds as words, in a path or a label for instance.
    pub fn left_in(&self, text: &str) -> BTreeSet<Login> {
        let words =
            TOKEN.captures_iter(text).filter_map(|it| Some(Login::new(it.name("word")?.as_str())));
        words.filter(|word| self.given.contains_key(word)).collect()
    }

    fn part(&mut self, key: &str, node: &Node) -> Node {
        if FIXTURE_PEOPLE.contains(&key) {
            return each_text(node, &mut |login| self.person(login));
        }
        let path = node.entry("path").and_then(|entry| entry.value.text());
        match &node.value {
            Value::List(items) => list(items.iter().map(|item| self.part(key, item))),
            Value::Map(_) => each_entry(node, |inner, value| match (path, value.text()) {
                (Some(path), Some(content)) if inner == "text" => text(&self.file(path, content)),
                (None, Some(content)) if key == "files" => text(&self.file(inner, content)),
                _ => self.part(inner, value),
            }),
            Value::Quoted(prose) if FIXTURE_PROSE.contains(&key) => text(&self.prose(prose)),
            Value::Quoted(other) | Value::Plain(other) => {
                self.taken.extend(other.split(['/', ' ', '.']).map(Login::new));
                node.clone()
            }
        }
    }

    /// Written anew, so that its comments go too: they tend to hold full names.
    fn file(&mut self, path: &str, content: &str) -> String {
        let is_config = path == crate::config::RepoFile::PATH;
        if !is_config && !self.layout.could_name_owners(path) {
            return content.to_owned();
        }
        if self.layout.kind(path) == SourceKind::CodeOwners {
            return self.codeowners(content);
        }
        let is_markdown = !is_config && self.layout.kind(path) == SourceKind::Markdown;
        let listing = match content.strip_prefix("---") {
            Some(rest) if is_markdown => rest.split("\n---").next().unwrap_or_default(),
            None if is_markdown => return "No front matter.\n".to_owned(),
            _ => content,
        };
        let written = match yaml::document(listing) {
            Ok(Some(root)) if !root.entries().is_empty() => document::write(&self.listing(&root)),
            Ok(None) => String::new(),
            // Nobody can tell which of its words are people.
            _ => "approvers: [this file was broken\n".to_owned(),
        };
        if is_markdown { format!("---\n{written}---\n") } else { written }
    }

    /// Each line keeps its number, which the notifier names.
    fn codeowners(&mut self, content: &str) -> String {
        let line = |line: &str| match split_codeowners_line(line) {
            Some((pattern, owners)) => format!("{pattern} {}\n", self.words(owners, Words::Known)),
            None => "\n".to_owned(),
        };
        content.replace("\r\n", "\n").split_terminator(['\n', '\r']).map(line).collect()
    }

    fn listing(&mut self, node: &Node) -> Node {
        match &node.value {
            Value::List(items) => list(items.iter().map(|item| self.listing(item))),
            Value::Map(_) => each_entry(node, |key, value| {
                match LISTED_PEOPLE.iter().any(|it| it.eq_ignore_ascii_case(key)) {
                    true => each_text(value, &mut |name| self.person_or_alias(name)),
                    false => self.listing(value),
                }
            }),
            _ => each_text(node, &mut |other| {
                self.taken.insert(Login::new(other));
                // Not an image's digest, or an action's version.
                match other.starts_with('@') || other.contains(" @") {
                    true => self.words(other, Words::None),
                    false => other.to_owned(),
                }
            }),
        }
    }

    fn person_or_alias(&mut self, name: &str) -> String {
        if self.aliases.contains(&Login::new(name)) { name.to_owned() } else { self.person(name) }
    }

    /// Apps, teams and stand-ins keep their names, which the rules look at.
    fn person(&mut self, name: &str) -> String {
        let login = Login::new(name);
        if !login.is_account() || [SOMEBODY, "ghost"].map(Login::new).contains(&login) {
            return name.to_owned();
        }
        let next = format!("person-{}", self.given.len() + 1);
        self.given.entry(login).or_insert(next).clone()
    }

    fn prose(&mut self, prose: &str) -> String {
        let line = |line: &str| {
            if TRAILER.is_match(line) {
                return TRAILER.replace(line, "$1: Somebody <somebody@example.com>").into_owned();
            }
            let Some(command) = COMMAND.captures(line) else {
                return self.words(line, Words::Known);
            };
            let names = NAMING_COMMANDS.iter().any(|it| it.eq_ignore_ascii_case(&command[1]));
            let which = if names { Words::All } else { Words::Unambiguous };
            command[0].to_owned() + &self.words(&line[command[0].len()..], which)
        };
        prose.split_inclusive('\n').map(line).collect()
    }

    fn words(&mut self, text: &str, which: Words) -> String {
        let replace = |token: &Captures| {
            let Some(word) = token.name("word") else {
                let is_address = token.name("address").is_some();
                return if is_address { "somebody@example.com" } else { &token[0] }.to_owned();
            };
            let login = Login::new(word.as_str());
            let in_team =
                text[word.end()..].starts_with('/') || text[..word.start()].ends_with('/');
            let is_person = match which {
                _ if token.name("at").is_some() => {
                    return format!("@{}", self.person_or_alias(word.as_str()));
                }
                Words::None => false,
                Words::Unambiguous if self.taken.contains(&login) => false,
                Words::Unambiguous | Words::Known => self.given.contains_key(&login),
                Words::All => !in_team && !self.aliases.contains(&login),
            };
            if is_person { self.person(word.as_str()) } else { token[0].to_owned() }
        };
        TOKEN.replace_all(text, replace).into_owned()
    }
}

fn each_entry(node: &Node, mut change: impl FnMut(&str, &Node) -> Node) -> Node {
    let entry = |it: &Entry| Entry { key: it.key.clone(), value: change(it.name(), &it.value) };
    Node { line: node.line, value: Value::Map(node.entries().iter().map(entry).collect()) }
}

/// A scalar that does not change keeps its quoting, and so its type.
fn each_text(node: &Node, change: &mut dyn FnMut(&str) -> String) -> Node {
    match &node.value {
        Value::List(items) => list(items.iter().map(|item| each_text(item, change))),
        Value::Map(_) => each_entry(node, |_, value| each_text(value, change)),
        _ if node.is_null() => node.clone(),
        Value::Plain(old) | Value::Quoted(old) => match change(old) {
            same if same == **old => node.clone(),
            new => text(&new),
        },
    }
}
