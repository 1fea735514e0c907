//! Real processes against the simulated GitHub. The soak shares this with the tests.

pub mod database;
pub mod github;
pub mod http;
pub mod process;

use std::time::{Duration, Instant};

/// Only a failing test waits this long.
pub const PATIENCE: Duration = Duration::from_secs(90);
const POLL: Duration = Duration::from_millis(20);

/// Polls until `holds`.
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds().await {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        tokio::time::sleep(POLL).await;
    }
}
