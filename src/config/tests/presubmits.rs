use super::*;

fn file(jobs: &str) -> String {
    format!("presubmits:\n  acme/a:\n  - {{{}}}", jobs.replace('\n', "}\n  - {"))
}

fn jobs(jobs: &str) -> Vec<Presubmit> {
    by_prow(&file(jobs), "acme/a").presubmits
}

#[test]
fn path_rules_decide_what_starts_unasked() {
    let jobs = jobs(
        "name: always, always_run: true, run_if_changed: ''
name: go, run_if_changed: '\\.go$'
name: code, skip_if_only_changed: ^docs/
name: manual",
    );
    let which = |test: &dyn Fn(&Presubmit) -> bool| {
        spaced(jobs.iter().filter(|job| test(job)).map(|job| &job.name))
    };
    assert_eq!(which(&|job| job.is_automatic(["docs/a.md"])), "always");
    assert_eq!(which(&|job| job.is_automatic(["docs/a.md", "Makefile"])), "always code");
    assert_eq!(which(&|job| job.is_automatic(["docs/a.go"])), "always go");
    assert_eq!(which(&Presubmit::always_runs), "always");
    assert_eq!(which(&Presubmit::is_manual), "manual");
}

#[test]
fn a_skipped_branch_wins_and_patterns_are_unanchored() {
    let job = jobs("name: x, branches: [main, ^release-], skip_branches: [-old$]").remove(0);
    let branches = ["main", "maintenance", "release-1", "release-old", "dev"];
    assert_eq!(branches.map(|branch| job.runs_on(branch)), [true, true, true, false, false]);
}

#[test]
fn a_job_may_have_its_own_context_and_command() {
    let jobs =
        jobs("name: a\nname: b, context: B, trigger: '^/run (b|all)$', rerun_command: /run b");
    assert_eq!(spaced(jobs.iter().map(|job| &job.context)), "a B");
    assert_eq!(spaced(jobs.iter().map(Presubmit::rerun_command)), "/test a /run b");
    assert!(jobs[1].is_triggered_by("/run all") && !jobs[1].is_triggered_by("/test b"));
}

#[test]
fn runner_and_timeout_each_come_from_the_nearest_place() {
    let runners = "\nrunners:
  '*': {runner: {http: 'https://ci.test'}, timeout: 10m}
  acme/a: {runner: {workflow: .github/workflows/ci.yml, ref: dev}}";
    let written = "name: a
name: b, runner: {repository_dispatch: go}, timeout: 1.5h, decoration_config: {timeout: 1m}
name: c, decoration_config: {timeout: 1h0m0s}";
    let resolved = by_prow(&(file(written) + runners), "acme/a").presubmits;
    assert_eq!(spaced(resolved.iter().map(|job| job.timeout.as_secs() / 60)), "10 90 75");
    let workflow = Runner::Workflow { file: "ci.yml".into(), git_ref: Some("dev".into()) };
    assert_eq!(resolved[0].runner, workflow);
    assert_eq!(resolved[1].runner, Runner::RepositoryDispatch { event_type: "go".into() });
    let plain = jobs("name: a").remove(0);
    assert_eq!((plain.runner, plain.timeout.as_secs()), (Runner::default(), 7200));
}

#[test]
fn jobs_add_up_over_files_and_merge_keys_apply() {
    let merged = "base: &base {always_run: true}\npresubmits: {ACME/A: [{<<: *base, name: b}]}";
    let config = load("", &file("name: a"), &[merged]).unwrap();
    let jobs = config.for_repo(&RepoName::new("acme/a")).presubmits;
    assert_eq!(spaced(jobs.iter().map(|job| job.always_runs())), "false true");
    let clash = load("", &file("name: b"), &[merged]).unwrap_err();
    assert_eq!((clash.file.as_str(), clash.line), ("jobs0.yaml", Some(2)));
    assert!(clash.cause.contains("line 3 of config.yaml"), "{clash}");
}

#[test]
fn workflows_count_as_jobs_where_there_are_no_presubmits() {
    let runs = |plugins, repo| {
        load(plugins, &file("name: a"), &[]).unwrap().for_repo(&RepoName::new(repo)).runs_workflows
    };
    assert!(!runs("", "acme/a") && runs("", "acme/b"));
    assert!(runs("triggers: [{repos: [acme], trigger_github_workflows: true}]", "acme/a"));
    assert!(!runs("triggers: [{repos: [acme], trigger_github_workflows: false}]", "acme/b"));
}

#[test]
fn a_name_may_repeat_on_other_branches() {
    assert_eq!(jobs("name: a, branches: [^main$]\nname: a, skip_branches: [^main$]").len(), 2);
}

#[test]
fn jobs_that_cannot_work_are_refused() {
    assert_refused(
        |jobs| load("", &file(jobs), &[]),
        &[
            ("optional: true", 3, "needs a `name`"),
            ("name: a b", 3, "`/test` cannot name"),
            ("name: a, always_run: true, run_if_changed: x", 3, "set only one of"),
            ("name: a, trigger: x", 3, "set both `trigger` and `rerun_command`"),
            ("name: a, trigger: x, rerun_command: /y", 3, "does not match"),
            ("name: a, trigger: y, rerun_command: y", 3, "must start with `/`"),
            ("name: a\nname: a, branches: [^main$]", 4, "already has the name `a`"),
            ("name: a\nname: b, context: A", 4, "already has the context `A`"),
            ("name: a, timeout: 0s", 3, "more than zero"),
            ("name: a, timeout: 99999h", 3, "longer than a year"),
            ("name: a, runner: {}", 3, "set exactly one"),
            ("name: a, runner: {workflow: ../x.yml}", 3, "in .github/workflows"),
            ("name: a, runner: {repository_dispatch: x, ref: y}", 3, "`ref` goes with"),
            ("name: a, runner: {http: ci.test}", 3, "is not a URL"),
        ],
    );
}

#[test]
fn reports_follow_their_scopes() {
    let text = "github_reporter: {no_comment_repos: [acme/a], summary_comment_repos: [acme]}
plank: {report_template: all, report_templates: {acme/a: own}}";
    let report = |repo| {
        let ReportOptions { no_comment, summary_comment, footer } = by_prow(text, repo).report;
        (no_comment, summary_comment, footer.unwrap().text().to_owned())
    };
    assert_eq!(report("acme/a"), (true, true, "own".into()));
    assert_eq!(report("else/a"), (false, false, "all".into()));
}
