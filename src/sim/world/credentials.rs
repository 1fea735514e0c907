//! The App's JWTs and its installation tokens.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};
use jsonwebtoken::{Algorithm, Validation};
use serde::Deserialize;
use serde_json::Value;

use super::APP_ID;
use crate::sim::AppKey;

const LONGEST_JWT_SECONDS: i64 = 600;

#[derive(Default)]
pub struct Credentials {
    /// Token to installation and expiry.
    tokens: HashMap<String, (u64, Timestamp)>,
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
        let secret: String = std::iter::repeat_with(fastrand::alphanumeric).take(380).collect();
        let token = format!("ghs_{APP_ID}_{secret}");
        let expiry = now.checked_add(SignedDuration::from_hours(1)).unwrap_or(Timestamp::MAX);
        self.tokens.insert(token.clone(), (installation, expiry));
        self.tokens_issued += 1;
        (token, expiry)
    }

    pub fn installation(&self, token: &str, now: Timestamp) -> Option<u64> {
        let (installation, expiry) = self.tokens.get(token)?;
        (now < *expiry).then_some(*installation)
    }

    pub fn revoke(&mut self, installation: u64) {
        self.tokens.retain(|_, (owner, _)| *owner != installation);
    }

    pub fn expire_tokens(&mut self) {
        self.tokens.clear();
    }
}
