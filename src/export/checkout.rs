//! Files and history from a checkout. Git is never allowed to fetch.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::domain::{ChangedFile, Sha};
use crate::github::commits::DatedCommit;

pub struct Checkout {
    root: PathBuf,
    has_history: bool,
}

impl Checkout {
    pub fn at(root: &Path) -> Result<Self> {
        let root =
            root.canonicalize().with_context(|| format!("cannot open the checkout {root:?}"))?;
        ensure!(root.is_dir(), "the checkout {root:?} is not a directory");
        Ok(Self { has_history: root.join(".git").exists(), root })
    }

    fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let output = Command::new("git")
            .current_dir(&self.root)
            // A partial clone would otherwise fetch what it lacks.
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("GIT_ALLOW_PROTOCOL", "none")
            .env_remove("GIT_DIR")
            .arg("--literal-pathspecs")
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .context("cannot run git")?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        let (verb, root) = (arguments[0], &self.root);
        ensure!(output.status.success(), "git {verb} failed in {root:?}: {}", complaint.trim());
        Ok(output.stdout)
    }

    fn text(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.git(arguments)?).into_owned())
    }

    /// Only what passes here is given to git, so a payload cannot slip an option in.
    pub fn has(&self, commit: &Sha) -> bool {
        let is_id = commit.0.len() >= 40 && commit.0.bytes().all(|b| b.is_ascii_hexdigit());
        is_id
            && self.has_history
            && self.git(&["cat-file", "-e", &format!("{commit}^{{commit}}")]).is_ok()
    }

    /// `base`, or if that has merged `head` in, the commit before that merge.
    pub fn before_merge(&self, base: &Sha, head: &Sha) -> Result<Sha> {
        if !self.has(base) || !self.has(head) {
            return Ok(base.clone());
        }
        let range = format!("{head}..{base}");
        let merges =
            self.text(&["rev-list", "--ancestry-path", "--merges", "--parents", &range])?;
        let parent = merges.lines().last().and_then(|merge| merge.split(' ').nth(1));
        Ok(parent.map_or_else(|| base.clone(), |parent| Sha(parent.to_owned())))
    }

    /// Nothing unless it has both commits, and the one where they part.
    pub fn change(
        &self,
        base: &Sha,
        head: &Sha,
    ) -> Result<Option<(Vec<ChangedFile>, Vec<DatedCommit>)>> {
        if !self.has(base) || !self.has(head) {
            return Ok(None);
        }
        let Ok(fork) = self.text(&["merge-base", &base.0, &head.0]) else { return Ok(None) };
        // After a fast-forward, nothing shows where the pull request began.
        if fork.trim() == head.0 {
            return Ok(None);
        }
        Ok(Some((self.changed_files(fork.trim(), head)?, self.commits(base, head)?)))
    }

    fn changed_files(&self, fork: &str, head: &Sha) -> Result<Vec<ChangedFile>> {
        let diff = |format| self.text(&["diff-tree", "-r", "-z", "-M", format, fork, &head.0]);
        let (raw, counts) = (diff("--raw")?, diff("--numstat")?);
        // A rename's two paths follow its counts as fields of their own.
        let (mut fields, mut counts) = (raw.split_terminator('\0'), counts.split_terminator('\0'));
        let mut files = Vec::new();
        while let Some(summary) = fields.next() {
            let mut summary = summary.rsplit(' ');
            let (status, blob) = (summary.next().unwrap_or_default(), summary.next());
            let numbers = counts.next().unwrap_or_default().split('\t').take(2);
            let renamed_from = status.starts_with('R').then(|| {
                counts.nth(1);
                fields.next().unwrap_or_default().to_owned()
            });
            files.push(ChangedFile {
                path: fields.next().context("git's list of changes is cut short")?.to_owned(),
                renamed_from,
                blob: blob.filter(|_| status != "D").map(|blob| Sha(blob.to_owned())),
                lines: Some(numbers.filter_map(|number| number.parse::<u64>().ok()).sum()),
            });
        }
        Ok(files)
    }

    fn commits(&self, base: &Sha, head: &Sha) -> Result<Vec<DatedCommit>> {
        let (range, format) = (format!("{base}..{head}"), "--format=%H %P%n%B");
        let log = self.text(&["log", "-z", "--reverse", "--no-show-signature", format, &range])?;
        let commit = |record: &str| {
            let (ids, message) = record.split_once('\n')?;
            Some(DatedCommit {
                sha: Sha(ids.split(' ').next()?.to_owned()),
                message: message.trim_end().to_owned(),
                author: None,
                is_merge: ids.split(' ').count() > 2,
                date: None,
            })
        };
        Ok(log.split_terminator('\0').filter_map(commit).collect())
    }

    /// Those of `paths` that are regular files in `commit`, which it must have.
    pub fn files_at(&self, commit: &Sha, paths: &[String]) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut files = BTreeMap::new();
        for batch in paths.chunks(200) {
            let mut arguments = vec!["ls-tree", "-z", &commit.0, "--"];
            arguments.extend(batch.iter().map(String::as_str));
            for entry in self.text(&arguments)?.split_terminator('\0') {
                let (summary, path) = entry.split_once('\t').unwrap_or_default();
                if let ["100644" | "100755", _, blob] = summary.split(' ').collect::<Vec<_>>()[..]
                    && batch.iter().any(|wanted| wanted == path)
                {
                    files.insert(path.to_owned(), self.git(&["cat-file", "blob", blob])?);
                }
            }
        }
        Ok(files)
    }

    /// Those that are regular files, with no symlink or `..` on the way.
    pub fn files_on_disk(&self, paths: &[String]) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut files = BTreeMap::new();
        for path in paths {
            let place = self.root.join(path);
            let is_direct = place.canonicalize().is_ok_and(|real| real == place);
            if is_direct && place.starts_with(&self.root) && place.is_file() {
                let bytes = std::fs::read(&place).with_context(|| format!("cannot read {place:?}"));
                files.insert(path.clone(), bytes?);
            }
        }
        Ok(files)
    }
}
