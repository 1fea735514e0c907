//! Reads the grants out of a journal from before the ledger, where each plugin kept its own.
//!
//! That format left ok-to-test, overrides and cherry-pick approval to labels and statuses. The
//! rules inherit those from GitHub.

use jiff::Timestamp;
use serde::Deserialize;

use super::{
    Actor, Addressee, Cancel, Ending, GivenFor, Grant, GrantKind, Granted, Hold, Journal, Ledger,
    NodeId, Origin, Position, Reach, Sha, Source, SourceKind, Verdict,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldJournal {
    entries: Vec<OldEntry>,
    revisions: Vec<OldRevision>,
    ci: OldCi,
    backports: Vec<OldBackport>,
}

#[derive(Deserialize)]
struct OldEntry {
    #[serde(rename = "stance")]
    record: Option<OldRecord>,
    rests_on: Option<NodeId>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum OldRecord {
    Approve {
        via: Via,
        no_issue: bool,
        files: Vec<String>,
        commit: Option<Sha>,
    },
    CancelApproval,
    /// `revision` was the newest when this was judged.
    Lgtm {
        via: Via,
        commit: Option<Sha>,
        revision: usize,
    },
    CancelLgtm,
    OverrideApproval,
    CancelOverride,
    Reviewed(Verdict),
    Hold,
    CancelHold,
    CancelAllHolds,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Via {
    Command,
    Review,
    Lgtm,
    Label,
}

#[derive(Deserialize)]
struct OldRevision {
    keeps_lgtm: Option<String>,
}

#[derive(Default, Deserialize)]
struct OldCi {
    /// How many revisions there were, and the digest of the workflow files.
    vouched: Option<(usize, String)>,
}

#[derive(Deserialize)]
struct OldBackport {
    target: String,
    onward: Vec<String>,
    asker: Addressee,
    by_label: bool,
}

pub(super) fn ledger_of(journal: &Journal, json: &str) -> serde_json::Result<Ledger> {
    let old: OldJournal = serde_json::from_str(json)?;
    let mut ledger = Ledger::default();
    for (entry, OldEntry { record, rests_on }) in journal.entries.iter().zip(&old.entries) {
        let (Some(by), Some(record)) = (entry.actor.clone(), record) else { continue };
        let (at, sequence) = (entry.at, ledger.next_sequence());
        let position = Position { at, source: entry.source, line: entry.line, sequence };
        let origin = |via| match (rests_on.clone(), via) {
            _ if entry.source == Source::BODY && via != Via::Label => Origin::Description,
            (Some(node), Via::Review) => Origin::Review(node),
            (Some(node), _) => Origin::Comment(node),
            (None, _) => Origin::Label,
        };
        let is_review = entry.source.kind == SourceKind::Review;
        let how = if is_review { Ending::Dismissed } else { Ending::Deleted };
        let grant = |what, via| Grant {
            url: entry.url.clone(),
            ended: entry.withdrawn.then_some(how),
            ..unended(what, by.clone(), position, origin(via))
        };
        let cancel = |kind, reach| Cancel { kind, by: by.clone(), position, reach };
        let named =
            |commit: &Option<Sha>| commit.clone().map_or(GivenFor::WhatWasThere, GivenFor::Commit);
        match record {
            OldRecord::Approve { via, no_issue, files, commit } => {
                let (no_issue, files, by_lgtm) = (*no_issue, files.clone(), *via == Via::Lgtm);
                let is_description = entry.source == Source::BODY;
                let given_for = if is_description { GivenFor::Revision(0) } else { named(commit) };
                let what = Granted::Approval { no_issue, files, by_lgtm };
                ledger.grants.push(Grant { given_for, ..grant(what, *via) });
            }
            OldRecord::Lgtm { via, commit, revision } => {
                let mut lgtm = Grant { given_for: named(commit), ..grant(Granted::Lgtm, *via) };
                let latest = journal.revisions.len().saturating_sub(1);
                let kept_from = old.revisions.iter().rposition(|it| it.keeps_lgtm.is_none());
                let mut kept = journal.revisions.iter().skip(kept_from.unwrap_or(0).max(*revision));
                if kept.any(|it| it.was_there_at(at, commit.as_ref())) {
                    lgtm.given_for = GivenFor::Revision(latest);
                } else if kept_from > Some(*revision) {
                    lgtm.ended.get_or_insert(Ending::Pushed);
                }
                ledger.grants.push(lgtm);
            }
            OldRecord::OverrideApproval => {
                ledger.grants.push(grant(Granted::ApprovedLabel, Via::Label))
            }
            OldRecord::Reviewed(verdict) => {
                ledger.grants.push(grant(Granted::Review(*verdict), Via::Review))
            }
            OldRecord::CancelApproval => {
                ledger.cancels.push(cancel(GrantKind::Approval, Reach::Own))
            }
            OldRecord::CancelLgtm => ledger.cancels.push(cancel(GrantKind::Lgtm, Reach::All)),
            OldRecord::CancelOverride => {
                ledger.cancels.push(cancel(GrantKind::ApprovedLabel, Reach::All))
            }
            OldRecord::Hold => ledger.holds.push(Hold { by, position, text: entry.text.clone() }),
            OldRecord::CancelHold | OldRecord::CancelAllHolds => {
                let all = matches!(record, OldRecord::CancelAllHolds);
                ledger.grants.push(grant(Granted::HoldLifted { all }, Via::Label));
            }
        }
    }
    if let Some((revisions, workflows)) = old.ci.vouched {
        let what = Granted::OkToTest { workflows: Some(workflows) };
        let position = Position::at(Timestamp::UNIX_EPOCH);
        ledger.grants.push(Grant {
            given_for: GivenFor::Revision(revisions.saturating_sub(1)),
            ..unended(what, Actor::nobody(), position, Origin::Inherited)
        });
    }
    for OldBackport { target, onward, asker, by_label } in old.backports {
        let entry = journal.entries.iter().rfind(|it| !by_label && it.url == asker.url);
        let comment =
            journal.seen.iter().find(|it| entry.is_some_and(|entry| entry.source == it.source));
        let origin = comment.map_or(Origin::Label, |it| Origin::Comment(it.node.clone()));
        let position = Position {
            source: entry.map_or(Source::BODY, |entry| entry.source),
            sequence: ledger.next_sequence(),
            ..Position::at(entry.map_or(Timestamp::UNIX_EPOCH, |entry| entry.at))
        };
        let what = Granted::Backport { target, onward, by_label };
        ledger
            .grants
            .push(Grant { url: asker.url, ..unended(what, asker.actor, position, origin) });
    }
    Ok(ledger)
}

fn unended(what: Granted, by: Actor, position: Position, origin: Origin) -> Grant {
    let (url, given_for) = (String::new(), GivenFor::WhatWasThere);
    Grant { what, by, position, url, origin, given_for, ended: None, missing_since: None }
}
