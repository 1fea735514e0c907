//! What a merge takes, for the notifier. It is the same all through a review, which saves edits.

use crate::config::TideQuery;
use crate::domain::{Label, MergeNeeds, Pull};
use crate::rules::view::Present;

pub fn merge_needs(now: &Present, pull: &Pull) -> MergeNeeds {
    let (config, base) = (now.config, &pull.base_branch);
    let is_for_it = |query: &&TideQuery| {
        (query.included_branches.is_empty() || query.included_branches.contains(base))
            && !query.excluded_branches.contains(base)
            && query.author.as_ref().is_none_or(|author| *author == now.author.login)
    };
    let tide = config.tide.as_ref();
    let query = tide.and_then(|tide| tide.queries.iter().find(is_for_it));
    let mut labels = query.map(|query| query.labels.clone()).unwrap_or_default();
    let mut takes = |label: Label| {
        labels.extract_if(.., |any| *any == [label.clone()]).count() > 0 || query.is_none()
    };
    let takes_lgtm = config.plugins.contains("lgtm") && takes(Label::lgtm());
    MergeNeeds {
        lgtms: if takes_lgtm { config.lgtm.minimum_reviewers } else { 0 },
        review_gives_lgtm: config.lgtm.review_acts_as_lgtm,
        review_approves: !config.approve.ignore_review_state,
        approval: takes(Label::approved()),
        labels,
        checks: query.is_some(),
        bot_merges: query.and(tide).is_some_and(|tide| tide.merge),
    }
}
