//! The `plugins` section: which plugins run where.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::external::BUILT_IN;
use super::scope::{Scope, ScopeMap};
use super::tide;
use crate::domain::RepoName;
use crate::yaml::{Located, Problem, near_miss};

/// What runs when the config does not say.
const DEFAULT_PLUGINS: [&str; 7] =
    ["approve", "assign", "hold", "label", "lgtm", "owners-label", "trigger"];

/// Every name that Prow takes or took, so that a typo can be told from a plugin we lack.
const PROW_PLUGINS: &str = "approve assign blockade blunderbuss branchcleaner bugzilla buildifier \
    cat cherry-pick-approved cherry-pick-unapproved cla config-updater dco dog golint goose heart \
    help hold invalidcommitmsg issue-management jira label lgtm lifecycle merge-method-comment \
    mergecommitblocker milestone milestoneapplier milestonestatus override owners-label pony \
    project project-manager release-note require-matching-label retitle reward-owners rifle shrug \
    sigmention size skip slackevents stage testfreeze transfer-issue trick-or-treat trigger \
    verify-owners welcome wip yuks";

/// It is on without being named, but the manual lists it among the plugins.
const GUIDE: &str = "guide";

/// The section, if there is one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "ScopeMap<EitherSpelling>")]
pub struct Enabled(Option<ScopeMap<EitherSpelling>>);

impl From<ScopeMap<EitherSpelling>> for Enabled {
    fn from(entries: ScopeMap<EitherSpelling>) -> Self {
        Self(Some(entries))
    }
}

impl Enabled {
    pub fn enabled_for(&self, repo: &RepoName) -> BTreeSet<String> {
        let Some(entries) = &self.0 else {
            return DEFAULT_PLUGINS.map(String::from).into();
        };
        let entries = entries.around(repo).filter(|entry| !entry.0.excludes(repo));
        entries.flat_map(|entry| &entry.0.plugins).map(|name| name.value.current().into()).collect()
    }

    pub fn scopes(&self) -> impl Iterator<Item = &Scope> {
        self.0.iter().flat_map(ScopeMap::entries).map(|(scope, _)| scope)
    }

    /// Each mention of a plugin.
    pub fn mentions(&self) -> impl Iterator<Item = Located<&str>> {
        let names = self.0.iter().flat_map(ScopeMap::values).flat_map(|entry| &entry.0.plugins);
        names.map(|name| Located { line: name.line, value: name.value.current() })
    }

    /// The plugins that are named for both a repository and its organisation.
    pub fn repeats(&self) -> Vec<Problem> {
        let mut repeats = Vec::new();
        let Some(entries) = &self.0 else { return repeats };
        for (scope, own) in entries.entries() {
            let Some(repo) = scope.repo() else { continue };
            let [_, org, _] = Scope::around(&repo);
            let Some(org) = entries.get(&org).filter(|org| !org.0.excludes(&repo)) else {
                continue;
            };
            let inherited = |name: &PluginName| org.0.plugins.iter().any(|it| it.value == *name);
            for name in own.value.0.plugins.iter().filter(|name| inherited(&name.value)) {
                let cause =
                    format!("`{}` is enabled for both {repo} and {}", name.value.0, repo.org());
                repeats.push(Problem::at(name.line, cause));
            }
        }
        repeats
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PluginList {
    plugins: Vec<Located<PluginName>>,
    excluded_repos: Vec<RepoName>,
}

impl PluginList {
    fn excludes(&self, repo: &RepoName) -> bool {
        [repo, &RepoName::new(repo.name())].iter().any(|name| self.excluded_repos.contains(name))
    }
}

/// `{plugins: [..]}`, or the older bare list.
#[derive(Clone, Debug, Default)]
struct EitherSpelling(PluginList);

impl<'de> Deserialize<'de> for EitherSpelling {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> Visitor<'de> for Either {
            type Value = PluginList;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("`plugins:` with a list of plugin names")
            }

            fn visit_unit<E>(self) -> Result<PluginList, E> {
                Ok(PluginList::default())
            }

            fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<PluginList, A::Error> {
                let plugins = Vec::deserialize(SeqAccessDeserializer::new(list))?;
                Ok(PluginList { plugins, excluded_repos: Vec::new() })
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<PluginList, A::Error> {
                PluginList::deserialize(MapAccessDeserializer::new(map))
            }
        }

        deserializer.deserialize_any(Either).map(Self)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct PluginName(String);

impl PluginName {
    pub fn known() -> impl Iterator<Item = &'static str> {
        PROW_PLUGINS.split(' ').chain(BUILT_IN.split(' ')).chain([GUIDE])
    }

    pub fn current(&self) -> &str {
        if self.0 == "transfer-issue" { "issue-management" } else { &self.0 }
    }
}

impl TryFrom<String> for PluginName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name == tide::PLUGIN {
            return Err("`tide` is not listed as a plugin; its `queries` turn it on".into());
        }
        if name == super::AgeingOptions::PLUGIN {
            return Err("`ageing` is not listed as a plugin; its own section turns it on".into());
        }
        if Self::known().any(|known| known == name) {
            return Ok(Self(name));
        }
        let hint =
            near_miss(&name, Self::known()).map(|meant| format!("; did you mean `{meant}`?"));
        Err(format!("unknown plugin {name:?}{}", hint.unwrap_or_default()))
    }
}
