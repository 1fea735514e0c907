//! OWNERS files whose filters are costly to compile are refused, within a cap on memory and time.

#![cfg(target_os = "linux")]

use serde_json::{Map, Value, json};

use crate::rig::{HOLD, Rig};
use crate::strangers::limited;
use crate::support::database::Database;

/// The most such filters that one file may have.
const ALLOWED: usize = 18;

/// With 200 MiB of memory, and killed after 10 seconds of processor time.
async fn capped_rig() -> Rig {
    Rig::start_with(Database::sqlite(), |flags, github| {
        let plugins =
            github.write("plugins.yaml", "plugins: {acme: [approve, hold, verify-owners]}");
        limited(&flags.with("plugin-config", plugins.display()), "ulimit -d 204800 && ulimit -t 10")
    })
    .await
}

/// No two have the same text, so no cache helps.
fn owners_files(files: usize, filters: usize) -> Map<String, Value> {
    let file = |d| {
        let filter = |n| format!("  '\\pL{{4}}[a-z]{{200}}{d}-{n}': {{approvers: [paul]}}\n");
        let text = "filters:\n".to_owned() + &(0..filters).map(filter).collect::<String>();
        (format!("d{d}/OWNERS"), text.into())
    };
    (0..files).map(file).collect()
}

/// Opens a pull request, sees that commands still work on it, and gives all that the bot said.
async fn said_on(rig: &Rig, files: Vec<Value>) -> (u64, String) {
    let open = json!({"open": {"author": "stranger", "files": files}});
    let number = rig.github.perform(&rig.github.repo, 0, open);
    rig.github.say(number, "paul", "/approve\n/hold");
    rig.await_label(number, HOLD).await;
    (number, rig.github.view(number).comments.into_iter().map(|it| it.body).collect())
}

#[tokio::test]
async fn in_a_strangers_pull_request() {
    let rig = capped_rig().await;
    for (files, filters, refusal) in
        [(5, 256, "more than 4 MiB"), (40, ALLOWED, "more than 32 MiB")]
    {
        let changed = owners_files(files, filters).into_iter();
        let changed = changed.map(|(path, text)| json!({"path": path, "text": text}));
        let (number, said) = said_on(&rig, changed.collect()).await;
        assert!(said.contains(refusal), "{said}");
        rig.await_label(number, "do-not-merge/invalid-owners-file").await;
    }
}

#[tokio::test]
async fn on_the_base_branch() {
    let rig = capped_rig().await;
    let first = rig.github.open(&rig.github.repo, "A change");
    for (filters, refusal) in [(256, "more than 4 MiB"), (ALLOWED, "more than 32 MiB")] {
        let push = json!({"base_push": {"files": owners_files(20, filters)}});
        rig.github.perform(&rig.github.repo, first, push);
        let (number, said) =
            said_on(&rig, (0..20).map(|d| json!(format!("d{d}/a.go"))).collect()).await;
        assert!(said.contains("Blocked") && said.contains(refusal), "{said}");
        assert_eq!(rig.github.view(number).labels, [HOLD]);
    }
}
