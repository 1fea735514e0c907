//! Time, injected so that replay and tests never sleep.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};

#[derive(Clone, Debug)]
pub enum Clock {
    System,
    /// Milliseconds since the epoch. Clones share one time.
    Manual(Arc<AtomicI64>),
}

impl Clock {
    pub fn manual(start: Timestamp) -> Self {
        Self::Manual(Arc::new(AtomicI64::new(start.as_millisecond())))
    }

    pub fn now(&self) -> Timestamp {
        match self {
            Self::System => Timestamp::now(),
            Self::Manual(millis) => {
                Timestamp::from_millisecond(millis.load(Ordering::SeqCst)).unwrap_or(Timestamp::MAX)
            }
        }
    }

    /// Moves a manual clock forward. The system clock moves by itself.
    pub fn advance(&self, by: SignedDuration) {
        self.advance_to(self.now() + by);
    }

    pub fn advance_to(&self, moment: Timestamp) {
        if let Self::Manual(millis) = self {
            millis.fetch_max(moment.as_millisecond(), Ordering::SeqCst);
        }
    }
}
