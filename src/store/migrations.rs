//! The files in `migrations/`, compiled in. `sqlx::migrate!` does the same, but its macro crate
//! would have the build compile SQLite, TLS and both drivers a second time.

use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};
use sqlx::SqlStr;
use sqlx::migrate::{Migration, MigrationType, Migrator};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/migrations");

pub(super) static MIGRATOR: LazyLock<Migrator> =
    LazyLock::new(|| Migrator::with_migrations(FILES.files().filter_map(migration).collect()));

/// From a file named like `0002_dashboard.sql`.
fn migration(file: &'static File) -> Option<Migration> {
    let (version, name) = file.path().to_str()?.strip_suffix(".sql")?.split_once('_')?;
    let (version, sql) = (version.parse().ok()?, SqlStr::from_static(file.contents_utf8()?));
    Some(Migration::new(version, name.replace('_', " ").into(), MigrationType::Simple, sql, false))
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_file_is_passed_over() {
        assert_eq!(super::MIGRATOR.iter().count(), super::FILES.entries().len());
    }
}
