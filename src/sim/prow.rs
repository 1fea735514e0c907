//! Lets a test play Prow's controller, and push the tags that postsubmits run on.

use serde_json::{Value, json};

use super::activity::notify;
use super::world::{Mode, Oid, Tag};
use super::{Sim, SimError};
use crate::domain::{Login, RepoName};

impl Sim {
    /// Oldest first.
    pub fn prowjobs(&self) -> Vec<Value> {
        self.server.gate().cluster.prowjobs.clone()
    }

    pub fn change_prowjobs(&self, change: impl FnOnce(&mut Vec<Value>)) {
        change(&mut self.server.gate().cluster.prowjobs);
    }

    pub fn refuse_prowjobs(&self, cause: Option<&str>) {
        self.server.gate().cluster.refusal = cause.map(String::from);
    }

    /// On the tip of `branch`.
    pub fn push_tag(
        &self,
        repo: &RepoName,
        [name, branch]: [&str; 2],
        is_annotated: bool,
    ) -> Result<(), SimError> {
        let world = &mut *self.world();
        let index = world.index_of(repo)?;
        let (site, repo) = (&mut world.site, &mut world.projects[index].repo);
        let (commit, pusher) = (repo.branch(branch)?, site.account(&Login::new("maintainer")));
        let object = repo.git.add_blob(Mode::File, format!("tag {name} of {commit}")).oid;
        let tip = if is_annotated { object } else { commit };
        repo.tags.insert(name.to_owned(), Tag { tip, commit });
        repo.pushed_at = site.now();
        notify(site, repo, "push", &pusher, |payloads| {
            let mut push = payloads.push(name, Oid::ZERO, commit, &pusher);
            (push["ref"], push["after"]) = (json!(format!("refs/tags/{name}")), json!(tip));
            push
        });
        Ok(())
    }
}
