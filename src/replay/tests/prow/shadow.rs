use super::{QUERY, Scene, setup_with};
use crate::replay::tests::scene::OPEN;

async fn disagreements(scene: &Scene) -> Vec<String> {
    let (threads, _) = scene.stage.engine.store.shadow_differences().await.unwrap();
    let all = threads.into_iter().flat_map(|(_, state)| state.disagreements);
    all.map(|it| format!("{} {}: {}", it.wanted, it.job.unwrap_or("merge".into()), it.reason))
        .collect()
}

#[tokio::test]
async fn the_merge_verdict_and_the_jobs_are_held_against_prows_statuses() {
    let jobs = "presubmits: {acme/widgets: [{name: unit, always_run: true}]}";
    let mut setup = setup_with(&format!("tide: {{{QUERY}}}\n{jobs}"));
    setup.settings.shadow = true;
    let scene = Scene::with(setup).await;
    scene.step(OPEN).await;
    assert_eq!(
        disagreements(&scene).await,
        ["true unit: It is automatic here, and Prow has not run it."]
    );

    scene.prow_reports("unit", "success").await;
    assert_eq!(disagreements(&scene).await, [""; 0]);
    scene.step("status: {context: tide, state: success}").await;
    let found = disagreements(&scene).await;
    assert!(found.len() == 1 && found[0].starts_with("false merge: "), "{found:?}");

    scene.say("root", "/lgtm\n/approve").await;
    scene.prow_reports("e2e", "success").await;
    scene.step("status: {context: tide, state: pending, description: Needs triage.}").await;
    let expected = [
        "true merge: Prow says: Needs triage.",
        "false e2e: Prow has run it, and the config has no such job.",
    ];
    assert_eq!(disagreements(&scene).await, expected);
    assert!(scene.sim.effects().is_empty());
}
