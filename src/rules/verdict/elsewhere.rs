//! Blockers on other threads: blocker issues, the layer below in a stack, and `Depends-on`.

use std::sync::LazyLock;

use regex::Regex;

use crate::config::Tide;
use crate::domain::{Blocker, BlockerKind as Kind, Pull, Status, ThreadRef};
use crate::rules::view::Present;

const MAX_DEPENDENCIES: usize = 20;

pub fn blocker_issues(now: &Present, pull: &Pull, tide: &Tide) -> Vec<Blocker> {
    let issues = tide.blocker_label.iter().flat_map(|label| now.facts.issues_labelled(label));
    let blocking = issues.filter(|(_, title)| blocks(title, &pull.base_branch));
    blocking
        .map(|(number, title)| {
            let reason =
                format!("Issue #{number} blocks merging into {}: {title}", pull.base_branch);
            Blocker::new(
                Kind::BlockerIssue,
                format!("#{number}"),
                reason,
                "Somebody closes the issue, or takes its label off.",
            )
        })
        .collect()
}

/// `branch:NAME` in the title narrows it.
fn blocks(title: &str, branch: &str) -> bool {
    static NAMED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)\bbranch:([^\s,;]+)").expect("a fixed pattern"));
    fn bare(name: &str) -> &str {
        name.trim_matches(|c: char| !c.is_alphanumeric())
    }
    let named = NAMED.captures_iter(title).filter_map(|found| Some(bare(found.get(1)?.as_str())));
    let named: Vec<_> = named.filter(|name| !name.is_empty()).collect();
    named.is_empty() || named.contains(&bare(branch))
}

/// Only the lowest layer merges, and only once its own base is the stack's.
pub fn layer_below(now: &Present, pull: &Pull) -> Option<Blocker> {
    let layer = pull.layer.as_ref().filter(|_| pull.is_upper_layer())?;
    let (own_base, base) = (&layer.own_base.name, &pull.base_branch);
    let retarget = format!(
        "The author changes its base to {base}, and rebases it if need be. If {own_base} is meant to live on, the operator lists it in tide.long_lived_branches."
    );
    let Some((number, status)) = layer.below else {
        let reason = format!("Its base is still {own_base}, though the layers below have merged.");
        let remedy = format!("GitHub changes its base to {base}.");
        return Some(Blocker::new(Kind::Stack, own_base, reason, &remedy));
    };
    let (what, remedy) = match status {
        Status::Open => ("is still open", "That one merges first."),
        Status::Merged => ("has merged", &*retarget),
        Status::Closed => (
            "was closed without merging",
            "The author reopens that one, or takes it out of the stack.",
        ),
    };
    let subject = ThreadRef { repo: now.repo.clone(), number };
    let reason = format!("It is stacked on #{number}, which {what}.");
    let awaited = (status != Status::Open).then(|| now.author.login.clone());
    Some(Blocker::new(Kind::Stack, subject, reason, remedy).awaiting(awaited))
}

pub fn dependencies(now: &Present) -> Vec<Blocker> {
    let here = &now.snapshot.repo.name;
    let blocker = |(index, word): (usize, &str)| {
        let named = ThreadRef::parse(word, here).filter(|_| index < MAX_DEPENDENCIES);
        let found = named
            .as_ref()
            .and_then(|named| now.facts.thread(named, &now.author.login))
            .filter(|it| it.is_pull);
        let (what, remedy) = match found.map(|it| it.status) {
            Some(Status::Merged) => return None,
            Some(Status::Open) => ("is still open", "That one merges."),
            Some(Status::Closed) => {
                ("was closed without merging", "The author changes the Depends-on line.")
            }
            None if index >= MAX_DEPENDENCIES => {
                ("is one too many to follow", "The author shortens the Depends-on lines.")
            }
            None => (
                "is no pull request that the bot can see",
                "The author corrects the Depends-on line.",
            ),
        };
        let subject = named.map_or(word.to_owned(), |named| named.to_string());
        Some(Blocker::new(
            Kind::Dependency,
            &subject,
            format!("It depends on {subject}, which {what}."),
            remedy,
        ))
    };
    named_dependencies(&now.expected.body)
        .iter()
        .map(String::as_str)
        .enumerate()
        .take(MAX_DEPENDENCIES + 1)
        .filter_map(blocker)
        .collect()
}

/// A template's example in an HTML comment or a code block is none.
fn named_dependencies(body: &str) -> Vec<String> {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let key = r"^[ \t*+_.)\d-]*(?:\[[ x]\][ \t*_]*)?depends[- ]on[*_]*:[*_]*";
        // Up to any HTML.
        let rest = r"(?:<https:|[^\n<])*";
        let item = r"\n[ \t]*(?:[*+-]|\d+[.)])[ \t]";
        // Below a line that names something, a list may be about other things.
        let named = r"[ \t]*(?:\[[ x]\] )?[`\[<]?(?:https:|[\w./-]*#\d)";
        let names = format!(r"\s*?(?:{item}{rest})+|{rest}(?:{item}{named}{rest})*");
        [r"(?s)<!--.*?-->|```.*?```", &format!("(?im){key}({names})")]
            .map(|pattern| Regex::new(pattern).expect("a fixed pattern"))
    });
    let [hidden, line] = &*PATTERNS;
    let prose = hidden.replace_all(body, "");
    let lines = line.captures_iter(&prose).filter_map(|found| Some(found.get(1)?.as_str()));
    let words = lines
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || ",()[]<>`".contains(c)))
        .map(|word| word.trim_end_matches(['.', ';']));
    words
        .filter(|word| {
            word.starts_with("https://")
                || word.split_once('#').is_some_and(|(_, number)| !number.is_empty())
        })
        .map(String::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dependencies_are_read_from_prose_only() {
        let body = "Depends-on: #1, acme/gears#2.\r\n<!--\nDepends-on: #3\n-->\n- depends on: none\n```\nDepends-on: #4\n```";
        assert_eq!(named_dependencies(body), ["#1", "acme/gears#2"]);
        let listed = "1. **Depends on:**\r\n- #1\r\n- `#2`\r\n\r\n- #3";
        assert_eq!(named_dependencies(listed), ["#1", "#2"]);
        for body in [
            "Depends-on:\n1. #1\n2) the client, #2",
            "Depends-on:\n\n- #1\n- #2",
            "Depends-on: #1\n- [ ] #2\n- Fixes #3",
            "Depends-on: <!-- A number, as in #3 --> #1 #2\n\n- #3",
            "- Depends-on: #1\n- Depends-on: #2",
        ] {
            assert_eq!(named_dependencies(body), ["#1", "#2"], "{body}");
        }
    }

    #[test]
    fn a_blocker_issue_that_names_branches_blocks_only_those() {
        assert!(blocks("CI is down", "main"));
        assert!(blocks("Freeze branch:main Branch:\"release-1\"", "release-1"));
        assert!(!blocks("Freeze branch:release-1", "main"));
        assert!(blocks("Freeze (branch:v1.2,branch:`main`).", "main"));
    }
}
