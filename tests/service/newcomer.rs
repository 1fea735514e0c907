//! Somebody with a home directory, a terminal and a browser.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use axum::body::Body;
use http::Request;
use serde_json::Value;
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdout};

use crate::rig::{Finished, finish};
use crate::support::PATIENCE;
use crate::support::github::GitHub;
use crate::support::http::{Answer, send};
use crate::support::process::{BINARY, command};

pub const PUBLIC_URL: &str = "https://bowsprit.acme.example";

pub struct Newcomer {
    pub github: GitHub,
    pub home: TempDir,
}

/// `bowsprit setup`, waiting for the browser.
pub struct Setup {
    pub url: String,
    child: Child,
    stdout: BufReader<ChildStdout>,
    printed: String,
}

pub async fn browse(url: &str) -> Answer {
    send(Request::get(url).body(Body::empty()).unwrap()).await
}

pub fn location(answer: &Answer) -> String {
    let location = answer.headers.get("location").unwrap_or_else(|| panic!("{answer:?}"));
    location.to_str().unwrap().to_owned()
}

impl Newcomer {
    pub async fn arrive() -> Self {
        Self { github: GitHub::empty().await, home: tempfile::tempdir().unwrap() }
    }

    /// With an App for the default config.
    pub async fn with_app() -> Self {
        let newcomer = Self::arrive().await;
        newcomer.start_setup("--org acme").await.click_through().await.succeeded();
        newcomer
    }

    pub fn credentials(&self) -> PathBuf {
        self.home.path().join(".config/bowsprit/credentials.json")
    }

    pub fn write(&self, name: &str, text: &str) {
        std::fs::write(self.home.path().join(name), text).unwrap();
    }

    /// Run at home. Only `setup` is told where GitHub is; the others must find that saved.
    pub fn command(&self, line: &str) -> Command {
        let mut bowsprit = command(BINARY);
        bowsprit
            .args(line.split_whitespace())
            .current_dir(&self.home)
            .env("HOME", self.home.path());
        if line.starts_with("setup") {
            bowsprit.args(["--github-api-url", &format!("{}/api/v3", self.github.sim.api_url())]);
        }
        bowsprit
    }

    pub async fn run(&self, line: &str) -> Finished {
        finish(self.command(line)).await
    }

    pub async fn start_setup(&self, flags: &str) -> Setup {
        let setup = self.command(&format!("setup --port 0 --public-url {PUBLIC_URL} {flags}"));
        let mut setup = tokio::process::Command::from(setup);
        setup.stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
        let mut child = setup.spawn().unwrap();
        let (mut stdout, mut printed) =
            (BufReader::new(child.stdout.take().unwrap()), String::new());
        loop {
            let read = tokio::time::timeout(PATIENCE, stdout.read_line(&mut printed)).await;
            assert!(read.unwrap().unwrap() > 0, "{:?}", child.wait_with_output().await);
            if let Some(url) = printed.lines().find(|line| line.starts_with("  http://127.0.0.1")) {
                return Setup { url: url.trim().to_owned(), child, stdout, printed };
            }
        }
    }
}

impl Setup {
    /// Where the page's form posts to, and the manifest in it.
    pub async fn form(&self) -> (String, Value) {
        let page = browse(&self.url).await.body;
        let attribute = |name: &str| {
            let start = page.split_once(&format!(" {name}=\"")).unwrap_or_else(|| panic!("{page}"));
            let escaped = start.1.split('"').next().unwrap();
            escaped.replace("&quot;", "\"").replace("&#x2F;", "/").replace("&amp;", "&")
        };
        (attribute("action"), serde_json::from_str(&attribute("value")).unwrap())
    }

    /// Presses the button, and returns where GitHub sends the browser.
    pub async fn submit(&self) -> String {
        let (action, manifest) = self.form().await;
        let mut body = form_urlencoded::Serializer::new(String::new());
        let body = body.append_pair("manifest", &manifest.to_string()).finish();
        location(&send(Request::post(action).body(Body::from(body)).unwrap()).await)
    }

    pub async fn click_through(self) -> Finished {
        let page = browse(&self.submit().await).await;
        assert!(page.body.contains("Your App is created"), "{page:?}");
        self.finish().await
    }

    pub fn interrupt(&self) {
        let kill = format!("kill -s INT {}", self.child.id().unwrap());
        assert!(command("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub async fn finish(mut self) -> Finished {
        let output = tokio::time::timeout(PATIENCE, self.child.wait_with_output()).await;
        let output = output.expect("it ends").unwrap();
        self.stdout.read_to_string(&mut self.printed).await.unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        Finished { code: output.status.code(), stdout: self.printed, stderr }
    }
}
