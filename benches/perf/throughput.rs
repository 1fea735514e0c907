//! How much gets done in a second.

use std::time::{Duration, Instant};

use crate::bench::{self, Bench, percentile};
use crate::support::database::Database;

pub async fn webhooks() {
    const PULLS: u64 = 200;
    const HOOKS: u64 = 20_000;
    let bench = Bench::new().await;
    bench.open_pulls(PULLS).await;
    let chatter = "Thanks. I have read the second half now, and it makes sense to me. ".repeat(4);
    for index in 0..HOOKS {
        let body = if index % 51 == 0 { "/kind bug" } else { &chatter };
        bench.say(&bench.github.repo, index % PULLS + 1, "rita", body);
    }
    let hooks = bench.github.sim.take_webhooks();
    let (count, size) = (hooks.len(), hooks[1].body.len());
    let started = Instant::now();
    let mut times = bench.post(hooks).await;
    let rate = count as f64 / started.elapsed().as_secs_f64();
    println!(
        "Webhooks of {:.1} kB: {rate:.0} a second, p99 {:.1} ms; {}",
        size as f64 / 1000.0,
        percentile(&mut times, 99),
        bench.memory()
    );
}

/// One command on each pull request, so that none shares a run with another.
async fn commands_per_second(bench: &Bench, pulls: u64) -> f64 {
    let repo = &bench.github.repo;
    (1..=pulls).for_each(|number| bench.say(repo, number, "rita", "/hold"));
    let started = Instant::now();
    bench.settle().await;
    let rate = pulls as f64 / started.elapsed().as_secs_f64();
    assert!((1..=pulls).all(|number| bench.github.view(number).labels == ["do-not-merge/hold"]));
    rate
}

pub async fn commands() {
    const PULLS: u64 = 2_000;
    let bench = Bench::new().await;
    bench.open_pulls(PULLS).await;
    println!(
        "Commands, echoes included: {:.0} a second; {}",
        commands_per_second(&bench, PULLS).await,
        bench.memory()
    );
}

pub async fn replicas(server: &str) {
    const PULLS: u64 = 600;
    for replicas in 1..=3 {
        let bench =
            Bench::on(bench::github().await, Database::postgres(server).await, replicas).await;
        bench.open_pulls(PULLS).await;
        bench.github.sim.set_latency(Duration::from_millis(100));
        let rate = commands_per_second(&bench, PULLS).await;
        println!("{replicas} on PostgreSQL, 100 ms to GitHub: {rate:.0} commands a second");
    }
}
