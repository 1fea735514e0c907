//! Checks changes to OWNERS files before they can do harm.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use crate::config::RepoConfig;
use crate::domain::{Broken, Label, Login, Pull};
use crate::owners::{Mentions, Source, Total};
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct VerifyOwners;

const COMMANDS: &[CommandSpec] =
    &[command("verify-owners", "checks the OWNERS files again", ANYONE)];
const SHOWN: usize = 20;

impl Plugin for VerifyOwners {
    fn name(&self) -> &'static str {
        "verify-owners"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/invalid-owners-file` on while a changed OWNERS or aliases file cannot be read, names a forbidden label, is the root's and names no approver, or adds somebody who is not trusted."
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
    let untrusted = added.into_iter().filter(|login| !now.trusts_login(login));
    // Each name can cost a request, and a few are enough to refuse.
    let untrusted: Vec<_> = untrusted.take(SHOWN).collect();
    broken.truncate(SHOWN);
    let problem = (!broken.is_empty() || !untrusted.is_empty()).then(|| {
        let comment = super::trigger::who_is_trusted(now, "invalid_owners")
            .with("broken", broken)
            .with("untrusted", untrusted);
        ("a changed OWNERS file is not valid", comment)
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
        for before in [&pull.base_tip].into_iter().chain(now.input.changes.map(|it| &it.merge_base))
        {
            if !new.is_empty() {
                new = &new - &mentions(now.owners_source(before, path)).people;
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
