//! An empty database that is removed afterwards. The store's own tests share this.

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tempfile::TempDir;

pub struct Database {
    pub url: String,
    pub folder: TempDir,
    /// On PostgreSQL.
    schema: Option<String>,
}

impl Database {
    pub fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let url = format!("sqlite:{}", folder.path().join("bowsprit.db").display());
        Self { url, folder, schema: None }
    }

    /// A new schema in the database at `server`.
    pub async fn postgres(server: &str) -> Self {
        let schema = format!("bowsprit_test_{:016x}", fastrand::u64(..));
        execute(server, format!("CREATE SCHEMA {schema}")).await;
        let separator = if server.contains('?') { '&' } else { '?' };
        let url = format!("{server}{separator}options=-c%20search_path%3D{schema}");
        Self { url, folder: tempfile::tempdir().unwrap(), schema: Some(schema) }
    }

    /// SQLite, and PostgreSQL too when `BOWSPRIT_TEST_POSTGRES_URL` is set.
    pub async fn each() -> Vec<Self> {
        let mut databases = vec![Self::sqlite()];
        if let Ok(server) = std::env::var("BOWSPRIT_TEST_POSTGRES_URL") {
            databases.push(Self::postgres(&server).await);
        }
        databases
    }

    pub fn is_postgres(&self) -> bool {
        self.schema.is_some()
    }

    pub async fn connect(&self) -> AnyConnection {
        connect(&self.url).await
    }

    pub async fn execute(&self, sql: &str) {
        execute(&self.url, sql.to_owned()).await;
    }

    pub async fn rows(&self, table: &str) -> i64 {
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT COUNT(*) FROM {table}")));
        let mut connection = self.connect().await;
        let rows = count.fetch_one(&mut connection).await.unwrap();
        connection.close().await.unwrap();
        rows
    }
}

async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    AnyConnection::connect(url).await.expect("the test database answers")
}

async fn execute(url: &str, sql: String) {
    let mut connection = connect(url).await;
    connection.execute(AssertSqlSafe(sql)).await.unwrap();
    connection.close().await.unwrap();
}

impl Drop for Database {
    fn drop(&mut self) {
        // A failed test leaves its schema to be looked at.
        let Some(schema) = self.schema.take().filter(|_| !std::thread::panicking()) else { return };
        let remove = execute(&self.url, format!("DROP SCHEMA {schema} CASCADE"));
        // A runtime cannot be entered from inside another.
        std::thread::scope(|scope| {
            scope.spawn(|| tokio::runtime::Runtime::new().unwrap().block_on(remove));
        });
    }
}
