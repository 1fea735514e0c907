//! The replicas, and GitHub's way of delivering to them.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use bowsprit::internal::{Sim, Webhook};

use crate::support::http;
use crate::support::process::{Flags, Service};

/// How long GitHub waits for an answer.
const DELIVERY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Fleet {
    pub sim: Sim,
    pub delivered: AtomicUsize,
    pub failed: AtomicUsize,
    flags: Flags,
    /// None while one is dead: its port may be somebody else's by now.
    replicas: Vec<Mutex<Option<Service>>>,
}

impl Fleet {
    /// All at once, so that they race to create the schema.
    pub async fn start(sim: Sim, flags: Flags, size: usize) -> Arc<Self> {
        let starting = (0..size).map(|_| Service::start(flags.serve()));
        let started = futures_util::future::join_all(starting).await;
        let replicas = started.into_iter().map(|service| Mutex::new(Some(service))).collect();
        Arc::new(Self { sim, delivered: 0.into(), failed: 0.into(), flags, replicas })
    }

    pub fn size(&self) -> usize {
        self.replicas.len()
    }

    fn slot(&self, index: usize) -> MutexGuard<'_, Option<Service>> {
        self.replicas[index].lock().unwrap()
    }

    pub fn with_replica<T>(&self, index: usize, act: impl FnOnce(&Service) -> T) -> T {
        act(self.slot(index).as_ref().expect("one mishap at a time"))
    }

    pub async fn kill_and_replace(&self, index: usize) {
        self.stop_replica(index);
        let replacement = Service::start(self.flags.serve()).await;
        *self.slot(index) = Some(replacement);
    }

    pub fn stop(&self) {
        (0..self.size()).for_each(|index| self.stop_replica(index));
    }

    fn stop_replica(&self, index: usize) {
        let mut service = self.slot(index).take().expect("one mishap at a time");
        assert!(service.is_running(), "a replica ended by itself");
        assert!(!service.log().contains("panicked"), "a replica panicked");
        service.kill();
    }

    fn any_address(&self) -> Option<SocketAddr> {
        self.slot(fastrand::usize(..self.size())).as_ref().map(|service| service.address)
    }

    pub async fn is_idle(&self) -> bool {
        let Some(address) = self.any_address() else { return false };
        http::metric(address, "bowsprit_pending_work").await == Some(0)
    }

    pub async fn deliver_for_ever(self: Arc<Self>) {
        loop {
            for hook in self.sim.take_webhooks() {
                tokio::spawn(Arc::clone(&self).deliver(hook));
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// Once. Only the bot can ask for another try.
    async fn deliver(self: Arc<Self>, hook: Webhook) {
        let status = match self.any_address() {
            Some(address) => {
                tokio::time::timeout(DELIVERY_TIMEOUT, http::post_hook(address, &hook))
                    .await
                    .map_or(0, |answer| answer.status)
            }
            None => 0,
        };
        self.sim.record_delivery(&hook, status);
        if status == 202 { &self.delivered } else { &self.failed }.fetch_add(1, Relaxed);
    }
}
