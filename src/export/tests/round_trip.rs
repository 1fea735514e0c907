//! Export followed by replay reproduces a thread's final state.

use super::{Life, REPO, notes, policy};
use crate::domain::{Login, Number, RepoName, ThreadRef};
use crate::export::{self, Sources};

pub const BUSY: &str = r#"
- open: {author: ada, title: First, body: "Faster.\n/kind bug", draft: true, files: [a.go]}
- ready: {}
- comment: {user: cy, body: "Nice work, @ada.\r\n/lgtm"}
- push: {files: [a.go, docs/guide.md, {path: b.go, from: old.go}]}
- comment: {user: stranger, body: /lgtm}
- review: {user: ben, state: approved, comments: [/assign dee, a nit]}
- dismiss: {user: ben, of: ben}
- push: {force: true}
- comment: {user: ben, body: /approve}
- comment: {user: dee, body: /approve}
- delete_comment: {user: dee, of: dee}
- review_comment: {user: cy, body: /hold}
- comment: {user: cy, body: looks fine}
- edit_comment: {user: cy, of: cy, body: /hold cancel}
- label: {user: ben, name: priority/high}
- assign: {user: ben, login: ada}
- milestone: {user: ben, title: v1}
- edit: {title: "Second: 007", body: Faster still.}
- status: {context: unit, state: failure}
- workflow: {name: ci, state: success}
- comment: {user: cy, body: /lgtm}
"#;

#[tokio::test]
async fn a_busy_pull_request_comes_back_from_either_record() {
    let life = Life::of(BUSY).await;
    assert_eq!(life.view().labels, ["do-not-merge/hold", "kind/bug", "lgtm", "priority/high"]);
    assert!(!life.view().comments.is_empty());

    let history = life.export_history("ben", false).await;
    life.assert_reproduced_by(&history).await;
    for kept in
        ["expect:", "docs/OWNERS", "OWNERS_ALIASES", "title: First", "dismiss:", "force: true"]
    {
        assert!(history.contains(kept), "{kept}\n{history}");
    }
    for left_out in ["APPROVALNOTIFIER", "elsewhere/OWNERS", "name: lgtm"] {
        assert!(!history.contains(left_out), "{left_out}\n{history}");
    }
    assert!(notes(&history).contains("A comment by @dee was deleted"), "{history}");

    let with_token = life.export_journal(&life.token_of("ben").await).await;
    life.assert_reproduced_by(&with_token).await;
    assert!(with_token.contains("OWNERS_ALIASES") && with_token.contains("delete_comment"));
    assert!(!with_token.contains("Nice work") && notes(&with_token).contains("lacks chatter"));

    let alone = life.export_journal(&Sources::default()).await;
    life.assert_reproduced_by(&alone).await;
    assert!(notes(&alone).contains("OWNERS files are stand-ins"), "{alone}");
}

#[tokio::test]
async fn a_merge_by_the_bot_is_made_again_from_the_config_and_the_checks() {
    let mut policy = policy("plugins: {acme: [approve, lgtm, trigger]}");
    let tide = "tide:\n  queries:\n  - {repos: [acme/widgets], labels: [lgtm, approved]}";
    policy.set_prow("config.yaml", tide).unwrap();
    let jobs = "presubmits:\n  acme/widgets: [{name: unit, always_run: true}]\n  acme/other: [{name: secret}]";
    policy.add_jobs("jobs.yaml", jobs).unwrap();
    let steps = r#"
- open: {author: ada, files: [a.go]}
- status: {context: unit, state: failure}
- comment: {user: ben, body: "/retest\n/lgtm\n/approve"}
- status: {context: unit, state: success}
"#;
    let life = Life::with(REPO, policy, steps).await;
    assert_eq!(life.view().state, "merged");
    let from_journal = life.export_journal(&life.token_of("ben").await).await;
    for text in [life.export_history("ben", false).await, from_journal] {
        life.assert_reproduced_by(&text).await;
        assert!(!text.contains("- merge:") && !text.contains("secret"), "{text}");
    }
}

#[tokio::test]
async fn an_issue_and_a_merge_by_hand_come_back() {
    let issue = r#"
- open_issue: {author: stranger, title: Broken}
- close: {user: ben}
- comment: {user: ben, body: "/kind bug\n/assign"}
"#;
    let merged = r#"
- open: {author: ada, files: [a.go], branch: fix}
- edit: {base: release-1}
- comment: {user: ben, body: /approve}
- merge: {user: ben}
"#;
    for (steps, state) in [(issue, "closed"), (merged, "merged")] {
        let life = Life::of(steps).await;
        assert_eq!((life.view().state.as_str(), life.view().labels.len()), (state, 1));
        life.assert_reproduced_by(&life.export_history("ben", false).await).await;
        life.assert_reproduced_by(&life.export_journal(&Sources::default()).await).await;
    }
}

#[tokio::test]
async fn a_strangers_token_guesses_access_and_says_so() {
    let steps = "[{open: {author: eve, files: [a.go]}}, {comment: {user: ben, body: /approve}}]";
    let life = Life::of(steps).await;
    let text = life.export_history("nobody-here", false).await;
    life.assert_reproduced_by(&text).await;
    assert!(
        notes(&text).contains("Taken to have none: @eve. To add somebody, give --member"),
        "{text}"
    );
}

#[tokio::test]
async fn every_page_of_a_long_thread_is_read() {
    let life = Life::of("- open: {author: ada, files: [a.go]}").await;
    let perform = |step: serde_json::Value| {
        let action = serde_json::from_value(step).unwrap();
        life.stage.sim.perform(&life.thread.repo, 1, &action).unwrap();
    };
    for index in 0..210 {
        perform(serde_json::json!({"comment": {"user": "cy", "body": format!("remark{index}")}}));
    }
    for index in 0..60 {
        let comments = vec!["inline"; if index == 0 { 120 } else { 0 }];
        perform(
            serde_json::json!({"review": {"user": "cy", "state": "approved", "comments": comments}}),
        );
    }
    let text = life.export_history("ben", false).await;
    let counts =
        ["body: remark", "state: approved", "- inline\n"].map(|it| text.matches(it).count());
    assert_eq!(counts, [210, 60, 120]);
}

#[tokio::test]
async fn what_cannot_be_read_is_named() {
    let life = Life::of("- open_issue: {author: ada}").await;
    let sim = &life.stage.sim;
    let token = || sim.personal_token(&Login::new("ben"));
    let said = |error: Option<anyhow::Error>| format!("{:#}", error.unwrap());
    let unknown = life.github(token(), &RepoName::new("acme/none")).await.err();
    assert_eq!(said(unknown), "acme/none does not exist, or the token cannot read it");
    let rejected = life.github("ghp_wrong".to_owned(), &life.thread.repo).await.err();
    assert!(said(rejected).ends_with("GitHub rejected the token"));

    let absent = ThreadRef { number: Number(9), ..life.thread.clone() };
    let error = export::from_github(&absent, &life.token_of("ben").await).await.err();
    assert_eq!(said(error), "there is no pull request or issue acme/widgets#9");
    let error = export::from_database(&absent, &life.stage.engine.store, &Sources::default()).await;
    assert!(said(error.err()).starts_with("the database has nothing on acme/widgets#9"));
}
