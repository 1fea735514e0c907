//! Every shipped fixture holds, and a fixture that should not, does not.

use std::sync::Arc;

use walkdir::WalkDir;

use super::scene::{KEY, TEMPLATES};
use crate::replay::play::Played;
use crate::replay::{Fixture, play, timeline};

const OPENED: &str =
    "repo: {name: acme/widgets, members: [ada], files: {OWNERS: 'approvers: [ada]'}}
steps:
- open: {author: ben, files: [a.go]}
";

async fn played(fixture: &Fixture) -> Vec<Played> {
    play(fixture, KEY.clone(), Arc::clone(&TEMPLATES)).await.unwrap()
}

fn refusal(text: &str) -> String {
    Fixture::parse_all("t.yaml", text).unwrap_err().to_string()
}

#[tokio::test]
async fn every_shipped_fixture_holds() {
    let (mut threads, mut failures) = (0, Vec::new());
    for entry in WalkDir::new("fixtures")
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
    {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        for fixture in Fixture::parse_all(&entry.path().to_string_lossy(), &text).unwrap() {
            assert!(
                fixture.steps.iter().any(|step| step.expect.is_some()),
                "{} expects nothing",
                fixture.title()
            );
            for (step, played) in fixture.steps.iter().zip(played(&fixture).await) {
                let problems = played.unmet.iter().chain(&played.errors);
                failures.extend(problems.map(|problem| fixture.blame(step, problem).to_string()));
            }
            threads += 1;
        }
    }
    assert!(threads > 20 && failures.is_empty(), "{threads} threads:\n{}", failures.join("\n"));
}

#[tokio::test]
async fn every_kind_of_expectation_can_fail() {
    let wrong = "labels: [x], assignees: [x], reviewers: [x], jobs: [x], state: merged, title: x, milestone: x, has: [x], \
        lacks: [approved], statuses: {x: success}, approved: false, approved_by: [x], owners: {OWNERS: false}, reply: true, \
        quiet: false, says: [nonesuch]";
    let text = format!("{OPENED}- comment: {{user: ada, body: /approve}}\n  expect: {{{wrong}}}");
    let unmet = played(&Fixture::parse_all("t.yaml", &text).unwrap()[0]).await.remove(1).unmet;
    assert_eq!(unmet.len(), 16, "{unmet:#?}");
}

#[tokio::test]
async fn the_timeline_says_who_did_what_and_why() {
    let text = format!("{OPENED}- comment: {{user: ben, body: \"/lgtm \\e[31m\\n/hold\"}}");
    let fixture = &Fixture::parse_all("t.yaml", &text).unwrap()[0];
    let coloured = timeline(fixture, &played(fixture).await, &TEMPLATES).unwrap();
    let plain = anstream::adapter::strip_str(&coloured).to_string();
    insta::assert_snapshot!(plain.split("\n\n").nth(2).unwrap(), @r"
    09:02  ben comments
           > /lgtm \u{1b}[31m
           > /hold
           ✓ /hold (ben): anyone may hold a pull request
           ✗ /lgtm \u{1b}[31m (ben): You cannot give lgtm to your own pull request.
           bowsprit adds the label do-not-merge/hold
           bowsprit comments
             │ @ben, about this:
             │ - `/lgtm  [31m`: You cannot give lgtm to your own pull request.
    ");
}

#[test]
fn a_bad_fixture_is_named_by_file_line_and_cause() {
    let cases = [
        (format!("{OPENED}- coment: {{user: ada, body: hi}}"), "line 4", "coment"),
        (format!("{OPENED}- comment: {{user: ada}}"), "line 4", "body"),
        (format!("{OPENED}- push: {{}}\n  expect: {{lables: []}}"), "line 5", "lables"),
        (format!("{OPENED}- push: {{}}\n  ready: {{}}"), "line 4", "one action"),
        (format!("{OPENED}- open_issue: {{author: ada}}"), "line 4", "opens once"),
        (format!("{OPENED}plugins:\n  aprove: []"), "line 5", "did you mean `approve`"),
        ("repo: {name: a/b}\nsteps:\n- push: {}".to_owned(), "line 3", "first step"),
        ("# nothing".to_owned(), "line 1", "no thread"),
    ];
    for (text, line, cause) in cases {
        let message = refusal(&text);
        assert!(
            message.starts_with(&format!("t.yaml, {line}:")) && message.contains(cause),
            "{message}"
        );
    }
}
