//! Merging a pull request into its base, and its base into it.

use super::{Scene, advance};
use crate::sim::world::{Account, Commit, EventKind, Merge, NOT_MERGEABLE, Oid, Run};
use crate::sim::{MergeMethod, MergeRecord, SimError, ThreadView};

/// How a pull request is to reach its base.
#[derive(Clone)]
pub struct Landing {
    pub by: Account,
    pub method: MergeMethod,
    /// GitHub has a default for each, and ignores both in a rebase.
    pub title: Option<String>,
    pub message: Option<String>,
}

impl Landing {
    pub fn plain(by: &Account, method: MergeMethod) -> Self {
        Self { by: by.clone(), method, title: None, message: None }
    }
}

impl Scene<'_> {
    /// Pays no heed to branch protection. Returns the base's new tip.
    pub fn merge(&mut self, landing: &Landing) -> Result<Oid, SimError> {
        self.check_branch_is_live()?;
        let number = self.thread.number;
        let refuse = |why: &str| SimError::NotMergeable(number, why.to_owned());
        if let Some(why) = self.candidate()?.obstacle(landing.method) {
            return Err(refuse(why));
        }
        let tip = self.repo.branch(&self.thread.pull()?.base)?;
        let commit = self.commits_onto(tip, landing).ok_or_else(|| refuse(NOT_MERGEABLE))?;
        self.land(landing, commit, &landing.by)?;
        Ok(commit)
    }

    /// Writes what merging onto `tip` makes, without moving a branch. `None` for a conflict.
    pub(super) fn commits_onto(&mut self, tip: Oid, landing: &Landing) -> Option<Oid> {
        let (message, by) = (self.landing_message(landing)?, self.site.signature(&landing.by));
        let (pull, git) = (self.thread.pull.as_ref()?, &mut self.repo.git);
        if landing.method == MergeMethod::Rebase {
            let steps = git.rebase(tip, pull.head, &pull.compatible)?;
            return steps.into_iter().try_fold(tip, |parent, (original, patch)| {
                let (tree, original) = (git.patched_tree(&patch)?, git.commit(original)?);
                let copy = Commit::new(by.clone(), tree, vec![parent], original.message.clone());
                Some(git.add_commit(Commit { author: original.author.clone(), ..copy }))
            });
        }
        let tree = git.patched_tree(&git.merge(tip, pull.head, &pull.compatible)?)?;
        let mut commit = Commit::new(by, tree, vec![tip], message);
        match landing.method {
            MergeMethod::Squash => commit.author = self.site.signature(&self.thread.author),
            _ => commit.parents.push(pull.head),
        }
        Some(git.add_commit(commit))
    }

    fn landing_message(&self, landing: &Landing) -> Option<String> {
        let (thread, git) = (&*self.thread, &self.repo.git);
        let (pull, number) = (thread.pull.as_ref()?, thread.number);
        let commits: Vec<_> = pull.size.commits.iter().filter_map(|it| git.commit(*it)).collect();
        let (title, body) = match (landing.method, &commits[..]) {
            (MergeMethod::Squash, [only]) => {
                (format!("{} (#{number})", only.headline()), only.body().to_owned())
            }
            (MergeMethod::Squash, many) => {
                let listed: Vec<_> = many.iter().map(|it| format!("* {}", it.message)).collect();
                (format!("{} (#{number})", thread.title), listed.join("\n\n"))
            }
            _ => {
                let from = format!("{}/{}", thread.head_owner(self.repo), thread.head_branch());
                (format!("Merge pull request #{number} from {from}"), thread.title.clone())
            }
        };
        let title = landing.title.as_ref().filter(|it| !it.is_empty()).unwrap_or(&title);
        let body = landing.message.as_ref().unwrap_or(&body);
        Some(format!("{title}\n\n{body}").trim_end().to_owned())
    }

    /// Moves the base to `commit`. The pusher is the merge queue, or whoever merges.
    pub(super) fn land(
        &mut self,
        landing: &Landing,
        commit: Oid,
        pusher: &Account,
    ) -> Result<(), SimError> {
        let base = self.thread.pull()?.base.clone();
        if landing.by == self.site.bot {
            let record = self.record(landing, commit, *pusher != landing.by)?;
            self.site.merges.push(record);
        }
        let merge = Merge { by: landing.by.clone(), at: self.site.now(), commit };
        self.thread.pull_mut()?.merge = Some(merge);
        self.log(&landing.by, EventKind::Merged { commit, base: base.clone() });
        self.close(pusher, None);
        advance(self.site, self.repo, &base, commit, pusher);
        Ok(())
    }

    fn record(&self, landing: &Landing, tip: Oid, queued: bool) -> Result<MergeRecord, SimError> {
        let (pull, repo) = (self.thread.pull()?, &*self.repo);
        let base_before = repo.branches.get(&pull.base).copied().unwrap_or(pull.base_oid);
        let commit = repo.git.commit(tip);
        let run = |it: &Run| (it.name.clone(), it.state);
        Ok(MergeRecord {
            repo: repo.name.clone(),
            number: self.thread.number,
            at: self.site.now(),
            head: pull.head.to_string(),
            base: pull.base.clone(),
            base_before: base_before.to_string(),
            up_to_date: repo.git.is_ancestor(base_before, pull.head),
            method: landing.method,
            queued,
            commit: tip.to_string(),
            commit_title: commit.map(Commit::headline).unwrap_or_default().to_owned(),
            commit_message: commit.map(Commit::body).unwrap_or_default().to_owned(),
            view: ThreadView::of(self),
            runs: repo.checks.runs(pull.head).map(run).collect(),
            last_read: pull.traces().last_read.clone(),
        })
    }

    /// Merges the base into the head. `Err` is GitHub's reason.
    pub fn update_branch(&mut self, actor: &Account) -> Result<(), &'static str> {
        const CONFLICT: &str = "merge conflict between base and head";
        let pull = self.thread.pull.as_ref().filter(|_| self.thread.closed_at.is_none());
        let pull = pull.ok_or("Cannot update the branch of a closed pull request.")?;
        let tip = *self.repo.branches.get(&pull.base).ok_or(CONFLICT)?;
        let git = &mut self.repo.git;
        if git.is_ancestor(tip, pull.head) {
            return Err("There are no new commits on the base branch.");
        }
        let patch = git.merge(tip, pull.head, &pull.compatible).filter(|_| !pull.stated_conflict);
        let tree = patch.and_then(|patch| git.patched_tree(&patch)).ok_or(CONFLICT)?;
        let message = format!("Merge branch '{}' into {}", pull.base, self.thread.head_branch());
        let commit = Commit {
            stated: git.commit(pull.head).map(|head| head.stated.clone()).unwrap_or_default(),
            ..Commit::new(self.site.signature(actor), tree, vec![pull.head, tip], message)
        };
        let after = git.add_commit(commit);
        self.move_head(actor, after, false).map_err(|_| CONFLICT)
    }
}
