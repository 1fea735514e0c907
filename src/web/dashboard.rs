//! What every page shares.

use std::sync::Arc;

use serde_json::Value;
use url::Url;

use super::access::Access;
use super::assets::Assets;
use super::cookies::Cookies;
use crate::domain::{Login, Number, RepoName};
use crate::engine::Engine;
use crate::github::oauth::OAuth;

/// Gives the variables of the demo's comment box on a pull request's page.
pub type Playground = Box<dyn Fn(&RepoName, Number) -> Value + Send + Sync>;

#[derive(Default)]
pub struct Options {
    pub public_url: Option<Url>,
    /// Without it, or without a public URL to come back to, everybody is anonymous.
    pub oauth: Option<OAuth>,
    pub admins: Vec<Login>,
    pub playground: Option<Playground>,
}

pub struct Dashboard {
    pub(super) engine: Arc<Engine>,
    pub(super) options: Options,
    /// The path of the public URL, which a proxy strips. It has no `/` at its end.
    pub(super) root: String,
    pub(super) access: Access,
    pub(super) assets: Assets,
    pub(super) cookies: Cookies,
}

impl Dashboard {
    pub fn new(engine: Arc<Engine>, options: Options) -> anyhow::Result<Arc<Self>> {
        let url = options.public_url.as_ref();
        Ok(Arc::new(Self {
            root: url.map(|url| url.path().trim_end_matches('/').to_owned()).unwrap_or_default(),
            access: Access::default(),
            assets: Assets::new(&engine.templates)?,
            cookies: Cookies { secure: url.is_some_and(|url| url.scheme() == "https") },
            engine,
            options,
        }))
    }

    /// The flow, and the address to which GitHub sends the visitor back.
    pub(super) fn oauth(&self) -> Option<(&OAuth, String)> {
        let origin = self.options.public_url.as_ref()?.origin().ascii_serialization();
        Some((self.options.oauth.as_ref()?, format!("{origin}{}/auth/callback", self.root)))
    }
}
