//! `bowsprit shadow report`: what would change if the bot were let loose.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::Database;
use crate::domain::{Disagreement, ThreadState};
use crate::terminal::{self, printable};

/// Show what shadow mode has found
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Examples:\n  bowsprit serve --shadow --previous-bot prow-robot\n  bowsprit shadow report"
)]
pub struct Args {
    #[command(flatten)]
    database: Database,

    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// List each open thread whose merge verdict, jobs or labels would differ from Prow's, and why
    #[command(after_help = "Example:\n  bowsprit shadow report --json")]
    Report {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let Command::Report { json } = args.command;
    let store = args.database.open_existing().await?;
    let ((differing, open), (pending, _)) =
        (store.shadow_differences().await?, store.backlog().await?);
    let differing: Vec<_> = differing.into_iter().map(|(_, state)| state).collect();
    terminal::print(&report(&differing, open, pending, json))?;
    Ok(ExitCode::SUCCESS)
}

fn report(differing: &[ThreadState], open: i64, pending: i64, as_json: bool) -> String {
    if as_json {
        let thread = |it: &ThreadState| json!({"repo": it.repo, "number": it.number, "url": it.url, "title": it.title, "differences": it.differences, "disagreements": it.disagreements});
        return format!(
            "{:#}\n",
            json!({"open": open, "pending": pending, "threads": differing.iter().map(thread).collect::<Vec<_>>()})
        );
    }
    let mut lines = Vec::new();
    for thread in differing {
        lines.push(format!("{}#{}  {}", thread.repo, thread.number, thread.title));
        for Disagreement { job, wanted, reason } in &thread.disagreements {
            let would = if *wanted { "would" } else { "would not" };
            let what = job.as_ref().map_or("merge".to_owned(), |job| format!("run {job}"));
            lines.push(format!("  {would} {what}: {reason}"));
        }
        for difference in &thread.differences {
            let verb = if difference.wanted { "add" } else { "remove" };
            lines.push(format!("  would {verb} {}: {}", difference.label, difference.reason));
        }
    }
    let having = |is_job: bool| {
        let differs =
            |it: &&ThreadState| it.disagreements.iter().any(|it| it.job.is_some() == is_job);
        differing.iter().filter(differs).count()
    };
    let relabelled = differing.iter().filter(|thread| !thread.differences.is_empty()).count();
    lines.push(match open {
        0 => {
            "No open thread has been judged in shadow mode, so there is nothing to compare.".into()
        }
        _ => format!(
            "{relabelled} of {open} open threads would have other labels, {} another merge verdict, and {} other jobs.",
            having(false),
            having(true)
        ),
    });
    lines.extend((pending > 0).then(|| {
        format!(
            "Work is still waiting ({pending} in the queue), so this is not yet the whole picture."
        )
    }));
    lines.iter().map(|line| printable(line) + "\n").collect()
}

#[test]
fn the_report_gives_each_difference_with_its_reason() {
    let state = json!({
        "repo": "acme/widgets", "number": 7, "url": "", "title": "Fix\u{1b}[2J", "author": "ada", "status": "open",
        "labels": [], "assignees": [], "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z",
        "differences": [{"label": "approved", "wanted": false, "reason": "It needs approval from OWNERS."}],
        "disagreements": [{"job": null, "wanted": true, "reason": "A."}, {"job": "e2e", "wanted": false, "reason": "B."}],
    });
    let text = report(&[serde_json::from_value(state).unwrap()], 3, 0, false);
    assert!(text.starts_with("acme/widgets#7  Fix") && !text.contains('\u{1b}'), "{text}");
    assert!(text.contains("\n  would merge: A.\n  would not run e2e: B.\n"), "{text}");
    assert!(text.ends_with("  would remove approved: It needs approval from OWNERS.\n1 of 3 open threads would have other labels, 1 another merge verdict, and 1 other jobs.\n"));
}
