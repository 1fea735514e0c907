//! Options of the plugins that sort, greet and route.

use std::sync::LazyLock;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::json;

use super::scope::ScopeMap;
use super::section::Section;
use super::values::{positive, unless_empty, unless_zero};
use super::{GoTemplate, Pattern};
use crate::domain::Login;

/// The fewest changed lines that earn each label. Fewer than `s` is `size/XS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "SizeEntry")]
pub struct SizeOptions {
    pub s: u64,
    pub m: u64,
    pub l: u64,
    pub xl: u64,
    pub xxl: u64,
}

impl Default for SizeOptions {
    fn default() -> Self {
        Self { s: 10, m: 30, l: 100, xl: 500, xxl: 1000 }
    }
}

/// As in Prow, zero stands for the default.
#[derive(Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
struct SizeEntry {
    s: u64,
    m: u64,
    l: u64,
    xl: u64,
    xxl: u64,
}

impl TryFrom<SizeEntry> for SizeOptions {
    type Error = String;

    fn try_from(entry: SizeEntry) -> Result<Self, String> {
        let default = Self::default();
        let or = |given, default| if given == 0 { default } else { given };
        let (s, m, l) = (or(entry.s, default.s), or(entry.m, default.m), or(entry.l, default.l));
        let (xl, xxl) = (or(entry.xl, default.xl), or(entry.xxl, default.xxl));
        if [s, m, l, xl, xxl].is_sorted() {
            Ok(Self { s, m, l, xl, xxl })
        } else {
            Err(format!("sizes must not decrease, but are s {s}, m {m}, l {l}, xl {xl}, xxl {xxl}"))
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MilestoneTeam {
    /// Of a team in the repository's organisation.
    pub slug: String,
    /// What a refusal calls the team.
    pub friendly_name: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct MilestoneEntry {
    #[serde(deserialize_with = "unless_empty")]
    maintainers_team: Option<String>,
    #[serde(deserialize_with = "unless_empty")]
    maintainers_friendly_name: Option<String>,
}

impl Section for MilestoneEntry {
    const UNREAD: &'static str = "maintainers_id";
}

impl MilestoneEntry {
    pub fn team(&self) -> Option<MilestoneTeam> {
        let slug = self.maintainers_team.clone()?;
        Some(MilestoneTeam { slug, friendly_name: self.maintainers_friendly_name.clone() })
    }
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct RetitleOptions {
    pub allow_closed_issues: bool,
}

/// What the notices of `/help` and `/good-first-issue` cite.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct HelpOptions {
    #[serde(rename = "help_guidelines_url", deserialize_with = "unless_empty")]
    pub guidelines_url: Option<String>,
    #[serde(rename = "help_guidelines_summary", deserialize_with = "unless_empty")]
    pub guidelines_summary: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WelcomeOptions {
    /// Over `.Org`, `.Repo`, `.AuthorLogin` and `.AuthorName`. Replaces the built-in greeting.
    #[serde(default, deserialize_with = "greeting")]
    pub message_template: Option<GoTemplate>,
    /// Greets every person's every pull request.
    #[serde(default)]
    pub always_post: bool,
}

/// A trial run finds a misspelt field before a newcomer does.
fn greeting<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<GoTemplate>, D::Error> {
    let template: Option<GoTemplate> = unless_empty(deserializer)?;
    if let Some(template) = &template {
        let sample = json!({ "Org": "o", "Repo": "r", "AuthorLogin": "a", "AuthorName": "A" });
        template.render(&sample, &str::to_owned).map_err(D::Error::custom)?;
    }
    Ok(template)
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct BlunderbussOptions {
    /// At least 1.
    #[cfg_attr(test, schemars(range(min = 1)))]
    #[serde(deserialize_with = "positive")]
    pub request_count: usize,
    /// No cap if unset, or written as 0.
    #[serde(deserialize_with = "unless_zero")]
    pub max_request_count: Option<usize>,
    pub exclude_approvers: bool,
    /// Skips people whose GitHub status says they are busy.
    pub use_status_availability: bool,
    pub ignore_drafts: bool,
    pub ignore_authors: Vec<Login>,
    /// Reviews are requested on this status, instead of on opening.
    pub wait_for_status: Option<AwaitedStatus>,
}

impl Default for BlunderbussOptions {
    fn default() -> Self {
        Self {
            request_count: 2,
            max_request_count: None,
            exclude_approvers: false,
            use_status_availability: false,
            ignore_drafts: false,
            ignore_authors: Vec::new(),
            wait_for_status: None,
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct AwaitedStatus {
    pub context: String,
    /// `pending`, `success`, `failure` or `error`.
    #[serde(deserialize_with = "status_state")]
    pub state: String,
    pub description: Pattern,
}

impl Default for AwaitedStatus {
    fn default() -> Self {
        let lacks_review =
            r"^Not mergeable\..*(Needs .*\b(lgtm|approved)\b|approving GitHub review)";
        Self {
            context: "tide".into(),
            state: "pending".into(),
            description: Pattern::built_in(lacks_review),
        }
    }
}

fn status_state<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    const STATES: &[&str] = &["pending", "success", "failure", "error"];
    let state = String::deserialize(deserializer)?;
    if STATES.contains(&state.as_str()) {
        Ok(state)
    } else {
        Err(D::Error::unknown_variant(&state, STATES))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct SigMentionOptions {
    /// Group 1 is the SIG's name and group 2 the team's suffix.
    #[serde(deserialize_with = "with_two_groups")]
    pub regexp: Pattern,
}

static KUBERNETES_SIG_TEAMS: LazyLock<Pattern> = LazyLock::new(|| {
    let suffixes = "api-reviews|bugs|feature-requests|misc|pr-reviews|proposals|test-failures";
    Pattern::built_in(&format!("@kubernetes/sig-([0-9A-Za-z_-]+)-({suffixes})"))
});

impl Default for SigMentionOptions {
    fn default() -> Self {
        Self { regexp: KUBERNETES_SIG_TEAMS.clone() }
    }
}

fn with_two_groups<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Pattern, D::Error> {
    let pattern = unless_empty(deserializer)?.unwrap_or_else(|| KUBERNETES_SIG_TEAMS.clone());
    // The whole match counts as a group.
    if pattern.captures_len() < 3 {
        return Err(D::Error::custom("needs two groups: the SIG's name, then the team's suffix"));
    }
    Ok(pattern)
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BranchCleaner {
    pub preserved_branches: ScopeMap<Vec<Pattern>>,
}
