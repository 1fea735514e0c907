//! Goes through every installation and repository.

use std::collections::BTreeSet;

use futures_util::{StreamExt, stream};

use super::{Finding, Patient, access, batches, some_of, trial};
use crate::config::Config;
use crate::domain::{Label, RepoName, Repository};
use crate::github::admin::{Installed, Owner, Profile};
use crate::rules::{self, needs::Access};
use crate::setup::labels;
use crate::setup::survey::Holding;
use crate::terminal::{self, count};

const READS_AT_ONCE: usize = 8;

#[derive(Default)]
struct Tour {
    findings: Vec<Finding>,
    served: usize,
    unread: Vec<(RepoName, String)>,
    lacking_labels: Vec<RepoName>,
    missing_labels: BTreeSet<Label>,
}

pub async fn examine(patient: &Patient<'_>, profile: &Profile, settings: &str) -> Vec<Finding> {
    let installations = match patient.app.installed().await {
        Ok(installations) => installations,
        Err(error) => return vec![Finding::unanswered("installations", error)],
    };
    let mut tour = Tour::default();
    if installations.is_empty() {
        let fix = format!("Install it at {}/installations/new.", profile.html_url);
        tour.findings.push(Finding::problem("installations", "the App is installed nowhere", fix));
    }
    let mut needs = Vec::new();
    for installed in &installations {
        let own = tour.visit(patient, installed).await;
        needs.push((installed, suited_to(own, &installed.owner())));
    }
    let Some(config) = patient.config else { return tour.findings };

    let wanted = match tour.served {
        0 => suited_to(Access::anywhere(config), &profile.owner.clone().unwrap_or_default()),
        _ => needs.iter().fold(Access::default(), |all, (_, own)| all.and(own)),
    };
    tour.findings.extend(access::examine(&wanted, &profile.granted, &needs, settings));
    tour.finish()
}

fn suited_to(access: Access, owner: &Owner) -> Access {
    if owner.is_person() { access.for_a_person() } else { access }
}

impl Tour {
    /// Returns what the installation's repositories need.
    async fn visit(&mut self, patient: &Patient<'_>, installed: &Installed) -> Access {
        let (owner, page) = (installed.owner(), &installed.html_url);
        let (name, mut needs) = (owner.name(), Access::default());
        if installed.suspended_at.is_some() {
            let (message, fix) =
                (format!("{name} is suspended"), format!("Unsuspend it at {page}."));
            self.findings.push(Finding::problem("installations", message, fix));
            return needs;
        }
        let holding = match Holding::read(patient.app, installed).await {
            Ok(holding) => holding,
            Err(error) => {
                self.findings
                    .push(Finding::unanswered("installations", format!("{name}: {error}")));
                return needs;
            }
        };
        let repos = holding.active().count();
        let message = format!("{name}, with {}", count(repos, "repository", "repositories"));
        let Some(config) = patient.config else {
            self.findings.push(Finding::ok("installations", message));
            return needs;
        };

        let (bar, mut covered) = (terminal::progress("Reading repositories", repos), Vec::new());
        let mut hindered = Vec::new();
        let (holding, unread_before) = (&holding, self.unread.len());
        let reads = holding.active().map(async |repo| (repo, read(holding, repo, config).await));
        let mut reads = stream::iter(reads).buffered(READS_AT_ONCE);
        while let Some((repo, outcome)) = reads.next().await {
            bar.inc(1);
            match outcome {
                Ok(None) => {}
                Ok(Some(Survey { needs: own, missing, batches })) => {
                    hindered.extend(batches);
                    needs = needs.and(&own);
                    covered.push(repo);
                    self.note_labels(&repo.name, missing);
                }
                Err(error) => self.unread.push((repo.name.clone(), error.to_string())),
            }
        }
        let served = covered.len();
        self.findings.push(match served + self.unread.len() - unread_before {
            0 => Finding::warning(
                "installations",
                format!("{message}, but the config enables nothing there"),
                format!("Name {name} under `plugins`, or choose other repositories at {page}."),
            ),
            _ => Finding::ok("installations", format!("{message}; the config covers {served}")),
        });
        self.findings.extend(trial::examine(holding, &covered, config).await);
        self.findings.extend(hindered);
        needs
    }

    fn note_labels(&mut self, repo: &RepoName, missing: Result<Vec<Label>, String>) {
        self.served += 1;
        match missing {
            Ok(missing) if missing.is_empty() => {}
            Ok(missing) => {
                self.lacking_labels.push(repo.clone());
                self.missing_labels.extend(missing);
            }
            Err(error) => self.unread.push((repo.clone(), error)),
        }
    }

    fn finish(mut self) -> Vec<Finding> {
        if let Some((_, first)) = self.unread.first() {
            let names = some_of(self.unread.iter().map(|(repo, _)| repo));
            self.findings.push(Finding::problem(
                "repositories",
                format!("cannot check {names}: {first}"),
                "Mend the file if one is named, and any permission above. Then run this again.",
            ));
        }
        if !self.lacking_labels.is_empty() {
            let (labels, repos) = (some_of(&self.missing_labels), some_of(&self.lacking_labels));
            self.findings.push(Finding::warning(
                "labels",
                format!("missing from {repos}: {labels}"),
                "Run `bowsprit labels sync`, with the same config flags.",
            ));
        } else if self.served > 0 && self.unread.is_empty() {
            self.findings.push(Finding::ok("labels", "every label that the config uses exists"));
        }
        self.findings
    }
}

struct Survey {
    needs: Access,
    /// The labels that the repository lacks.
    missing: Result<Vec<Label>, String>,
    batches: Vec<Finding>,
}

/// None if the bot has nothing to do there.
async fn read(
    holding: &Holding,
    repo: &Repository,
    config: &Config,
) -> anyhow::Result<Option<Survey>> {
    let config = holding.config_of(repo, config).await?;
    if !rules::is_served(&config) && config.forwards.is_empty() {
        return Ok(None);
    }
    let gaps = labels::gaps(&holding.github, &repo.name, &config).await;
    let missing = gaps
        .map_err(|error| error.to_string())
        .map(|gaps| gaps.into_iter().filter(|gap| !gap.exists).map(|gap| gap.label.name).collect());
    let batches = batches::examine(&holding.github, repo, &config).await;
    Ok(Some(Survey { needs: Access::of(&config), missing, batches }))
}
