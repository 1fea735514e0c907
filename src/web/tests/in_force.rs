use serde_json::json;

use super::database::Database;
use super::site::*;

const ALLOWED: &str = "repo_config: {allowed: [acme]}";

async fn write_config(site: &Site, repo: &str, text: &str) {
    site.pass(60);
    site.act_now(repo, 1, json!({"base_push": {"files": {".github/bowsprit.yaml": text}}})).await;
    site.rig.engine.request_sweep().await.unwrap();
    site.rig.settle().await.unwrap();
}

#[tokio::test]
async fn a_replica_that_has_done_no_work_goes_by_the_repositorys_own_file() {
    for database in Database::each().await {
        let site = Site::start(Some(&database.url)).await;
        site.configure(ALLOWED);
        site.open("dov", "A change", &["a.go"]).await;
        let own = "plugins: [retitle]\ntide: {merge: false, queries: [{labels: [lgtm]}]}";
        write_config(&site, WIDGETS, own).await;

        let replica = site.replica(&database.url).await;
        replica.configure(ALLOWED);
        let help = replica.anonymous.get("/command-help?repo=acme/widgets").await.body;
        assert!(help.contains("/retitle") && !help.contains("/hold"), "{help}");
        for path in ["/repos/acme/widgets", "/pulls/acme/widgets/1"] {
            assert_eq!(replica.anonymous.json(path).await["merging"], "manual", "{path}");
        }
        let operations = replica.sign_in(ADMIN).await.json("/operations").await;
        assert_eq!(operations["config"]["groups"][0]["merges"], false);
        replica.rig.engine.store.close().await;
        site.rig.engine.store.close().await;
    }
}

#[tokio::test]
async fn a_broken_file_is_said_to_stop_merging_and_is_quoted_only_to_its_readers() {
    let site = Site::start(None).await;
    site.configure(ALLOWED);
    site.open("dov", "A change", &["a.go"]).await;
    site.add_repo("acme/.github", true).await;
    site.act_now("acme/.github", 0, json!({"open": {"author": "dov", "files": ["a"]}})).await;
    assert_eq!(site.anonymous.json("/repos/acme/widgets").await["merging"], "automatic");
    write_config(&site, "acme/.github", "kraken: true").await;

    let admin = site.sign_in(ADMIN).await;
    for path in ["/pr/acme/widgets/1", "/repo/acme/widgets", "/operations"] {
        let page = admin.get(path).await.body;
        assert!(page.contains("Nothing merges"), "{path}: {page}");
        assert!(!page.contains("kraken") && !page.contains("acme/.github"), "{path}: {page}");
    }
    write_config(&site, WIDGETS, "narwhal: true").await;
    assert!(admin.get("/operations").await.body.contains("narwhal"));
}

#[tokio::test]
async fn operations_says_when_the_operators_files_did_not_load() {
    let site = Site::start(None).await;
    let admin = site.sign_in(ADMIN).await;
    for is_broken in [false, true] {
        site.rig.engine.metrics.config_broken.set(is_broken.into());
        assert_eq!(admin.get("/operations").await.body.contains("last good ones"), is_broken);
    }
}

#[tokio::test]
async fn a_shadowed_repository_says_so_to_those_who_can_see_it() {
    let site = Site::start(None).await;
    site.configure("shadow: [acme/vault]");
    site.add_repo("acme/vault", true).await;
    site.act_now("acme/vault", 0, json!({"open": {"author": "dov", "files": ["a"]}})).await;
    let member = site.sign_in("ben").await;
    for path in ["/pr/acme/vault/1", "/repo/acme/vault"] {
        assert!(member.get(path).await.body.contains("changes nothing on GitHub"), "{path}");
    }
    assert!(member.get("/").await.body.contains(">Shadow</a>"));
    assert!(!site.anonymous.get("/").await.body.contains("Shadow"));
}
