use crate::rig::Rig;
use crate::support::database::Database;
use crate::support::eventually;

async fn await_threads(rig: &Rig, threads: i64) {
    eventually("the threads are stored", async || {
        rig.deliver().await;
        rig.database.rows("threads").await == threads
    })
    .await;
}

#[tokio::test]
async fn only_public_repositories_are_shown() {
    for database in Database::each().await {
        let rig = Rig::start_with(database, |flags, _| flags.serve()).await;
        let github = &rig.github;
        github.open(&github.repo, "In the open");
        github.open(&github.add_repo("acme/vault", true), "Under wraps");
        await_threads(&rig, 2).await;
        let page = rig.get("/").await.body;
        assert!(page.contains("In the open"), "{page}");
        assert!(!page.contains("Under wraps") && !page.contains("vault"), "{page}");
        assert!(!rig.get("/metrics").await.body.contains("vault"));

        github.sim.set_private(&github.repo, true).unwrap();
        eventually("a repository made private is hidden", async || {
            rig.deliver().await;
            rig.get("/").await.body.contains("No open pull requests")
        })
        .await;
    }
}

#[tokio::test]
async fn a_hostile_title_stays_text() {
    let rig = Rig::start().await;
    rig.github.open(&rig.github.repo, r#"</a><script>alert("x")</script> {{ 6 * 7 }}"#);
    await_threads(&rig, 1).await;
    let page = rig.get("/").await;
    assert!(!page.body.contains("<script"), "{}", page.body);
    assert!(page.body.contains("&lt;script&gt;") && page.body.contains("{{ 6 * 7 }}"));
    let policy = page.headers["content-security-policy"].to_str().unwrap();
    assert!(policy.starts_with("default-src 'none'") && !policy.contains("script"));
}

#[tokio::test]
async fn any_page_number_gets_a_sound_answer() {
    let rig = Rig::start().await;
    let cases =
        [("/style.css", 200), ("/?page=4294967295", 200), ("/?page=0", 400), ("/?page=x", 400)];
    for (path, status) in cases {
        assert_eq!(rig.get(path).await.status, status, "{path}");
    }
}
