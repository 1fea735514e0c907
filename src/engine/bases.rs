//! Follows base branches. A move wakes only the pull requests whose verdict it can change.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;

use super::{Engine, Result};
use crate::config::{JobFiles, RepoConfig};
use crate::domain::{ChangedFile, Repository, Sha, ThreadKey};
use crate::rules::{self, Reads};
use crate::store::{BaseInUse, Change, Ending, Job, KnownRepository, Priority};

/// GitHub works out conflicts only once asked, and can take many minutes over it. In seconds.
const CONFLICT_WAITS: [i64; 8] = [5, 5, 10, 30, 60, 120, 300, 600];

pub fn matter(config: &RepoConfig) -> bool {
    let reads = rules::reads(config);
    reads.has(Reads::OWNERS) || reads.has(Reads::CONFLICTS)
}

pub fn branches(bases: &[BaseInUse]) -> Vec<&str> {
    Vec::from_iter(bases.iter().map(|base| base.branch.as_str()).collect::<BTreeSet<_>>())
}

impl Engine {
    pub(super) async fn check_bases(&self, known: &KnownRepository) -> Result<Ending> {
        let (repo, config) = (&known.repo, self.config_for(&known.repo.name));
        let mut bases = self.bases_that_matter(known).await?;
        if bases.is_empty() {
            return Ok(Ending::Done);
        }
        let (github, now) = (self.app.installation(repo.installation), self.clock.now());
        let tips = github.activity(repo, None, &branches(&bases), &[], None).await?.tips;
        let mut looks = Vec::new();
        for (branch, tip) in &tips {
            // A busy branch may always be ahead of our reads, so what they do show is followed.
            looks
                .extend(self.push_after(repo, branch, tip, now).await?.map(|it| it.next_look(now)));
        }
        bases.retain(|base| tips.get(&base.branch) != Some(&base.tip));

        let mut undecided = BTreeSet::new();
        for branch in
            branches(&bases).into_iter().filter(|_| rules::reads(&config).has(Reads::CONFLICTS))
        {
            if let Some(tip) = tips.get(branch)
                && let Some(wait) = self.recheck_conflicts(repo, branch, tip).await?
            {
                looks.push(now + wait);
                undecided.insert(branch);
            }
        }
        for base in &bases {
            self.follow_base(repo, &config, base, &tips, !undecided.contains(base.branch.as_str()))
                .await?;
        }
        let again = |at| Ending::Again { at, priority: Priority::Routine };
        Ok(looks.into_iter().min().map_or(Ending::Done, again))
    }

    pub(super) async fn bases_that_matter(
        &self,
        known: &KnownRepository,
    ) -> Result<Vec<BaseInUse>> {
        match matter(&self.config_for(&known.repo.name)) {
            true => Ok(self.store.bases_in_use(known.repo.id).await?),
            false => Ok(Vec::new()),
        }
    }

    /// A hundred pull requests to a request. Says when it is worth asking again.
    async fn recheck_conflicts(
        &self,
        repo: &Repository,
        branch: &str,
        tip: &Sha,
    ) -> Result<Option<SignedDuration>> {
        let found = self.app.installation(repo.installation).conflicts(repo, branch).await?;
        let known = self.store.conflicts(repo.id, branch).await?;
        let changed = found
            .iter()
            .filter(|(number, now)| now.is_some_and(|now| known.get(number) == Some(&!now)));
        let wake = |(number, _): &(_, _)| {
            Change::Wake(
                Job::Thread(ThreadKey { repo: repo.id, number: *number }),
                Priority::Routine,
            )
        };
        self.store.change(&changed.map(wake).collect::<Vec<_>>(), self.clock.now()).await?;
        let reads = self.conflict_reads.get(&(repo.id, tip.clone())).unwrap_or(0);
        self.conflict_reads.insert((repo.id, tip.clone()), reads + 1);
        let is_unknown = found.iter().any(|(_, conflicts)| conflicts.is_none());
        let wait = CONFLICT_WAITS.get(reads).filter(|_| is_unknown);
        Ok(wait.copied().map(SignedDuration::from_secs))
    }

    async fn follow_base(
        &self,
        repo: &Repository,
        config: &RepoConfig,
        base: &BaseInUse,
        tips: &BTreeMap<String, Sha>,
        may_carry: bool,
    ) -> Result<()> {
        let (branch, old) = (base.branch.clone(), base.tip.clone());
        let new = tips.get(&branch);
        let (reads_owners, reads_jobs) =
            (rules::reads(config).has(Reads::OWNERS), config.has_unread_jobs());
        let sets_rules = |path: &&str| {
            reads_owners && config.layout.could_name_owners(path)
                || reads_jobs && JobFiles::could_be_in(path)
        };
        let keeps_rules = match new {
            Some(new) if reads_owners || reads_jobs => {
                let gained =
                    self.app.installation(repo.installation).advance(repo, &old, new).await?;
                gained.is_some_and(|files| !ChangedFile::paths(&files).iter().any(sets_rules))
            }
            other => other.is_some(),
        };
        let retests = config.tide.as_ref().is_some_and(|tide| {
            tide.update_branch || !config.presubmits.is_empty() || config.has_unread_jobs()
        });
        let wake = match keeps_rules {
            true => retests.then_some(Change::WakePool { repo: repo.id, branch, tip: old }),
            false => Some(Change::WakeOnBase { repo: repo.id, branch, tip: old }),
        };
        self.store.change(wake.as_slice(), self.clock.now()).await?;
        if let Some(new) = new.filter(|_| keeps_rules && may_carry) {
            self.store.carry_base(repo.id, base, new).await?;
        }
        Ok(())
    }
}
