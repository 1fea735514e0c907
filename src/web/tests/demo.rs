use super::site::*;
use crate::demo::Demo;

#[tokio::test]
async fn the_demo_has_something_in_every_state_and_every_page_renders() {
    let demo = Demo::start(templates(), None, |_, _| {}).await.unwrap();
    let visitor = Visitor::of(demo.router("http://127.0.0.1/".parse().unwrap()).unwrap()).await;
    let open = visitor.json("/pulls?per_page=100").await;
    for (state, count) in open["counts"].as_object().unwrap() {
        assert!(count.as_i64() > Some(0), "nothing is at {state}");
    }
    assert!((25..38).contains(&open["total"].as_i64().unwrap()), "{}", open["total"]);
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

    let own = ("sec-fetch-site", "same-origin");
    let moves = [
        ("logbook/1", own, "do=comment&user=gus-gull&body=/hold", 303),
        ("logbook/1", ("sec-fetch-site", "cross-site"), "do=pass", 403),
        ("logbook/1", own, "do=comment&user=nobody&body=/hold", 400),
        ("logbook/1", own, "do=comment&user=gus-gull&body=+", 400),
        ("logbook/1", own, "", 400),
        ("logbook/999", own, "do=push", 400),
        ("treasury/1", own, "do=pass", 404),
    ];
    for (thread, from, form, status) in moves {
        let answer = visitor.post(&format!("/demo/pr/demo-fleet/{thread}"), from, form).await;
        assert_eq!(answer.status, status, "{thread} {form}");
    }
}
