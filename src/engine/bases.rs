//! Follows base branches. A move matters only if it changes who owns what.

use std::collections::BTreeMap;

use super::{Engine, Result};
use crate::domain::{ChangedFile, Sha};
use crate::rules;
use crate::store::{BaseInUse, Change, Ending, KnownRepository};

pub fn branches(bases: &[BaseInUse]) -> Vec<&str> {
    let mut branches: Vec<_> = bases.iter().map(|base| base.branch.as_str()).collect();
    branches.sort_unstable();
    branches.dedup();
    branches
}

impl Engine {
    pub(super) async fn check_bases(&self, known: &KnownRepository) -> Result<Ending> {
        let bases = self.bases_that_matter(known).await?;
        let github = self.app.installation(known.repo.installation);
        let activity = github.activity(&known.repo, None, &branches(&bases), &[]).await?;
        self.follow_bases(known, &bases, &activity.tips).await?;
        Ok(Ending::Done)
    }

    pub(super) async fn bases_that_matter(
        &self,
        known: &KnownRepository,
    ) -> Result<Vec<BaseInUse>> {
        match rules::reads(&self.config_for(&known.repo.name)).changes {
            true => Ok(self.store.bases_in_use(known.repo.id).await?),
            false => Ok(Vec::new()),
        }
    }

    pub(super) async fn follow_bases(
        &self,
        known: &KnownRepository,
        bases: &[BaseInUse],
        tips: &BTreeMap<String, Sha>,
    ) -> Result<()> {
        let (repo, config) = (&known.repo, self.config_for(&known.repo.name));
        let github = self.app.installation(repo.installation);
        for base in bases {
            let tip = tips.get(&base.branch);
            if tip == Some(&base.tip) {
                continue;
            }
            let gained = match tip {
                Some(tip) => github.advance(repo, &base.tip, tip).await?,
                None => None,
            };
            let keeps_owners = |files: &Vec<_>| {
                !ChangedFile::paths(files).iter().any(|path| config.layout.could_name_owners(path))
            };
            match tip.filter(|_| gained.as_ref().is_some_and(keeps_owners)) {
                Some(tip) => self.store.carry_base(repo.id, base, tip).await?,
                None => {
                    let wake = Change::WakeOnBase {
                        repo: repo.id,
                        branch: base.branch.clone(),
                        tip: base.tip.clone(),
                    };
                    self.store.change(&[wake], self.clock.now()).await?;
                }
            }
        }
        Ok(())
    }
}
