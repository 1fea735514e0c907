//! The end of a branch: merging it, and deleting it.

use std::collections::HashMap;

use serde_json::json;

use super::branches::advance;
use super::{Scene, notify};
use crate::sim::SimError;
use crate::sim::world::{Account, Commit, Edits, EventKind, Merge, Oid, Project, World};

impl Scene<'_> {
    pub(super) fn merge(&mut self, actor: &Account) -> Result<(), SimError> {
        self.check_branch_is_live()?;
        let pull = self.thread.pull()?;
        let obstacles = [
            (self.thread.closed_at.is_some(), "is closed"),
            (pull.draft, "is a draft"),
            (pull.conflicts, "conflicts with its base"),
        ];
        if let Some((_, why)) = obstacles.into_iter().find(|(holds, _)| *holds) {
            return Err(SimError::NotMergeable(self.thread.number, why));
        }
        let base = pull.base.clone();
        let commit = self.merge_commit(actor)?;
        self.thread.pull_mut()?.merge =
            Some(Merge { by: actor.clone(), at: self.site.now(), commit });
        self.log(actor, EventKind::Merged { commit, base: base.clone() });
        self.close(actor, None);
        advance(self.site, self.repo, &base, commit, actor);
        Ok(())
    }

    /// Where both sides changed a file, the head wins.
    fn merge_commit(&mut self, actor: &Account) -> Result<Oid, SimError> {
        let pull = self.thread.pull()?;
        let tip = self.repo.branch(&pull.base)?;
        let changes = pull.changes_at(self.repo, pull.head);
        let moved = changes.iter().filter_map(|it| Some((it.renamed_from.as_deref()?, None)));
        let edits: Edits<'_> =
            moved.chain(changes.iter().map(|it| (it.path.as_str(), it.new))).collect();
        let commit = Commit {
            tree: self.repo.git.edit_tree(Some(tip), &edits)?,
            parents: vec![tip, pull.head],
            author: actor.clone(),
            message: format!("Merge pull request #{}\n\n{}", self.thread.number, self.thread.title),
            at: self.site.now(),
            stated: HashMap::new(),
        };
        Ok(self.repo.git.add_commit(commit))
    }
}

impl World {
    /// Closes the pull requests from or into the branch. Returns the first that came from it.
    pub fn delete_branch(&mut self, index: usize, actor: &Account, branch: &str) -> Option<u64> {
        let Project { repo, threads, .. } = &mut self.projects[index];
        repo.branches.remove(branch);
        let details = json!({"ref": branch, "ref_type": "branch", "pusher_type": "user"});
        notify(&mut self.site, repo, "delete", actor, |_| details);
        let mut first = None;
        for thread in threads {
            let Some(pull) = &mut thread.pull else { continue };
            let is_head = !pull.branch_deleted && pull.branch.as_deref() == Some(branch);
            let is_base = pull.base == branch;
            pull.branch_deleted |= is_head;
            let mut scene = Scene { site: &mut self.site, repo, thread };
            if is_head {
                first = first.or(Some(scene.thread.number));
                scene.log(actor, EventKind::HeadDeleted(branch.to_owned()));
            }
            if is_head || is_base {
                scene.close(actor, None);
            }
        }
        first
    }
}
