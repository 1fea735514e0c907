//! plugins.yaml: which plugins run where.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::options::{ApproveOptions, LabelOptions, LgtmOptions, OwnersOptions, TriggerOptions};
use super::scope::{self, Scope};
use crate::domain::RepoName;
use crate::yaml::{Node, Problem, null_as_default};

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

const SECTIONS: [&str; 6] = ["plugins", "approve", "lgtm", "triggers", "label", "owners"];

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct PluginsFile {
    pub(super) plugins: Enabled,
    #[serde(deserialize_with = "null_as_default")]
    pub(super) approve: Vec<ApproveOptions>,
    #[serde(deserialize_with = "null_as_default")]
    pub(super) lgtm: Vec<LgtmOptions>,
    #[serde(deserialize_with = "null_as_default")]
    pub(super) triggers: Vec<TriggerOptions>,
    #[serde(deserialize_with = "null_as_default")]
    pub(super) label: LabelOptions,
    #[serde(deserialize_with = "null_as_default")]
    pub(super) owners: OwnersOptions,
    #[serde(flatten)]
    other: BTreeMap<String, IgnoredAny>,
}

impl PluginsFile {
    pub fn plugin_names(&self) -> BTreeSet<&str> {
        let entries = self.plugins.0.iter().flat_map(BTreeMap::values);
        entries.flat_map(|entry| &entry.0.plugins).map(|name| name.0.as_str()).collect()
    }

    pub fn unread_sections(&self) -> impl Iterator<Item = &str> {
        self.other.keys().map(String::as_str)
    }

    /// Refuses an unread section that is nearly one we read. `root` gives the lines.
    pub fn check_sections(&self, root: Option<&Node>) -> Result<(), Problem> {
        let misspelt = self
            .unread_sections()
            .find_map(|key| Some((key, nearest(key, SECTIONS.into_iter(), 1)?)));
        let Some((key, meant)) = misspelt else { return Ok(()) };
        let line = root.and_then(|root| root.entry(key)).map(|entry| entry.key.line);
        Err(Problem { line, cause: format!("unknown section `{key}`; did you mean `{meant}`?") })
    }
}

fn nearest<'a>(word: &str, known: impl Iterator<Item = &'a str>, edits: usize) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let (distance, name) = known.map(|name| (strsim::osa_distance(&word, name), name)).min()?;
    (distance <= edits).then_some(name)
}

/// The `plugins` section, if there is one.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Option<BTreeMap<Scope, EitherSpelling>>")]
pub struct Enabled(Option<BTreeMap<Scope, EitherSpelling>>);

impl Enabled {
    pub fn enabled_for(&self, repo: &RepoName) -> BTreeSet<String> {
        let Some(entries) = &self.0 else {
            return DEFAULT_PLUGINS.map(String::from).into();
        };
        let entries = scope::every_value(entries, repo).filter(|entry| !entry.0.excludes(repo));
        entries.flat_map(|entry| &entry.0.plugins).map(|name| name.0.clone()).collect()
    }
}

impl TryFrom<Option<BTreeMap<Scope, EitherSpelling>>> for Enabled {
    type Error = String;

    fn try_from(entries: Option<BTreeMap<Scope, EitherSpelling>>) -> Result<Self, String> {
        let entries = entries.unwrap_or_default();
        for (scope, own) in &entries {
            let Some(repo) = scope.repo() else { continue };
            let [_, org, _] = Scope::around(&repo);
            let Some(org) = entries.get(&org).filter(|org| !org.0.excludes(&repo)) else {
                continue;
            };
            if let Some(name) = own.0.plugins.iter().find(|name| org.0.plugins.contains(name)) {
                return Err(format!("`{}` is enabled for both {repo} and {}", name.0, repo.org()));
            }
        }
        Ok(Self(Some(entries)))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PluginList {
    #[serde(deserialize_with = "null_as_default")]
    plugins: Vec<PluginName>,
    #[serde(deserialize_with = "null_as_default")]
    excluded_repos: Vec<RepoName>,
}

impl PluginList {
    fn excludes(&self, repo: &RepoName) -> bool {
        [repo, &RepoName::new(repo.name())].iter().any(|name| self.excluded_repos.contains(name))
    }
}

/// `{plugins: [..]}`, or the older bare list.
#[derive(Clone, Debug, Default)]
pub struct EitherSpelling(PluginList);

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
struct PluginName(String);

impl TryFrom<String> for PluginName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if PROW_PLUGINS.split(' ').any(|known| known == name) {
            return Ok(Self(name));
        }
        let hint = nearest(&name, PROW_PLUGINS.split(' '), 2)
            .map(|meant| format!("; did you mean `{meant}`?"));
        Err(format!("unknown plugin {name:?}{}", hint.unwrap_or_default()))
    }
}
