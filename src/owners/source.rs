//! One file, parsed. It does not know its path, so it can be cached by content.

use std::collections::{BTreeMap, BTreeSet};

use super::SourceKind;
use super::codeowners::{self, CodeOwners};
use super::format::{Aliases, OwnersFile, Reader};
use crate::domain::{Label, Login};
use crate::yaml::{self, Problem};

/// No file of any kind may be larger.
pub const MAX_FILE_BYTES: usize = codeowners::MAX_BYTES;

impl SourceKind {
    pub fn max_bytes(self) -> usize {
        if self == Self::CodeOwners { codeowners::MAX_BYTES } else { 1 << 20 }
    }
}

#[derive(Debug)]
pub struct Source {
    pub(super) content: Result<Content, Problem>,
    warnings: Vec<Problem>,
    /// Where each person is first named. Empty for Markdown.
    pub(super) first_lines: BTreeMap<Login, usize>,
    cost: usize,
}

#[derive(Debug)]
pub(super) enum Content {
    Owners(OwnersFile),
    Aliases(Aliases),
    CodeOwners(CodeOwners),
}

/// Every name in one file, as written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mentions {
    /// Approvers, reviewers and required reviewers, those of filters too, or an alias's members.
    pub people: BTreeSet<Login>,
    pub labels: BTreeSet<Label>,
    /// The aliases that the file defines.
    pub aliases: BTreeSet<Login>,
    pub has_approvers: bool,
}

impl Source {
    pub fn parse(kind: SourceKind, bytes: &[u8]) -> Self {
        if bytes.len() > kind.max_bytes() {
            return Self::too_large(kind, bytes.len() as u64);
        }
        let mut reader = Reader::default();
        let content = match kind {
            SourceKind::Owners => {
                yaml::decode(bytes).and_then(|text| reader.owners(&text)).map(Content::Owners)
            }
            SourceKind::Aliases => {
                yaml::decode(bytes).and_then(|text| reader.aliases(&text)).map(Content::Aliases)
            }
            SourceKind::Markdown => markdown(bytes, &mut reader).map(Content::Owners),
            SourceKind::CodeOwners => CodeOwners::parse(bytes).map(Content::CodeOwners),
        };
        let cost = match &content {
            Ok(Content::CodeOwners(lines)) => {
                reader.warnings = [&lines.faults[..], &lines.addresses].concat();
                lines.cost(bytes.len())
            }
            _ => reader.cost(),
        };
        Self { content, cost, warnings: reader.warnings, first_lines: reader.first_lines }
    }

    pub fn too_large(kind: SourceKind, bytes: u64) -> Self {
        let what = match kind {
            SourceKind::Owners => "an OWNERS file",
            SourceKind::Aliases => "an aliases file",
            SourceKind::Markdown => "a Markdown file that names its owners",
            SourceKind::CodeOwners => "a CODEOWNERS file",
        };
        let cause = format!("the file has {bytes} bytes; {what} may have {}", kind.max_bytes());
        let content = Err(Problem { line: None, cause });
        Self { content, warnings: Vec::new(), first_lines: BTreeMap::new(), cost: 0 }
    }

    /// Empty for a broken file.
    pub fn mentions(&self) -> Mentions {
        let mut mentions = Mentions::default();
        match &self.content {
            Ok(Content::Owners(file)) => {
                for rule in &file.rules {
                    let people = [&rule.approvers, &rule.reviewers, &rule.required_reviewers];
                    mentions.people.extend(people.into_iter().flatten().cloned());
                    mentions.labels.extend(rule.labels.iter().cloned());
                    mentions.has_approvers |= !rule.approvers.is_empty();
                }
            }
            Ok(Content::Aliases(aliases)) => {
                mentions.aliases.extend(aliases.keys().cloned());
                mentions.people.extend(aliases.values().flatten().cloned());
            }
            Ok(Content::CodeOwners(lines)) => {
                mentions.people.extend(lines.logins().cloned());
                mentions.has_approvers = true;
            }
            Err(_) => {}
        }
        mentions
    }

    /// An estimate, in bytes, of what its names and compiled filters take.
    pub fn cost(&self) -> usize {
        self.cost
    }

    /// Why the file is broken, if it is.
    pub fn problem(&self) -> Option<&Problem> {
        self.content.as_ref().err()
    }

    /// Those of a CODEOWNERS file's warnings that GitHub calls errors.
    pub fn faults(&self) -> &[Problem] {
        if let Ok(Content::CodeOwners(lines)) = &self.content { &lines.faults } else { &[] }
    }

    /// What is allowed, but unlikely to do what its author meant.
    pub fn warnings(&self) -> &[Problem] {
        &self.warnings
    }
}

fn markdown(bytes: &[u8], reader: &mut Reader) -> Result<OwnersFile, Problem> {
    // A stray byte in the prose must not cost the front matter its say.
    let (text, _) = yaml::decode_replacing(bytes);
    let front_matter = front_matter(&text).unwrap_or_default();
    // Site generators keep front matter too, with their own idea of `labels` or `options`.
    let names_approvers = front_matter.to_ascii_lowercase().contains("\napprovers:");
    let read = reader.owners(front_matter);
    reader.warnings.clear();
    reader.first_lines.clear();
    read.or_else(|problem| if names_approvers { Err(problem) } else { Ok(OwnersFile::default()) })
}

/// With its opening `---`, so that lines keep their numbers.
fn front_matter(text: &str) -> Option<&str> {
    let mut lines = text.split_inclusive('\n');
    let mut end = lines.next().filter(|first| first.trim_end() == "---")?.len();
    for line in lines {
        if matches!(line.trim_end(), "---" | "...") {
            return Some(&text[..end]);
        }
        end += line.len();
    }
    None
}
