//! What is done to the service while it works.

use std::time::Duration;

use tokio::time::sleep;

use crate::Options;
use crate::fleet::Fleet;

/// Long enough for a kill to fall between a write and its answer.
pub const LATENCY: Duration = Duration::from_millis(30);

pub enum Mishap {
    Kill,
    RestartDatabase(String),
    Pause { lease: Duration },
}

/// In order, to be spread evenly over the events.
pub fn plan(options: &Options, on_postgres: bool) -> Vec<Mishap> {
    let mut plan: Vec<_> = (0..options.kills).map(|_| Mishap::Kill).collect();
    if let Some(command) = options.restart_command.clone().filter(|_| on_postgres) {
        plan.insert(plan.len() * 2 / 3, Mishap::RestartDatabase(command));
        plan.insert(plan.len() / 3, Mishap::pause(options));
    }
    plan
}

impl Mishap {
    pub fn pause(options: &Options) -> Self {
        Self::Pause { lease: Duration::from_secs(options.lease) }
    }

    /// Returns how many jobs a paused replica had to give up when it woke.
    pub async fn strike(self, fleet: &Fleet) -> Option<usize> {
        match self {
            Self::Kill => fleet.kill_and_replace(fastrand::usize(..fleet.size())).await,
            Self::RestartDatabase(command) => {
                let status = tokio::process::Command::new("sh").args(["-c", &command]).status();
                assert!(status.await.unwrap().success(), "`{command}` failed");
            }
            Self::Pause { lease } => return Some(pause(fleet, lease).await),
        }
        None
    }
}

async fn pause(fleet: &Fleet, lease: Duration) -> usize {
    let given_up = || {
        let failures = fleet.with_replica(0, |replica| replica.records("the job failed"));
        let errors = failures.iter().filter_map(|record| record["error"].as_str());
        errors.filter(|error| error.contains("taken this work over")).count()
    };
    let before = given_up();
    // A slow GitHub makes sure that it has jobs in hand.
    fleet.sim.set_latency(lease / 4);
    sleep(lease / 4).await;
    fleet.with_replica(0, |replica| replica.signal("STOP"));
    fleet.sim.set_latency(LATENCY);
    sleep(lease * 2).await;
    fleet.with_replica(0, |replica| replica.signal("CONT"));
    sleep(lease / 2).await;
    given_up() - before
}
