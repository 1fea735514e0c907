//! Shadow mode, its report and the switch, as docs/from-prow.md tells them.

use serde_json::json;

use crate::newcomer::Newcomer;
use crate::support::database::Database;
use crate::support::process::Service;
use crate::support::{eventually, http};

const CONFIG: &str = "--plugin-config plugins.yaml --config config.yaml";
const NOTHING_TO_COMPARE: &str = "No open thread has been judged in shadow mode";

/// The report, once it starts with `start` and the bot is idle.
async fn await_report(user: &Newcomer, bot: &Service, database: &str, start: &str) -> String {
    let mut report = String::new();
    eventually(&format!("the report starts with {start:?}"), async || {
        for hook in user.github.sim.take_webhooks() {
            assert_eq!(http::post_hook(bot.address, &hook).await.status, 202);
        }
        report = user.run(&format!("shadow report {database}")).await.succeeded();
        report.starts_with(start) && !report.contains("still waiting")
    })
    .await;
    report
}

/// `rob` stands for Prow, which has taken the approval of `pkg/` for all of the second.
fn open_two_under_prow(user: &Newcomer) {
    let github = &user.github;
    for files in [json!(["pkg/a.go"]), json!(["pkg/b.go", "docs/b.md"])] {
        let open = json!({"open": {"author": "author", "title": "A change", "files": files}});
        let number = github.perform(&github.repo, 0, open);
        github.say(number, "paul", "/approve\n/hold");
        for name in ["approved", "do-not-merge/hold"] {
            github.perform(&github.repo, number, json!({"label": {"user": "rob", "name": name}}));
        }
        github.say(number, "rob", "[APPROVALNOTIFIER] This PR is **APPROVED**");
    }
}

#[tokio::test]
async fn what_the_report_says_is_what_the_switch_does() {
    for database in Database::each().await {
        let user = Newcomer::arrive().await;
        let (github, flag) = (&user.github, format!("--database-url {}", database.url));
        user.write("plugins.yaml", "plugins: {acme: [approve, lgtm, hold, cat]}");
        user.write("config.yaml", "tide: {queries: [{orgs: [acme], labels: [lgtm, approved]}]}");
        user.run(&format!("check-config {CONFIG}")).await.succeeded();
        user.start_setup(&format!("--org acme {CONFIG}")).await.click_through().await.succeeded();
        user.run("shadow report").await.assert_refused(&["bowsprit.db: it does not exist"]);

        let serve = format!("serve --listen 127.0.0.1:0 --previous-bot rob {CONFIG} {flag}");
        let bot = Service::start(user.command(&format!("{serve} --shadow"))).await;
        await_report(&user, &bot, &flag, NOTHING_TO_COMPARE).await;
        github.add_repo("acme/widgets", true);
        open_two_under_prow(&user);
        assert_eq!(
            await_report(&user, &bot, &flag, "acme/widgets#2").await,
            "acme/widgets#2  A change\n  \
             would remove approved: It needs approval from an approver in docs/OWNERS.\n\
             1 of 2 open threads would have other labels, 0 another merge verdict, and 0 other jobs.\n"
        );
        assert_eq!(github.sim.take_requests().writes, 0);

        drop(bot);
        let bot = Service::start(user.command(&serve)).await;
        await_report(&user, &bot, &flag, NOTHING_TO_COMPARE).await;
        let (agreed, differing) = (github.view(1), github.view(2));
        assert_eq!(agreed.labels, ["approved", "do-not-merge/hold"]);
        assert_eq!(differing.labels, ["do-not-merge/hold"]);
        assert_eq!((agreed.comments.len(), differing.comments.len()), (0, 1));
    }
}
