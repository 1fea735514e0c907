//! The HTTP server, and what every request passes through: faults, credentials and rate limits.

mod cluster;
mod fault;
mod limits;
mod message;
mod sink;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio::time::{Instant, sleep};
use tokio_util::sync::{CancellationToken, DropGuard};

pub use self::fault::{Fault, RequestInfo};
pub use self::message::{Answer, Reply, Request};

use self::limits::Limits;
use super::graphql::{self, Documents};
use super::world::{Caller, World};
use super::{AppKey, Requests, Sunk, rest, web};

const LARGEST_BODY: usize = 25 << 20;

type Faults = Option<Box<dyn FnMut(&RequestInfo) -> Option<Fault> + Send>>;

/// `world` is locked before `gate`, and neither while `faults` decides.
pub struct Server {
    pub url: String,
    pub key: AppKey,
    world: Mutex<World>,
    gate: Mutex<Gate>,
    faults: Mutex<Faults>,
    stopped: CancellationToken,
}

#[derive(Default)]
pub struct Gate {
    pub requests: Requests,
    pub limits: Limits,
    pub latency: Duration,
    pub sunk: Vec<Sunk>,
    pub cluster: cluster::Cluster,
    documents: Documents,
}

impl Server {
    pub fn spawn(
        listener: TcpListener,
        world: World,
        key: AppKey,
    ) -> io::Result<(Arc<Self>, DropGuard)> {
        let stopped = CancellationToken::new();
        let server = Arc::new(Self {
            url: format!("http://{}", listener.local_addr()?),
            key,
            world: Mutex::new(world),
            gate: Mutex::default(),
            faults: Mutex::default(),
            stopped: stopped.clone(),
        });
        let router = Router::new().fallback(serve).with_state(server.clone());
        let listener = listener.tap_io(|stream| _ = stream.set_nodelay(true));
        let shutdown = stopped.clone().cancelled_owned();
        tokio::spawn(axum::serve(listener, router).with_graceful_shutdown(shutdown).into_future());
        Ok((server, stopped.drop_guard()))
    }

    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn gate(&self) -> MutexGuard<'_, Gate> {
        self.gate.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn faults(&self) -> MutexGuard<'_, Faults> {
        self.faults.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Counts the request and asks whether it should go wrong.
    fn admit(&self, request: &Request) -> Option<Fault> {
        let info = RequestInfo {
            method: request.method.to_string(),
            path: request.path.clone(),
            installation: caller(&self.world(), request).and_then(|it| it.installation()),
            is_write: request.is_write(),
            body_bytes: request.body.len(),
        };
        if !request.is_for_sink() && !request.is_token_exchange() {
            let requests = &mut self.gate().requests;
            requests.writes += request.writes();
            requests.reads += u64::from(!info.is_write);
        }
        self.faults().as_mut().and_then(|decide| decide(&info))
    }

    fn respond(&self, request: &Request, fault: Option<Fault>) -> Response {
        let world = &mut *self.world();
        let gate = &mut *self.gate();
        world.run_background_merges();
        let (now, caller) = (world.site.now(), caller(world, request));
        let reply = fault.and_then(|fault| fault.refusal(request, now)).unwrap_or_else(|| {
            let mut answer = |world: &mut World| self.answer(world, gate, request, caller.as_ref());
            let reply = match request.is_write() {
                true => answer(world),
                false => world.read(fault == Some(Fault::Stale), answer),
            };
            let reply = reply.unwrap_or_else(|it| it);
            match fault {
                Some(fault) => fault.spoil(reply),
                None => reply,
            }
        });
        if request.is_for_sink() || request.is_for_web() {
            return reply.into_response(now);
        }
        let budget = caller.as_ref().map(Caller::budget);
        gate.limits.with_headers(reply, request, budget, now).into_response(now)
    }

    fn answer(
        &self,
        world: &mut World,
        gate: &mut Gate,
        request: &Request,
        caller: Option<&Caller>,
    ) -> Answer {
        if request.is_for_sink() {
            return Ok(match request.path.split_once(cluster::API) {
                Some((_, route)) => gate.cluster.answer(world, route, request),
                None => sink::accept(world, &mut gate.sunk, request),
            });
        }
        if request.is_for_web() {
            return web::answer(&mut world.site, request);
        }
        if request.header("user-agent").is_none_or(str::is_empty) {
            return Err(Reply::error(403, "Please make sure your request has a User-Agent header"));
        }
        let now = world.site.now();
        let answer = if let Some(code) = request.manifest_code() {
            web::convert(&mut world.site, &self.key, code)
        } else if request.is_for_app() {
            let jwt = request.credential("bearer").unwrap_or_default();
            let verdict = world.site.credentials.verify_jwt(&self.key, jwt);
            verdict.map_err(|reason| Reply::error(401, reason))?;
            rest::as_app(world, request)
        } else {
            let caller = caller.ok_or_else(|| Reply::error(401, "Bad credentials"))?;
            let cost = gate.documents.cost(request);
            gate.limits.charge(request, cost.points(), caller.budget(), now)?;
            cost.check_load(&world.site.quirks)?;
            let answer = match request.is_graphql {
                true => graphql::answer(world, &mut gate.documents, caller, request),
                false => rest::with_token(world, caller, request),
            };
            if answer.as_ref().is_ok_and(|reply| reply.status == 304) {
                gate.limits.refund(request, caller.budget(), now);
            }
            answer
        };
        let (Ok(reply) | Err(reply)) = &answer;
        world.site.traffic.record(|| request.transcript(reply));
        answer
    }
}

fn caller(world: &World, request: &Request) -> Option<Caller> {
    let token = request.credential("bearer").or_else(|| request.credential("token"))?;
    world.site.credentials.caller(token, world.site.now())
}

async fn serve(State(server): State<Arc<Server>>, request: axum::extract::Request) -> Response {
    let arrived = Instant::now();
    let (head, body) = request.into_parts();
    let Ok(body) = to_bytes(body, LARGEST_BODY).await else {
        return StatusCode::PAYLOAD_TOO_LARGE.into_response();
    };
    let request = Request::new(&server.url, head, body);
    let latency = server.gate().latency;
    wait_out(latency / 2, arrived).await;
    let fault = server.admit(&request);
    if fault == Some(Fault::Hang) {
        server.stopped.cancelled().await;
        return broken_connection();
    }
    let response = server.respond(&request, fault);
    wait_out(latency, arrived).await;
    if fault == Some(Fault::DropAfter) { broken_connection() } else { response }
}

async fn wait_out(delay: Duration, since: Instant) {
    // Even an empty sleep would wait for the timer's next tick.
    if let Some(rest) = delay.checked_sub(since.elapsed()).filter(|rest| !rest.is_zero()) {
        sleep(rest).await;
    }
}

/// The server closes a connection whose response body fails.
fn broken_connection() -> Response {
    let failure = Err::<Vec<u8>, _>(io::Error::from(io::ErrorKind::ConnectionReset));
    Response::new(Body::from_stream(futures_util::stream::iter([failure])))
}
