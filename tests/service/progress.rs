//! Long work shows a bar on a terminal, and leaves its output as it would be without one.

#![cfg(target_os = "linux")]

use bowsprit::internal::Login;

use crate::rig::{bowsprit, finish};
use crate::support::github::GitHub;
use crate::support::process::{BINARY, command};

async fn assert_shows(bar: &str, words: &str) {
    let plain = bowsprit(&Vec::from_iter(words.split(' '))).await;
    assert!(!plain.stderr.contains(bar), "{plain:?}");

    let output = tempfile::NamedTempFile::new().unwrap();
    let line = format!("'{BINARY}' {words} > '{}'", output.path().display());
    let mut terminal = command("script");
    terminal.args(["--quiet", "--command", &line, "/dev/null"]);
    terminal.env("TERM", "xterm").env("SHELL", "/bin/sh");
    let screen = finish(terminal).await.stdout;
    let is_wiped = screen.ends_with("\u{1b}[2K");
    assert!(screen.contains(bar) && is_wiped, "{screen:?}");
    assert_eq!(std::fs::read_to_string(output).unwrap(), plain.stdout);
}

#[tokio::test]
async fn replay_counts_its_threads() {
    let twice = "replay --json fixtures/review.yaml fixtures/review.yaml";
    assert_shows("Playing", twice).await;
    let diff = format!("{twice} --diff --plugin-config fixtures/events/new-plugins.yaml");
    assert_shows("Playing", &diff).await;
}

#[tokio::test]
async fn export_says_what_it_is_reading() {
    let github = GitHub::start().await;
    github.open(&github.repo, "A change");
    let token = github.write("token", &github.sim.personal_token(&Login::new("paul")));
    let (api, token) = (github.sim.api_url(), token.display());
    let export = format!("export acme/widgets#1 --github-api-url {api} --token-file {token}");
    assert_shows("the files of each push", &export).await;
}
