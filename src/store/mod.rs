//! The database: SQLite for one process, PostgreSQL for any number. No transaction spans an HTTP
//! call.

mod announcements;
mod batches;
pub mod board;
mod changes;
mod forwards;
mod intake;
mod job;
mod migrations;
mod open;
mod pacing;
mod pools;
mod queue;
mod repositories;
mod runs;
#[cfg(test)]
mod tests;
mod threads;
mod upkeep;
mod writer;

use std::sync::Arc;

use jiff::Timestamp;
use sqlx::AnyPool;

pub use batches::StoredPool;
pub use changes::{Change, Sighting};
pub use job::{Job, Priority};
pub use open::Durability;
pub use pacing::Rate;
pub use queue::{Claim, Ending, Lease, QueuedWork};
pub use repositories::{KnownRepository, OwnConfig};
pub use threads::{BaseInUse, Decided, StoredThread};
pub use upkeep::Moment;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("database: {0}")]
    Database(#[from] sqlx::Error),
    #[error("database: a stored document cannot be read: {0}")]
    Document(#[from] serde_json::Error),
    #[error("another worker has taken this work over")]
    LeaseLost,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone)]
pub struct Store {
    writer: writer::Writer,
    reader: AnyPool,
    dialect: Dialect,
    intake: Arc<intake::Intake>,
}

impl Dialect {
    /// The database's clock in milliseconds, which all replicas share.
    fn now(self) -> &'static str {
        match self {
            Self::Sqlite => "CAST(unixepoch('subsec') * 1000 AS BIGINT)",
            Self::Postgres => "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
        }
    }
}

fn millis(at: Timestamp) -> i64 {
    at.as_millisecond()
}

fn timestamp(millis: i64) -> Timestamp {
    Timestamp::from_millisecond(millis).unwrap_or_default()
}

/// PostgreSQL refuses a NUL in text.
fn storable(text: &str) -> String {
    text.replace('\0', "\u{fffd}")
}
