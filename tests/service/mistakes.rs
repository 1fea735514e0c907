//! A bad flag or file gets one message, which says where and why.

use std::net::TcpListener;

use crate::relay::Relay;
use crate::rig::{bowsprit, finish};
use crate::support::database::Database;
use crate::support::github::GitHub;

#[tokio::test]
async fn a_bad_flag_is_named() {
    let (github, database) = (GitHub::start().await, Database::sqlite());
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let taken_address = taken.local_addr().unwrap().to_string();
    let cases = [
        ("app-id", "abc", &["--app-id", "abc"][..]),
        ("listen", "everywhere", &["--listen", "everywhere"]),
        ("listen", &taken_address, &["cannot listen on", &taken_address]),
        ("github-api-url", "ftp://127.0.0.1", &["--github-api-url", "expected a URL"]),
        ("public-url", "nowhere", &["--public-url", "expected a URL"]),
        ("lease", "0s", &["--lease", "from 1s to 24h"]),
        ("log", "=,=x", &["--log"]),
        ("database-url", "bowsprit.db", &["must start with sqlite: or postgres://"]),
        ("database-url", "sqlite::memory:", &["in-memory"]),
        ("database-password-file", "/no/such/password", &["cannot read /no/such/password"]),
        ("private-key-file", "/no/such/key", &["cannot read /no/such/key"]),
    ];
    for (flag, value, words) in cases {
        finish(github.flags(&database).with(flag, value).serve()).await.assert_refused(words);
    }
}

#[tokio::test]
async fn a_bad_file_is_named_with_its_line() {
    let (github, database) = (GitHub::start().await, Database::sqlite());
    let cases = [
        ("private-key-file", "key.pem", "hello\n", &["key.pem: not an RSA private key"][..]),
        ("webhook-secret-file", "blank", " \n", &["blank: the webhook secret is empty"]),
        ("plugin-config", "plugins.yaml", "plugins: {}\n\napprove: 7\n", &["plugins.yaml, line 3"]),
        ("config", "config.yaml", "a: 1\nb: c: d\n", &["config.yaml, line 2", "not allowed"]),
        ("job-config", "jobs.yaml", "\npresubmits: 7\n", &["jobs.yaml, line 2", "expected"]),
    ];
    for (flag, name, text, words) in cases {
        let flags = github.flags(&database).with(flag, github.write(name, text).display());
        finish(flags.serve()).await.assert_refused(words);
    }

    let template = github.write("templates/reply.md", "Hello\n\n{% if %}\n");
    let flags = github.flags(&database).with("templates", template.parent().unwrap().display());
    finish(flags.serve()).await.assert_refused(&["reply.md:3"]);
    assert_eq!(database.folder.path().read_dir().unwrap().count(), 0, "nothing was created");
}

#[tokio::test]
async fn a_database_that_cannot_be_used_is_named_without_its_password() {
    let (github, database) = (GitHub::start().await, Database::sqlite());
    let closed = Relay::to(github.sim.api_url().replace("http://", "")).await;
    closed.set_up(false);
    let url = format!("postgres://bot:hunter2@{}/bowsprit", closed.address);
    let run = finish(github.flags(&database).with("database-url", url).serve()).await;
    run.assert_refused(&[&format!("postgres://{}/bowsprit", closed.address)]);
    assert!(!run.stderr.contains("hunter2"), "{run:?}");

    let prose = github.write("notes.txt", &"This is no database.\n".repeat(50));
    let flags = github.flags(&database).with("database-url", format!("sqlite:{}", prose.display()));
    finish(flags.serve()).await.assert_refused(&["notes.txt", "not a database"]);
}

const FIXTURE: &str = "\
repo: {name: acme/widgets, members: [ada]}
steps:
- open: {author: ada, files: [a.txt]}
- comment: {user: ada, body: /hold}
  expect: {has: [do-not-merge/hold]}
";

#[tokio::test]
async fn replay_tells_a_failed_expectation_from_a_bad_fixture() {
    let github = GitHub::start().await;
    let replay = async |text: &str| {
        bowsprit(&["replay", github.write("thread.yaml", text).to_str().unwrap()]).await
    };
    assert!(replay(FIXTURE).await.succeeded().contains("1 of 1 expectations hold"));

    let failed = replay(&FIXTURE.replace("has:", "lacks:")).await;
    assert_eq!(failed.code, Some(1));
    assert!(failed.stderr.contains("thread.yaml, line 4"), "{failed:?}");

    let stranger = replay(&FIXTURE.replace("user: ", "user: .")).await;
    assert!(
        stranger.stderr.contains("line 4: no account on GitHub can be named `."),
        "{stranger:?}"
    );

    let misspelt = replay(&FIXTURE.replace("body:", "bdoy:")).await;
    misspelt.assert_refused(&["thread.yaml, line 4", "bdoy"]);
}
