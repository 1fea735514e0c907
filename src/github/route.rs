//! How a host is reached: directly or through the environment's proxy, and whom TLS trusts.

use anyhow::{Context, Result, bail};
use http::Uri;
use hyper_util::client::proxy::matcher::Matcher;
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::{ClientConfig, RootCertStore};
use url::{Host, Url};

const PROXY_VARIABLES: [&str; 6] =
    ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

/// Good for every URL with the same scheme, host and port. It follows no redirect.
#[derive(Clone)]
pub struct Route {
    pub client: reqwest::Client,
    /// Without its credentials.
    proxy: Option<Uri>,
}

impl Route {
    pub fn to(url: &str) -> Result<Self> {
        let url = Url::parse(url)?;
        let proxy = if is_loopback(&url) { None } else { proxy_for(&url)? };
        let schemes = [Some(url.scheme()), proxy.as_ref().and_then(Uri::scheme_str)];
        // The simulator is plain HTTP, and must work on a machine without CA certificates.
        let roots =
            if schemes.contains(&Some("https")) { trusted()? } else { RootCertStore::empty() };
        let tls = ClientConfig::builder_with_provider(default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_root_certificates(roots)
            .with_no_client_auth();
        let builder = reqwest::Client::builder()
            .tls_backend_preconfigured(tls)
            .redirect(reqwest::redirect::Policy::none());
        let client = if proxy.is_some() { builder } else { builder.no_proxy() }.build()?;
        Ok(Self { client, proxy })
    }

    /// The root cause only: the messages above it carry a backtrace, or a URL with a token in it.
    pub fn explain(&self, error: &anyhow::Error) -> String {
        let cause = error.root_cause();
        match self.proxy.as_ref().and_then(Uri::authority) {
            Some(proxy) => format!("{cause} (through the proxy at {proxy})"),
            None => cause.to_string(),
        }
    }
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => {
            name.trim_end_matches('.').rsplit('.').next() == Some("localhost")
        }
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
        None => false,
    }
}

/// The one that reqwest will choose, since it asks the same matcher.
fn proxy_for(url: &Url) -> Result<Option<Uri>> {
    let target: Uri = url.origin().ascii_serialization().parse()?;
    // The matcher would pass over a mistyped proxy, and the call would go out directly.
    for name in PROXY_VARIABLES {
        let value = std::env::var(name).unwrap_or_default();
        if !value.is_empty() && Matcher::builder().all(value).build().intercept(&target).is_none() {
            bail!(
                "{name} must be a URL such as http://HOST:3128 or http://USER:PASSWORD@HOST:3128"
            );
        }
    }
    Ok(Matcher::from_env().intercept(&target).map(|proxy| proxy.uri().clone()))
}

/// The system's certificate authorities, or those in `SSL_CERT_FILE` and `SSL_CERT_DIR`.
fn trusted() -> Result<RootCertStore> {
    const NONE: &str = "found no CA certificates; install the system's, or set SSL_CERT_FILE to a PEM file of them";
    let (found, mut roots) = (rustls_native_certs::load_native_certs(), RootCertStore::empty());
    roots.add_parsable_certificates(found.certs);
    match (roots.is_empty(), found.errors.into_iter().next()) {
        (true, Some(error)) => Err(error).context(NONE),
        (true, None) => bail!(NONE),
        (false, _) => Ok(roots),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn loopback_is_known_by_name_and_by_address() {
        let is_loopback =
            |host: &str| super::is_loopback(&format!("http://{host}").parse().unwrap());
        for host in ["LOCALHOST:80", "ci.localhost.", "127.8.0.1", "[::1]", "[::ffff:127.0.0.1]"] {
            assert!(is_loopback(host), "{host}");
        }
        for host in ["notlocalhost", "localhost.example", "127.0.0.1.example", "192.0.2.1"] {
            assert!(!is_loopback(host), "{host}");
        }
    }
}
