//! Which App a command acts as: the one that `setup` saved, or one that flags describe.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use url::Url;

use super::files;
use crate::clock::Clock;
use crate::github::{ApiUrl, App, AppKey};
use crate::metrics::Metrics;
use crate::setup::saved::{self, Saved};

pub const GITHUB_COM: &str = "https://api.github.com";

#[derive(Debug, clap::Args)]
pub struct CredentialsFile {
    /// The file of `bowsprit setup` [default: ~/.config/bowsprit/credentials.json]
    #[arg(long, env = "BOWSPRIT_CREDENTIALS", value_name = "FILE")]
    pub credentials: Option<PathBuf>,
}

impl CredentialsFile {
    pub fn path(&self) -> Result<PathBuf> {
        let path = self.credentials.clone().or_else(saved::default_path);
        path.context("there is no home directory; name the credentials file with --credentials")
    }
}

#[derive(Debug, clap::Args)]
pub struct AppFlags {
    #[command(flatten)]
    file: CredentialsFile,

    /// For Enterprise Server, https://HOST/api/v3 [default: as saved, or https://api.github.com]
    #[arg(long, env = "BOWSPRIT_GITHUB_API_URL", value_name = "URL")]
    github_api_url: Option<ApiUrl>,

    /// The id of an App made by hand. With it, no saved credentials are read
    #[arg(
        long,
        env = "BOWSPRIT_APP_ID",
        value_name = "ID",
        value_parser = app_id,
        requires = "private_key_file",
        conflicts_with = "credentials"
    )]
    app_id: Option<u64>,

    /// The App's private key, as PEM [default: as saved]
    #[arg(long, env = "BOWSPRIT_PRIVATE_KEY_FILE", value_name = "FILE")]
    private_key_file: Option<PathBuf>,
}

/// It has no `Debug`, so that no log can show it.
pub struct Credentials {
    pub api: ApiUrl,
    pub key: AppKey,
    pub saved: SavedSettings,
    /// The files that the secrets came from.
    pub sources: Vec<PathBuf>,
}

/// What only `setup` knows. The flags of `serve` take precedence over each.
#[derive(Default)]
pub struct SavedSettings {
    pub public_url: Option<Url>,
    pub webhook_secret: Option<String>,
    /// The OAuth client's id and secret.
    pub client: Option<(String, String)>,
}

impl AppFlags {
    pub fn load(&self) -> Result<Credentials> {
        let (Some(id), Some(key_file)) = (self.app_id, &self.private_key_file) else {
            return self.load_saved();
        };
        Ok(Credentials {
            key: key_in(key_file, id)?,
            api: self.api_or(GITHUB_COM)?,
            saved: SavedSettings::default(),
            sources: vec![key_file.clone()],
        })
    }

    fn load_saved(&self) -> Result<Credentials> {
        let path = self.file.path()?;
        if path.try_exists().is_ok_and(|exists| !exists) {
            bail!(
                "there are no credentials at {}; run `bowsprit setup`, or describe an App that \
                 exists with --app-id and --private-key-file",
                path.display()
            );
        }
        let saved = Saved::read(&path)?;
        let field = |name| format!("{}: {name}", path.display());
        let key = match &self.private_key_file {
            Some(file) => key_in(file, saved.app_id)?,
            None => AppKey::new(saved.app_id, saved.private_key.as_bytes())
                .with_context(|| field("private_key"))?,
        };
        let api = self.api_or(&saved.github_api_url).with_context(|| field("github_api_url"))?;
        let public_url = saved.public_url.as_deref().map(web_url).transpose();
        let filled = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
        let saved = SavedSettings {
            public_url: public_url.map_err(|cause| anyhow!("{}: {cause}", field("public_url")))?,
            webhook_secret: filled(saved.webhook_secret),
            client: filled(saved.client_id).zip(filled(saved.client_secret)),
        };
        let sources = [path].into_iter().chain(self.private_key_file.clone()).collect();
        Ok(Credentials { api, key, saved, sources })
    }

    fn api_or(&self, fallback: &str) -> Result<ApiUrl> {
        self.github_api_url.clone().map_or_else(|| fallback.parse().map_err(anyhow::Error::msg), Ok)
    }
}

impl Credentials {
    pub fn webhook_secret(&self, file: Option<&Path>) -> Result<String> {
        let given = file.map(|file| secret_in(file, "webhook secret")).transpose()?;
        let secret = given.or_else(|| self.saved.webhook_secret.clone());
        secret.context("the App's webhook secret is not known; pass it as --webhook-secret-file")
    }
}

pub fn secret_in(file: &Path, what: &str) -> Result<String> {
    match files::read_text(file)?.trim() {
        "" => bail!("{}: the {what} is empty", file.display()),
        secret => Ok(secret.to_owned()),
    }
}

fn app_id(text: &str) -> Result<u64, &'static str> {
    text.trim().parse().or(Err("expected the number shown as App ID, which is not the client id"))
}

fn key_in(file: &Path, app_id: u64) -> Result<AppKey> {
    let key = AppKey::new(app_id, files::read_text(file)?.as_bytes());
    key.with_context(|| file.display().to_string())
}

/// A client for a command that runs once.
pub fn connect(api: ApiUrl, key: AppKey) -> Result<App> {
    App::new(api, key, Clock::System, Metrics::default().github_requests)
}

pub fn web_url(text: &str) -> Result<Url, String> {
    let url = Url::parse(text).ok().filter(|url| ["http", "https"].contains(&url.scheme()));
    url.ok_or_else(|| "expected a URL such as https://bowsprit.example".to_owned())
}
