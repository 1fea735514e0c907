//! Creating, moving and deleting branches, and what that does to their pull requests.

use serde_json::json;

use super::{Scene, notify};
use crate::sim::fixture::DEFAULT_BRANCH;
use crate::sim::world::{Account, EventKind, Oid, Project, Push, Repo, Site, World};

/// Creates the branch if it is not there.
pub fn advance(site: &mut Site, repo: &mut Repo, branch: &str, after: Oid, pusher: &Account) {
    let before = repo.branches.insert(branch.to_owned(), after).unwrap_or(Oid::ZERO);
    if before == after {
        return;
    }
    if before == Oid::ZERO {
        let details = json!({
            "ref": branch, "ref_type": "branch", "pusher_type": "user",
            "master_branch": DEFAULT_BRANCH, "description": null,
        });
        notify(site, repo, "create", pusher, |_| details);
    }
    note_push(site, repo, branch, [before, after]);
    repo.moved.push((branch.to_owned(), pusher.clone()));
    notify(site, repo, "push", pusher, |payloads| payloads.push(branch, before, after, pusher));
}

pub fn remove_branch(site: &mut Site, repo: &mut Repo, branch: &str, actor: &Account) {
    repo.own_refs.remove(&format!("refs/heads/{branch}"));
    if let Some(before) = repo.branches.remove(branch) {
        note_push(site, repo, branch, [before, Oid::ZERO]);
        let details = json!({"ref": branch, "ref_type": "branch", "pusher_type": "user"});
        notify(site, repo, "delete", actor, |_| details);
        notify(site, repo, "push", actor, |it| it.push(branch, before, Oid::ZERO, actor));
    }
}

fn note_push(site: &Site, repo: &mut Repo, branch: &str, [before, after]: [Oid; 2]) {
    repo.pushed_at = site.now();
    repo.pushes.push(Push { branch: branch.to_owned(), before, after, at: site.now() });
}

impl World {
    /// Brings open pull requests up to the tips of their head branches.
    pub(super) fn follow_branches(&mut self, index: usize) {
        let Project { repo, threads, .. } = &mut self.projects[index];
        for (branch, pusher) in std::mem::take(&mut repo.moved) {
            let Some(&tip) = repo.branches.get(&branch) else { continue };
            for thread in threads.iter_mut().filter(|thread| thread.closed_at.is_none()) {
                let pull = thread.pull.as_ref().filter(|it| it.branch.as_ref() == Some(&branch));
                let Some(old) = pull.map(|it| it.head).filter(|it| *it != tip) else { continue };
                let forced = !repo.git.is_ancestor(old, tip);
                let mut scene = Scene { site: &mut self.site, repo, thread };
                if scene.move_head(&pusher, tip, forced).is_ok()
                    && let Some(pull) = &mut thread.pull
                {
                    pull.list_files(repo);
                }
            }
        }
    }

    /// Closes the pull requests from or into the branch. Returns the first that came from it.
    pub fn delete_branch(&mut self, index: usize, actor: &Account, branch: &str) -> Option<u64> {
        let Project { repo, threads, .. } = &mut self.projects[index];
        remove_branch(&mut self.site, repo, branch, actor);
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
