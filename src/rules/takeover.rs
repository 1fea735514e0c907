//! Taking over from another bot.

use super::turn::Turn;
use crate::domain::{Actor, CommentKey, OldNotifier, SourceKind};

const NOTIFIER: &str = "[APPROVALNOTIFIER]";

impl Turn<'_> {
    pub fn is_previous_bot(&self, actor: &Actor) -> bool {
        self.input.previous_bots.contains(&actor.login)
    }
}

/// Keeps a switch-over from posting a notifier on every open pull request at once.
pub fn follow_old_notifier(turn: &mut Turn) {
    let mut comments = turn.input.snapshot.comments.iter();
    let found = comments.rfind(|it| {
        it.source.kind == SourceKind::Comment
            && turn.is_previous_bot(&it.author)
            && it.body.starts_with(NOTIFIER)
    });
    let has_our_own = turn.journal.posted_as(&CommentKey::notifier()).next().is_some();
    if let Some(found) = found.filter(|found| {
        turn.journal.old_notifier.as_ref().is_none_or(|old| old.id < found.source.id)
    }) {
        let approved = !found.body.lines().next().unwrap_or_default().contains("NOT APPROVED");
        turn.journal.old_notifier =
            Some(OldNotifier { id: found.source.id, approved, outdated: has_our_own });
    }
    let judged = &turn.journal.entries[turn.input.journal.entries.len()..];
    let is_news = turn.pushed
        || judged.iter().any(|entry| entry.stance.is_some() && entry.at >= turn.input.live_from);
    if let (Some(old), Some(approval), false) =
        (&mut turn.journal.old_notifier, &turn.approval, turn.input.config.shadow)
    {
        old.outdated |= is_news || old.approved != approval.approved;
    }
}
