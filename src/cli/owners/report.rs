//! The answer of `bowsprit owners`, as text and as JSON.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use serde_json::json;

use super::checkout::Sources;
use super::output::{Answer, ERROR, FAINT, GOOD, OFFLINE, STRONG, WARNING, list};
use crate::domain::{Broken, CodeOwnersLine, Login};
use crate::owners::{Layout, Origin, Owners, Ownership, Requirement, smallest_cover};
use crate::terminal::printable;

pub(super) struct Report {
    paths: Vec<Ownership>,
    cover: Vec<Login>,
    broken: Vec<Broken>,
    warnings: Vec<Broken>,
}

impl Report {
    pub fn new(layout: Layout, sources: Sources, paths: &[String]) -> Self {
        let (mut broken, mut warnings) = (Vec::new(), Vec::new());
        for (file, source) in &sources {
            broken.extend(source.problem().map(|problem| problem.in_file(file)));
            warnings.extend(source.warnings().iter().map(|problem| problem.in_file(file)));
        }
        let paths = Owners::new(layout, sources)
            .resolve(paths.iter().map(String::as_str), &|name| vec![name.clone()]);
        let needs: Vec<_> = paths
            .iter()
            .filter(|path| path.requirement == Requirement::Approver)
            .map(|path| &*path.nearest_approvers)
            .collect();
        let cover = smallest_cover(&needs, &BTreeSet::new(), 0);
        Self { paths, cover, broken, warnings }
    }

    fn uncovered(&self) -> impl Iterator<Item = &str> {
        self.paths
            .iter()
            .filter(|path| {
                path.approvers.is_empty()
                    && !matches!(path.requirement, Requirement::Nothing | Requirement::Collaborator)
            })
            .map(|path| path.path.as_str())
    }
}

impl Answer for Report {
    fn json(&self) -> serde_json::Value {
        json!({
            "paths": self.paths.iter().map(path_json).collect::<Vec<_>>(),
            "cover": self.cover,
            "uncovered": self.uncovered().collect::<Vec<_>>(),
            "broken": self.broken,
            "warnings": self.warnings,
            "collaborators_checked": false,
        })
    }

    fn passes(&self) -> bool {
        self.broken.is_empty()
    }
}

fn path_json(path: &Ownership) -> serde_json::Value {
    let (requirement, broken) = match &path.requirement {
        Requirement::Approver => ("approver", None),
        Requirement::Collaborator => ("collaborator", None),
        Requirement::Nothing => ("nothing", None),
        Requirement::Admin(broken) => ("admin", Some(broken)),
        Requirement::Blocked(broken) => ("blocked", Some(broken)),
    };
    json!({
        "path": path.path,
        "requirement": requirement,
        "broken": broken,
        "listed_under": path.listed_under,
        "code_owners": path.code_owners(),
        "approvers": path.approvers,
        "nearest_approvers": path.nearest_approvers,
        "approvers_from": path.approver_origins,
        "reviewers": path.reviewers,
        "nearest_reviewers": path.nearest_reviewers,
        "reviewers_from": path.reviewer_origins,
        "required_reviewers": path.required_reviewers,
        "labels": path.labels,
    })
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for path in &self.paths {
            write_path(f, path)?;
        }
        for warning in &self.warnings {
            writeln!(f, "{WARNING}warning:{WARNING:#} {}", printable(warning))?;
        }
        for broken in &self.broken {
            writeln!(f, "{ERROR}broken:{ERROR:#} {}", printable(broken))?;
        }
        if !self.cover.is_empty() {
            let cover = list(&self.cover);
            writeln!(
                f,
                "{STRONG}Smallest set of nearest approvers:{STRONG:#} {GOOD}{cover}{GOOD:#}"
            )?;
        }
        if self.uncovered().next().is_some() {
            writeln!(f, "{WARNING}No approver for:{WARNING:#} {}", list(self.uncovered()))?;
        }
        writeln!(f, "{FAINT}{OFFLINE}{FAINT:#}")
    }
}

fn write_path(f: &mut Formatter<'_>, path: &Ownership) -> fmt::Result {
    writeln!(f, "{STRONG}{}{STRONG:#}", printable(&path.path))?;
    if let Some(line) = path.code_owners()
        && matches!(path.requirement, Requirement::Approver | Requirement::Collaborator)
    {
        return write_code_owners(f, path, line);
    }
    match &path.requirement {
        Requirement::Approver | Requirement::Collaborator => {
            write_origins(f, "approvers", &path.approver_origins)?
        }
        Requirement::Nothing => {
            write_row(f, "approvers", "none needed (auto_approve_unowned_subfolders)")?;
        }
        Requirement::Admin(_) => {
            write_row(f, "approvers", "a repository admin, as this file is broken")?;
        }
        Requirement::Blocked(broken) => {
            let file = printable(&broken.file);
            write_row(f, "approvers", &format!("{ERROR}nobody until {file} is repaired{ERROR:#}"))?;
        }
    }
    write_origins(f, "reviewers", &path.reviewer_origins)?;
    if !path.required_reviewers.is_empty() {
        write_row(f, "required", &list(path.required_reviewers.iter()))?;
    }
    if !path.labels.is_empty() {
        write_row(f, "labels", &list(path.labels.iter()))?;
    }
    writeln!(f)
}

fn write_code_owners(
    f: &mut Formatter<'_>,
    path: &Ownership,
    line: &CodeOwnersLine,
) -> fmt::Result {
    let who = match path.approvers.is_empty() {
        true if path.requirement == Requirement::Collaborator => "anyone with write access".into(),
        true => "nobody".to_owned(),
        false => format!("{GOOD}{}{GOOD:#}", list(path.approvers.iter())),
    };
    write_row(f, "approvers", &format!("{who}  {FAINT}({}){FAINT:#}", printable(line)))?;
    if !line.unresolved.is_empty() {
        write_row(f, "unusable", &list(&line.unresolved))?;
    }
    writeln!(f)
}

fn write_origins(f: &mut Formatter<'_>, mut heading: &str, origins: &[Origin]) -> fmt::Result {
    if origins.is_empty() {
        return write_row(f, heading, "nobody");
    }
    for Origin { file, filter, logins } in origins {
        let filter = filter.as_ref().map(|pattern| format!(", filter {pattern}"));
        let from = printable(format_args!("{file}{}", filter.unwrap_or_default()));
        let logins = list(logins.iter());
        write_row(f, heading, &format!("{GOOD}{logins}{GOOD:#}  {FAINT}({from}){FAINT:#}"))?;
        heading = "";
    }
    Ok(())
}

fn write_row(f: &mut Formatter<'_>, heading: &str, value: &str) -> fmt::Result {
    writeln!(f, "  {heading:<9}  {value}")
}
