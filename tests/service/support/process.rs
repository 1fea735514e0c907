//! The real binary, as a child process.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Instant;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{PATIENCE, POLL, eventually};

pub const BINARY: &str = env!("CARGO_BIN_EXE_bowsprit");

/// Without any `BOWSPRIT_*` setting or saved credentials of whoever runs the tests.
pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("BOWSPRIT_") {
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
    #[allow(dead_code, reason = "for the benchmark")]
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
