//! What each head changes, and the files of the base that bear on that.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use indicatif::ProgressBar;

use super::source::{Change, Sources, texts};
use super::story::Story;
use crate::config::{RepoConfig, RepoFile};
use crate::domain::{ChangedFile, Sha};
use crate::sim::{CommitSpec, FileSpec, Push};

/// The simulator's limit.
const MOST_LINES: u64 = 1_000_000;

#[derive(Default)]
pub struct Contents {
    /// One for the opening, then one for each push.
    pub revisions: Vec<Push>,
    pub files: BTreeMap<String, String>,
}

pub async fn gather(story: &mut Story, sources: &Sources, config: &RepoConfig) -> Result<Contents> {
    let mut heads: Vec<_> = story.heads().into_iter().map(Some).collect();
    if story.pull.as_ref().is_some_and(|pull| pull.head.is_none()) {
        heads.insert(0, None);
    }
    if let (Some(checkout), Some(base), Some(Some(head))) =
        (&sources.checkout, &story.base_commit, heads.last())
    {
        story.base_commit = Some(checkout.before_merge(base, head)?);
    }
    let changes = changes(story, sources, &heads).await?;
    let mut revisions = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        let mut files = file_specs(change, changes.len() > 1);
        if let Some(tip) = change.commits.last() {
            let named = files.iter().map(|file| file.path.clone());
            let named: Vec<_> = named.filter(|path| is_read(path, config)).collect();
            let found = sources.files_at(&tip.sha, &named, &mut story.notes).await?;
            for file in &mut files {
                let text = found.as_ref().and_then(|found| found.get(&file.path)).cloned();
                file.text = if named.contains(&file.path) { text } else { file.text.take() };
            }
        }
        let previous = index.checked_sub(1).and_then(|index| heads[index].as_ref());
        revisions.push(push(change, files, previous));
    }
    let changed: BTreeSet<_> =
        changes.iter().flat_map(|it| ChangedFile::paths(&it.files)).collect();
    let mut paths = config.layout.sources(changed.into_iter().chain(["any-file"]));
    paths.extend(config.repo_file_allowed.then(|| RepoFile::PATH.to_owned()));
    if config.plugins.contains("size") {
        paths.extend([".gitattributes", ".generated_files"].map(String::from));
    }
    let files = base_files(story, sources, &Vec::from_iter(paths)).await?;
    Ok(Contents { revisions, files })
}

fn is_read(path: &str, config: &RepoConfig) -> bool {
    config.layout.could_name_owners(path) || path == RepoFile::PATH
}

/// A head that nobody has any more borrows the list of its nearest neighbour.
async fn changes(
    story: &mut Story,
    sources: &Sources,
    heads: &[Option<Sha>],
) -> Result<Vec<Change>> {
    let bar = sources.progress.clone().unwrap_or_else(ProgressBar::hidden);
    bar.inc_length(heads.len() as u64);
    bar.set_message("the files of each push");
    let mut found = Vec::new();
    for head in heads {
        found.push(match story.base_commit.as_ref().zip(head.as_ref()) {
            Some((base, head)) => sources.change(base, head).await?,
            None => None,
        });
        bar.inc(1);
    }
    bar.set_message("OWNERS and access");
    let listed = |paths: &[String]| {
        let file = |path: &String| ChangedFile {
            path: path.clone(),
            renamed_from: None,
            blob: None,
            lines: None,
        };
        paths.iter().map(file).collect::<Vec<_>>()
    };
    let fetch = format!("`git fetch origin pull/{}/head`", story.thread.number);
    let mut changes = Vec::new();
    for (index, change) in found.iter().enumerate() {
        let nearest = found[index..].iter().chain(found[..index].iter().rev()).flatten().next();
        let files = match (change, nearest) {
            (Some(change), _) => {
                changes.push(change.clone());
                continue;
            }
            _ if !sources.changed.is_empty() => {
                story.notes.add(
                    "Where its commits could not be read, it changes the files given as --changed.",
                );
                listed(&sources.changed)
            }
            (None, Some(nearest)) => {
                story.notes.add(
                    "Some earlier or later head could not be read, and is given the changed files \
                     of the nearest one that could.",
                );
                listed(&Vec::from_iter(nearest.files.iter().map(|file| file.path.clone())))
            }
            _ if !story.stand_in_paths.is_empty() => {
                story.notes.add(format!(
                    "The changed files are stand-ins, worked out from the last verdict. For the \
                     real ones, give a token, or --repo CHECKOUT after {fetch} there."
                ));
                listed(&story.stand_in_paths)
            }
            _ if heads.iter().all(Option::is_none) => bail!(
                "{} cannot tell which files {} changes, nor name its commits. Add one of its \
                 `pull_request` payloads, or list the files with --changed PATH",
                story.origin,
                story.thread
            ),
            _ => bail!(
                "{} cannot tell which files {} changes. Give --repo a git checkout that has its \
                 commits (run `git fetch origin` and {fetch} there), or list the files with \
                 --changed PATH",
                story.origin,
                story.thread
            ),
        };
        changes.push(Change { files, commits: Vec::new() });
    }
    Ok(changes)
}

/// A blob's id stands for its text, so that a file which a push leaves alone stays the same.
fn file_specs(change: &Change, is_one_of_several: bool) -> Vec<FileSpec> {
    let spec = |file: &ChangedFile| FileSpec {
        path: file.path.clone(),
        lines: file.lines.map_or(1, |lines| lines.min(MOST_LINES) as u32),
        from: file.renamed_from.clone(),
        text: (file.blob.as_ref().filter(|_| is_one_of_several))
            .map(|blob| format!("blob {}", blob.short())),
    };
    change.files.iter().map(spec).collect()
}

fn push(change: &Change, files: Vec<FileSpec>, previous: Option<&Sha>) -> Push {
    let kept = change.commits.iter().position(|commit| Some(&commit.sha) == previous);
    let new = change.commits.iter().skip(kept.map_or(0, |last| last + 1));
    let commits = new.map(|commit| CommitSpec {
        message: commit.message.clone(),
        merge: commit.is_merge,
        author: commit.author.clone(),
    });
    Push {
        files: Some(files),
        same_content: false,
        force: kept.is_none() && !change.commits.is_empty(),
        commits: commits.collect(),
    }
}

async fn base_files(
    story: &mut Story,
    sources: &Sources,
    paths: &[String],
) -> Result<BTreeMap<String, String>> {
    if let Some(base) = &story.base_commit
        && let Some(files) = sources.files_at(base, paths, &mut story.notes).await?
    {
        let base = base.short();
        story
            .notes
            .add(format!("OWNERS files are as of {base} throughout, and the base never moves."));
        return Ok(files);
    }
    if let Some(checkout) = &sources.checkout {
        story.notes.add("OWNERS files are the checkout's present ones, not the base commit's.");
        return Ok(texts(checkout.files_on_disk(paths)?, &mut story.notes));
    }
    if !story.stand_in_files.is_empty() {
        story.notes.add(
            "The OWNERS files are stand-ins, worked out from the last verdict. For the real ones, \
             give a token or --repo CHECKOUT.",
        );
    } else if story.pull.is_some() {
        story.notes.add("There are no OWNERS files, so nobody can approve. Give --repo CHECKOUT.");
    }
    Ok(std::mem::take(&mut story.stand_in_files))
}
