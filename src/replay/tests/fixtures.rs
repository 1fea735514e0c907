//! Every shipped fixture holds, and a fixture that should not, does not.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use walkdir::WalkDir;

use super::scene::{KEY, TEMPLATES, read};
use crate::domain::Message;
use crate::render::{Override, Templates};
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

fn files_in(folder: &str) -> impl Iterator<Item = (PathBuf, String)> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.map(|file| (file.path().to_owned(), std::fs::read_to_string(file.path()).unwrap()))
}

fn tag(template: &str) -> String {
    format!("<!-- from {template} -->")
}

/// The built-in messages, each ending in a tag that shows where it was posted, and their names.
fn tagged_templates() -> (Arc<Templates>, BTreeSet<String>) {
    let (mut overrides, mut names) = (Vec::new(), BTreeSet::new());
    for (path, text) in files_in("templates/messages") {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let text = format!("{}{}", text.trim_end(), tag(&name));
        overrides.push(Override { name: format!("messages/{name}.md"), text });
        names.insert(name);
    }
    (Arc::new(Templates::new(overrides, None).unwrap()), names)
}

/// Messages that take something a fixture cannot stage: variables, and a part of the text.
const UNSTAGED: &[(&str, &str, &str)] = &[
    ("backport_branch_taken", "{branch: pick}", "`pick` holds"),
    ("backport_issue", "{number: 1, target: v1}", "#1 conflicts with `v1`"),
    ("backport_untraceable", "{target: v1}", "onto `v1`"),
    ("body_changed", "{}", "description changed"),
    ("github_refused", "{reason: Locked}", "`Locked`"),
    ("merge_refused", "{reason: Locked, expires: true}", "`Locked`"),
    ("repo_config_broken", "{problem: {file: a.yaml, line: 3, cause: Odd}}", "Odd"),
];

#[test]
fn the_messages_that_no_fixture_reaches_render() {
    for (template, variables, part) in UNSTAGED {
        let message = Message { template: (*template).to_owned(), variables: read(variables) };
        assert!(TEMPLATES.message(&message).unwrap().contains(part), "{template}");
    }
}

#[tokio::test]
async fn every_shipped_fixture_holds_and_every_message_is_posted() {
    let (templates, mut unposted) = tagged_templates();
    unposted.retain(|name| UNSTAGED.iter().all(|(unstaged, ..)| unstaged != name));
    let (mut threads, mut failures) = (0, Vec::new());
    for (path, text) in files_in("fixtures").filter(|it| !it.0.starts_with("fixtures/events")) {
        for fixture in Fixture::parse_all(&path.to_string_lossy(), &text).unwrap() {
            assert!(
                fixture.steps.iter().any(|step| step.expect.is_some()),
                "{} expects nothing",
                fixture.title()
            );
            let steps = play(&fixture, KEY.clone(), Arc::clone(&templates)).await.unwrap();
            for (step, played) in fixture.steps.iter().zip(steps) {
                let problems = played.unmet.iter().chain(&played.errors);
                failures.extend(problems.map(|problem| fixture.blame(step, problem).to_string()));
                let written = format!("{:?}", played.effects);
                unposted.retain(|name| !written.contains(&tag(name)));
            }
            threads += 1;
        }
    }
    assert!(threads > 100 && failures.is_empty(), "{threads} threads:\n{}", failures.join("\n"));
    assert!(
        unposted.is_empty(),
        "add a fixture that posts these, or list them in UNSTAGED: {unposted:?}"
    );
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
