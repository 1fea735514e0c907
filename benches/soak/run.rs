//! One soak on one database.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use tokio::time::{MissedTickBehavior, sleep};

use crate::Options;
use crate::chaos::{self, Mishap};
use crate::fleet::Fleet;
use crate::pool::{self, Pool};
use crate::script::Script;
use crate::support::database::Database;
use crate::support::github::GitHub;
use crate::tally::Tally;

/// Few enough that each one's events race the bot's work on it.
const PULLS_AT_ONCE: usize = 40;
const TIME_TO_CATCH_UP: Duration = Duration::from_secs(180);

struct Pull {
    script: Script,
    number: u64,
    /// Of its latest step.
    second: i64,
}

/// Whether nothing was lost or duplicated.
pub async fn soak(options: &Options, database: Database) -> bool {
    let on_postgres = database.is_postgres();
    let (name, size) = if on_postgres { ("PostgreSQL", 3) } else { ("SQLite", 1) };
    println!("{name}, {size} at a time, seed {}", options.seed);
    let github = GitHub::start().await;
    github.sim.set_latency(chaos::LATENCY);
    // Within the time that the service gives a write with no clear answer.
    github.sim.set_lag(Duration::from_secs(options.lease) / 4, 0.5);
    let pooled = github.add_repo(pool::REPO, false);
    let flags = (github.flags(&database))
        .with("config", github.write("config.yaml", pool::CONFIG).display())
        .with("lease", format!("{}s", options.lease))
        .with("sweep-interval", format!("{}s", options.sweep_interval))
        .with("comments-per-hour", 0)
        .with("log", "warn,bowsprit::cli=info");
    let fleet = Fleet::start(github.sim.clone(), flags, size).await;
    let deliveries = tokio::spawn(Arc::clone(&fleet).deliver_for_ever());

    let mut pool = Pool::open(&github, pooled);
    let mut pulls = write_scripts(options);
    let events: usize = pulls.iter().map(|pull| pull.script.steps.len()).sum();
    let started = Instant::now();
    let pauses = play(options, &github, &fleet, &mut pulls, on_postgres).await;
    let given_up: usize = pauses.iter().sum();
    let played = started.elapsed();
    let caught_up = catch_up(&github, &fleet, &pulls).await;
    let pool_is_sound = pool.drain(&fleet).await;
    // Time for a dead process's leases to end, and for a sweep to do anything a second time.
    sleep(Duration::from_secs(options.lease + options.sweep_interval)).await;
    deliveries.abort();
    fleet.stop();

    let Tally { lost, duplicated } = tally(&github, &pulls);
    println!("  {events} events on {} pull requests in {played:.0?}", pulls.len());
    println!("  {} kills", options.kills);
    if on_postgres {
        println!("  1 database restart; pauses: {}, which cost {given_up} leases", pauses.len());
    }
    let (delivered, failed) = (fleet.delivered.load(Relaxed), fleet.failed.load(Relaxed));
    println!("  {delivered} deliveries accepted, {failed} failed");
    match caught_up {
        Some(time) => println!("  caught up {time:.0?} after the last event"),
        None => println!("  NOT caught up {TIME_TO_CATCH_UP:?} after the last event"),
    }
    let effects = github.sim.effects().len();
    println!("  {effects} effects: {} lost, {} duplicated", lost.len(), duplicated.len());
    for finding in lost.iter().take(20).chain(duplicated.iter().take(20)) {
        println!("    {finding}");
    }
    let pause_missed = on_postgres && given_up == 0;
    if pause_missed {
        println!("  NOT proven: the paused replica had no job in hand");
    }
    lost.is_empty()
        && duplicated.is_empty()
        && caught_up.is_some()
        && !pause_missed
        && pool_is_sound
}

fn write_scripts(options: &Options) -> Vec<Pull> {
    let mut rng = fastrand::Rng::with_seed(options.seed);
    let length = |index| (options.events + index) / options.pulls;
    let scripts = (0..options.pulls).map(|index| Script::new(rng.u64(..), length(index) as usize));
    scripts.map(|script| Pull { script, number: 0, second: 0 }).collect()
}

/// Returns how many leases each pause cost.
async fn play(
    options: &Options,
    github: &GitHub,
    fleet: &Arc<Fleet>,
    pulls: &mut [Pull],
    on_postgres: bool,
) -> Vec<usize> {
    let events: usize = pulls.iter().map(|pull| pull.script.steps.len()).sum();
    let plan = chaos::plan(options, on_postgres);
    let stretches = plan.len() + 1;
    let mut plan = (1..).map(|nth| nth * events / stretches).zip(plan).peekable();
    let mut pace = tokio::time::interval(Duration::from_secs(1) / options.rate);
    pace.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let (mut striking, mut pauses, mut done) = (tokio::spawn(async { None }), Vec::new(), 0);
    while done < events {
        pace.tick().await;
        done += usize::from(take_a_step(github, pulls));
        // The events wait for the last mishap to be over, so that none strikes an idle bot.
        while let Some((_, mishap)) = plan.next_if(|(due, _)| *due <= done) {
            pauses.extend(striking.await.unwrap());
            // Only by chance has a replica work in hand, and without any a pause proves nothing.
            let repeat = (pauses.last() == Some(&0)).then(|| Mishap::pause(options));
            let fleet = Arc::clone(fleet);
            striking = tokio::spawn(async move {
                let mut given_up = None;
                for mishap in repeat.into_iter().chain([mishap]) {
                    given_up = given_up.or(mishap.strike(&fleet).await);
                }
                given_up
            });
        }
    }
    pauses.extend(striking.await.unwrap());
    pauses
}

/// False if every pull request in play is waiting for the next second.
fn take_a_step(github: &GitHub, pulls: &mut [Pull]) -> bool {
    let now = Timestamp::now().as_second();
    let in_play = pulls.iter_mut().filter(|pull| !pull.script.steps.is_empty()).take(PULLS_AT_ONCE);
    let ready = in_play.filter(|pull| !pull.script.steps[0].in_a_later_second || pull.second < now);
    let Some(pull) = fastrand::choice(ready.collect::<Vec<_>>()) else { return false };
    let step = pull.script.steps.pop_front().expect("it is in play");
    pull.number = github.perform(&github.repo, pull.number, step.action);
    pull.second = Timestamp::now().as_second();
    true
}

/// An empty queue is not enough: a failed delivery is in no queue until a sweep finds it.
async fn catch_up(github: &GitHub, fleet: &Fleet, pulls: &[Pull]) -> Option<Duration> {
    let started = Instant::now();
    while started.elapsed() < TIME_TO_CATCH_UP {
        if fleet.is_idle().await && tally(github, pulls).lost.is_empty() {
            return Some(started.elapsed());
        }
        sleep(Duration::from_millis(250)).await;
    }
    None
}

fn tally(github: &GitHub, pulls: &[Pull]) -> Tally {
    let mut effects: BTreeMap<u64, Vec<_>> = BTreeMap::new();
    for effect in github.sim.effects().into_iter().filter(|it| it.repo == github.repo) {
        effects.entry(effect.number).or_default().push(effect.kind);
    }
    let mut total = Tally::default();
    for Pull { script, number, .. } in pulls {
        let effects = effects.remove(number).unwrap_or_default();
        let tally = Tally::of(&script.expected, &github.view(*number), &effects);
        let placed = |finding| format!("#{number}: {finding}");
        total.lost.extend(tally.lost.into_iter().map(placed));
        total.duplicated.extend(tally.duplicated.into_iter().map(placed));
    }
    total
}
