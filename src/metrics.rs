//! What `/metrics` reports. No label names a repository or a person.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

/// A counter split by one label.
#[derive(Clone, Debug)]
pub struct Tally {
    label: &'static str,
    counts: Family<[(&'static str, &'static str); 1], Counter>,
}

impl Tally {
    pub fn count(&self, value: &'static str) {
        self.counts.get_or_create(&[(self.label, value)]).inc();
    }
}

#[derive(Debug)]
pub struct Metrics {
    registry: Registry,
    pub pending_work: Gauge,
    pub parked_work: Gauge,
    pub config_broken: Gauge,
    pub webhooks: Tally,
    pub jobs: Tally,
    pub github_requests: Tally,
    pub job_seconds: Histogram,
    pub decision_seconds: Histogram,
}

impl Default for Metrics {
    fn default() -> Self {
        let mut registry = Registry::with_prefix("bowsprit");
        let mut tally = |name, help, label| {
            let counts = Family::default();
            registry.register(name, help, counts.clone());
            Tally { label, counts }
        };
        let webhooks = tally("webhooks", "Webhooks received", "outcome");
        let jobs = tally("jobs", "Jobs run", "outcome");
        let github_requests = tally("github_requests", "Requests sent to GitHub", "outcome");
        let (pending_work, parked_work) = (Gauge::default(), Gauge::default());
        let job_seconds = Histogram::new(exponential_buckets(0.01, 3.0, 9));
        registry.register(
            "pending_work",
            "Work accepted but unfinished, parked work included",
            pending_work.clone(),
        );
        registry.register(
            "parked_work",
            "Work set aside after repeated failures",
            parked_work.clone(),
        );
        let config_broken = Gauge::default();
        registry.register(
            "config_broken",
            "1 while the config files cannot be loaded",
            config_broken.clone(),
        );
        let decision_seconds = Histogram::new(exponential_buckets(0.0001, 4.0, 8));
        registry.register(
            "decision_seconds",
            "Time that the rules take over one thread",
            decision_seconds.clone(),
        );
        registry.register("job_seconds", "Time taken by a job", job_seconds.clone());
        Self {
            registry,
            pending_work,
            parked_work,
            config_broken,
            webhooks,
            jobs,
            github_requests,
            job_seconds,
            decision_seconds,
        }
    }
}

impl Metrics {
    pub fn encode(&self) -> Result<String, std::fmt::Error> {
        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &self.registry)?;
        Ok(text)
    }
}
