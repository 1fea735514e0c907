//! Comparisons, trees and blobs, and what pushes do to them.

use serde_json::{Value, json};

use super::harness::{Hub, each, text};

async fn compare(hub: &Hub, base: &str) -> Value {
    hub.call(&format!("GET ~/compare/{base}...{}", hub.head())).await.body
}

#[tokio::test]
async fn a_plain_push_is_a_fast_forward_without_an_event() {
    let hub = Hub::with_pull_request().await;
    let (old, before) = (hub.head(), compare(&hub, "main").await);
    hub.play("base_push: {files: {docs/b.md: null}}\npush: {}");
    assert_eq!(compare(&hub, &old).await["status"], "ahead");
    let after = compare(&hub, "main").await;
    assert_eq!(after["status"], "diverged");
    assert_eq!(after["merge_base_commit"], before["merge_base_commit"]);
    assert_eq!(each(&after["files"], "/filename"), json!(["pkg/a.go"]));
    assert_ne!(after["files"][0]["sha"], before["files"][0]["sha"]);
    assert_eq!(
        hub.pull("timelineItems(first: 1) { nodes { __typename } }").await["timelineItems"]["nodes"],
        json!([])
    );
}

#[tokio::test]
async fn a_clean_rebase_keeps_the_blobs_and_ends_a_conflict() {
    let hub = Hub::with_pull_request().await;
    let (old, before) = (hub.head(), compare(&hub, "main").await);
    hub.play("base_push: {files: {docs/b.md: new}, conflicts: true}");
    assert_eq!(hub.pull("mergeable").await["mergeable"], "CONFLICTING");
    hub.play("push: {same_content: true}");
    let after = compare(&hub, "main").await;
    assert_eq!(after["status"], "ahead");
    assert_eq!(after["files"][0]["sha"], before["files"][0]["sha"]);
    assert_eq!(compare(&hub, &old).await["status"], "diverged");
    assert_eq!(hub.pull("mergeable").await["mergeable"], "MERGEABLE");
}

#[tokio::test]
async fn an_unlisted_file_can_be_renamed_on_any_base() {
    let hub = Hub::with_pull_request().await;
    hub.play(
        "push: {files: [{path: new/x.go, from: old/x.go, lines: 7}]}\nedit: {base: release/1.0}",
    );
    let files =
        compare(&hub, &text(&hub.pull("baseRefOid").await["baseRefOid"])).await["files"].take();
    assert_eq!(each(&files, "/previous_filename"), json!(["old/x.go"]));
    assert_eq!(files[0]["status"], "renamed");
    assert_eq!(
        hub.pull("changedFiles additions").await,
        json!({"changedFiles": 1, "additions": 7})
    );
    assert_eq!(hub.webhooks().0, ["pull_request.synchronize", "pull_request.edited"]);
}

#[tokio::test]
async fn compare_lists_300_files_on_its_first_page_only() {
    let hub = Hub::new().await;
    let files: Vec<_> = (0..3001).map(|n| format!("d{}/f{n}", n % 50)).collect();
    hub.play(&format!("open: {{author: author, files: {files:?}}}\npush: {{}}"));
    let first = hub.call(&format!("GET ~/compare/main...{}?per_page=1", hub.head())).await;
    assert_eq!(first.body["files"].as_array().unwrap().len(), 300);
    let second = hub.call(&first.next().unwrap()).await.body;
    assert_eq!(each(&second["commits"], "/sha"), json!([hub.head()]));
    assert_eq!(second["files"], Value::Null);
    assert_eq!(hub.pull("changedFiles").await["changedFiles"], 3001);
}

#[tokio::test]
async fn a_recursive_tree_is_cut_off_at_the_limit() {
    let hub = Hub::with_pull_request().await;
    let line = format!("GET ~/git/trees/{}?recursive=1", hub.head());
    let whole = hub.call(&line).await.body;
    let paths = json!(["OWNERS", "docs", "docs/OWNERS", "docs/b.md", "pkg", "pkg/a.go"]);
    assert_eq!((each(&whole["tree"], "/path"), &whole["truncated"]), (paths, &json!(false)));

    hub.sim.set_tree_limit(1);
    assert_eq!(hub.call(&line).await.body["truncated"], true);
    let docs = hub.call(&format!("GET ~/git/trees/{}", text(&whole["tree"][1]["sha"]))).await;
    assert_eq!(each(&docs.body["tree"], "/mode"), json!(["120000", "100644"]));
}

#[tokio::test]
async fn a_blob_has_the_id_git_gives_it() {
    let hub = Hub::new().await;
    hub.play(r#"base_push: {files: {greeting: "hello\n"}}"#);
    let blob = hub.call("GET ~/git/blobs/ce013625030ba8dba906f756967f9e9ca394464a").await;
    assert_eq!(blob.body["content"], "aGVsbG8K\n");
    assert_eq!(hub.call(&format!("GET ~/git/blobs/{}", "0".repeat(40))).await.status, 404);
}

#[tokio::test]
async fn a_changed_owners_file_keeps_its_meaning() {
    let hub = Hub::new().await;
    hub.play("open: {author: author, files: [OWNERS]}");
    let fields =
        format!(r#"object(expression: "{}:OWNERS") {{ ... on Blob {{ text }} }}"#, hub.head());
    let changed = text(&hub.repository(&fields).await["object"]["text"]);
    assert_ne!(changed, "approvers: [boss]");
    assert_eq!(crate::yaml::parse::<Value>(&changed).unwrap(), json!({"approvers": ["boss"]}));
}
