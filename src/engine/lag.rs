//! Tells whether a read is older than something that we know.

use jiff::{SignedDuration, Timestamp};

use super::{Engine, Result};
use crate::domain::{Field, Known, Landmark, MAX_LAG, PullState, Repository, Sha, Snapshot, Topic};
use crate::github::Fence;

/// For this long after a push, GitHub may still tell of the conflict that it mended.
const STALE_CONFLICT: SignedDuration = SignedDuration::from_secs(20);

/// Each with the time to read again.
#[derive(Clone, Copy)]
pub enum Lag {
    /// It lacks what we have read or written before, so a decision would undo or repeat that.
    /// Or it shows code that has been replaced, for which nothing may be granted.
    TooOld(Timestamp),
    /// It lacks what a webhook or a merge has told us. More of that may keep coming, so commands
    /// are carried out, but the pool takes no step.
    BehindNews(Timestamp),
}

impl Engine {
    /// `now` is from before the read. Unless the read is too old, it raises the job's floor.
    pub(super) async fn lag_of(
        &self,
        snapshot: &Snapshot,
        has_turn: bool,
        fence: &Fence,
        now: Timestamp,
    ) -> Result<Option<Lag>> {
        let pull = snapshot.open_pull();
        let mut topics = vec![Topic::Thread(snapshot.key.number)];
        topics.extend(pull.map(|pull| Topic::Commit(pull.head.clone())));
        let announced = self.store.announced(snapshot.key.repo, &topics, now - MAX_LAG).await?;
        let unshown =
            Vec::from_iter(announced.iter().filter(|it| !it.landmark.is_shown_by(snapshot)));
        let of_other_code = unshown.iter().copied().find(|it| {
            matches!(it.landmark, Landmark::Set { field: Field::Head(_) | Field::Base(_), .. })
        });
        if let Some(missing) =
            fence.floor().missing_from(snapshot, &announced, now).or(of_other_code)
        {
            tracing::info!(missing = missing.landmark.key(), "GitHub's answer is out of date");
            return Ok(Some(Lag::TooOld(missing.next_look(now))));
        }
        fence.floor().rise_to(snapshot, self.clock.now());
        // Without the turn, a missing result is taken from its webhook afterwards.
        let matters = |it: &&Known| has_turn || !matches!(it.landmark, Landmark::Check { .. });
        let mut missing = unshown.into_iter().find(matters).cloned();
        if let Some(pull) = pull.filter(|_| has_turn && missing.is_none()) {
            missing =
                self.push_after(&snapshot.repo, &pull.base_branch, &pull.base_tip, now).await?;
        }
        Ok(missing.map(|missing| Lag::BehindNews(missing.next_look(now))))
    }

    /// A recent push to the branch, or a merge of ours, that `tip` does not have in its history.
    pub(super) async fn push_after(
        &self,
        repo: &Repository,
        branch: &str,
        tip: &Sha,
        now: Timestamp,
    ) -> Result<Option<Known>> {
        let topic = Topic::Branch(branch.to_owned());
        let pushes = self.store.announced(repo.id, &[topic], now - MAX_LAG).await?;
        let has_left = |commit: &Sha| {
            let mut landmarks = pushes.iter().map(|push| &push.landmark);
            landmarks.any(|it| matches!(it, Landmark::Tip { before, .. } if before == commit))
        };
        let github = self.app.installation(repo.installation);
        for push in &pushes {
            let Landmark::Tip { after, .. } = &push.landmark else { continue };
            if after != tip
                && !has_left(after)
                && (has_left(tip) || !github.is_ancestor(repo, after, tip).await?)
            {
                return Ok(Some(push.clone()));
            }
        }
        Ok(None)
    }
}

/// Takes such a conflict for unknown, so that it is asked about again.
pub fn doubt_conflict(snapshot: &mut Snapshot, last: Option<&PullState>) {
    let Some((pull, last)) = snapshot.pull.as_mut().zip(last) else { return };
    let may_be_stale = match last.head == pull.head {
        false => last.conflicts == Some(true),
        true => {
            last.conflicts.is_none()
                && last.pushed_at.is_some_and(|at| snapshot.read_at < at + STALE_CONFLICT)
        }
    };
    pull.conflicts.take_if(|conflicts| *conflicts && may_be_stale);
}
