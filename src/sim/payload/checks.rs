//! Check runs, and statuses as REST returns them.

use serde_json::{Value, json};

use super::{Payloads, WEB, app, app_id, merged, opaque_id, repo_api_url, repo_url, user};
use crate::sim::world::{Account, CheckRun, CommitStatus, Oid};

impl Payloads<'_> {
    pub fn rest_status(self, sha: Oid, status: &CommitStatus) -> Value {
        json!({
            "id": status.id,
            "node_id": opaque_id(status.id),
            "url": format!("{}/statuses/{sha}", repo_api_url(self.repo)),
            "avatar_url": null,
            "context": status.context,
            "state": status.state,
            "description": status.description,
            "target_url": status.target_url,
            "creator": user(&status.creator),
            "created_at": status.created_at,
            "updated_at": status.created_at,
        })
    }

    /// Names no pull request, as for one from a fork.
    pub fn check_run(self, run: &CheckRun) -> Value {
        let url = format!("{}/check-runs/{}", repo_api_url(self.repo), run.id);
        let html_url = format!("{}/runs/{}", repo_url(self.repo), run.id);
        json!({
            "id": run.id,
            "node_id": opaque_id(run.id),
            "name": run.name,
            "head_sha": run.head,
            "status": run.status(),
            "conclusion": run.conclusion(),
            "started_at": run.at,
            "completed_at": run.completed_at(),
            "external_id": run.external_id.as_deref().unwrap_or_default(),
            "url": url,
            "html_url": html_url,
            "details_url": run.details_url.as_ref().unwrap_or(&html_url),
            "output": {
                "title": run.title, "summary": run.summary, "text": null,
                "annotations_count": 0, "annotations_url": format!("{url}/annotations"),
            },
            "check_suite": {"id": run.suite_id()},
            "app": self.app_of(&run.app),
            "pull_requests": [],
        })
    }

    pub fn check_run_event(self, action: &str, run: &CheckRun) -> Value {
        json!({"action": action, "check_run": self.check_run(run)})
    }

    fn app_of(self, bot: &Account) -> Value {
        if *bot == self.site.bot {
            return app(self.site);
        }
        let (id, slug) = (app_id(bot), bot.bare_login());
        let url = format!("{WEB}/apps/{slug}");
        let identity = json!({
            "id": id, "node_id": opaque_id(id), "slug": slug, "name": slug,
            "client_id": format!("Iv1.{id}"),
            "external_url": url, "html_url": url,
        });
        merged([app(self.site), identity])
    }
}
