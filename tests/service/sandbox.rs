//! `doctor --sandbox`, as somebody runs it who has just made their App.

use bowsprit::internal::{Assumption, Quirks};
use serde_json::Value;

use crate::newcomer::Newcomer;

fn grant_contents(user: &Newcomer) {
    let mut access = user.github.sim.app_access();
    access.permissions.insert("contents".into(), "write".into());
    user.github.sim.set_app_access(access);
    user.github.sim.accept_app_access();
}

#[tokio::test]
async fn it_writes_nothing_where_it_cannot_or_may_not() {
    let user = Newcomer::with_app().await;
    user.github.add_repo("acme/scratch", true);
    user.write("shadow.yaml", "plugins: {acme: [lgtm]}\nshadow: [acme/scratch]");
    user.write("broken.yaml", "plugins: [");
    let is_refused = async |flags: &str, why: &str| {
        let run = user.run(&format!("doctor --sandbox {flags}")).await;
        assert!(run.code == Some(1) && run.stdout.contains(why), "{run:?}");
    };
    is_refused("acme/scratch", "lacks contents: write").await;
    grant_contents(&user);
    is_refused("other/scratch", "not installed for other").await;
    is_refused("acme/scrach", "not installed on it").await;
    is_refused("acme/scratch --plugin-config shadow.yaml", "under `shadow`").await;
    is_refused("acme/scratch --plugin-config broken.yaml", "broken.yaml").await;
    user.run("doctor --sandbox scratch").await.assert_refused(&["ORG/REPO"]);
    assert_eq!(user.github.sim.take_requests().writes, 0);
}

#[tokio::test]
async fn it_says_what_it_will_do_passes_and_names_what_breaks() {
    let user = Newcomer::with_app().await;
    let sim = &user.github.sim;
    user.github.add_repo("acme/scratch", true);
    grant_contents(&user);

    let run = user.run("doctor --sandbox ACME/scratch").await;
    assert!(run.stderr.contains("trials in acme/scratch"), "{run:?}");
    let printed = run.succeeded();
    assert!(printed.contains("held       unknown-label      Adding an unknown label"), "{printed}");
    assert!(!printed.contains("backport"), "the config needs none: {printed}");
    assert!(printed.contains("acme/scratch is cleaned up") && printed.ends_with("All is well.\n"));

    sim.set_quirks(Quirks { broken: vec![Assumption::MovedHead], ..Quirks::default() });
    let run = user.run("doctor --sandbox acme/scratch --json").await;
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.code, &report["healthy"]), (Some(1), &false.into()));
    let trials = report["trials"].as_array().unwrap();
    let broken = Vec::from_iter(trials.iter().filter(|it| it["outcome"] == "broken"));
    assert!(matches!(broken[..], [only] if only["name"] == "moved-head"), "{broken:?}");
    let (client, webhook) = (sim.client_secret(), sim.webhook_secret());
    for secret in [&client, &webhook, "PRIVATE KEY", "ghs_", "eyJ"] {
        assert!(!run.stdout.contains(secret), "{secret}");
    }
}
