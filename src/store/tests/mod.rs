//! One suite for both databases: SQLite, and PostgreSQL when `BOWSPRIT_TEST_POSTGRES_URL` is set.

mod changes;
#[path = "../../../tests/service/support/database.rs"]
mod database;
mod leases;
mod migrations;
mod pacing;
mod runs;
mod threads;
mod upkeep;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use self::database::Database;
use super::*;
use crate::domain::{
    Evidence, InstallationId, Journal, NodeId, Number, Plan, RepoId, RepoName, Repository, Sha,
    ThreadKey,
};

const REPO: RepoId = RepoId(1);
const INSTALLATION: InstallationId = InstallationId(10);
/// Longer than any test.
const LEASE: Duration = Duration::from_secs(600);

/// A store that serves [`REPO`].
struct Bench {
    store: Store,
    database: Database,
}

impl Bench {
    async fn on(database: Database) -> Self {
        let store = Store::open(&database.url, Durability::Scratch).await.unwrap();
        let bench = Self { store, database };
        bench.change(&[serve(repository(REPO, INSTALLATION), Sighting::Confirmed, 0)]).await;
        bench
    }

    async fn change(&self, changes: &[Change]) {
        self.store.change(changes, at(0)).await.unwrap();
    }

    async fn wake(&self, number: i64) {
        self.change(&[wake(number, Priority::Live)]).await;
    }

    async fn claim_at(&self, second: i64) -> Option<Lease> {
        self.store.claim(&claim(second)).await.unwrap().pop()
    }

    /// Finishes all the work that can be claimed, and returns it in that order.
    async fn drain(&self, claim: &Claim<'_>) -> Vec<Job> {
        let mut jobs = Vec::new();
        while let Some(lease) = self.store.claim(claim).await.unwrap().pop() {
            self.store.release(&lease, &Ending::Done).await.unwrap();
            jobs.push(lease.job);
        }
        jobs
    }

    async fn park(&self, number: i64) {
        self.wake(number).await;
        let lease = self.claim_at(0).await.unwrap();
        self.store.release(&lease, &failed(None)).await.unwrap();
    }

    /// Stores a plan as a worker would. No other work may be due.
    async fn decide(&self, plan: &Plan) {
        self.wake(plan.state.number.0).await;
        let lease = self.claim_at(0).await.unwrap();
        self.store.commit(&lease, &decided(plan, &[])).await.unwrap();
        self.store.release(&lease, &Ending::Done).await.unwrap();
    }
}

async fn on_each_database(test: impl AsyncFn(&Bench)) {
    for database in Database::each().await {
        // Shown if the test fails.
        println!("on {}", if database.is_postgres() { "PostgreSQL" } else { "SQLite" });
        let bench = Bench::on(database).await;
        test(&bench).await;
        bench.store.close().await;
    }
}

/// In 2026, so that milliseconds need more than 32 bits.
fn at(second: i64) -> Timestamp {
    Timestamp::constant(1_780_000_000, 0) + SignedDuration::from_secs(second)
}

fn claim(second: i64) -> Claim<'static> {
    Claim {
        now: at(second),
        lease: LEASE,
        busy: &[],
        crowded: &[],
        active: &[],
        most: 1,
        comments: None,
    }
}

fn failed(retry_at: Option<Timestamp>) -> Ending {
    Ending::Failed { error: "no\0luck".to_owned(), retry_at, not_before: at(0) }
}

fn repository(id: RepoId, installation: InstallationId) -> Repository {
    let (node, name) = (NodeId(format!("R_{id}")), RepoName::new(&format!("acme/repo{id}")));
    Repository { id, node, installation, name, private: false, archived: false }
}

fn serve(repo: Repository, sighting: Sighting, since: i64) -> Change {
    Change::Serve { repo, sighting, since: at(since) }
}

fn key(number: i64) -> ThreadKey {
    ThreadKey { repo: REPO, number: Number(number) }
}

fn thread(number: i64) -> Job {
    Job::Thread(key(number))
}

fn wake(number: i64, priority: Priority) -> Change {
    Change::Wake(thread(number), priority)
}

fn sha(name: &str) -> Sha {
    Sha(name.to_owned())
}

fn push(head: &str) -> Evidence {
    Evidence::Pushed { before: None, head: sha(head), at: at(0), by: None }
}

/// An open pull request by `user<number>`, with `head<number>` on `main` at `tip`.
fn pull(number: i64) -> Plan {
    let state = json!({
        "repo": "acme/repo1", "number": number, "url": "", "title": "A\0change 🚢",
        "author": format!("User{number}"), "status": "open", "labels": [], "assignees": [],
        "created_at": at(0), "updated_at": at(number),
        "pull": {
            "head": format!("head{number}"), "base_branch": "main", "base_tip": "tip",
            "draft": false, "reviewers": [], "holders": [], "reviews": [], "flaky": [],
        },
    });
    Plan {
        journal: Journal { read_to: Some(at(number)), ..Journal::default() },
        state: serde_json::from_value(state).unwrap(),
        paths: Vec::new(),
        derived_labels: BTreeMap::new(),
        derived_statuses: Vec::new(),
        outbox: Vec::new(),
        merge_step: None,
        keeps_turn: false,
        changes_verdicts: false,
        wake_at: None,
        unconfirmed_evidence: Vec::new(),
    }
}

fn decided<'a>(plan: &'a Plan, used_evidence: &'a [String]) -> Decided<'a> {
    Decided {
        key: key(plan.state.number.0),
        plan,
        checked_to: plan.state.updated_at,
        used_evidence,
        consequences: (&[], at(0)),
    }
}
