//! How a repository's labels fall short of its config, and of a labels file.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use crate::config::{ListedLabel, RepoConfig};
use crate::domain::{Label, Number, RepoName, Repository};
use crate::github::admin::RepoLabel;
use crate::github::{Installation, Result};
use crate::rules::needs::{self, LabelSpec};

/// What GitHub gives a label that comes to exist by being added to a thread.
const UNCHOSEN_COLOR: &str = "ededed";

pub struct Gap {
    pub label: LabelSpec,
    /// It is there, but nobody has given it a colour or a description.
    pub exists: bool,
}

/// In the order in which they must be made.
pub enum Change {
    Create(RepoLabel),
    Describe(RepoLabel),
    /// Every thread that has it keeps it.
    Rename {
        from: Label,
        to: RepoLabel,
    },
    /// For a former name that cannot be renamed, as the new one exists too.
    Relabel {
        thread: Number,
        from: Label,
        to: Label,
    },
    Delete(Label),
}

/// A colour or a description that somebody chose is never a gap.
pub async fn gaps(github: &Installation, repo: &RepoName, config: &RepoConfig) -> Result<Vec<Gap>> {
    let wanted = needs::labels(config);
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    Ok(gaps_among(&github.described_labels(repo).await?, wanted))
}

fn gaps_among(present: &[RepoLabel], wanted: impl IntoIterator<Item = LabelSpec>) -> Vec<Gap> {
    let gap = |label: LabelSpec| match present.iter().find(|it| it.name == label.name) {
        None => Some(Gap { label, exists: false }),
        Some(found) => is_bare(found).then_some(Gap { label, exists: true }),
    };
    wanted.into_iter().filter_map(gap).collect()
}

fn is_bare(label: &RepoLabel) -> bool {
    label.color.eq_ignore_ascii_case(UNCHOSEN_COLOR) && label.text().is_empty()
}

/// The labels file has the last word on each label that it names. It leaves all others alone.
pub async fn changes(
    github: &Installation,
    repo: &Repository,
    (config, listed): (&RepoConfig, &[&ListedLabel]),
    now: Timestamp,
) -> Result<Vec<Change>> {
    let named: BTreeSet<_> =
        listed.iter().flat_map(|it| it.former_names.iter().chain([&it.name])).collect();
    let needed =
        Vec::from_iter(needs::labels(config).into_iter().filter(|it| !named.contains(&it.name)));
    if needed.is_empty() && listed.is_empty() {
        return Ok(Vec::new());
    }
    let present = github.described_labels(&repo.name).await?;
    let by_name: BTreeMap<_, _> = present.iter().map(|label| (&label.name, label)).collect();
    let (mut changes, mut unwanted) = (Vec::new(), Vec::new());
    for label in listed {
        let found = by_name.get(&label.name);
        let mut former = label.former_names.iter().filter(|name| by_name.contains_key(name));
        if let Some(end) = label.delete_after {
            let all = former.chain(found.map(|it| &it.name));
            unwanted.extend(all.filter(|_| end <= now).cloned());
            continue;
        }
        let (name, color) = (label.name.clone(), label.color.clone());
        let wanted = RepoLabel { name, color, description: Some(label.description.clone()) };
        changes.extend(match found {
            Some(found) => to_match(found, wanted),
            None => Some(match former.next() {
                Some(from) => Change::Rename { from: from.clone(), to: wanted },
                None => Change::Create(wanted),
            }),
        });
        for from in former {
            let threads = github.open_threads(repo, Some(from), Timestamp::MAX).await?;
            let lacking = threads.iter().filter(|it| !it.outline.labels.contains(&label.name));
            changes.extend(lacking.map(|it| Change::Relabel {
                thread: it.number,
                from: from.clone(),
                to: label.name.clone(),
            }));
            unwanted.push(from.clone());
        }
    }
    for Gap { label, exists } in gaps_among(&present, needed) {
        let label = RepoLabel::from(&label);
        changes.push(if exists { Change::Describe(label) } else { Change::Create(label) });
    }
    changes.extend(unwanted.into_iter().map(Change::Delete));
    Ok(changes)
}

fn to_match(found: &RepoLabel, wanted: RepoLabel) -> Option<Change> {
    if found.name.as_str() != wanted.name.as_str() {
        return Some(Change::Rename { from: found.name.clone(), to: wanted });
    }
    let is_alike = found.color.eq_ignore_ascii_case(&wanted.color) && found.text() == wanted.text();
    (!is_alike).then_some(Change::Describe(wanted))
}

impl Change {
    pub async fn make(&self, github: &Installation, repo: &RepoName) -> Result<()> {
        match self {
            Self::Create(label) => github.create_label(repo, label).await,
            Self::Describe(label) => github.describe_label(repo, label).await,
            Self::Rename { from, to } => github.rename_label(repo, from, to).await,
            Self::Relabel { thread, to, .. } => github.put_label_on(repo, *thread, to).await,
            Self::Delete(name) => github.delete_label(repo, name).await,
        }
    }

    pub fn label(&self) -> &Label {
        match self {
            Self::Create(label) | Self::Describe(label) | Self::Rename { to: label, .. } => {
                &label.name
            }
            Self::Relabel { to: name, .. } | Self::Delete(name) => name,
        }
    }

    /// What a dry run would do, or else what has been done.
    pub fn told(&self, is_dry_run: bool) -> String {
        let whole = |it: &RepoLabel| match it.text() {
            "" => format!("{} (#{})", it.name, it.color),
            text => format!("{} (#{}, {text})", it.name, it.color),
        };
        let (verb, past, what) = match self {
            Self::Create(label) => ("create", "created", whole(label)),
            Self::Describe(label) => ("describe", "described", whole(label)),
            Self::Rename { from, to } => ("rename", "renamed", format!("{from} to {}", whole(to))),
            Self::Relabel { thread, from, to } => {
                ("add", "added", format!("{to} to #{thread}, which has {from}"))
            }
            Self::Delete(name) => ("delete", "deleted", name.to_string()),
        };
        if is_dry_run { format!("would {verb} {what}") } else { format!("{past} {what}") }
    }
}
