//! Writes the manual's table of lifetimes from the one that the ledger uses.

use super::lifetime::{CancelledBy, Fate, Lifetime, OnBaseMove, OnPush, WhileClosed};
use crate::domain::{Granted, Verdict};

const START: &str = "<!-- The table is generated. -->\n";
const END: &str = "<!-- End of the table. -->\n";

fn every_grant() -> [(&'static str, Granted); 10] {
    let an_override = |sticky| Granted::Override { context: String::new(), sticky, base: None };
    [
        ("lgtm", Granted::Lgtm),
        ("Approval", Granted::Approval { no_issue: false, files: Vec::new(), by_lgtm: false }),
        ("`approved`, added by hand", Granted::ApprovedLabel),
        ("A GitHub review, for `reviewApprovedRequired`", Granted::Review(Verdict::Approved)),
        ("ok-to-test", Granted::OkToTest { workflows: None }),
        ("`/override`", an_override(false)),
        ("`/override-sticky`", an_override(true)),
        ("Cherry-pick approval", Granted::CherryPickApproval),
        (
            "A requested backport",
            Granted::Backport { target: String::new(), onward: Vec::new(), by_label: false },
        ),
        ("The lifting of a hold", Granted::HoldLifted { all: true }),
    ]
}

fn row(name: &str, what: &Granted) -> String {
    let Lifetime { push, retarget, base_move, newer_result, while_closed, source_gone } =
        Lifetime::of(what);
    let fate = |fate| if fate == Fate::Ends { "Ends" } else { "Stands" };
    let push = match push {
        OnPush::Stands => "Stands",
        OnPush::EndsUnlessKept => "Ends, unless a setting keeps it",
        OnPush::EndsIfPerCommit => "Ends with `ok_to_test_per_commit`",
        OnPush::EndsOnReleaseBranch => "Ends with the `cherry-pick-approved` plugin",
        OnPush::Ends => "Ends",
    };
    let base_move =
        if base_move == OnBaseMove::Stands { "Stands" } else { "A presubmit runs again" };
    let while_closed = if while_closed == WhileClosed::Taken { "Yes" } else { "No" };
    let cancelled_by = match CancelledBy::of(what.kind()) {
        CancelledBy::Nobody => "Nobody",
        CancelledBy::ItsGiver => "Its giver",
        CancelledBy::AuthorAndReviewers => "The author, or anyone who may give it",
        CancelledBy::TrustedPeople => "Any trusted person",
        CancelledBy::Overriders => "Anyone who may override",
        CancelledBy::LabelKeepers => "Anyone who may use `/remove-label` on it",
    };
    let fates = [retarget, newer_result, source_gone].map(fate);
    let cells = [name, push, fates[0], base_move, fates[1], fates[2], while_closed, cancelled_by];
    format!("| {} |\n", cells.join(" | "))
}

#[test]
fn the_table_of_lifetimes_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/grants.md");
    let page = std::fs::read_to_string(path).unwrap();
    let (before, after) = (page.split_once(START).unwrap().0, page.split_once(END).unwrap().1);
    let head = "| Grant | A push | Another base branch | The base moves | The check reports again | \
        Its comment is deleted, or its review dismissed | Can be given while closed | \
        Whose lost comment ends it |\n|---|---|---|---|---|---|---|---|\n";
    let rows: String = every_grant().iter().map(|(name, what)| row(name, what)).collect();
    let wanted = format!("{before}{START}\n{head}{rows}\n{END}{after}");
    if std::env::var_os("BOWSPRIT_UPDATE_DOCS").is_some() {
        return std::fs::write(path, wanted).unwrap();
    }
    assert!(page == wanted, "stale: run BOWSPRIT_UPDATE_DOCS=1 cargo test table_of_lifetimes");
}
