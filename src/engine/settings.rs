//! The engine's pace and patience.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use jiff::SignedDuration;

use crate::domain::Login;
use crate::store::Rate;

/// Longer than any window in which GitHub redelivers.
pub const KEEP_DELIVERIES: SignedDuration = SignedDuration::from_hours(8 * 24);
pub const KEEP_CLOSED_THREADS: SignedDuration = SignedDuration::from_hours(90 * 24);

/// A stranger can draw a burst of replies, but not the hour's budget.
pub const REPLIES_PER_USER: Rate = Rate { per_hour: NonZeroU32::new(20).unwrap(), burst: 30 };

/// With the default rate this stays within GitHub's 80 a minute and 500 an hour.
const COMMENT_BURST: u32 = 60;

#[derive(Clone, Debug)]
pub struct Settings {
    /// Without one, a sweep runs only when asked for.
    pub sweep_interval: Option<SignedDuration>,
    pub lease: Duration,
    /// Per installation. 0 turns pacing off.
    pub comments_per_hour: u32,
    pub previous_bots: Vec<Login>,
    /// In every repository, whatever the config says.
    pub shadow: bool,
    /// For Prow's cluster. Without one, the service account of our own pod is used.
    pub kubeconfig: Option<PathBuf>,
    /// Takes the place of every address in the config, so that a simulation calls nothing real.
    pub sink: Option<String>,
}

impl Settings {
    pub const DEFAULT_COMMENTS_PER_HOUR: u32 = 440;

    pub(super) fn comment_rate(&self) -> Option<Rate> {
        NonZeroU32::new(self.comments_per_hour)
            .map(|per_hour| Rate { per_hour, burst: COMMENT_BURST })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            sweep_interval: None,
            lease: Duration::from_secs(30),
            comments_per_hour: Self::DEFAULT_COMMENTS_PER_HOUR,
            previous_bots: Vec::new(),
            shadow: false,
            kubeconfig: None,
            sink: None,
        }
    }
}
