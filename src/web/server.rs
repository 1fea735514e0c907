//! Takes connections, and keeps those that stall from using up the process's files and memory.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::serve::Listener;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

const MAX_CONNECTIONS: u64 = 512;
/// Also how long a connection may be idle between requests.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// What one connection may buffer, and so the most that its headers can hold.
const BUFFER_BYTES: usize = 64 << 10;
const LINGER: Duration = Duration::from_secs(5);
const BUSY_PAUSE: Duration = Duration::from_millis(10);

struct Connection {
    task: JoinHandle<()>,
    wait: Wait,
}

/// Since when we have waited for the other side. There is no wait while we work on a request.
#[derive(Clone, Default)]
struct Wait(Arc<Mutex<Option<Instant>>>);

impl Wait {
    fn since(&self) -> MutexGuard<'_, Option<Instant>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn begin(&self) {
        *self.since() = Some(Instant::now());
    }

    fn end(&self) {
        *self.since() = None;
    }
}

/// After `stop`, it finishes the requests in hand and returns.
pub async fn serve(mut listener: TcpListener, router: Router, stop: CancellationToken) {
    // Half of the files are kept for the database and for calls to GitHub.
    let files = rlimit::increase_nofile_limit(2 * MAX_CONNECTIONS).unwrap_or(u64::MAX);
    let most = (files / 2).clamp(1, MAX_CONNECTIONS) as usize;
    let mut open = Vec::new();
    // axum's `accept` outlasts errors.
    while let Some((stream, _)) = stop.run_until_cancelled(Listener::accept(&mut listener)).await {
        make_room(&mut open, most).await;
        let wait = Wait::default();
        wait.begin();
        let task = tokio::spawn(converse(stream, router.clone(), wait.clone(), stop.clone()));
        open.push(Connection { task, wait });
    }
    drop(listener);
    for connection in open {
        let _ = connection.task.await;
    }
}

/// Closes the connection that has kept us waiting longest. A timeout alone would not do, since a
/// stranger can open new connections faster than they time out.
async fn make_room(open: &mut Vec<Connection>, most: usize) {
    loop {
        open.retain(|connection| !connection.task.is_finished());
        if open.len() < most {
            return;
        }
        let waits = open.iter().enumerate().filter_map(|(at, it)| Some(((*it.wait.since())?, at)));
        match waits.min() {
            Some((_, at)) => {
                let task = open.swap_remove(at).task;
                task.abort();
                let _ = task.await;
            }
            None => sleep(BUSY_PAUSE).await,
        }
    }
}

async fn converse(mut stream: TcpStream, router: Router, wait: Wait, stop: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request: http::Request<Incoming>| {
        let answer = router.call(request.map(|body| ending(&wait, body)));
        async { answer.await.inspect(|_| wait.begin()) }
    });
    let mut connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_TIMEOUT)
        .max_buf_size(BUFFER_BYTES)
        .serve_connection(TokioIo::new(&mut stream), service);
    match stop.run_until_cancelled(&mut connection).await {
        Some(Ok(())) => {
            drop(connection);
            // Closing on unread bytes resets the connection, and the sender of a refused body
            // would never see the refusal.
            let mut nowhere = tokio::io::sink();
            let rest = timeout(LINGER, tokio::io::copy(&mut stream, &mut nowhere));
            stop.run_until_cancelled(rest).await;
        }
        Some(Err(_)) => {}
        None => {
            std::pin::Pin::new(&mut connection).graceful_shutdown();
            let _ = connection.await;
        }
    }
}

/// The wait is over once the request is here whole.
fn ending(wait: &Wait, body: Incoming) -> Body {
    if body.is_end_stream() {
        wait.end();
        return Body::empty();
    }
    wait.begin();
    let wait = wait.clone();
    Body::new(body.with_trailers(async move {
        wait.end();
        None
    }))
}
