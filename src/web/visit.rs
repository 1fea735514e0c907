//! One request to the dashboard: who asks, what they may see, and the form of the answer.

use std::sync::{Arc, OnceLock};

use aws_lc_rs::digest;
use axum::Json;
use axum::extract::FromRequestParts;
use axum::response::{Html, IntoResponse, Response};
use http::request::Parts;
use http::{HeaderMap, HeaderValue, StatusCode, Uri, header};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::cookies::SESSION;
use super::{Dashboard, Unavailable, tokens};
use crate::domain::RepoName;
use crate::store::Store;
use crate::store::board::{BoardRepo, Person};

pub struct Visit {
    pub(super) dashboard: Arc<Dashboard>,
    pub(super) viewer: Option<Person>,
    pub(super) now: Timestamp,
    pub(super) headers: HeaderMap,
    pub(super) uri: Uri,
    parameters: Vec<(String, String)>,
    /// What the page polls, and the answer that means nothing has changed.
    live: OnceLock<(String, String)>,
    /// Some repository that the page draws on is in shadow mode.
    has_shadow: OnceLock<bool>,
}

/// Why there is no answer, in words for the visitor.
pub struct Refusal {
    status: StatusCode,
    message: String,
    /// Where a sign-in that is tried again should end.
    retry: Option<String>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry: None }
    }

    /// Offers to sign in again, and then to go to `next`.
    pub fn with_retry(self, next: &str) -> Self {
        Self { retry: Some(next.to_owned()), ..self }
    }

    pub fn bad(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, message)
    }

    /// The same for what is hidden as for what is missing.
    pub fn not_found() -> Self {
        Self::new(StatusCode::NOT_FOUND, "There is nothing here, or it is private.")
    }
}

/// The cause goes to the log, not to the visitor.
impl<E: Into<anyhow::Error>> From<E> for Refusal {
    fn from(error: E) -> Self {
        tracing::error!(error = %error.into(), "cannot answer a request");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "The service cannot answer just now. Its log says why.",
        )
    }
}

impl FromRequestParts<Arc<Dashboard>> for Visit {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        dashboard: &Arc<Dashboard>,
    ) -> Result<Self, Response> {
        let query = parts.uri.query().unwrap_or_default();
        let mut visit = Self {
            dashboard: Arc::clone(dashboard),
            viewer: None,
            now: dashboard.engine.clock.now(),
            headers: parts.headers.clone(),
            uri: parts.uri.clone(),
            parameters: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            live: OnceLock::new(),
            has_shadow: OnceLock::new(),
        };
        visit.viewer = visit.identify().await.map_err(|refusal| visit.refuse(refusal))?;
        // Before `Path` can refuse it, in neither of our forms.
        match percent_decode_str(visit.uri.path()).decode_utf8() {
            Ok(_) => Ok(visit),
            Err(_) => Err(visit.refuse(Refusal::not_found())),
        }
    }
}

/// What was asked, and by whom.
impl Visit {
    pub(super) fn store(&self) -> &Store {
        &self.dashboard.engine.store
    }

    /// Turning sign-in off ends every session and every token.
    async fn identify(&self) -> Result<Option<Person>, Refusal> {
        let is_on = self.dashboard.oauth().is_some();
        if let Some(token) = tokens::presented(&self.headers).filter(|_| self.wants_json()) {
            let owner = self.store().token_owner(token, self.now).await?.filter(|_| is_on);
            // A script must not take the public repositories for all that there are.
            let problem = "This token has expired, has been revoked, or was never made.";
            return owner.map(Some).ok_or_else(|| Refusal::new(StatusCode::UNAUTHORIZED, problem));
        }
        match self.dashboard.cookies.read(&self.headers, SESSION).filter(|_| is_on) {
            Some(session) => Ok(self.store().session(&session, self.now).await?),
            None => Ok(None),
        }
    }

    /// An empty one counts as absent, since that is how a form sends an unset field.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let (_, value) = self.parameters.iter().find(|(key, _)| key == name)?;
        Some(value.trim()).filter(|value| !value.is_empty())
    }

    pub(super) fn number(&self, name: &str, default: u32, max: u32) -> Result<i64, Refusal> {
        let given = self.parameter(name).map_or(Some(default), |text| text.parse().ok());
        let given = given.filter(|number| (1..=max).contains(number)).map(i64::from);
        given.ok_or_else(|| Refusal::bad(format!("`{name}` is a number from 1 to {max}.")))
    }

    pub(super) fn wants_json(&self) -> bool {
        self.uri.path().starts_with("/api/")
    }

    pub(super) fn is_admin(&self) -> bool {
        self.viewer
            .as_ref()
            .is_some_and(|person| self.dashboard.options.admins.contains(&person.login))
    }

    /// Refuses a form that another site's page has sent.
    pub fn require_own_site(&self) -> Result<(), Refusal> {
        let text =
            |name: &str| self.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        // Browsers send the first only over HTTPS and to localhost.
        let is_own = match (text("sec-fetch-site"), text("origin")) {
            (Some(site), _) => site == "same-origin",
            (None, Some(origin)) => {
                let public = self.dashboard.options.public_url.as_ref();
                public.is_some_and(|url| url.origin().ascii_serialization() == origin)
                    || origin.split_once("://").map(|(_, host)| host) == text(header::HOST.as_str())
            }
            (None, None) => true,
        };
        is_own
            .then_some(())
            .ok_or_else(|| Refusal::new(StatusCode::FORBIDDEN, "Another site sent this form."))
    }
}

/// What may be seen. Pages get their repositories from here and nowhere else.
impl Visit {
    pub(super) async fn repos(&self, only: Option<&RepoName>) -> Result<Vec<BoardRepo>, Refusal> {
        let Dashboard { engine, access, .. } = &*self.dashboard;
        let served = self.store().board_repos(only).await?;
        let repos = access.readable(engine, self.viewer.as_ref(), served).await;
        if only.is_some() && repos.is_empty() && self.viewer.is_some() {
            // A hidden one has cost a request to GitHub, which shows in the time taken and in the
            // metrics. With every check made, a missing one has cost the same.
            access
                .readable(engine, self.viewer.as_ref(), self.store().board_repos(None).await?)
                .await;
        }
        if !self.wants_json() {
            self.has_shadow
                .get_or_init(|| repos.iter().any(|repo| engine.config_for(&repo.name).shadow));
        }
        let scope = only.map(|name| format!("?{}", query([("repo", name.as_str())])));
        // Taken before the page's data, so that a change in between is fetched again, not missed.
        self.live.get_or_init(|| {
            (format!("/api/v1/version{}", scope.unwrap_or_default()), self.version(&repos))
        });
        Ok(repos)
    }

    pub async fn repo(&self, name: &RepoName) -> Result<BoardRepo, Refusal> {
        self.repos(Some(name)).await?.into_iter().next().ok_or_else(Refusal::not_found)
    }

    /// Changes when anything in these repositories does, and with nothing else that is stored.
    pub(super) fn version(&self, repos: &[BoardRepo]) -> String {
        let mut hash = digest::Context::new(&digest::SHA256);
        hash.update(self.viewer.as_ref().map_or("", |person| person.login.as_str()).as_bytes());
        for BoardRepo { name, private, version, .. } in repos {
            hash.update(format!("\n{name} {private} {version}").as_bytes());
        }
        hex::encode(hash.finish())[..16].to_owned()
    }
}

/// Answering.
impl Visit {
    /// `data` as JSON under `/api/`, and elsewhere through the template.
    pub fn answer(&self, template: &str, data: Result<Value, Refusal>) -> Response {
        self.or_refuse(data.and_then(|data| Ok(self.render(template, data)?)))
    }

    pub fn or_refuse(&self, response: Result<Response, Refusal>) -> Response {
        response.unwrap_or_else(|refusal| self.refuse(refusal))
    }

    pub fn refuse(&self, Refusal { status, message, retry }: Refusal) -> Response {
        let mut data = json!({"status": status.as_u16(), "error": message});
        if !self.wants_json() {
            data["retry"] = json!(retry);
        }
        let mut response = match self.render("error.html", data) {
            Ok(response) => (status, response).into_response(),
            Err(error) => Unavailable(error).into_response(),
        };
        if status == StatusCode::UNAUTHORIZED {
            let scheme = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, scheme);
        }
        response
    }

    fn render(&self, template: &str, mut data: Value) -> anyhow::Result<Response> {
        if self.wants_json() {
            return Ok(Json(data).into_response());
        }
        let Dashboard { engine, options, root, assets, .. } = &*self.dashboard;
        let here = self.uri.path_and_query().map(|here| here.as_str());
        let live = self.live.get().filter(|_| data.get("error").is_none());
        data["site"] = json!({
            "root": root,
            "here": here.filter(|here| !["/auth/", "/tokens/"].iter().any(|it| here.starts_with(it))).unwrap_or("/"),
            "before_label": self.before_label(),
            "now": self.now,
            "assets": assets.version,
            "viewer": self.viewer.as_ref().map(|person| &person.login),
            "can_sign_in": self.dashboard.oauth().is_some(),
            "is_admin": self.is_admin(),
            "is_shadow": engine.pace().0.shadow || self.has_shadow.get() == Some(&true),
            "is_demo": options.playground.is_some(),
            "live": live.map(|(url, version)| json!({"url": url, "version": version})),
        });
        Ok(Html(engine.templates.page(template, &data)?).into_response())
    }

    /// What comes before `label=` in a label's link. On the list, it keeps the other filters.
    fn before_label(&self) -> String {
        let list = match self.uri.path() {
            "/" => self.link(&[("label", None), ("page", None)]),
            _ => format!("{}/", self.dashboard.root),
        };
        format!("{list}{}", if list.contains('?') { '&' } else { '?' })
    }

    /// The addresses of the pages before and after, where the parameter `name` counts them.
    pub(super) fn turns(
        &self,
        name: &str,
        page: i64,
        per_page: i64,
        total: i64,
    ) -> [Option<String>; 2] {
        let to = |page: i64| self.link(&[(name, (page > 1).then(|| page.to_string()).as_deref())]);
        let last = (total + per_page - 1) / per_page;
        [(page > 1).then(|| to((page - 1).min(last))), (page < last).then(|| to(page + 1))]
    }

    /// This page's address with some parameters replaced, or with `None` removed.
    pub(super) fn link(&self, changes: &[(&str, Option<&str>)]) -> String {
        let kept = self.parameters.iter().map(|(key, value)| (key.as_str(), value.as_str()));
        let kept = kept.filter(|(key, value)| {
            !value.is_empty() && changes.iter().all(|(name, _)| name != key)
        });
        let query =
            query(kept.chain(changes.iter().filter_map(|(name, value)| Some((*name, (*value)?)))));
        let mark = if query.is_empty() { "" } else { "?" };
        format!("{}{}{mark}{query}", self.dashboard.root, self.uri.path())
    }
}

fn query<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}
