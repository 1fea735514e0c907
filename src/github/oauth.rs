//! What the dashboard asks of GitHub: who a visitor is, and what they may read.

use anyhow::{Context, anyhow, bail};
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use http::{Method, header};
use http_body_util::{BodyExt, Limited};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::json;

use super::error::none_if;
use super::route::Route;
use super::transport::{Request, Transport, USER_AGENT};
use super::{ApiUrl, Installation, READ_TIMEOUT, Result};
use crate::domain::{Login, RepoName, UserId};

const MAX_ANSWER_BYTES: usize = 64 << 10;

/// The App's web flow. It yields an identity; the visitor's token is used once and dropped.
pub struct OAuth {
    /// Where the browser is sent to sign in.
    pub authorize_url: String,
    client_id: String,
    client_secret: SecretString,
    api: ApiUrl,
    transport: Transport,
    /// For the web host, which takes no bearer and answers in JSON only if asked for plain JSON.
    web: Route,
}

/// One sign-in. Its two secrets stay in the visitor's browser until GitHub sends them back.
pub struct Attempt<'a> {
    pub redirect_uri: &'a str,
    pub state: &'a str,
    /// For PKCE, which makes a code useless in any other browser.
    pub verifier: &'a str,
}

#[derive(Deserialize)]
pub struct Account {
    pub id: UserId,
    pub login: Login,
}

/// The site that people use, which is `HOST` for both `api.HOST` and `HOST/api/v3`.
pub fn web_root(api: &ApiUrl) -> String {
    let root = api.rest("");
    root.strip_suffix("/api/v3").map_or_else(|| root.replacen("://api.", "://", 1), String::from)
}

impl OAuth {
    pub fn new(
        api: ApiUrl,
        client_id: String,
        client_secret: SecretString,
    ) -> anyhow::Result<Self> {
        let root = web_root(&api);
        let web = Route::to(&root)?;
        let authorize_url = format!("{root}/login/oauth/authorize");
        Ok(Self {
            authorize_url,
            client_id,
            client_secret,
            transport: Transport::new(&api)?,
            api,
            web,
        })
    }

    pub fn start(&self, attempt: &Attempt) -> String {
        let challenge = URL_SAFE_NO_PAD.encode(digest(&SHA256, attempt.verifier.as_bytes()));
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([
                ("client_id", self.client_id.as_str()),
                ("redirect_uri", attempt.redirect_uri),
                ("state", attempt.state),
                ("code_challenge", &challenge),
                ("code_challenge_method", "S256"),
            ])
            .finish();
        format!("{}?{query}", self.authorize_url)
    }

    /// Who was given this code.
    pub async fn identify(&self, code: &str, attempt: &Attempt<'_>) -> anyhow::Result<Account> {
        let token = self.exchange(code, attempt).await;
        let token = token.map_err(|error| anyhow!(self.web.explain(&error)))?;
        let request = Request::rest(&self.api, Method::GET, "/user", None);
        Ok(self.transport.send(&request, &token).await?.into_success()?.json()?)
    }

    async fn exchange(&self, code: &str, attempt: &Attempt<'_>) -> anyhow::Result<SecretString> {
        #[derive(Deserialize)]
        struct Answer {
            access_token: Option<String>,
            error: Option<String>,
        }
        let body = json!({
            "client_id": self.client_id,
            "client_secret": self.client_secret.expose_secret(),
            "code": code,
            "redirect_uri": attempt.redirect_uri,
            "code_verifier": attempt.verifier,
        });
        let post = self
            .web
            .client
            .post(format!("{}/login/oauth/access_token", web_root(&self.api)))
            .header(header::ACCEPT, "application/json")
            .header(header::USER_AGENT, USER_AGENT)
            .timeout(READ_TIMEOUT)
            .json(&body);
        let (head, body) = http::Response::from(post.send().await?).into_parts();
        if !head.status.is_success() {
            bail!("GitHub answered {} to the code", head.status);
        }
        let body = Limited::new(body, MAX_ANSWER_BYTES).collect().await;
        let answer: Answer =
            serde_json::from_slice(&body.map_err(anyhow::Error::from_boxed)?.to_bytes())?;
        // A refusal comes as 200 too.
        let refusal = || format!("GitHub refused the code: {}", answer.error.unwrap_or_default());
        answer.access_token.map(SecretString::from).with_context(refusal)
    }
}

impl Installation {
    /// Whether this very account may read the repository, not whoever holds its login now.
    pub async fn can_read(&self, repo: &RepoName, login: &Login, id: UserId) -> Result<bool> {
        #[derive(Deserialize)]
        struct Access {
            permission: String,
            user: Option<Account>,
        }
        if !login.is_account() {
            return Ok(false);
        }
        let answer = self.get(&format!("/repos/{repo}/collaborators/{login}/permission")).await;
        let Some(answer) = none_if(answer, &[404])? else { return Ok(false) };
        let Access { permission, user } = answer.json()?;
        let reads = ["admin", "write", "read"].contains(&permission.as_str());
        Ok(reads && user.is_some_and(|user| user.id == id))
    }
}

#[cfg(test)]
mod tests {
    use super::web_root;

    #[test]
    fn the_web_host_follows_from_the_api_url() {
        let root = |api: &str| web_root(&api.parse().unwrap());
        assert_eq!(root("https://api.github.com"), "https://github.com");
        assert_eq!(root("https://api.acme.ghe.com"), "https://acme.ghe.com");
        assert_eq!(root("https://api.git.example/api/v3/"), "https://api.git.example");
    }
}
