//! Says, for the journal, how far one approval reaches.

use super::approvers::compile;
use super::coverage::may_approve;
use crate::domain::{Actor, Granted};
use crate::rules::view::{Known, Moment};

const PATHS_NAMED: usize = 3;

/// An error if it covers nothing.
pub fn describe(
    moment: &Moment,
    actor: &Actor,
    approval: &Granted,
) -> Result<String, &'static str> {
    let globs = match approval {
        Granted::Approval { files, .. } => Vec::from_iter(files.iter().flat_map(|it| compile(it))),
        _ => Vec::new(),
    };
    let paths = match moment.ownership() {
        Known::Is(paths) => paths,
        Known::Unknown if moment.is_closed_unmerged() => {
            return Ok("approves the changed paths that they own, should it be reopened".to_owned());
        }
        Known::Unknown if !moment.is_open() => return Err("it has already merged"),
        Known::Unknown => return Ok("approves the changed paths that they own".to_owned()),
    };
    let is_meant = |path: &str| globs.is_empty() || globs.iter().any(|glob| glob.is_match(path));
    let covered = paths.iter().filter(|it| is_meant(&it.path) && may_approve(moment, actor, it));
    let covered = Vec::from_iter(covered.map(|it| it.path.as_str()));
    Ok(match (covered.len(), paths.len()) {
        (0, _) => return Err("they owned none of the paths that it changed then"),
        (some, all) if !globs.is_empty() => {
            let named = covered[..some.min(PATHS_NAMED)].join(", ");
            let more = if some > PATHS_NAMED { " and others" } else { "" };
            format!("approves {some} of the {all} changed paths: {named}{more}")
        }
        (some, all) if some == all => "approves, as an approver of every changed path".to_owned(),
        (some, all) => format!("approves, as an approver of {some} of the {all} changed paths"),
    })
}
