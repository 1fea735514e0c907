//! `export` and `replay`, run as a person runs them.

use bowsprit::internal::{Clock, Login, RepoSpec, Sim};
use serde_json::{from_value, json};
use tokio::process::Command;

use crate::rig::{HOLD, Rig};
use crate::support::database::Database;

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
    let (code, report, notes) = bowsprit(&diff, &[]).await;
    assert!(notes.contains("give --old-plugin-config") && !notes.contains("No config"), "{notes}");
    assert!(code == 1 && report.contains("+ bowsprit adds the label approved"), "{report}");
    let (code, report, _) = bowsprit(&format!("{diff} --old-plugin-config {new}"), &[]).await;
    assert_eq!((code, report.as_str()), (0, "0 of 1 threads would go differently\n"));
}

#[tokio::test]
async fn a_running_services_database_is_exported() {
    for database in Database::each().await {
        let rig = Rig::start_with(database, |flags, _| flags.serve()).await;
        let number = rig.open_and_hold();
        rig.await_label(number, HOLD).await;
        rig.github.say(number, "paul", "/approve");
        rig.await_label(number, "approved").await;

        let (api, url) = (rig.github.sim.api_url(), &rig.database.url);
        let export =
            |thread| format!("export {thread} --github-api-url {api} --database-url {url}");
        let (code, text, errors) = bowsprit(&export("acme/widgets#1"), &[]).await;
        assert_eq!((code, errors.as_str()), (0, ""));
        let (code, timeline, _) = bowsprit("replay", &[&rig.github.write("1.yaml", &text)]).await;
        let labels = format!("Labels at the end: approved, {HOLD} ");
        assert!(code == 0 && timeline.contains(&labels), "{text}{timeline}");

        let (code, _, errors) = bowsprit(&export("acme/widgets#9"), &[]).await;
        assert!(code == 2 && errors.contains("has nothing on acme/widgets#9"), "{errors}");
    }
}

#[tokio::test]
async fn a_token_is_not_sent_to_another_github_than_the_threads() {
    let github = crate::support::github::GitHub::start().await;
    let token = github.write("token", &github.sim.personal_token(&Login::new("paul")));
    let (thread, api) = ("https://git.example/acme/widgets/pull/1", github.sim.api_url());
    let export = format!("export {thread} --github-api-url {api} --token-file");
    let (code, _, errors) = bowsprit(&export, &[&token]).await;
    let remedy = "give --github-api-url https://git.example/api/v3";
    assert!(code == 2 && errors.contains(remedy), "{errors}");
}

#[tokio::test]
async fn a_mistaken_argument_is_told_what_it_should_be() {
    for (words, remedy) in [
        ("replay fixtures/events/review.jsonl", "give it as --events fixtures/events/review.jsonl"),
        ("replay fixtures/events", "name the fixtures in it"),
        ("replay --repo fixtures/events/checkout", "--events <DIR_OR_JSONL>"),
        ("replay --events absent", "error: cannot read absent: No such file"),
        (&format!("{EVENTS} --changed docs\\a.md"), "like pkg/a.go"),
        (&format!("{EVENTS} --member ada;ben"), "expected logins"),
    ] {
        let (code, _, errors) = bowsprit(words, &[]).await;
        assert!(code == 2 && errors.contains(remedy), "{words}: {errors}");
    }
}

#[tokio::test]
async fn a_config_that_leaves_the_repository_out_is_warned_of_once() {
    let folder = tempfile::tempdir().unwrap();
    let plugins = folder.path().join("plugins.yaml");
    std::fs::write(&plugins, "plugins: {elsewhere: [lgtm]}").unwrap();
    let twice = "replay fixtures/review.yaml fixtures/review.yaml --diff --plugin-config";
    let (_, _, errors) = bowsprit(twice, &[&plugins]).await;
    assert_eq!(errors.matches("the config enables nothing in").count(), 1, "{errors}");
}
