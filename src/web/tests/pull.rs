//! A pull request's page says only what is so.

use serde_json::{Value, json};

use super::site::*;
use crate::config::{Config, PluginsFile, ProwFile};

const PAGE: &str = "/pr/acme/widgets/1";

async fn opened() -> Site {
    let site = Site::start(None).await;
    site.configure_with(", override", "");
    site.open("dov", "A change", &["a.go", "docs/a.md"]).await;
    site
}

/// The latest entry of the timeline by that person.
async fn last_by(site: &Site, login: &str) -> Value {
    let timeline = site.detail().await["timeline"].take();
    timeline.as_array().unwrap().iter().rfind(|entry| entry["actor"] == login).unwrap().clone()
}

fn review(user: &str, state: &str) -> Value {
    json!({"review": {"user": user, "state": state}})
}

#[tokio::test]
async fn an_approval_of_some_files_names_them() {
    let site = opened().await;
    site.say(1, "ada", "/approve files docs/**").await;
    let effect = last_by(&site, "ada").await["effect"].take();
    assert_eq!(effect, "This approves 1 of the 2 changed paths: docs/a.md.");
}

#[tokio::test]
async fn an_approval_while_closed_says_when_it_counts() {
    let site = opened().await;
    site.act(1, json!({"close": {}})).await;
    site.say(1, "cyd", "/approve").await;
    let effect = last_by(&site, "cyd").await["effect"].take();
    assert_eq!(effect, "This approves the changed paths that they own, should it be reopened.");
    site.act(1, json!({"reopen": {}})).await;
    assert_eq!(last_by(&site, "cyd").await["approval"], "counts");

    site.act(1, json!({"merge": {}})).await;
    site.say(1, "ada", "/approve").await;
    assert_eq!(last_by(&site, "ada").await["had_effect"], false);
}

#[tokio::test]
async fn an_approval_that_comes_to_count_is_never_said_to_have_no_effect() {
    let site = Site::start(None).await;
    site.open("dov", "A change", &["a.go"]).await;
    site.say(1, "cyd", "/approve").await;
    let says_no_effect = async || site.anonymous.get(PAGE).await.body.contains("No effect");
    assert!(says_no_effect().await);
    site.act(1, json!({"push": {"files": ["docs/a.md"]}})).await;
    assert_eq!(
        last_by(&site, "cyd").await["effect"],
        "They owned none of the paths that it changed then. It now changes one that they own."
    );
    assert!(!says_no_effect().await);
    site.act(1, json!({"merge": {}})).await;
    assert!(!says_no_effect().await);
}

#[tokio::test]
async fn an_approval_that_a_push_has_outdated_no_longer_counts() {
    let site = Site::start(None).await;
    site.configure("approve: [{repos: [acme], covers: seen_content}]");
    site.open("dov", "A change", &["docs/a.md"]).await;
    site.say(1, "cyd", "/approve").await;
    site.act(1, json!({"push": {}})).await;
    let page = site.anonymous.get(PAGE).await.body;
    assert!(page.contains("No longer counts") && !page.contains("No effect"));
}

#[tokio::test]
async fn a_skipped_job_is_counted_as_such() {
    let site = Site::start(None).await;
    let jobs = "presubmits: {acme/widgets: [{name: lint, always_run: true, optional: true}]}";
    site.rig.engine.replace_config(Config {
        plugins: PluginsFile::parse("plugins", "plugins: {acme: [trigger, skip]}").unwrap(),
        prow: ProwFile::parse("config", jobs).unwrap(),
    });
    site.open("dov", "A change", &["a.go"]).await;
    site.act(1, json!({"status": {"context": "lint", "state": "failure"}})).await;
    site.say(1, "dov", "/skip").await;
    assert!(site.anonymous.get(PAGE).await.body.contains("0 of 1 passed, 1 skipped"));
}

#[tokio::test]
async fn only_what_changed_something_had_an_effect() {
    let site = opened().await;
    let steps = [
        ("mallory", "/approve", false),
        ("ben", "/unhold", false),
        ("ben", "/lgtm cancel", false),
        ("cyd", "/approve cancel", false),
        ("cyd", "/approve", true),
        ("cyd", "/approve cancel", true),
        ("ben", "/kind bug", true),
        ("ben", "/kind bug", false),
        ("ben", "/lgtm", true),
        ("ben", "/lgtm cancel", true),
        ("ben", "/hold", true),
        ("cyd", "/unhold", true),
        ("cyd", "/unhold", false),
    ];
    for (user, said, had_effect) in steps {
        site.say(1, user, said).await;
        assert_eq!(last_by(&site, user).await["had_effect"], had_effect, "{user}: {said}");
    }
    site.act(1, review("ada", "changes_requested")).await;
    let entry = last_by(&site, "ada").await;
    assert_eq!(
        json!([entry["deed"], entry["effect"], entry["had_effect"]]),
        json!(["requested changes", "They had no approval to take back.", false])
    );
}

#[tokio::test]
async fn requested_changes_and_a_holds_reason_show_while_they_stand() {
    let site = opened().await;
    site.say(1, "ben", "/hold until the tide turns").await;
    for user in ["ada", "cyd"] {
        site.act(1, review(user, "changes_requested")).await;
    }
    let page = site.anonymous.get(PAGE).await.body;
    let verdict = page.split(r#"id="verdict""#).nth(1).unwrap().split("</section>").next().unwrap();
    assert!(verdict.contains("until the tide turns"), "{verdict}");
    assert_eq!(verdict.matches("requested changes").count(), 2, "{verdict}");

    site.say(1, "ben", "/unhold").await;
    site.act(1, review("ada", "approved")).await;
    site.act(1, json!({"dismiss": {"user": "ada", "of": "cyd"}})).await;
    let detail = site.detail().await;
    assert_eq!([&detail["holds"], &detail["changes_requested"]], [&json!([]); 2]);
}

#[tokio::test]
async fn an_override_is_no_pass_and_no_flake() {
    for kind in ["workflow", "status", "check"] {
        let site = opened().await;
        let key = if kind == "status" { "context" } else { "name" };
        site.act(1, json!({kind: {key: "e2e", "state": "failure"}})).await;
        site.say(1, "ada", "/override e2e").await;
        site.say(1, "ben", "/lgtm").await;
        let tally = site.detail().await["pull"]["checks"].take();
        assert_eq!(json!([tally["total"], tally["overridden"]]), json!([1, 1]), "{kind}");
        assert!(site.anonymous.get(PAGE).await.body.contains("0 of 1 passed, 1 overridden"));
        for merged in [false, true] {
            let detail = site.detail().await;
            assert_eq!(detail["pull"]["state"] == "merged", merged, "{kind}");
            let check = &detail["checks"][0];
            assert_eq!(
                json!([check["fate"], check["overridden_by"], check["commits"][0]["flaky"]]),
                json!(["overridden", "ada", false]),
                "{kind}, {merged}"
            );
            site.say(1, "ada", "/approve").await;
        }
        assert_eq!(
            site.anonymous.json("/repos/acme/widgets").await["insights"]["flaky"],
            json!([])
        );
    }
}

#[tokio::test]
async fn a_run_ends_with_a_push_that_has_a_name_or_with_the_closing() {
    let site = opened().await;
    site.job(1, "failure").await;
    site.say(1, "dov", "/retest").await;
    site.say(1, "ben", "/kind bug").await;
    site.act(1, json!({"push": {}})).await;
    site.job(1, "queued").await;
    let runs = async || {
        let commits = site.detail().await["checks"][0]["commits"].take();
        Value::from_iter(commits.as_array().unwrap().iter().map(|it| column(&it["runs"], "fate")))
    };
    assert_eq!(runs().await, json!([["failed", "superseded"], ["pending"]]));
    assert!(last_by(&site, "dov").await["deed"].as_str().unwrap().starts_with("pushed the commit"));
    site.act(1, json!({"close": {}})).await;
    assert_eq!(runs().await, json!([["failed", "superseded"], ["unfinished"]]));
}

/// Those of its checks, and of its blockers about checks and labels.
async fn offered(site: &Site) -> Vec<String> {
    let detail = site.detail().await;
    let blockers = detail["blockers"].as_array().unwrap().iter();
    let blockers = blockers.filter(|it| it["kind"] != "lgtm" && it["kind"] != "approval");
    let commands = blockers.flat_map(|it| it["commands"].as_array().unwrap());
    let reruns = detail["checks"].as_array().unwrap().iter().map(|it| &it["rerun_command"]);
    commands.chain(reruns).filter_map(|it| Some(it.as_str()?.to_owned())).collect()
}

#[tokio::test]
async fn tests_are_offered_once_they_are_allowed_and_not_while_they_run() {
    let site = Site::start(None).await;
    site.open("mallory", "A change", &["a.go"]).await;
    site.job(1, "failure").await;
    assert_eq!(offered(&site).await, ["/ok-to-test"]);
    site.say(1, "ben", "/ok-to-test").await;
    assert_eq!(offered(&site).await, ["/retest", "/test build"]);
    site.say(1, "mallory", "/retest").await;
    assert_eq!(offered(&site).await, [""; 0]);
}

#[tokio::test]
async fn a_missing_label_is_offered_by_the_names_that_exist_while_its_plugin_is_on() {
    let tide = "tide: {queries: [{orgs: [acme], labels: [lgtm], missingLabels: [needs-kind]}]}";
    let site = Site::start_with(None, tide).await;
    site.open("dov", "A change", &["a.go"]).await;
    site.act(1, json!({"label": {"user": "ada", "name": "needs-kind"}})).await;
    assert_eq!(offered(&site).await, ["/kind bug", "/kind chore"]);
    site.replace_plugins("plugins: {acme: [lgtm]}");
    assert_eq!(offered(&site).await, [""; 0]);
}

#[tokio::test]
async fn the_timeline_reads_as_sentences() {
    let site = Site::start(None).await;
    site.open("cyd", "WIP: a change", &["docs/a.md"]).await;
    site.act(1, json!({"edit": {"title": "A change"}})).await;
    site.job(1, "failure").await;
    site.say(1, "ben", "/kind bug\n/retest").await;
    site.job(1, "success").await;
    site.say(1, "ada", "/approve").await;
    site.say(1, "ben", "/lgtm").await;
    let detail = site.detail().await;
    let text = |value: &Value| value.as_str().unwrap_or("The bot").to_owned();
    let lines = detail["timeline"].as_array().unwrap().iter().map(|it| {
        let line = format!("{} {}. {}", text(&it["actor"]), text(&it["deed"]), text(&it["effect"]));
        line.trim_end().replace(&text(&detail["head"])[..7], "HEAD")
    });
    insta::assert_snapshot!(Vec::from_iter(lines).join("\n"), @"
    The bot first saw the commit `HEAD`. Reviews count for this commit, against main.
    The bot added the label `do-not-merge/work-in-progress`, as the title says WIP.
    The bot took off the label `do-not-merge/work-in-progress`, as it is no longer needed.
    ben said `/kind bug`. The bot added kind/bug.
    ben said `/retest`. The bot started build, as the commenter is trusted.
    ada said `/approve`. This approves, as an approver of every changed path.
    ben said `/lgtm`. This is an lgtm for HEAD, as they are a collaborator.
    The bot merged HEAD into main, as nothing blocked it.
    ");
}
