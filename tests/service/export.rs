//! `export` and `replay`, run as a person runs them.

use bowsprit::internal::{Clock, Login, RepoSpec, Sim};
use serde_json::{from_value, json};
use tokio::process::Command;

const EVENTS: &str = "replay --events fixtures/events/review.jsonl --repo fixtures/events/checkout";

/// The exit code, standard output and standard error.
async fn bowsprit(words: &str, paths: &[&std::path::Path]) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bowsprit"));
    command.env_clear().args(words.split(' ')).args(paths);
    let output = command.output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[tokio::test]
async fn an_export_replays_and_a_wrong_config_shows() {
    let sim = Sim::start(Clock::System).await.unwrap();
    let repo = json!({
        "name": "acme/widgets", "members": ["ada", "ben"], "labels": ["kind/bug"],
        "files": {"OWNERS": "approvers: [ben]"},
    });
    let repo: RepoSpec = from_value(repo).unwrap();
    sim.create_repo(&repo).unwrap();
    for step in [
        json!({"open": {"author": "ada", "files": ["a.go"]}}),
        json!({"comment": {"user": "robot", "body": "[APPROVALNOTIFIER] This PR is **NOT APPROVED**"}}),
        json!({"comment": {"user": "ben", "body": "/lgtm"}}),
        json!({"label": {"user": "robot", "name": "lgtm"}}),
        json!({"assign": {"user": "robot", "login": "ben"}}),
    ] {
        sim.perform(&repo.name, 1, &from_value(step).unwrap()).unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let (token, fixture) = (folder.path().join("token"), folder.path().join("1.yaml"));
    std::fs::write(&token, sim.personal_token(&Login::new("ben")) + "\r\n").unwrap();

    let api = sim.api_url();
    let export =
        format!("export acme/widgets#1 --replace-logins --github-api-url {api} --token-file");
    let (code, text, errors) = bowsprit(&export, &[&token]).await;
    assert_eq!((code, errors.as_str()), (0, ""));
    assert!(!text.contains("ben") && !text.contains("robot"), "{text}");
    std::fs::write(&fixture, &text).unwrap();

    let (code, timeline, _) = bowsprit("replay", &[&fixture]).await;
    assert!(code == 0 && timeline.ends_with("1 of 1 expectations hold\n"), "{timeline}");
    let changed = "replay --plugin-config fixtures/events/new-plugins.yaml";
    let (code, _, errors) = bowsprit(changed, &[&fixture]).await;
    assert!(code == 1 && errors.contains(r#"found ["approved","lgtm"]"#), "{errors}");
}

#[tokio::test]
async fn saved_payloads_are_played_or_compared() {
    let (code, _, errors) = bowsprit(EVENTS, &[]).await;
    assert!(code == 2 && errors.contains("--changed PATH"), "{errors}");

    let events = format!("{EVENTS} --changed index.go");
    let (code, timeline, notes) = bowsprit(&events, &[]).await;
    assert!(code == 0 && timeline.contains("Labels at the end: kind/bug, lgtm"), "{timeline}");
    assert!(notes.contains("Taken to have none: @passer-by"), "{notes}");

    let new = "fixtures/events/new-plugins.yaml";
    let diff = format!("{events} --diff --plugin-config {new}");
    let (code, report, _) = bowsprit(&diff, &[]).await;
    assert!(code == 1 && report.contains("+ bowsprit adds the label approved"), "{report}");
    let (code, report, _) = bowsprit(&format!("{diff} --old-plugin-config {new}"), &[]).await;
    assert_eq!((code, report.as_str()), (0, "0 of 1 threads would go differently\n"));
}
