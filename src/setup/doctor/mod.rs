//! What is amiss with an App and its service, and how to put each right. It changes nothing.

mod access;
mod batches;
mod database;
mod deliveries;
mod repositories;
mod trial;

use serde::Serialize;
use url::Url;

pub use self::database::{examine as examine_database, file_yet_to_be_made};
use crate::config::Config;
use crate::github::admin::Profile;
use crate::github::oauth::web_root;
use crate::github::{ApiUrl, App, Error};

/// More names than this would bury the advice.
const NAMES_SHOWN: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Health {
    Ok,
    /// The bot works, or nothing says yet that it does not.
    Warning,
    Problem,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub check: &'static str,
    pub health: Health,
    pub message: String,
    pub fix: Option<String>,
}

impl Finding {
    pub fn ok(check: &'static str, message: impl ToString) -> Self {
        Self { check, health: Health::Ok, message: message.to_string(), fix: None }
    }

    pub fn warning(check: &'static str, message: impl ToString, fix: impl ToString) -> Self {
        Self { health: Health::Warning, fix: Some(fix.to_string()), ..Self::ok(check, message) }
    }

    pub fn problem(check: &'static str, message: impl ToString, fix: impl ToString) -> Self {
        Self { health: Health::Problem, ..Self::warning(check, message, fix) }
    }

    fn unanswered(check: &'static str, error: impl ToString) -> Self {
        Self::problem(check, error, "Run this again once GitHub answers; this check is not done.")
    }
}

pub struct Patient<'a> {
    pub app: &'a App,
    pub api: &'a ApiUrl,
    pub public_url: Option<&'a Url>,
    /// None if it is broken, and then what depends on it is left out.
    pub config: Option<&'a Config>,
}

pub async fn examine_app(patient: &Patient<'_>) -> Vec<Finding> {
    let profile = match patient.app.profile().await {
        Ok(profile) => profile,
        Err(error) => return vec![refused_key(&error, patient.api)],
    };
    let accepted = format!("GitHub accepts it for {} (App {})", profile.slug, profile.id);
    let mut findings = vec![Finding::ok("key", accepted)];
    let settings = settings_url(patient.api, &profile);
    findings.extend(repositories::examine(patient, &profile, &settings).await);
    findings.extend(deliveries::examine(patient, &settings).await);
    findings
}

fn refused_key(error: &Error, api: &ApiUrl) -> Finding {
    let fix = match error {
        Error::Refused { status: 401, .. } => {
            "Check the App's id and this machine's clock. If the key was deleted, generate one in \
             the App's settings and pass it as --private-key-file."
                .to_owned()
        }
        Error::Refused { status: 404, .. } => format!(
            "Check the App's id, that the App still exists, and that {} is the API's root: on \
             Enterprise Server it ends in /api/v3.",
            api.rest("")
        ),
        _ => format!("Check that this machine can reach {}.", api.rest("")),
    };
    Finding::problem("key", error, fix)
}

fn settings_url(api: &ApiUrl, profile: &Profile) -> String {
    let org = profile.owner.as_ref().filter(|owner| !owner.is_person());
    let org = org.map(|org| format!("/organizations/{}", org.name())).unwrap_or_default();
    format!("{}{org}/settings/apps/{}", web_root(api), profile.slug)
}

fn some_of(names: impl IntoIterator<Item = impl ToString>) -> String {
    let names: Vec<_> = names.into_iter().map(|name| name.to_string()).collect();
    match names.split_at_checked(NAMES_SHOWN) {
        Some((shown, rest @ [_, ..])) => format!("{} and {} more", shown.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
