//! Whether the database can be used, and whether work is stuck in it.

use std::path::Path;

use super::Finding;
use crate::store::Store;
use crate::terminal::count;

const CHECK: &str = "database";

pub async fn examine(url: &str) -> Finding {
    if let Some(file) = file_yet_to_be_made(url) {
        return Finding::warning(
            CHECK,
            format!("{file} does not exist yet"),
            "`bowsprit serve` creates it. If that has run, give this the same --database-url.",
        );
    }
    match parked_work(url).await {
        Ok(parked) if parked.is_empty() => Finding::ok(CHECK, "it is usable, and no work is stuck"),
        Ok(parked) => Finding::problem(
            CHECK,
            format!("{} parked: {}", count(parked.len(), "job is", "jobs are"), parked[0]),
            "`bowsprit queue list` shows each cause. Mend it, and run `bowsprit queue retry`.",
        ),
        Err(error) => Finding::problem(
            CHECK,
            match error.source() {
                Some(_) => format!("{error}: {}", error.root_cause()),
                None => error.to_string(),
            },
            "Check --database-url. An empty database gets its tables when `bowsprit serve` starts.",
        ),
    }
}

/// The SQLite file that `url` names, if only its directory exists.
pub fn file_yet_to_be_made(url: &str) -> Option<String> {
    sqlite_file(url).filter(|file| is_yet_to_be_made(Path::new(file)))
}

fn sqlite_file(url: &str) -> Option<String> {
    let path = url.strip_prefix("sqlite:")?.trim_start_matches("//").split('?').next()?;
    let path = percent_encoding::percent_decode_str(path).decode_utf8().ok()?;
    (!path.contains(":memory:")).then(|| path.into_owned())
}

fn is_yet_to_be_made(file: &Path) -> bool {
    let has_folder = file.parent().is_some_and(|it| it.as_os_str().is_empty() || it.is_dir());
    has_folder && file.try_exists().is_ok_and(|exists| !exists)
}

/// The last error of each.
async fn parked_work(url: &str) -> anyhow::Result<Vec<String>> {
    let store = Store::open_existing(url).await?;
    store.ping().await?;
    let queue = store.queue().await?;
    store.close().await;
    let parked = queue.into_iter().filter(|work| work.due_at.is_none());
    Ok(parked.map(|work| work.last_error.unwrap_or_default()).collect())
}
