//! Whether webhooks arrive, by GitHub's own log of them.

use std::collections::BTreeSet;

use url::Url;

use super::{Finding, Patient};
use crate::github::admin::Delivered;
use crate::setup::manifest::below;

pub async fn examine(patient: &Patient<'_>, settings: &str) -> Vec<Finding> {
    let hook = match patient.app.hook_url().await {
        Ok(url) => judge_address(url.as_deref(), patient.public_url, settings),
        Err(error) => Finding::unanswered("webhook", error),
    };
    let deliveries = match patient.app.latest_deliveries().await {
        Ok(attempts) => judge_log(attempts, settings),
        Err(error) => Finding::unanswered("deliveries", error),
    };
    vec![hook, deliveries]
}

fn judge_address(url: Option<&str>, public_url: Option<&Url>, settings: &str) -> Finding {
    let expected = public_url.map(|root| below(root, "/hook"));
    let wanted = expected.as_deref().unwrap_or("the service's /hook");
    let fix = format!("Make the webhook active, with {wanted} as its URL, at {settings}.");
    let Some(url) = url else { return Finding::problem("webhook", "the App has none", fix) };
    // Its query or user part may hold a token for a proxy.
    let shown = Url::parse(url).map_or_else(|_| url.to_owned(), |url| below(&url, ""));
    let message = format!("GitHub sends to {shown}");
    // A relay may rightly stand at another address.
    match expected.map_or(shown.ends_with("/hook"), |expected| expected == shown) {
        true => Finding::ok("webhook", message),
        false => Finding::warning("webhook", message, fix),
    }
}

/// `attempts` are newest first.
fn judge_log(mut attempts: Vec<Delivered>, settings: &str) -> Finding {
    let mut seen = BTreeSet::new();
    attempts.retain(|attempt| seen.insert(attempt.guid.clone()));
    // GitHub pings a new App before anybody can know its secret.
    attempts.retain(|attempt| attempt.event != "ping" || arrived(attempt));
    let Some(newest) = attempts.first() else {
        return Finding::warning(
            "deliveries",
            "GitHub has sent nothing lately",
            "With `bowsprit serve` running, comment on a pull request and run this again.",
        );
    };
    let mut failures = attempts.iter().filter(|attempt| !arrived(attempt));
    let Some(last) = failures.next() else {
        let (all, at) = (attempts.len(), newest.delivered_at);
        return Finding::ok("deliveries", format!("{all} of {all} arrived, the latest at {at:.0}"));
    };
    let (failed, all) = (1 + failures.count(), attempts.len());
    let Delivered { delivered_at, status, .. } = last;
    let message = format!("{failed} of {all} failed, the latest at {delivered_at:.0}: {status}");
    match arrived(newest) {
        true => Finding::warning(
            "deliveries",
            format!("{message}. Later ones arrived"),
            format!("Nothing, if it was down then: a sweep catches up. See {settings}/advanced."),
        ),
        false => Finding::problem("deliveries", message, remedy(last.status_code, settings)),
    }
}

fn arrived(attempt: &Delivered) -> bool {
    (200..300).contains(&attempt.status_code)
}

fn remedy(status: u16, settings: &str) -> String {
    match status {
        401 => format!(
            "The webhook secrets differ. Set a new one at {settings}, and give `bowsprit serve` \
             the same as --webhook-secret-file."
        ),
        300..400 | 404 | 405 => format!("Point the webhook straight at /hook, at {settings}."),
        400 | 413 => "Have the proxy pass on every header, and bodies of 25 MiB.".to_owned(),
        403 | 407 => "Something in front refuses GitHub. Let POST /hook through.".to_owned(),
        503 => "Check that `bowsprit serve` runs and reaches its database; see its log.".to_owned(),
        _ => "Start `bowsprit serve`, and check that the proxy or tunnel in front reaches its \
              --listen address and has a valid certificate."
            .to_owned(),
    }
}
