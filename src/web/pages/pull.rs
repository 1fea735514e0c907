//! One pull request: why it is not merging, and how it came to this.

use std::collections::BTreeSet;

use axum::extract::Path;
use axum::response::Response;
use serde_json::{Value, json};

use crate::domain::{Number, RepoName, Status};
use crate::store::board::PullDetail;
use crate::web::{Refusal, Visit, view};

pub async fn show(
    visit: Visit,
    Path((org, repo, number)): Path<(String, String, String)>,
) -> Response {
    visit.answer("pull.html", detail(&visit, &format!("{org}/{repo}").into(), &number).await)
}

async fn detail(visit: &Visit, name: &RepoName, number: &str) -> Result<Value, Refusal> {
    let repo = visit.repo(name).await?;
    let number = Number(number.parse().map_err(|_| Refusal::not_found())?);
    let PullDetail { state, journal, paths } =
        visit.store().pull_detail(&repo, number).await?.ok_or_else(Refusal::not_found)?;
    let pull = state.pull.as_ref().ok_or_else(Refusal::not_found)?;
    let rules = visit.in_force_at(&repo).await?;
    let catalog = visit.catalog(&repo).await?;
    let commands = view::Commands::new(&rules.config, catalog.as_ref());
    // Not everybody who has approved: an author does so unasked, and may own nothing.
    let covering: BTreeSet<_> = paths.iter().flat_map(|group| &group.approved_by).collect();
    let mut data = json!({
        "head": pull.head,
        "assignees": state.assignees,
        "reviewers": pull.reviewers,
        "milestone": state.milestone,
        "merging": rules.merging(),
        "merge_method": pull.verdict.as_ref().map(|verdict| verdict.method),
        "changes_requested": [],
    });
    data["pull"] = view::row(&state, pull, &rules.config);
    data["blockers"] = view::blockers(&state, pull, &commands);
    data["holds"] = view::holds(pull, &journal);
    if state.status == Status::Open {
        data["changes_requested"] = view::changes_requested(&journal);
    }
    data["checks"] = view::checks(&state, pull, &journal, &commands);
    let [opening, timeline] =
        view::timeline(&state, &journal, &covering, &visit.dashboard.engine.templates);
    data["opening"] = opening;
    data["timeline"] = timeline;
    if visit.wants_json() {
        data["paths"] = json!(paths);
    } else {
        data["covering"] = json!(covering);
        data["tree"] = json!(view::tree(&paths));
        let playground = visit.dashboard.options.playground.as_ref();
        data["demo"] = playground.map_or(Value::Null, |playground| playground(&repo.name, number));
    }
    Ok(data)
}
