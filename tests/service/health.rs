//! `bowsprit health`.

use axum::Router;
use http::StatusCode;

use crate::rig::{Rig, bowsprit, finish};
use crate::support::process::{BINARY, command};

#[tokio::test]
async fn it_finds_the_service_by_the_same_variable_and_fails_once_it_is_gone() {
    let mut rig = Rig::start().await;
    let port = rig.service.address.port();
    let check = async || {
        let mut health = command(BINARY);
        health.arg("health").env("BOWSPRIT_LISTEN", format!("0.0.0.0:{port}"));
        finish(health).await
    };
    assert_eq!(check().await.succeeded(), "ready\n");

    rig.service.kill();
    let gone = check().await;
    assert_eq!(gone.code, Some(1));
    assert!(gone.stdout.starts_with(&format!("not ready: http://127.0.0.1:{port}/readyz: ")));
}

#[tokio::test]
async fn a_service_that_answers_but_is_not_ready_fails() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let unready = Router::new().fallback(StatusCode::SERVICE_UNAVAILABLE);
    tokio::spawn(axum::serve(listener, unready).into_future());
    let checked = bowsprit(&["health", "--listen", &address]).await;
    assert_eq!(checked.code, Some(1));
    assert!(checked.stdout.ends_with("it answered 503 Service Unavailable\n"), "{checked:?}");
}
