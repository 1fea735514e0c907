//! The Developer Certificate of Origin: every commit is signed off.

use serde_json::json;

use super::overrides::OVERRIDDEN_BY;
use crate::config::RepoConfig;
use crate::domain::{Commit, Label, Message, StatusOrder, StatusState};
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads};
use crate::rules::turn::Turn;

pub struct Dco;

const COMMANDS: &[CommandSpec] = &[command("check-dco", "checks the sign-offs again", ANYONE)];
pub const CONTEXT: &str = "dco";
const COMMITS_SHOWN: usize = 30;

impl Plugin for Dco {
    fn plugin(&self) -> &'static str {
        "dco"
    }

    fn about(&self) -> &'static str {
        "Keeps the `dco` status, and `dco-signoff: yes` or `dco-signoff: no`, by whether every commit has a `Signed-off-by:` line."
    }

    fn commands(&self, _: &RepoConfig) -> &'static [CommandSpec] {
        COMMANDS
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::FILES | Reads::CHECKS
    }

    fn settle(&self, turn: &mut Turn) {
        let Some(pull) = turn.open_pull() else { return };
        let lacking = turn
            .commits()
            .iter()
            .filter(|it| !it.is_merge && !is_signed_off(it) && !is_exempt(turn, it));
        let lacking: Vec<_> =
            lacking.map(|it| json!({"sha": it.sha.short(), "subject": it.subject()})).collect();
        let options = &turn.input.config.dco;
        let site = turn.input.snapshot.repo_url.rsplitn(3, '/').last().unwrap_or_default();
        let guide = format!(
            "{site}/{}/blob/{}/{}",
            options.contributing_repo, options.contributing_branch, options.contributing_path
        );
        let (state, description) = match lacking.len() {
            0 => (StatusState::Success, "Every commit is signed off."),
            _ => (StatusState::Failure, "A commit lacks its Signed-off-by line."),
        };
        let shown = turn.checks.as_ref().and_then(|checks| checks.status(CONTEXT));
        if !shown.is_some_and(|it| it.description.starts_with(OVERRIDDEN_BY)) {
            turn.derive_status(
                StatusOrder::new(&pull.head, CONTEXT, state, description).linking(Some(&guide)),
            );
        }
        turn.flag(
            Label::new("dco-signoff: yes"),
            lacking.is_empty().then_some("every commit is signed off"),
        );
        let problem = (!lacking.is_empty()).then(|| {
            let shown = &lacking[..lacking.len().min(COMMITS_SHOWN)];
            let notice = Message::new("dco_missing")
                .with("commits", shown)
                .with("more", lacking.len() - shown.len())
                .with("guide", &guide)
                .with("merge_base", turn.input.changes.map(|it| it.merge_base.short()));
            ("a commit is not signed off", notice)
        });
        turn.flag_with_notice(Label::new("dco-signoff: no"), problem);
    }
}

fn is_signed_off(commit: &Commit) -> bool {
    commit.message.to_ascii_lowercase().lines().any(|line| line.starts_with("signed-off-by:"))
}

/// Anybody can put any author on a commit, so only the pull request's author is believed.
fn is_exempt(turn: &Turn, commit: &Commit) -> bool {
    let (options, facts, author) = (&turn.input.config.dco, turn.input.facts, turn.author());
    let is_member = || {
        turn.is_member(author)
            || options.trusted_org.as_ref().is_some_and(|org| facts.is_member(org, author))
    };
    commit.author == *author
        && (options.trusted_apps.iter().any(|slug| author.is_app(slug))
            || options.skip_dco_check_for_collaborators && facts.access(author).is_some()
            || options.skip_dco_check_for_members && is_member())
}
