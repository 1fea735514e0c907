//! `doctor --sandbox`: tries the bot's calls, and what it assumes of GitHub, in a real repository.

mod leftovers;
mod scratch;
#[cfg(test)]
mod tests;
mod trials;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde::Serialize;

use self::scratch::Scratch;
use self::trials::Trial;
use super::doctor::Finding;
use super::survey::Holding;
use crate::config::{Config, RepoConfig};
use crate::domain::{RepoName, Repository};
use crate::github::admin::Granted;
use crate::github::{self, App, Installation};
use crate::rules::needs::Level;

const CHECK: &str = "sandbox";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Held,
    /// It did not hold, but GitHub was only easier than the bot is prepared for.
    Harmless,
    Broken,
    /// GitHub gave no usable answer.
    Failed,
    NotTried,
}

#[derive(Debug, Serialize)]
pub struct Tried {
    pub name: &'static str,
    pub claim: &'static str,
    pub outcome: Outcome,
    pub detail: Option<String>,
}

impl Tried {
    pub fn is_problem(&self) -> bool {
        matches!(self.outcome, Outcome::Broken | Outcome::Failed)
    }
}

/// A repository that may be written to, and what the config needs there or anywhere else.
pub struct Sandbox {
    github: Arc<Installation>,
    repo: Repository,
    granted: Granted,
    is_in_organisation: bool,
    configs: Vec<RepoConfig>,
    /// Starts the name of every branch and label that this run makes.
    prefix: String,
    /// How long a read may take to show a write.
    patience: Duration,
}

impl Sandbox {
    /// Writes nothing.
    pub async fn find(app: &App, name: &RepoName, config: &Config) -> Result<Self, Finding> {
        let unusable = |error| {
            let fix =
                "Name a scratch repository that has a commit, and on which the App is installed.";
            Finding::problem(CHECK, format!("cannot use {name}: {error:#}"), fix)
        };
        let sandbox = Self::look_up(app, name, config).await.map_err(unusable)?;
        if sandbox.may_write("contents") {
            return Ok(sandbox);
        }
        Err(Finding::problem(
            CHECK,
            "the App lacks contents: write, without which it cannot open a pull request",
            "Grant it in the App's settings and accept it for the installation. If your config \
             does not need it, take it away afterwards, or try a second App that has only the \
             scratch repository.",
        ))
    }

    async fn look_up(app: &App, name: &RepoName, config: &Config) -> Result<Self> {
        let mut installations = app.installed().await?.into_iter();
        let installed = installations.find(|it| it.owner().name().eq_ignore_ascii_case(name.org()));
        let installed =
            installed.with_context(|| format!("the App is not installed for {}", name.org()))?;
        let holding = Holding::read(app, &installed).await?;
        let repo = holding.active().find(|repo| repo.name == *name).cloned();
        let repo = repo.context("the App is not installed on it, or it is archived")?;
        let own = holding.config_of(&repo, config).await?;
        if own.shadow {
            bail!("the config lists it under `shadow`, so nothing may be written there");
        }
        Ok(Self {
            github: holding.github,
            repo,
            is_in_organisation: !installed.owner().is_person(),
            granted: installed.granted,
            configs: config.samples().chain([own]).collect(),
            prefix: format!("bowsprit-sandbox-{:06x}", fastrand::u32(..1 << 24)),
            patience: Duration::from_secs(45),
        })
    }

    fn may_write(&self, permission: &str) -> bool {
        self.granted.permissions.get(permission) == Some(&Level::Write)
    }

    fn needs(&self, is_needed: impl Fn(&RepoConfig) -> bool) -> bool {
        self.configs.iter().any(is_needed)
    }

    pub fn trials(&self) -> impl Iterator<Item = &'static Trial> {
        trials::all().filter(|trial| self.needs(trial.is_needed))
    }

    /// What [`Self::run`] will do.
    pub fn plan(&self) -> String {
        let (repo, prefix, trials) = (&self.repo.name, &self.prefix, self.trials().count());
        format!(
            "This makes {trials} trials in {repo}, which take a few minutes. It will:\n\
             - create branches and labels whose names start with {prefix};\n\
             - open pull requests between those branches, comment on them and merge some, which \
             may start the repository's workflows;\n\
             - assign one collaborator and request their review, which notifies them;\n\
             - as far as your config needs it, set statuses and checks, send a \
             repository_dispatch event, and open and pin an issue;\n\
             - close what it opened, and delete those branches and labels, even after Ctrl-C.\n\
             No other branch is changed. GitHub keeps the closed pull requests and issues.\n"
        )
    }

    /// Hands each result to `report`, and cleans up even if `stop` cuts the trials short.
    pub async fn run(
        &self,
        stop: impl Future<Output = ()>,
        mut report: impl FnMut(Tried),
    ) -> Vec<Finding> {
        let scratch = Scratch::new(self);
        let trials = async {
            scratch.shared().await?;
            for trial in self.trials() {
                let (outcome, detail) = judge((trial.run)(&scratch).await);
                report(Tried { name: trial.name, claim: trial.claim, outcome, detail });
            }
            anyhow::Ok(())
        };
        let problem = tokio::select! {
            ended = trials => ended.err().map(|error| Finding::problem(
                CHECK,
                format!("cannot open a pull request in {}: {error:#}", self.repo.name),
                "It needs a commit on its default branch, and no rule against new branches.",
            )),
            () = stop => Some(Finding::problem(
                CHECK,
                "the trials were interrupted",
                "Run this again to make them all.",
            )),
        };
        problem.into_iter().chain([scratch.clean_up().await]).collect()
    }
}

/// A refusal is an answer, as is a check of the trial's own that fails.
fn judge(result: Result<trials::Found>) -> (Outcome, Option<String>) {
    result.unwrap_or_else(|error| {
        let outcome = match error.downcast_ref() {
            None | Some(github::Error::Refused { .. }) => Outcome::Broken,
            Some(_) => Outcome::Failed,
        };
        (outcome, Some(format!("{error:#}")))
    })
}
