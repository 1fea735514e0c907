//! Calls that only `doctor --sandbox` makes, to set a trial up or to look behind our own types.

use http::Method;
use secrecy::SecretString;
use serde_json::{Value, json};

use super::graphql::Query;
use super::transport::{Request, Response};
use super::{Installation, Result, Writer};
use crate::domain::{Number, Repository};

fn json_or_null(response: &Response) -> Result<Value> {
    if response.body.is_empty() { Ok(Value::Null) } else { response.json() }
}

impl Writer<'_> {
    /// `path` is below the repository.
    pub async fn write(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value> {
        json_or_null(&self.send(method, path, body).await?)
    }
}

impl Installation {
    /// Of a list, only the first page.
    pub async fn read(&self, path: &str) -> Result<Value> {
        json_or_null(&self.get(path).await?)
    }

    /// Fields of a pull request that the bot avoids, or corrects as it reads them.
    pub async fn raw_pull(&self, repo: &Repository, number: Number) -> Result<Value> {
        let query = Query::new("RawPull", &[include_str!("queries/raw_pull.graphql")], repo);
        let data = self.query(query.with("number", number)).await?;
        data.field(data.repo(), "pullRequest")
    }

    /// A client for this repository that may only read, and only under these permissions.
    pub async fn read_only(&self, repo: &Repository, permissions: &[&str]) -> anyhow::Result<Self> {
        let permissions = Value::from_iter(permissions.iter().map(|name| (*name, "read")));
        let body = json!({"repository_ids": [repo.id], "permissions": permissions});
        let (api, installation) = (&self.connection.api, repo.installation);
        let path = format!("/app/installations/{installation}/access_tokens");
        let request = Request::rest(api, Method::POST, &path, Some(body));
        let issued: Value = self.connection.send_as_app(&request, &self.throttle).await?.json()?;
        Self::with_token(api.clone(), SecretString::from(issued["token"].as_str().unwrap_or("")))
    }
}
