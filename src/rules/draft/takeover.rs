//! Taking over from another bot.

use super::Draft;
use crate::domain::{CommentKey, OldNotifier, SourceKind};

const NOTIFIER: &str = "[APPROVALNOTIFIER]";

impl Draft<'_> {
    /// Keeps a switch-over from posting a notifier on every open pull request at once.
    pub(super) fn follow_old_notifier(&mut self) {
        let mut comments = self.input.snapshot.comments.iter();
        let found = comments.rfind(|it| {
            it.source.kind == SourceKind::Comment
                && self.thread.is_previous_bot(&it.author)
                && it.body.starts_with(NOTIFIER)
        });
        let has_our_own = self.journal.posted_as(&CommentKey::notifier()).next().is_some();
        if let Some(found) = found.filter(|found| {
            self.journal.old_notifier.as_ref().is_none_or(|old| old.id < found.source.id)
        }) {
            let approved = !found.body.lines().next().unwrap_or_default().contains("NOT APPROVED");
            self.journal.old_notifier =
                Some(OldNotifier { id: found.source.id, approved, outdated: has_our_own });
        }
        let (before, ledger) = (&self.input.journal.ledger, &self.journal.ledger);
        let grants = ledger.grants[before.grants.len()..].iter().map(|grant| grant.position);
        let cancels = ledger.cancels[before.cancels.len()..].iter().map(|cancel| cancel.position);
        let is_news =
            self.news.pushed || grants.chain(cancels).any(|it| it.at >= self.input.live_from);
        if let (Some(old), Some(approval), false) =
            (&mut self.journal.old_notifier, &self.findings.approval, self.input.config.shadow)
        {
            old.outdated |= is_news || old.approved != approval.approved;
        }
    }
}
