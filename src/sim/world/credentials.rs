//! The App's JWTs, and the tokens of installations and people.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, Validation};
use serde::Deserialize;
use serde_json::Value;

use super::{APP_ID, Account};
use crate::sim::AppKey;

const LONGEST_JWT_SECONDS: i64 = 600;
pub const USER_TOKEN_LIFE: SignedDuration = SignedDuration::from_hours(8);

/// Whom a token stands for. People's tokens only read.
#[derive(Clone)]
pub enum Caller {
    Installation(u64),
    /// Signed in through the App, and so sees nothing private where it is not installed.
    AppUser(Account),
    Person(Account),
}

#[derive(Default)]
pub struct Credentials {
    /// Each with its expiry.
    tokens: HashMap<String, (Caller, Timestamp)>,
    pub verified_jwts: u64,
    pub tokens_issued: u64,
}

#[derive(Clone, Deserialize)]
struct Claims {
    /// GitHub takes a number or a string.
    iss: Value,
    iat: i64,
    exp: i64,
}

impl Credentials {
    /// Judged by the system's time, which is what signing libraries read.
    pub fn verify_jwt(&mut self, key: &AppKey, jwt: &str) -> Result<(), &'static str> {
        let mut signature_only = Validation::new(Algorithm::RS256);
        signature_only.validate_exp = false;
        let claims = jsonwebtoken::decode::<Claims>(jwt, key.public(), &signature_only)
            .map_err(|_| "A JSON web token could not be decoded")?
            .claims;
        let now = Timestamp::now().as_second();
        if claims.iss != APP_ID && claims.iss != APP_ID.to_string().as_str() {
            Err("'Issuer' claim ('iss') must be the App's id")
        } else if claims.iat > now {
            Err("'Issued at' claim ('iat') must not be in the future")
        } else if claims.exp <= now {
            Err("'Expiration time' claim ('exp') must be in the future")
        } else if claims.exp > now + LONGEST_JWT_SECONDS {
            Err("'Expiration time' claim ('exp') is too far in the future")
        } else {
            self.verified_jwts += 1;
            Ok(())
        }
    }

    pub fn issue_token(&mut self, installation: u64, now: Timestamp) -> (String, Timestamp) {
        let token = secret(&format!("ghs_{APP_ID}_"), 380);
        let expiry = after(now, SignedDuration::from_hours(1));
        self.tokens.insert(token.clone(), (Caller::Installation(installation), expiry));
        self.tokens_issued += 1;
        (token, expiry)
    }

    pub fn issue_user_token(&mut self, person: Account, now: Timestamp) -> String {
        let token = secret("ghu_", 36);
        self.tokens.insert(token.clone(), (Caller::AppUser(person), after(now, USER_TOKEN_LIFE)));
        token
    }

    pub fn issue_personal_token(&mut self, person: Account) -> String {
        let token = secret("github_pat_", 82);
        self.tokens.insert(token.clone(), (Caller::Person(person), Timestamp::MAX));
        token
    }

    pub fn caller(&self, token: &str, now: Timestamp) -> Option<Caller> {
        let (caller, expiry) = self.tokens.get(token)?;
        (now < *expiry).then(|| caller.clone())
    }

    pub fn revoke(&mut self, installation: u64) {
        self.tokens.retain(|_, (caller, _)| caller.installation() != Some(installation));
    }

    pub fn expire_tokens(&mut self) {
        self.tokens.clear();
    }
}

impl Caller {
    pub fn installation(&self) -> Option<u64> {
        match self {
            Self::Installation(id) => Some(*id),
            Self::AppUser(_) | Self::Person(_) => None,
        }
    }

    pub fn person(&self) -> Option<&Account> {
        match self {
            Self::Installation(_) => None,
            Self::AppUser(person) | Self::Person(person) => Some(person),
        }
    }

    /// Whose rate limit it spends. Installations and accounts never share an id.
    pub fn budget(&self) -> u64 {
        match self {
            Self::Installation(id) => *id,
            Self::AppUser(person) | Self::Person(person) => person.id,
        }
    }

    /// GitHub's words for a missing permission.
    pub fn refusal(&self) -> &'static str {
        match self {
            Self::Person(_) => "Resource not accessible by personal access token",
            _ => "Resource not accessible by integration",
        }
    }
}

pub fn secret(prefix: &str, length: usize) -> String {
    prefix.chars().chain(std::iter::repeat_with(fastrand::alphanumeric).take(length)).collect()
}

pub fn after(now: Timestamp, life: SignedDuration) -> Timestamp {
    now.checked_add(life).unwrap_or(Timestamp::MAX)
}
