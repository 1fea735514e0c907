//! What starts a job, and how long it may take. These keys are Bowsprit's own.

use std::time::Duration;

use serde::Deserialize;

use super::values::{GoDuration, check_http_url};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_hours(2);
const DEFAULT_EVENT_TYPE: &str = "bowsprit-presubmit";
/// GitHub's limit.
const MAX_EVENT_TYPE_CHARS: usize = 100;
const ONE_KIND: &str =
    "set exactly one of `repository_dispatch`, `workflow`, `http`, `prow_comment` and `prowjob`";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "RunnerEntry")]
pub enum Runner {
    RepositoryDispatch {
        event_type: String,
    },
    /// `file` is a bare name in `.github/workflows`. Without `git_ref`, the default branch's copy runs.
    Workflow {
        file: String,
        git_ref: Option<String>,
    },
    /// A signed POST.
    Http {
        url: String,
    },
    /// Prow's own `trigger` starts the job, and the bot asks it for a rerun with a comment.
    ProwComment,
    /// An object for Prow's controller. If `clusters` lists any aliases, it lists them all.
    ProwJob {
        clusters: Vec<String>,
    },
}

impl Runner {
    /// A workflow that listens for presubmits must not take these for its own.
    pub(super) fn for_postsubmits() -> Self {
        Self::RepositoryDispatch { event_type: "bowsprit-postsubmit".into() }
    }

    pub fn is_prow(&self) -> bool {
        matches!(self, Self::ProwComment | Self::ProwJob { .. })
    }
}

impl Default for Runner {
    fn default() -> Self {
        Self::RepositoryDispatch { event_type: DEFAULT_EVENT_TYPE.into() }
    }
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct RunnerEntry {
    repository_dispatch: Option<String>,
    workflow: Option<String>,
    #[serde(rename = "ref")]
    git_ref: Option<String>,
    // The schema is of a repository's file, which may not name a URL.
    #[cfg_attr(test, schemars(skip))]
    http: Option<String>,
    #[serde(default)]
    prow_comment: bool,
    #[cfg_attr(test, schemars(skip))]
    prowjob: Option<ProwJobEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ProwJobEntry {
    clusters: Vec<String>,
}

impl TryFrom<RunnerEntry> for Runner {
    type Error = String;

    fn try_from(entry: RunnerEntry) -> Result<Self, String> {
        if entry.git_ref.is_some() && entry.workflow.is_none() {
            return Err("`ref` goes with `workflow`".into());
        }
        let prow = match (entry.prow_comment, entry.prowjob) {
            (true, Some(_)) => return Err(ONE_KIND.into()),
            (true, None) => Some(Self::ProwComment),
            (false, entry) => entry.map(|ProwJobEntry { clusters }| Self::ProwJob { clusters }),
        };
        match (entry.repository_dispatch, entry.workflow, entry.http, prow) {
            (None, None, None, Some(prow)) => Ok(prow),
            (Some(event_type), None, None, None) => {
                if !(1..=MAX_EVENT_TYPE_CHARS).contains(&event_type.chars().count()) {
                    return Err(format!(
                        "an event type has 1 to {MAX_EVENT_TYPE_CHARS} characters"
                    ));
                }
                Ok(Self::RepositoryDispatch { event_type })
            }
            (None, Some(path), None, None) => {
                let file = path.strip_prefix(".github/workflows/").unwrap_or(&path);
                if file.contains('/') || !(file.ends_with(".yml") || file.ends_with(".yaml")) {
                    return Err(format!(
                        "{path:?} is not a .yml or .yaml file in .github/workflows"
                    ));
                }
                Ok(Self::Workflow { file: file.into(), git_ref: entry.git_ref })
            }
            (None, None, Some(url), None) => {
                check_http_url("http", &url).map(|()| Self::Http { url })
            }
            _ => Err(ONE_KIND.into()),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "GoDuration")]
pub struct Timeout(pub Duration);

impl TryFrom<GoDuration> for Timeout {
    type Error = &'static str;

    fn try_from(GoDuration(duration): GoDuration) -> Result<Self, Self::Error> {
        if duration.is_zero() { Err("must be more than zero") } else { Ok(Self(duration)) }
    }
}

/// What jobs get that do not say.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct RunnerDefaults {
    pub runner: Option<Runner>,
    pub timeout: Option<Timeout>,
}
