//! The dashboard.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::Templates;
use crate::domain::{CheckState, Label, PullState, ThreadState};

impl Templates {
    /// `page` counts from 1.
    pub fn pulls_page(
        &self,
        pulls: &[ThreadState],
        page: u32,
        has_more: bool,
        now: Timestamp,
    ) -> anyhow::Result<String> {
        let rows: Vec<_> = pulls
            .iter()
            .filter_map(|thread| Some(row(thread, thread.pull.as_ref()?, now)))
            .collect();
        self.render("pages/pulls.html", &json!({"pulls": rows, "page": page, "has_more": has_more}))
    }

    pub fn stylesheet(&self) -> anyhow::Result<String> {
        self.render("pages/style.css", &json!({}))
    }
}

pub fn samples() -> Vec<(&'static str, Value)> {
    let row = json!({
        "repo": "acme/widgets", "number": 1, "url": "https://github.example", "title": "A change", "author": "ada",
        "draft": true, "held": true, "lgtm": ["ben"], "approved": false, "needed": ["OWNERS"], "checks": "failed", "age": "1 h",
    });
    vec![
        ("pages/pulls.html", json!({"pulls": [row], "page": 2, "has_more": true})),
        ("pages/pulls.html", json!({"pulls": [], "page": 1, "has_more": false})),
        ("pages/style.css", json!({})),
    ]
}

fn row(thread: &ThreadState, pull: &PullState, now: Timestamp) -> Value {
    let groups = pull.approval.iter().flat_map(|approval| &approval.groups);
    let states: Vec<_> = pull.checks.iter().flat_map(|checks| checks.states()).collect();
    let worst_first =
        [CheckState::Failed, CheckState::Unreleased, CheckState::Pending, CheckState::Passed];
    json!({
        "repo": thread.repo,
        "number": thread.number,
        "url": thread.url,
        "title": thread.title,
        "author": thread.author,
        "draft": pull.draft,
        "held": thread.labels.contains(&Label::hold()),
        "lgtm": pull.lgtm,
        "approved": pull.approval.as_ref().map(|approval| approval.approved),
        "needed": groups.filter(|group| !group.covered).map(|group| &group.file).collect::<Vec<_>>(),
        "checks": worst_first.into_iter().find(|state| states.contains(state)),
        "age": age(now.duration_since(thread.created_at).as_mins().max(0)),
    })
}

fn age(minutes: i64) -> String {
    match minutes {
        ..60 => format!("{minutes} min"),
        60..2880 => format!("{} h", minutes / 60),
        _ => format!("{} days", minutes / 1440),
    }
}
