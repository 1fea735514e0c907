//! Mistakes in a fixture.

use super::harness::{Hub, action};

#[tokio::test]
async fn an_impossible_step_says_why() {
    let hub = Hub::with_pull_request().await;
    assert_eq!(hub.step(0, "open_issue: {author: ann}"), Ok(2));
    for (number, step, complaint) in [
        (3, "comment: {user: ann, body: hi}", "no pull request or issue #3"),
        (2, "push: {}", "#2 is an issue"),
        (1, "delete_comment: {user: ann, of: bob}", "bob has no comment"),
        (1, "dismiss: {user: ann, of: bob}", "bob has no approval"),
        (1, "assign: {user: ann, login: bob}", "bob cannot be assigned"),
        (1, "push: {files: [../a]}", "not a file path"),
        (1, "push: {files: [pkg]}", "both a file and a directory"),
        (1, "push: {files: [{path: a, lines: 4000000000}]}", "over a million"),
        (1, "edit: {base: a b}", "not a branch name"),
        (1, "label: {user: ann, name: ''}", "not a label"),
        (1, "milestone: {user: ann, title: v9}", "no milestone `v9`"),
        (1, "dequeue: {}", "not in a merge queue"),
        (1, "enqueue: {}", "No merge queue"),
        (1, "base_push: {branch: other, conflicts: true}", "not its base"),
        (2, "merge: {}", "#2 is an issue"),
        (2, "check: {name: a, state: queued}", "#2 is an issue"),
        (0, "open: {author: ann, files: [a], branch: main}", "both the head and the base"),
    ] {
        let error = hub.step(number, step).unwrap_err().to_string();
        assert!(error.contains(complaint), "{step}: {error}");
    }
}

#[test]
fn a_misspelt_field_is_named() {
    let error = action("open: {author: ann, files: [{path: a, line: 2}]}").unwrap_err();
    assert!(error.to_string().contains("unknown field `line`"), "{error}");
}

#[test]
fn a_step_survives_being_written_out() {
    for step in ["open: {author: ann, files: [a]}", "push: {}", "close: {}"] {
        let written = serde_json::to_string(&action(step).unwrap()).unwrap();
        assert_eq!(serde_json::to_string(&action(&written).unwrap()).unwrap(), written);
    }
}
