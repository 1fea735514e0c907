//! Every shipped fixture holds, and a fixture that should not, does not.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use walkdir::WalkDir;

use super::scene::{KEY, TEMPLATES, read};
use crate::config::Config;
use crate::domain::Message;
use crate::render::{Override, Templates};
use crate::replay::play::Played;
use crate::replay::{Diff, Fixture, json_lines, play, play_under, timeline};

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

pub fn files_in(folder: &str) -> impl Iterator<Item = (PathBuf, String)> {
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
    (
        "landing_stopped",
        "{batch: 2, reason: Odd, branch: main, landed: [1], left: [3]}",
        "Merged: #1.",
    ),
    ("merge_refused", "{reason: Locked, expires: true}", "`Locked`"),
    ("override_tied", "{names: [scan, lint]}", "`scan`, `lint` only"),
    ("parked", "{attempts: 10, reason: Odd}", "`Odd`"),
    ("repo_config_broken", "{problem: {file: a.yaml, line: 3, cause: Odd}}", "Odd"),
    (
        "thrown_out",
        "{branch: main, base: a, commit: b, failures: 3, check: unit, url: , timed_out: true, can_retest: false}",
        "`unit` gave no result in time. Push a fix to",
    ),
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
        quiet: false, says: [nonesuch], omits: [ada], reactions: [x], descriptions: {x: y}, checks: {x: success}, \
        branches: [], merge_queue: [1], commits: {main: [x], gone: [x]}";
    let text = format!("{OPENED}- comment: {{user: ada, body: /approve}}\n  expect: {{{wrong}}}");
    let unmet = played(&Fixture::parse_all("t.yaml", &text).unwrap()[0]).await.remove(1).unmet;
    assert_eq!(unmet.len(), 24, "{unmet:#?}");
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
           ✗ /lgtm \u{1b}[31m (ben): Nothing was given, because the words after `/lgtm` may qualify it. If you mean it without reservation, please put `/lgtm` alone on its line.
           ✓ /hold (ben): anyone may hold a pull request
           bowsprit adds the label do-not-merge/hold
           bowsprit comments
             │ @ben, about this:
             │ - `/lgtm  [31m`: Nothing was given, because the words after `/lgtm` may qualify it. If you mean it without reservation, please put `/lgtm` alone on its line.
             │ For a list of commands, comment `/commands`.
    ");
}

#[tokio::test]
async fn a_step_that_cannot_happen_is_named_by_line_and_cause() {
    let open = "- open: {author: ben, files: [b.go], branch: topic}";
    for (steps, cause) in [
        ("- push: {}\n  thread: 2", "line 4: there is no pull request or issue #2 yet"),
        ("- sweep: {}\n  thread: 0", "line 4: there is no pull request or issue #0 yet"),
        (&format!("{open}\n  thread: 3"), "line 4: there is no pull request or issue #3 yet"),
        (&format!("{open}\n{open}"), "line 5: `topic` is already the head of #2, which is open"),
    ] {
        let fixture = &Fixture::parse_all("t.yaml", &format!("{OPENED}{steps}")).unwrap()[0];
        let error = play(fixture, KEY.clone(), Arc::clone(&TEMPLATES)).await.err().unwrap();
        assert_eq!(error.to_string(), format!("t.yaml, {cause}"));
    }
}

#[tokio::test]
async fn every_report_tells_threads_apart() {
    let steps = "- open: {author: ada, files: [b.go], title: Another}
- {comment: {user: ada, body: /hold}, thread: 2, webhooks: {after: 2}}
- wait: 2h
- close: {}";
    let fixture = &Fixture::parse_all("t.yaml", &format!("{OPENED}{steps}")).unwrap()[0];
    let steps = played(fixture).await;

    let lines = json_lines(&steps).unwrap();
    let lines = lines.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
    let described = lines.map(|line| format!("{} {}", line["thread"], line["title"]));
    let (first, second) = (r#"null "A change""#, r#"2 "Another""#);
    assert_eq!(Vec::from_iter(described), [first, second, second, first, first]);

    let coloured = timeline(fixture, &steps, &TEMPLATES).unwrap();
    let plain = anstream::adapter::strip_str(&coloured).to_string();
    let (_, end) = plain.split_once("09:03").unwrap();
    insta::assert_snapshot!(end.rsplit_once(" (").unwrap().0.trim(), @r"
    (#2) ada comments (webhooks 2 steps late)
           > /hold

    09:04  a wait of 2h

    11:04  it is closed
           ✓ (#2) /hold (ada): anyone may hold a pull request
           bowsprit (#2) adds the label do-not-merge/hold

    Labels at the end: needs-ok-to-test; (#2) approved, do-not-merge/hold
    ");

    let config = Config { plugins: read("plugins: {acme: [label]}"), ..Config::default() };
    let without_hold = play_under(fixture, config, KEY.clone(), Arc::clone(&TEMPLATES)).await;
    let diff = Diff::of(fixture, [&steps, &without_hold.unwrap()], &TEMPLATES).unwrap();
    let end = serde_json::json!([
        {"name": "labels", "old": ["needs-ok-to-test"], "new": []},
        {"name": "(#2) labels", "old": ["approved", "do-not-merge/hold"], "new": []},
    ]);
    assert_eq!(serde_json::json!(diff)["end"], end);
}

#[test]
fn a_bad_fixture_is_named_by_file_line_and_cause() {
    let cases = [
        (format!("{OPENED}- coment: {{user: ada, body: hi}}"), "line 4", "coment"),
        (format!("{OPENED}- comment: {{user: ada}}"), "line 4", "body"),
        (format!("{OPENED}- push: {{}}\n  expect: {{lables: []}}"), "line 5", "lables"),
        (format!("{OPENED}- push: {{}}\n  ready: {{}}"), "line 4", "one action"),
        (format!("{OPENED}- wait: 120"), "line 4", "such as `45m` or `2h`"),
        (format!("{OPENED}- wait: -1h"), "line 4", "from 1s to 365d"),
        (format!("{OPENED}- wait: 53w"), "line 4", "from 1s to 365d"),
        (format!("{OPENED}- push: {{}}\n  wait: 2h"), "line 4", "one action"),
        (format!("{OPENED}- lose-database: {{}}"), "line 4", "did you mean `lose_database`"),
        (format!("{OPENED}- lose_database: {{thread: 2}}"), "line 4", "thread"),
        (format!("{OPENED}- push: {{}}\n  threads: 2"), "line 4", "did you mean `thread`"),
        (format!("{OPENED}- push: {{}}\n  thread: two"), "line 5", "two"),
        (format!("{OPENED}- push: {{}}\n  webhooks: {{afte: 2}}"), "line 5", "`after`"),
        (format!("{OPENED}- push: {{}}\n  webhooks: {{after: 2h}}"), "line 5", "2h"),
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
