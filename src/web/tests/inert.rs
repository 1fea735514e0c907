use serde_json::json;

use super::database::Database;
use super::site::*;

const MARKUP: &str = r#""'><x-evil onclick=`a`>{{ 6 * 7 }}"#;
const MARKUP_IN_URL: &str = "%22%27%3E%3Cx-evil%20onclick=a%3E";

#[tokio::test]
async fn what_users_write_stays_text_on_every_page() {
    let site = Site::start(None).await;
    let files = [format!("{MARKUP}/{MARKUP}"), format!("docs/{MARKUP}")];
    let open = json!({"author": "dov", "title": MARKUP, "files": files, "base": "<x-evil>", "body": "/cc @ben"});
    site.act(0, json!({"open": open})).await;
    site.act(1, json!({"label": {"user": "ada", "name": "needs-<x-evil>\""}})).await;
    for state in ["failure", "success", "failure"] {
        site.act(
            1,
            json!({"status": {"context": MARKUP, "state": state, "target_url": "javascript:a()"}}),
        )
        .await;
    }
    site.say(
        1,
        "ben",
        &format!("/hold {MARKUP}\n/label {MARKUP}\n/kind <x-evil>[a](javascript:a())"),
    )
    .await;

    let searches = ["q", "repo", "author", "label"].map(|name| format!("/?{name}={MARKUP_IN_URL}"));
    let pages = ["/", "/pr/acme/widgets/1", "/user/dov", "/user/ben", "/repo/acme/widgets"];
    for path in pages.into_iter().chain(searches.iter().map(String::as_str)) {
        let page = site.anonymous.get(path).await;
        assert_eq!(page.status, 200, "{path}");
        assert!(page.body.contains("&lt;x-evil"), "{path} shows it");
        for live in ["<x-evil", "\"'>", "href=\"javascript", " style="] {
            assert!(!page.body.contains(live), "{path} has {live}");
        }
        assert_eq!(page.body.matches("<script").count(), 1, "only our own");
        let policy = page.header("content-security-policy");
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    }
    let page = site.anonymous.get("/pr/acme/widgets/1").await.body;
    for section in ["paths", "checks", "timeline"] {
        let section = page
            .split(&format!("id=\"{section}\""))
            .nth(1)
            .unwrap()
            .split("</section>")
            .next()
            .unwrap();
        assert!(section.contains("&lt;x-evil") && section.contains("{{ 6 * 7 }}"), "{section}");
    }
    let api = site.anonymous.get("/api/v1/pulls").await;
    assert_eq!(
        (api.header("content-type"), api.header("x-content-type-options")),
        ("application/json", "nosniff")
    );
    assert_eq!(site.anonymous.titles("").await, [MARKUP]);
}

#[tokio::test]
async fn a_search_is_neither_sql_nor_a_pattern() {
    for database in Database::each().await {
        let site = Site::start(Some(&database.url)).await;
        site.open("dov", "Reach 100% of O'Neil's Überfahrt", &["a.go"]).await;
        site.open("dov", "Plain", &["b.go"]).await;
        for (query, matches) in [
            ("q=%25", 1),
            ("q=_", 0),
            ("q='", 1),
            ("q=%C3%BCBER", 1),
            ("q=%5C", 0),
            ("q=%00", 0),
            ("author='%20OR%201=1--", 0),
            ("label=%25", 0),
            ("repo=%00", 0),
        ] {
            assert_eq!(site.anonymous.titles(query).await.len(), matches, "{query}");
        }
        assert_eq!(site.anonymous.get("/repo/%00/%00").await.status, 404);
        site.rig.engine.store.close().await;
    }
}

#[tokio::test]
async fn any_address_gets_a_sound_answer() {
    let site = Site::start(None).await;
    site.open("dov", "A change", &[&format!("{}a.go", "d/".repeat(60))]).await;
    let cases = [
        ("/?page=4294967295&per_page=100", 200),
        ("/?q=%FF&state=&sort=&unknown=1", 200),
        ("/?page=0", 400),
        ("/?page=x", 400),
        ("/?per_page=101", 400),
        ("/?state=sunk", 400),
        ("/?sort=number;", 400),
        ("/?q=a+b+c+d+e+f+g+h+i+j+k+l+m", 400),
        ("/pr/acme/widgets/1", 200),
        ("/pr/acme/widgets/-1", 404),
        ("/pr/acme/widgets/99999999999999999999", 404),
        ("/pr/%FF/widgets/1", 404),
        ("/api/v1/users/%FF", 404),
        ("/user/dov?wait=0", 400),
        ("/user/dov?wait=4294967295", 200),
        ("/auth/sign-out", 405),
        ("//elsewhere.example/", 404),
        ("/%2Felsewhere.example/%FF/", 404),
        ("/user/a%20b", 404),
        ("/user/renovate%5Bbot%5D", 200),
        ("/user?login=%0Aa/b", 400),
        ("/user?login=@Ada", 303),
        ("/auth/callback", 400),
        ("/demo/sign-in", 404),
        ("/style.css", 200),
        ("/api/v1/nothing", 404),
    ];
    for (path, status) in cases {
        let answer = site.anonymous.get(path).await;
        assert_eq!(answer.status, status, "{path}");
        let form = if path.starts_with("/api/") { "application/json" } else { "text/html" };
        assert!(status < 400 || answer.header("content-type").starts_with(form), "{path}");
    }
    assert_eq!(site.anonymous.get("/repos/?a=b").await.header("location"), "/repos?a=b");
    let write = site.anonymous.post("/api/v1/pulls", ("origin", PUBLIC_URL), "").await;
    assert_eq!((write.header("allow"), write.body.contains(r#""status":405"#)), ("GET,HEAD", true));
    let comment =
        site.anonymous.post("/demo/pr/acme/widgets/1", ("origin", PUBLIC_URL), "do=comment").await;
    assert_eq!(comment.status, 404, "only the demo takes comments");
}
