//! The `external_plugins` section: other services that want webhooks.

use serde::Deserialize;

use super::scope::{Scope, ScopeMap};
use super::values::check_http_url;
use crate::domain::RepoName;
use crate::yaml::{Located, Problem, near_miss};

/// Prow runs these as services of their own.
pub const BUILT_IN: &str = "cherrypicker needs-rebase";

/// Enough to catch a typo. GitHub keeps adding events, so other names pass.
const COMMON_EVENTS: &str = "check_run check_suite create delete issue_comment issues label \
    milestone pull_request pull_request_review pull_request_review_comment push release status \
    workflow_job workflow_run";

/// An external plugin, to which webhooks are forwarded.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "Entry")]
pub struct Forward {
    pub name: String,
    /// An http or https URL.
    pub endpoint: String,
    /// Empty for all of them.
    pub events: Vec<String>,
}

impl Forward {
    pub fn wants(&self, event: &str) -> bool {
        self.events.is_empty() || self.events.iter().any(|wanted| wanted == event)
    }

    pub(super) fn is_built_in(&self) -> bool {
        BUILT_IN.split(' ').any(|name| name == self.name)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    name: String,
    endpoint: Option<String>,
    #[serde(default)]
    events: Vec<String>,
}

impl TryFrom<Entry> for Forward {
    type Error = String;

    fn try_from(Entry { name, endpoint, events }: Entry) -> Result<Self, String> {
        if name.is_empty() {
            return Err("`name` is empty".into());
        }
        refuse_near_miss("plugin", &name, BUILT_IN)?;
        events.iter().try_for_each(|event| refuse_near_miss("event", event, COMMON_EVENTS))?;
        let endpoint = endpoint.filter(|it| !it.is_empty()).unwrap_or(default_endpoint(&name));
        check_http_url("endpoint", &endpoint)?;
        Ok(Self { name, endpoint, events })
    }
}

fn default_endpoint(name: &str) -> String {
    format!("http://{name}")
}

fn refuse_near_miss(what: &str, word: &str, known: &str) -> Result<(), String> {
    match near_miss(word, known.split(' ')) {
        Some(meant) if meant != word => {
            Err(format!("unknown {what} {word:?}; did you mean `{meant}`?"))
        }
        _ => Ok(()),
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct ExternalPlugins(ScopeMap<Vec<Located<Forward>>>);

impl ExternalPlugins {
    pub fn for_repo(&self, repo: &RepoName) -> impl Iterator<Item = &Forward> {
        self.0.around(repo).flatten().map(|plugin| &plugin.value)
    }

    /// The built-in ones that were given an address or events all the same.
    pub fn addressed_in_vain(&self) -> impl Iterator<Item = &Located<Forward>> {
        self.0.values().flatten().filter(|Located { value: plugin, .. }| {
            let is_bare =
                plugin.events.is_empty() && plugin.endpoint == default_endpoint(&plugin.name);
            plugin.is_built_in() && !is_bare
        })
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.0.entries().map(|(scope, _)| scope)
    }

    pub fn forwards_any(&self) -> bool {
        self.0.values().flatten().any(|plugin| !plugin.value.is_built_in())
    }

    pub fn built_in(&self) -> impl Iterator<Item = Located<&str>> {
        let built_in = self.0.values().flatten().filter(|plugin| plugin.value.is_built_in());
        built_in.map(|plugin| Located { line: plugin.line, value: plugin.value.name.as_str() })
    }

    /// A plugin named twice for one repository would get each webhook twice.
    pub fn repeats(&self) -> Vec<Problem> {
        let mut repeats = Vec::new();
        for (scope, own) in self.0.entries() {
            let wider = scope.wider().filter_map(|wider| self.0.get(&wider));
            let mut seen: Vec<_> = wider.flatten().collect();
            for plugin in &own.value {
                let name = &plugin.value.name;
                if let Some(other) = seen.iter().find(|other| other.value.name == *name) {
                    let cause = format!(
                        "the external plugin `{name}` already applies to {scope}, by line {}",
                        other.line
                    );
                    repeats.push(Problem::at(plugin.line, cause));
                }
                seen.push(plugin);
            }
        }
        repeats
    }
}
