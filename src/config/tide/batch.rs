//! `tide.batch`: testing several pull requests together.

use std::time::Duration;

use serde::Deserialize;
use serde::de::Error;

use crate::config::runner::Timeout;

/// Every member is named in a runner's payload, and may be a parent of the batch's commit.
const LARGEST_BATCH: usize = 100;
const MOST_AT_ONCE: usize = 20;
/// GitHub's own limit for a job on its runners.
const WORKFLOW_TIMEOUT: Duration = Duration::from_hours(6);

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Batch {
    /// How many batches are tested at once, from 1 to 20. The default is 4.
    #[serde(deserialize_with = "at_once")]
    pub parallel: usize,
    /// How many more times a pull request must fail before it is thrown out. The default is 1.
    pub retries: u32,
    /// Put each batch on a branch, so that GitHub Actions tests it.
    pub test_branch: bool,
    /// Let pull requests from forks onto test branches, where their code runs with secrets.
    pub forks: bool,
    /// Workflows that must pass on a pull request, but need not run on a batch.
    pub ignored_workflows: Vec<String>,
    /// How long a batch's workflows may take. The default is 6h.
    timeout: Option<Timeout>,
    #[serde(skip)]
    pub size_limit: usize,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            parallel: 4,
            retries: 1,
            test_branch: false,
            forks: false,
            ignored_workflows: Vec::new(),
            timeout: None,
            size_limit: LARGEST_BATCH,
        }
    }
}

impl Batch {
    pub fn workflow_timeout(&self) -> Duration {
        self.timeout.map_or(WORKFLOW_TIMEOUT, |timeout| timeout.0)
    }

    /// `batch_size_limit` is Tide's: 0 is no limit, and less than that turns batches off.
    pub(super) fn limited_to(&self, size_limit: i64) -> Option<Self> {
        let size_limit = match usize::try_from(size_limit).ok()? {
            0 => LARGEST_BATCH,
            limit => limit.min(LARGEST_BATCH),
        };
        Some(Self { size_limit, ..self.clone() })
    }
}

fn at_once<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<usize, D::Error> {
    let count = Some(usize::deserialize(deserializer)?);
    count
        .filter(|count| (1..=MOST_AT_ONCE).contains(count))
        .ok_or_else(|| D::Error::custom(format!("must be from 1 to {MOST_AT_ONCE}")))
}

/// A bare `batch:` is meant to turn batches on.
pub(super) fn even_if_empty<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Batch>, D::Error> {
    crate::yaml::null_as_default(deserializer).map(Some)
}
