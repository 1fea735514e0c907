//! The App's RSA key pair.

use std::io;
use std::sync::Arc;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jsonwebtoken::DecodingKey;

/// GitHub hands out PKCS #1, which a 2048-bit PKCS #8 document holds after this many bytes.
const PKCS8_HEADER_BYTES: usize = 26;

#[derive(Clone)]
pub struct AppKey {
    private_pem: Arc<str>,
    public: Arc<DecodingKey>,
}

impl AppKey {
    pub fn generate() -> io::Result<Self> {
        let failed = |_| io::Error::other("cannot generate an RSA key");
        let pair = KeyPair::generate(KeySize::Rsa2048).map_err(failed)?;
        let pkcs8 = pair.as_der().map_err(failed)?;
        let pkcs1 = pkcs8.as_ref().get(PKCS8_HEADER_BYTES..).unwrap_or_default();
        let lines = wrapped_base64(pkcs1, 64);
        let label = "RSA PRIVATE KEY";
        Ok(Self {
            private_pem: format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n").into(),
            public: Arc::new(DecodingKey::from_rsa_der(pair.public_key().as_ref())),
        })
    }

    pub(super) fn private_pem(&self) -> &str {
        &self.private_pem
    }

    pub(super) fn public(&self) -> &DecodingKey {
        &self.public
    }
}

/// Base64 in lines of `width` characters, a multiple of four.
pub fn wrapped_base64(bytes: &[u8], width: usize) -> String {
    bytes.chunks(width / 4 * 3).map(|line| STANDARD.encode(line) + "\n").collect()
}
