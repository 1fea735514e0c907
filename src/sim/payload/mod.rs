//! The JSON that REST answers and webhooks share, with all the fields GitHub's schemas demand.

mod accounts;
mod app;
mod checks;
mod commits;
mod repository;
mod threads;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

pub use self::accounts::{organization, requested, team, user};
pub use self::app::{app, app_id, delivery, installation, installation_event};
pub use self::commits::run_path;
pub use self::repository::{repo_api_url, repo_url};
pub use self::threads::{item_url, thread_url};

use super::world::{NodeKind, Repo, Site, node_id};

/// These only appear in links for show. Paging and redirects point at the simulator.
pub const WEB: &str = "https://github.com";
const API: &str = "https://api.github.com";

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Renders what lives in one repository.
#[derive(Clone, Copy)]
pub struct Payloads<'w> {
    pub site: &'w Site,
    pub repo: &'w Repo,
}

/// One object with the fields of all; later ones win.
pub fn merged<const N: usize>(parts: [Value; N]) -> Value {
    let mut whole = Map::new();
    for part in parts {
        if let Value::Object(fields) = part {
            whole.extend(fields);
        }
    }
    whole.into()
}

/// Moves its values, where `json!` would copy them.
pub fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    fields.into_iter().collect()
}

/// Encodes one segment of a path.
pub fn escaped(segment: &str) -> String {
    utf8_percent_encode(segment, RESERVED).to_string()
}

/// The id of a node that cannot be fetched by it.
pub fn opaque_id(id: u64) -> String {
    node_id(NodeKind::Other, &[id])
}

fn links(base: &str, suffixes: &[(&str, &str)]) -> Value {
    suffixes.iter().map(|(field, suffix)| (*field, [base, suffix].concat())).collect()
}
