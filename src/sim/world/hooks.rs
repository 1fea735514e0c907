//! Signed webhooks waiting to go out, and the log of their deliveries.

use std::collections::{BTreeMap, HashMap};

use aws_lc_rs::hmac;
use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::sim::Webhook;

const LOG_WINDOW: SignedDuration = SignedDuration::from_hours(3 * 24);

pub struct Hooks {
    pub secret: String,
    waiting: Vec<Webhook>,
    /// By GUID.
    summaries: HashMap<String, Summary>,
    /// By id, and so by time.
    log: BTreeMap<u64, Delivery>,
}

/// What the log says of a webhook, kept so that no body is parsed again.
#[derive(Clone, Default)]
pub struct Summary {
    pub action: Option<String>,
    pub installation: Option<u64>,
    pub repository: Option<u64>,
    pub redelivery: bool,
}

pub struct Delivery {
    pub id: u64,
    pub hook: Webhook,
    pub summary: Summary,
    pub status: u16,
    pub at: Timestamp,
}

impl Hooks {
    pub fn new() -> Self {
        Self {
            secret: format!("{:032x}", fastrand::u128(..)),
            waiting: Vec::new(),
            summaries: HashMap::new(),
            log: BTreeMap::new(),
        }
    }

    pub fn send(&mut self, event: &str, payload: &Value) {
        let body = serde_json::to_vec(payload).unwrap_or_default();
        let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, self.secret.as_bytes()), &body);
        let summary = Summary {
            action: payload["action"].as_str().map(str::to_owned),
            installation: payload["installation"]["id"].as_u64(),
            repository: payload["repository"]["id"].as_u64(),
            redelivery: false,
        };
        let guid = random_guid();
        self.summaries.insert(guid.clone(), summary);
        let signature = format!("sha256={}", hex::encode(tag));
        self.waiting.push(Webhook { guid, event: event.to_owned(), body, signature });
    }

    pub fn take(&mut self) -> Vec<Webhook> {
        std::mem::take(&mut self.waiting)
    }

    pub fn record_delivery(&mut self, id: u64, hook: &Webhook, status: u16, at: Timestamp) {
        let summary = self.summaries.get(&hook.guid).cloned().unwrap_or_default();
        self.log.insert(id, Delivery { id, hook: hook.clone(), summary, status, at });
    }

    /// Newest first, starting at id `from`.
    pub fn deliveries(&self, from: u64, now: Timestamp) -> impl Iterator<Item = &Delivery> {
        let newest_first = self.log.range(..=from).rev().map(|(_, delivery)| delivery);
        newest_first.take_while(move |delivery| now.duration_since(delivery.at) <= LOG_WINDOW)
    }

    /// Returns whether the log still holds that delivery.
    pub fn redeliver(&mut self, id: u64, now: Timestamp) -> bool {
        let found = self.deliveries(id, now).next().filter(|delivery| delivery.id == id);
        let Some(hook) = found.map(|delivery| delivery.hook.clone()) else {
            return false;
        };
        self.summaries.entry(hook.guid.clone()).or_default().redelivery = true;
        self.waiting.push(hook);
        true
    }
}

fn random_guid() -> String {
    let group = |digits| (0..digits).map(|_| fastrand::digit(16)).collect::<String>();
    [8, 4, 4, 4, 12].map(group).join("-")
}
