//! When idle threads go stale, then rotten, and are closed. These keys are Bowsprit's own.

use std::num::{NonZeroU16, NonZeroU32};

use jiff::SignedDuration;
use serde::Deserialize;

use crate::domain::{Label, ThreadOutline};

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgeingOptions {
    pub days_until_stale: NonZeroU16,
    pub days_until_rotten: NonZeroU16,
    pub days_until_closed: NonZeroU16,
    /// Otherwise a rotten thread stays so.
    pub close: bool,
    issues: bool,
    prs: bool,
    /// Besides `lifecycle/frozen`.
    exempt_labels: Vec<Label>,
    exempt_milestones: bool,
    exempt_assigned: bool,
    /// Steps in one installation.
    pub per_hour: NonZeroU32,
    pub dry_run: bool,
}

impl Default for AgeingOptions {
    fn default() -> Self {
        const MONTH: NonZeroU16 = NonZeroU16::new(30).unwrap();
        Self {
            days_until_stale: const { NonZeroU16::new(90).unwrap() },
            days_until_rotten: MONTH,
            days_until_closed: MONTH,
            close: true,
            issues: true,
            prs: true,
            exempt_labels: Vec::new(),
            exempt_milestones: false,
            exempt_assigned: false,
            per_hour: const { NonZeroU32::new(20).unwrap() },
            dry_run: false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Age {
    Stale,
    Rotten,
    Closed,
}

impl Age {
    pub fn name(self) -> &'static str {
        match self {
            Self::Stale => "stale",
            Self::Rotten => "rotten",
            Self::Closed => "closed",
        }
    }

    pub fn label(self) -> Label {
        Label::new(&format!("lifecycle/{}", self.name()))
    }
}

impl AgeingOptions {
    /// On wherever an entry applies.
    pub const PLUGIN: &str = "ageing";

    pub fn days_until(&self, age: Age) -> u16 {
        match age {
            Age::Stale => self.days_until_stale.get(),
            Age::Rotten => self.days_until_rotten.get(),
            Age::Closed => self.days_until_closed.get(),
        }
    }

    /// No thread that has been idle for less takes a step.
    pub fn shortest_wait(&self) -> SignedDuration {
        let waits = [Age::Stale, Age::Rotten, Age::Closed].map(|age| self.wait_until(age));
        waits.into_iter().min().unwrap_or_default()
    }

    fn wait_until(&self, age: Age) -> SignedDuration {
        SignedDuration::from_hours(24 * i64::from(self.days_until(age)))
    }

    /// The step that is due for an open thread. Each step is activity, so none is skipped.
    pub fn step(&self, thread: &ThreadOutline, idle_for: SignedDuration) -> Option<Age> {
        let has = |label: &Label| thread.labels.contains(label);
        let is_exempt = !(if thread.is_pull { self.prs } else { self.issues })
            || has(&Label::new("lifecycle/frozen"))
            || self.exempt_labels.iter().any(has)
            || self.exempt_milestones && thread.has_milestone
            || self.exempt_assigned && thread.is_assigned;
        let next = match (has(&Age::Rotten.label()), has(&Age::Stale.label())) {
            (true, _) => self.close.then_some(Age::Closed)?,
            (_, true) => Age::Rotten,
            _ => Age::Stale,
        };
        (!is_exempt && idle_for >= self.wait_until(next)).then_some(next)
    }
}
