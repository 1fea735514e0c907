//! Makes sentences of the journal's notes, which are terse and were also written by older releases.

use crate::domain::{Entry, Outcome};

/// A note that begins with the first says that the bot did the second.
const ACTIONS: [(&str, &str); 13] = [
    ("adding", "added"),
    ("asking", "asked"),
    ("assigning", "assigned"),
    ("bringing the branch", "brought the branch"),
    ("deleting it", "deleted it"),
    ("leaving the merge queue", "took it out of the merge queue"),
    ("merged", "merged"),
    ("put", "put"),
    ("putting", "put"),
    ("removing", "removed"),
    ("rerunning", "arranged to rerun"),
    ("running", "started"),
    ("starting", "started"),
];

/// The same, where the object is what the entry is about.
const TREATMENTS: [(&str, &str); 10] = [
    ("added", "added"),
    ("deleting it", "deleted"),
    ("kept", "kept"),
    ("marked", "marked"),
    ("released", "released"),
    ("removed", "took off"),
    ("rerunning its failed jobs", "reran the failed jobs of"),
    ("running it", "started"),
    ("set", "set"),
    ("withdrawn", "withdrew"),
];

/// What completes the name of whoever acted, and the sentences that say what came of it.
pub fn of(entry: &Entry, has_actor: bool, why: &str) -> (String, String) {
    let text = entry.text.as_str();
    let effect = match entry.outcome {
        Outcome::Refused(_) => why.to_owned(),
        _ => sentence(why),
    };
    let deed = match (text, text.split_once(' ').unwrap_or_default()) {
        _ if text.starts_with('/') => format!("said `{text}`"),
        (_, ("pushed", head)) if has_actor => format!("pushed the commit `{head}`"),
        (_, ("pushed", head)) => format!("found that the commit `{head}` had been pushed"),
        (_, ("retargeted", _)) => "found that the base branch had changed".to_owned(),
        (_, ("first", rest)) => {
            format!("first saw the commit `{}`", rest.trim_start_matches("seen at "))
        }
        (_, (verb @ ("added" | "removed"), label)) => format!("{verb} the label `{label}`"),
        ("approving review", _) => "approved it in a review".to_owned(),
        ("review requesting changes", _) => "requested changes".to_owned(),
        ("too many commands", _) => "gave too many commands".to_owned(),
        (_, ("comment", rest)) => format!("had a comment {rest}"),
        _ if has_actor => format!("asked for {}", topic(text)),
        _ if matches!(entry.outcome, Outcome::Refused(_)) => format!("reported on {}", topic(text)),
        _ => match own_deed(text, why) {
            Some(deed) => return (deed, String::new()),
            None => format!("looked at {}", topic(text)),
        },
    };
    (deed, effect)
}

/// The past tense of the verb that the note begins with, and what follows that verb.
fn past<'a>(verbs: &[(&str, &'static str)], why: &'a str) -> Option<(&'static str, &'a str)> {
    verbs.iter().find_map(|(written, past)| {
        let rest = why.strip_prefix(written).filter(|rest| rest.starts_with([' ', ',']))?;
        Some((*past, rest.trim_end_matches('.')))
    })
}

fn own_deed(text: &str, why: &str) -> Option<String> {
    let why = match why {
        "no longer needed" => "removed, as it is no longer needed",
        "an OWNERS file gives it to a changed path" => {
            "added, as OWNERS gives it to a changed path"
        }
        why => why,
    };
    let treated =
        past(&TREATMENTS, why).map(|(verb, rest)| format!("{verb} {}{rest}", topic(text)));
    treated.or_else(|| past(&ACTIONS, why).map(|(verb, rest)| format!("{verb}{rest}")))
}

/// What an entry is about, as the object of a verb.
fn topic(text: &str) -> String {
    match (text, text.split_once(' ').unwrap_or_default()) {
        (_, (kind @ ("label" | "milestone" | "branch" | "workflow" | "job"), name)) => {
            format!("the {kind} `{name}`")
        }
        (_, ("failure", of)) => format!("the check `{}`", of.trim_start_matches("of ")),
        ("trust", _) => "whether its tests may run".to_owned(),
        ("ready for review", _) => "its leaving draft".to_owned(),
        (_, (first, _)) if first == "batch" || first.ends_with("'s") => text.to_owned(),
        _ => format!("the {text}"),
    }
}

fn sentence(why: &str) -> String {
    let why = why.trim_end_matches('.');
    let lead = match why.split([' ', ',']).next().unwrap_or_default() {
        "" => return String::new(),
        _ if why.contains(" is overridden by ") => "The check",
        _ if why.ends_with(" is already on") => "The label",
        "ok-to-test" => "The label",
        "approves" | "lifts" | "takes" => "This",
        "lgtm" => "This is an",
        "listed" => "They are",
        _ => match past(&ACTIONS, why) {
            Some((verb, rest)) => return format!("The bot {verb}{rest}."),
            None => {
                let (first, rest) = why.split_at(why.ceil_char_boundary(1));
                return format!("{}{rest}.", first.to_uppercase());
            }
        },
    };
    format!("{lead} {why}.")
}
