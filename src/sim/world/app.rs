//! How the App is registered: what it may do, what it hears, and how people sign in through it.

use std::collections::{BTreeMap, BTreeSet};

use super::credentials::secret;
use crate::domain::Login;

pub const APP_ID: u64 = 424_242;
pub const APP_SLUG: &str = "bowsprit";
pub const CLIENT_ID: &str = "Iv23liBowspritSim000";

/// Each event that the App can subscribe to, by the permission that it takes.
const EVENTS: [(&str, &[&str]); 9] = [
    ("actions", &["workflow_job", "workflow_run"]),
    ("checks", &["check_run", "check_suite"]),
    ("contents", &["create", "delete", "push", "repository_dispatch", "workflow_dispatch"]),
    ("issues", &["issue_comment", "issues", "milestone"]),
    ("members", &["member", "membership", "organization", "team", "team_add"]),
    ("merge_queues", &["merge_group"]),
    ("metadata", &["label", "public", "repository"]),
    (
        "pull_requests",
        &[
            "pull_request",
            "pull_request_review",
            "pull_request_review_comment",
            "pull_request_review_thread",
        ],
    ),
    ("statuses", &["status"]),
];

pub struct App {
    pub name: String,
    pub access: AppAccess,
    pub client_secret: String,
    pub hook_url: String,
    /// While there is none, any is taken, since a test's port is not known in advance.
    pub callback_urls: Vec<String>,
    /// The account that owns it, unless it is public.
    pub private_to: Option<Login>,
}

/// What an App asks for, or what an installation has granted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppAccess {
    /// Name to `read` or `write`.
    pub permissions: BTreeMap<String, String>,
    pub events: BTreeSet<String>,
}

impl App {
    pub fn new() -> Self {
        Self {
            name: "Bowsprit".to_owned(),
            access: AppAccess::everything(),
            client_secret: secret("", 40),
            hook_url: "https://bowsprit.example.com/hook".to_owned(),
            callback_urls: Vec::new(),
            private_to: None,
        }
    }
}

impl AppAccess {
    fn everything() -> Self {
        let level = |name| match name {
            "members" | "merge_queues" | "metadata" => "read",
            _ => "write",
        };
        Self {
            permissions: EVENTS.iter().map(|(it, _)| (it.to_string(), level(*it).into())).collect(),
            events: EVENTS.iter().flat_map(|(_, all)| *all).map(ToString::to_string).collect(),
        }
    }

    pub(in crate::sim) fn allows(&self, permission: &str, write: bool) -> bool {
        let is_enough = |level: &String| !write || level != "read";
        self.permissions.get(permission).is_some_and(is_enough)
    }

    /// Whether it has the permission that subscribing to the event takes.
    pub(in crate::sim) fn supports(&self, event: &str) -> bool {
        EVENTS.iter().any(|(name, events)| events.contains(&event) && self.allows(name, false))
    }

    pub(in crate::sim) fn hears(&self, event: &str) -> bool {
        self.events.contains(event) && self.supports(event)
    }
}
