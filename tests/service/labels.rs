//! `bowsprit labels sync`

use std::time::Duration;

use bowsprit::internal::{EffectKind, Fault, RepoName};
use serde_json::json;

use crate::newcomer::Newcomer;

const SYNC: &str = "labels sync --plugin-config plugins.yaml";

/// `repo +created` and `repo ~updated`, in order.
fn changes(user: &Newcomer) -> Vec<String> {
    let effects = user.github.sim.effects().into_iter();
    let shown = effects.map(|effect| match effect.kind {
        EffectKind::LabelCreated(name) => format!("{} +{name}", effect.repo.name()),
        EffectKind::LabelUpdated(name) => format!("{} ~{name}", effect.repo.name()),
        other => panic!("{other:?}"),
    });
    shown.collect()
}

fn install(user: &Newcomer, name: &str, labels: &[&str], config: Option<&str>) {
    let files = config.map_or(json!({}), |text| json!({".github/bowsprit.yaml": text}));
    let spec = json!({"name": name, "private": true, "labels": labels, "files": files});
    user.github.sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
    user.github.sim.install(&RepoName::new(name)).unwrap();
}

#[tokio::test]
async fn it_makes_what_the_dry_run_shows_and_then_nothing() {
    let user = Newcomer::with_app().await;
    user.write("plugins.yaml", "plugins: {acme: [lgtm, hold]}");
    install(&user, "acme/widgets", &["Do-Not-Merge/Hold", "unrelated"], None);
    install(&user, "acme/attic", &[], None);
    install(&user, "other/site", &[], None);
    user.github.sim.set_archived(&RepoName::new("acme/attic"), true).unwrap();

    let shown = user.run(&format!("{SYNC} --dry-run")).await.succeeded();
    insta::assert_snapshot!(shown, @r"
    acme/widgets: would describe do-not-merge/hold (#cf222e, Somebody said /hold. /unhold lifts it)
    acme/widgets: would create lgtm (#1a7f37, A reviewer is content with the latest commit)
    Would change 2 labels in 2 repositories.
    ");
    assert_eq!(changes(&user), [""; 0]);

    let run = user.run(SYNC).await;
    assert_eq!(run.stderr, "", "no progress bar without a terminal");
    assert_eq!(changes(&user), ["widgets ~Do-Not-Merge/Hold", "widgets +lgtm"]);
    assert_eq!(user.run(SYNC).await.succeeded(), "Nothing to do in 2 repositories.\n");
}

#[tokio::test]
async fn it_follows_a_repositorys_own_config_where_that_is_allowed() {
    let user = Newcomer::with_app().await;
    user.write(
        "plugins.yaml",
        "plugins: {'*': [lgtm]}\nrepo_config: {allowed: [acme]}\nshadow: [old]",
    );
    install(&user, "acme/.github", &[], Some("plugins: [approve]"));
    install(&user, "acme/broken", &[], Some("plugins: [aprove]"));
    install(&user, "acme/own", &[], Some("plugins: [needs-rebase]"));
    install(&user, "old/watched", &[], None);
    install(&user, "acme/plain", &[], None);
    install(&user, "other/site", &[], Some("plugins: [hold]"));

    let run = user.run(SYNC).await;
    assert_eq!(run.code, Some(1));
    assert!(run.stderr.contains("acme/broken/.github/bowsprit.yaml, line 1"), "{run:?}");
    let made = [".github +approved", "own +needs-rebase", "plain +approved", "site +lgtm"];
    assert_eq!(changes(&user), made);
}

#[tokio::test]
async fn it_waits_out_a_rate_limit_and_goes_on_past_a_refused_label() {
    let user = Newcomer::with_app().await;
    let long = "a".repeat(51);
    let config = format!("plugins: {{acme: [label]}}\nlabel: {{additional_labels: [{long}, b]}}");
    user.write("plugins.yaml", &config);
    user.run(SYNC).await.assert_refused(&["installed on no repository"]);
    install(&user, "acme/widgets", &[], None);
    install(&user, "acme/spared", &[], None);
    user.run(&format!("{SYNC} acme/wigdets"))
        .await
        .assert_refused(&["not installed on acme/wigdets"]);

    let mut limit = Some(Fault::SecondaryLimit { retry_after: Some(Duration::from_secs(1)) });
    user.github.sim.set_faults(move |request| limit.take_if(|_| request.is_write));
    let run = user.run(&format!("{SYNC} acme/widgets")).await;
    assert!(run.stderr.contains("rate limit") && run.stderr.contains(&long), "{run:?}");
    assert_eq!((run.code, changes(&user)), (Some(1), vec!["widgets +b".to_owned()]));
}

#[tokio::test]
async fn a_suspended_installation_is_named_as_such() {
    let user = Newcomer::with_app().await;
    user.write("plugins.yaml", "plugins: {'*': [lgtm]}");
    install(&user, "acme/widgets", &[], None);
    install(&user, "other/site", &[], None);
    user.github.sim.set_suspended(&user.github.repo, true).unwrap();
    user.run(&format!("{SYNC} acme/widgets")).await.assert_refused(&["suspended in acme"]);
    let run = user.run(SYNC).await;
    assert!(run.stderr.starts_with("warning: the App is suspended in acme"), "{run:?}");
    assert_eq!((run.code, changes(&user)), (Some(0), vec!["site +lgtm".to_owned()]));
}

#[tokio::test]
async fn prows_labels_file_is_followed_and_only_delete_deletes() {
    let user = Newcomer::with_app().await;
    user.write("plugins.yaml", "plugins: {acme: [lgtm]}");
    user.write(
        "labels.yaml",
        "default:
  labels:
  - {name: lgtm, color: 15dd18, description: Looks good, target: prs, addedBy: reviewers}
  - {name: kind/bug, color: 000000, previously: [{name: bug, previously: [{name: defect}]}]}
  - {name: retired, deleteAfter: 2020-01-01T00:00:00Z}
  - {name: retiring, deleteAfter: 2200-01-01T00:00:00Z}
repos:
  acme/widgets: {labels: [{name: area/api, color: 0052cc}]}
  acme/other: {labels: [{name: area/other, color: 0052cc}]}",
    );
    let labels = ["bug", "defect", "retired", "retiring", "unlisted", "Area/API"];
    install(&user, "acme/widgets", &labels, None);
    let (github, repo) = (&user.github, RepoName::new("acme/widgets"));
    for name in ["bug", "defect"] {
        let number = github.perform(&repo, 0, json!({"open_issue": {"author": "ada"}}));
        github.perform(&repo, number, json!({"label": {"user": "ada", "name": name}}));
    }
    let sync = format!("{SYNC} --labels labels.yaml");
    let planned = user.run(&format!("{sync} --delete --dry-run")).await.succeeded();
    assert!(planned.contains("would delete defect") && github.sim.effects().is_empty());

    insta::assert_snapshot!(user.run(&sync).await.succeeded(), @r"
    acme/widgets: created lgtm (#15dd18, Looks good)
    acme/widgets: renamed bug to kind/bug (#000000)
    acme/widgets: added kind/bug to #2, which has defect
    acme/widgets: renamed Area/API to area/api (#0052cc)
    acme/widgets: kept defect, which --delete deletes
    acme/widgets: kept retired, which --delete deletes
    Changed 4 labels in 1 repository.
    ");
    user.run(&format!("{sync} --delete")).await.succeeded();
    let left = ["area/api", "kind/bug", "lgtm", "retiring", "unlisted"];
    assert_eq!(github.sim.labels(&repo).unwrap(), left);
    assert_eq!([github.view(1).labels, github.view(2).labels], [["kind/bug"]; 2]);
    assert_eq!(user.run(&sync).await.succeeded(), "Nothing to do in 1 repository.\n");
}
