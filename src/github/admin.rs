//! What an operator asks of GitHub: registering the App, how it is set up, and labels.

use std::collections::{BTreeMap, BTreeSet};

use http::Method;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::error::none_if;
use super::transport::{Request, Transport};
use super::{ApiUrl, App, Installation, Result};
use crate::domain::{InstallationId, Label, Number, RepoName};
use crate::rules::needs::{LabelSpec, Level};

/// What GitHub says of a new App, once only. It has no `Debug`, so that no log can show it.
#[derive(Serialize, Deserialize)]
pub struct Registration {
    pub id: u64,
    pub html_url: String,
    pub client_id: String,
    pub client_secret: String,
    pub webhook_secret: Option<String>,
    pub pem: String,
}

/// What an App asks for, or what an installation has granted.
#[derive(Deserialize)]
pub struct Granted {
    pub permissions: BTreeMap<String, Level>,
    pub events: BTreeSet<String>,
}

/// An enterprise has a slug, and neither a login nor a type.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Owner {
    login: Option<String>,
    slug: Option<String>,
    #[serde(rename = "type")]
    kind: String,
}

impl Owner {
    pub fn name(&self) -> &str {
        self.login.as_deref().or(self.slug.as_deref()).unwrap_or("an unnamed account")
    }

    pub fn is_person(&self) -> bool {
        self.kind == "User"
    }
}

#[derive(Deserialize)]
pub struct Profile {
    pub id: u64,
    pub slug: String,
    pub html_url: String,
    pub owner: Option<Owner>,
    #[serde(flatten)]
    pub granted: Granted,
}

#[derive(Deserialize)]
pub struct Installed {
    pub id: InstallationId,
    pub account: Option<Owner>,
    /// Its settings page.
    pub html_url: String,
    pub suspended_at: Option<Timestamp>,
    #[serde(flatten)]
    pub granted: Granted,
}

impl Installed {
    pub fn owner(&self) -> Owner {
        self.account.clone().unwrap_or_default()
    }
}

#[derive(Deserialize)]
pub struct Delivered {
    pub guid: String,
    pub event: String,
    pub delivered_at: Timestamp,
    pub status: String,
    /// 0 if there was no answer.
    pub status_code: u16,
}

#[derive(Deserialize)]
pub struct RepoLabel {
    pub name: Label,
    pub color: String,
    pub description: Option<String>,
}

impl From<&LabelSpec> for RepoLabel {
    fn from(LabelSpec { name, color, description }: &LabelSpec) -> Self {
        Self {
            name: name.clone(),
            color: color.to_string(),
            description: Some(description.clone()),
        }
    }
}

impl RepoLabel {
    pub fn text(&self) -> &str {
        self.description.as_deref().unwrap_or_default()
    }
}

/// Ends the manifest flow. The code is the only credential, and works once.
pub async fn register(api: &ApiUrl, code: &str) -> anyhow::Result<Registration> {
    let transport = Transport::new(api)?;
    let path = format!("/app-manifests/{}/conversions", escaped(code));
    let name = "POST /app-manifests/CODE/conversions".to_owned();
    let request = Request { name, ..Request::rest(api, Method::POST, &path, None) };
    Ok(transport.send_as(&request, None).await?.into_success()?.json()?)
}

fn escaped(segment: &str) -> String {
    utf8_percent_encode(segment, NON_ALPHANUMERIC).to_string()
}

impl App {
    pub async fn profile(&self) -> Result<Profile> {
        self.call(Method::GET, "/app").await?.json()
    }

    pub async fn installed(&self) -> Result<Vec<Installed>> {
        self.list("/app/installations", |_| true).await
    }

    /// None if the App has no webhook.
    pub async fn hook_url(&self) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Hook {
            url: Option<String>,
        }
        let answer = none_if(self.call(Method::GET, "/app/hook/config").await, &[404])?;
        let hook = answer.map(|answer| answer.json::<Hook>()).transpose()?;
        Ok(hook.and_then(|hook| hook.url).filter(|url| !url.is_empty()))
    }

    /// One page of them, newest first.
    pub async fn latest_deliveries(&self) -> Result<Vec<Delivered>> {
        self.list("/app/hook/deliveries", |_| false).await
    }
}

impl Installation {
    pub async fn described_labels(&self, repo: &RepoName) -> Result<Vec<RepoLabel>> {
        let pages = self.pages::<Vec<RepoLabel>>(&format!("/repos/{repo}/labels")).await?;
        Ok(pages.into_iter().flatten().collect())
    }

    pub async fn create_label(&self, repo: &RepoName, label: &RepoLabel) -> Result<()> {
        let body = json!({"name": label.name, "color": label.color, "description": label.text()});
        self.write(Method::POST, &format!("/repos/{repo}/labels"), Some(body)).await
    }

    /// Its name stays as it is spelt.
    pub async fn describe_label(&self, repo: &RepoName, label: &RepoLabel) -> Result<()> {
        let body = json!({"color": label.color, "description": label.text()});
        self.write(Method::PATCH, &label_path(repo, &label.name), Some(body)).await
    }

    pub async fn rename_label(&self, repo: &RepoName, from: &Label, to: &RepoLabel) -> Result<()> {
        let body = json!({"new_name": to.name, "color": to.color, "description": to.text()});
        self.write(Method::PATCH, &label_path(repo, from), Some(body)).await
    }

    /// It comes off every thread.
    pub async fn delete_label(&self, repo: &RepoName, name: &Label) -> Result<()> {
        self.write(Method::DELETE, &label_path(repo, name), None).await
    }

    pub async fn put_label_on(&self, repo: &RepoName, thread: Number, name: &Label) -> Result<()> {
        let path = format!("/repos/{repo}/issues/{thread}/labels");
        self.write(Method::POST, &path, Some(json!({"labels": [name]}))).await
    }

    async fn write(&self, method: Method, path: &str, body: Option<Value>) -> Result<()> {
        let request = Request::rest(&self.connection.api, method, path, body);
        self.send(&request, None).await.map(drop)
    }
}

fn label_path(repo: &RepoName, name: &Label) -> String {
    format!("/repos/{repo}/labels/{}", escaped(name.as_str()))
}
