//! Permissions and events: those that the App asks for, and those that each account has accepted.

use super::Finding;
use crate::github::admin::{Granted, Installed};
use crate::rules::needs::Access;

/// `installations` holds what each one's repositories need.
pub fn examine(
    wanted: &Access,
    asked: &Granted,
    installations: &[(&Installed, Access)],
    settings: &str,
) -> Vec<Finding> {
    let lacking = wanted.beyond(&asked.permissions, &asked.events);
    let (mut permissions, mut events) = (Vec::new(), Vec::new());
    for (name, it) in &lacking.permissions {
        let reasons = Vec::from_iter(it.reasons.iter().copied()).join("; ");
        permissions.push(Finding::problem(
            "permissions",
            format!("the App lacks {name}: {}, to {reasons}", it.level),
            format!("Grant it at {settings}/permissions, and accept it for each installation."),
        ));
    }
    let unheard = event_names(&lacking);
    if !unheard.is_empty() {
        events.push(Finding::problem(
            "events",
            format!("the App is not subscribed to {}", unheard.join(", ")),
            format!("Tick them under \"Subscribe to events\" at {settings}/permissions."),
        ));
    }

    for (installed, needs) in installations {
        let rest = needs.beyond(&installed.granted.permissions, &installed.granted.events);
        let unaccepted = |check, names: Vec<String>| {
            let (owner, page) = (installed.owner(), &installed.html_url);
            let message = format!("{} has not accepted {}", owner.name(), names.join(", "));
            let fix = format!("An owner of that account must review the request at {page}.");
            (!names.is_empty()).then(|| Finding::problem(check, message, fix))
        };
        // What the App does not ask for cannot be accepted yet.
        let names = rest.permissions.iter().filter(|it| !lacking.permissions.contains_key(it.0));
        let names = names.map(|(name, it)| format!("{name}: {}", it.level));
        permissions.extend(unaccepted("permissions", names.collect()));
        let names = event_names(&rest).into_iter().filter(|name| !unheard.contains(name));
        events.extend(unaccepted("events", names.collect()));
    }

    for (findings, check, needed) in [
        (&mut permissions, "permissions", wanted.permissions.len()),
        (&mut events, "events", event_names(wanted).len()),
    ] {
        if findings.is_empty() {
            findings.push(Finding::ok(check, format!("it has the {needed} that the config needs")));
        }
    }
    permissions.into_iter().chain(events).collect()
}

fn event_names(access: &Access) -> Vec<String> {
    let known = access.events.iter().map(ToString::to_string);
    known.chain(access.unknown_events.iter().cloned()).collect()
}
