//! What the journal still lacks on GitHub, and how each step's outcome is recorded. Every step is
//! safe to repeat.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::journal::{Litter, Pool, Rules, Run, Tip};
use super::{Deciding, refs};
use crate::domain::{BatchId, MergeMethod, Number, Sha};

/// A commit that stands for the base once some members have merged. It has the same tree and,
/// for later merges to come out the same, the same heads in its history.
#[derive(Clone, Debug, PartialEq)]
pub struct Recipe {
    pub tree: Sha,
    /// The base's tip, then the head of each member that merges with a merge commit.
    pub parents: Vec<Sha>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    ReadRules,
    /// On the scratch branch, to learn the tree.
    Merge {
        tip: Tip,
        onto: Recipe,
        head: Sha,
    },
    /// `workflows` are those that the members' own heads had to pass.
    Commit {
        batch: BatchId,
        recipe: Recipe,
        pulls: Vec<Number>,
        workflows: BTreeSet<String>,
    },
    Publish {
        batch: BatchId,
        reference: String,
        commit: Sha,
        tip: Tip,
    },
    StartJob {
        batch: BatchId,
        job: String,
        commit: Sha,
        base: Sha,
        pulls: Vec<(Number, Sha)>,
    },
    /// Cancels the commit's runs, and deletes the ref.
    Clear {
        reference: String,
        commit: Option<Sha>,
    },
}

pub enum Merged {
    Tree(Sha),
    Conflict,
    /// Why, as a sentence of plain text.
    Impossible(String),
}

impl Deciding<'_> {
    pub(super) fn next_step(&mut self) -> Option<Step> {
        let tip = self.pool.tip.clone()?;
        // While a member merges, the tip is about to be another.
        let may_build = self.pool.turn.is_none();
        let unbuilt = self.pool.line.iter().position(|link| link.tree.is_none());
        if let Some(place) = unbuilt.filter(|_| may_build) {
            let reference = format!("refs/heads/{}", refs::scratch_branch(self.input.branch));
            self.pool.litter.retain(|litter| litter.reference != reference);
            self.pool.litter.push(Litter { reference, commit: None, due_at: Timestamp::MIN });
            let (onto, head) = (self.pool.recipe(place)?, self.pool.line[place].head.clone());
            return Some(Step::Merge { tip, onto, head });
        }
        for Litter { reference, commit, due_at } in self.pool.litter.clone() {
            if !self.waits_until(due_at) {
                return Some(Step::Clear { reference, commit });
            }
        }
        let pool = &*self.pool;
        pool.candidates.iter().filter(|it| it.is_running() && may_build).find_map(|candidate| {
            let (batch, links) = (candidate.id, &pool.line[..candidate.length]);
            let Some(run) = &candidate.run else {
                return Some(Step::Commit {
                    batch,
                    recipe: pool.recipe(candidate.length)?,
                    pulls: links.iter().map(|link| link.number).collect(),
                    workflows: links.iter().flat_map(|link| &link.workflows).cloned().collect(),
                });
            };
            let commit = run.commit.clone();
            if !run.is_published {
                let reference = candidate.reference.clone()?;
                return Some(Step::Publish { batch, reference, commit, tip: tip.clone() });
            }
            let (job, _) = run.jobs.iter().find(|(_, is_started)| !**is_started)?;
            let pulls = links.iter().map(|link| (link.number, link.head.clone())).collect();
            Some(Step::StartJob { batch, job: job.clone(), commit, base: run.base.clone(), pulls })
        })
    }
}

impl Pool {
    fn recipe(&self, length: usize) -> Option<Recipe> {
        let (tip, links) = (self.tip.as_ref()?, &self.line[..length]);
        let merged = links.iter().filter(|link| link.method == MergeMethod::Merge);
        Some(Recipe {
            tree: links.last().map_or(Some(&tip.tree), |link| link.tree.as_ref())?.clone(),
            parents: [&tip.commit].into_iter().chain(merged.map(|it| &it.head)).cloned().collect(),
        })
    }

    fn run_mut(&mut self, batch: BatchId) -> Option<&mut Run> {
        self.candidates.iter_mut().find(|it| it.id == batch)?.run.as_mut()
    }

    pub fn learn_rules(&mut self, rules: Rules) {
        self.rules = Some(rules);
    }

    pub fn merged(&mut self, outcome: Merged) {
        let Some(place) = self.line.iter().position(|link| link.tree.is_none()) else { return };
        let ahead = self.line[..place].last().map(|link| link.number);
        // No candidate reaches this far, so those behind it keep their places.
        let behind = self.line.split_off(place + 1);
        match (outcome, ahead) {
            (Merged::Tree(tree), _) => self.line[place].tree = Some(tree),
            (Merged::Conflict, Some(_)) => {
                self.cut(place);
                self.waiting.last_mut().into_iter().for_each(|it| it.clashes_behind = ahead);
            }
            (Merged::Conflict, None) => self.give_up_on(0..1, "It conflicts with the base."),
            (Merged::Impossible(why), _) => self.give_up_on(place..place + 1, &why),
        }
        self.line.extend(behind);
    }

    pub fn committed(
        &mut self,
        batch: BatchId,
        commit: Sha,
        workflows: Vec<String>,
        now: Timestamp,
    ) {
        let candidate = self.candidates.iter_mut().find(|it| it.id == batch);
        let Some((candidate, tip)) = candidate.zip(self.tip.as_ref()) else { return };
        let jobs = self.line[..candidate.length].iter().flat_map(|link| &link.jobs);
        if jobs.clone().next().is_none() && workflows.is_empty() {
            return self.cannot_test(batch, "No check would run on a batch with it.");
        }
        candidate.run = Some(Run {
            commit,
            base: tip.commit.clone(),
            started_at: now,
            is_published: false,
            jobs: jobs.map(|job| (job.clone(), false)).collect(),
            workflows,
        });
    }

    pub fn published(&mut self, batch: BatchId, now: Timestamp) {
        if let Some(run) = self.run_mut(batch) {
            (run.is_published, run.started_at) = (true, now);
        }
    }

    pub fn started(&mut self, batch: BatchId, job: String) {
        self.run_mut(batch).map(|run| run.jobs.insert(job, true));
    }

    pub fn cleared(&mut self, reference: &str) {
        self.litter.retain(|litter| litter.reference != reference);
    }

    /// Its members go alone, except those that a shorter candidate holds.
    pub fn cannot_test(&mut self, batch: BatchId, why: &str) {
        let Some(length) = self.candidate(batch).map(|it| it.length) else { return };
        let shorter = self.candidates.iter().map(|it| it.length).filter(|other| *other < length);
        self.give_up_on(shorter.max().unwrap_or(0)..length, why);
    }
}
