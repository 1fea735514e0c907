//! Takes a pool's steps on GitHub.

use std::collections::BTreeSet;

use crate::config::{Occasion, Tested, TestedPull};
use crate::domain::{
    Answer, BatchId, ChangedFile, Login, Number, Purpose, Question, Repository, Sha, ThreadKey,
};
use crate::engine::runners::JobStart;
use crate::engine::{Engine, Failure, Result};
use crate::github::{self, BranchMerge, Writer};
use crate::pool::{self, Input, Merged, Pool, Recipe, Rules, Step, Tip};

/// The marker keeps CI off every commit that a branch shows but that is not to be tested.
const SCRATCH: &str = "Scratch commit for a batch [skip ci]";
/// That is about four minutes of trying. A step that can never succeed must not stop the pool.
const MOST_FAILURES: u32 = 8;

pub struct Builder<'a> {
    engine: &'a Engine,
    repo: &'a Repository,
    writer: Writer<'a>,
    input: &'a Input<'a>,
    default_branch: Option<&'a str>,
    /// How many runs of the pool have failed in a row before this one.
    failures: u32,
    /// Where this run has left the scratch branch.
    scratch: Option<(Recipe, Sha)>,
}

impl<'a> Builder<'a> {
    pub fn new(
        engine: &'a Engine,
        repo: &'a Repository,
        writer: Writer<'a>,
        input: &'a Input<'a>,
        default_branch: Option<&'a str>,
        failures: u32,
    ) -> Self {
        Self { engine, repo, writer, input, default_branch, failures, scratch: None }
    }

    /// Records the outcome in `pool`. What is refused is not tried again: its members go alone.
    pub async fn take(&mut self, step: Step, pool: &mut Pool) -> Result<()> {
        match step {
            Step::ReadRules => pool.learn_rules(self.rules().await?),
            Step::Merge { tip, onto, head } => {
                let merged = self.merge(&tip, onto, head).await;
                pool.merged(self.refusal_of(merged)?.unwrap_or_else(Merged::Impossible));
            }
            Step::Commit { batch, recipe, pulls, workflows } => {
                match self.commit(batch, &recipe, &pulls, &workflows).await? {
                    Ok((commit, awaited)) => {
                        pool.committed(batch, commit, awaited, self.engine.clock.now());
                    }
                    Err(why) => pool.cannot_test(batch, &why),
                }
            }
            Step::Publish { batch, reference, commit, tip } => {
                match self.refusal_of(self.publish(&reference, &commit, &tip).await)? {
                    Ok(()) => pool.published(batch, self.engine.clock.now()),
                    Err(why) => pool.cannot_test(batch, &why),
                }
            }
            Step::StartJob { batch, job, commit, base, pulls } => {
                match self.start_job(batch, &job, [&commit, &base], &pulls).await? {
                    None => pool.started(batch, job),
                    Some(reason) => pool.cannot_test(batch, &refused(&reason)),
                }
            }
            Step::Clear { reference, commit } => {
                self.clear(&reference, commit.as_ref()).await?;
                pool.cleared(&reference);
            }
        }
        Ok(())
    }

    async fn rules(&self) -> Result<Rules> {
        let (github, Input { branch, config, .. }) = (self.writer.installation, self.input);
        let answers = github.answer(self.repo, vec![Question::Branch(branch.to_string())]).await?;
        let required_checks = match answers.first() {
            Some((_, Answer::Branch(Some(rules)))) => rules.required_checks.clone(),
            _ => BTreeSet::new(),
        };
        let hindrance = github.batch_hindrance(self.repo, branch, config).await?;
        Ok(Rules { hindrance, required_checks, read_at: self.engine.clock.now() })
    }

    /// Starts a branch with the base's own files. A new branch sets off `create` workflows whatever
    /// its commit says, and path filters compare the next push with it.
    async fn open_branch(&self, reference: &str, tip: &Tip) -> github::Result<(Recipe, Sha)> {
        let recipe = Recipe { tree: tip.tree.clone(), parents: vec![tip.commit.clone()] };
        let commit = self.writer.commit(SCRATCH, &recipe.tree, &recipe.parents).await?;
        self.writer.set_ref(reference, &commit).await?;
        Ok((recipe, commit))
    }

    async fn merge(&mut self, tip: &Tip, mut onto: Recipe, head: Sha) -> github::Result<Merged> {
        let branch = pool::scratch_branch(self.input.branch);
        let reference = format!("refs/heads/{branch}");
        let (shown, mut at) = match self.scratch.take() {
            Some(scratch) => scratch,
            None => self.open_branch(&reference, tip).await?,
        };
        if shown != onto {
            at = self.writer.commit(SCRATCH, &onto.tree, &onto.parents).await?;
            self.writer.force_ref(&reference, &at).await?;
        }
        let merged = match self.writer.merge_into(&branch, &head, SCRATCH).await? {
            BranchMerge::Made { commit, tree, onto: parent } if parent.as_ref() == Some(&at) => {
                (at, onto.tree) = (commit, tree.clone());
                onto.parents.push(head);
                Merged::Tree(tree)
            }
            BranchMerge::Made { .. } => {
                return Err(github::Error::unclear(&branch, "it was not where the bot had put it"));
            }
            BranchMerge::Conflicts => Merged::Conflict,
            BranchMerge::AlreadyThere => {
                Merged::Impossible("Its commits are part of what is ahead of it.".to_owned())
            }
        };
        self.scratch = Some((onto, at));
        Ok(merged)
    }

    /// The commit and the workflows to await on it, or why it cannot be tested.
    async fn commit(
        &self,
        batch: BatchId,
        recipe: &Recipe,
        pulls: &[Number],
        of_heads: &BTreeSet<String>,
    ) -> Result<std::result::Result<(Sha, Vec<String>), String>> {
        let (github, Input { branch, config, .. }) = (self.writer.installation, self.input);
        // No title, which might hold a skip marker, and no `#`, which would show in each timeline.
        let numbers = Vec::from_iter(pulls.iter().map(Number::to_string)).join(", ");
        let message = format!("Batch {batch}, of pull requests {numbers}");
        let commit = match self
            .refusal_of(self.writer.commit(&message, &recipe.tree, &recipe.parents).await)?
        {
            Ok(commit) if config.test_branch => commit,
            other => return Ok(other.map(|commit| (commit, Vec::new()))),
        };
        let (files, base) = (github.workflow_files(self.repo, &commit).await?, &recipe.parents[0]);
        let changed = match github.compare(self.repo, base, &commit).await?.files {
            Some(changed) => changed,
            None => github.diff_trees(self.repo, base, &commit).await?,
        };
        let (branch, paths) = (pool::test_branch(branch, batch), ChangedFile::paths(&changed));
        let awaited = pool::awaited_workflows(&files, &branch, &paths, of_heads, config);
        Ok(awaited.map(|awaited| (commit, awaited)))
    }

    async fn publish(&self, reference: &str, commit: &Sha, tip: &Tip) -> github::Result<()> {
        if !pool::is_branch(reference) {
            return self.writer.set_ref(reference, commit).await;
        }
        self.open_branch(reference, tip).await?;
        self.writer.force_ref(reference, commit).await
    }

    /// The reason, if it is refused.
    async fn start_job(
        &self,
        batch: BatchId,
        name: &str,
        [head, base]: [&Sha; 2],
        pulls: &[(Number, Sha)],
    ) -> Result<Option<String>> {
        // The next reading of results notices a job that has left the config.
        let Some(job) = self.input.presubmits.iter().find(|job| job.name == name) else {
            return Ok(None);
        };
        let (mut members, mut repo_url) = (Vec::new(), String::new());
        for (number, head) in pulls.iter().cloned() {
            let key = ThreadKey { repo: self.repo.id, number };
            let (author, title) = match self.engine.store.thread(key).await?.state {
                Some(state) => {
                    repo_url = state.url.trim_end_matches(&format!("/pull/{number}")).to_owned();
                    (state.author, state.title)
                }
                None => (Login::new(""), String::new()),
            };
            members.push(TestedPull { number, head, head_branch: None, author, title });
        }
        let (repo, base_ref, occasion) =
            (&self.repo.name, self.input.branch, Occasion::Batch(&members));
        let start = JobStart {
            id: &format!("{}-batch-{batch}-{}-{name}", self.repo.id, head.short()),
            era: head.to_string(),
            job,
            purpose: Purpose::Batch,
            tested: Tested { repo, repo_url: &repo_url, base_ref, base, occasion },
            head,
            default_branch: self.default_branch,
        };
        self.engine.call_runner((self.repo.id, self.writer), start).await
    }

    async fn clear(&mut self, reference: &str, commit: Option<&Sha>) -> Result<()> {
        self.scratch = None;
        if let Some(commit) = commit {
            let view = self
                .writer
                .installation
                .pool_view(self.repo, self.input.branch, &[commit], None)
                .await?;
            let runs = view.checks.values().flat_map(|checks| &checks.runs);
            for run in runs.filter(|run| run.state.is_awaited() && !run.of_pull) {
                // It may have ended meanwhile, and GitHub answers 500 for one that is stuck.
                match self.writer.cancel_run(run.id).await {
                    Err(error @ github::Error::Unclear { .. }) if self.failures > 0 => {
                        tracing::warn!(%error, "cannot cancel an abandoned batch's run");
                    }
                    other => _ = self.refusal_of(other)?,
                }
            }
        }
        match self.writer.delete_ref(reference).await {
            Err(github::Error::Refused { message, .. }) if message.contains("does not exist") => {}
            Err(error @ github::Error::Refused { .. }) => {
                tracing::warn!(reference, %error, "this ref has to be deleted by hand");
            }
            other => other?,
        }
        Ok(())
    }

    /// Sets a refusal apart, as a sentence, from the errors that are worth another try.
    fn refusal_of<T>(&self, result: github::Result<T>) -> Result<std::result::Result<T, String>> {
        match result {
            Err(github::Error::Refused { message, .. }) => Ok(Err(refused(&message))),
            Err(error @ github::Error::Unclear { .. }) if self.failures >= MOST_FAILURES => {
                tracing::warn!(%error, "giving up on a step of a batch");
                Ok(Err("GitHub kept failing to build its batch.".to_owned()))
            }
            other => other.map(Ok).map_err(Failure::from),
        }
    }
}

fn refused(reason: &str) -> String {
    format!("Its batch was refused: {}.", reason.trim().trim_end_matches('.'))
}
