//! Marks drafts, and titles that start with WIP.

use crate::domain::Label;
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Settle, Stage};
use crate::rules::view::Present;

pub struct Wip;

impl Plugin for Wip {
    fn name(&self) -> &'static str {
        "wip"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/work-in-progress` on a draft, or while the title starts with WIP."
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, keep_label)]
    }
}

fn keep_label(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let why = match pull.draft {
        true => Some("it is a draft"),
        false => says_wip(&now.expected.title).then_some("the title says WIP"),
    };
    effects.flag(Label::new("do-not-merge/work-in-progress"), why);
}

fn says_wip(title: &str) -> bool {
    let is_mark = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let title = title.strip_prefix(is_mark).unwrap_or(title).to_ascii_lowercase();
    title.strip_prefix("wip").is_some_and(|rest| rest.chars().next().is_none_or(is_mark))
}

#[test]
fn wip_is_a_whole_word_at_the_start() {
    for title in ["WIP", "[wip] cache", "WIP: cache", "🚧WIP cache"] {
        assert!(says_wip(title), "{title}");
    }
    for title in ["Wipe the cache", "cache WIP", "[[WIP]] cache", ""] {
        assert!(!says_wip(title), "{title}");
    }
}
