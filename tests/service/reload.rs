//! Editing the config under a running service.

use crate::rig::{HOLD, Rig};
use crate::support::database::Database;
use crate::support::eventually;

#[tokio::test]
async fn an_edit_takes_effect_and_a_broken_one_keeps_the_last_good_config() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("plugins.yaml");
    std::fs::write(&file, "plugins: {acme: [hold]}").unwrap();
    let rig = Rig::start_with(Database::sqlite(), |flags, _| {
        flags.with("plugin-config", file.display()).serve()
    })
    .await;
    let number = rig.open_and_hold();
    rig.await_label(number, HOLD).await;

    std::fs::write(&file, "plugins: {acme: [hold, size]}").unwrap();
    rig.await_label(number, "size/XS").await;

    std::fs::write(&file, "plugins: {acme: [hold, sise]}").unwrap();
    eventually("the metric shows it", async || {
        rig.metric("bowsprit_config_broken").await == Some(1)
    })
    .await;
    let logged = rig.service.first_record("keeping the last good config").await.to_string();
    assert!(logged.contains("line 1") && logged.contains("did you mean `size`"), "{logged}");
    rig.await_label(rig.open_and_hold(), "size/XS").await;
}

#[tokio::test]
async fn an_emptied_job_directory_is_not_let_in_by_another_edit() {
    let folder = tempfile::tempdir().unwrap();
    let (plugins, jobs) = (folder.path().join("plugins.yaml"), folder.path().join("jobs"));
    std::fs::create_dir(&jobs).unwrap();
    std::fs::write(&plugins, "plugins: {acme: [hold]}").unwrap();
    std::fs::write(jobs.join("a.yaml"), "presubmits: {acme/widgets: [{name: unit}]}").unwrap();
    let rig = Rig::start_with(Database::sqlite(), |flags, _| {
        flags.with("plugin-config", plugins.display()).with("job-config", jobs.display()).serve()
    })
    .await;
    let refusals = || rig.service.records("keeping the last good config");

    std::fs::remove_file(jobs.join("a.yaml")).unwrap();
    eventually("it is refused", async || refusals().len() == 1).await;
    std::fs::write(&plugins, "plugins: {acme: [hold, size]}").unwrap();
    eventually("it is refused again", async || refusals().len() == 2).await;
    assert!(format!("{:?}", refusals()[1]).contains("jobs is empty"));

    std::fs::write(jobs.join("a.yaml"), "# None for now.").unwrap();
    rig.await_label(rig.open_and_hold(), "size/XS").await;
}
