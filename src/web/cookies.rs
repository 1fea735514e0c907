//! The two cookies: a session, and a sign-in under way.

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

    pub fn read<'a>(&self, headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
        let start = format!("{}=", self.name(name));
        // As bytes, since another site's cookie on this domain may hold anything.
        let lines = headers.get_all(header::COOKIE).into_iter();
        let mut pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        str::from_utf8(pairs.find_map(|pair| pair.trim_ascii().strip_prefix(start.as_bytes()))?)
            .ok()
    }

    pub fn set(&self, name: &str, value: &str, keep: SignedDuration) -> (HeaderName, String) {
        let (name, seconds) = (self.name(name), keep.as_secs());
        let secure = if self.secure { "; Secure" } else { "" };
        let line =
            format!("{name}={value}; Path=/; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}");
        (header::SET_COOKIE, line)
    }

    pub fn clear(&self, name: &str) -> (HeaderName, String) {
        self.set(name, "", SignedDuration::ZERO)
    }
}
