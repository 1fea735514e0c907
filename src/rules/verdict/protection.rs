//! The rules of the base branch that GitHub itself would enforce at the merge.

use crate::domain::{Blocker, BlockerKind as Kind, Login, MergeFacts, Protection, Pull};
use crate::rules::view::Present;

/// Classic branch protection, and the rulesets.
pub fn in_force<'a>(
    now: &Present<'a>,
    pull: &'a Pull,
) -> impl Iterator<Item = &'a Protection> + use<'a> {
    let classic = pull.merging.as_ref().map(|github| &github.protection);
    classic.into_iter().chain(now.input.facts.branch(&pull.base_branch).map(|it| &it.protection))
}

pub fn unmet(now: &Present, pull: &Pull, github: &MergeFacts) -> Vec<Blocker> {
    let mut blockers = Vec::from_iter(reviews(now, pull, github));
    blockers.extend(teams(now, pull, github));
    let open = github.unresolved_conversations.len();
    if open > 0 && in_force(now, pull).any(|it| it.needs_conversations_resolved) {
        let reason = match open {
            1 => "A conversation on its code is not resolved.".to_owned(),
            _ => format!("{open} conversations on its code are not resolved."),
        };
        let remedy = "The author or somebody with write access resolves each one on GitHub.";
        let blocker = Blocker::new(Kind::Conversation, "conversations", reason, remedy);
        blockers.push(blocker.awaiting([now.author.login.clone()]));
    }
    blockers
}

fn reviews(now: &Present, pull: &Pull, github: &MergeFacts) -> Option<Blocker> {
    let needed = in_force(now, pull).filter_map(|it| it.approvals).max();
    // A request for changes is GitHub's decision even where no rule makes it binding.
    let is_objected_to = !github.objecting.is_empty() && needed.is_some()
        || github.review_approved == Some(false) && github.blocked && !github.review_required;
    let (reason, remedy) = if is_objected_to {
        (
            "A reviewer has requested changes.",
            "That reviewer approves it, or the review is dismissed.",
        )
    } else if github.review_required || needed.is_some_and(|needed| github.approving.len() < needed)
    {
        (
            "The branch's rules need an approving GitHub review.",
            "Somebody with write access approves it on GitHub.",
        )
    } else {
        return None;
    };
    let awaited = is_objected_to.then(|| now.author.login.clone());
    Some(Blocker::new(Kind::Review, "review", reason.to_owned(), remedy).awaiting(awaited))
}

fn teams(now: &Present, pull: &Pull, github: &MergeFacts) -> Vec<Blocker> {
    // GitHub's own reading of the file patterns is the one that counts.
    if github.is_clear && !pull.is_upper_layer() {
        return Vec::new();
    }
    let paths = now.changed_paths();
    let required = in_force(now, pull).flat_map(|it| &it.required_teams);
    let unmet = required.filter(|it| it.reviews_any_of(&paths)).filter(|required| {
        let members = now.facts.team(&required.team);
        let is_member = |login: &&Login| members.contains(*login);
        github.approving.iter().filter(is_member).count() < required.approvals
    });
    let blocker = unmet.map(|required| {
        let (team, count) = (&required.team, required.approvals);
        let reviews = if count == 1 {
            "an approving GitHub review".to_owned()
        } else {
            format!("{count} approving GitHub reviews")
        };
        let reason = format!("The branch's rules need {reviews} from the team {team}.");
        Blocker::new(Kind::Review, team, reason, "Members of that team approve it on GitHub.")
    });
    blocker.collect()
}
