//! Git data: refs, commits, merges, and the pull requests that the App opens.

use serde_json::{Value, json};

use super::harness::{Hub, Response, each, text};

/// With number 1 squashed onto a `main` that has moved on from `release`.
async fn after_a_merge() -> Hub {
    let hub = Hub::with("branches: [release]\nrequired_reviews: 1").await;
    hub.play(
        "open: {author: author, files: [{path: pkg/a.go, text: fixed}], commits: [Fix]}
         base_push: {files: {only-main: x}}
         base_push: {branch: release, files: {only-release: x}}
         merge: {method: squash}",
    );
    hub.sim.take_webhooks();
    hub
}

async fn branch(hub: &Hub, name: &str, sha: &str) -> Response {
    hub.send("POST ~/git/refs", json!({"ref": format!("refs/heads/{name}"), "sha": sha})).await
}

/// Merges the tip of `main` into a sibling that has the tree of `release`.
async fn merge_into_sibling(hub: &Hub) -> Response {
    let commit = async |sha: String| hub.call(&format!("GET ~/git/commits/{sha}")).await.body;
    let target = text(&hub.call("GET ~/git/ref/heads/release").await.body["object"]["sha"]);
    let (target, picked) = (commit(target).await, commit(hub.tip("main")).await);
    let sibling = json!({"message": "Sibling", "tree": target["tree"]["sha"], "parents": [picked["parents"][0]["sha"]]});
    let sibling = text(&hub.send("POST ~/git/commits", sibling).await.body["sha"]);
    assert_eq!(branch(hub, "pick/1", &sibling).await.status, 201);
    hub.send("POST ~/merges", json!({"base": "pick/1", "head": picked["sha"]})).await
}

#[tokio::test]
async fn a_commit_is_picked_through_a_temporary_merge() {
    let hub = after_a_merge().await;
    let pull = hub.pull("mergeCommit { parents(first: 2) { totalCount } history(first: 2) { nodes { messageHeadline author { name email date user { login } } } } }").await;
    let picked = &pull["mergeCommit"]["history"]["nodes"][0];
    assert_eq!(picked["messageHeadline"], "Fix (#1)");
    let mut author = picked["author"].clone();
    assert_eq!(author.as_object_mut().unwrap().remove("user"), Some(json!({"login": "author"})));

    let tree = merge_into_sibling(&hub).await.body["commit"]["tree"]["sha"].take();
    let commit =
        json!({"message": "Fix", "tree": tree, "parents": [hub.tip("release")], "author": author});
    let sha = hub.send("POST ~/git/commits", commit).await.body["sha"].take();
    for (force, status) in [(false, 422), (true, 200)] {
        let body = json!({"sha": sha, "force": force});
        assert_eq!(hub.send("PATCH ~/git/refs/heads/pick/1", body).await.status, status);
    }
    let has = |path| hub.file("pick/1", path).is_some();
    assert!(has("only-release") && !has("only-main"));
    assert_eq!(hub.file("pick/1", "pkg/a.go").unwrap(), "fixed");
    assert_eq!(hub.sim.log(&hub.repo, "pick/1").unwrap()[0].author, "author");

    let new =
        json!({"title": "Backport", "head": "acme:pick/1", "base": "release", "body": "Of #1"});
    let opened = hub.send("POST ~/pulls", new.clone()).await.body;
    assert_eq!((&opened["number"], &opened["changed_files"]), (&json!(2), &json!(1)));
    assert_eq!(hub.webhooks().0, ["create", "push", "push", "push", "pull_request.opened"]);
    let view = &hub.sim.views(&hub.repo).unwrap()[&2];
    assert_eq!((&*view.author, view.base.as_deref()), ("bowsprit[bot]", Some("release")));
    let again = hub.send("POST ~/pulls", new).await.body;
    assert_eq!(again["errors"][0]["message"], "A pull request already exists for acme:pick/1.");
}

#[tokio::test]
async fn a_pick_onto_a_changed_file_conflicts() {
    let hub = after_a_merge().await;
    hub.play("base_push: {branch: release, files: {pkg/a.go: diverged}}");
    assert_eq!(merge_into_sibling(&hub).await.status, 409);
}

#[tokio::test]
async fn git_data_refuses_what_cannot_be() {
    let hub = after_a_merge().await;
    let (main, nothing) = (hub.tip("main"), "0".repeat(40));
    for (name, sha, status) in [
        ("a", &main, 201),
        ("a", &main, 422),
        ("a/b", &main, 422),
        ("b c", &main, 422),
        ("b", &nothing, 422),
    ] {
        assert_eq!(branch(&hub, name, sha).await.status, status, "{name}");
    }
    for (line, body, status) in [
        ("GET ~/git/ref/heads/b", Value::Null, 404),
        (&format!("GET ~/git/commits/{nothing}"), Value::Null, 404),
        ("POST ~/git/commits", json!({"message": "m", "tree": main}), 422),
        ("PATCH ~/git/refs/heads/release", json!({"sha": main, "force": true}), 422),
        ("POST ~/merges", json!({"base": "a", "head": "main"}), 204),
        ("POST ~/merges", json!({"base": "a", "head": "b"}), 404),
        ("POST ~/merges", json!({"base": "b", "head": "a"}), 404),
        ("POST ~/merges", json!({"base": "release", "head": "a"}), 409),
        ("POST ~/pulls", json!({"title": "t", "head": "a", "base": "main"}), 422),
        ("POST ~/pulls", json!({"title": "t", "head": "b", "base": "main"}), 422),
    ] {
        assert_eq!(hub.send(line, body.clone()).await.status, status, "{line} {body}");
    }
}

#[tokio::test]
async fn a_pull_request_follows_its_branch() {
    let hub = Hub::new().await;
    hub.play("open: {author: author, files: [a], branch: fix}");
    let first = hub.head();
    hub.play("push: {}");
    hub.sim.take_webhooks();
    hub.send("PATCH ~/git/refs/heads/fix", json!({"sha": first, "force": true})).await;
    assert_eq!(hub.head(), first);
    let (names, payloads) = hub.webhooks();
    assert_eq!(names, ["push", "pull_request.synchronize"]);
    assert_eq!(payloads[0]["forced"], true);
    let pull = hub.pull("timelineItems(first: 9) { nodes { __typename } }").await;
    assert_eq!(
        each(&pull["timelineItems"]["nodes"], "/__typename"),
        json!(["HeadRefForcePushedEvent"])
    );
}
