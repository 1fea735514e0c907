//! Mistakes that show only when a repository's files are seen together.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde::Serialize;

use super::codeowners::{CodeOwners, PLACES};
use super::format::{Aliases, OwnersFile};
use super::source::Content;
use super::{Layout, Source};
use crate::domain::{Broken, Login};
use crate::yaml::{Problem, near_miss};

/// How the names of groups usually end. Nothing else tells an alias from a login offline.
const GROUP_WORDS: &str = "admins approvers leads maintainers managers owners reviewers writers";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LintKind {
    /// The only kind that blocks approval.
    Broken,
    /// A line of CODEOWNERS that GitHub skips, or a word on it that can be no owner.
    BadLine,
    /// In CODEOWNERS.
    EmailAddress,
    /// Later lines of CODEOWNERS take all its files.
    OverruledLine,
    /// A key, a name or `filters` that counts for nothing where it stands.
    Ignored,
    DeadFilter,
    UnknownAlias,
    NestedAlias,
    EmptyAlias,
    UnreadFile,
}

impl LintKind {
    pub fn is_error(self) -> bool {
        matches!(self, Self::Broken | Self::BadLine)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Lint {
    pub kind: LintKind,
    #[serde(flatten)]
    pub at: Broken,
}

/// `files` is every path in the repository, and `sources` those that were read. Sorted by place.
pub fn lint(
    layout: &Layout,
    sources: &BTreeMap<String, Arc<Source>>,
    files: &BTreeSet<String>,
) -> Vec<Lint> {
    let no_aliases = Aliases::new();
    let aliases = match sources.get(&layout.aliases_file).map(|source| &source.content) {
        Some(Ok(Content::Aliases(aliases))) => Some(aliases),
        // Any name could be an alias.
        Some(_) => None,
        None => Some(&no_aliases),
    };
    let mut lints = Vec::new();
    let mut note = |file: &str, kind, problem: &Problem| {
        lints.push(Lint { kind, at: problem.in_file(file) });
    };
    for (path, source) in sources {
        if let Ok(Content::CodeOwners(lines)) = &source.content {
            lines.faults.iter().for_each(|it| note(path, LintKind::BadLine, it));
            lines.addresses.iter().for_each(|it| note(path, LintKind::EmailAddress, it));
            idle_lines(lines, files).for_each(|(kind, it)| note(path, kind, &it));
            continue;
        }
        source.warnings().iter().for_each(|warning| note(path, LintKind::Ignored, warning));
        match &source.content {
            Err(problem) => note(path, LintKind::Broken, problem),
            Ok(Content::Owners(file)) => {
                dead_filters(path, file, files)
                    .for_each(|it| note(path, LintKind::DeadFilter, &it));
            }
            Ok(Content::Aliases(_) | Content::CodeOwners(_)) => {}
        }
        let Some(aliases) = aliases.filter(|_| source.problem().is_none()) else { continue };
        for (name, line) in &source.first_lines {
            let doubt = match &source.content {
                Ok(Content::Aliases(_)) => doubt_member(name, aliases),
                _ => doubt_owner(name, aliases, layout),
            };
            if let Some((kind, cause)) = doubt {
                note(path, kind, &Problem::at(*line, cause));
            }
        }
    }
    for path in files.iter().filter(|path| !sources.contains_key(*path)) {
        let cause =
            why_unread(path, layout).or_else(|| why_codeowners_is_unread(path, layout, sources));
        if let Some(cause) = cause {
            note(path, LintKind::UnreadFile, &Problem { line: None, cause });
        }
    }
    lints.sort_by(|a, b| (&a.at.file, a.at.line).cmp(&(&b.at.file, b.at.line)));
    lints
}

fn dead_filters(
    path: &str,
    file: &OwnersFile,
    files: &BTreeSet<String>,
) -> impl Iterator<Item = Problem> {
    let directory = &path[..path.rfind('/').map_or(0, |slash| slash + 1)];
    let below = files.range(directory.to_owned()..).map_while(move |it| it.strip_prefix(directory));
    let filters = file.rules.iter().filter_map(|rule| rule.filter.as_ref());
    filters.filter(move |filter| !below.clone().any(|it| filter.matches(it))).map(|filter| {
        let cause = format!(
            "the filter `{}` matches no file; it is tried on paths from this file's directory",
            filter.pattern
        );
        Problem::at(filter.line, cause)
    })
}

fn idle_lines(
    lines: &CodeOwners,
    files: &BTreeSet<String>,
) -> impl Iterator<Item = (LintKind, Problem)> {
    lines.idle_lines(files).into_iter().map(|(line, later)| {
        let pattern = &line.written;
        let (kind, cause) = match later.map(|later| later.number) {
            Some(later) => (
                LintKind::OverruledLine,
                format!("`{pattern}` decides no file, as the last match wins; see line {later}"),
            ),
            None => (LintKind::DeadFilter, format!("the pattern `{pattern}` matches no file")),
        };
        (kind, Problem::at(line.number, cause))
    })
}

/// Beside an OWNERS file in the root, it is kept for GitHub alone and is none of our business.
fn why_codeowners_is_unread(
    path: &str,
    layout: &Layout,
    sources: &BTreeMap<String, Arc<Source>>,
) -> Option<String> {
    let place = PLACES.into_iter().find(|place| place.eq_ignore_ascii_case(path))?;
    Some(match layout.codeowners_in_force(|file| sources.contains_key(file)) {
        _ if sources.contains_key(&layout.owners_file) => return None,
        Some(used) => format!("not read, as only `{used}` is"),
        None if path == place => "not read, as it is a symlink or no regular file".into(),
        None => format!("not read, as its name is not exactly `{place}`"),
    })
}

fn doubt_member(name: &Login, aliases: &Aliases) -> Option<(LintKind, String)> {
    // A group may be named after its one member.
    aliases.get(name).filter(|members| !members.contains(name))?;
    let cause = format!("`{name}` is an alias, but inside another it is read as a login");
    Some((LintKind::NestedAlias, cause))
}

fn doubt_owner(name: &Login, aliases: &Aliases, layout: &Layout) -> Option<(LintKind, String)> {
    if let Some(members) = aliases.get(name) {
        let cause = format!("the alias `{name}` has no members");
        return members.is_empty().then_some((LintKind::EmptyAlias, cause));
    }
    if name.team().is_some() || aliases.values().any(|members| members.contains(name)) {
        return None;
    }
    let meant = near_miss(name.as_str(), aliases.keys().map(Login::as_str));
    let is_group_word = |word: &str| GROUP_WORDS.split(' ').any(|it| it.eq_ignore_ascii_case(word));
    let looks_like_group = name.as_str().rsplit(['-', '_']).next().is_some_and(is_group_word);
    let hint = meant.map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
    let cause =
        format!("`{name}` is not in {}, so it is read as a login{hint}", layout.aliases_file);
    (looks_like_group || meant.is_some()).then_some((LintKind::UnknownAlias, cause))
}

/// For a file whose name suggests that it was meant to count.
fn why_unread(path: &str, layout: &Layout) -> Option<String> {
    let name = path.rsplit('/').next()?;
    let (owners, aliases) = (&layout.owners_file, &layout.aliases_file);
    let is_named = |usual: &str| name.eq_ignore_ascii_case(usual);
    // Vendored code brings its own such files.
    let sibling = format!("{}{owners}", path.strip_suffix(name)?);
    if !(is_named(owners) || is_named(aliases)) || !layout.could_name_owners(&sibling) {
        return None;
    }
    Some(if name == owners || path == aliases {
        "not read, as it is a symlink or no regular file".into()
    } else if is_named(owners) {
        format!("not read, as its name is not exactly `{owners}`")
    } else {
        format!("not read: aliases come only from `{aliases}` in the root")
    })
}
