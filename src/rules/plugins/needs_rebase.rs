//! Says when a pull request conflicts with its base.

use crate::config::RepoConfig;
use crate::domain::{Label, Message};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;

pub struct NeedsRebase;

impl Plugin for NeedsRebase {
    fn plugin(&self) -> &'static str {
        "needs-rebase"
    }

    fn about(&self) -> &'static str {
        "Keeps `needs-rebase` on while a pull request conflicts with its base. Enabled under `external_plugins`."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::CONFLICTS
    }

    fn settle(&self, turn: &mut Turn) {
        let Some((pull, conflicts)) =
            turn.open_pull().and_then(|pull| Some((pull, pull.conflicts?)))
        else {
            return;
        };
        let notice = Message::new("needs_rebase").with("branch", &pull.base_branch);
        turn.flag_with_notice(
            Label::needs_rebase(),
            conflicts.then_some(("it conflicts with its base", notice)),
        );
    }
}
