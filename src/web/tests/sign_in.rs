use std::sync::Arc;

use axum::Router;

use super::database::Database;
use super::site::*;
use crate::domain::Login;
use crate::web::{Dashboard, Options, router};

async fn is_signed_in(visitor: &Visitor) -> bool {
    visitor.get("/").await.body.contains("Sign out")
}

#[tokio::test]
async fn a_session_has_a_guarded_cookie_works_on_any_replica_and_lasts_a_day() {
    for database in Database::each().await {
        let site = Site::start(Some(&database.url)).await;
        let replica = site.replica(&database.url).await;
        let end = site.sign_in_at("ada", "/auth/sign-in?next=%2Frepos%3Fa%3Db").await;
        assert_eq!((end.status, end.header("location")), (303, "/repos?a=b"));
        let cookie = end.cookie("session").unwrap();
        assert!(cookie.starts_with("__Host-bowsprit-session="), "{cookie}");
        assert!(
            cookie.ends_with("; HttpOnly; SameSite=Lax; Secure; Path=/; Max-Age=86400"),
            "{cookie}"
        );
        assert!(end.cookie("sign-in").unwrap().contains("Max-Age=0"));

        let ada = replica.anonymous.with_cookie(cookie);
        assert_eq!(ada.get("/").await.header("cache-control"), "no-store");
        site.pass(86_399);
        assert!(is_signed_in(&ada).await);
        site.pass(1);
        assert!(!is_signed_in(&ada).await);
        site.sign_in("ben").await;
        assert_eq!(database.rows("sessions").await, 1, "the old one is forgotten");
        for site in [site, replica] {
            site.rig.engine.store.close().await;
        }
    }
}

#[tokio::test]
async fn only_the_browser_that_began_a_sign_in_can_end_it_and_only_once() {
    let site = Site::start(None).await;
    site.rig.sim.sign_in(&Login::new("ada"));
    let (start, other) =
        (site.anonymous.get("/auth/sign-in").await, site.anonymous.get("/auth/sign-in").await);
    let back = site.authorize(&start).await;
    let browser = |start: &Answer| site.anonymous.with_cookie(start.cookie("sign-in").unwrap());
    for stranger in [site.anonymous.clone(), browser(&other)] {
        let answer = stranger.get(&back).await;
        assert_eq!((answer.status, answer.cookie("session")), (400, None));
    }
    assert_eq!(browser(&start).get(&back).await.status, 303);
    let again = browser(&start).get(&back).await;
    assert_eq!((again.status, again.cookie("session")), (502, None));

    // A code from another browser, under this one's own state.
    let (theirs, own) = (site.authorize(&start).await, site.authorize(&other).await);
    let mixed = format!("{}&{}", theirs.split('&').next().unwrap(), own.split('&').nth(1).unwrap());
    assert_eq!(browser(&other).get(&mixed).await.status, 502);

    site.rig.sim.decline_authorization();
    assert!(browser(&start).get(&site.authorize(&start).await).await.body.contains("cancelled"));
}

#[tokio::test]
async fn two_tabs_can_sign_in_at_once_and_only_a_few_attempts_are_kept() {
    let site = Site::start(None).await;
    site.rig.sim.sign_in(&Login::new("ada"));
    let mut tabs = Vec::new();
    for tab in 0..4 {
        tabs.push(site.anonymous.get(&format!("/auth/sign-in?next=/{tab}")).await);
    }
    let cookies = Vec::from_iter(tabs.iter().map(|tab| tab.cookie("sign-in").unwrap()));
    let names = Vec::from_iter(cookies.iter().map(|line| line.split('=').next().unwrap()));
    assert_ne!(names[0], names[1]);
    let browser = site.anonymous.with_cookies(&cookies);
    for (index, tab) in tabs.iter().enumerate() {
        assert_eq!(
            browser.get(&site.authorize(tab).await).await.header("location"),
            format!("/{index}")
        );
    }
    let fifth = browser.get("/auth/sign-in").await;
    assert!(fifth.cookie(names[0]).unwrap().contains("Max-Age=0"));
    assert_eq!(fifth.cookie(names[1]), None);
}

#[tokio::test]
async fn a_sign_in_that_fails_offers_another_to_the_same_page() {
    let site = Site::start(None).await;
    let retry = |next| format!(r#"href="/auth/sign-in?next={next}">Try signing in again"#);
    assert!(site.anonymous.get("/auth/callback?state=old").await.body.contains(&retry("%2F")));
    site.rig.sim.sign_in(&Login::new("ada"));
    let start = site.anonymous.get("/auth/sign-in?next=/repos").await;
    let (browser, back) = (
        site.anonymous.with_cookie(start.cookie("sign-in").unwrap()),
        site.authorize(&start).await,
    );
    for (way_back, status) in
        [(back.replace("code=", "code=x"), 502), (back.replace("code=", "error="), 400)]
    {
        let answer = browser.get(&way_back).await;
        assert!(answer.status == status && answer.body.contains(&retry("%2Frepos")), "{answer:?}");
    }
}

#[tokio::test]
async fn a_sign_in_never_returns_to_another_site() {
    let site = Site::start(None).await;
    for next in [
        "//other.example",
        "/%5Cother.example",
        "https://other.example",
        "/%09/other.example",
        "/%C3%A9",
    ] {
        let end = site.sign_in_at("ada", &format!("/auth/sign-in?next={next}")).await;
        assert_eq!(end.header("location"), "/", "{next}");
    }
}

#[tokio::test]
async fn signing_out_ends_the_session_unless_another_site_asks() {
    let site = Site::start(None).await;
    let ada = site.sign_in("ada").await;
    for from in [("sec-fetch-site", "cross-site"), ("origin", "https://other.example")] {
        assert_eq!(ada.post("/auth/sign-out", from, "").await.status, 403);
    }
    assert!(is_signed_in(&ada).await);
    assert_eq!(ada.post("/auth/sign-out", ("origin", PUBLIC_URL), "").await.status, 303);
    assert!(!is_signed_in(&ada).await, "even with the old cookie");
}

#[tokio::test]
async fn without_a_client_there_is_no_sign_in_and_no_session_counts() {
    let site = Site::start(None).await;
    let end = site.sign_in_at("ada", "/auth/sign-in").await;
    let options = Options { public_url: PUBLIC_URL.parse().ok(), ..Options::default() };
    let dashboard = Dashboard::new(Arc::clone(&site.rig.engine), options).unwrap();
    let ada = Visitor::of(router(dashboard, Router::new()))
        .await
        .with_cookie(end.cookie("session").unwrap());
    assert!(!ada.get("/").await.body.contains("Sign "));
    assert_eq!(ada.get("/auth/sign-in").await.status, 404);
}

#[tokio::test]
async fn under_a_path_every_link_and_redirect_keeps_it() {
    let site = Site::start(None).await;
    site.open("dov", "A change", &["main.go"]).await;
    site.say(1, "dov", "/kind bug").await;
    let stranger = Site::serve(&site.rig, &format!("{PUBLIC_URL}/bot/")).await;
    site.rig.sim.sign_in(&Login::new(ADMIN));
    let start = stranger.get("/auth/sign-in?next=/repos").await;
    let back = site.authorize(&start).await;
    // As the proxy would.
    let back = back.strip_prefix("/bot").unwrap();
    let end = stranger.with_cookie(start.cookie("sign-in").unwrap()).get(back).await;
    assert_eq!(end.header("location"), "/bot/repos");
    let admin = stranger.with_cookie(end.cookie("session").unwrap());
    admin.make_token("report").await;

    let pages = [
        "/",
        "/?q=kraken",
        "/pr/acme/widgets/1",
        "/user/dov",
        "/repos",
        "/repo/acme/widgets",
        "/command-help",
        "/shadow",
        "/operations",
        "/tokens",
        "/auth/callback",
        "/no",
    ];
    let visits = pages.iter().flat_map(|path| [(&stranger, *path), (&admin, path)]);
    for (visitor, path) in visits.chain([(&stranger, "/user")]) {
        let page = visitor.get(path).await.body;
        for start in ["href=\"/", "src=\"/", "action=\"/", "data-live=\"/"] {
            assert_eq!(
                page.matches(start).count(),
                page.matches(&format!("{start}bot/")).count(),
                "{path}"
            );
        }
        assert!(page.contains("href=\"/bot/style.css"));
    }
    assert_eq!(admin.json("/openapi.json").await["servers"][0]["url"], "/bot/api/v1");
    assert_eq!(admin.get("/user").await.header("location"), "/bot/user/olga");
    assert_eq!(admin.get("/repos/").await.header("location"), "/bot/repos");
    assert_eq!(
        admin.submit("/tokens/revoke", "name=report").await.header("location"),
        "/bot/tokens"
    );
    assert_eq!(admin.submit("/auth/sign-out", "").await.header("location"), "/bot/");
}
