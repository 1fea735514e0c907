use regex::Regex;
use serde_json::Value;

use super::site::*;
use crate::demo::Demo;

/// One test, since the demo takes long to start.
#[tokio::test]
async fn the_demo_shows_the_whole_product() {
    let demo = Demo::start(templates(), None, |_, _| {}).await.unwrap();
    let visitor = Visitor::of(demo.router("http://127.0.0.1/".parse().unwrap()).unwrap()).await;
    has_something_in_every_state_and_every_page_renders(&demo, &visitor).await;
    finds_each_row_by_why_it_waits(&visitor).await;
    refuses_what_cannot_be_done(&visitor).await;
    spares_a_visitor_the_wait_for_a_batch(&demo, &visitor).await;
    takes_a_draft_to_its_backport(&demo, &visitor).await;
    leaves_no_job_running(&demo, &visitor).await;
}

async fn has_something_in_every_state_and_every_page_renders(demo: &Demo, visitor: &Visitor) {
    let open = visitor.json("/pulls?per_page=100").await;
    for (state, count) in open["counts"].as_object().unwrap() {
        assert!(count.as_i64() > Some(0), "nothing is at {state}");
    }
    assert!((25..40).contains(&open["total"].as_i64().unwrap()), "{}", open["total"]);
    assert_eq!(
        demo.engine().store.queue().await.unwrap().iter().find_map(|work| work.last_error.clone()),
        None
    );

    let repo = visitor.json("/repos/demo-fleet/compass").await;
    for part in [
        "/pool/total",
        "/triage/total",
        "/insights/merge/count",
        "/insights/first_review/count",
        "/insights/flaky/0/commits",
    ] {
        assert!(repo.pointer(part).and_then(|count| count.as_i64()) > Some(1), "{part}: {repo}");
    }
    let upper = visitor.json(&format!("/pulls/{}", find(visitor, "manned").await)).await;
    assert_eq!(column(&upper["blockers"], "kind"), Value::from(["stack"]));
    let harbor = visitor.json("/repos/demo-fleet/harbor-ui").await;
    let pool = &harbor["pool"]["branches"][0];
    let kinds = pool["batches"]["history"].as_array().unwrap().iter().map(|event| &event["kind"]);
    assert_eq!(kinds.filter(|kind| *kind == "thrown_out").count(), 1, "{pool}");
    assert_eq!(pool["batches"]["candidates"][0]["pulls"].as_array().unwrap().len(), 2, "{pool}");
    assert!(visitor.get("/repo/demo-fleet/harbor-ui").await.body.contains("was thrown out"));
    let (merged, closed) =
        (visitor.json("/pulls?state=merged").await, visitor.json("/pulls?state=closed").await);
    for pull in [&open, &merged, &closed].iter().flat_map(|list| list["pulls"].as_array().unwrap())
    {
        let path = format!("/pr/{}/{}", pull["repo"].as_str().unwrap(), pull["number"]);
        assert_eq!(visitor.get(&path).await.status, 200, "{path}");
    }
}

async fn finds_each_row_by_why_it_waits(visitor: &Visitor) {
    let page = visitor.get("/?per_page=100").await.body;
    let row = Regex::new(r#"(?s)<tr data-key="([^"]+)".*?<td class="why">(.*?)</td>"#).unwrap();
    let markup = Regex::new(r#"\+\d+ more|<[^>]*>|&#?\w+;"#).unwrap();
    let rows = Vec::from_iter(row.captures_iter(&page).map(|it| it.extract().1));
    assert!(rows.len() > 25);
    for [key, why] in rows {
        let (key, why) = (key.replace("&#x2F;", "/"), markup.replace_all(why, " "));
        let words =
            Vec::from_iter([&*key].into_iter().chain(why.split_whitespace()).take(12)).join(" ");
        find(visitor, &String::from_iter(form_urlencoded::byte_serialize(words.as_bytes()))).await;
    }
}

async fn refuses_what_cannot_be_done(visitor: &Visitor) {
    let own = ("sec-fetch-site", "same-origin");
    let moves = [
        ("logbook/1", own, "do=comment&user=gus-gull&body=/hold", 303),
        ("logbook/1", ("sec-fetch-site", "cross-site"), "do=pass", 403),
        ("logbook/1", own, "do=comment&user=nobody&body=/hold", 400),
        ("logbook/1", own, "do=comment&user=gus-gull&body=+", 400),
        ("logbook/1", own, "do=approve&user=fay-flounder", 400),
        ("logbook/1", own, "", 400),
        ("logbook/999", own, "do=push", 400),
        ("treasury/1", own, "do=pass", 404),
    ];
    for (thread, from, form, status) in moves {
        let answer = visitor.post(&format!("/demo/pr/demo-fleet/{thread}"), from, form).await;
        assert_eq!(answer.status, status, "{thread} {form}");
    }
}

/// The path of the only pull request with these words, from its repository on.
async fn find(visitor: &Visitor, words: &str) -> String {
    let list = visitor.json(&format!("/pulls?q={words}")).await;
    assert_eq!(list["total"], 1, "{words}");
    format!("{}/{}", list["pulls"][0]["repo"].as_str().unwrap(), list["pulls"][0]["number"])
}

async fn takes_a_draft_to_its_backport(demo: &Demo, visitor: &Visitor) {
    let pull = find(visitor, "contraction").await;
    let play = async |form: &str| -> Value {
        for _click in 0..2 {
            assert_eq!(
                visitor.submit(&format!("/demo/pr/{pull}"), form).await.status,
                303,
                "{form}"
            );
        }
        demo.pass_seconds(10).await.unwrap();
        visitor.json(&format!("/pulls/{pull}")).await
    };
    assert_eq!(play("do=ready").await["pull"]["state"], "review");
    assert_eq!(play("do=fail").await["pull"]["state"], "author");
    let reviewed = play("do=request-changes&user=eli-eel").await;
    assert_eq!(reviewed["changes_requested"][0]["by"], "eli-eel");
    let asked = play("do=comment&user=gus-gull&body=/retest%0A/cherry-pick+release-2.4").await;
    let texts = column(&asked["timeline"], "text");
    assert_eq!(texts.as_array().unwrap().iter().filter(|it| *it == "/retest").count(), 1);
    let page = visitor.get(&format!("/pr/{pull}")).await.body;
    let comments = Vec::from_iter(page.split("<article").skip(1));
    assert!(comments.len() > 1 && comments[0].contains("[APPROVALNOTIFIER]"), "{comments:?}");

    play("do=approve&user=eli-eel&body=/lgtm").await;
    demo.pass_seconds(120).await.unwrap();
    assert_eq!(visitor.json(&format!("/pulls/{pull}")).await["pull"]["state"], "merged");
    let backport = visitor.json(&format!("/pulls/{}", find(visitor, "contraction").await)).await;
    assert_eq!(backport["pull"]["base_branch"], "release-2.4");
    assert_eq!(backport["pull"]["checks"]["state"], "passed");
}

async fn spares_a_visitor_the_wait_for_a_batch(demo: &Demo, visitor: &Visitor) {
    let waiting = find(visitor, "Announce+late").await;
    visitor.submit(&format!("/demo/pr/{waiting}"), "do=comment&user=gus-gull&body=Ahoy").await;
    demo.pass_seconds(15).await.unwrap();
    let state = visitor.json(&format!("/pulls/{waiting}")).await["pull"]["state"].take();
    assert_eq!(state, "merged");
}

async fn leaves_no_job_running(demo: &Demo, visitor: &Visitor) {
    demo.pass_seconds(60).await.unwrap();
    for pull in visitor.json("/pulls?per_page=100").await["pulls"].as_array().unwrap() {
        assert!(pull["checks"]["state"] != "pending" && pull["pool"].is_null(), "{pull}");
    }
}
