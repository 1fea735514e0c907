//! The App's RSA key pair.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use aws_lc_rs::encoding::AsDer;
use aws_lc_rs::error::Unspecified;
use aws_lc_rs::rsa::{KeyPair, KeySize};
use aws_lc_rs::signature::KeyPair as _;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jsonwebtoken::DecodingKey;
use tempfile::NamedTempFile;

/// GitHub hands out PKCS #1, which a 2048-bit PKCS #8 document holds after this many bytes.
const PKCS8_HEADER_BYTES: usize = 26;

pub(super) const KEPT_KEY: &str = "bowsprit-simulator.key";

#[derive(Clone)]
pub struct AppKey {
    private_pem: Arc<str>,
    public: Arc<DecodingKey>,
}

impl AppKey {
    /// Unoptimised, finding primes takes longer than a whole replay. So a debug build that runs
    /// from Cargo's output keeps its first key there. It opens nothing but a simulator.
    pub fn generate() -> io::Result<Self> {
        let program = std::env::current_exe().ok().filter(|_| cfg!(debug_assertions));
        let mut near = program.iter().flat_map(|path| path.ancestors().skip(1).take(2));
        match near.find(|folder| folder.join(".fingerprint").is_dir()) {
            Some(output) => Self::kept_in(output),
            None => Self::of(&new_pair()?),
        }
    }

    pub(super) fn kept_in(folder: &Path) -> io::Result<Self> {
        let path = folder.join(KEPT_KEY);
        if let Some(pair) = fs::read(&path).ok().and_then(|der| KeyPair::from_pkcs8(&der).ok()) {
            return Self::of(&pair);
        }
        let pair = new_pair()?;
        // Renamed into place, since replays run side by side.
        let keep = || -> io::Result<()> {
            let mut file = NamedTempFile::new_in(folder)?;
            file.write_all(pair.as_der().map_err(failed)?.as_ref())?;
            Ok(file.persist(&path).map(drop)?)
        };
        if let Err(error) = keep() {
            tracing::debug!(%error, "cannot keep the simulator's key");
        }
        Self::of(&pair)
    }

    fn of(pair: &KeyPair) -> io::Result<Self> {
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

fn new_pair() -> io::Result<KeyPair> {
    KeyPair::generate(KeySize::Rsa2048).map_err(failed)
}

fn failed(_: Unspecified) -> io::Error {
    io::Error::other("cannot generate an RSA key")
}

/// Base64 in lines of `width` characters, a multiple of four.
pub fn wrapped_base64(bytes: &[u8], width: usize) -> String {
    bytes.chunks(width / 4 * 3).map(|line| STANDARD.encode(line) + "\n").collect()
}
