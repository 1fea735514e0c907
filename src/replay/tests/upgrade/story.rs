//! The files in `tests/upgrade`, which its README describes.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::database::Database;
use crate::replay::expect::Expect;
use crate::replay::step::Step;
use crate::replay::tests::scene::read;
use crate::sim::{Action, RepoSpec};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Story {
    pub repo: RepoSpec,
    threads: Vec<Thread>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thread {
    #[serde(skip)]
    pub number: u64,
    pub name: String,
    pub before: Vec<Step>,
    pub trouble: Option<Trouble>,
    #[serde(default)]
    pub during: Vec<Step>,
    #[serde(default)]
    pub owed: Vec<String>,
    pub holds: Expect,
    #[serde(default)]
    pub after: Vec<Step>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trouble {
    WritesFail,
    /// GitHub takes the reply, and is down from then on.
    AnswerIsLost,
    #[serde(rename = "github_is_down")]
    GitHubIsDown,
}

impl Story {
    pub fn load() -> Self {
        let mut story: Self = read(&text_of("story.yaml"));
        for (number, thread) in (1..).zip(&mut story.threads) {
            thread.number = number;
            thread.after.iter_mut().for_each(|step| step.thread = Some(number));
        }
        story
    }

    pub fn threads(&self) -> impl Iterator<Item = &Thread> + Clone {
        self.threads.iter()
    }
}

/// One line of a recording.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Recorded {
    Installed {
        at: Timestamp,
    },
    /// `head` and `id` show whether a rebuilt GitHub is the one that the database knows.
    Step {
        at: Timestamp,
        thread: u64,
        action: Action,
        head: String,
    },
    Write {
        at: Timestamp,
        request: String,
        body: Value,
        id: Value,
    },
    Timeline {
        thread: u64,
        entries: Vec<Value>,
    },
}

/// What a reader learns from the timeline in a pull request's JSON, whatever its wording.
pub fn entries_of(pull: &Value) -> Vec<Value> {
    let entries = pull["timeline"].as_array().unwrap_or_else(|| panic!("no timeline in {pull}"));
    entries.iter().map(|it| json!([it["at"], it["actor"], it["text"], it["outcome"]])).collect()
}

pub fn file(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/upgrade").join(name)
}

pub fn text_of(name: &str) -> String {
    std::fs::read_to_string(file(name)).unwrap()
}

pub fn kind_of(database: &Database) -> &'static str {
    if database.is_postgres() { "postgres" } else { "sqlite" }
}
