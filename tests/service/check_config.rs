//! `bowsprit check-config`

use serde_json::Value;

use crate::newcomer::Newcomer;

#[tokio::test]
async fn one_run_names_every_error_in_every_file() {
    let user = Newcomer::arrive().await;
    user.write("plugins.yaml", "plugins:\n  acme: [aprove, lgtn]\nsize: {s: many}");
    user.write("config.yaml", "tide: [");
    user.write("jobs.yaml", "presubmits:\n  acme/a:\n  - name: a\n  - name: a\n  - {}");
    let check =
        "check-config --plugin-config plugins.yaml --config config.yaml --job-config jobs.yaml";
    let run = user.run(check).await;
    let mut places =
        Vec::from_iter(run.stderr.lines().map(|line| line.split(": ").nth(1).unwrap()));
    places.sort_unstable();
    let expected = [
        "config.yaml, line 1",
        "jobs.yaml, line 4",
        "jobs.yaml, line 5",
        "plugins.yaml, line 2",
        "plugins.yaml, line 2",
        "plugins.yaml, line 3",
    ];
    assert_eq!((run.code, places), (Some(1), expected.to_vec()));
    let json: Value =
        serde_json::from_str(&user.run(&format!("{check} --json")).await.stdout).unwrap();
    assert_eq!((json["errors"].as_array().unwrap().len(), &json["error"]), (6, &json["errors"][0]));
}

#[tokio::test]
async fn findings_come_worst_first_and_the_harmless_take_little_room() {
    let user = Newcomer::arrive().await;
    user.write(
        "plugins.yaml",
        "plugins: {acme: [cat, config-updater, jira]}
approve: [{repos: [acme], commandHelpLink: 'https://ci.example/command-help'}]",
    );
    user.write(
        "config.yaml",
        "pod_namespace: pods
tide: {queries: [{orgs: [acme]}], target_url: 'https://prow.example', sync_period: 1m}
plank: {report_template: '[History](https://prow.example/pr-history)'}
deck: {}
sinker: {}
log_level: info",
    );
    let checked = user.run("check-config --plugin-config plugins.yaml --config config.yaml").await;
    insta::assert_snapshot!(checked.succeeded(), @r"
    Would merge something that Prow would not (2):
    config.yaml, line 2: `tide` would merge without Prow's jobs, as none is known here. Name them with --job-config
    plugins.yaml, line 1: `jira` is enabled, but Bowsprit does not have this plugin

    Would stop working (3):
    plugins.yaml, line 2: `https://ci.example/command-help` is shown to people, and leads to a page of Prow's that will not know what Bowsprit does
    config.yaml, line 2: `https://prow.example` is shown to people, and leads to a page of Prow's that will not know what Bowsprit does
    plugins.yaml, line 1: `config-updater` is enabled, but Bowsprit does not have this plugin

    Harmless (5):
    plugins.yaml, line 1: `cat` is enabled, but Bowsprit does not have this plugin
    these keys are not acted on: `deck`, `log_level`, `sinker`, and 1 more (see --all)

    The config is usable, with 10 warnings.
    ");
    let alone = user.run("check-config --config config.yaml --all").await.succeeded();
    assert!(alone.contains("config.yaml, line 2: `tide.sync_period` is not acted on"), "{alone}");
}
