//! `issue_required`: whether a description refers to another issue or pull request.

use std::sync::LazyLock;

use regex::Regex;

use crate::command::prose_of;
use crate::domain::{RepoName, ThreadRef};
use crate::rules::view::Thread;

/// Whether the thread exists is not asked: it may be in a repository that is hidden from us.
pub fn cites_issue(thread: &Thread, body: &str) -> bool {
    let own = ThreadRef { repo: thread.repo.clone(), number: thread.number };
    references(body, thread.repo).iter().any(|cited| *cited != own)
}

/// Those that GitHub makes links of. An address counts only within the organisation.
fn references(body: &str, here: &RepoName) -> Vec<ThreadRef> {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        let repo = r"[\w.-]+/[\w.-]+";
        let address = format!(r"https?://[\w.:-]+/(?<in>{repo})/(?:issues|pull)/(?<at>\d+)\b");
        // Consumed, so that a `#` in an address, a link's target or an entity is none.
        let other = r"https?://\S+|\]\(#|&#|\\#";
        let short = format!(r"(?:\b(?<of>{repo})#|\B#|\bGH-)(?<number>\d+)\b");
        Regex::new(&format!("(?i){address}|{other}|{short}")).expect("a fixed pattern")
    });
    let prose = prose_of(body);
    let found = REFERENCE.captures_iter(&prose).filter_map(|found| {
        let part = |name| found.name(name).map_or("", |part| part.as_str());
        let written = format!("{}{}#{}{}", part("in"), part("of"), part("at"), part("number"));
        let reference = ThreadRef::parse(&written, here)?;
        (part("in").is_empty() || reference.repo.org().eq_ignore_ascii_case(here.org()))
            .then_some(reference)
    });
    found.collect()
}

#[test]
fn only_what_github_would_link_is_a_reference() {
    let here = RepoName::new("acme/widgets");
    let cited = |body| Vec::from_iter(references(body, &here).iter().map(|it| it.short(&here)));
    assert_eq!(cited("Fixes #12, (#13) and GH-14."), ["#12", "#13", "#14"]);
    assert_eq!(cited("See https://github.com/Acme/gears/issues/3#top"), ["Acme/gears#3"]);
    assert_eq!(
        cited("Like [this](https://github.com/acme/widgets/pull/4), a/b#5"),
        ["#4", "a/b#5"]
    );
    for body in [
        "See https://github.com/not-acme/gears/issues/3",
        "# Heading\nFixes #",
        "<!-- Fixes #2 -->",
        "`#2`\n```\nFixes #2\n```\n\n    #2",
        "It&#39;s #12ab34, C#7, [up](#1) and https://example.com/a/#2",
    ] {
        assert_eq!(cited(body), [""; 0], "{body}");
    }
}
