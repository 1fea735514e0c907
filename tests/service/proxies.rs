//! Outbound calls through a proxy, and TLS with a private certificate authority.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bowsprit::internal::Login;
use http::Request;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::crypto::aws_lc_rs::default_provider;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;

use crate::rig::{HOLD, Rig, finish};
use crate::support::database::Database;
use crate::support::eventually;
use crate::support::github::GitHub;
use crate::support::http::send;
use crate::support::process::{Flags, Service};

/// It is no loopback address, so the proxy applies. Yet it leads to this machine's loopback, so a
/// call that wrongly goes out directly still reaches only the test's own server.
const ELSEWHERE: &str = "0.0.0.0";
const PUBLIC_URL: &str = "https://bowsprit.example";

/// Serves each connection to a new loopback port, and returns the port.
async fn listen<F>(serve: impl Fn(TcpStream) -> F + Send + 'static) -> u16
where
    F: Future<Output = std::io::Result<()>> + Send + 'static,
{
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let port = listener.local_addr().unwrap().port();
    tokio::spawn(async move {
        while let Ok((stream, _)) = listener.accept().await {
            tokio::spawn(serve(stream));
        }
    });
    port
}

/// A company's network: its own certificate authority, and a proxy that wants a password.
struct Network {
    github: GitHub,
    ca_file: PathBuf,
    acceptor: TlsAcceptor,
    proxy_port: u16,
    /// The ports to which the proxy was asked for a tunnel.
    tunnels: Arc<Mutex<BTreeSet<u16>>>,
}

impl Network {
    async fn start() -> Self {
        let github = GitHub::start().await;
        let mut ca = CertificateParams::default();
        ca.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        ca.distinguished_name.push(DnType::CommonName, "Acme's own CA");
        let ca = CertifiedIssuer::self_signed(ca, KeyPair::generate().unwrap()).unwrap();
        let key = KeyPair::generate().unwrap();
        let names = CertificateParams::new([ELSEWHERE, "127.0.0.1"].map(String::from)).unwrap();
        let chain = vec![names.signed_by(&key, &ca).unwrap().der().clone()];
        let tls = rustls::ServerConfig::builder_with_provider(default_provider().into());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = tls.with_single_cert(chain, key.serialize_der().try_into().unwrap()).unwrap();

        let tunnels = Arc::<Mutex<_>>::default();
        let asked = Arc::clone(&tunnels);
        let proxy_port = listen(move |client| tunnel(client, Arc::clone(&asked))).await;
        let ca_file = github.write("ca.pem", &ca.pem());
        Self { github, ca_file, acceptor: Arc::new(tls).into(), proxy_port, tunnels }
    }

    /// A new port that speaks TLS, with the simulator behind it.
    async fn tls_port(&self) -> u16 {
        let acceptor = self.acceptor.clone();
        let simulator = self.github.sim.api_url().replace("http://", "");
        listen(move |client| {
            let (handshake, simulator) = (acceptor.accept(client), simulator.clone());
            async move {
                let mut server = TcpStream::connect(simulator).await?;
                copy_bidirectional(&mut handshake.await?, &mut server).await.map(drop)
            }
        })
        .await
    }

    fn flags(&self, database: &Database, host: &str, port: u16) -> Flags {
        self.github.flags(database).with("github-api-url", format!("https://{host}:{port}/api/v3"))
    }

    fn serve(&self, flags: &Flags) -> Command {
        let mut serve = flags.serve();
        serve.env("HTTPS_PROXY", format!("http://bot:open%20sesame@127.0.0.1:{}", self.proxy_port));
        serve.env("SSL_CERT_FILE", &self.ca_file).env_remove("SSL_CERT_DIR");
        serve
    }

    /// Has the bot put a hold on a new pull request.
    async fn hold(self, serve: Command, database: Database) -> (Rig, Arc<Mutex<BTreeSet<u16>>>) {
        let rig = Rig { service: Service::start(serve).await, github: self.github, database };
        rig.await_label(rig.open_and_hold(), HOLD).await;
        (rig, self.tunnels)
    }
}

async fn tunnel(client: TcpStream, asked: Arc<Mutex<BTreeSet<u16>>>) -> std::io::Result<()> {
    let (mut client, mut head) = (BufReader::new(client), String::new());
    while client.read_line(&mut head).await? > "\r\n".len() {}
    let target = head.split(' ').nth(1).and_then(|target| target.rsplit_once(':'));
    let port = target.and_then(|(_, port)| port.parse().ok()).expect("a CONNECT request");
    asked.lock().unwrap().insert(port);
    if !head.contains(&format!("Basic {}", STANDARD.encode("bot:open sesame"))) {
        return client.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n").await;
    }
    let mut server = TcpStream::connect(("127.0.0.1", port)).await?;
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await?;
    copy_bidirectional(&mut client, &mut server).await.map(drop)
}

/// The status of the answer that ends the flow. The browser talks to the simulator directly.
async fn sign_in(rig: &Rig) -> u16 {
    rig.github.sim.sign_in(&Login::new("rita"));
    let start = rig.get("/auth/sign-in").await;
    let (_, query) = start.headers["location"].to_str().unwrap().split_once('?').unwrap();
    let authorize = format!("{}/login/oauth/authorize?{query}", rig.github.sim.web_url());
    let back = send(Request::get(authorize).body(Body::empty()).unwrap()).await;
    let back = back.headers["location"].to_str().unwrap().strip_prefix(PUBLIC_URL).unwrap();
    let (cookie, _) = start.headers["set-cookie"].to_str().unwrap().split_once(';').unwrap();
    let callback = Request::get(format!("http://{}{back}", rig.service.address));
    send(callback.header("cookie", cookie).body(Body::empty()).unwrap()).await.status
}

#[tokio::test]
async fn github_sign_in_and_runners_go_through_the_proxy() {
    let (network, database) = (Network::start().await, Database::sqlite());
    let (api, runner, github) =
        (network.tls_port().await, network.tls_port().await, &network.github);
    let job = format!(
        "presubmits: {{acme/widgets: [{{name: unit, always_run: true, \
         runner: {{http: 'https://{ELSEWHERE}:{runner}/_sink/start'}}}}]}}"
    );
    let flags = network
        .flags(&database, ELSEWHERE, api)
        .with("plugin-config", github.write("p.yaml", "plugins: {acme: [hold, trigger]}").display())
        .with("job-config", github.write("jobs.yaml", &job).display())
        .with("public-url", PUBLIC_URL)
        .with("client-id", github.sim.client_id())
        .with("client-secret-file", github.write("client", &github.sim.client_secret()).display())
        .with("log", "trace");
    let serve = network.serve(&flags);
    let (rig, tunnels) = network.hold(serve, database).await;
    assert_eq!(rig.github.sim.take_sunk().len(), 1);
    assert_eq!(*tunnels.lock().unwrap(), BTreeSet::from([api, runner]));

    // The code is exchanged on a connection of its own.
    tunnels.lock().unwrap().clear();
    assert_eq!(sign_in(&rig).await, 303);
    assert_eq!(*tunnels.lock().unwrap(), BTreeSet::from([api]));

    let log = rig.service.log();
    assert!(!log.contains("sesame") && !log.contains(&STANDARD.encode("bot:open sesame")));
}

#[tokio::test]
async fn loopback_and_the_hosts_in_no_proxy_are_reached_directly() {
    for (host, no_proxy) in [("127.0.0.1", ""), (ELSEWHERE, "git.example, 0.0.0.0")] {
        let (network, database) = (Network::start().await, Database::sqlite());
        let mut serve = network.serve(&network.flags(&database, host, network.tls_port().await));
        serve.env("NO_PROXY", no_proxy);
        let (_rig, tunnels) = network.hold(serve, database).await;
        assert_eq!(*tunnels.lock().unwrap(), BTreeSet::new(), "{host}");
    }
}

#[tokio::test]
async fn a_wrong_proxy_or_authority_is_named() {
    let (network, database) = (Network::start().await, Database::sqlite());
    let flags = network.flags(&database, ELSEWHERE, network.tls_port().await);
    let with = |variable: &str, value: &str| {
        let mut serve = network.serve(&flags);
        serve.env(variable, value);
        serve
    };
    let mistyped = finish(with("HTTPS_PROXY", "htp://bot:sesame@127.0.0.1:1")).await;
    mistyped.assert_refused(&["HTTPS_PROXY must be a URL"]);
    assert!(!mistyped.stderr.contains("sesame"));
    let missing = finish(with("SSL_CERT_FILE", "absent.pem")).await;
    missing.assert_refused(&["no CA certificates", "absent.pem"]);

    let proxy = format!("127.0.0.1:{}", network.proxy_port);
    let another_ca = rcgen::generate_simple_self_signed([]).unwrap().cert.pem();
    let another_ca = network.github.write("another.pem", &another_ca);
    for (serve, cause) in [
        (with("HTTPS_PROXY", &proxy), format!("required (through the proxy at {proxy})")),
        (with("SSL_CERT_FILE", another_ca.to_str().unwrap()), "UnknownIssuer".to_owned()),
    ] {
        let service = Service::start(serve).await;
        eventually(&format!("the log says {cause}"), async || service.log().contains(&cause)).await;
    }
    assert_eq!(network.github.sim.verified_jwts(), 0);
}
