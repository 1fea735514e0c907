//! From nothing to a working bot, as docs/getting-started.md tells it. The simulator holds the App
//! to the permissions and events of its manifest.

use std::os::unix::fs::PermissionsExt;

use bowsprit::internal::{Fault, Login};
use serde_json::{Value, json};

use crate::newcomer::{Newcomer, PUBLIC_URL, browse, location};
use crate::support::process::Service;
use crate::support::{eventually, http};

/// No sweep but the first, so that only the subscribed webhooks can wake the bot.
const SERVE: &str = "serve --listen 127.0.0.1:0 --sweep-interval 24h --log info,bowsprit=debug";

struct Bot<'a> {
    user: &'a Newcomer,
    service: Service,
}

impl<'a> Bot<'a> {
    async fn start(user: &'a Newcomer, flags: &str) -> Self {
        Self { user, service: Service::start(user.command(&format!("{SERVE} {flags}"))).await }
    }

    /// Delivers webhooks until the pull request, as JSON, satisfies `holds` and no work is left.
    async fn until(&self, what: &str, holds: impl Fn(&Value) -> bool) {
        let (github, address) = (&self.user.github, self.service.address);
        eventually(what, async || {
            let hooks = github.sim.take_webhooks();
            for hook in &hooks {
                assert_eq!(http::post_hook(address, hook).await.status, 202, "{}", hook.event);
                github.sim.record_delivery(hook, 202);
            }
            let view = github.sim.view(&github.repo, 1).map_or(Value::Null, |view| json!(view));
            let is_idle = http::metric(address, "bowsprit_pending_work").await == Some(0);
            hooks.is_empty() && holds(&view) && is_idle
        })
        .await;
    }

    async fn after(&self, step: Value, field: &str, wanted: Value) {
        next_second().await;
        self.user.github.perform(&self.user.github.repo, 1, step.clone());
        let what = format!("{field} is {wanted} after {step}");
        self.until(&what, |view| view.pointer(field) == Some(&wanted)).await;
    }

    #[track_caller]
    fn assert_never_refused(&self) {
        let answers = self.service.records("GitHub answered");
        let refused = Vec::from_iter(answers.iter().filter(|it| it["status"] == 403));
        assert!(!answers.is_empty() && refused.is_empty(), "{refused:?}");
    }
}

/// GitHub's times are whole seconds, and the bot withholds what it cannot put in order.
async fn next_second() {
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
}

fn comment(user: &str, body: &str) -> Value {
    json!({"comment": {"user": user, "body": body}})
}

/// As docs/teams.md tells it. The clock is the real one, and a merge waits 20 seconds for checks.
#[tokio::test]
async fn a_team_with_codeowners_gets_from_init_to_its_first_merge() {
    let user = Newcomer::arrive().await;
    let (github, sim) = (&user.github, &user.github.sim);
    let mut files = json!({
        ".github/CODEOWNERS": "* @paul @rita\n/docs/ @dora @rita\n",
        ".github/workflows/test.yml": "on: pull_request\njobs: {unit: {}}\n",
        ".github/workflows/docs.yml": "on: {pull_request: {paths: [docs/**]}}\njobs: {site: {}}\n",
    });
    std::fs::create_dir_all(user.home.path().join("widgets/.github/workflows")).unwrap();
    for (path, text) in files.as_object().unwrap() {
        user.write(&format!("widgets/{path}"), text.as_str().unwrap());
    }
    let said = user.run("init --repo widgets").await.succeeded();
    assert!(said.starts_with("Wrote .github/bowsprit.yaml") && !said.contains("Worth"), "{said}");
    let written = "widgets/.github/bowsprit.yaml";
    files[".github/bowsprit.yaml"] =
        json!(std::fs::read_to_string(user.home.path().join(written)).unwrap());

    let unallowed = format!("setup --public-url {PUBLIC_URL} --repo-file {written}");
    user.run(&unallowed).await.assert_refused(&["no repository may use", "repo_config"]);
    user.write("plugins.yaml", "repo_config: {allowed: [acme/widgets]}\n");
    let config = "--plugin-config plugins.yaml";
    let setup = user.start_setup(&format!("--org acme {config} --repo-file {written}")).await;
    setup.click_through().await.succeeded();
    let bot = Bot::start(&user, config).await;
    let members = ["author", "dora", "paul", "rita"];
    let repo = json!({"name": github.repo, "private": true, "members": members, "files": files});
    sim.create_repo(&serde_json::from_value(repo).unwrap()).unwrap();
    sim.install(&github.repo).unwrap();
    bot.until("the installation is heard of", |_| true).await;
    user.run(&format!("labels sync {config}")).await.succeeded();
    let report = user.run(&format!("doctor {config}")).await.succeeded();
    assert!(report.ends_with("All is well.\n"), "{report}");

    github.open(&github.repo, "The first change");
    bot.until("the notifier is posted", |view| view["comments"][0].is_object()).await;
    github.say(1, "author", "/why");
    bot.until("the bot says why", |view| view.to_string().contains("unit has not reported")).await;
    let review = json!({"review": {"user": "paul", "state": "approved"}});
    bot.after(review, "/labels", json!(["approved", "lgtm"])).await;
    bot.after(json!({"workflow": {"name": "unit", "state": "success"}}), "/state", json!("merged"))
        .await;
    assert!(github.view(1).comments[1].body.contains(&format!("{PUBLIC_URL}/command-help?repo=")));
    bot.assert_never_refused();
}

#[tokio::test]
async fn setup_install_first_webhook_and_first_lgtm() {
    let user = Newcomer::arrive().await;
    let (github, sim) = (&user.github, &user.github.sim);
    let setup = user.start_setup("--org acme").await;
    let (action, _) = setup.form().await;
    assert!(action.starts_with(&format!("{}/organizations/acme/", sim.web_url())), "{action}");
    let said = setup.click_through().await.succeeded();
    assert!(said.contains("bowsprit serve\n") && said.contains("/installations/new"), "{said}");
    let asked = json!({
        "actions": "write", "checks": "read", "contents": "read", "issues": "write",
        "members": "read", "metadata": "read", "pull_requests": "write", "statuses": "read",
    });
    assert_eq!(json!(sim.app_access().permissions), asked);
    let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
    let file = user.credentials();
    assert_eq!((mode(&file), mode(file.parent().unwrap())), (0o600, 0o700));

    let bot = Bot::start(&user, "--admin paul").await;
    // Private, because a public repository can be read without permissions.
    github.add_repo("acme/widgets", true);
    bot.until("the installation is heard of", |_| true).await;
    assert_eq!(bot.service.first_record("webhook accepted").await["event"], "installation");
    let synced = user.run("labels sync").await.succeeded();
    assert!(synced.ends_with("Changed 5 labels in 1 repository.\n"), "{synced}");

    github.open(&github.repo, "The first change");
    bot.until("the notifier is posted", |view| view["comments"][0].is_object()).await;
    bot.after(comment("rita", "/lgtm"), "/labels", json!(["lgtm"])).await;
    bot.after(comment("paul", "/approve"), "/labels", json!(["approved", "lgtm"])).await;
    bot.after(json!({"push": {}}), "/labels", json!(["approved"])).await;
    bot.after(comment("rita", "/cc @rob"), "/reviewers", json!(["rob"])).await;
    let inline = json!({"review_comment": {"user": "rita", "body": "/assign @dora"}});
    github.perform(&github.repo, 1, inline);
    bot.until("dora is assigned", |view| view["assignees"].to_string().contains("dora")).await;
    github.perform(&github.repo, 1, json!({"workflow": {"name": "unit", "state": "failure"}}));
    next_second().await;
    let review = json!({"review": {"user": "rita", "state": "commented", "body": "/retest"}});
    github.perform(&github.repo, 1, review);
    let is_rerun = std::cell::Cell::new(false);
    bot.until("the workflow is rerun", |_| {
        is_rerun.set(is_rerun.get() || sim.take_jobs(&github.repo, 1) == ["unit"]);
        is_rerun.get()
    })
    .await;
    bot.assert_never_refused();

    // The saved client id and secret, and the manifest's callback, let people sign in.
    sim.sign_in(&Login::new("paul"));
    let root = format!("http://{}", bot.service.address);
    let leaving = browse(&format!("{root}/auth/sign-in")).await;
    let back = location(&browse(&location(&leaving)).await).replace(PUBLIC_URL, &root);
    let cookie = leaving.headers["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let request = ::http::Request::get(back).header("cookie", cookie);
    let signed_in = http::send(request.body(axum::body::Body::empty()).unwrap()).await;
    assert!(format!("{:?}", signed_in.headers).contains("bowsprit-session="), "{signed_in:?}");

    let report = user.run("doctor").await.succeeded();
    assert!(report.ends_with("All is well.\n"), "{report}");
    let key_line = sim.private_key_pem().lines().nth(1).unwrap().to_owned();
    for secret in [sim.webhook_secret(), sim.client_secret(), key_line] {
        assert!(![&said, &report, &bot.service.log()].iter().any(|text| text.contains(&secret)));
    }
}

#[tokio::test]
async fn setup_says_what_it_takes_for_an_outside_collaborator_to_sign_in() {
    for (flags, is_private) in [("--org acme", true), ("--org acme --any-account", false)] {
        let user = Newcomer::arrive().await;
        let said = user.start_setup(flags).await.click_through().await.succeeded();
        assert_eq!(said.contains("Only members of acme can sign in"), is_private, "{said}");

        let (sim, outsider) = (&user.github.sim, Login::new("olga"));
        sim.add_collaborator(&user.github.add_repo("acme/widgets", true), &outsider).unwrap();
        sim.sign_in(&outsider);
        let bot = Bot::start(&user, "").await;
        let leaving = browse(&format!("http://{}/auth/sign-in", bot.service.address)).await;
        assert_eq!(browse(&location(&leaving)).await.status, if is_private { 404 } else { 302 });
    }
}

#[tokio::test]
async fn a_config_that_tests_and_merges_is_granted_enough() {
    let user = Newcomer::arrive().await;
    user.write("plugins.yaml", "plugins: {acme: [approve, lgtm, trigger, override, needs-rebase]}");
    user.write(
        "config.yaml",
        "tide: {queries: [{repos: [acme/widgets], labels: [lgtm, approved]}]}\n\
         presubmits: {acme/widgets: [{name: unit, always_run: true}]}",
    );
    let flags = "--plugin-config plugins.yaml --config config.yaml";
    let said = user.start_setup(&format!("--org acme {flags}")).await.click_through().await;
    assert!(said.succeeded().contains(&format!("bowsprit serve {flags}\n")));

    let (bot, github) = (Bot::start(&user, flags).await, &user.github);
    github.add_repo("acme/widgets", true);
    bot.until("the installation is heard of", |_| true).await;
    github.open(&github.repo, "The first change");
    bot.until("the job starts", |view| view["statuses"]["unit"] == "pending").await;
    let both = json!(["approved", "lgtm"]);
    bot.after(comment("paul", "/lgtm\n/approve"), "/labels", both).await;
    let passed = json!({"status": {"context": "unit", "state": "success"}});
    bot.after(passed, "/state", json!("merged")).await;
    bot.assert_never_refused();
    user.run(&format!("doctor {flags}")).await.succeeded();
}

#[tokio::test]
async fn a_personal_app_asks_for_nothing_of_an_organisation() {
    let user = Newcomer::arrive().await;
    let setup = user.start_setup("--name <b>\"Mine").await;
    let page = browse(&setup.url).await.body;
    assert!(page.contains("/settings/apps/new") && !page.contains("organization"), "{page}");
    assert!(!page.contains("members") && !page.contains("<b>"), "{page}");

    setup.interrupt();
    let stopped = setup.finish().await;
    assert!(stopped.code == Some(2) && stopped.stderr.contains("nothing was saved"), "{stopped:?}");
    assert_eq!(user.credentials().parent().unwrap().read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn setup_outlasts_a_wrong_link_and_a_failed_exchange() {
    let user = Newcomer::arrive().await;
    let setup = user.start_setup("--org acme").await;
    let back = setup.submit().await;
    for url in [&setup.url, &back] {
        assert_eq!(browse(&url.replace("state=", "state=0")).await.status, 403);
    }
    user.github.sim.set_faults(|_| Some(Fault::ErrorBefore));
    assert!(browse(&back).await.body.contains("Reload the page"));
    assert!(!user.credentials().exists());

    user.github.sim.clear_faults();
    assert_eq!(browse(&back).await.status, 200);
    let finished = setup.finish().await;
    assert!(finished.stderr.contains("CODE/conversions: GitHub answered 502"), "{finished:?}");
    finished.succeeded();
}

#[tokio::test]
async fn setup_refuses_before_an_app_is_made() {
    let user = Newcomer::with_app().await;
    user.write("none.yaml", "plugins: {}");
    let before = std::fs::read(user.credentials()).unwrap();
    for (flags, words) in [
        ("", &["credentials.json exists already"][..]),
        ("--credentials none.yaml/app.json", &["cannot write in none.yaml"]),
        ("--plugin-config none.yaml", &["enables no plugin"]),
        ("--org acme/widgets", &["--org", "expected a login"]),
        ("--name a-name-that-is-longer-than-github-takes", &["1 to 34"]),
    ] {
        user.run(&format!("setup --public-url {PUBLIC_URL} {flags}")).await.assert_refused(words);
    }
    let hook = user.run(&format!("setup --public-url {PUBLIC_URL}/hook")).await;
    hook.assert_refused(&["leave out /hook"]);
    let shown = user.run(&format!("setup --public-url {PUBLIC_URL} --dry-run")).await.succeeded();
    assert!(shown.contains("issues         write"), "{shown}");
    assert_eq!(std::fs::read(user.credentials()).unwrap(), before);
}

#[tokio::test]
async fn a_flag_takes_precedence_over_what_is_saved() {
    let user = Newcomer::with_app().await;
    user.write("secret", "another secret\n");
    let service = Bot::start(&user, "--webhook-secret-file secret").await.service;
    user.github.add_repo("acme/widgets", false);
    assert_eq!(
        http::post_hook(service.address, &user.github.sim.take_webhooks()[0]).await.status,
        401
    );
}

#[tokio::test]
async fn unusable_credentials_are_named_and_never_quoted() {
    let user = Newcomer::arrive().await;
    user.run("serve").await.assert_refused(&["no credentials at", "bowsprit setup", "--app-id"]);
    user.write("swapped.json", "{\n\"app_id\": \"hunter2\"}");
    let run = user.run("serve --credentials swapped.json").await;
    run.assert_refused(&["swapped.json, line 2"]);
    assert!(!run.stderr.contains("hunter2"), "{run:?}");
    user.write("short.json", "{}");
    user.run("serve --credentials short.json").await.assert_refused(&["missing field"]);
    let run = user.run("serve --app-id Iv1.0123 --private-key-file app.pem").await;
    run.assert_refused(&["App ID", "not the client id"]);
}
