//! Commits deliveries. Those that arrive during one commit share the next, and its one flush to disk.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use sqlx::{Connection, Executor};
use tokio::sync::oneshot;

use super::changes::Writing;
use super::{Change, Error, Result, Store, millis};

/// Keeps the wait of the last in line, and of the workers, short.
const MAX_BATCH: usize = 64;
/// A connection that has gone silent must not stop all later deliveries.
const COMMIT_TIMEOUT: Duration = Duration::from_secs(8);

struct Delivery {
    guid: String,
    changes: Vec<Change>,
    now: Timestamp,
    answer: oneshot::Sender<Result<bool>>,
}

#[derive(Default)]
pub(super) struct Intake {
    line: Mutex<Line>,
    /// SQLite flushes a commit only when told to.
    asks_for_flush: bool,
}

#[derive(Default)]
struct Line {
    waiting: Vec<Delivery>,
    is_served: bool,
}

impl Intake {
    pub fn new(asks_for_flush: bool) -> Self {
        Self { line: Mutex::default(), asks_for_flush }
    }

    fn line(&self) -> MutexGuard<'_, Line> {
        self.line.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Nothing once the line is empty, which also ends its service.
    fn next_batch(&self) -> Option<Vec<Delivery>> {
        let mut line = self.line();
        // Their senders have been told that we failed.
        line.waiting.retain(|delivery| !delivery.answer.is_closed());
        let size = line.waiting.len().min(MAX_BATCH);
        line.is_served = size > 0;
        line.is_served.then(|| line.waiting.drain(..size).collect())
    }
}

impl Store {
    /// Commits a delivery with all that follows from it. False if it had been accepted before.
    pub async fn accept(&self, guid: &str, changes: &[Change], now: Timestamp) -> Result<bool> {
        let (answer, answered) = oneshot::channel();
        {
            let mut line = self.intake.line();
            line.waiting.push(Delivery {
                guid: guid.to_owned(),
                changes: changes.to_vec(),
                now,
                answer,
            });
            if !std::mem::replace(&mut line.is_served, true) {
                // A task of its own, as a caller that gives up must not take the others with it.
                tokio::spawn(self.clone().serve_line());
            }
        }
        answered.await.unwrap_or(Err(Error::Database(sqlx::Error::WorkerCrashed)))
    }

    async fn serve_line(self) {
        while let Some(batch) = self.intake.next_batch() {
            let committed =
                if batch.len() > 1 { self.commit_in_time(&batch).await.ok() } else { None };
            for (index, delivery) in batch.into_iter().enumerate() {
                let outcome = match &committed {
                    Some(are_new) => Ok(are_new[index]),
                    None if delivery.answer.is_closed() => continue,
                    // Alone, so that one delivery's fault, or a deadlock between replicas, fails no other.
                    None => self
                        .commit_in_time(std::slice::from_ref(&delivery))
                        .await
                        .map(|are_new| are_new[0]),
                };
                let _ = delivery.answer.send(outcome);
            }
        }
    }

    async fn commit_in_time(&self, batch: &[Delivery]) -> Result<Vec<bool>> {
        let commit = tokio::time::timeout(COMMIT_TIMEOUT, self.commit_batch(batch));
        commit.await.unwrap_or(Err(Error::Database(sqlx::Error::PoolTimedOut)))
    }

    async fn commit_batch(&self, batch: &[Delivery]) -> Result<Vec<bool>> {
        let mut connection = self.writer.hold().await?;
        if self.intake.asks_for_flush {
            connection.execute("PRAGMA synchronous = FULL").await?;
        }
        let mut transaction = connection.begin().await?;
        let (mut are_new, mut served) = (Vec::new(), Vec::new());
        for Delivery { guid, changes, now, .. } in batch {
            let insert = sqlx::query(
                "INSERT INTO deliveries (guid, received_at) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            );
            let inserted = insert.bind(guid).bind(millis(*now)).execute(&mut *transaction).await?;
            let is_new = inserted.rows_affected() == 1;
            let writing = Writing { now: millis(*now), delivery: Some(guid) };
            for change in changes {
                match change {
                    _ if !is_new => writing.revive(&mut transaction, change).await?,
                    // Nearly every delivery names its repository, and the same as the one before.
                    Change::Serve { repo, sighting, .. } if served.contains(&(repo, sighting)) => {}
                    _ => {
                        match change {
                            Change::Serve { repo, sighting, .. } => served.push((repo, sighting)),
                            Change::Retire(_) | Change::RetireInstallation(_) => served.clear(),
                            _ => {}
                        }
                        writing.write(&mut transaction, change).await?;
                    }
                }
            }
            are_new.push(is_new);
        }
        transaction.commit().await?;
        if self.intake.asks_for_flush {
            connection.execute("PRAGMA synchronous = NORMAL").await?;
        }
        Ok(are_new)
    }
}
