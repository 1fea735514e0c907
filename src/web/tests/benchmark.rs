//! `cargo test --release --lib web::tests::benchmark -- --ignored --nocapture`

use std::fmt::Write;
use std::time::{Duration, Instant};

use super::database::Database;
use super::site::*;
use crate::demo::Demo;

const OPEN_PULLS: i64 = 10_000;
const TARGET: Duration = Duration::from_millis(50);
const DEFAULT_REQUESTS: usize = 20;
/// More than the demo has threads in one repository.
const STRIDE: i64 = 100;

/// Copies the rows of the demo's open pull requests, under new numbers and older times.
fn copying(copies: i64) -> String {
    let mut sql = String::from("BEGIN;");
    for table in ["threads", "cards", "duties", "changed_paths"] {
        let shift = if table == "cards" {
            ", created_at = created_at - 7200000, updated_at = updated_at - 3600000"
        } else {
            ""
        };
        write!(
            sql,
            "CREATE TEMPORARY TABLE copy_{table} AS SELECT x.* FROM {table} x JOIN cards c ON c.repo_id = x.repo_id
                AND c.number = x.number WHERE c.open = 1 AND c.pull = 1 AND c.number < {STRIDE};"
        )
        .unwrap();
        let copy = format!(
            "UPDATE copy_{table} SET number = number + {STRIDE}{shift}; INSERT INTO {table} SELECT * FROM copy_{table};"
        );
        sql += &copy.repeat(copies as usize);
    }
    sql + "COMMIT;"
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "a benchmark"]
async fn pages_answer_quickly_with_ten_thousand_open_pull_requests() {
    let requests = std::env::var("BOWSPRIT_BENCH_REQUESTS")
        .map_or(DEFAULT_REQUESTS, |count| count.parse().unwrap());
    for database in Database::each().await {
        let demo = Demo::start(templates(), Some(&database.url), |_, _| {}).await.unwrap();
        let visitor = Visitor::of(demo.router("http://127.0.0.1/".parse().unwrap()).unwrap()).await;
        let total = async || visitor.json("/pulls").await["total"].as_i64().unwrap();
        let copies = OPEN_PULLS / total().await;
        database.execute(&copying(copies)).await;
        if database.is_postgres() {
            // Autovacuum would, within a minute.
            database.execute("ANALYZE threads, cards, duties, changed_paths").await;
        }
        assert!(total().await >= OPEN_PULLS);
        let busiest = visitor.json("/pulls?q=storms&sort=newest").await["pulls"][0]["number"]
            .as_i64()
            .unwrap();

        let name = if database.is_postgres() { "PostgreSQL" } else { "SQLite" };
        println!(
            "\n{name}, {} open pull requests, {requests} requests each\n{:<44} {:>9} {:>9}",
            total().await,
            "",
            "p50",
            "p95"
        );
        // `N` is another pull request each time. The last three have no target.
        let pages = [
            "/",
            "/?state=approval&sort=oldest",
            "/?repo=demo-fleet/logbook&page=40",
            "/?author=ada-albatross&label=kind/bug",
            "/?q=tide+southern",
            "/?q=kraken",
            "/api/v1/pulls",
            "/pr/demo-fleet/compass/N",
            "/api/v1/version",
            "/user/ada-albatross",
            "/repos",
            "/repo/demo-fleet/compass",
        ];
        for (index, page) in pages.iter().enumerate() {
            let mut times = Vec::new();
            for _ in 0..requests {
                let path =
                    page.replace('N', &(busiest + STRIDE * fastrand::i64(0..=copies)).to_string());
                let start = Instant::now();
                assert_eq!(visitor.get(&path).await.status, 200, "{path}");
                times.push(start.elapsed());
            }
            times.sort();
            let [p50, p95] = [50, 95].map(|percent| times[(requests * percent).div_ceil(100) - 1]);
            println!("{page:<44} {p50:>9.1?} {p95:>9.1?}");
            // An unoptimised build that shares its cores with the other tests proves nothing by missing it.
            let is_held = !cfg!(debug_assertions) && index < pages.len() - 3;
            assert!(!is_held || p95 <= TARGET, "{page} takes {p95:?}");
        }
        demo.engine().store.close().await;
    }
}
