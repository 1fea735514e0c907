use regex::Regex;

use super::{Life, REPO, policy, replayed};

#[tokio::test]
async fn logins_are_replaced_everywhere_and_the_outcome_stays() {
    let plugins = "
plugins: {acme: [approve, lgtm, assign, label]}
label:
  restricted_labels:
    acme: [{label: priority/high, allowed_users: [CY, zed], allowed_teams: [core]}]
";
    let steps = r#"
- open:
    author: ada
    title: As Ben asked
    branch: ada/fix
    files: [a.go, {path: docs/OWNERS, text: "filters:\n  '.*': {approvers: [dee, newcomer]}\n"}]
    commits: ["Fix\n\nSigned-off-by: Ada Lovelace <lovelace@example.org>"]
- comment: {user: cy, body: "Thanks @Ada and @bystander, dee knows.\n/label priority/high\n/assign dee,ben"}
- comment: {user: ben, body: /approve}
- comment: {user: dee, body: "/approve\n/lgtm"}
"#;
    let life = Life::with(&format!("{REPO}teams: {{core: [tess]}}"), policy(plugins), steps).await;
    assert_eq!(life.view().labels, ["approved", "lgtm", "priority/high"]);
    let people = "ada|ben|cy|dee|zed|olga|tess|newcomer|bystander|franklin|lovelace";
    let (people, count) = (Regex::new(&format!(r"(?i)\b({people})\b")).unwrap(), 11);
    let named = |text: &str| {
        let found = people.find_iter(text).map(|it| it.as_str().to_lowercase());
        found.collect::<std::collections::BTreeSet<_>>()
    };
    assert_eq!(named(&life.export_history("ben", false).await).len(), count);

    let text = life.export_history("ben", true).await;
    assert!(named(&text).is_empty(), "{:?}\n{text}", named(&text));
    let view = replayed(&text).await;
    assert_eq!(
        (view.labels, view.assignees.len()),
        (life.view().labels, life.view().assignees.len())
    );
}

#[tokio::test]
async fn a_login_that_is_also_a_command_a_label_or_a_path_leaves_those_alone() {
    let repo = "
name: acme/widgets
members: [hold, bug, docs]
labels: [kind/bug]
files: {docs/OWNERS: 'approvers: [docs]'}
";
    let steps = r#"
- open: {author: hold, files: [docs/a.md]}
- comment: {user: bug, body: "/hold\n/kind bug\n/assign bug"}
- comment: {user: docs, body: /approve}
"#;
    let life = Life::with(repo, policy(""), steps).await;
    let sources = life.token_of("docs").await;
    let story = crate::export::from_github(&life.thread, &sources).await.unwrap();
    let exported = crate::export::write(story, &sources, &life.policy, true).await.unwrap();
    let view = replayed(&exported.text).await;
    assert_eq!(view.labels, ["approved", "do-not-merge/hold", "kind/bug"]);
    assert!(view.assignees[0].starts_with("person-"));
    let warned: Vec<_> = exported.left_over.iter().map(|login| login.as_str()).collect();
    assert_eq!(warned, ["bug", "docs", "hold"]);
}
