//! How long one thing takes.

use std::time::{Duration, Instant};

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
                bench.say(&repo, number, APPROVER, command);
                let started = Instant::now();
                bench.deliver().await;
                while !sim.view(&repo, number).unwrap().labels.iter().any(|on| on == label) {
                    assert!(started.elapsed() < Duration::from_secs(30), "{command} had no effect");
                    tokio::time::sleep(Duration::from_millis(1)).await;
                }
                // The label shows halfway through the request that adds it, which counts in full.
                times.push(started.elapsed() + ROUND_TRIP / 2);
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
