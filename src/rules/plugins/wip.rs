//! Marks drafts, and titles that start with WIP.

use std::sync::LazyLock;

use regex::Regex;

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

/// Brackets and emoji may come first, also as GitHub spells one: `:construction:`.
fn says_wip(title: &str) -> bool {
    static WIP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?::[a-z_]+:|[^\p{L}\p{N}])*(?i:wip)(?:[^A-Za-z0-9_]|$)")
            .expect("a fixed pattern")
    });
    WIP.is_match(title)
}

#[test]
fn wip_is_the_first_word() {
    let signed = ["🚧WIP cache", "🚧 [WIP] cache", "⚠️ WIP", ":construction: WIP: cache"];
    for title in ["WIP", "[wip] cache", "WIP: cache", "[[WIP]] cache"].into_iter().chain(signed) {
        assert!(says_wip(title), "{title}");
    }
    for title in ["Wipe the cache", "cache WIP", "修复 WIP", "🚧 wip_count", ""] {
        assert!(!says_wip(title), "{title}");
    }
}
