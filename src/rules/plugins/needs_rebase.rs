//! Says when a pull request conflicts with its base.

use crate::config::RepoConfig;
use crate::domain::{Label, Message};
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct NeedsRebase;

impl Plugin for NeedsRebase {
    fn name(&self) -> &'static str {
        "needs-rebase"
    }

    fn about(&self) -> &'static str {
        "Keeps `needs-rebase` on while a pull request conflicts with its base. Enabled under `external_plugins`."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CONFLICTS
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, flag_conflict)]
    }
}

fn flag_conflict(now: &Present, effects: &mut Effects) {
    let Some((pull, conflicts)) = now.open_pull().and_then(|pull| Some((pull, pull.conflicts?)))
    else {
        return;
    };
    let comment = Message::new("needs_rebase").with("branch", pull.own_base().0);
    effects.flag_with_comment(
        Label::needs_rebase(),
        conflicts.then_some(("it conflicts with its base", comment)),
    );
}
