//! How an override is written into a status's description, which is all that a status can carry.

use super::jobs::{ANY_BASE_MARKER, base_in, with_base};
use crate::domain::{CommitStatus, Login, Sha, StatusState};

const OVERRIDDEN_BY: &str = "Overridden by ";
const CANCELLED: &str = "Override cancelled";

pub struct OverrideMark {
    pub by: Login,
    pub sticky: bool,
    pub base: Option<Sha>,
}

impl OverrideMark {
    pub fn on(status: &CommitStatus) -> Option<Self> {
        let text = status.description.strip_prefix(OVERRIDDEN_BY)?;
        (status.state == StatusState::Success).then(|| Self {
            by: Login::new(text.split(['.', ' ']).next().unwrap_or_default()),
            sticky: text.contains(ANY_BASE_MARKER),
            base: base_in(text).map(|base| Sha(base.to_owned())),
        })
    }

    pub fn is_cancelled_on(status: &CommitStatus) -> bool {
        status.description.starts_with(CANCELLED)
    }

    pub fn summary(&self) -> String {
        match self.sticky {
            true => format!("{OVERRIDDEN_BY}{}. {ANY_BASE_MARKER}", self.by),
            false => format!("{OVERRIDDEN_BY}{}.", self.by),
        }
    }

    pub fn description(&self) -> String {
        self.base.as_ref().map_or_else(|| self.summary(), |base| with_base(&self.summary(), base))
    }

    /// `how` completes "Override cancelled".
    pub fn cancellation(how: &str) -> String {
        format!("{CANCELLED}{how}.")
    }
}
