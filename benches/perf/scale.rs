//! Each at a usual size and at ten times that, to show what grows faster than its input.

use std::time::{Duration, Instant};

use bowsprit::internal::RepoName;
use serde_json::json;

use crate::bench::{self, Bench, percentile};
use crate::support::database::Database;
use crate::support::http;
use crate::tree::Tree;

/// The median time that the rules take over a command, in milliseconds.
async fn time_decisions(bench: &Bench, repo: &RepoName, number: u64) -> f64 {
    let mut times = Vec::new();
    for command in ["/hold", "/unhold"].iter().cycle().take(9) {
        let before = bench.metric("bowsprit_decision_seconds_sum").await;
        bench.say(repo, number, "rita", command);
        bench.settle().await;
        times.push(Duration::from_secs_f64(
            bench.metric("bowsprit_decision_seconds_sum").await - before,
        ));
    }
    percentile(&mut times, 50)
}

pub async fn decision(tree: &Tree) {
    let larger = Tree::generated(tree.owners_files() * 10);
    for (tree, files) in [(tree, 3_000), (tree, 30_000), (&larger, 30_000)] {
        let bench = Bench::new().await;
        let repo = bench.add_repo(tree.repo("acme/large", 0)).await;
        bench.github.perform(
            &repo,
            0,
            json!({"open": {"author": "author", "files": tree.paths(files)}}),
        );
        bench.github.sim.take_requests();
        bench.settle().await;
        let reads = bench.github.sim.take_requests().reads;
        let time = time_decisions(&bench, &repo, 1).await;
        println!(
            "{files} files under {} OWNERS files: {time:.1} ms to decide, {reads} reads at first; {}",
            tree.owners_files(),
            bench.memory()
        );
    }
}

pub async fn comments() {
    for count in [300, 3_000] {
        let bench = Bench::new().await;
        let repo = &bench.github.repo;
        bench.open_pulls(1).await;
        for index in 0..count {
            bench.say(repo, 1, "rita", ["Thanks.", "/kind bug", "/remove-kind bug"][index % 3]);
        }
        let started = Instant::now();
        bench.settle().await;
        let first = started.elapsed().as_millis();
        println!(
            "{count} comments: {first} ms to take them in, then {:.1} ms to decide",
            time_decisions(&bench, repo, 1).await
        );
    }
}

pub async fn repositories() {
    for count in [100, 1_000] {
        let github = bench::github().await;
        for index in 1..count {
            github.open(&github.add_repo(&format!("acme/repo-{index}"), false), "A change");
        }
        github.sim.take_webhooks();
        let started = Instant::now();
        let bench = Bench::on(github, Database::sqlite(), 1).await;
        // The discovery, then a sweep and a pull request for each.
        while bench.metric("bowsprit_jobs_total{outcome=\"done\"}").await < f64::from(2 * count) {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        println!(
            "{count} repositories: {} ms to take them over; {}",
            started.elapsed().as_millis(),
            bench.memory()
        );
    }
}

pub async fn backlog() {
    for count in [1_000, 10_000] {
        let bench = Bench::new().await;
        let started = Instant::now();
        bench.open_pulls(count).await;
        let rate = count as f64 / started.elapsed().as_secs_f64();
        println!("{count} pull requests opened at once: {rate:.0} a second; {}", bench.memory());
        pages(&bench, count).await;
    }
}

async fn pages(bench: &Bench, pulls: u64) {
    // `N` is another pull request each time. Each filter matches all of them, or none.
    let pages = [
        "/",
        "/?state=review&sort=oldest&page=30",
        "/?q=change",
        "/?q=kraken",
        "/api/v1/pulls",
        "/pr/acme/widgets/N",
        "/user/paul",
        "/repo/acme/widgets",
    ];
    for page in pages {
        let mut times = Vec::new();
        for _ in 0..100 {
            let path = page.replace('N', &fastrand::u64(1..=pulls).to_string());
            let started = Instant::now();
            assert_eq!(http::get(bench.services[0].address, &path).await.status, 200, "{path}");
            times.push(started.elapsed());
        }
        println!("  {page}: p95 {:.1} ms", percentile(&mut times, 95));
    }
    println!("  After these pages: {}", bench.memory());
}
