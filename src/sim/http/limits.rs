//! Rate limits per installation or person, on the simulated clock.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::json;

use super::{Reply, Request};

const HOUR: i64 = 3600;

/// How many writes fit in how many seconds. GitHub does not say which writes count, so all do.
const CONTENT_LIMITS: [(usize, i64); 2] = [(80, 60), (500, HOUR)];

const QUERY_TIME_PER_MINUTE: Duration = Duration::from_secs(60);

/// What the headers claim while no limit is enforced.
const NOMINAL_LIMIT: u32 = 15_000;

#[derive(Default)]
pub struct Limits {
    pub per_hour: Option<u32>,
    pub enforce_content: bool,
    pub content_hits: u64,
    pub query_time: Duration,
    pub time_hits: u64,
    pub points: u64,
    /// The second of each GraphQL call in the last minute, by budget.
    queries: HashMap<u64, VecDeque<i64>>,
    /// By budget (none for the App itself) and resource.
    windows: HashMap<(Option<u64>, &'static str), Window>,
    /// The second of each write in the last hour, by budget.
    writes: HashMap<u64, VecDeque<i64>>,
}

#[derive(Clone, Copy)]
struct Window {
    used: u32,
    reset: i64,
}

impl Limits {
    /// A REST request is one point of a budget of its own.
    pub fn charge(
        &mut self,
        request: &Request,
        points: u64,
        budget: u64,
        now: Timestamp,
    ) -> Result<(), Reply> {
        let limit = self.per_hour;
        let window = self.window(request, Some(budget), now);
        if limit.is_some_and(|limit| window.used >= limit) {
            return Err(primary_refusal(request, window.reset));
        }
        window.used = window.used.saturating_add(points.try_into().unwrap_or(u32::MAX));
        if request.is_graphql {
            self.points = self.points.saturating_add(points);
            self.charge_time(budget, now.as_second())?;
        }
        if self.enforce_content {
            (0..request.writes()).try_for_each(|_| self.charge_write(budget, now.as_second()))?;
        }
        Ok(())
    }

    /// A 304 is free.
    pub fn refund(&mut self, request: &Request, budget: u64, now: Timestamp) {
        let window = self.window(request, Some(budget), now);
        window.used = window.used.saturating_sub(1);
    }

    pub fn with_headers(
        &mut self,
        reply: Reply,
        request: &Request,
        budget: Option<u64>,
        now: Timestamp,
    ) -> Reply {
        let Window { used, reset } = *self.window(request, budget, now);
        let limit = self.per_hour.unwrap_or(NOMINAL_LIMIT.max(used.saturating_mul(2)));
        reply
            .with("x-ratelimit-limit", limit)
            .with("x-ratelimit-remaining", limit.saturating_sub(used))
            .with("x-ratelimit-used", used)
            .with("x-ratelimit-reset", reset)
            .with("x-ratelimit-resource", resource(request))
    }

    fn window(&mut self, request: &Request, owner: Option<u64>, now: Timestamp) -> &mut Window {
        let fresh = Window { used: 0, reset: now.as_second() + HOUR };
        let window = self.windows.entry((owner, resource(request))).or_insert(fresh);
        if window.reset <= now.as_second() {
            *window = fresh;
        }
        window
    }

    fn charge_time(&mut self, budget: u64, now: i64) -> Result<(), Reply> {
        let queries = self.queries.entry(budget).or_default();
        queries.drain(..queries.partition_point(|second| now - second >= 60));
        if self.query_time * queries.len() as u32 >= QUERY_TIME_PER_MINUTE {
            self.time_hits += 1;
            return Err(secondary_refusal(Some(60)));
        }
        queries.push_back(now);
        Ok(())
    }

    fn charge_write(&mut self, budget: u64, now: i64) -> Result<(), Reply> {
        let writes = self.writes.entry(budget).or_default();
        writes.retain(|second| now - second < HOUR);
        let waits = CONTENT_LIMITS.iter().filter_map(|&(most, span)| {
            let oldest_that_counts = writes.iter().nth_back(most - 1)?;
            u64::try_from(oldest_that_counts + span - now).ok().filter(|wait| *wait > 0)
        });
        if let Some(wait) = waits.max() {
            self.content_hits += 1;
            return Err(secondary_refusal(Some(wait)));
        }
        writes.push_back(now);
        Ok(())
    }
}

fn resource(request: &Request) -> &'static str {
    if request.is_graphql { "graphql" } else { "core" }
}

pub fn primary_refusal(request: &Request, reset: i64) -> Reply {
    let message = "API rate limit exceeded for installation.";
    let reply = match request.is_graphql {
        true => Reply::json(200, json!({"errors": [{"type": "RATE_LIMITED", "message": message}]})),
        false => Reply::error(403, message),
    };
    reply.with("x-ratelimit-remaining", 0).with("x-ratelimit-reset", reset)
}

pub fn secondary_refusal(retry_after_seconds: Option<u64>) -> Reply {
    let message = "You have exceeded a secondary rate limit. Please wait before you try again.";
    match retry_after_seconds {
        Some(seconds) => Reply::error(403, message).with("retry-after", seconds),
        None => Reply::error(403, message),
    }
}
