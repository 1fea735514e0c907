//! The connections that write.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::time::Duration;

use sqlx::pool::PoolConnection;
use sqlx::{Any, AnyConnection, AnyPool};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

/// Well inside the 10 seconds that GitHub gives a webhook.
pub const ACQUIRE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Writer {
    pool: AnyPool,
    /// SQLite's only one, so that writers queue here instead of failing as busy. It stays out of
    /// the pool, which would check it after each use while everybody else waits.
    kept: Option<Arc<Mutex<Option<PoolConnection<Any>>>>>,
}

pub enum Held<'a> {
    Kept(MappedMutexGuard<'a, PoolConnection<Any>>),
    Pooled(Box<PoolConnection<Any>>),
}

impl Writer {
    pub fn pooled(pool: AnyPool) -> Self {
        Self { pool, kept: None }
    }

    pub async fn alone(pool: AnyPool) -> sqlx::Result<Self> {
        let kept = Some(Arc::new(Mutex::new(Some(pool.acquire().await?))));
        Ok(Self { pool, kept })
    }

    pub async fn hold(&self) -> sqlx::Result<Held<'_>> {
        let Some(kept) = &self.kept else {
            return Ok(Held::Pooled(Box::new(self.pool.acquire().await?)));
        };
        let turn = tokio::time::timeout(ACQUIRE_TIMEOUT, kept.lock()).await;
        let guard = turn.map_err(|_| sqlx::Error::PoolTimedOut)?;
        MutexGuard::try_map(guard, Option::as_mut)
            .map(Held::Kept)
            .map_err(|_| sqlx::Error::PoolClosed)
    }

    pub async fn close(&self) {
        if let Some(kept) = &self.kept {
            kept.lock().await.take();
        }
        self.pool.close().await;
    }
}

impl Deref for Held<'_> {
    type Target = AnyConnection;

    fn deref(&self) -> &AnyConnection {
        match self {
            Self::Kept(connection) => connection,
            Self::Pooled(connection) => connection,
        }
    }
}

impl DerefMut for Held<'_> {
    fn deref_mut(&mut self) -> &mut AnyConnection {
        match self {
            Self::Kept(connection) => connection,
            Self::Pooled(connection) => connection,
        }
    }
}
