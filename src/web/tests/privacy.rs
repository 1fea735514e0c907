use serde_json::json;

use super::database::Database;
use super::site::*;
use crate::domain::{Login, RepoName};
use crate::sim::Fault;

const VAULT: &str = "acme/vault";
const SECRET: &str = "Nuclear codes";

/// Every route that reads threads or repositories, aimed at the private one where it can be.
fn routes() -> Vec<String> {
    let lists = [
        "",
        "?q=nuclear",
        "?q=vault%231",
        "?repo=acme/vault",
        "?author=dov",
        "?label=needs-triage",
        "?state=merged",
        "?per_page=1&page=2",
    ];
    let twins = [
        ("/pr/acme/vault/1", "/pulls/acme/vault/1"),
        ("/pr/ACME/Vault/x", "/pulls/ACME/Vault/x"),
        ("/pr/acme/widgets/1", "/pulls/acme/widgets/1"),
        ("/user/dov", "/users/dov"),
        ("/user/ben", "/users/ben"),
        ("/repos", "/repos"),
        ("/repo/acme/vault", "/repos/acme/vault"),
        ("/repo/acme/widgets", "/repos/acme/widgets"),
        ("/command-help", "/command-help"),
        ("/command-help?repo=acme/vault", "/command-help?repo=acme/vault"),
    ];
    let lists =
        lists.iter().flat_map(|query| [format!("/{query}"), format!("/api/v1/pulls{query}")]);
    let twins = twins.iter().flat_map(|(page, api)| [page.to_string(), format!("/api/v1{api}")]);
    let rest =
        ["/api/v1/version", "/api/v1/version?repo=acme/vault", "/api/v1/openapi.json", "/user"];
    lists.chain(twins).chain(rest.map(String::from)).collect()
}

async fn fill_vault(site: &Site) {
    site.add_repo(VAULT, true).await;
    let open = json!({"open": {"author": "dov", "title": SECRET, "files": ["codes.txt"], "body": "/cc @ben"}});
    for then in [json!({"label": {"user": "ada", "name": "needs-triage"}}), json!({"merge": {}})] {
        let number = site.act_now(VAULT, 0, open.clone()).await;
        site.act_now(VAULT, number, then).await;
    }
}

async fn everything(visitor: &Visitor) -> Vec<(String, Answer)> {
    let mut answers = Vec::new();
    for route in routes() {
        let answer = visitor.get(&route).await;
        assert!([200, 303, 404].contains(&answer.status), "{route}: {answer:?}");
        answers.push((route, answer));
    }
    answers
}

#[tokio::test]
async fn to_an_outsider_no_byte_of_any_answer_depends_on_a_private_repository() {
    for database in Database::each().await {
        let site = Site::start(Some(&database.url)).await;
        site.open("dov", "In the open", &["main.go"]).await;
        let outsiders =
            [site.anonymous.clone(), site.sign_in("mallory").await, site.sign_in(ADMIN).await];
        let member = site.sign_in("ada").await;
        let mut before = Vec::new();
        for visitor in outsiders.iter().chain([&member]) {
            before.push(everything(visitor).await);
        }

        fill_vault(&site).await;
        for (outsider, before) in outsiders.iter().zip(&before) {
            for (before, after) in before.iter().zip(&everything(outsider).await) {
                assert_eq!(before, after);
            }
            for route in ["/metrics", "/operations", "/api/v1/operations"] {
                assert!(!outsider.get(route).await.body.contains("vault"), "{route}");
            }
        }

        // The same routes do tell somebody who may read it.
        let is_elsewhere = |route: &str| {
            ["widgets", "/x", "openapi"].iter().any(|part| route.contains(part)) || route == "/user"
        };
        for ((route, before), (_, after)) in before[3].iter().zip(&everything(&member).await) {
            assert_eq!(before == after, is_elsewhere(route), "{route}");
        }
        site.rig.engine.store.close().await;
    }
}

#[tokio::test]
async fn on_every_route_a_token_shows_its_owners_json_and_opens_no_page() {
    let site = Site::start(None).await;
    site.open("dov", "In the open", &["main.go"]).await;
    fill_vault(&site).await;
    let described = site.anonymous.json("/openapi.json").await["paths"].take();
    let described = described.as_object().unwrap().keys().map(|path| {
        let names = [("{org}", "acme"), ("{repo}", "vault"), ("{number}", "1"), ("{login}", "dov")];
        names.iter().fold(format!("/api/v1{path}"), |path, (name, value)| path.replace(name, value))
    });
    let pages = ["/tokens", "/operations", "/shadow"].map(String::from);
    let routes = Vec::from_iter(routes().into_iter().chain(described).chain(pages));
    for login in ["ben", "mallory", ADMIN] {
        let owner = site.sign_in(login).await;
        let (script, mut has_seen_it) = (owner.with_token(&owner.make_token("all").await), false);
        for route in &routes {
            let equal = if route.starts_with("/api/") { &owner } else { &site.anonymous };
            let answer = script.get(route).await;
            assert_eq!(answer, equal.get(route).await, "{login}: {route}");
            has_seen_it |= answer.body.contains(SECRET);
        }
        assert_eq!(has_seen_it, login == "ben");
    }
}

#[tokio::test]
async fn a_token_loses_a_repository_while_github_fails_and_with_its_owners_access() {
    let site = Site::start(None).await;
    fill_vault(&site).await;
    let ben = site.sign_in("ben").await;
    let script = ben.with_token(&ben.make_token("report").await);
    assert!(sees_secret(&script).await);
    site.rig.sim.set_faults(|_| Some(Fault::ErrorBefore));
    site.pass(10 * 60);
    assert!(!sees_secret(&script).await, "an answer that has expired is not trusted");
    site.rig.sim.clear_faults();
    site.pass(20);
    assert!(sees_secret(&script).await);
    site.rig.sim.remove_collaborator(&RepoName::new(VAULT), &Login::new("ben")).unwrap();
    site.rig.deliver().await.unwrap();
    assert!(!sees_secret(&script).await);
}

async fn sees_secret(visitor: &Visitor) -> bool {
    visitor.titles("").await.contains(&SECRET.to_owned())
}

#[tokio::test]
async fn a_view_costs_github_only_one_cached_access_check() {
    let site = Site::start(None).await;
    fill_vault(&site).await;
    let member = site.sign_in("ben").await;
    site.rig.sim.take_requests();
    everything(&site.anonymous).await;
    assert_eq!(site.rig.sim.take_requests().reads, 0);
    tokio::join!(everything(&member), everything(&member));
    assert_eq!(site.rig.sim.take_requests().reads, 1);
}

#[tokio::test]
async fn asking_for_a_hidden_repository_costs_what_asking_for_a_missing_one_does() {
    let site = Site::start(None).await;
    site.add_repo(VAULT, true).await;
    let outsider = site.sign_in("mallory").await;
    for path in ["/repo/acme/vault", "/repo/acme/nothing"] {
        site.pass(10 * 60);
        site.rig.sim.take_requests();
        assert_eq!(outsider.get(path).await.status, 404);
        assert_eq!(site.rig.sim.take_requests().reads, 1, "{path}");
    }
}

#[tokio::test]
async fn lost_access_ends_with_its_webhook_or_within_ten_minutes() {
    let site = Site::start(None).await;
    fill_vault(&site).await;
    let (ben, cyd) = (site.sign_in("ben").await, site.sign_in("cyd").await);
    let remove = |login| {
        site.rig.sim.remove_collaborator(&RepoName::new(VAULT), &Login::new(login)).unwrap()
    };
    assert!(sees_secret(&ben).await);
    remove("ben");
    site.rig.deliver().await.unwrap();
    assert!(!sees_secret(&ben).await);

    assert!(sees_secret(&cyd).await);
    remove("cyd");
    site.rig.sim.take_webhooks();
    site.pass(10 * 60);
    assert!(!sees_secret(&cyd).await);
}

#[tokio::test]
async fn while_github_cannot_say_a_private_repository_is_hidden() {
    let site = Site::start(None).await;
    fill_vault(&site).await;
    let member = site.sign_in("ben").await;
    site.rig.sim.set_faults(|_| Some(Fault::ErrorBefore));
    assert!(!sees_secret(&member).await);
    site.rig.sim.clear_faults();
    site.pass(20);
    assert!(sees_secret(&member).await);
}

#[tokio::test]
async fn visitors_spend_nothing_of_a_budget_that_is_low() {
    let site = Site::start(None).await;
    fill_vault(&site).await;
    let (member, store) = (site.sign_in("ben").await, &site.rig.engine.store);
    let installation = store.board_repos(None).await.unwrap()[0].installation;
    store.pause_routine(installation, jiff::Timestamp::MAX).await.unwrap();
    site.rig.sim.take_requests();
    assert!(!sees_secret(&member).await);
    assert_eq!(site.rig.sim.take_requests().reads, 0);
}

#[tokio::test]
async fn a_repository_made_private_or_uninstalled_disappears() {
    for uninstall in [false, true] {
        let site = Site::start(None).await;
        site.open("dov", SECRET, &["main.go"]).await;
        let version = site.anonymous.json("/version").await;
        assert!(sees_secret(&site.anonymous).await);
        let (sim, repo) = (&site.rig.sim, RepoName::new(WIDGETS));
        if uninstall { sim.uninstall(&repo) } else { sim.set_private(&repo, true) }.unwrap();
        site.rig.deliver().await.unwrap();
        assert!(!sees_secret(&site.anonymous).await);
        assert_eq!(site.anonymous.get("/pr/acme/widgets/1").await.status, 404);
        assert_ne!(site.anonymous.json("/version").await, version, "open pages are told");
    }
}

#[tokio::test]
async fn the_shadow_report_shows_only_what_the_visitor_may_read() {
    let site = Site::start(None).await;
    let plugins = crate::config::PluginsFile::parse("plugins", "shadow: [acme]").unwrap();
    site.rig.engine.replace_config(crate::config::Config { plugins, ..Default::default() });
    site.add_repo(VAULT, true).await;
    for (repo, title) in [(VAULT, SECRET), (WIDGETS, "<b>Bold</b>")] {
        let open =
            json!({"open": {"author": "dov", "title": title, "files": ["a.txt"], "body": "/hold"}});
        site.act_now(repo, 0, open).await;
    }
    let page = site.anonymous.get("/shadow").await.body;
    assert!(page.contains("Would add") && page.contains("&lt;b&gt;Bold"), "{page}");
    assert!(!page.contains(SECRET) && !page.contains("vault"));
    assert_eq!(site.anonymous.json("/shadow").await["total"], 1);
    assert_eq!(site.sign_in("ben").await.json("/shadow").await["total"], 2);
}
