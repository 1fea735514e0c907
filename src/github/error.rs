use jiff::Timestamp;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("GitHub's rate limit holds until {until}")]
    Limited { until: Timestamp },
    /// No usable answer. A write may or may not have taken effect.
    #[error("{request}: {cause}")]
    Unclear { request: String, cause: String },
    /// GitHub gave up on a query. An outage can look the same.
    #[error("{request}: {cause}")]
    TooHeavy { request: String, cause: String },
    #[error("{request}: GitHub answered {status}: {message}")]
    Refused { request: String, status: u16, message: String },
    /// The App is no longer installed there, or the repository has moved.
    #[error("{request}: the App cannot reach this repository: {cause}")]
    Unreachable { request: String, cause: String },
    #[error("the lease on this work ran out before a write")]
    Fenced,
    #[error("nothing is written in shadow mode")]
    Shadowed,
}

impl Error {
    pub fn unclear(request: &str, cause: impl ToString) -> Self {
        Self::Unclear { request: request.to_owned(), cause: cause.to_string() }
    }

    pub fn is_refusal(&self, statuses: &[u16]) -> bool {
        matches!(self, Self::Refused { status, .. } if statuses.contains(status))
    }
}

/// Takes these refusals as an answer: there is no such thing.
pub fn none_if<T>(result: Result<T>, statuses: &[u16]) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_refusal(statuses) => Ok(None),
        other => other.map(Some),
    }
}
