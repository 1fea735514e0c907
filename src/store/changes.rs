//! What a webhook or a sweep writes: facts about repositories, evidence, and wake-ups.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use super::{Job, Priority, Result, Store, millis, storable};
use crate::domain::{
    Announcement, Evidence, InstallationId, Login, PoolKey, RepoId, Repository, Sha, ThreadKey,
    ThreadRef,
};

/// How far to believe a report about a repository.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sighting {
    /// From a webhook, which may be stale: it can make a repository known or private, no more.
    InPassing,
    Confirmed,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// `since` becomes the moment of takeover if the repository was not active.
    Serve {
        repo: Repository,
        sighting: Sighting,
        since: Timestamp,
    },
    /// Keeps the repository's records and work, but hides and holds them.
    Retire(RepoId),
    RetireInstallation(InstallationId),
    Evidence(ThreadKey, Evidence),
    Announce(RepoId, Announcement),
    Wake(Job, Priority),
    WakeAt(Job, Timestamp),
    /// With this priority if the pull request is near its merge, and else as routine.
    WakeThread(ThreadKey, Priority),
    WakeIfInPool(ThreadKey),
    /// The open pull requests that have this branch as their base.
    WakeLayersOn(RepoId, String),
    /// Replaces the thread's timer.
    SetTimer(ThreadKey, Option<Timestamp>),
    WakeHead(RepoId, Sha),
    /// Likewise, for a result that has been announced, and so may need no read.
    WakeForResult(RepoId, Sha),
    /// The other open pull requests that have this head.
    WakeSiblings(ThreadKey, Sha),
    /// The open pull requests whose verdict names this one, in any repository.
    WakeDependents(ThreadRef),
    WakeRepository(RepoId),
    /// Of those repositories that have a config file of their own, or could have.
    WakeSweeps(InstallationId),
    /// Those in the pool that passed, or are being tested, on an older tip.
    WakePool {
        repo: RepoId,
        branch: String,
        tip: Sha,
    },
    /// Gives the branch's pool a journal, unless it has one.
    OpenPool(PoolKey, String),
    /// Those that have this base branch, or await this commit's results.
    WakeWatchingPools(RepoId, String),
    WakeEveryPool(RepoId),
    Forward {
        repo: RepoId,
        plugin: i64,
        event: String,
        body: Vec<u8>,
    },
    /// Looks at the repository's bases, if an open pull request has this one.
    WakeBases(RepoId, String),
    /// The open pull requests last judged against this tip.
    WakeOnBase {
        repo: RepoId,
        branch: String,
        tip: Sha,
    },
    /// The open pull requests whose state names the login; without one, the approved ones.
    WakeAffected(InstallationId, Option<Login>),
    WakeParked(RepoId),
    /// Every open pull request, when there is budget to spare.
    WakeAll,
    ExpireFacts(InstallationId),
    ForgetRefs(RepoId),
}

const WAKE: &str = "INSERT INTO work (due_at, woken_at, delivery, repo_id, kind, number, priority) SELECT $1, $1, $3,";

/// Merges a wake-up into the work row. `$1` is now, `$2` the priority, `$3` the delivery.
const ON_CONFLICT: &str = "ON CONFLICT (repo_id, kind, number) DO UPDATE SET
    priority = CASE WHEN work.due_at IS NULL OR excluded.priority < work.priority THEN excluded.priority ELSE work.priority END,
    due_at = CASE WHEN work.due_at < excluded.due_at THEN work.due_at ELSE excluded.due_at END,
    wakes = work.wakes + 1, woken_at = excluded.woken_at, parked = 0,
    delivery = COALESCE(excluded.delivery, work.delivery)";

/// An approved pull request may be about to merge, so it does not wait for spare budget.
const APPROVED_FIRST: &str = "CASE WHEN approved = 1 THEN 2 ELSE $2 END";

/// What happens to such a pull request can bring its merge about, or must stop it.
const NEAR_MERGE: &str = r#"(pool IS NOT NULL OR state LIKE '%"lgtm":["%' OR approved = 1 AND state LIKE '%"lgtm":null%')"#;

type Query<'q> = sqlx::query::Query<'q, sqlx::Any, sqlx::any::AnyArguments>;

pub(super) struct Writing<'a> {
    pub now: i64,
    pub delivery: Option<&'a str>,
}

fn pulls(condition: &str, rank: &str) -> String {
    format!(
        "repo_id, 'thread', number, {rank} FROM threads WHERE open = 1 AND head IS NOT NULL AND {condition} ORDER BY repo_id, number"
    )
}

fn routine_unless(condition: &str) -> String {
    format!("CASE WHEN {condition} THEN $2 ELSE {} END", Priority::Routine as i64)
}

impl Store {
    pub async fn change(&self, changes: &[Change], now: Timestamp) -> Result<()> {
        // In batches, so that webhooks are not kept waiting for the database.
        for batch in changes.chunks(200) {
            let mut writer = self.writer.hold().await?;
            let mut transaction = writer.begin().await?;
            for change in batch {
                Writing { now: millis(now), delivery: None }
                    .write(&mut transaction, change)
                    .await?;
            }
            transaction.commit().await?;
        }
        Ok(())
    }

    pub async fn has_delivery(&self, guid: &str) -> Result<bool> {
        let found = sqlx::query("SELECT received_at FROM deliveries WHERE guid = $1").bind(guid);
        Ok(found.fetch_optional(&self.reader).await?.is_some())
    }
}

impl Writing<'_> {
    /// `rows` selects repository, kind, number and priority. Its own parameters start at `$4`.
    fn wake(&self, rows: &str, priority: Priority) -> Query<'static> {
        self.bind(format!("{WAKE} {rows} {ON_CONFLICT}"), priority)
    }

    fn bind(&self, sql: String, priority: Priority) -> Query<'static> {
        sqlx::query(AssertSqlSafe(sql))
            .bind(self.now)
            .bind(priority as i64)
            .bind(self.delivery.map(String::from))
    }

    fn wake_pulls(&self, condition: &str, rank: &str, priority: Priority) -> Query<'static> {
        self.wake(&pulls(condition, rank), priority)
    }

    /// Redelivering a webhook is how people ask for another try.
    pub async fn revive(&self, connection: &mut AnyConnection, change: &Change) -> Result<()> {
        let (job, priority) = match *change {
            Change::Wake(job, priority) => (job, priority),
            Change::WakeThread(key, priority) => (Job::Thread(key), priority),
            _ => return Ok(()),
        };
        let (repo, kind, number) = job.key();
        let rows = "repo_id, kind, number, $2 FROM work WHERE repo_id = $4 AND kind = $5 AND number = $6 AND parked = 1";
        self.wake(rows, priority).bind(repo).bind(kind).bind(number).execute(connection).await?;
        Ok(())
    }

    pub async fn write(&self, connection: &mut AnyConnection, change: &Change) -> Result<()> {
        let query = match change {
            Change::Serve { repo, sighting, since } => self.serve(repo, *sighting, *since),
            Change::Retire(repo) => sqlx::query("UPDATE repositories SET active = 0 WHERE id = $1").bind(repo.0),
            Change::RetireInstallation(id) => sqlx::query("UPDATE repositories SET active = 0 WHERE installation_id = $1").bind(id.0),
            Change::ExpireFacts(id) => {
                sqlx::query("UPDATE repositories SET facts_epoch = facts_epoch + 1 WHERE installation_id = $1").bind(id.0)
            }
            Change::ForgetRefs(repo) => sqlx::query("DELETE FROM known_refs WHERE repo_id = $1").bind(repo.0),
            Change::Evidence(key, evidence) => {
                sqlx::query("INSERT INTO notes (repo_id, number, key, received_at, note) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING")
                    .bind(key.repo.0)
                    .bind(key.number.0)
                    .bind(storable(&evidence.key()))
                    .bind(self.now)
                    .bind(serde_json::to_string(evidence)?)
            }
            Change::Announce(repo, announcement) => {
                return super::announcements::write(connection, *repo, announcement, self.now).await;
            }
            Change::Wake(job, priority) => {
                let (repo, kind, number) = job.key();
                // SQLite needs the WHERE to tell the upsert's ON from a join's.
                self.wake("$4, $5, $6, $2 WHERE true", *priority).bind(repo).bind(kind).bind(number)
            }
            Change::WakeAt(job, at) => {
                let (repo, kind, number) = job.key();
                let later = Writing { now: millis(*at), ..*self };
                later.wake("$4, $5, $6, $2 WHERE true", Priority::Routine).bind(repo).bind(kind).bind(number)
            }
            Change::WakeThread(key, priority) => {
                let rank = routine_unless(&format!("EXISTS (SELECT 1 FROM threads WHERE repo_id = $4 AND number = $5 AND {NEAR_MERGE})"));
                self.wake(&format!("$4, 'thread', $5, {rank} WHERE true"), *priority).bind(key.repo.0).bind(key.number.0)
            }
            Change::WakeIfInPool(key) => {
                self.wake_pulls("repo_id = $4 AND number = $5 AND pool IS NOT NULL", "$2", Priority::Live).bind(key.repo.0).bind(key.number.0)
            }
            Change::WakeLayersOn(repo, branch) => {
                self.wake_pulls("repo_id = $4 AND base_branch = $5", "$2", Priority::Routine).bind(repo.0).bind(storable(branch))
            }
            Change::WakeForResult(repo, head) => {
                let sql = format!(
                    "{WAKE} {} {ON_CONFLICT}, wakes_answered = work.wakes_answered + 1",
                    pulls("repo_id = $4 AND head = $5", &routine_unless(NEAR_MERGE))
                );
                self.bind(sql, Priority::Live).bind(repo.0).bind(storable(&head.0))
            }
            Change::WakeHead(repo, head) => {
                self.wake_pulls("repo_id = $4 AND head = $5", &routine_unless(NEAR_MERGE), Priority::Live).bind(repo.0).bind(storable(&head.0))
            }
            Change::SetTimer(key, None) => {
                sqlx::query("UPDATE work SET due_at = NULL WHERE repo_id = $1 AND kind = 'timer' AND number = $2").bind(key.repo.0).bind(key.number.0)
            }
            Change::SetTimer(key, Some(at)) => {
                let sql = "INSERT INTO work (repo_id, kind, number, priority, due_at, woken_at) VALUES ($1, 'timer', $2, $3, $4, $5)
                    ON CONFLICT (repo_id, kind, number) DO UPDATE SET due_at = $4, woken_at = $5, wakes = work.wakes + 1";
                sqlx::query(sql).bind(key.repo.0).bind(key.number.0).bind(Priority::Live as i64).bind(millis(*at)).bind(self.now)
            }
            Change::WakeSiblings(key, head) => self
                .wake_pulls("repo_id = $4 AND head = $5 AND number <> $6", "$2", Priority::Live)
                .bind(key.repo.0)
                .bind(storable(&head.0))
                .bind(key.number.0),
            Change::WakeDependents(pull) => self
                .wake_pulls("LOWER(state) LIKE $4", "$2", Priority::Live)
                .bind(format!("%\"subject\":\"{pull}\"%").to_ascii_lowercase()),
            Change::WakeSweeps(id) => self
                .wake("id, 'sweep', 0, $2 FROM repositories WHERE installation_id = $4 AND active = 1 AND own_config IS NOT NULL ORDER BY id", Priority::Routine)
                .bind(id.0),
            Change::WakeRepository(repo) => self.wake_pulls("repo_id = $4", APPROVED_FIRST, Priority::Backfill).bind(repo.0),
            Change::WakePool { repo, branch, tip } => self
                .wake_pulls("repo_id = $4 AND base_branch = $5 AND base_tip = $6 AND pool IN (0, 1, 3)", "$2", Priority::Routine)
                .bind(repo.0)
                .bind(branch.clone())
                .bind(tip.0.clone()),
            Change::OpenPool(key, branch) => {
                let sql = "INSERT INTO pools (repo_id, number, branch) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
                sqlx::query(sql).bind(key.repo.0).bind(key.branch).bind(branch.clone())
            }
            Change::WakeWatchingPools(repo, subject) => self
                .wake("repo_id, 'pool', number, $2 FROM pools WHERE repo_id = $4 AND watched LIKE $5 ORDER BY number", Priority::Live)
                .bind(repo.0)
                .bind(format!("%\n{}\n%", storable(subject))),
            Change::WakeEveryPool(repo) => {
                self.wake("repo_id, 'pool', number, $2 FROM pools WHERE repo_id = $4 ORDER BY number", Priority::Routine).bind(repo.0)
            }
            Change::Forward { repo, plugin, event, body } => {
                sqlx::query("INSERT INTO forwards (repo_id, plugin, guid, event, received_at, body) VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING")
                    .bind(repo.0)
                    .bind(*plugin)
                    .bind(self.delivery.unwrap_or_default().to_owned())
                    .bind(storable(event))
                    .bind(self.now)
                    .bind(BASE64_STANDARD.encode(body))
            }
            Change::WakeBases(repo, branch) => {
                let rows = "$4, 'bases', 0, $2 WHERE EXISTS (SELECT 1 FROM threads WHERE open = 1 AND repo_id = $4 AND base_branch = $5)";
                self.wake(rows, Priority::Routine).bind(repo.0).bind(storable(branch))
            }
            Change::WakeOnBase { repo, branch, tip } => self
                .wake_pulls("repo_id = $4 AND base_branch = $5 AND base_tip = $6", APPROVED_FIRST, Priority::Backfill)
                .bind(repo.0)
                .bind(branch.clone())
                .bind(tip.0.clone()),
            Change::WakeAffected(installation, login) => {
                let condition = "repo_id IN (SELECT id FROM repositories WHERE installation_id = $4) AND approved >= $5 AND LOWER(state) LIKE $6";
                let named = login.as_ref().map(|login| format!("\"{}\"", storable(login.as_str()).to_ascii_lowercase()));
                self.wake_pulls(condition, APPROVED_FIRST, Priority::Backfill)
                    .bind(installation.0)
                    .bind(i64::from(login.is_none()))
                    .bind(format!("%{}%", named.unwrap_or_default()))
            }
            Change::WakeParked(repo) => {
                self.wake("repo_id, kind, number, $2 FROM work WHERE repo_id = $4 AND parked = 1", Priority::Routine).bind(repo.0)
            }
            Change::WakeAll => self.wake_pulls("true", APPROVED_FIRST, Priority::Backfill),
        };
        query.execute(connection).await?;
        Ok(())
    }

    fn serve(&self, repo: &Repository, sighting: Sighting, since: Timestamp) -> Query<'static> {
        let sql = "INSERT INTO repositories (id, node, installation_id, name, private, active, taken_over_at, updated_at)
            VALUES ($1, $2, $3, $4, $5, 1, $6, $7)
            ON CONFLICT (id) DO UPDATE SET
                node = CASE WHEN $8 = 1 THEN excluded.node ELSE repositories.node END,
                installation_id = CASE WHEN $8 = 1 OR repositories.active = 0 THEN excluded.installation_id ELSE repositories.installation_id END,
                name = CASE WHEN $8 = 1 OR repositories.active = 0 THEN excluded.name ELSE repositories.name END,
                private = CASE WHEN $8 = 1 OR excluded.private = 1 THEN excluded.private ELSE repositories.private END,
                taken_over_at = CASE WHEN repositories.active = 1 THEN repositories.taken_over_at ELSE excluded.taken_over_at END,
                swept_to = CASE WHEN repositories.active = 1 THEN repositories.swept_to END,
                active = 1, updated_at = excluded.updated_at
            WHERE $8 = 1 OR repositories.active = 0 OR excluded.private > repositories.private";
        sqlx::query(sql)
            .bind(repo.id.0)
            .bind(storable(&repo.node.0))
            .bind(repo.installation.0)
            .bind(repo.name.to_string())
            .bind(i64::from(repo.private))
            // GitHub's times have no fractions, and a command in this very second is live.
            .bind(since.as_second() * 1000)
            .bind(self.now)
            .bind(i64::from(sighting == Sighting::Confirmed))
    }
}
