//! Whatever happens on a pull request, its blockers, people's lists, its timeline, its sidebar and
//! the notifier tell one story.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};

use super::site::*;
use crate::domain::{CommentKey, RepoName};

const THREADS: u64 = 20;
const STEPS: usize = 16;
const PEOPLE: [&str; 5] = ["ada", "ben", "cyd", "dov", "mallory"];
const OPTIONS: [&str; 5] = [
    "",
    "approve: [{repos: [acme], require_self_approval: true, covers: seen_files}]\nhold: [{repos: [acme], owned: true}]",
    "approve: [{repos: [acme], forbid_self_approval: true, changes_requested_blocks: true}]",
    "approve: [{repos: [acme], lgtm_acts_as_approve: true}]",
    "lgtm: [{repos: [acme], review_acts_as_lgtm: true, minimum_reviewers: 2}]",
];
const WORDS: [&str; 14] = [
    "/lgtm",
    "/lgtm",
    "/lgtm cancel",
    "/approve",
    "/approve",
    "/approve",
    "/approve files docs/**",
    "/approve cancel",
    "/hold for now",
    "/unhold",
    "/cc",
    "/cc @cyd",
    "/assign",
    "/retest",
];

fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

fn files(random: &mut Rng) -> &'static [&'static str] {
    pick(random, &[&["a.go"][..], &["docs/a.md"], &["a.go", "docs/a.md"]])
}

/// No check ever passes, so nothing merges.
fn step(random: &mut Rng, is_closed: bool) -> Value {
    let user = pick(random, &PEOPLE);
    match random.u8(..20) {
        ..8 if is_closed => json!({"reopen": {}}),
        0 => json!({"close": {}}),
        1 => json!({pick(random, &["draft", "ready"]): {}}),
        2 | 3 => json!({"push": {"files": files(random)}}),
        4 => json!({"workflow": {"name": "build", "state": pick(random, &["queued", "failure"])}}),
        5..8 => {
            let state = pick(random, &["approved", "changes_requested", "commented"]);
            json!({"review": {"user": user, "state": state, "body": "Well."}})
        }
        _ => json!({"comment": {"user": user, "body": pick(random, &WORDS)}}),
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

fn names<'a>(values: impl Iterator<Item = &'a Value>) -> BTreeSet<&'a str> {
    values.map(|name| name.as_str().unwrap()).collect()
}

fn people_in(text: &str) -> BTreeSet<&'static str> {
    PEOPLE.into_iter().filter(|login| text.contains(login)).collect()
}

async fn lists_agree(site: &Site, detail: &Value, story: &str) {
    for login in PEOPLE {
        let page = site.anonymous.json(&format!("/users/{login}")).await;
        let is_on = |list: &str| page[list]["total"] == 1;
        let is_author = detail["pull"]["author"] == login;
        for blocker in
            items(&detail["blockers"]).filter(|it| names(items(&it["people"])).contains(login))
        {
            let list = match blocker["kind"].as_str().unwrap() {
                "hold" => "release",
                "approval" => "approve",
                _ if is_author => "act",
                _ => "review",
            };
            assert!(is_on(list), "{login} lacks it under {list}: {blocker}\n{story}");
        }
        let has = |kind: &str| items(&detail["blockers"]).any(|it| it["kind"] == kind);
        for (list, kind) in [("review", "lgtm"), ("approve", "approval"), ("release", "hold")] {
            let is_due = has(kind) || list == "review" && has("review");
            assert!(!is_on(list) || is_due, "{login} has it under {list} for nothing\n{story}");
        }
        let own_lists = usize::from(is_on("act")) + usize::from(is_on("wait"));
        let is_open = detail["pull"]["state"] != "closed";
        assert_eq!(own_lists, usize::from(is_author && is_open), "{login}\n{story}");
    }
}

/// Returns how many people's approvals count.
async fn approvals_agree(site: &Site, detail: &Value, story: &str) -> usize {
    let covering = names(items(&detail["paths"]).flat_map(|group| items(&group["approved_by"])));
    let listed = names(items(&detail["pull"]["approval"]["by"]));
    let on_timeline = |worths: &[&str]| {
        let entries = items(&detail["timeline"])
            .chain([&detail["opening"]])
            .filter(|it| worths.iter().any(|worth| it["approval"] == *worth));
        names(entries.map(|entry| &entry["actor"]))
    };
    assert_eq!(on_timeline(&["counts"]), covering, "the timeline\n{story}");
    assert_eq!(
        on_timeline(&["counts", "covers_nothing", "lapsed"]),
        listed,
        "the timeline\n{story}"
    );

    let page = site.anonymous.get("/pr/acme/widgets/1").await.body;
    let sidebar = page.split("<dt>Approval").nth(1).unwrap().split("</dd>").next().unwrap();
    assert_eq!(people_in(sidebar), listed, "the sidebar\n{story}");
    assert_eq!(people_in(sidebar.split("Covering no").next().unwrap()), covering, "{story}");

    let comments = site.rig.sim.view(&RepoName::new(WIDGETS), 1).unwrap().comments;
    let is_notifier = |body: &&str| CommentKey::marked_in(body) == Some(CommentKey::notifier());
    let notifier = comments.iter().map(|it| it.body.as_str()).rfind(is_notifier).unwrap();
    // These are the lines that tools parse.
    let approved_by = notifier.lines().find(|line| line.contains("approved by:"));
    assert_eq!(people_in(approved_by.unwrap_or_default()), listed, "{notifier}\n{story}");
    let is_blocked = items(&detail["blockers"]).any(|it| it["kind"] == "approval");
    assert_eq!(notifier.contains("**NOT APPROVED**"), is_blocked, "{notifier}\n{story}");
    covering.len()
}

/// Has somebody who may give any command post one that the page offers.
async fn an_offer_works(site: &Site, detail: &Value, random: &mut Rng, story: &str) -> bool {
    let of_blockers = items(&detail["blockers"]).filter(|it| it["kind"] != "hold");
    let reruns =
        items(&detail["checks"]).map(|it| &it["rerun_command"]).filter(|it| it.is_string());
    let offers = names(of_blockers.flat_map(|it| items(&it["commands"])).chain(reruns));
    let Some(command) = random.choice(offers) else { return false };
    site.say(1, "ada", command).await;
    let after = site.detail().await;
    let mut new = items(&after["timeline"]).skip(items(&detail["timeline"]).count());
    assert!(new.all(|it| it["outcome"] != "refused"), "{command} was refused\n{story}");
    true
}

#[tokio::test]
async fn blockers_lists_timeline_and_notifier_agree_on_random_threads() {
    let (mut approvals, mut offers) = (0, 0);
    for seed in 0..THREADS {
        let (site, mut random) = (Site::start(None).await, Rng::with_seed(seed));
        let options = OPTIONS[seed as usize % OPTIONS.len()];
        site.configure(options);
        let author = pick(&mut random, &["cyd", "dov", "mallory"]);
        site.open(author, "A change", files(&mut random)).await;
        let (mut story, mut detail) =
            (format!("seed {seed}, by {author}, {options}"), site.detail().await);
        for _ in 0..STEPS {
            let step = step(&mut random, detail["pull"]["state"] == "closed");
            story += &format!("\n{step}");
            site.act(1, step).await;
            detail = site.detail().await;
            lists_agree(&site, &detail, &story).await;
            if detail["pull"]["state"] != "closed" {
                approvals += approvals_agree(&site, &detail, &story).await;
            }
        }
        offers += usize::from(an_offer_works(&site, &detail, &mut random, &story).await);
    }
    assert!(approvals > 50 && offers > 8, "too little was tried: {approvals}, {offers}");
}
