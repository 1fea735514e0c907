//! Runs an old release through the story, and keeps its database and what it did on GitHub.

use std::ffi::OsStr;
use std::net::{Ipv4Addr, SocketAddr};
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use hyper_util::client::legacy::Client;
use hyper_util::rt::TokioExecutor;
use jiff::Timestamp;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::process::{Child, Command};
use tokio::sync::Mutex;

use super::database::Database;
use super::story::{Recorded, Story, Trouble, entries_of, file, kind_of};
use crate::clock::Clock;
use crate::replay::step::{Event, Step};
use crate::replay::tests::scene::KEY;
use crate::sim::Sim;
use crate::web::tests::site::Visitor;

const PATIENCE: Duration = Duration::from_secs(180);
/// GitHub's times are whole seconds, and a grant must be later than the push that it covers.
const PAUSE: Duration = Duration::from_millis(1100);

/// Everything that changes GitHub holds its lock, so `history` is in the true order.
struct Recorder {
    sim: Sim,
    clock: Clock,
    /// With the thread that it is meant for.
    trouble: Option<(Trouble, u64)>,
    history: Vec<Recorded>,
}

impl Recorder {
    fn now(&self) -> Timestamp {
        self.clock.advance_to(Timestamp::now());
        self.clock.now()
    }
}

struct OldRelease<'a> {
    story: &'a Story,
    database: &'a Database,
    recorder: Arc<Mutex<Recorder>>,
    origin: String,
}

pub async fn record(binary: &OsStr, database: &Database) {
    let (story, clock) = (Story::load(), Clock::manual(Timestamp::now()));
    let sim = Sim::start_with(clock.clone(), KEY.clone()).await.unwrap();
    sim.create_repo(&story.repo).and_then(|()| sim.install(&story.repo.name)).unwrap();
    let history = vec![Recorded::Installed { at: clock.now() }];
    let recorder = Recorder { sim: sim.clone(), clock, trouble: None, history };
    let recorder = Arc::new(Mutex::new(recorder));
    let proxy = Visitor::of(Router::new().fallback(relay).with_state(Arc::clone(&recorder))).await;
    let (mut service, address) = serve(binary, &sim, &proxy.origin, database).await;

    let old = OldRelease { story: &story, database, recorder, origin: format!("http://{address}") };
    old.play().await;
    let pid = service.id().unwrap().to_string();
    assert!(Command::new("kill").arg(pid).status().await.unwrap().success());
    assert!(service.wait().await.unwrap().success());

    let history = &old.recorder.lock().await.history;
    let lines = history.iter().map(|line| serde_json::to_string(line).unwrap() + "\n");
    let kind = kind_of(database);
    std::fs::write(file(&format!("{kind}.jsonl")), String::from_iter(lines)).unwrap();
    std::fs::write(file(&format!("{kind}.sql")), dump(database).await).unwrap();
}

impl OldRelease<'_> {
    /// The threads take their steps side by side, because each round lasts real seconds.
    async fn play(&self) {
        let threads = self.story.threads();
        self.await_idle().await;
        for round in 0..threads.clone().map(|thread| thread.before.len()).max().unwrap() {
            for thread in threads.clone() {
                self.perform(thread.number, thread.before.get(round)).await;
            }
            self.await_idle().await;
        }
        for trouble in [Trouble::WritesFail, Trouble::AnswerIsLost, Trouble::GitHubIsDown] {
            for thread in threads.clone().filter(|thread| thread.trouble == Some(trouble)) {
                self.recorder.lock().await.trouble = Some((trouble, thread.number));
                self.perform(thread.number, &thread.during).await;
                let failed = format!("work WHERE number = {} AND attempts > 0", thread.number);
                self.deliver_until(async || self.database.rows(&failed).await > 0).await;
            }
        }
        for thread in threads.map(|thread| thread.number) {
            let url = format!("{}/api/v1/pulls/{}/{thread}", self.origin, self.story.repo.name);
            let (_, pull) = exchange(Request::get(url).body(Body::empty()).unwrap()).await;
            let timeline = Recorded::Timeline { thread, entries: entries_of(&pull) };
            self.recorder.lock().await.history.push(timeline);
        }
    }

    async fn perform(&self, thread: u64, steps: impl IntoIterator<Item = &Step>) {
        let (mut recorder, repo) = (self.recorder.lock().await, &self.story.repo.name);
        for step in steps {
            let Event::OnGitHub(action) = &step.event else { panic!("cannot record {step:?}") };
            let at = recorder.now();
            assert_eq!(recorder.sim.perform(repo, thread, action), Ok(thread));
            let head = recorder.sim.head_sha(repo, thread).unwrap();
            recorder.history.push(Recorded::Step { at, thread, action: action.clone(), head });
        }
    }

    async fn await_idle(&self) {
        let soon = || (Timestamp::now() + Duration::from_secs(30)).as_millisecond();
        let busy = async || self.database.rows(&format!("work WHERE due_at < {}", soon())).await;
        self.deliver_until(async || busy().await == 0).await;
    }

    /// Until it holds, and no webhook waits.
    async fn deliver_until(&self, holds: impl AsyncFn() -> bool) {
        let (sim, deadline) = (self.recorder.lock().await.sim.clone(), Instant::now() + PATIENCE);
        loop {
            tokio::time::sleep(PAUSE).await;
            let (is_done, hooks) = (holds().await, sim.take_webhooks());
            if is_done && hooks.is_empty() {
                return;
            }
            assert!(Instant::now() < deadline, "the old release is stuck");
            for hook in hooks {
                let request = Request::post(format!("{}/hook", self.origin))
                    .header("content-type", "application/json")
                    .header("x-github-delivery", hook.guid)
                    .header("x-github-event", hook.event)
                    .header("x-hub-signature-256", hook.signature);
                let (answer, _) = exchange(request.body(hook.body.into()).unwrap()).await;
                assert_eq!(answer.status(), StatusCode::ACCEPTED);
            }
        }
    }
}

/// Stands between the old release and the simulator.
async fn relay(State(recorder): State<Arc<Mutex<Recorder>>>, request: Request) -> Response {
    let (mut head, bytes) = request.into_parts();
    let bytes = to_bytes(bytes, usize::MAX).await.unwrap();
    let body: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let is_query = body["query"].as_str().is_some_and(|text| !text.starts_with("mutation"));
    let is_write = head.method != "GET" && !is_query && !head.uri.path().starts_with("/app/");

    let mut recorder = recorder.lock().await;
    let (is_refused, is_answer_lost) = match recorder.trouble {
        None => (false, false),
        Some((Trouble::WritesFail, _)) => (is_write, false),
        Some((Trouble::AnswerIsLost, thread)) => {
            let is_reply = head.uri.path().ends_with(&format!("/issues/{thread}/comments"));
            (is_write && !is_reply, is_write)
        }
        Some((Trouble::GitHubIsDown, _)) => (true, false),
    };
    if is_refused {
        return StatusCode::BAD_GATEWAY.into_response();
    }
    let (at, request) = (recorder.now(), format!("{} {}", head.method, head.uri));
    head.uri = format!("{}{}", recorder.sim.api_url(), head.uri).parse().unwrap();
    let (response, answer) = exchange(Request::from_parts(head, bytes.into())).await;
    if is_write {
        recorder.history.push(Recorded::Write { at, request, body, id: answer["id"].clone() });
    }
    if is_answer_lost {
        recorder.trouble = recorder.trouble.map(|(_, thread)| (Trouble::GitHubIsDown, thread));
        return StatusCode::BAD_GATEWAY.into_response();
    }
    response
}

/// The response, and its body if that is JSON.
async fn exchange(request: Request) -> (Response, Value) {
    let client = Client::builder(TokioExecutor::new()).build_http();
    let (head, body) = client.request(request).await.unwrap().into_parts();
    let bytes = to_bytes(Body::new(body), usize::MAX).await.unwrap();
    let json = serde_json::from_slice(&bytes).unwrap_or_default();
    (Response::from_parts(head, bytes.into()), json)
}

async fn serve(binary: &OsStr, sim: &Sim, api: &str, database: &Database) -> (Child, SocketAddr) {
    let folder = database.folder.path();
    std::fs::write(folder.join("key"), sim.private_key_pem()).unwrap();
    std::fs::write(folder.join("secret"), sim.webhook_secret()).unwrap();
    let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.unwrap().local_addr().unwrap();
    let mut command = Command::new(binary);
    command.env_clear().envs(std::env::vars().filter(|(name, _)| name.starts_with("SSL_")));
    command.env("HOME", folder).args(["serve", "--sweep-interval=24h", "--log=error"]);
    command.args(["--github-api-url", api, "--database-url", &database.url]);
    command.args([format!("--listen={address}"), format!("--app-id={}", sim.app_id())]);
    command.arg("--private-key-file").arg(folder.join("key"));
    command.arg("--webhook-secret-file").arg(folder.join("secret"));
    command.arg("--plugin-config").arg(file("plugins.yaml"));
    command.arg("--config").arg(file("config.yaml"));
    let mut service = command.stdin(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    while tokio::net::TcpStream::connect(address).await.is_err() {
        assert_eq!(service.try_wait().unwrap(), None, "the old release did not start");
        tokio::time::sleep(PAUSE).await;
    }
    (service, address)
}

async fn dump(database: &Database) -> String {
    let run = async |program, arguments: &[&str]| {
        let output = Command::new(program).args(arguments).output().await.expect(program);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    if let Some(file) = database.url.strip_prefix("sqlite:") {
        return run("sqlite3", &[file, ".dump"]).await;
    }
    let (_, schema) = database.url.rsplit_once("%3D").unwrap();
    let flags = ["--inserts", "--no-owner", "--schema", schema, &database.url];
    // The test loads it into a schema of its own, and not through psql.
    let framing = ["--", "\\", "SET ", "SELECT pg_catalog.", "CREATE SCHEMA "];
    let dump = run("pg_dump", &flags).await.replace(&format!("{schema}."), "");
    let lines = dump.lines().filter(|line| !framing.iter().any(|start| line.starts_with(start)));
    let statements = String::from_iter(lines.map(|line| format!("{line}\n")));
    regex::Regex::new(r";\n+").unwrap().replace_all(statements.trim_start(), ";\n").into_owned()
}
