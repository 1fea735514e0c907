//! Idle threads, over months.

use super::scene::{OPEN, Scene, comment};

const ISSUE: &str = "open_issue: {author: author}";
const DAY: i64 = 24 * 60;

async fn with(keys: &str) -> Scene {
    let days = "days_until_stale: 3, days_until_rotten: 2, days_until_closed: 1";
    let plugins =
        format!("plugins: {{acme: [lifecycle]}}\nageing: [{{repos: [acme], {days}, {keys}}}]");
    Scene::configured("milestones: [v1]", &plugins, "").await
}

fn stages(scene: &Scene) -> Vec<String> {
    let views = scene.sim.views(&scene.repo).unwrap().into_values();
    views
        .map(|view| format!("{} {}", view.state, view.labels.join(" ")).trim().to_owned())
        .collect()
}

#[tokio::test]
async fn a_thread_goes_stale_then_rotten_and_is_closed_unless_somebody_speaks() {
    let scene = with("").await;
    scene.step_on(0, ISSUE).await;
    scene.step_on(0, OPEN).await;
    scene.wait_minutes(3 * DAY - 60).await;
    assert_eq!(stages(&scene), ["open"; 2]);
    scene.wait_minutes(DAY / 2).await;
    assert_eq!(stages(&scene), ["open lifecycle/stale"; 2]);
    let told = scene.replies().remove(0);
    let expected = "for 3 days, so this issue is now stale. After 2 more idle days, it will be rotten. \
        If it still matters, say `/remove-lifecycle stale`.";
    assert!(told.contains(expected), "{told}");

    scene.step_on(2, &comment("author", "/remove-lifecycle stale")).await;
    scene.wait_minutes(2 * DAY + DAY / 2).await;
    assert_eq!(stages(&scene), ["open lifecycle/rotten", "open"]);
    scene.wait_minutes(DAY + DAY / 2).await;
    assert_eq!(stages(&scene), ["closed lifecycle/rotten", "open lifecycle/stale"]);
    assert_eq!(scene.replies().len(), 3);
}

#[tokio::test]
async fn what_is_exempt_stays_as_it_is() {
    let scene = with("prs: false, exempt_labels: [kind/bug], exempt_milestones: true, exempt_assigned: true, close: false").await;
    scene.step_on(0, OPEN).await;
    for step in [
        "label: {user: root, name: lifecycle/frozen}",
        "label: {user: root, name: kind/bug}",
        "milestone: {user: root, title: v1}",
        "assign: {user: root, login: root}",
        "label: {user: root, name: kind/feature}",
    ] {
        scene.step_on(scene.perform(0, ISSUE), step).await;
    }
    scene.wait_minutes(9 * DAY).await;
    let aged = "open kind/feature lifecycle/rotten";
    assert_eq!(
        stages(&scene),
        ["open", "open lifecycle/frozen", "open kind/bug", "open", "open", aged]
    );
}

#[tokio::test]
async fn a_backlog_is_aged_at_the_set_pace_and_a_dry_run_writes_nothing() {
    for (keys, most_in_an_hour, in_the_end) in [("per_hour: 2", 2, 5), ("dry_run: true", 0, 0)] {
        let scene = with(keys).await;
        (0..5).for_each(|_| _ = scene.perform(0, ISSUE));
        scene.wait_minutes(3 * DAY - 30).await;
        let (mut stale, mut most) = (0, 0);
        for _hour in 0..12 {
            scene.wait_minutes(60).await;
            let now = stages(&scene).iter().filter(|it| it.ends_with("stale")).count();
            (most, stale) = (most.max(now - stale), now);
        }
        assert_eq!((most, stale), (most_in_an_hour, in_the_end), "{keys}");
    }
}
