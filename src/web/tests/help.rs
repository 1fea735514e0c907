//! Help gives the rules of one repository, and examples that work there.

use serde_json::Value;

use super::database::Database;
use super::site::*;

const MORE_PLUGINS: &str =
    ", milestone, milestonestatus, milestoneapplier, override, require-matching-label, skip";
const BACKPORTS: &str = "external_plugins: {acme: [{name: cherrypicker}, {name: needs-rebase}]}";
const STRICT: &str = "hold: [{repos: [acme], owned: true}]
cherrypicker: {allow_all: true}
repo_milestone: {acme/widgets: {maintainers_team: release}}
require_matching_label: [{org: acme, prs: true, missing_label: needs-kind, regexp: ^kind/}]
label: {restricted_labels: {acme: [{label: kind/chore, allowed_users: [ben]}]}}";

async fn help(site: &Site, options: &str) -> Value {
    site.configure_with(MORE_PLUGINS, &format!("{BACKPORTS}\n{options}"));
    site.anonymous.json("/command-help?repo=acme/widgets").await["plugins"].take()
}

fn commands(help: &Value) -> impl Iterator<Item = &Value> {
    help.as_array().unwrap().iter().flat_map(|plugin| plugin["commands"].as_array().unwrap())
}

fn command<'a>(help: &'a Value, name: &str) -> &'a Value {
    commands(help).find(|it| it["usage"].as_str().unwrap().split(' ').next() == Some(name)).unwrap()
}

#[tokio::test]
async fn it_lists_what_is_enabled_and_no_more() {
    let site = Site::start(None).await;
    let page = site.anonymous.get("/command-help?repo=acme/widgets").await.body;
    assert!(page.contains("/lgtm") && page.contains("/hold") && !page.contains("/retitle"));
}

#[tokio::test]
async fn it_says_the_rule_that_holds_in_words_that_need_no_config() {
    let site = Site::start(None).await;
    let (usual, strict) = (help(&site, "").await, help(&site, STRICT).await);
    let rules = [
        ("/unhold", "Anyone", "Each holder, for their own hold"),
        ("/cherry-pick", "Members of acme", "Anyone"),
        ("/milestone", "Nobody, as no team has been named for it here", "The team acme/release"),
    ];
    for (name, by_default, when_set) in rules {
        assert_eq!(
            [&command(&usual, name)["who"], &command(&strict, name)["who"]],
            [by_default, when_set]
        );
    }
    assert!(strict.to_string().contains("Only ben may add or remove `kind/chore`."));
    let operators =
        regex::Regex::new(r"`[a-z.]+_[a-z_]+`|`owned`|`tide|\bconfig|presubmit").unwrap();
    for text in [usual.to_string(), strict.to_string()] {
        assert_eq!(operators.find(&text).map(|it| &text[it.start() - 40..it.end()]), None);
    }
}

#[tokio::test]
async fn no_example_is_refused() {
    let site = Site::start(None).await;
    let help = help(&site, STRICT).await;
    assert_eq!(command(&help, "/kind")["examples"], Value::from(["/kind bug"]));
    assert_eq!(command(&help, "/milestone")["examples"], Value::from(["/milestone v3.1"]));
    assert_eq!(command(&help, "/area")["examples"], Value::from([""; 0]));

    site.open("dov", "A change", &["a.go"]).await;
    // These depend on the checks that a pull request has, and `/test ?` is answered with them.
    let is_general = |it: &&str| !it.starts_with("/test") && *it != "/override-cancel";
    let examples = commands(&help).flat_map(|it| it["examples"].as_array().unwrap());
    let examples = Vec::from_iter(examples.filter_map(Value::as_str).filter(is_general));
    assert!(examples.len() > 20, "{examples:?}");
    for example in examples {
        site.job(1, "failure").await;
        site.say(1, "ada", example).await;
    }
    let timeline = site.detail().await["timeline"].take();
    assert_eq!(timeline.as_array().unwrap().iter().find(|it| it["outcome"] == "refused"), None);
}

#[tokio::test]
async fn before_the_first_sweep_no_label_is_said_to_be_missing() {
    for database in Database::each().await {
        let site = Site::start(Some(&database.url)).await;
        database.execute("DELETE FROM catalogs").await;
        let before = help(&site, "").await;
        let kind = command(&before, "/kind");
        assert_eq!([&kind["who"], &kind["examples"]], [&"Anyone".into(), &Value::from([""; 0])]);
        site.sweep().await;
        assert_eq!(command(&help(&site, "").await, "/kind")["examples"][0], "/kind bug");
        site.rig.engine.store.close().await;
    }
}
