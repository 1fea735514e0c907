//! Keeps out commit messages that would close issues from every fork, or that await a squash.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::json;

use crate::config::RepoConfig;
use crate::domain::{Commit, Label, Message};
use crate::rules::effects::Effects;
use crate::rules::plugin::{Plugin, Reads, Settle, Stage};
use crate::rules::view::Present;

pub struct InvalidCommitMsg;

const COMMITS_SHOWN: usize = 30;

impl Plugin for InvalidCommitMsg {
    fn name(&self) -> &'static str {
        "invalidcommitmsg"
    }

    fn about(&self) -> &'static str {
        "Keeps `do-not-merge/invalid-commit-message` on while the title or a commit would close an issue, or a commit is a `fixup!`, `amend!` or `squash!`."
    }

    fn reads(&self, _: &RepoConfig) -> Reads {
        Reads::FILES
    }

    fn settles(&self) -> &'static [(Stage, Settle)] {
        &[(Stage::Changes, flag_messages)]
    }
}

fn flag_messages(now: &Present, effects: &mut Effects) {
    if now.open_pull().is_none() {
        return;
    }
    let checks = now.config.invalid_commit_msg;
    let offenders = |test: &dyn Fn(&Commit) -> bool| -> Vec<_> {
        let commits = now.commits().iter().filter(|commit| test(commit)).take(COMMITS_SHOWN);
        commits
            .map(|commit| json!({"sha": commit.sha.short(), "subject": commit.subject()}))
            .collect()
    };
    let title = checks.issue_closing_keywords && closes_an_issue(&now.expected.title);
    let closing =
        offenders(&|commit| checks.issue_closing_keywords && closes_an_issue(&commit.message));
    let fixups = offenders(&|commit| {
        checks.fixup_prefix
            && ["fixup!", "amend!", "squash!"].iter().any(|it| commit.message.starts_with(it))
    });
    let problem = (title || !closing.is_empty() || !fixups.is_empty()).then(|| {
        let comment = Message::new("invalid_commit_message")
            .with("title", title)
            .with("closing", closing)
            .with("fixups", fixups);
        ("the title or a commit message is not allowed", comment)
    });
    effects.flag_with_comment(Label::new("do-not-merge/invalid-commit-message"), problem);
}

/// By GitHub's rules for closing keywords.
pub fn closes_an_issue(text: &str) -> bool {
    static CLOSING: LazyLock<Regex> = LazyLock::new(|| {
        let keyword = r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)";
        let repo = r"[\w.-]+/[\w.-]+";
        let issue = format!(r"(?:(?:{repo})?#|GH-|https?://[\w.-]+/{repo}/(?:issues|pull)/)[0-9]+");
        Regex::new(&format!(r"(?i-u){keyword}[\s:]+{issue}")).expect("a fixed pattern")
    });
    CLOSING.is_match(text)
}

#[test]
fn closing_keywords_are_whole_words_before_any_kind_of_reference() {
    for text in [
        "Fixes #1",
        "fix GH-4",
        "closed: my-org/my-repo#2",
        "resolve https://github.com/a/b/issues/3",
    ] {
        assert!(closes_an_issue(text), "{text}");
    }
    for text in ["prefix #1", "Fixes the cache, see #1", "fix#1"] {
        assert!(!closes_an_issue(text), "{text}");
    }
}
