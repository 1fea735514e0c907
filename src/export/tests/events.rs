use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use super::round_trip::BUSY;
use super::{KEY, Life, TEMPLATES, fixture, notes, policy, replayed};
use crate::domain::Label;
use crate::export::events::{Payloads, stories};
use crate::export::{self, Checkout, Policy, Sources};
use crate::replay::{self, Diff};

const SAMPLE: &str = include_str!("../../../fixtures/events/review.jsonl");

fn beside(checkout: &Path, changed: &[&str]) -> Sources {
    let changed = changed.iter().map(|path| (*path).to_owned()).collect();
    Sources { checkout: Some(Checkout::at(checkout).unwrap()), changed, ..Sources::default() }
}

fn sample_sources() -> Sources {
    beside(Path::new("fixtures/events/checkout"), &["index.go"])
}

async fn converted(text: &str, sources: &Sources) -> anyhow::Result<String> {
    let mut payloads = Payloads::default();
    payloads.add("e.jsonl", text)?;
    let story = stories(&payloads, &[]).remove(0);
    Ok(export::write(story, sources, &Policy::default(), false).await?.text)
}

#[tokio::test]
async fn the_simulators_own_webhooks_reproduce_its_thread() {
    let life = Life::of(BUSY).await;
    let checkout = tempfile::tempdir().unwrap();
    for (path, text) in life.stage.sim.files(&life.thread.repo, "main").unwrap() {
        let path = checkout.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let bodies: Vec<_> = life.hooks.iter().map(|it| String::from_utf8_lossy(&it.body)).collect();
    let mut sources = beside(checkout.path(), &["a.go", "docs/guide.md"]);
    sources.labels.push(Label::new("kind/bug"));
    sources.access.members.insert("ada".to_owned().into());
    life.assert_reproduced_by(&converted(&bodies.join("\n"), &sources).await.unwrap()).await;
}

#[tokio::test]
async fn order_repeats_and_wrapping_make_no_difference() {
    let sources = sample_sources();
    let plain = converted(SAMPLE, &sources).await.unwrap();
    assert_eq!(replayed(&plain).await.labels, ["kind/bug", "lgtm"]);
    assert!(notes(&plain).contains("what @acme-ci-robot did"), "{plain}");
    let lines = || SAMPLE.lines();
    let wrapped = |line| format!("{{\"event\": \"x\", \"request\": {{\"payload\": {line}}}}}");
    for text in [
        lines().rev().chain(lines()).collect::<Vec<_>>().join("\r\n"),
        format!("[{}]", lines().map(wrapped).collect::<Vec<_>>().join(",")),
        format!(
            "Request method: POST\nX-GitHub-Event: pull_request\n\n{SAMPLE}{{\"zen\": \"Hi\"}}"
        ),
    ] {
        assert_eq!(converted(&text, &sources).await.unwrap(), plain);
    }
}

#[tokio::test]
async fn payloads_that_start_midway_still_play() {
    let last = SAMPLE.lines().last().unwrap();
    let text = converted(last, &sample_sources()).await.unwrap();
    assert_eq!(replayed(&text).await.labels, ["lgtm"]);
    assert!(notes(&text).contains("The payloads start after it was opened"));
}

#[tokio::test]
async fn a_mistake_is_named_with_its_line_and_a_gap_with_its_remedy() {
    let refusal =
        async |text: &str| converted(text, &Sources::default()).await.unwrap_err().to_string();
    let gap = refusal(SAMPLE).await;
    assert!(
        gap.contains("git fetch origin pull/12/head") && gap.contains("--changed PATH"),
        "{gap}"
    );
    for (text, start) in [
        (String::new(), "e.jsonl, line 1: it is empty"),
        ("name: a fixture".to_owned(), "e.jsonl, line 1: not valid JSON"),
        (format!("{SAMPLE}{{\"a\": 1}}"), "e.jsonl, line 9: this is no webhook payload"),
        (format!("{SAMPLE}{{\"action\": \"ope"), "e.jsonl, line 9: "),
        (SAMPLE.replace(": 12,", ": NaN,"), "e.jsonl, line 1: not valid JSON at column"),
        (SAMPLE.replace("2026-03-02T10:09", "noon"), "e.jsonl, line 5: "),
        (SAMPLE.replace("acme/widgets", "../x"), "e.jsonl, line 1: `../x` is not"),
    ] {
        let said = refusal(&text).await;
        assert!(said.starts_with(start), "{said}");
    }
}

#[tokio::test]
async fn a_checkouts_history_gives_each_heads_files_and_the_owners_of_the_time() {
    let folder = tempfile::tempdir().unwrap();
    let git = |arguments: &str| {
        let mut git = Command::new("git");
        git.current_dir(folder.path()).env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("GIT_DIR");
        git.args("-c user.name=T -c user.email=t@example.com".split(' '));
        let output = git.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    };
    let commit = |path: &str, text: &str| {
        std::fs::write(folder.path().join(path), text).unwrap();
        git("add -A");
        git("commit -qm Change");
        git("rev-parse HEAD")
    };
    git("init -qb main");
    commit("old.go", "package old\n");
    let base = commit("OWNERS", "approvers: [ben]\n");
    git("checkout -qb cache");
    git("mv old.go moved.go");
    let first = commit("z ü.go", "1\n2\n3\n");
    let second = commit("b.go", "1\n");
    git("checkout -q main");
    git("merge -q --no-ff cache -m Merge");
    let tip = commit("OWNERS", "approvers: [successor]\n");

    let heads = SAMPLE.replace(&"a1".repeat(20), &first).replace(&"a2".repeat(20), &second);
    for base in [base, tip] {
        let events = heads.replace(&"b0".repeat(20), &base).replace(r#""/lgtm""#, r#""/approve""#);
        let text = converted(&events, &beside(folder.path(), &[])).await.unwrap();
        let (opening, push) = text.split_once("- push:").unwrap();
        assert!(opening.contains("{path: moved.go, from: old.go, lines: 0"), "{text}");
        assert!(opening.contains("{path: z ü.go, lines: 3"), "{text}");
        assert!(!opening.contains("b.go") && push.contains("b.go") && !push.contains("force"));
        assert_eq!(replayed(&text).await.labels, ["approved", "kind/bug"]);
    }
}

async fn diff(text: &str, new: &Policy) -> Diff {
    let fixture = fixture(text);
    let play = |config| replay::play_under(&fixture, config, KEY.clone(), Arc::clone(&TEMPLATES));
    let (old, new) = (play(fixture.config()).await, play(new.config.clone()).await);
    Diff::of(&fixture, [&old.unwrap(), &new.unwrap()], &TEMPLATES).unwrap()
}

#[tokio::test]
async fn a_diff_shows_only_what_the_new_config_changes() {
    let text = converted(SAMPLE, &sample_sources()).await.unwrap();
    assert!(diff(&text, &Policy::default()).await.is_empty());

    let new = policy(include_str!("../../../fixtures/events/new-plugins.yaml"));
    let found = serde_json::json!(diff(&text, &new).await);
    let labels = serde_json::json!({
        "name": "labels", "old": ["kind/bug", "lgtm"], "new": ["approved", "kind/bug", "lgtm"],
    });
    assert_eq!(found["end"], serde_json::json!([labels]));
    let steps = found["steps"].as_array().unwrap();
    assert!(steps.iter().all(|step| step["action"] != "the author pushes, now changing index.go"));
    let added = steps.last().unwrap()["only_new"].as_array().unwrap();
    assert!(added.contains(&"bowsprit adds the label approved".into()), "{found:#}");
}

#[tokio::test]
async fn a_step_that_the_new_config_makes_impossible_is_a_difference() {
    let text = "
repo: {name: acme/widgets, members: [ada, ben]}
steps:
- open: {author: ada, files: [a]}
- status: {context: unit, state: success}
- comment: {user: ben, body: /lgtm}
- sweep: {}
- push: {}
";
    let mut new = Policy::default();
    new.set_prow("config.yaml", "tide: {queries: [{orgs: [acme], labels: [lgtm]}]}").unwrap();
    let report = diff(text, &new).await.report().unwrap();
    assert!(report.contains("cannot happen: #1 is already merged"), "{report}");
}
