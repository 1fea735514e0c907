//! The OWNERS files that a benchmark runs on.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Context;
use serde_json::{Value, json};

/// Has a directory of their own in every tree.
pub const APPROVER: &str = "bench-approver";
const OWN_DIRECTORY: &str = "bench/";

pub struct Tree(BTreeMap<String, String>);

impl Tree {
    pub fn read(file: &Path) -> anyhow::Result<Self> {
        let json: Value = serde_json::from_slice(
            &std::fs::read(file).with_context(|| file.display().to_string())?,
        )?;
        Ok(Self(serde_json::from_value(json.get("files").unwrap_or(&json).clone())?))
    }

    /// Eight to a directory, with three approvers and five reviewers each from 300 people.
    pub fn generated(count: usize) -> Self {
        let mut directories = vec![String::new()];
        for index in 1..count {
            directories.push(format!("{}d{index}/", directories[(index - 1) / 8]));
        }
        let people = |index: usize, count: usize| {
            Vec::from_iter((0..count).map(|it| format!("p{}", (index * 7 + it * 31) % 300)))
                .join(", ")
        };
        let file = |(index, directory)| {
            (
                format!("{directory}OWNERS"),
                format!("approvers: [{}]\nreviewers: [{}]\n", people(index, 3), people(index, 5)),
            )
        };
        Self(directories.into_iter().enumerate().map(file).collect())
    }

    pub fn owners_files(&self) -> usize {
        self.directories().count()
    }

    fn directories(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.keys().filter_map(|path| path.strip_suffix("OWNERS"))
    }

    /// Spread over every directory that has an OWNERS file.
    pub fn paths(&self, count: usize) -> Vec<String> {
        self.directories()
            .cycle()
            .take(count)
            .enumerate()
            .map(|(index, it)| format!("{it}file{index}.go"))
            .collect()
    }

    /// One that [`APPROVER`] owns.
    pub fn own_path() -> String {
        format!("{OWN_DIRECTORY}file.go")
    }

    /// Every word that could be a login is a member, and so are `extra` more people.
    pub fn repo(&self, name: &str, extra: usize) -> Value {
        let words = self
            .0
            .values()
            .flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-'));
        let logins = words.filter(|word| {
            word.starts_with(char::is_alphanumeric) && word.len() < 39 && *word != "ghost"
        });
        let mut members: BTreeSet<String> = logins.map(str::to_lowercase).collect();
        members.extend((0..extra).map(|index| format!("member-{index}")));
        members.extend([APPROVER, "author", "rita"].map(String::from));
        let mut files = self.0.clone();
        files.insert(format!("{OWN_DIRECTORY}OWNERS"), format!("approvers: [{APPROVER}]"));
        json!({"name": name, "members": members, "files": files})
    }
}
