//! Checks changes to OWNERS and CODEOWNERS files before they can do harm.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Broken, Label, Login, Pull};
use crate::owners::{CODEOWNERS_PLACES, Mentions, Source, Total};
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct VerifyOwners;

const COMMANDS: &[CommandSpec] =
    &[command("verify-owners", "checks the changed OWNERS and CODEOWNERS files again", ANYONE)];
const SHOWN: usize = 20;
/// Each team costs a request, and an owner who is not checked still approves nothing without access.
const CODE_OWNERS_CHECKED: usize = 100;

impl Plugin for VerifyOwners {
    fn name(&self) -> &'static str {
        "verify-owners"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/invalid-owners-file` on while a changed OWNERS or aliases file cannot be read, names a forbidden label, is the root's and names no approver, or adds somebody who is not trusted; while a change to CODEOWNERS adds a bad line or an owner who could not approve; and while the last file that covers the root is deleted."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::FILES
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, flag_invalid_files)]
    }
}

fn flag_invalid_files(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let (mut broken, added) = inspect(now, pull);
    broken.extend(inspect_root(now, pull));
    let untrusted = added.into_iter().filter(|login| !now.trusts_login(login));
    // Each name can cost a request, and a few are enough to refuse.
    let untrusted: Vec<_> = untrusted.take(SHOWN).collect();
    broken.truncate(SHOWN);
    let problem = (!broken.is_empty() || !untrusted.is_empty()).then(|| {
        let comment = super::trigger::who_is_trusted(now, "invalid_owners")
            .with("broken", broken)
            .with("untrusted", untrusted);
        ("a change to a file that names owners is not valid", comment)
    });
    effects.flag_with_comment(Label::new("do-not-merge/invalid-owners-file"), problem);
}

/// What is wrong with the changed files, and the people whom they add.
fn inspect(now: &Present, pull: &Pull) -> (Vec<Broken>, BTreeSet<Login>) {
    let (config, layout) = (now.config, &now.config.layout);
    let changed = now.changed_paths();
    let mentions =
        |source: Option<Source>| source.map(|source| source.mentions()).unwrap_or_default();
    let aliases = LazyCell::new(|| {
        let side = if changed.contains(layout.aliases_file.as_str()) {
            &pull.head
        } else {
            &pull.base_tip
        };
        mentions(now.owners_source(side, &layout.aliases_file)).aliases
    });
    let is_checked = |path: &&&str| {
        **path == layout.aliases_file
            || path.rsplit('/').next() == Some(&layout.owners_file)
                && layout.could_name_owners(path)
    };
    let (mut broken, mut added) = (Vec::new(), BTreeSet::new());
    let mut total = Total::default();
    for path in changed.iter().filter(is_checked) {
        let Some(source) = now.owners_source(&pull.head, path) else { continue };
        let mut fault = |line, cause| broken.push(Broken { file: (*path).to_owned(), line, cause });
        if let Some(problem) = source.problem() {
            fault(problem.line, problem.cause.clone());
        }
        if let Err(cause) = total.add(&source) {
            fault(None, cause);
            break;
        }
        if source.problem().is_some() {
            continue;
        }
        let Mentions { people, labels, has_approvers, .. } = source.mentions();
        for label in labels.iter().filter(|label| config.owners_labels_denylist.contains(label)) {
            fault(None, format!("an OWNERS file may not give the label {label}"));
        }
        if *path == layout.owners_file && !has_approvers {
            fault(None, "the root must have approvers".to_owned());
        }
        if config.skip_collaborators {
            continue;
        }
        // The head may be behind, and still name somebody whom the base has dropped.
        let mut new = people;
        let files = now.input.changes.iter().flat_map(|changes| changes.files.iter());
        let renamed_from =
            files.filter(|file| file.path == *path).find_map(|file| file.renamed_from.as_deref());
        let was_at = renamed_from.filter(|old| is_checked(&old)).unwrap_or(path);
        for before in [&pull.base_tip].into_iter().chain(now.input.changes.map(|it| &it.merge_base))
        {
            if !new.is_empty() {
                new = &new - &mentions(now.owners_source(before, was_at)).people;
            }
        }
        // An alias's member is a login, even if an alias has the same name.
        if !new.is_empty() && **path != *layout.aliases_file {
            new = &new - &*aliases;
        }
        added.extend(new.into_iter().filter(|login| login.team().is_none()));
    }
    (broken, added)
}

/// What is wrong with a change to the file that covers the root: its OWNERS, or else CODEOWNERS.
fn inspect_root(now: &Present, pull: &Pull) -> Vec<Broken> {
    let (layout, changed) = (&now.config.layout, now.changed_paths());
    let mut files = CODEOWNERS_PLACES.into_iter().chain([layout.owners_file.as_str()]);
    if !files.any(|file| changed.contains(file)) {
        return Vec::new();
    }
    let after_merge = |file: &str| if changed.contains(file) { &pull.head } else { &pull.base_tip };
    let covering = |exists: &dyn Fn(&str) -> bool| {
        let owners = Some(layout.owners_file.as_str()).filter(|file| exists(file));
        owners.or_else(|| layout.codeowners_in_force(exists))
    };
    let before = covering(&|file| now.facts.file(&pull.base_tip, file).is_some());
    let after = covering(&|file| now.facts.file(after_merge(file), file).is_some());
    match (before, after) {
        (Some(file), None) => {
            let cause = "without it, nobody could approve the files that it covers".to_owned();
            vec![Broken { file: file.to_owned(), line: None, cause }]
        }
        (_, Some(file))
            if file != layout.owners_file && (before != after || changed.contains(file)) =>
        {
            let old = before.filter(|old| *old != layout.owners_file);
            let old = old.and_then(|old| now.owners_source(&pull.base_tip, old));
            let new = now.owners_source(after_merge(file), file);
            new.map(|new| new_faults(now, file, old.as_ref(), &new)).unwrap_or_default()
        }
        _ => Vec::new(),
    }
}

/// Of a CODEOWNERS file. What was wrong before is not this pull request's to mend.
fn new_faults(now: &Present, file: &str, old: Option<&Source>, new: &Source) -> Vec<Broken> {
    let known: BTreeSet<_> = old.iter().flat_map(|it| it.faults()).map(|it| &it.cause).collect();
    let faults = new.faults().iter().filter(|fault| !known.contains(&fault.cause));
    let faults = new.problem().into_iter().chain(faults).map(|fault| fault.in_file(file));
    let added = &new.mentions().people - &old.map(Source::mentions).unwrap_or_default().people;
    // All are asked about at once. A lazy search would take a round of requests for every few.
    let mut powerless = Vec::from_iter(added.iter().take(CODE_OWNERS_CHECKED));
    powerless.retain(|name| now.code_owners_behind(name).is_empty());
    let powerless = powerless.into_iter().map(|name| {
        let cause = match name.team() {
            Some(_) => {
                format!("@{name} is no team of {} with a member who could approve", now.org())
            }
            None => format!("@{name} has no write access, and so could not approve"),
        };
        Broken { file: file.to_owned(), line: None, cause }
    });
    faults.chain(powerless).take(SHOWN).collect()
}
