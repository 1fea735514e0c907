//! Which workflows a push to a test branch starts, from their files.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::config::Batch;
use crate::yaml::{self, Node};

struct Workflow {
    name: String,
    on: Node,
}

/// The workflows to await, or why a pass on `branch` would not be enough. `files` are the batch's
/// workflow files by path, and `of_heads` the workflows that its members' own heads had to pass.
pub fn awaited_workflows(
    files: &BTreeMap<String, String>,
    branch: &str,
    changed_paths: &BTreeSet<&str>,
    of_heads: &BTreeSet<String>,
    config: &Batch,
) -> Result<Vec<String>, String> {
    let mut awaited = Vec::new();
    let is_minded = |name: &String| !config.ignored_workflows.contains(name);
    // GitHub reports a file that cannot be read as a failed run, which counts like any other.
    let workflows =
        Vec::from_iter(files.iter().filter_map(|(path, text)| Workflow::read(path, text)));
    let has_file = |name: &String| workflows.iter().any(|it| it.name == *name);
    if let Some(name) = of_heads.iter().find(|name| is_minded(name) && !has_file(name)) {
        return Err(format!("The workflow {name} has no readable file in a batch."));
    }
    for workflow in workflows.iter().filter(|it| is_minded(&it.name)) {
        let name = &workflow.name;
        let unreadable =
            |pattern| format!("The workflow {name} has the unreadable filter {pattern}.");
        let push = workflow.event("push");
        // What runs only on `pull_request_target` and the like does not test the code.
        let tests_heads =
            of_heads.contains(name) && push.or(workflow.event("pull_request")).is_some();
        if let Some(push) = push
            && covers(push, branch).map_err(unreadable)?
        {
            let runs = lets_through(push, "paths", changed_paths).map_err(unreadable)?;
            awaited.extend(runs.then(|| name.clone()));
        } else if tests_heads {
            return Err(format!("The workflow {name} does not run on bowsprit/batch/ branches."));
        }
    }
    Ok(awaited)
}

impl Workflow {
    fn read(path: &str, text: &str) -> Option<Self> {
        let root = yaml::document(text).ok()??;
        let name = root.entry("name").filter(|it| !it.value.is_null());
        let name = name.and_then(|it| it.value.text()).unwrap_or(path).to_owned();
        Some(Self { name, on: root.entry("on")?.value.clone() })
    }

    /// The node that holds the event's filters, if it has any.
    fn event(&self, name: &str) -> Option<&Node> {
        let listed = || one_or_more(&self.on).find(|it| it.text() == Some(name));
        self.on.entry(name).map(|entry| &entry.value).or_else(listed)
    }
}

fn one_or_more(node: &Node) -> impl Iterator<Item = &Node> {
    node.items().iter().chain([node])
}

fn covers(push: &Node, branch: &str) -> Result<bool, String> {
    let filters = |kind: &str| push.entry(kind).or(push.entry(&format!("{kind}-ignore"))).is_some();
    let is_for_tags = filters("tags") && !filters("branches");
    Ok(!is_for_tags && lets_through(push, "branches", &BTreeSet::from([branch]))?)
}

/// Whether any of the names gets past the filter `kind`, or past `kind-ignore`. The error is a
/// pattern that cannot be read.
fn lets_through(push: &Node, kind: &str, names: &BTreeSet<&str>) -> Result<bool, String> {
    let (filter, is_wanted) = match (push.entry(kind), push.entry(&format!("{kind}-ignore"))) {
        (Some(filter), _) => (filter, true),
        (None, Some(filter)) => (filter, false),
        (None, None) => return Ok(true),
    };
    let patterns = one_or_more(&filter.value).filter_map(Node::text).map(|text| {
        let negated = text.strip_prefix('!');
        let regex = compile(negated.unwrap_or(text)).ok_or_else(|| text.to_owned())?;
        Ok((regex, negated.is_none()))
    });
    let patterns = patterns.collect::<Result<Vec<_>, String>>()?;
    // The last pattern that matches has the say.
    let matches = |name| patterns.iter().rfind(|(it, _)| it.is_match(name)).is_some_and(|it| it.1);
    Ok(names.iter().any(|name| matches(name) == is_wanted))
}

/// These are not shell globs: `?` and `+` repeat the character before them, and `**` can stand
/// anywhere.
fn compile(pattern: &str) -> Option<Regex> {
    let (mut regex, mut rest) = ("(?s)^".to_owned(), pattern);
    while let Some(first) = rest.chars().next() {
        let (part, length) = match first {
            '*' if rest.starts_with("**/") => ("(?:.*/)?".to_owned(), 3),
            '*' if rest.starts_with("**") => (".*".to_owned(), 2),
            '*' => ("[^/]*".to_owned(), 1),
            '?' | '+' => (first.to_string(), 1),
            '[' => rest.split_inclusive(']').next().map(|class| (class.to_owned(), class.len()))?,
            '\\' => {
                rest.chars().nth(1).map(|it| (regex::escape(&it.to_string()), 1 + it.len_utf8()))?
            }
            _ => (regex::escape(&first.to_string()), first.len_utf8()),
        };
        regex += &part;
        rest = rest.get(length..)?;
    }
    Regex::new(&(regex + "$")).ok()
}
