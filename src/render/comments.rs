//! The notifier and replies.

use anyhow::Result;
use serde_json::{Value, json};

use super::Templates;
use crate::config::RepoConfig;
use crate::domain::{
    Addressee, Approval, Approver, Broken, CodeOwnersLine, CommentKey, IssueRule, Label, Login,
    MergeNeeds, Message, OwnersGroup, Remark, RepoName,
};

/// GitHub's limit is 65,536 characters. This leaves room for the marker.
const MAX_BODY_CHARS: usize = 65_000;

impl Templates {
    pub fn message(&self, message: &Message) -> Result<String> {
        let name = format!("messages/{}.md", message.template);
        Ok(self.render(&name, &Value::Object(message.variables.clone()))?.trim().to_owned())
    }

    pub fn comment(
        &self,
        key: &CommentKey,
        message: &Message,
        help: Option<&str>,
    ) -> Result<String> {
        fit(0, key, |_| self.with_footer(&self.message(message)?, help))
    }

    /// Where the commands of a repository are listed. Without a public address we have no page.
    pub fn help_link(&self, repo: &RepoName, config: &RepoConfig) -> Option<String> {
        let root = self.public_url.as_ref().map(|root| root.trim_end_matches('/'));
        let own = root.map(|root| format!("{root}/command-help?repo={repo}"));
        config.approve.command_help_link.clone().filter(|link| !link.is_empty()).or(own)
    }

    fn with_footer(&self, body: &str, help: Option<&str>) -> Result<String> {
        let footer = self.render("footer.md", &json!({"command_help_link": help}))?;
        Ok(format!("{}\n\n{footer}", body.trim_end()))
    }

    /// `thread` is `org/repo/number`.
    pub fn notifier(&self, approval: &Approval, thread: &str) -> Result<String> {
        let longest = [
            approval.groups.len(),
            approval.approvers.len(),
            approval.broken.len(),
            approval.suggested.len(),
        ];
        let render =
            |limit| self.render("notifier.md", &self.notifier_variables(approval, thread, limit));
        fit(longest.into_iter().max().unwrap_or(0), &CommentKey::notifier(), render)
    }

    pub fn reply(&self, to: &Addressee, remarks: &[Remark], help: Option<&str>) -> Result<String> {
        let rendered = |remark: &Remark| {
            Ok(json!({"command": remark.command, "text": self.message(&remark.message)?}))
        };
        let remarks: Vec<Value> = remarks.iter().map(rendered).collect::<Result<_>>()?;
        let login = to.actor.is_person().then_some(&to.actor.login);
        fit(remarks.len(), &to.key, |limit| {
            let variables = reply_variables(login, &to.url, &remarks, limit);
            self.with_footer(&self.render("reply.md", &variables)?, help)
        })
    }

    /// No list is longer than `limit`. What still needs approval is the last to go.
    fn notifier_variables(&self, approval: &Approval, thread: &str, limit: usize) -> Value {
        let mut shown = approval.clone();
        if shown.groups.len() > limit {
            shown.groups.sort_by_key(|group| group.covered);
        }
        shown.groups.truncate(limit);
        shown.approvers.truncate(limit);
        shown.broken.truncate(limit);
        shown.suggested.truncate(limit);
        let suggested: Vec<_> =
            shown.suggested.iter().map(|login| login.as_str().to_ascii_lowercase()).collect();
        let web_url = approval.groups.first().and_then(|group| url::Url::parse(&group.url).ok());
        let mut variables = json!(shown);
        variables["more_groups"] = json!(approval.groups.len() - shown.groups.len());
        variables["more_approvers"] = json!(approval.approvers.len() - shown.approvers.len());
        let idle =
            shown.approvers.iter().filter(|it| it.covers_nothing && !shown.groups.is_empty());
        variables["idle_approvers"] = json!(Vec::from_iter(idle));
        variables["lacks_file"] = json!(approval.groups.iter().any(|group| group.lacks_file));
        variables["meta"] = json!(json!({"approvers": suggested}).to_string());
        variables["github_url"] = json!(web_url.map(|url| url.origin().ascii_serialization()));
        variables["dashboard_url"] = json!(
            self.public_url
                .as_ref()
                .map(|root| format!("{}/pr/{thread}", root.trim_end_matches('/')))
        );
        variables
    }

    /// Variables that reach every branch of a sound template.
    pub(super) fn comment_samples(&self) -> Vec<(&'static str, Value)> {
        let login = Login::new("ada");
        let url = "https://github.example/acme/widgets".to_owned();
        let group = |covered| OwnersGroup {
            file: "OWNERS".to_owned(),
            url: url.clone(),
            covered,
            covered_by: vec![login.clone()],
            paths: 2,
            paths_left: usize::from(!covered),
            examples_left: vec!["main.go".to_owned()],
            unowned: !covered,
            lapsed: vec![login.clone()],
            code_owners: Some(Into::into(CodeOwnersLine {
                file: "CODEOWNERS".to_owned(),
                number: Some(1),
                pattern: Some("*".to_owned()),
                owners: vec![login.clone()],
                unresolved: vec!["@ben".to_owned()],
            })),
            open_to_all: false,
            only_author: !covered,
            lacks_file: !covered,
        };
        let approval = |approved: bool| Approval {
            approved,
            overridden_by: approved.then(|| login.clone()),
            approvers: vec![Approver {
                login: login.clone(),
                url: url.clone(),
                covers_nothing: true,
                is_author: approved,
            }],
            groups: vec![group(true), group(false)],
            suggested: vec![login.clone()],
            broken: vec![Broken {
                file: "OWNERS".to_owned(),
                line: Some(1),
                cause: "a cause".to_owned(),
            }],
            changed_paths: 4,
            issue: if approved { IssueRule::Waived } else { IssueRule::Missing },
            command_help_link: Some(url.clone()),
            pr_process_link: Some(url.clone()),
            objectors: vec![login.clone()],
            needs: MergeNeeds {
                lgtms: 1 + usize::from(approved),
                review_gives_lgtm: approved,
                review_approves: approved,
                approval: true,
                labels: vec![vec![Label::new("tested")]],
                checks: true,
                bot_merges: approved,
            },
        };
        let remarks = [
            json!({"command": "/lgtm", "text": "A remark."}),
            json!({"command": null, "text": "Another."}),
        ];
        vec![
            ("notifier.md", self.notifier_variables(&approval(true), "acme/widgets/1", 1)),
            ("notifier.md", self.notifier_variables(&approval(false), "acme/widgets/1", 2)),
            ("footer.md", json!({"command_help_link": url})),
            ("footer.md", json!({"command_help_link": null})),
            ("reply.md", reply_variables(Some(&login), &url, &remarks, 1)),
            ("reply.md", reply_variables(None, &url, &remarks, 2)),
        ]
    }
}

fn reply_variables(login: Option<&Login>, url: &str, remarks: &[Value], limit: usize) -> Value {
    let shown = &remarks[..limit.min(remarks.len())];
    json!({"login": login, "url": url, "remarks": shown, "more_remarks": remarks.len() - shown.len()})
}

/// Renders with ever shorter lists until the comment fits, and adds its marker.
fn fit(
    longest_list: usize,
    key: &CommentKey,
    render: impl Fn(usize) -> Result<String>,
) -> Result<String> {
    let mut limit = longest_list;
    let mut body = render(limit)?;
    while body.chars().count() > MAX_BODY_CHARS && limit > 0 {
        limit = limit * 3 / 4;
        body = render(limit)?;
    }
    let body: String = body.trim().chars().take(MAX_BODY_CHARS).collect();
    Ok(format!("{body}\n{}", key.marker()))
}
