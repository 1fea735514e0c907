//! The cookies: a session, and one for each sign-in under way.

use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use http::{HeaderMap, HeaderName, header};
use jiff::SignedDuration;

use crate::domain::digest;

pub const SESSION: &str = "bowsprit-session";
const SIGN_IN: &str = "-sign-in";

/// Each sign-in has its own, so that two tabs do not overwrite each other's.
pub fn sign_in(state: &str) -> String {
    format!("bowsprit-{}{SIGN_IN}", &digest([state])[..8])
}

pub struct Cookies {
    /// The dashboard is reached over HTTPS.
    pub secure: bool,
}

impl Cookies {
    /// With `__Host-`, a neighbouring subdomain cannot plant one.
    fn name(&self, name: &str) -> String {
        format!("{}{name}", if self.secure { "__Host-" } else { "" })
    }

    pub fn read(&self, headers: &HeaderMap, name: &str) -> Option<String> {
        let name = self.name(name);
        sent(headers).find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
    }

    /// The names of the sign-ins under way, which a browser sends oldest first.
    pub fn sign_ins(&self, headers: &HeaderMap) -> Vec<String> {
        let prefix = self.name("");
        let names =
            sent(headers).filter_map(|it| Some(it.name().strip_prefix(&prefix)?.to_owned()));
        let is_plain =
            |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        names
            .filter(|it| it.starts_with("bowsprit-") && it.ends_with(SIGN_IN) && is_plain(it))
            .collect()
    }

    pub fn set(&self, name: &str, value: &str, keep: SignedDuration) -> (HeaderName, String) {
        let cookie = Cookie::build((self.name(name), value))
            .path("/")
            .max_age(Duration::seconds(keep.as_secs()))
            .http_only(true)
            .same_site(SameSite::Lax)
            .secure(self.secure);
        (header::SET_COOKIE, cookie.to_string())
    }

    pub fn clear(&self, name: &str) -> (HeaderName, String) {
        self.set(name, "", SignedDuration::ZERO)
    }
}

fn sent(headers: &HeaderMap) -> impl Iterator<Item = Cookie<'_>> {
    // Another site's cookie on this domain may hold any bytes.
    let lines =
        headers.get_all(header::COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
    lines.flat_map(Cookie::split_parse).flatten()
}
