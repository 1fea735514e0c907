//! Registering the App from a manifest. It keeps its id, slug and key, being the only App here.

use std::collections::{BTreeMap, BTreeSet};

use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::redirect;
use crate::domain::Login;
use crate::sim::http::{Answer, Reply, Request};
use crate::sim::world::{App, AppAccess, Site};
use crate::sim::{AppKey, payload};

const CODE_LIFE: SignedDuration = SignedDuration::from_hours(1);
const LONGEST_NAME: usize = 34;

#[derive(Deserialize)]
struct Manifest {
    name: Option<String>,
    url: String,
    redirect_url: String,
    hook_attributes: Option<Hook>,
    #[serde(default)]
    public: bool,
    #[serde(default)]
    callback_urls: Vec<String>,
    #[serde(default)]
    default_permissions: BTreeMap<String, String>,
    #[serde(default)]
    default_events: BTreeSet<String>,
}

#[derive(Deserialize)]
struct Hook {
    url: String,
}

pub fn submit(site: &mut Site, owner: Option<Login>, request: &Request) -> Answer {
    let refuse =
        |why: String| Reply::error(422, &format!("Invalid GitHub App configuration: {why}"));
    let text = request.form().remove("manifest").unwrap_or_default();
    let manifest: Manifest = serde_json::from_str(&text).map_err(|it| refuse(it.to_string()))?;
    let back = web_url(&manifest.redirect_url).map_err(refuse)?;
    let (app, now) = (manifest.into_app(owner).map_err(refuse)?, site.now());
    let code = site.browser.manifests.issue(app, now, CODE_LIFE);
    Ok(redirect(back, ("code", &code), request))
}

/// Part of the REST API, but takes no credentials: the code is one.
pub fn convert(site: &mut Site, key: &AppKey, code: &str) -> Answer {
    let now = site.now();
    let app = site.browser.manifests.redeem(code, now).ok_or_else(Reply::not_found)?;
    site.app = App { client_secret: site.app.client_secret.clone(), ..app };
    site.accept_app_access();
    let secrets = json!({
        "client_secret": site.app.client_secret,
        "webhook_secret": (!site.app.hook_url.is_empty()).then_some(&site.hooks.secret),
        "pem": key.private_pem(),
    });
    Ok(Reply::json(201, payload::merged([payload::app(site), secrets])))
}

impl Manifest {
    fn into_app(self, owner: Option<Login>) -> Result<App, String> {
        let hook_url = self.hook_attributes.map(|hook| hook.url);
        for url in self.callback_urls.iter().chain(&hook_url).chain([&self.url]) {
            web_url(url)?;
        }
        let mut access =
            AppAccess { permissions: self.default_permissions, events: self.default_events };
        access.permissions.insert("metadata".to_owned(), "read".to_owned());
        let is_level = |level: &str| matches!(level, "read" | "write" | "admin");
        if let Some((name, level)) = access.permissions.iter().find(|(_, it)| !is_level(it)) {
            return Err(format!("`{level}` is not a level of the permission {name}"));
        }
        if let Some(event) = access.events.iter().find(|event| !access.supports(event)) {
            return Err(format!("Default events are not supported by permissions: {event}"));
        }
        if hook_url.is_none() && !access.events.is_empty() {
            return Err("Hook url cannot be blank".to_owned());
        }
        let default = App::new();
        let name = self.name.unwrap_or(default.name);
        if name.chars().count() > LONGEST_NAME {
            return Err(format!("Name cannot be longer than {LONGEST_NAME} characters"));
        }
        let (hook_url, callback_urls) = (hook_url.unwrap_or_default(), self.callback_urls);
        let private_to = owner.filter(|_| !self.public);
        Ok(App { name, access, hook_url, callback_urls, private_to, ..default })
    }
}

fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| format!("`{text}` must be a valid URL"))
}
