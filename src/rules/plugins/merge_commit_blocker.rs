//! Keeps merge commits out of pull requests.

use crate::config::RepoConfig;
use crate::domain::{Evidence, Label, Message, Sha};
use crate::rules::effects::{Effects, Record};
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct MergeCommitBlocker;

impl Plugin for MergeCommitBlocker {
    fn name(&self) -> &'static str {
        "mergecommitblocker"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/contains-merge-commits` on while a pull request holds a merge commit."
    }

    fn reads(&self, config: &RepoConfig) -> Reads {
        Reads::FILES | Reads::CONTENTS.when(config.updates_branches())
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, flag_merge_commits)]
    }
}

fn flag_merge_commits(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let update = own_update(now).filter(|it| !now.journal.merge.own_merges.contains(it));
    update.inspect(|it| effects.keep(Record::OwnMerge((*it).clone())));
    let own: Vec<_> = now.journal.merge.own_merges.iter().chain(update).collect();
    let merge = now.commits().iter().find(|commit| commit.is_merge && !own.contains(&&commit.sha));
    let problem = merge.map(|commit| {
        let comment = Message::new("merge_commits")
            .with("commit", commit.sha.short())
            .with("branch", &pull.base_branch);
        ("it holds a merge commit", comment)
    });
    effects.flag_with_comment(Label::new("do-not-merge/contains-merge-commits"), problem);
}

/// The commit of the update that the bot asked for, even if a push has already followed it.
fn own_update<'a>(now: &Present<'a>) -> Option<&'a Sha> {
    let (asked, _) = now.input.journal.merge.updating.as_ref()?;
    let announced = now.input.evidence.iter().find_map(|received| match &received.evidence {
        Evidence::Updated { from, to } if from == asked => Some(to),
        _ => None,
    });
    announced.or(now.revision().filter(|it| it.is_own_update).map(|it| &it.head))
}
