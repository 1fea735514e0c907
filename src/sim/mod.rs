//! A stateful GitHub on loopback HTTP, as awkward as the real one.
//!
//! `world` holds the state and `activity` changes it, for people ([`Sim::perform`]) and for the
//! App (`rest`) alike, so both leave the same timeline and send the same webhooks.

mod activity;
mod ci;
mod error;
mod fixture;
mod graphql;
mod http;
mod inspect;
mod key;
mod observe;
mod payload;
#[cfg(test)]
mod prow;
mod quirks;
mod rest;
#[cfg(test)]
pub(crate) mod tests;
mod traffic;
mod web;
mod world;

use std::io;
use std::net::Ipv4Addr;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use tokio::net::TcpListener;
use tokio_util::sync::DropGuard;

pub use self::ci::Test;
pub use self::error::SimError;
pub use self::fixture::*;
pub use self::http::{Fault, RequestInfo};
pub use self::key::AppKey;
pub use self::observe::{
    CommentView, CommitView, Effect, EffectKind, MergeRecord, Reading, Requests, Sunk, ThreadView,
    Webhook,
};
pub use self::quirks::{Assumption, Quirks};
pub use self::world::AppAccess;

use self::http::Server;
use self::world::{APP_ID, CLIENT_ID, World};
use crate::clock::Clock;
use crate::domain::{Login, RepoName};

/// A handle to one simulated GitHub. Its server stops when the last clone is dropped.
#[derive(Clone)]
pub struct Sim {
    server: Arc<Server>,
    _stop: Arc<DropGuard>,
}

/// Starting, and what the App needs to connect.
impl Sim {
    pub async fn start(clock: Clock) -> io::Result<Self> {
        Self::start_with(clock, AppKey::generate()?).await
    }

    /// Generating a key is slow, so tests share one.
    pub async fn start_with(clock: Clock, key: AppKey) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let (server, stop) = Server::spawn(listener, World::new(clock)?, key)?;
        Ok(Self { server, _stop: Arc::new(stop) })
    }

    /// Enterprise Server's `/api/v3` and `/api/graphql` are served below it too.
    pub fn api_url(&self) -> String {
        self.server.url.clone()
    }

    /// The web host, with the OAuth and manifest flows. It is the same server.
    pub fn web_url(&self) -> String {
        self.server.url.clone()
    }

    pub fn client_id(&self) -> String {
        CLIENT_ID.to_owned()
    }

    pub fn client_secret(&self) -> String {
        self.world().site.app.client_secret.clone()
    }

    pub fn app_id(&self) -> u64 {
        APP_ID
    }

    pub fn private_key_pem(&self) -> String {
        self.server.key.private_pem().to_owned()
    }

    pub fn webhook_secret(&self) -> String {
        self.world().site.hooks.secret.clone()
    }

    fn world(&self) -> MutexGuard<'_, World> {
        self.server.world()
    }
}

/// What people do.
impl Sim {
    /// The App sees nothing of the repository until [`Sim::install`].
    pub fn create_repo(&self, spec: &RepoSpec) -> Result<(), SimError> {
        self.world().create_repo(spec)
    }

    /// Returns the thread's number. `open` and `open_issue` ignore the one given.
    pub fn perform(&self, repo: &RepoName, number: u64, action: &Action) -> Result<u64, SimError> {
        self.world().perform(repo, number, action)
    }

    /// Makes the latest review one that was begun on `commit`, and submitted after a push.
    pub fn backdate_review(
        &self,
        repo: &RepoName,
        number: u64,
        commit: &str,
    ) -> Result<(), SimError> {
        let mut world = self.world();
        let index = world.index_of(repo)?;
        let scene = world.scene_at(index, number)?;
        let found = scene.repo.resolve_commit(commit);
        let commit = found.ok_or_else(|| SimError::NoBranch(commit.to_owned()))?;
        if let Some(review) = scene.thread.reviews.values_mut().next_back() {
            review.commit = commit;
        }
        Ok(())
    }

    /// The author opens the same head against another base.
    pub fn open_twin(&self, repo: &RepoName, number: u64, base: &str) -> Result<u64, SimError> {
        let mut world = self.world();
        let index = world.index_of(repo)?;
        let scene = world.scene_at(index, number)?;
        let (tip, author) = (scene.repo.branch(base)?, scene.thread.author.clone());
        let mut pull = world::Pull::new(scene.repo, scene.thread.pull()?.head, base, tip);
        pull.list_files(scene.repo);
        let twin = world.next_number(index);
        let thread = world::Thread::new(&mut world.site, twin, author, "A twin", "");
        world.open(index, world::Thread { pull: Some(pull), ..thread })
    }

    pub fn install(&self, repo: &RepoName) -> Result<(), SimError> {
        self.world().install(repo)
    }

    /// Removing an organisation's last repository deletes its installation.
    pub fn uninstall(&self, repo: &RepoName) -> Result<(), SimError> {
        self.world().uninstall(repo)
    }

    /// The installation of the repository's organisation. No webhook tells of it.
    pub fn set_suspended(&self, repo: &RepoName, suspended: bool) -> Result<(), SimError> {
        self.world().set_suspended(repo, suspended)
    }

    /// `name` is `new-name` or `org/new-name`. Returns the new full name.
    pub fn rename_repo(&self, repo: &RepoName, name: &str) -> Result<RepoName, SimError> {
        self.world().rename_repo(repo, name)
    }

    /// An installed repository joins the installation of `org`. Returns the new full name.
    pub fn transfer_repo(&self, repo: &RepoName, org: &str) -> Result<RepoName, SimError> {
        self.world().transfer_repo(repo, org)
    }

    pub fn set_archived(&self, repo: &RepoName, archived: bool) -> Result<(), SimError> {
        self.world().set_archived(repo, archived)
    }

    /// Looking it up by name is then forbidden, although it is public.
    pub fn put_behind_allow_list(&self, repo: &RepoName) -> Result<(), SimError> {
        self.world().put_behind_allow_list(repo)
    }

    pub fn set_private(&self, repo: &RepoName, private: bool) -> Result<(), SimError> {
        self.world().set_private(repo, private)
    }

    pub fn add_collaborator(&self, repo: &RepoName, login: &Login) -> Result<(), SimError> {
        self.world().add_collaborator(repo, login)
    }

    /// Takes away all access, so a member leaves the organisation as well.
    pub fn remove_collaborator(&self, repo: &RepoName, login: &Login) -> Result<(), SimError> {
        self.world().remove_collaborator(repo, login)
    }
}

/// What people do on the web host and in the App's settings.
impl Sim {
    /// From now on this person is at the browser, and authorises the App when asked.
    pub fn sign_in(&self, login: &Login) {
        let site = &mut self.world().site;
        (site.browser.person, site.browser.declines) = (Some(site.account(login)), false);
    }

    pub fn sign_out(&self) {
        self.world().site.browser.person = None;
    }

    /// Until the next [`Sim::sign_in`], the App is sent `error=access_denied`.
    pub fn decline_authorization(&self) {
        self.world().site.browser.declines = true;
    }

    /// It reads what that person can, and writes nothing.
    pub fn personal_token(&self, login: &Login) -> String {
        let site = &mut self.world().site;
        let person = site.account(login);
        site.credentials.issue_personal_token(person)
    }

    /// Until one is set, here or by a manifest, any `redirect_uri` is taken.
    pub fn set_callback_url(&self, url: &str) {
        self.world().site.app.callback_urls = vec![url.to_owned()];
    }

    pub fn set_hook_url(&self, url: &str) {
        url.clone_into(&mut self.world().site.app.hook_url);
    }

    /// At first, all that is simulated.
    pub fn app_access(&self) -> AppAccess {
        self.world().site.app.access.clone()
    }

    /// Installations keep what they have until [`Sim::accept_app_access`].
    pub fn set_app_access(&self, access: AppAccess) {
        self.world().site.app.access = access;
    }

    pub fn accept_app_access(&self) {
        self.world().site.accept_app_access();
    }
}

/// What happened.
impl Sim {
    /// Webhooks not yet handed out, with echoes of the App's writes and redeliveries.
    pub fn take_webhooks(&self) -> Vec<Webhook> {
        self.world().site.hooks.take()
    }

    /// Status 0 means no answer. A webhook never recorded is lost and cannot be redelivered.
    pub fn record_delivery(&self, hook: &Webhook, status: u16) {
        let site = &mut self.world().site;
        let (id, now) = (site.next_id(), site.now());
        site.hooks.record_delivery(id, hook, status, now);
    }

    pub fn view(&self, repo: &RepoName, number: u64) -> Result<ThreadView, SimError> {
        Ok(ThreadView::of(&self.world().scene(repo, number)?))
    }

    pub fn head_sha(&self, repo: &RepoName, number: u64) -> Result<String, SimError> {
        Ok(self.world().scene(repo, number)?.thread.pull()?.head.to_string())
    }

    /// Workflows and jobs that the App reran, released or dispatched since the last call.
    pub fn take_jobs(&self, repo: &RepoName, number: u64) -> Vec<String> {
        let mut world = self.world();
        let scene = world.scene(repo, number);
        scene.map(|scene| std::mem::take(&mut scene.thread.started_jobs)).unwrap_or_default()
    }

    /// What was posted to `{api_url}/_sink/...` since the last call.
    pub fn take_sunk(&self) -> Vec<Sunk> {
        std::mem::take(&mut self.server.gate().sunk)
    }

    pub fn take_requests(&self) -> Requests {
        std::mem::take(&mut self.server.gate().requests)
    }

    /// The GraphQL points spent since the last call.
    pub fn take_points(&self) -> u64 {
        std::mem::take(&mut self.server.gate().limits.points)
    }

    /// Every write by the App that changed something, in order.
    pub fn effects(&self) -> Vec<Effect> {
        self.world().site.effects.clone()
    }

    pub fn verified_jwts(&self) -> u64 {
        self.world().site.credentials.verified_jwts
    }

    pub fn tokens_issued(&self) -> u64 {
        self.world().site.credentials.tokens_issued
    }

    pub fn time_limit_hits(&self) -> u64 {
        self.server.gate().limits.time_hits
    }

    pub fn content_limit_hits(&self) -> u64 {
        self.server.gate().limits.content_hits
    }

    /// Keeps requests that are malformed on purpose out of the recorded traffic.
    pub fn stop_recording(&self) {
        self.world().site.traffic.stop();
    }
}

/// What goes wrong.
impl Sim {
    /// `decide` sees each request first. It may act on this `Sim`, to stage a race, but must not
    /// set or clear faults.
    pub fn set_faults(&self, decide: impl FnMut(&RequestInfo) -> Option<Fault> + Send + 'static) {
        *self.server.faults() = Some(Box::new(decide));
    }

    pub fn clear_faults(&self) {
        *self.server.faults() = None;
    }

    pub fn expire_tokens(&self) {
        self.world().site.credentials.expire_tokens();
    }

    /// Real time per request: half before it takes effect, half after.
    pub fn set_latency(&self, latency: Duration) {
        self.server.gate().latency = latency;
    }

    /// 80 writes a minute and 500 an hour per installation.
    pub fn enforce_content_limits(&self, on: bool) {
        self.server.gate().limits.enforce_content = on;
    }

    /// The processor time that each GraphQL call is charged, of the 60 seconds that a minute has.
    pub fn set_query_time(&self, time: Duration) {
        self.server.gate().limits.query_time = time;
    }

    /// An hour's REST requests for an installation, and as many GraphQL points.
    pub fn set_primary_limit(&self, per_hour: Option<u32>) {
        self.server.gate().limits.per_hour = per_hour;
    }

    /// The number of entries at which a recursive tree listing is cut off.
    pub fn set_tree_limit(&self, entries: usize) {
        self.world().site.tree_limit = entries;
    }
}
