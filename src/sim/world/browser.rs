//! Who is signed in on the web host, and the codes that its redirects hand out.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use super::credentials::{after, secret};
use super::{Account, App};

#[derive(Default)]
pub struct Browser {
    pub person: Option<Account>,
    /// Whether that person turns the App down when asked.
    pub declines: bool,
    pub authorizations: Codes<Authorization>,
    pub refresh_tokens: Codes<Account>,
    pub manifests: Codes<App>,
}

pub struct Authorization {
    pub person: Account,
    pub redirect_uri: String,
    /// PKCE's, by S256.
    pub challenge: Option<String>,
}

/// Each works once, and only for a while.
pub struct Codes<T>(HashMap<String, (T, Timestamp)>);

impl<T> Default for Codes<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Codes<T> {
    pub fn issue(&mut self, value: T, now: Timestamp, life: SignedDuration) -> String {
        let code = secret("", 20);
        self.0.insert(code.clone(), (value, after(now, life)));
        code
    }

    pub fn redeem(&mut self, code: &str, now: Timestamp) -> Option<T> {
        self.0.remove(code).filter(|(_, expiry)| now < *expiry).map(|(value, _)| value)
    }
}
