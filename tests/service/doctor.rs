//! Each thing that can be amiss is found, with its fix, and is no longer reported once fixed.

use std::os::unix::fs::PermissionsExt;

use bowsprit::internal::Fault;
use serde_json::Value;

use crate::newcomer::Newcomer;
use crate::support::database::Database;
use crate::support::process::Service;

/// A line for each finding that is not ok.
struct Report(Vec<String>);

async fn doctor(user: &Newcomer, flags: &str) -> Report {
    let run = user.run(&format!("doctor --json {flags}")).await;
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let findings = report["findings"].as_array().unwrap().iter().filter(|it| it["health"] != "ok");
    let line = |it: &Value| {
        ["health", "check", "message", "fix"].map(|key| it[key].as_str().unwrap()).join(" ")
    };
    let lines: Vec<_> = findings.map(line).collect();
    let has_problem = lines.iter().any(|line| line.starts_with("problem"));
    assert_eq!((run.code, &report["healthy"]), (Some(has_problem.into()), &(!has_problem).into()));
    Report(lines)
}

impl Report {
    #[track_caller]
    fn has(&self, start: &str, words: &[&str]) -> &Self {
        let fits =
            |line: &String| line.starts_with(start) && words.iter().all(|it| line.contains(it));
        assert!(self.0.iter().any(fits), "no {start} with {words:?} in {:#?}", self.0);
        self
    }

    #[track_caller]
    fn lacks(&self, start: &str) -> &Self {
        assert!(!self.0.iter().any(|line| line.starts_with(start)), "{start} in {:#?}", self.0);
        self
    }
}

#[tokio::test]
async fn a_new_app_is_told_its_next_steps_and_nothing_is_changed() {
    let user = Newcomer::with_app().await;
    doctor(&user, "")
        .await
        .has("problem installations", &["installed nowhere", "/installations/new"])
        .has("warning deliveries", &["sent nothing"])
        .has("warning database", &["bowsprit.db does not exist yet"])
        .lacks("problem permissions");

    user.github.add_repo("acme/widgets", true);
    let missing = ["acme/widgets", "lgtm", "bowsprit labels sync"];
    doctor(&user, "").await.has("warning labels", &missing).lacks("problem");
    user.write("elsewhere.yaml", "plugins: {other: [lgtm]}");
    let report = doctor(&user, "--plugin-config elsewhere.yaml").await;
    report.has("warning installations", &["enables nothing there"]);
    assert_eq!(user.github.sim.take_requests().writes, 0);
    assert!(!user.home.path().join("bowsprit.db").exists());
}

#[tokio::test]
async fn a_config_that_outgrows_the_app_is_followed_until_it_is_accepted() {
    let user = Newcomer::with_app().await;
    let sim = &user.github.sim;
    user.github.add_repo("acme/widgets", false);
    user.write("config.yaml", "tide: {merge: false, queries: [{orgs: [acme]}]}");
    let page = "/organizations/acme/settings/apps/bowsprit/permissions";
    doctor(&user, "--config config.yaml")
        .await
        .has("problem permissions", &["lacks statuses: write, to keep the merge status", page])
        .has("problem events", &["merge_group", page])
        .lacks("problem permissions acme");

    let mut access = sim.app_access();
    access.permissions.insert("statuses".into(), "write".into());
    access.permissions.insert("merge_queues".into(), "read".into());
    access.events.extend(["merge_group".into(), "pull_request_review_thread".into()]);
    sim.set_app_access(access);
    doctor(&user, "--config config.yaml")
        .await
        .has("problem permissions acme has not accepted", &["statuses: write", "/installations/"])
        .has("problem events acme has not accepted", &["merge_group"]);

    sim.accept_app_access();
    doctor(&user, "--config config.yaml").await.lacks("problem");
}

#[tokio::test]
async fn a_failed_delivery_is_explained_by_its_status() {
    let user = Newcomer::with_app().await;
    let (github, sim) = (&user.github, &user.github.sim);
    github.add_repo("acme/widgets", false);
    let first = sim.take_webhooks().remove(0);
    for (status, advice) in [(0, "proxy or tunnel"), (401, "secrets differ"), (404, "/hook")] {
        sim.record_delivery(&first, status);
        doctor(&user, "").await.has("problem deliveries 1 of 1 failed", &[advice]);
    }
    github.open(&github.repo, "A change");
    sim.record_delivery(&sim.take_webhooks()[0], 202);
    doctor(&user, "").await.has("warning deliveries 1 of 2 failed", &["Later ones arrived"]);

    sim.record_delivery(&first, 202);
    sim.set_hook_url("https://old.example/hook?token=hunter2");
    let report = doctor(&user, "").await;
    report
        .has("warning webhook", &["old.example", "acme.example/hook"])
        .lacks("warning deliveries");
    assert!(!report.0.concat().contains("hunter2"));
}

#[tokio::test]
async fn one_broken_part_does_not_hide_the_others() {
    let user = Newcomer::with_app().await;
    let sim = &user.github.sim;
    user.write("plugins.yaml", "plugins: {acme: [lgmt]}");
    user.write("notes.txt", &"This is no database.\n".repeat(50));
    user.write("app.pem", &sim.private_key_pem());
    for (path, mode) in [("", 0o755), ("app.pem", 0o644)] {
        std::fs::set_permissions(user.home.path().join(path), PermissionsExt::from_mode(mode))
            .unwrap();
    }
    let flags = format!(
        "--plugin-config plugins.yaml --database-url sqlite:notes.txt --app-id 1 \
         --private-key-file app.pem --github-api-url {}",
        sim.api_url()
    );
    doctor(&user, &flags)
        .await
        .has("problem config", &["plugins.yaml, line 1", "lgtm"])
        .has("problem key", &["401", "App's id"])
        .has("warning key", &["chmod 600 app.pem"])
        .has("problem database", &["notes.txt", "not a database"]);

    sim.set_faults(|request| request.path.ends_with("/deliveries").then_some(Fault::ErrorBefore));
    doctor(&user, "").await.has("problem deliveries", &["502", "not done"]).lacks("problem key");
    doctor(&user, "--credentials absent.json").await.has("problem key", &["bowsprit setup"]);
}

#[tokio::test]
async fn a_suspended_installation_is_a_problem_and_the_others_are_still_checked() {
    let user = Newcomer::with_app().await;
    let (github, sim) = (&user.github, &user.github.sim);
    github.add_repo("acme/widgets", false);
    github.add_repo("other/site", false);
    sim.set_suspended(&github.repo, true).unwrap();
    doctor(&user, "")
        .await
        .has("problem installations acme is suspended", &["Unsuspend", "/installations/"])
        .has("warning labels missing from other/site:", &[])
        .lacks("problem permissions")
        .lacks("problem repositories");

    sim.set_suspended(&github.repo, false).unwrap();
    doctor(&user, "").await.lacks("problem");
}

#[tokio::test]
async fn a_pull_request_is_read_as_the_bot_would_read_it() {
    let user = Newcomer::with_app().await;
    let (github, sim) = (&user.github, &user.github.sim);
    github.add_repo("acme/quiet", false);
    github.add_repo("acme/widgets", false);
    github.open(&github.repo, "A change");
    let report = user.run("doctor").await.stdout;
    assert!(report.contains("acme/widgets#1 reads as the bot needs it"), "{report}");

    sim.set_faults(|request| (request.path == "/graphql").then_some(Fault::GraphQlError));
    doctor(&user, "").await.has("problem reading cannot read", &["acme/", "report this message"]);
}

#[tokio::test]
async fn parked_work_is_a_problem() {
    for database in Database::each().await {
        let user = Newcomer::with_app().await;
        user.github.add_repo("acme/widgets", false);
        user.github.open(&user.github.repo, "A change");
        let flag = format!("--database-url {}", database.url);
        user.github.sim.set_faults(|request| request.is_write.then_some(Fault::ErrorBefore));
        let serve = user.command(&format!("serve --listen 127.0.0.1:0 {flag}"));
        let service = Service::start(serve).await;
        for hook in user.github.sim.take_webhooks() {
            crate::support::http::post_hook(service.address, &hook).await;
        }
        drop(service);
        doctor(&user, &flag).await.lacks("problem").lacks("warning database");

        // Ten real failures would take a quarter of an hour.
        database
            .execute("UPDATE work SET due_at = NULL, parked = 1, last_error = 'no luck' WHERE kind = 'thread'")
            .await;
        let report = doctor(&user, &flag).await;
        report.has("problem database 1 job is parked", &["no luck", "queue retry"]);
    }
}

#[tokio::test]
async fn postgres_is_left_empty_and_its_password_unsaid() {
    let user = Newcomer::with_app().await;
    for database in Database::each().await.iter().filter(|it| it.is_postgres()) {
        for _ in 0..2 {
            let report = doctor(&user, &format!("--database-url {}", database.url)).await;
            report.has("problem database", &["not a Bowsprit database", "`bowsprit serve` starts"]);
        }
        let mut url: url::Url = database.url.parse().unwrap();
        url.set_username("nobody-here").and(url.set_password(Some("hunter2"))).unwrap();
        let report = doctor(&user, &format!("--database-url {url}")).await;
        report.has("problem database cannot open", &["nobody-here"]);
        let said = report.0.concat();
        assert!(!said.contains("hunter2") && said.matches("nobody-here").count() == 1, "{said}");
    }
}

#[tokio::test]
async fn a_ruleset_that_forbids_batches_is_named() {
    let user = Newcomer::with_app().await;
    let repo = user.github.add_repo("acme/widgets", false);
    user.write("config.yaml", "tide: {batch: {}, queries: [{orgs: [acme]}]}");
    doctor(&user, "--config config.yaml").await.lacks("warning batches").lacks("problem batches");
    user.github.sim.add_rule_to_all_branches(&repo, "creation").unwrap();
    let words = ["acme/widgets gets no batches into main", "creation rule", "bowsprit/**/*"];
    doctor(&user, "--config config.yaml").await.has("warning batches", &words);
}

#[tokio::test]
async fn a_rule_that_a_required_merge_status_hides_is_named_as_forbidding_batches() {
    let user = Newcomer::with_app().await;
    let spec = serde_json::json!({
        "name": "acme/widgets",
        "ruleset_checks": ["tide"],
        "ruleset": {"other_rules": {"code_scanning": []}},
    });
    user.github.sim.create_repo(&serde_json::from_value(spec).unwrap()).unwrap();
    user.github.sim.install(&bowsprit::internal::RepoName::new("acme/widgets")).unwrap();
    user.write("config.yaml", "tide: {batch: {}, queries: [{orgs: [acme]}]}");
    let words = ["gets no batches into main", "code_scanning", "github_merge_blocks_policy"];
    doctor(&user, "--config config.yaml").await.has("warning batches", &words);
}
