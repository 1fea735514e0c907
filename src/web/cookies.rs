//! The two cookies: a session, and a sign-in under way.

use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use http::{HeaderMap, HeaderName, header};
use jiff::SignedDuration;

pub const SESSION: &str = "bowsprit-session";
pub const SIGN_IN: &str = "bowsprit-sign-in";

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
        // Another site's cookie on this domain may hold any bytes.
        let lines =
            headers.get_all(header::COOKIE).iter().map(|it| String::from_utf8_lossy(it.as_bytes()));
        let mut cookies = lines.flat_map(Cookie::split_parse).flatten();
        cookies.find(|cookie| cookie.name() == name).map(|cookie| cookie.value().to_owned())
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
