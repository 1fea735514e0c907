//! The keys of OWNERS and aliases files. They match in any letter case, as they do in Prow.

use std::collections::{BTreeMap, HashMap};

use super::cost;
use super::filter::Filter;
use crate::domain::{Label, Login};
use crate::yaml::{self, Entry, Node, Problem, Value};

const MAX_FILTERS: usize = 256;
const MAX_WARNINGS: usize = 20;
/// Edits within which an unknown key is taken for a misspelling.
const MAX_TYPOS: usize = 2;

const RULE_KEYS: [&str; 4] = ["approvers", "reviewers", "required_reviewers", "labels"];
const OPTION_KEYS: [&str; 2] = ["no_parent_owners", "auto_approve_unowned_subfolders"];

pub(super) type Aliases = HashMap<Login, Vec<Login>>;

#[derive(Debug, Default)]
pub(super) struct OwnersFile {
    pub rules: Vec<Rule>,
    pub no_parent_owners: bool,
    pub auto_approve_unowned_subfolders: bool,
}

#[derive(Debug)]
pub(super) struct Rule {
    pub filter: Option<Filter>,
    pub approvers: Vec<Login>,
    pub reviewers: Vec<Login>,
    pub required_reviewers: Vec<Login>,
    pub labels: Vec<Label>,
}

impl Rule {
    fn is_empty(&self) -> bool {
        self.approvers.is_empty()
            && self.reviewers.is_empty()
            && self.required_reviewers.is_empty()
            && self.labels.is_empty()
    }
}

#[derive(Default)]
pub(super) struct Reader {
    pub warnings: Vec<Problem>,
    pub first_lines: BTreeMap<Login, usize>,
    filters_cost: usize,
    names: usize,
}

impl Reader {
    /// Of all that was read, even if the file then proved broken.
    pub fn cost(&self) -> usize {
        self.filters_cost.min(cost::MAX_FILE_COST) + self.names * cost::NAME
    }

    pub fn owners(&mut self, text: &str) -> Result<OwnersFile, Problem> {
        let Some(root) = yaml::document(text)? else {
            return Ok(OwnersFile::default());
        };
        let top = mapping(&root, "the file")?;
        self.warn_of_stray_keys(top, &["filters", "options"]);
        let unfiltered = self.rule(top, None)?;
        let rules = match field(top, "filters")? {
            Some(filters) if unfiltered.is_empty() => self.filters(&filters.value)?,
            ignored => {
                if let Some(filters) = ignored {
                    self.warn(&filters.key, "`filters` is ignored beside top-level owners or labels; move those under a `.*` filter".into());
                }
                vec![unfiltered]
            }
        };
        let options = submapping(top, "options")?;
        refuse_misspelt_options(options)?;
        let [no_parent_owners, auto_approve] = OPTION_KEYS.map(|key| flag(options, key));
        Ok(OwnersFile {
            rules,
            no_parent_owners: no_parent_owners?,
            auto_approve_unowned_subfolders: auto_approve?,
        })
    }

    pub fn aliases(&mut self, text: &str) -> Result<Aliases, Problem> {
        let Some(root) = yaml::document(text)? else {
            return Ok(Aliases::new());
        };
        let top = mapping(&root, "the file")?;
        for stray in top.iter().filter(|entry| !entry.name().eq_ignore_ascii_case("aliases")) {
            self.warn(
                &stray.key,
                format!("`{}` is ignored: groups belong under `aliases`", stray.name()),
            );
        }
        let groups = submapping(top, "aliases")?;
        refuse_repeats(groups, Login::new)?;
        let members = |group: &Entry| match &group.value.value {
            // `{ann, bob}` is a mapping whose keys are the members.
            Value::Map(members) => Ok(members.iter().map(|member| member.key.clone()).collect()),
            _ => names(group),
        };
        groups
            .iter()
            .map(|group| Ok((Login::new(group.name()), self.logins(&members(group)?))))
            .collect()
    }

    fn filters(&mut self, filters: &Node) -> Result<Vec<Rule>, Problem> {
        let filters = mapping(filters, "`filters`")?;
        if let Some(excess) = filters.get(MAX_FILTERS) {
            return Err(Problem::at(excess.key.line, format!("more than {MAX_FILTERS} filters")));
        }
        refuse_repeats(filters, |pattern| pattern)?;
        let rules = filters.iter().map(|entry| {
            let filter = Filter::new(entry.name(), entry.key.line, &mut self.filters_cost)
                .map_err(|cause| Problem::at(entry.key.line, cause))?;
            let keys = mapping(&entry.value, &format!("the filter `{}`", entry.name()))?;
            self.warn_of_stray_keys(keys, &[]);
            self.rule(keys, Some(filter))
        });
        rules.collect()
    }

    fn rule(&mut self, keys: &[Entry], filter: Option<Filter>) -> Result<Rule, Problem> {
        let [approvers, reviewers, required_reviewers, labels] =
            RULE_KEYS.map(|key| field(keys, key)?.map_or(Ok(Vec::new()), names));
        self.names += labels.as_ref().map_or(0, Vec::len);
        Ok(Rule {
            filter,
            approvers: self.logins(&approvers?),
            reviewers: self.logins(&reviewers?),
            required_reviewers: self.logins(&required_reviewers?),
            labels: labels?.iter().filter_map(Node::text).map(Label::new).collect(),
        })
    }

    fn logins(&mut self, names: &[Node]) -> Vec<Login> {
        self.names += names.len();
        let logins = names.iter().map(|node| {
            let login = Login::new(node.text().unwrap_or_default());
            if login.as_str().contains(|c: char| !c.is_ascii_graphic() || ",;#".contains(c)) {
                self.warn(
                    node,
                    format!("`{login}` is read as one name, which no account can have"),
                );
            }
            let first = self.first_lines.entry(login.clone()).or_insert(node.line);
            *first = node.line.min(*first);
            login
        });
        logins.collect()
    }

    /// Unknown keys are no error, but these were probably meant to count.
    fn warn_of_stray_keys(&mut self, keys: &[Entry], also_known: &[&str]) {
        for entry in keys {
            let name = entry.name();
            let mut known = RULE_KEYS.iter().chain(also_known);
            if known.any(|key| key.eq_ignore_ascii_case(name)) {
                continue;
            }
            let advice = if let Some(option) = resembled(name, &OPTION_KEYS) {
                format!("`{option}` belongs under the top-level `options`")
            } else if let Some(key) = resembled(name, &RULE_KEYS).or(resembled(name, also_known)) {
                format!("did you mean `{key}`?")
            } else if name.eq_ignore_ascii_case("options") {
                "it belongs at the top level".to_owned()
            } else {
                continue;
            };
            self.warn(&entry.key, format!("`{name}` is ignored here: {advice}"));
        }
    }

    fn warn(&mut self, node: &Node, cause: String) {
        if self.warnings.len() < MAX_WARNINGS {
            self.warnings.push(Problem::at(node.line, cause));
        }
    }
}

fn mapping<'a>(node: &'a Node, what: &str) -> Result<&'a [Entry], Problem> {
    match &node.value {
        Value::Map(entries) => Ok(entries),
        _ if node.is_null() => Ok(&[]),
        Value::Plain(text) if text.contains('\u{a0}') => Err(Problem::at(
            node.line,
            format!("{what} has a no-break space where YAML needs a plain one"),
        )),
        _ => Err(Problem::at(node.line, format!("{what} must be a mapping of `key: value` lines"))),
    }
}

fn submapping<'a>(entries: &'a [Entry], key: &str) -> Result<&'a [Entry], Problem> {
    field(entries, key)?.map_or(Ok(&[]), |entry| mapping(&entry.value, &format!("`{key}`")))
}

fn field<'a>(entries: &'a [Entry], key: &str) -> Result<Option<&'a Entry>, Problem> {
    let mut found = entries.iter().filter(|entry| entry.name().eq_ignore_ascii_case(key));
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => Err(repeated(first, second)),
        (only, _) => Ok(only),
    }
}

fn refuse_repeats<'a, K: Eq + std::hash::Hash>(
    entries: &'a [Entry],
    identity: impl Fn(&'a str) -> K,
) -> Result<(), Problem> {
    let mut seen = HashMap::new();
    entries.iter().try_for_each(|entry| match seen.insert(identity(entry.name()), entry) {
        Some(first) => Err(repeated(first, entry)),
        None => Ok(()),
    })
}

/// Whichever of the two we believed, somebody who read the other would be misled.
fn repeated(first: &Entry, second: &Entry) -> Problem {
    let cause = format!("duplicate key `{}`, first on line {}", second.name(), first.key.line);
    Problem::at(second.key.line, cause)
}

/// The items of a list, less the blank ones.
fn names(entry: &Entry) -> Result<Vec<Node>, Problem> {
    let malformed = |node: &Node| {
        let cause = format!("`{}` must be a list with one `- name` to a line", entry.name());
        Err(Problem::at(node.line, cause))
    };
    let items: &[Node] = match &entry.value.value {
        Value::List(items) => items,
        _ if entry.value.is_null() => &[],
        _ => return malformed(&entry.value),
    };
    if let Some(nested) = items.iter().find(|item| item.text().is_none()) {
        return malformed(nested);
    }
    let is_blank = |item: &Node| item.is_null() || item.text().is_some_and(|t| t.trim().is_empty());
    Ok(items.iter().filter(|item| !is_blank(item)).cloned().collect())
}

fn flag(options: &[Entry], key: &str) -> Result<bool, Problem> {
    match field(options, key)? {
        Some(Entry { value, .. }) if !value.is_null() => value.boolean().ok_or_else(|| {
            Problem::at(value.line, format!("`{key}` must be true or false, without quotes"))
        }),
        _ => Ok(false),
    }
}

/// Ignoring a misspelt `no_parent_owners` would let the owners above approve.
fn refuse_misspelt_options(options: &[Entry]) -> Result<(), Problem> {
    options.iter().try_for_each(|entry| match resembled(entry.name(), &OPTION_KEYS) {
        Some(key) if !key.eq_ignore_ascii_case(entry.name()) => {
            let cause = format!("unknown option `{}`; did you mean `{key}`?", entry.name());
            Err(Problem::at(entry.key.line, cause))
        }
        _ => Ok(()),
    })
}

fn resembled<'a>(written: &str, keys: &[&'a str]) -> Option<&'a str> {
    let letters = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "").to_lowercase();
    // `{no_parent_owners:true}`, with no blank, is one key.
    let written = letters(written.split([':', '=']).next().unwrap_or_default());
    keys.iter().copied().find(|key| {
        let key = letters(key);
        key.len().abs_diff(written.len()) <= MAX_TYPOS
            && strsim::osa_distance(&key, &written) <= MAX_TYPOS
    })
}
