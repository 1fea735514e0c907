//! The real binary, as a child process.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{PATIENCE, POLL, eventually};

pub const BINARY: &str = env!("CARGO_BIN_EXE_bowsprit");

/// Without any `BOWSPRIT_*` setting, proxy or saved credentials of whoever runs the tests.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        let upper = name.to_string_lossy().to_uppercase();
        if upper.starts_with("BOWSPRIT_") || upper.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    command.env_remove("XDG_CONFIG_HOME").env("HOME", env!("CARGO_TARGET_TMPDIR"));
    command.stdin(Stdio::null());
    command
}

/// The settings of `serve`, by flag name.
#[derive(Clone, Default)]
pub struct Flags(BTreeMap<&'static str, String>);

impl Flags {
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.0.insert(name, value.to_string());
        self
    }

    pub fn arguments(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, value)| format!("--{name}={value}"))
    }

    pub fn variables(&self) -> impl Iterator<Item = (String, &String)> {
        let variable = |name: &str| format!("BOWSPRIT_{}", name.to_uppercase().replace('-', "_"));
        self.0.iter().map(move |(name, value)| (variable(name), value))
    }

    pub fn serve(&self) -> Command {
        let mut serve = command(BINARY);
        serve.arg("serve").args(self.arguments());
        serve
    }
}

/// Killed when dropped.
pub struct Service {
    pub address: SocketAddr,
    child: Child,
    log: NamedTempFile,
}

impl Service {
    /// Returns once it is listening.
    pub async fn start(mut command: Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let file = log.reopen().unwrap();
        let child = command.stdout(file.try_clone().unwrap()).stderr(file).spawn().unwrap();
        let mut service = Self { address: ([127, 0, 0, 1], 0).into(), child, log };
        // Not `eventually`: its closure would keep the soak from spawning this.
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(record) = service.records("listening").pop() {
                service.address = record["address"].as_str().unwrap().parse().unwrap();
                return service;
            }
            assert!(service.is_running() && Instant::now() < deadline, "the service did not start");
            tokio::time::sleep(POLL).await;
        }
    }

    /// For a service whose log goes wherever `command` sends it, so that it cannot name its port.
    #[allow(dead_code, reason = "the soak and the benchmark read the log")]
    pub async fn start_unheard(mut command: Command, address: SocketAddr) -> Self {
        let child = command.spawn().unwrap();
        let mut service = Self { address, child, log: NamedTempFile::new().unwrap() };
        eventually("the service answers", async || {
            assert!(service.is_running(), "the service ended");
            super::http::get(address, "/healthz").await.status == 200
        })
        .await;
        service
    }

    /// The log is written a moment after the event.
    #[allow(dead_code, reason = "for the tests")]
    pub async fn first_record(&self, message: &str) -> Value {
        eventually(&format!("the log says {message}"), async || !self.records(message).is_empty())
            .await;
        self.records(message).remove(0)
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// The log's records whose message starts with `message`.
    pub fn records(&self, message: &str) -> Vec<Value> {
        let log = self.log();
        let lines = log.lines().filter(|line| line.contains(&format!("\"message\":\"{message}")));
        lines.filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Resident memory in megabytes, now and at its peak. Linux only.
    #[allow(dead_code, reason = "the soak measures none")]
    pub fn memory(&self) -> Option<(f64, f64)> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let field = |name: &str| {
            status.lines().find_map(|line| {
                line.strip_prefix(name)?.split_whitespace().next()?.parse::<f64>().ok()
            })
        };
        Some((field("VmRSS:")? / 1024.0, field("VmHWM:")? / 1024.0))
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// `name` is without `SIG`.
    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(command("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub async fn exit_status(&mut self) -> ExitStatus {
        eventually("the service ends", async || !self.is_running()).await;
        self.child.wait().unwrap()
    }

    /// SIGKILL.
    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("The log ends:\n{}", lines[lines.len().saturating_sub(30)..].join("\n"));
        }
    }
}
