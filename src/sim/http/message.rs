//! Requests and replies, as the endpoints see them.

use std::collections::HashMap;

use axum::body::{Body, Bytes};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::Response;
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::sim::graphql;

const ENTERPRISE_PREFIX: &str = "/api/v3";
const WEB_SECTIONS: [&str; 3] = ["/login/", "/settings/", "/organizations/"];
const SECRETS: [&str; 4] = ["token", "pem", "client_secret", "webhook_secret"];
const DOCUMENTATION: &str = "https://docs.github.com/rest";

/// `Err` is a refusal, so that `?` can return it early.
pub type Answer = Result<Reply, Reply>;

pub struct Request {
    pub method: Method,
    /// What comes before `path`: the server's address and any Enterprise Server prefix.
    pub root: String,
    /// Still percent-encoded.
    pub path: String,
    pub query: Vec<(String, String)>,
    pub is_graphql: bool,
    /// The fields of a GraphQL mutation, each of which is a write.
    mutations: u64,
    pub(super) headers: HeaderMap,
    pub(super) body: Bytes,
}

pub struct Reply {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    /// A string is sent as it is.
    pub body: Option<Value>,
}

impl Request {
    pub fn new(server_url: &str, head: Parts, body: Bytes) -> Self {
        let full = head.uri.path();
        let is_graphql = head.method == Method::POST && matches!(full, "/graphql" | "/api/graphql");
        let (prefix, path) = match full.strip_prefix(ENTERPRISE_PREFIX) {
            Some(path) if path.starts_with('/') => (ENTERPRISE_PREFIX, path),
            _ if is_graphql && full != "/graphql" => (ENTERPRISE_PREFIX, "/graphql"),
            _ => ("", full),
        };
        let query = form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes());
        Self {
            root: format!("{server_url}{prefix}"),
            path: path.to_owned(),
            query: query.into_owned().collect(),
            is_graphql,
            mutations: if is_graphql { graphql::count_mutations(&body) } else { 0 },
            method: head.method,
            headers: head.headers,
            body,
        }
    }

    pub fn is_for_enterprise_server(&self) -> bool {
        self.root.ends_with(ENTERPRISE_PREFIX)
    }

    pub fn segments(&self) -> Vec<String> {
        let decode = |segment| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        self.path.split('/').skip(1).map(decode).collect()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn credential(&self, scheme: &str) -> Option<&str> {
        let (given, credential) = self.header("authorization")?.split_once(' ')?;
        given.eq_ignore_ascii_case(scheme).then_some(credential)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.query.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T, Reply> {
        serde_json::from_slice(&self.body).map_err(|error| match error.is_data() {
            true => Reply::error(422, &format!("Invalid request.\n\n{error}")),
            false => Reply::error(400, "Problems parsing JSON"),
        })
    }

    /// For an endpoint whose body is optional.
    pub fn json_or_default<T: DeserializeOwned + Default>(&self) -> Result<T, Reply> {
        if self.body.is_empty() { Ok(T::default()) } else { self.json() }
    }

    pub fn form(&self) -> HashMap<String, String> {
        form_urlencoded::parse(&self.body).into_owned().collect()
    }

    /// From the query, and from the body in the format that its content type names.
    pub fn fields(&self) -> HashMap<String, String> {
        let mut fields = match self.header("content-type") {
            Some(kind) if kind.starts_with("application/json") => self.json().unwrap_or_default(),
            _ => self.form(),
        };
        fields.extend(self.query.iter().cloned());
        fields
    }

    /// Enterprise Server serves these outside its API's prefix.
    pub fn is_for_web(&self) -> bool {
        !self.root.ends_with(ENTERPRISE_PREFIX)
            && WEB_SECTIONS.iter().any(|section| self.path.starts_with(section))
    }

    pub fn manifest_code(&self) -> Option<&str> {
        let code = self.path.strip_prefix("/app-manifests/")?.strip_suffix("/conversions");
        code.filter(|_| self.method == Method::POST)
    }

    /// Whether it takes a JWT instead of an installation token.
    pub fn is_for_app(&self) -> bool {
        self.path == "/app" || self.path.starts_with("/app/")
    }

    pub fn is_token_exchange(&self) -> bool {
        (self.is_for_app() && self.path.ends_with("/access_tokens"))
            || self.is_for_web()
            || self.manifest_code().is_some()
    }

    pub fn is_for_sink(&self) -> bool {
        self.path.starts_with("/_sink/")
            && (self.method == Method::POST || self.path.contains(super::cluster::API))
    }

    pub fn writes(&self) -> u64 {
        match self.is_graphql {
            true => self.mutations,
            false => u64::from(!(self.method.is_safe() || self.is_token_exchange())),
        }
    }

    pub fn is_write(&self) -> bool {
        self.writes() > 0
    }

    /// This request's address, with one parameter replaced.
    pub fn url_with(&self, name: &str, value: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(self.query.iter().filter(|(key, _)| key != name));
        format!("{}{}?{}", self.root, self.path, query.append_pair(name, value).finish())
    }

    /// The exchange as it is recorded, without credentials.
    pub fn transcript(&self, reply: &Reply) -> Value {
        let body = (!self.body.is_empty()).then(|| {
            let unparsed = |_| String::from_utf8_lossy(&self.body).into();
            self.json::<Value>().unwrap_or_else(unparsed)
        });
        let mut response = reply.body.clone().unwrap_or_default();
        for name in SECRETS {
            if let Some(secret) = response.get_mut(name).filter(|it| it.is_string()) {
                *secret = "redacted".into();
            }
        }
        json!({
            "kind": if self.is_graphql { "graphql" } else { "rest" },
            "method": self.method.as_str(),
            "path": self.path,
            "query": self.query,
            "body": body,
            "status": reply.status,
            "response": response,
        })
    }
}

impl Reply {
    pub fn json(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body: Some(body) }
    }

    /// The fields of an object, form-encoded.
    pub fn form(fields: &Value) -> Self {
        let mut form = form_urlencoded::Serializer::new(String::new());
        for (name, value) in fields.as_object().into_iter().flatten() {
            form.append_pair(
                name,
                &value.as_str().map_or_else(|| value.to_string(), str::to_owned),
            );
        }
        Self::json(200, form.finish().into())
            .with("content-type", "application/x-www-form-urlencoded")
    }

    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: None }
    }

    pub fn error(status: u16, message: &str) -> Self {
        let code = status.to_string();
        let body = json!({"message": message, "documentation_url": DOCUMENTATION, "status": code});
        Self::json(status, body)
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn invalid(resource: &str, field: &str, message: &str) -> Self {
        Self::unprocessable(
            json!({"resource": resource, "code": "invalid", "field": field, "message": message}),
        )
    }

    /// The reason is in `errors`, not in `message`.
    pub fn unprocessable(error: Value) -> Self {
        let mut reply = Self::error(422, "Validation Failed");
        if let Some(body) = &mut reply.body {
            body["errors"] = json!([error]);
        }
        reply
    }

    /// The first value given for a header is the one sent.
    pub fn with(mut self, header: &'static str, value: impl ToString) -> Self {
        if self.headers.iter().all(|(name, _)| *name != header) {
            self.headers.push((header, value.to_string()));
        }
        self
    }

    pub fn into_response(self, now: Timestamp) -> Response {
        let mut reply = self.with("date", now.strftime("%a, %d %b %Y %H:%M:%S GMT"));
        let mut response = Response::new(Body::empty());
        if let Some(body) = reply.body.take() {
            *response.body_mut() = match body {
                Value::String(text) => text.into(),
                json => serde_json::to_vec(&json).unwrap_or_default().into(),
            };
            reply = reply.with("content-type", "application/json; charset=utf-8");
        }
        let status = StatusCode::from_u16(reply.status);
        *response.status_mut() = status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        for (name, value) in reply.headers {
            if let Ok(value) = HeaderValue::try_from(value) {
                response.headers_mut().insert(name, value);
            }
        }
        response
    }
}
