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
    let logged = format!("{:?}", rig.service.records("keeping the last good config"));
    assert!(logged.contains("line 1") && logged.contains("did you mean `size`"), "{logged}");
    rig.await_label(rig.open_and_hold(), "size/XS").await;
}
