//! `bowsprit setup`: registers the GitHub App through the manifest flow.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, bail};
use http::StatusCode;
use url::Url;

use super::credentials::{CredentialsFile, GITHUB_COM, web_url};
use super::files::{ConfigFiles, read_text};
use super::serve::stop_signal;
use crate::config::RepoFile;
use crate::domain::Login;
use crate::github::ApiUrl;
use crate::github::admin::{self, Registration};
use crate::rules::needs::Access;
use crate::setup::browser::{Flow, Return};
use crate::setup::manifest::{LONGEST_NAME, Manifest, below};
use crate::setup::saved::{Saved, Slot};
use crate::terminal::{self, printable};

/// GitHub's limit for the whole flow.
const PATIENCE: Duration = Duration::from_hours(1);

const EXAMPLES: &str = "\
Examples:
  bowsprit setup --public-url https://bowsprit.example
  bowsprit setup --org acme --public-url https://bowsprit.example --plugin-config plugins.yaml
  bowsprit setup --org acme --public-url https://bowsprit.example --dry-run
  bowsprit setup --org acme --public-url https://bowsprit.example \\
      --github-api-url https://git.acme.example/api/v3

Give it the config that `serve` will get: the App asks for what that needs, and no more.";

/// Create the GitHub App, and save its credentials for `serve`
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Where GitHub and people will reach the service
    #[arg(long, env = "BOWSPRIT_PUBLIC_URL", value_name = "URL", value_parser = web_url)]
    public_url: Url,

    /// The organisation that will own the App [default: your own account]
    #[arg(long, value_name = "LOGIN", value_parser = org)]
    org: Option<Login>,

    /// The name to propose, which GitHub lets you change [default: bowsprit-ORG]
    #[arg(long, value_parser = name)]
    name: Option<String>,

    /// Let any account install the App, and people outside its organisation sign in
    #[arg(long)]
    any_account: bool,

    /// For Enterprise Server, https://HOST/api/v3
    #[arg(long, env = "BOWSPRIT_GITHUB_API_URL", value_name = "URL", default_value = GITHUB_COM)]
    github_api_url: ApiUrl,

    #[command(flatten)]
    config: ConfigFiles,

    /// Prow's job file, or a directory of them
    #[arg(long, env = "BOWSPRIT_JOB_CONFIG", value_name = "PATH")]
    job_config: Option<PathBuf>,

    /// A repository's own .github/bowsprit.yaml, so that the App also asks for what that needs
    #[arg(long, value_name = "FILE")]
    repo_file: Vec<PathBuf>,

    #[command(flatten)]
    file: CredentialsFile,

    /// The port on 127.0.0.1 for the page that you open
    #[arg(long, default_value_t = 8899)]
    port: u16,

    /// Show what the App would ask for, and stop
    #[arg(long)]
    dry_run: bool,
}

fn org(text: &str) -> Result<Login, &'static str> {
    Some(Login::new(text)).filter(Login::is_account).ok_or("expected a login such as acme")
}

fn name(text: &str) -> Result<String, String> {
    let fits = (1..=LONGEST_NAME).contains(&text.trim().chars().count());
    fits.then(|| text.trim().to_owned()).ok_or(format!("expected 1 to {LONGEST_NAME} characters"))
}

pub async fn run(args: Args) -> Result<ExitCode> {
    let manifest = args.manifest()?;
    if args.dry_run {
        terminal::print(&proposal(&manifest))?;
        return Ok(ExitCode::SUCCESS);
    }
    // Taken first, so that Ctrl-C leaves no empty file behind.
    let signal = stop_signal()?;
    let path = args.file.path()?;
    let slot = Slot::reserve(&path)?;
    let mut flow = Flow::start(&manifest, args.port).await?;
    terminal::print(&format!(
        "{}\nOpen this in a browser that is signed in to GitHub:\n\n  {}\n\n",
        proposal(&manifest),
        flow.url
    ))?;

    let (app, browser) = tokio::select! {
        registered = registered(&mut flow, &manifest.api) => registered?,
        () = tokio::time::sleep(PATIENCE) => bail!("GitHub allows one hour; run setup again"),
        () = signal => bail!("stopped before GitHub handed over an App; nothing was saved"),
    };
    let next = args.next_steps(&app, &path);
    let saved = slot.fill(&to_save(app, &manifest));
    if saved.is_ok() {
        let text = "Its credentials are saved. Your terminal shows the next steps.";
        browser.answer(StatusCode::OK, "Your App is created", text);
    } else {
        drop(browser);
    }
    flow.finish().await;
    saved?;
    terminal::print(&next)?;
    Ok(ExitCode::SUCCESS)
}

/// A failure leaves the flow open, because the App may exist and its code may still be good.
async fn registered(flow: &mut Flow, api: &ApiUrl) -> Result<(Registration, Return)> {
    loop {
        let browser = flow.next_return().await?;
        match admin::register(api, &browser.code).await {
            Ok(app) => return Ok((app, browser)),
            Err(error) => {
                let text = format!(
                    "{}. Reload the page to try again. If that fails too, delete the App on \
                     GitHub and open the first address again.",
                    printable(super::describe(&error))
                );
                terminal::remark!("warning: {text}");
                browser.answer(StatusCode::BAD_GATEWAY, "GitHub gave no credentials", &text);
            }
        }
    }
}

fn to_save(app: Registration, manifest: &Manifest) -> Saved {
    Saved {
        github_api_url: manifest.api.rest(""),
        public_url: Some(manifest.public_url.to_string()),
        app_id: app.id,
        client_id: Some(app.client_id),
        client_secret: Some(app.client_secret),
        webhook_secret: app.webhook_secret,
        private_key: app.pem,
    }
}

fn proposal(manifest: &Manifest) -> String {
    let Access { permissions, events, unknown_events } = &manifest.access;
    let mut text = "The App asks for:\n".to_owned();
    for (name, it) in permissions {
        let reasons = Vec::from_iter(it.reasons.iter().copied()).join("; ");
        text += &format!("  {name:<14} {:<6} to {reasons}\n", it.level);
    }
    text += &format!("GitHub will send these to {}:\n", below(&manifest.public_url, "/hook"));
    for line in Vec::from_iter(events.iter().copied()).chunks(5) {
        text += &format!("  {}\n", line.join(" "));
    }
    for event in unknown_events.iter().map(printable) {
        text +=
            &format!("An external plugin wants {event}. Subscribe to it in the App's settings.\n");
    }
    if !manifest.is_public {
        let insiders =
            manifest.org.as_ref().map_or("you".into(), |org| format!("members of {org}"));
        text += &format!(
            "Only {insiders} can sign in to the dashboard. For outside collaborators too, add --any-account.\n"
        );
    }
    text
}

impl Args {
    fn manifest(&self) -> Result<Manifest> {
        let config = self.config.load(self.job_config.as_deref())?.config;
        let mut access = Access::anywhere(&config);
        for path in &self.repo_file {
            let file = RepoFile::parse(&path.to_string_lossy(), &read_text(path)?)?;
            let samples = config.samples_with(&file);
            if samples.is_empty() {
                bail!(
                    "no repository may use {}. Give --plugin-config a file with `repo_config: \
                     {{allowed: [ORG/REPO]}}`",
                    path.display()
                );
            }
            access = samples.iter().fold(access, |all, sample| all.and(&Access::of(sample)));
        }
        let is_personal = self.org.is_none() && !self.any_account;
        let manifest = Manifest {
            api: self.github_api_url.clone(),
            org: self.org.clone(),
            name: self.name.clone(),
            public_url: self.public_url.clone(),
            is_public: self.any_account,
            access: if is_personal { access.for_a_person() } else { access },
        };
        manifest.check().map(|()| manifest)
    }

    fn next_steps(&self, app: &Registration, path: &Path) -> String {
        let files = [
            ("credentials", &self.file.credentials),
            ("plugin-config", &self.config.plugin_config),
            ("config", &self.config.config),
            ("job-config", &self.job_config),
        ];
        let flag = |(name, file): (_, &Option<PathBuf>)| {
            Some(format!(" --{name} {}", for_a_shell(file.as_ref()?)))
        };
        let flags: String = files.into_iter().filter_map(flag).collect();
        let (path, url, page) = (path.display(), &self.public_url, printable(&app.html_url));
        format!(
            "The App is created. Its credentials are in {path}, which only you can read.\n\n\
             1. Start the bot, with {url} leading to 127.0.0.1:8888:\n     bowsprit serve{flags}\n   \
             Where another bot is at work, add --shadow, and it writes nothing.\n\
             2. Install the App on your repositories:\n     {page}/installations/new\n\
             3. Create the labels, and check everything:\n     bowsprit labels sync{flags}\n     \
             bowsprit doctor{flags}\n"
        )
    }
}

fn for_a_shell(path: &Path) -> String {
    let text = path.to_string_lossy();
    match text.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c)) {
        true => text.into_owned(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
