//! The executor, and GitHub's habits in what it answers.

use serde_json::{Value, json};

use super::harness::{Hub, each, text};

async fn everything(hub: &Hub, variables: Value) -> Value {
    let mut answer = hub.query(include_str!("everything.graphql"), variables).await;
    assert_eq!(answer["errors"], Value::Null);
    answer["data"]["repository"]["thread"].take()
}

#[tokio::test]
async fn the_timeline_has_every_event_but_no_inline_comment() {
    let hub = Hub::with_pull_request().await;
    for method in ["POST", "DELETE"] {
        hub.send(
            &format!("{method} ~/pulls/1/requested_reviewers"),
            json!({"reviewers": ["boss"]}),
        )
        .await;
    }
    hub.play(
        "label: {user: boss, name: a}
        unlabel: {user: boss, name: a}
        assign: {user: boss, login: boss}
        unassign: {user: boss, login: boss}
        comment: {user: boss, body: gone}
        delete_comment: {user: boss, of: boss}
        comment: {user: boss, body: stays}
        review: {user: boss, state: approved}
        dismiss: {user: author, of: boss}
        review_comment: {user: boss, body: inline}
        push: {force: true}
        edit: {base: release, title: New}
        draft: {}
        ready: {}
        close: {}
        reopen: {}",
    );
    let thread = everything(&hub, json!({"withChecks": false})).await;
    let expected = "ReviewRequestedEvent ReviewRequestRemovedEvent LabeledEvent UnlabeledEvent \
        AssignedEvent UnassignedEvent CommentDeletedEvent IssueComment PullRequestReview \
        ReviewDismissedEvent HeadRefForcePushedEvent BaseRefChangedEvent RenamedTitleEvent \
        ConvertToDraftEvent ReadyForReviewEvent ClosedEvent ReopenedEvent";
    assert_eq!(
        each(&thread["timelineItems"]["nodes"], "/__typename"),
        expected.split(' ').collect::<Value>()
    );
    let reviews = &thread["reviews"]["nodes"];
    assert_eq!(each(reviews, "/state"), json!(["DISMISSED", "COMMENTED"]));
    assert_eq!(each(reviews, "/comments/nodes/0/body"), json!([null, "inline"]));
    assert_eq!(thread["commits"]["nodes"][0]["commit"].get("checkSuites"), None);

    hub.step(0, "open_issue: {author: ann}").unwrap();
    assert_eq!(
        everything(&hub, json!({"number": 2, "withChecks": true})).await["__typename"],
        "Issue"
    );
}

#[tokio::test]
async fn checks_belong_to_the_commit_and_leave_the_thread_stale() {
    let hub = Hub::with_pull_request().await;
    hub.play(
        "status: {context: unit, state: pending}
        status: {context: UNIT, state: success}
        workflow: {name: held, state: action_required}
        workflow: {name: e2e, state: failure}
        base_push: {}",
    );
    let thread = everything(&hub, json!({"withChecks": true})).await;
    assert_eq!(thread["updatedAt"], "2030-01-01T00:01:00Z");
    assert_ne!(thread["baseRefOid"], thread["baseRef"]["target"]["oid"]);
    let commit = &thread["commits"]["nodes"][0]["commit"];
    assert_eq!(each(&commit["status"]["contexts"], "/state"), json!(["SUCCESS"]));
    let suites = &commit["checkSuites"]["nodes"];
    assert_eq!(each(suites, "/conclusion"), json!(["ACTION_REQUIRED", "FAILURE"]));
    assert_eq!(each(suites, "/checkRuns/nodes/0/name"), json!([null, "e2e"]));
    assert_eq!(each(suites, "/workflowRun/databaseId"), json!([null, null]));

    hub.play("push: {}");
    let thread = everything(&hub, json!({"withChecks": true})).await;
    assert_eq!(thread["commits"]["nodes"][0]["commit"]["status"], Value::Null);
}

#[tokio::test]
async fn a_bot_loses_its_suffix_and_a_ghost_its_name() {
    let hub = Hub::with_pull_request().await;
    hub.comment("ours").await;
    hub.play("comment: {user: bowsprit, body: lookalike}\ncomment: {user: ghost, body: a}");
    let items =
        everything(&hub, json!({"withChecks": false})).await["timelineItems"]["nodes"].take();
    assert_eq!(each(&items, "/author/login"), json!(["bowsprit", "bowsprit", null]));
    assert_eq!(each(&items, "/author/__typename"), json!(["Bot", "User", null]));
    assert_eq!(each(&items, "/viewerDidAuthor"), json!([true, false, false]));
}

#[tokio::test]
async fn node_ids_come_from_webhooks_and_die_with_their_node() {
    let hub = Hub::with_pull_request().await;
    hub.play("comment: {user: ann, body: a}\nreview_comment: {user: bob, body: b}");
    let hooks = hub.webhooks().1;
    let nodes = [
        &hooks[0]["comment"],
        &hooks[0]["issue"],
        &hooks[0]["repository"],
        &hooks[1]["review"],
        &hooks[2]["comment"],
    ];
    let ids = nodes.map(|node| node["node_id"].clone());
    hub.play("delete_comment: {user: ann, of: ann}");
    let answer =
        hub.query("query($ids: [ID!]!) { nodes(ids: $ids) { id } }", json!({"ids": ids})).await;
    assert_eq!(
        each(&answer["data"]["nodes"], "/id"),
        json!([null, ids[1], ids[2], ids[3], ids[4]])
    );
    assert_eq!(each(&answer["errors"], "/path"), json!([["nodes", 0]]));
    assert_eq!(hub.pull("updatedAt").await["updatedAt"], "2030-01-01T00:04:00Z");
}

#[tokio::test]
async fn since_is_inclusive_and_blind_to_edits() {
    let hub = Hub::with_pull_request().await;
    hub.play(
        "comment: {user: ann, body: early}
        comment: {user: bob, body: wanted}
        label: {user: bob, name: a}
        edit_comment: {user: ann, of: ann, body: edited}",
    );
    let fields = r#"timelineItems(first: 9, since: "2030-01-01T00:03:00Z", itemTypes: ISSUE_COMMENT)
        { nodes { ... on Comment { body } } }"#;
    assert_eq!(hub.pull(fields).await["timelineItems"]["nodes"], json!([{"body": "wanted"}]));
}

#[tokio::test]
async fn a_cursor_outlives_changes_to_the_list() {
    let hub = Hub::with_pull_request().await;
    (0..3).for_each(|_| hub.play("open: {author: author, files: [a]}"));
    hub.play("open_issue: {author: ann}\ncomment: {user: ann, body: bump}");
    let page = async |window: &str| {
        let fields = format!(
            "pullRequests({window}, states: [OPEN], orderBy: {{field: UPDATED_AT, direction: DESC}})
            {{ nodes {{ number }} pageInfo {{ endCursor hasNextPage }} }}"
        );
        hub.repository(&fields).await["pullRequests"].take()
    };
    let first = page("first: 2").await;
    assert_eq!(each(&first["nodes"], "/number"), json!([1, 4]));
    hub.step(4, "close: {}").unwrap();
    let cursor = &first["pageInfo"]["endCursor"];
    let rest = page(&format!("first: 2, after: {cursor}")).await;
    assert_eq!(each(&rest["nodes"], "/number"), json!([3, 2]));
    assert_eq!(rest["pageInfo"]["hasNextPage"], false);
    assert_eq!(page(&format!("last: 5, before: {cursor}")).await["nodes"], json!([{"number": 1}]));
    assert_eq!(hub.repository("issues(last: 1) { totalCount }").await["issues"]["totalCount"], 1);
}

#[tokio::test]
async fn a_missing_file_is_an_error_but_a_missing_ref_is_not() {
    let hub = Hub::with_pull_request().await;
    let query = r#"query($oid: GitObjectID!) { repository(owner: "acme", name: "widgets") {
        ref(qualifiedName: "refs/heads/none") { name }
        object(oid: $oid) { ... on Commit {
            link: file(path: "docs/OWNERS") {
                mode oid type object { ... on Blob { text isBinary isTruncated byteSize } }
            }
            none: file(path: "pkg/OWNERS") { oid }
        } }
    } }"#;
    let answer = hub.query(query, json!({"oid": hub.head()})).await;
    let link = &answer["data"]["repository"]["object"]["link"];
    assert_eq!(
        (link["mode"].as_u64(), text(&link["object"]["text"])),
        (Some(0o120_000), "../OWNERS".into())
    );
    assert_eq!(each(&answer["errors"], "/path"), json!([["repository", "object", "none"]]));
}

#[tokio::test]
async fn a_collaborator_is_found_by_login() {
    let hub = Hub::new().await;
    for (login, expected) in
        [("BOSS", json!(["ADMIN"])), ("author", json!(["WRITE"])), ("teammate", json!([]))]
    {
        let fields =
            format!(r#"collaborators(login: "{login}", first: 1) {{ edges {{ permission }} }}"#);
        assert_eq!(
            each(&hub.repository(&fields).await["collaborators"]["edges"], "/permission"),
            expected
        );
    }
}

#[tokio::test]
async fn a_mistaken_query_gets_an_error_and_no_data() {
    let hub = Hub::with_pull_request().await;
    hub.sim.stop_recording();
    for (fields, complaint) in [
        ("nonesuch", "doesn't exist"),
        ("labels { nodes { name } }", "`first` or `last`"),
        ("labels(first: 101) { totalCount }", "`first` or `last`"),
        ("labels(first: $n) { totalCount }", "not declared"),
        ("owner", "must have selections"),
        ("...Absent", "not defined"),
        ("...Loop", "too deeply"),
        ("{", "parse error"),
    ] {
        let query = format!(
            r#"{{ repository(owner: "acme", name: "widgets") {{ {fields} }} }}
            fragment Loop on Repository {{ pullRequest(number: 1) {{ repository {{ ...Loop }} }} }}"#
        );
        let answer = hub.query(&query, Value::Null).await;
        assert!(text(&answer["errors"][0]["message"]).contains(complaint), "{answer}");
        assert_eq!(answer.get("data"), None);
    }
}
