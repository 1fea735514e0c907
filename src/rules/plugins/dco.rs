//! The Developer Certificate of Origin: every commit is signed off.

use serde_json::json;

use crate::config::RepoConfig;
use crate::domain::{Commit, GrantKind, Label, Message, StatusOrder, StatusState};
use crate::rules::effects::Effects;
use crate::rules::help::{ANYONE, CommandSpec, command};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct Dco;

const COMMANDS: &[CommandSpec] = &[command("check-dco", "checks the sign-offs again", ANYONE)];
pub const CONTEXT: &str = crate::config::DCO_STATUS;
const COMMITS_SHOWN: usize = 30;

impl Plugin for Dco {
    fn name(&self) -> &'static str {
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

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Checks, check_sign_offs)]
    }
}

fn check_sign_offs(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let lacking =
        now.commits().iter().filter(|it| !it.is_merge && !is_signed_off(it) && !is_exempt(now, it));
    let lacking: Vec<_> =
        lacking.map(|it| json!({"sha": it.sha.short(), "subject": it.subject()})).collect();
    let options = &now.config.dco;
    let site = now.snapshot.repo_url.rsplitn(3, '/').last().unwrap_or_default();
    let guide = format!(
        "{site}/{}/blob/{}/{}",
        options.contributing_repo, options.contributing_branch, options.contributing_path
    );
    let (state, description) = match lacking.len() {
        0 => (StatusState::Success, "Every commit is signed off."),
        _ => (StatusState::Failure, "A commit lacks its Signed-off-by line."),
    };
    let is_overridden = now.standing(GrantKind::Override).on(CONTEXT).is_some();
    if !is_overridden {
        effects.derive_status(
            StatusOrder::new(&pull.head, CONTEXT, state, description).linking(Some(&guide)),
        );
    }
    effects.flag(
        Label::new("dco-signoff: yes"),
        lacking.is_empty().then_some("every commit is signed off"),
    );
    let problem = (!lacking.is_empty() && !is_overridden).then(|| {
        let shown = &lacking[..lacking.len().min(COMMITS_SHOWN)];
        let comment = Message::new("dco_missing")
            .with("commits", shown)
            .with("more", lacking.len() - shown.len())
            .with("guide", &guide)
            .with("merge_base", now.input.changes.map(|it| it.merge_base.short()));
        ("a commit is not signed off", comment)
    });
    effects.flag_with_comment(Label::new("dco-signoff: no"), problem);
}

fn is_signed_off(commit: &Commit) -> bool {
    let message = commit.message.to_ascii_lowercase();
    let mut signers = message.lines().filter_map(|line| line.strip_prefix("signed-off-by:"));
    signers.any(|signer| signer.contains(char::is_alphanumeric))
}

/// Anybody can put any author on a commit, so only the pull request's author is believed.
fn is_exempt(now: &Present, commit: &Commit) -> bool {
    let (options, facts, author) = (&now.config.dco, now.facts, now.author);
    let is_member = || {
        now.is_member(author)
            || options.trusted_org.as_ref().is_some_and(|org| facts.is_member(org, author))
    };
    commit.author == *author
        && (options.trusted_apps.iter().any(|slug| author.is_app(slug))
            || options.skip_dco_check_for_collaborators && facts.access(author).is_some()
            || options.skip_dco_check_for_members && is_member())
}
