//! How long one thing takes.

use std::time::{Duration, Instant};

use bowsprit::internal::RepoName;
use serde_json::json;

use crate::bench::{self, Bench, percentile};
use crate::support::database::Database;
use crate::support::http;
use crate::tree::{APPROVER, Tree};

const ROUND_TRIP: Duration = Duration::from_millis(100);
const SAMPLES: usize = 9;

pub async fn start() {
    let github = bench::github().await;
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let database = Database::sqlite();
        let mut command =
            github.flags(&database).with("listen", address).with("log", "error").serve();
        let started = Instant::now();
        let mut child = command.spawn().unwrap();
        while http::get(address, "/readyz").await.status != 200 {
            assert!(child.try_wait().unwrap().is_none(), "the service did not start");
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        times.push(started.elapsed());
        child.kill().and_then(|()| child.wait()).unwrap();
    }
    println!("Start to ready, creating the database: {:.0} ms", percentile(&mut times, 50));
}

pub async fn commands(tree: &Tree) {
    for extra_members in [1_500, 15_000] {
        let bench = Bench::new().await;
        let (sim, repo) =
            (&bench.github.sim, bench.add_repo(tree.repo("acme/large", extra_members)).await);
        let open = json!({"open": {"author": "author", "files": [Tree::own_path()]}});
        let pulls =
            Vec::from_iter((0..SAMPLES).map(|_| bench.github.perform(&repo, 0, open.clone())));
        bench.settle().await;
        sim.set_latency(ROUND_TRIP);
        println!("With {} OWNERS files and {extra_members} more members:", tree.owners_files());
        for (command, label) in
            [("/approve", "approved"), ("/lgtm", "lgtm"), ("/hold", "do-not-merge/hold")]
        {
            // An lgtm in the second of the push would not count.
            tokio::time::sleep(Duration::from_secs(1)).await;
            let mut times = Vec::new();
            for &number in &pulls {
                times.push(time_to_label(&bench, &repo, number, (APPROVER, command), label).await);
                while bench.metric("bowsprit_pending_work").await > 0.0 {
                    tokio::time::sleep(Duration::from_millis(20)).await;
                }
                sim.take_requests();
                bench.settle().await;
                let echoes = sim.take_requests();
                assert_eq!(
                    echoes.reads + echoes.writes,
                    0,
                    "the echoes of {command} cost requests"
                );
            }
            println!("  {command} to label: {:.2} round trips", percentile(&mut times, 50) / 100.0);
        }
        pulls
            .iter()
            .for_each(|number| bench.say(&repo, *number, "rita", "Thanks, this reads well."));
        bench.settle().await;
        let chatter = sim.take_requests();
        println!("  Chatter and echoes: {} requests", chatter.reads + chatter.writes);
        println!("  {}", bench.memory());
    }
}

/// Pushes keep every worker busy, and then would spend the rest of the hour's budget.
pub async fn hold_in_a_storm() {
    const PUSHED: u64 = 40;
    let bench = Bench::new().await;
    let (sim, repo) = (&bench.github.sim, &bench.github.repo);
    bench.open_pulls(PUSHED + 2 * SAMPLES as u64).await;
    sim.set_latency(ROUND_TRIP);
    let mut held = PUSHED..;
    for phase in ["with budget to spare", "on the reserve"] {
        let mut times = Vec::new();
        for number in held.by_ref().take(SAMPLES) {
            (1..=PUSHED).for_each(|it| _ = bench.github.perform(repo, it, json!({"push": {}})));
            bench.deliver().await;
            times.push(
                time_to_label(&bench, repo, number + 1, ("rita", "/hold"), "do-not-merge/hold")
                    .await,
            );
            tokio::time::sleep(ROUND_TRIP * 10).await;
        }
        println!(
            "/hold to label in a storm, {phase}: {:.2} round trips",
            percentile(&mut times, 50) / 100.0
        );
        // What has been spent so far becomes nearly four fifths.
        sim.set_primary_limit(Some(sim.take_points() as u32 * 5 / 4 + 50));
    }
    println!(
        "  {} pushes are waiting for the next hour",
        bench.metric("bowsprit_pending_work").await
    );
}

async fn time_to_label(
    bench: &Bench,
    repo: &RepoName,
    number: u64,
    (user, command): (&str, &str),
    label: &str,
) -> Duration {
    bench.say(repo, number, user, command);
    let started = Instant::now();
    bench.deliver().await;
    while !bench.github.sim.view(repo, number).unwrap().labels.iter().any(|on| on == label) {
        assert!(started.elapsed() < Duration::from_secs(30), "{command} had no effect");
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    // The label shows halfway through the request that adds it, which counts in full.
    started.elapsed() + ROUND_TRIP / 2
}
