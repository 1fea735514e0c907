//! Random threads.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::json;

const PEOPLE: [&str; 6] = ["author", "reviewer", "second", "root", "docs", "stranger"];
const LINES: [&str; 20] = [
    "/lgtm",
    "/lgtm",
    "/lgtm",
    "/lgtm cancel",
    "/approve",
    "/approve",
    "/approve",
    "/approve cancel",
    "/hold",
    "/unhold",
    "/kind bug",
    "/remove-kind bug",
    "/assign second",
    "/unassign second",
    "/assign nobody",
    "/cc docs",
    "/uncc docs",
    "/lgmt",
    "/retest",
    "Thanks.",
];
const FILES: [&[&str]; 3] = [&["a.go"], &["docs/a.md"], &["a.go", "docs/a.md"]];
const LABELS: [&str; 4] = ["lgtm", "approved", "do-not-merge/hold", "kind/bug"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Only its webhook tells when the head appeared.
    Push,
    /// Edits or deletes the comment of that step.
    Rewrite(usize),
    /// Somebody looks at the labels and changes one.
    ByHand,
    Workflow,
    Other,
}

#[derive(Debug)]
pub struct Step {
    pub kind: Kind,
    pub text: String,
}

pub struct Script {
    pub plugins: String,
    pub steps: Vec<Step>,
}

#[derive(Default)]
struct Author {
    /// Each comment's step, and whether it is a plain one.
    comments: Vec<(usize, bool)>,
    dismissible_reviews: usize,
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn body(rng: &mut Rng) -> String {
    (0..rng.usize(1..=3)).map(|_| pick(rng, &LINES)).collect::<Vec<_>>().join("\n")
}

pub fn generate(rng: &mut Rng, length: usize) -> Script {
    let plugins = json!({
        "approve": [{"repos": ["acme"], "require_self_approval": rng.bool(), "lgtm_acts_as_approve": rng.bool(), "ignore_review_state": rng.bool()}],
        "lgtm": [{"repos": ["acme"], "review_acts_as_lgtm": rng.bool()}],
    });
    let open = json!({"open": {"author": "author", "files": pick(rng, &FILES), "body": body(rng)}});
    let mut steps = vec![Step { kind: Kind::Push, text: open.to_string() }];
    let mut authors: BTreeMap<&str, Author> = BTreeMap::new();
    while steps.len() < length {
        let user = pick(rng, &PEOPLE);
        let author = authors.entry(user).or_default();
        let (kind, step) = match (rng.usize(..24), author.comments.last().copied()) {
            (roll @ 0..=9, _) => {
                author.comments.push((steps.len(), roll < 8));
                (
                    Kind::Other,
                    json!({if roll < 8 { "comment" } else { "review_comment" }: {"user": user, "body": body(rng)}}),
                )
            }
            (10..=12, _) if user != "author" => {
                author.dismissible_reviews += 1;
                let state = pick(rng, &["approved", "approved", "changes_requested"]);
                (
                    Kind::Other,
                    json!({"review": {"user": user, "state": state, "body": if rng.bool() { body(rng) } else { String::new() }}}),
                )
            }
            (13 | 14, _) => {
                (Kind::Push, json!({"push": {"files": pick(rng, &FILES), "force": rng.bool()}}))
            }
            (15 | 16, Some((step, _))) => (
                Kind::Rewrite(step),
                json!({"edit_comment": {"user": "author", "of": user, "body": body(rng)}}),
            ),
            // An inline comment can vanish without any trace, which nobody could allow for.
            (17 | 18, Some((step, true))) => {
                author.comments.pop();
                (Kind::Rewrite(step), json!({"delete_comment": {"user": "root", "of": user}}))
            }
            (19, _) if author.dismissible_reviews > 0 => {
                author.dismissible_reviews -= 1;
                (Kind::Other, json!({"dismiss": {"user": "root", "of": user}}))
            }
            (20 | 21, _) => (
                Kind::ByHand,
                json!({pick(rng, &["label", "unlabel"]): {"user": "second", "name": pick(rng, &LABELS)}}),
            ),
            (22, _) => (Kind::Workflow, json!({"workflow": {"name": "build", "state": "failure"}})),
            (23, _) => (Kind::Other, json!({"edit": {"base": pick(rng, &["main", "release"])}})),
            _ => continue,
        };
        steps.push(Step { kind, text: step.to_string() });
    }
    Script { plugins: plugins.to_string(), steps }
}
