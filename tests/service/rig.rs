//! One service, its database and its GitHub.

use std::process::{Command, Stdio};

use aws_lc_rs::hmac;
use bowsprit::internal::Webhook;

use crate::support::database::Database;
use crate::support::github::GitHub;
use crate::support::process::{BINARY, Flags, Service, command};
use crate::support::{PATIENCE, eventually, http};

pub const HOLD: &str = "do-not-merge/hold";

/// The service comes first, so that it is gone before its database is.
pub struct Rig {
    pub service: Service,
    pub github: GitHub,
    pub database: Database,
}

impl Rig {
    pub async fn start() -> Self {
        Self::start_with(Database::sqlite(), |flags, _| flags.serve()).await
    }

    pub async fn start_with(
        database: Database,
        launch: impl FnOnce(Flags, &GitHub) -> Command,
    ) -> Self {
        let github = GitHub::start().await;
        let service = Service::start(launch(github.flags(&database), &github)).await;
        Self { service, github, database }
    }

    /// Kills the service, and starts another with the usual flags.
    pub async fn restart(&mut self) {
        self.service.kill();
        self.service = Service::start(self.github.flags(&self.database).serve()).await;
    }

    pub async fn get(&self, path: &str) -> http::Answer {
        http::get(self.service.address, path).await
    }

    pub async fn post(&self, hook: &Webhook) -> u16 {
        http::post_hook(self.service.address, hook).await.status
    }

    pub async fn metric(&self, series: &str) -> Option<u64> {
        http::metric(self.service.address, series).await
    }

    /// Sends GitHub's waiting webhooks, each of which must be accepted.
    pub async fn deliver(&self) {
        for hook in self.github.sim.take_webhooks() {
            assert_eq!(self.post(&hook).await, 202, "{}", hook.event);
            self.github.sim.record_delivery(&hook, 202);
        }
    }

    /// Delivers webhooks, echoes included, until the thread has the label and no work is left.
    pub async fn await_label(&self, number: u64, label: &str) {
        eventually(&format!("#{number} has {label} and the bot is idle"), async || {
            self.deliver().await;
            self.github.view(number).labels.iter().any(|on| on == label)
                && self.metric("bowsprit_pending_work").await == Some(0)
        })
        .await;
    }

    /// A new pull request that `rita` has asked to hold. Its webhooks are still to be sent.
    pub fn open_and_hold(&self) -> u64 {
        let number = self.github.open(&self.github.repo, "A change");
        self.github.say(number, "rita", "/hold");
        number
    }

    pub fn signed(&self, event: &str, body: impl Into<Vec<u8>>) -> Webhook {
        let key = hmac::Key::new(hmac::HMAC_SHA256, self.github.sim.webhook_secret().as_bytes());
        let body = body.into();
        Webhook {
            guid: format!("{:032x}", fastrand::u128(..)),
            event: event.to_owned(),
            signature: format!("sha256={}", hex::encode(hmac::sign(&key, &body))),
            body,
        }
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Runs a command that must end by itself.
pub async fn finish(command: Command) -> Finished {
    let mut command = tokio::process::Command::from(command);
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(PATIENCE, output).await.expect("it ends").unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Finished {
        code: output.status.code(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub async fn bowsprit(arguments: &[&str]) -> Finished {
    let mut command = command(BINARY);
    command.args(arguments);
    finish(command).await
}

impl Finished {
    #[track_caller]
    pub fn succeeded(self) -> String {
        assert_eq!(self.code, Some(0), "{self:?}");
        self.stdout
    }

    /// Exit code 2, and one message that holds all of `words`.
    #[track_caller]
    pub fn assert_refused(&self, words: &[&str]) {
        let messages = self.stderr.lines().filter(|line| line.starts_with("error: ")).count();
        assert_eq!((self.code, messages, self.stdout.as_str()), (Some(2), 1, ""), "{self:?}");
        for word in words {
            assert!(self.stderr.contains(word), "no {word:?} in {:?}", self.stderr);
        }
    }
}
