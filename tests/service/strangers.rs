//! What anybody can send to the port, and a log that fails: neither stops the service.

#![cfg(target_os = "linux")]

use std::fs::File;
use std::net::SocketAddr;
use std::process::{Command, Stdio};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::time::timeout;

use crate::rig::{HOLD, Rig};
use crate::support::PATIENCE;
use crate::support::database::Database;
use crate::support::github::GitHub;
use crate::support::process::{BINARY, Flags, Service, command};

const LARGEST: usize = 25 << 20;
const FORGED: &str = "x-hub-signature-256: \
    sha256=0000000000000000000000000000000000000000000000000000000000000000\r\n";
/// How long GitHub waits for the answer to a webhook.
const GITHUB_WAITS: Duration = Duration::from_secs(10);

/// With 300 MiB of memory, and the 1,024 open files that are usual for a service.
fn capped(flags: &Flags) -> Command {
    let mut serve = limited(flags, "ulimit -d 307200 && ulimit -n 1024");
    // As on a large machine, since each thread can hoard memory that it has freed.
    serve.env("TOKIO_WORKER_THREADS", "16");
    serve
}

/// `serve`, after the shell has run `limits`.
pub fn limited(flags: &Flags, limits: &str) -> Command {
    let mut shell = command("sh");
    shell.args(["-c", &format!(r#"{limits} && exec "$0" serve "$@""#), BINARY]);
    // Each thread's stack counts as memory.
    shell.args(flags.arguments()).env("TOKIO_WORKER_THREADS", "2");
    shell
}

async fn capped_rig() -> Rig {
    Rig::start_with(Database::sqlite(), |flags, _| capped(&flags)).await
}

async fn assert_still_serving(rig: &Rig) {
    let number = rig.open_and_hold();
    timeout(GITHUB_WAITS, rig.deliver()).await.expect("webhooks are answered in time");
    assert_eq!(timeout(GITHUB_WAITS, rig.get("/healthz")).await.unwrap().status, 200);
    rig.await_label(number, HOLD).await;
}

async fn begin(address: SocketAddr, text: &str) -> TcpStream {
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(text.as_bytes()).await.unwrap();
    stream
}

async fn begin_hook(address: SocketAddr, length: usize, headers: &str) -> TcpStream {
    let head =
        format!("POST /hook HTTP/1.1\r\nhost: bot\r\ncontent-length: {length}\r\n{headers}\r\n");
    begin(address, &head).await
}

async fn status(stream: &mut TcpStream) -> String {
    let mut line = [0; "HTTP/1.1 200".len()];
    timeout(GITHUB_WAITS, stream.read_exact(&mut line)).await.expect("an answer").unwrap();
    String::from_utf8_lossy(&line["HTTP/1.1 ".len()..]).into_owned()
}

async fn await_close(stream: &mut TcpStream, within: Duration) {
    // A reset is a close too.
    let _ = timeout(within, stream.read_to_end(&mut Vec::new())).await.expect("it is closed");
}

#[tokio::test]
async fn what_the_headers_rule_out_is_refused_before_the_body_is_sent() {
    let rig = capped_rig().await;
    let address = rig.service.address;
    assert_eq!(status(&mut begin_hook(address, LARGEST, "").await).await, "401");
    assert_eq!(status(&mut begin_hook(address, LARGEST + 1, FORGED).await).await, "413");
    let padding = format!("x-padding: {}\r\n", "x".repeat(200 << 10));
    let mut endless = TcpStream::connect(address).await.unwrap();
    let _ = endless.write_all(format!("GET / HTTP/1.1\r\n{padding}").as_bytes()).await;
    assert_eq!(status(&mut endless).await, "431");

    // A client that sends everything before it reads still learns why.
    let mut blunt = begin_hook(address, LARGEST, "").await;
    blunt.write_all(&vec![b' '; LARGEST]).await.unwrap();
    assert_eq!(status(&mut blunt).await, "401");
    assert_eq!(rig.metric(r#"bowsprit_webhooks_total{outcome="unsigned"}"#).await, Some(2));
}

#[tokio::test]
async fn a_body_of_no_stated_length_is_cut_off_at_the_limit() {
    let rig = capped_rig().await;
    let head =
        format!("POST /hook HTTP/1.1\r\nhost: bot\r\ntransfer-encoding: chunked\r\n{FORGED}");
    let mut stream = begin(rig.service.address, &format!("{head}\r\n{:x}\r\n", 2 * LARGEST)).await;
    stream.write_all(&vec![b' '; LARGEST + 1]).await.unwrap();
    assert_eq!(status(&mut stream).await, "413");
}

#[tokio::test]
async fn forged_bodies_share_one_budget_and_keep_no_real_webhook_out() {
    let rig = capped_rig().await;
    let (address, all_but_a_byte) = (rig.service.address, vec![b' '; LARGEST - 1]);
    let stall = async |_| {
        let mut stream = begin_hook(address, LARGEST, FORGED).await;
        // Those that are crowded out may be closed before they have sent it all.
        let _ = stream.write_all(&all_but_a_byte).await;
        stream
    };
    for _ in 0..3 {
        let flood = timeout(PATIENCE, join_all((0..32).map(stall)));
        let (streams, ()) = tokio::join!(flood, assert_still_serving(&rig));
        for mut stream in streams.unwrap() {
            let _ = stream.write_all(b" ").await;
        }
    }

    // These two hold most of the budget, and would until their requests time out.
    let _stalled = (stall(0).await, stall(0).await);
    let mut largest = b"{}".to_vec();
    largest.resize(LARGEST, b' ');
    assert_eq!(rig.post(&rig.signed("ping", largest)).await, 202);

    assert!(rig.metric(r#"bowsprit_webhooks_total{outcome="crowded_out"}"#).await > Some(0));
    let (_, peak) = rig.service.memory().unwrap();
    println!("{peak} MiB at the peak");
    assert!(peak < 200.0, "{peak} MiB");
}

#[tokio::test]
async fn unfinished_requests_give_way_to_real_ones_and_time_out() {
    rlimit::increase_nofile_limit(4096).unwrap();
    let rig = capped_rig().await;
    let address = rig.service.address;
    let mut crowd = Vec::new();
    for _ in 0..1050 {
        crowd.push(begin_hook(address, 100, FORGED).await);
    }
    assert_still_serving(&rig).await;
    // Sooner than any timeout.
    await_close(&mut crowd[0], Duration::from_secs(1)).await;

    crowd.clear();
    for _ in 0..1050 {
        crowd.push(begin(address, "POST /hook HTTP/1.1\r\nhost: b").await);
    }
    crowd.push(begin(address, "").await);
    assert_still_serving(&rig).await;
    let closes = crowd.iter_mut().map(|stream| await_close(stream, Duration::from_secs(20)));
    join_all(closes).await;
}

#[test]
fn an_error_that_cannot_be_printed_keeps_its_exit_code() {
    let full = File::options().write(true).open("/dev/full").unwrap();
    let mut serve = command(BINARY);
    serve.args(["serve", "--credentials", "absent.json"]).stderr(full);
    assert_eq!(serve.status().unwrap().code(), Some(2));
}

#[tokio::test]
async fn a_log_that_cannot_be_written_costs_only_its_lines() {
    let (_never_read, stalled) = std::io::pipe().unwrap();
    let closed = std::io::pipe().unwrap().1;
    let full = File::options().write(true).open("/dev/full").unwrap();
    for log in [Stdio::from(full), closed.into(), stalled.into()] {
        let (github, database) = (GitHub::start().await, Database::sqlite());
        let address = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut serve = capped(&github.flags(&database).with("listen", address));
        serve.stderr(log);
        let service = Service::start_unheard(serve, address).await;
        let mut rig = Rig { service, github, database };

        // The name of the event is logged, and these are more than a pipe holds.
        for _ in 0..8 {
            assert_eq!(rig.post(&rig.signed(&"x".repeat(30_000), "{}")).await, 202);
        }
        assert_still_serving(&rig).await;
        rig.service.signal("TERM");
        assert_eq!(rig.service.exit_status().await.code(), Some(0));
    }
}
