//! The one comment that lists the head's failed tests. It is rebuilt, never patched.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use serde_json::json;

use crate::domain::{CheckState, Message, WorkflowRun};
use crate::rules::effects::{Effect, Effects, Record};
use crate::rules::view::Present;
use crate::rules::{jobs, verdict};

const TOPIC: &str = "test-report";
const MAX_ROWS: usize = 100;
/// A status that we write is reported at once, with a time that GitHub then puts a little later.
const SAME_RESULT: SignedDuration = SignedDuration::from_secs(30);

#[derive(Serialize)]
struct Row {
    name: String,
    url: Option<String>,
    required: bool,
    command: String,
    #[serde(skip)]
    state: CheckState,
    #[serde(skip)]
    at: Timestamp,
}

/// Unless the merge config makes every one of its failed jobs optional.
pub fn is_required(now: &Present, run: &WorkflowRun) -> bool {
    let Some((tide, pull)) = now.config.tide.as_ref().zip(now.open_pull()) else {
        return true;
    };
    let demands = verdict::Demands::new(now, pull, Some(tide));
    let contexts = now.checks().map(|checks| checks.contexts()).unwrap_or_default();
    contexts.iter().any(|it| {
        it.run == Some(run.id) && it.state != CheckState::Passed && demands.minds(it.name)
    })
}

fn rows(now: &Present) -> Vec<Row> {
    let presubmits = jobs::presubmits(now)
        .into_iter()
        .filter(|job| !job.skip_report && !job.is_left_to_prow())
        .filter_map(|job| {
            let jobs::JobResult { state, url, at, .. } = jobs::result(now, job)?;
            Some(Row {
                name: job.context.clone(),
                url,
                required: !job.optional,
                command: job.rerun_command(),
                state,
                at,
            })
        });
    let contexts = now.checks().map(|checks| checks.contexts()).unwrap_or_default();
    // What has been overridden is no longer among the contexts.
    let stands = |run: &WorkflowRun| {
        contexts.iter().any(|it| it.run == Some(run.id) && it.state == run.state)
    };
    let workflows = jobs::workflow_runs(now).into_iter().filter(stands).map(|run| Row {
        required: run.state == CheckState::Failed && is_required(now, &run),
        command: format!("/test {}", jobs::word_for(&run)),
        name: run.name,
        url: Some(run.url),
        state: run.state,
        at: run.updated_at,
    });
    presubmits.chain(workflows).collect()
}

pub fn keep(now: &Present, effects: &mut Effects) {
    let Some(pull) = now.open_pull() else { return };
    let options = &now.config.report;
    let all = rows(now);
    let is_complete = !all.is_empty() && all.iter().all(|row| !row.state.is_awaited());
    let failed: Vec<_> =
        all.iter().filter(|row| row.state == CheckState::Failed).take(MAX_ROWS).collect();
    let shown: Vec<&Row> = match options.summary_comment {
        _ if options.no_comment => Vec::new(),
        true if !is_complete => Vec::new(),
        true if failed.is_empty() => all.iter().collect(),
        _ => failed.clone(),
    };
    let results: BTreeSet<_> = shown.iter().map(|row| (row.name.clone(), row.at)).collect();
    let record = &now.journal.ci;
    let is_reported = |name: &String, at: Timestamp| {
        let mut reported = record.reported.iter();
        reported.any(|(known, then)| known == name && at.duration_since(*then).abs() < SAME_RESULT)
    };
    // Results from before the takeover have been reported by whoever ran them.
    let is_news =
        results.iter().any(|(name, at)| *at >= now.input.live_from && !is_reported(name, *at));
    let reports = record.reports + u32::from(is_news);
    effects.keep(Record::Reported { failures: results, reports });
    if shown.is_empty() || !is_news && !now.journal.standing_comments.contains_key(TOPIC) {
        return effects.remove_standing(TOPIC);
    }
    let (snapshot, author) = (now.snapshot, now.author);
    let pulls = json!([{"Number": snapshot.key.number, "Author": author.login, "SHA": pull.head}]);
    // A branch's name is the only part that could hold markup.
    let base = pull.base_branch.replace(|c: char| !c.is_alphanumeric() && !"-_./".contains(c), "");
    let refs = json!({"Org": now.org(), "Repo": snapshot.repo.name.name(), "BaseRef": base, "Pulls": pulls});
    let footer = options
        .footer
        .as_ref()
        .and_then(|it| it.render(&json!({"Spec": {"Refs": refs}}), &str::to_owned).ok());
    let report = Message::new("test_report")
        .with("login", author.is_person().then_some(&author.login))
        .with("head", &pull.head)
        .with("rows", failed)
        .with("footer", footer);
    effects.push(Effect::PostStanding {
        topic: TOPIC.to_owned(),
        edition: reports,
        message: report,
    });
}
