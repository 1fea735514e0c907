//! The App as it is proposed to GitHub.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use url::{Host, Url};

use crate::domain::Login;
use crate::github::ApiUrl;
use crate::github::oauth::web_root;
use crate::rules::needs::Access;

pub const LONGEST_NAME: usize = 34;

pub struct Manifest {
    pub api: ApiUrl,
    /// Without one, the App belongs to whoever is at the browser.
    pub org: Option<Login>,
    pub name: Option<String>,
    pub public_url: Url,
    /// Whether accounts other than its owner may install it.
    pub is_public: bool,
    pub access: Access,
}

/// `path` below the service's root, which may itself have a path.
pub fn below(public_url: &Url, path: &str) -> String {
    let origin = public_url.origin().ascii_serialization();
    format!("{origin}{}{path}", public_url.path().trim_end_matches('/'))
}

impl Manifest {
    /// Refuses here, with a reason, what would fail in the browser or never work.
    pub fn check(&self) -> Result<()> {
        if self.access.events.is_empty() {
            bail!("the config enables no plugin anywhere, so the App would have nothing to do");
        }
        if self.public_url.path().trim_end_matches('/').ends_with("/hook") {
            bail!("--public-url is the service's root; leave out /hook");
        }
        if web_root(&self.api) == "https://github.com" && is_local(&self.public_url) {
            bail!(
                "github.com cannot send webhooks to {}; give --public-url the address of a proxy \
                 or tunnel that leads here",
                self.public_url
            );
        }
        Ok(())
    }

    /// Where the browser posts it.
    pub fn form_url(&self, state: &str) -> String {
        let owner = self.org.as_ref().map(|org| format!("/organizations/{org}"));
        let owner = owner.unwrap_or_default();
        format!("{}{owner}/settings/apps/new?state={state}", web_root(&self.api))
    }

    pub fn to_json(&self, redirect_url: &str) -> Value {
        let permissions = self.access.permissions.iter().map(|(name, it)| (name, it.level));
        let mut manifest = json!({
            "description": "Pull-request chat-ops: /lgtm, /approve and OWNERS files",
            "url": self.public_url.as_str(),
            "hook_attributes": {"url": below(&self.public_url, "/hook"), "active": true},
            "callback_urls": [below(&self.public_url, "/auth/callback")],
            "redirect_url": redirect_url,
            "public": self.is_public,
            "default_permissions": BTreeMap::from_iter(permissions),
            "default_events": self.access.events,
        });
        // A name is unique on its GitHub, so there is no use in proposing plain "Bowsprit".
        let after_org = self.org.as_ref().map(|org| format!("bowsprit-{org}"));
        if let Some(name) = self.name.clone().or(after_org.filter(|it| it.len() <= LONGEST_NAME)) {
            manifest["name"] = name.into();
        }
        manifest
    }
}

fn is_local(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(ip)) => ip.is_loopback() || ip.is_private() || ip.is_unspecified(),
        Some(Host::Ipv6(ip)) => ip.is_loopback() || ip.is_unique_local() || ip.is_unspecified(),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    fn manifest(api: &str, org: Option<&str>, public_url: &str) -> Manifest {
        Manifest {
            api: api.parse().unwrap(),
            org: org.map(Login::new),
            name: None,
            public_url: public_url.parse().unwrap(),
            is_public: false,
            access: Access::anywhere(&Config::default()),
        }
    }

    #[test]
    fn each_kind_of_owner_has_its_form() {
        let form = |api, org| manifest(api, org, "https://bot.example").form_url("s");
        assert_eq!(
            form("https://api.github.com", None),
            "https://github.com/settings/apps/new?state=s"
        );
        assert_eq!(
            form("https://git.example/api/v3", Some("acme")),
            "https://git.example/organizations/acme/settings/apps/new?state=s"
        );
    }

    #[test]
    fn addresses_keep_the_path_of_the_public_url() {
        let json =
            manifest("https://git.example/api/v3", None, "https://x.example/bot/").to_json("");
        assert_eq!(json["hook_attributes"]["url"], "https://x.example/bot/hook");
        assert_eq!(json["callback_urls"][0], "https://x.example/bot/auth/callback");
    }

    #[test]
    fn only_an_enterprise_server_may_be_given_a_local_address() {
        let local = "http://localhost:8888";
        let refusal = manifest("https://api.github.com", None, local).check().unwrap_err();
        assert!(refusal.to_string().contains("cannot send webhooks"));
        manifest("https://git.example/api/v3", None, local).check().unwrap();
    }
}
