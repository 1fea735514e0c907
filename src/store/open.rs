//! Connecting, and bringing the schema up to date.

use std::sync::Arc;

use anyhow::{Context, bail};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{MigrateError, Migrator};
use sqlx::{AnyPool, Executor};

use super::intake::Intake;
use super::migrations::MIGRATOR;
use super::writer::{ACQUIRE_TIMEOUT, Writer};
use super::{Dialect, Store};

const POSTGRES_CONNECTIONS: u32 = 10;
const SQLITE_READERS: u32 = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Durability {
    /// An accepted delivery survives a power cut. On SQLite, work done since the last one may not,
    /// and is then done again.
    Durable,
    /// For a SQLite database that is thrown away afterwards.
    Scratch,
}

impl Store {
    /// Creates a SQLite file that is missing.
    pub async fn open(url: &str, durability: Durability) -> anyhow::Result<Self> {
        let store = Self::connect(url, "rwc", durability).await?;
        store.migrate(&MIGRATOR).await?;
        Ok(store)
    }

    /// For commands that look after a running service's database: it creates and migrates nothing.
    pub async fn open_existing(url: &str) -> anyhow::Result<Self> {
        let store = Self::connect(url, "rw", Durability::Durable).await?;
        let applied: Option<i64> = sqlx::query_scalar("SELECT MAX(version) FROM _sqlx_migrations")
            .fetch_one(&store.reader)
            .await
            .with_context(|| format!("{} is not a Bowsprit database", shown(url)))?;
        match applied.filter(|applied| !MIGRATOR.version_exists(*applied)) {
            Some(version) => bail!(too_new(version)),
            None => Ok(store),
        }
    }

    pub(super) async fn connect(
        url: &str,
        sqlite_mode: &str,
        durability: Durability,
    ) -> anyhow::Result<Self> {
        sqlx::any::install_default_drivers();
        let connected = match url.split_once(':') {
            Some(("sqlite", _)) if url.contains(":memory:") || url.contains("mode=memory") => {
                bail!(
                    "an in-memory database would lose commands; name a file, as in sqlite:bowsprit.db"
                )
            }
            Some(("sqlite", _)) => sqlite(url, sqlite_mode, durability).await,
            Some(("postgres" | "postgresql", _)) => postgres(url).await,
            _ => bail!("the database URL must start with sqlite: or postgres://"),
        };
        connected.with_context(|| format!("cannot open the database {}", shown(url)))
    }

    pub(super) async fn migrate(&self, migrator: &Migrator) -> anyhow::Result<()> {
        match migrator.run(&mut *self.writer.hold().await?).await {
            Err(MigrateError::VersionMissing(version)) => bail!(too_new(version)),
            other => other.context("cannot migrate the database"),
        }
    }

    pub async fn close(&self) {
        self.reader.close().await;
        self.writer.close().await;
    }
}

fn too_new(version: i64) -> String {
    format!(
        "the database has format {version}, written by a newer release of Bowsprit; upgrade, or restore a backup from before"
    )
}

/// Without its credentials.
fn shown(url: &str) -> String {
    let url = url.split('?').next().unwrap_or_default();
    match url.split_once("://").zip(url.rsplit_once('@')) {
        Some(((scheme, _), (_, place))) => format!("{scheme}://{place}"),
        None if url.starts_with("sqlite")
            || url::Url::parse(url).is_ok_and(|url| url.password().is_none()) =>
        {
            url.to_owned()
        }
        None => "at the URL given".to_owned(),
    }
}

async fn pool(url: &str, connections: u32, setup: &'static str) -> sqlx::Result<AnyPool> {
    AnyPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(ACQUIRE_TIMEOUT)
        .test_before_acquire(!url.starts_with("sqlite"))
        .after_connect(move |connection, _| {
            Box::pin(async move { connection.execute(setup).await.map(drop) })
        })
        .connect(url)
        .await
}

async fn sqlite(url: &str, mode: &str, durability: Durability) -> sqlx::Result<Store> {
    let url = match (url.contains("mode="), url.contains('?')) {
        (true, _) => url.to_owned(),
        (false, true) => format!("{url}&mode={mode}"),
        (false, false) => format!("{url}?mode={mode}"),
    };
    let setup = match durability {
        // Each checkpoint stops the writer to flush twice, and mostly copies the same few pages.
        Durability::Durable => "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000",
        Durability::Scratch => "PRAGMA synchronous = OFF",
    };
    probe(&url).await?;
    let writer = pool(&url, 1, setup).await?;
    // The mode is kept in the file, and a file opened for upkeep may turn out not to be ours.
    if mode == "rwc" {
        writer.execute("PRAGMA journal_mode = WAL").await?;
    }
    // Each write empties a reader's cache, so a large one would only take up memory.
    let setup = "PRAGMA query_only = ON; PRAGMA cache_size = -500";
    let reader = pool(&url, SQLITE_READERS, setup).await?;
    Ok(Store {
        writer: Writer::alone(writer).await?,
        reader,
        dialect: Dialect::Sqlite,
        intake: Arc::new(Intake::new(durability == Durability::Durable)),
    })
}

async fn postgres(url: &str) -> sqlx::Result<Store> {
    // A replica that freezes inside a transaction must not keep its row locks.
    let setup = "SET idle_in_transaction_session_timeout = '5s'; SET client_min_messages = warning";
    probe(url).await?;
    let pool = pool(url, POSTGRES_CONNECTIONS, setup).await?;
    Ok(Store {
        writer: Writer::pooled(pool.clone()),
        reader: pool,
        dialect: Dialect::Postgres,
        intake: Arc::default(),
    })
}

/// A pool retries in silence and then reports a timeout. A lone connection reports the cause.
async fn probe(url: &str) -> sqlx::Result<()> {
    use sqlx::Connection;
    let mut connection = sqlx::AnyConnection::connect(url).await?;
    connection
        .execute(if url.starts_with("sqlite") { "PRAGMA schema_version" } else { "SELECT 1" })
        .await?;
    connection.close().await
}
