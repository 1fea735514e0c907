use serde_json::json;

use super::database::Database;
use super::site::*;
use crate::domain::{Number, RepoName, ThreadKey};

async fn on_each_database(test: impl AsyncFn(&Site, &Database)) {
    for database in Database::each().await {
        let site = Site::start(Some(&database.url)).await;
        test(&site, &database).await;
        site.rig.engine.store.close().await;
    }
}

#[tokio::test]
async fn the_address_filters_sorts_and_pages() {
    on_each_database(async |site, _| {
        site.add_repo("acme/gadgets", false).await;
        for (author, title) in
            [("dov", "Red fish"), ("ben", "Blue fish"), ("dov", "Old boot"), ("dov", "Sunk")]
        {
            site.open(author, title, &["a.go"]).await;
        }
        site.pass(60);
        site.act_now(
            "acme/gadgets",
            0,
            json!({"open": {"author": "ben", "title": "Gadget", "files": ["a.go"], "draft": true}}),
        )
        .await;
        site.act(4, json!({"close": {}})).await;
        site.say(2, "cyd", "/lgtm").await;
        site.say(1, "ben", "/kind bug\n/hold").await;

        let cases: [(_, &[&str]); _] = [
            ("", &["Red fish", "Blue fish", "Gadget", "Old boot"]),
            ("sort=idle", &["Old boot", "Gadget", "Blue fish", "Red fish"]),
            ("sort=newest&repo=ACME/widgets", &["Old boot", "Blue fish", "Red fish"]),
            ("sort=oldest&per_page=3&page=2", &["Gadget"]),
            ("q=FISH+blue", &["Blue fish"]),
            ("q=%233", &["Old boot"]),
            ("q=Widgets%231", &["Red fish"]),
            ("q=acme/gadgets%231", &["Gadget"]),
            ("q=https://github.com/acme/widgets/pull/2/files%23top", &["Blue fish"]),
            ("q=github.com/acme/widgets/pull/2", &["Blue fish"]),
            ("q=acme/widgets/pull/2%3Fw=1", &["Blue fish"]),
            ("q=bowsprit.example/bot/pr/acme/widgets/3", &["Old boot"]),
            ("q=github.com/acme/gadgets/pull/2", &[]),
            ("q=widgets+3", &["Old boot"]),
            ("q=acme/gad", &["Gadget"]),
            ("q=held+by+ben", &["Red fish"]),
            ("q=Needs+approval", &["Blue fish"]),
            ("q=widgets%231+boot", &[]),
            ("q=widgets%234", &[]),
            ("q=other/widgets%231", &[]),
            ("q=widgets%2399999999999999999999", &[]),
            ("q=@ben+fish", &["Blue fish"]),
            ("author=@Ben", &["Blue fish", "Gadget"]),
            ("label=Kind/Bug", &["Red fish"]),
            ("label=kind", &[]),
            ("state=blocked", &["Red fish"]),
            ("state=approval", &["Blue fish"]),
            ("state=review", &["Old boot"]),
            ("state=draft", &["Gadget"]),
            ("state=closed&author=dov", &["Sunk"]),
        ];
        for (query, expected) in cases {
            assert_eq!(site.anonymous.titles(query).await, expected, "{query}");
        }
        let list = site.anonymous.json("/pulls?q=fish&per_page=1").await;
        assert_eq!(
            (&list["total"], &list["counts"]["open"], &list["counts"]["blocked"]),
            (&json!(2), &json!(2), &json!(1))
        );
        assert_eq!(list["next"], "/api/v1/pulls?q=fish&per_page=1&page=2");
        assert_eq!(list["pulls"][0]["hold"], json!({"held": true, "by": ["ben"]}));
        assert_eq!(list["pulls"][0]["blocker"]["kind"], "hold");
    })
    .await;
}

/// Who has the only pull request on which list.
async fn duties(site: &Site) -> Vec<String> {
    let mut found = Vec::new();
    for login in ["ada", "ben", "cyd", "DOV"] {
        let page = site.anonymous.json(&format!("/users/{login}")).await;
        let on = ["review", "approve", "act", "release", "wait"].into_iter();
        found.extend(
            on.filter(|duty| !titles(&page[duty]).is_empty()).map(|duty| format!("{login} {duty}")),
        );
    }
    found
}

#[tokio::test]
async fn the_next_move_passes_from_person_to_person() {
    on_each_database(async |site, _| {
        site.open("dov", "A change", &["docs/a.md"]).await;
        site.say(1, "dov", "/cc @ben").await;
        assert_eq!(duties(site).await, ["ben review", "cyd approve", "DOV wait"]);
        site.act(1, json!({"review": {"user": "ben", "state": "commented", "body": "Why?"}})).await;
        // A review that decides nothing wakes nothing.
        site.rig.engine.request_sweep().await.unwrap();
        site.rig.settle().await.unwrap();
        assert_eq!(duties(site).await, ["cyd approve", "DOV act"]);
        site.act(1, json!({"push": {}})).await;
        assert_eq!(duties(site).await, ["ben review", "cyd approve", "DOV wait"]);
        site.say(1, "ben", "/lgtm\n/hold\n/assign @ada").await;
        site.job(1, "failure").await;
        assert_eq!(duties(site).await, ["ada approve", "ben release", "cyd approve", "DOV act"]);
        site.act(1, json!({"close": {}})).await;
        assert_eq!(duties(site).await, [""; 0]);
    })
    .await;
}

#[tokio::test]
async fn whoever_a_row_waits_for_has_it_on_their_list() {
    for words in [&["/approve"][..], &["/lgtm", "/lgtm cancel", "/cc"]] {
        let site = Site::start(None).await;
        site.open("dov", "A change", &["docs/a.md"]).await;
        site.say(1, "dov", "/cc @cyd").await;
        for said in words {
            site.say(1, "cyd", said).await;
        }
        assert_eq!(site.detail().await["pull"]["waiting_for"], "Waiting for cyd");
        let duties = duties(&site).await;
        assert!(duties.contains(&"cyd review".to_owned()), "{words:?}: {duties:?}");
        assert!(duties.contains(&"DOV wait".to_owned()), "{words:?}: {duties:?}");
    }
}

#[tokio::test]
async fn a_label_keeps_the_other_filters_and_so_does_a_search_that_is_too_long() {
    let site = Site::start(None).await;
    site.open("dov", "Theirs", &["a.go"]).await;
    site.open("ben", "Another", &["b.go"]).await;
    site.say(1, "dov", "/kind bug").await;
    let page = site.anonymous.get("/?author=dov&page=1").await.body;
    assert!(page.contains(r#"href="/?author=dov&amp;label=kind%2Fbug""#), "{page}");
    let page = site.anonymous.get("/?author=dov&q=a+b+c+d+e+f+g+h+i+j+k+l+m").await.body;
    assert!(
        page.contains("at most 12 words") && page.contains("Theirs") && !page.contains("Another")
    );
    assert_eq!(site.anonymous.get("/api/v1/pulls?q=a+b+c+d+e+f+g+h+i+j+k+l+m").await.status, 400);
}

#[tokio::test]
async fn an_empty_list_tells_only_a_stranger_that_signing_in_may_show_more() {
    let site = Site::start(None).await;
    let member = site.sign_in("ben").await;
    for path in ["/", "/?q=kraken", "/?state=merged", "/shadow"] {
        assert!(site.anonymous.get(path).await.body.contains("may show more"), "{path}");
        assert!(!member.get(path).await.body.contains("may show more"), "{path}");
    }
}

#[tokio::test]
async fn the_backlog_has_the_issues_from_before_the_installation() {
    on_each_database(async |site, _| {
        let (sim, old) = (&site.rig.sim, RepoName::new("acme/old"));
        // More labels than one page holds.
        let labels =
            Vec::from_iter((0..100).map(|n| format!("area/{n}")).chain(["needs-triage".into()]));
        let spec = json!({"name": old, "members": ["ada"], "labels": labels});
        sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
        for title in ["Unsorted", "Sorted"] {
            site.act_now(
                "acme/old",
                0,
                json!({"open_issue": {"author": "dov", "title": title, "body": "/assign"}}),
            )
            .await;
        }
        site.act_now("acme/old", 1, json!({"label": {"user": "ada", "name": "needs-triage"}}))
            .await;
        site.pass(86_400);
        let unmet = "{org: acme, issues: true, missing_label: needs-kind, regexp: ^kind/}";
        site.configure_with(
            ", require-matching-label",
            &format!("require_matching_label: [{unmet}]"),
        );
        sim.install(&old).unwrap();
        site.rig.settle().await.unwrap();
        let backlog = async || {
            column(&site.anonymous.json("/repos/acme/old").await["triage"]["threads"], "title")
        };
        assert_eq!(backlog().await, json!(["Unsorted"]));
        assert_eq!(sim.effects(), [], "nothing old is acted on");

        site.pass(60);
        site.act_now("acme/old", 1, json!({"close": {}})).await;
        assert_eq!(backlog().await, json!([]));
    })
    .await;
}

#[tokio::test]
async fn work_in_progress_is_a_draft_and_waits_on_nobody_else() {
    let site = Site::start(None).await;
    site.open("dov", "WIP: a change", &["docs/a.md"]).await;
    site.say(1, "dov", "/cc @ben").await;
    assert_eq!(site.anonymous.titles("state=draft").await, ["WIP: a change"]);
    assert_eq!(duties(&site).await, ["DOV act"]);
}

#[tokio::test]
async fn a_persons_long_list_is_paged() {
    let site = Site::start(None).await;
    for number in 1..=51 {
        site.open("dov", &format!("Change {number}"), &["a.go"]).await;
    }
    let first = site.anonymous.json("/users/dov").await;
    assert_eq!(titles(&first["wait"]).len(), 50);
    assert_eq!(first["wait"]["next"], "/api/v1/users/dov?wait=2");
    assert!(site.anonymous.get("/user/dov").await.body.contains("/user/dov?wait=2#wait"));
    assert_eq!(titles(&site.anonymous.json("/users/dov?wait=2").await["wait"]), ["Change 51"]);
    assert!(site.anonymous.get("/user/dov?wait=2").await.body.contains("51–51 of 51"));
    assert!(site.anonymous.get("/user/dov?wait=9").await.body.contains("past the end"));
}

#[tokio::test]
async fn a_pull_request_explains_itself_and_then_counts_in_the_charts() {
    on_each_database(async |site, _| {
        site.open("dov", "A change", &["a.go", "docs/a.md", "docs/b.md"]).await;
        site.job(1, "failure").await;
        site.say(1, "dov", "/lgtm").await;
        site.say(1, "cyd", "/approve").await;
        let detail = site.anonymous.json("/pulls/acme/widgets/1").await;
        assert_eq!(
            column(&detail["blockers"], "kind"),
            json!(["check_failed", "lgtm", "approval"])
        );
        assert_eq!(column(&detail["blockers"], "command"), json!(["/retest", "/lgtm", "/approve"]));
        assert_eq!(
            column(&detail["paths"], "paths"),
            json!([["a.go"], ["docs/a.md", "docs/b.md"]])
        );
        assert_eq!(column(&detail["paths"], "approved_by"), json!([[], ["cyd"]]));
        assert_eq!(column(&detail["paths"], "approvers"), json!([["ada"], ["cyd", "ada"]]));
        let page = site.anonymous.get("/pr/acme/widgets/1").await.body;
        let approval = page.split("<dt>Approval").nth(1).unwrap().split("</dd>").next().unwrap();
        let (covering, idle) = approval.split_once("Covering no changed path").unwrap();
        assert!(covering.contains("cyd") && !covering.contains("dov") && idle.contains("dov"));
        let refused = detail["timeline"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["outcome"] == "refused")
            .unwrap();
        assert!(refused["why"].as_str().unwrap().contains("your own pull request"), "{refused}");

        site.say(1, "dov", "/retest").await;
        site.job(1, "success").await;
        let check = &site.anonymous.json("/pulls/acme/widgets/1").await["checks"][0];
        assert_eq!(column(&check["commits"][0]["runs"], "state"), json!(["failed", "passed"]));
        site.say(1, "ada", "/lgtm\n/approve").await;

        let insights = &site.anonymous.json("/repos/acme/widgets").await["insights"];
        assert_eq!(site.anonymous.titles("state=merged").await, ["A change"]);
        let merged = site.anonymous.json("/pulls/acme/widgets/1").await;
        assert_eq!(column(&merged["checks"], "state"), json!(["passed"]));
        assert_eq!(insights["first_review"]["median_seconds"], 3 * 60);
        assert_eq!(insights["merge"]["median_seconds"], 6 * 60);
        assert_eq!(insights["flaky"], json!([{"name": "build", "commits": 1}]));
        assert_eq!(column(&insights["review_load"], "login"), json!(["ada", "cyd"]));
    })
    .await;
}

#[tokio::test]
async fn a_repository_shows_its_pool_in_order_and_its_backlog() {
    let tide = "tide: {merge: false, queries: [{orgs: [acme], labels: [lgtm]}], priority: [{labels: [kind/bug]}]}";
    for database in Database::each().await {
        let site = Site::start_with(Some(&database.url), tide).await;
        for (title, base) in
            [("First", "main"), ("Aside", "release"), ("Second", "main"), ("Unsorted", "main")]
        {
            let number = site.act(0, json!({"open": {"author": "dov", "title": title, "files": [title], "base": base}})).await;
            site.job(number, "success").await;
        }
        for number in [3, 2, 1] {
            site.say(number, "ada", "/lgtm\n/approve").await;
        }
        site.act(4, json!({"label": {"user": "ada", "name": "needs-triage"}})).await;
        let repo = site.anonymous.json("/repos/acme/widgets").await;
        let branches = &repo["pool"]["branches"];
        assert_eq!(column(branches, "name"), json!(["main", "release"]));
        assert_eq!(titles(&branches[0]), ["First", "Second"]);
        assert_eq!(column(&repo["triage"]["threads"], "title"), json!(["Unsorted"]));
        assert_eq!(repo["triage"]["labels"], json!([{"name": "needs-triage", "count": 1}]));
        site.say(3, "ada", "/kind bug").await;
        let repo = site.anonymous.json("/repos/acme/widgets").await;
        assert_eq!(titles(&repo["pool"]["branches"][0]), ["Second", "First"]);
        assert_eq!(
            repo["pool"]["branches"][0]["pulls"][0]["checks"]["total"], 1,
            "its own status is no check"
        );
        site.rig.engine.store.close().await;
    }
}

#[tokio::test]
async fn another_replica_sees_the_version_move_with_a_change_and_only_then() {
    on_each_database(async |site, database| {
        let replica = site.replica(&database.url).await;
        let version = async || {
            replica.anonymous.json("/version").await["version"].as_str().unwrap().to_owned()
        };
        site.open("dov", "A change", &["a.go"]).await;
        let mut before = String::new();
        for policy in ["one", "two"] {
            before = version().await;
            site.rig.engine.adopt_policy(policy).await.unwrap();
            site.rig.settle().await.unwrap();
        }
        assert_eq!(version().await, before, "judged again, to the same end");
        assert!(replica.anonymous.get("/").await.body.contains(&before));

        site.say(1, "ben", "/hold").await;
        assert_ne!(version().await, before);
        assert_eq!(replica.anonymous.titles("state=blocked").await, ["A change"]);
        replica.rig.engine.store.close().await;
    })
    .await;
}

#[tokio::test]
async fn cards_follow_their_thread_through_a_rename_its_removal_and_pruning() {
    on_each_database(async |site, database| {
        site.open("dov", "A change", &["a.go"]).await;
        site.rig.sim.rename_repo(&RepoName::new(WIDGETS), "sprockets").unwrap();
        site.rig.settle().await.unwrap();
        assert_eq!(site.anonymous.json("/pulls").await["pulls"][0]["repo"], "acme/sprockets");

        let store = &site.rig.engine.store;
        let repo = store.board_repos(None).await.unwrap()[0].id;
        let load = async || {
            site.anonymous.json("/repos/acme/sprockets").await["insights"]["review_load"].take()
        };
        assert_eq!(load().await, json!([{"login": "ada", "reviewed": 0, "waiting": 1}]));
        store.mark_gone(ThreadKey { repo, number: Number(1) }).await.unwrap();
        assert_eq!(site.anonymous.json("/pulls").await["total"], 0);
        assert_eq!(duties(site).await, [""; 0]);
        assert_eq!(load().await, json!([]));
        assert_eq!(site.anonymous.get("/pr/acme/sprockets/1").await.status, 404);

        store.prune(jiff::Timestamp::MAX, jiff::Timestamp::MAX).await.unwrap();
        for table in ["cards", "duties", "changed_paths"] {
            assert_eq!(database.rows(table).await, 0, "{table}");
        }
    })
    .await;
}
