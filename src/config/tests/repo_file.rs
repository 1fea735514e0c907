use super::*;
use crate::domain::MergeMethod;

const PLUGINS: &str = "plugins: {acme: [lgtm, size, issue-management]}
external_plugins: {acme: [{name: needs-rebase}, {name: stats}]}
approve: [{repos: [acme], issue_required: true}]
lgtm: [{repos: [acme], store_tree_hash: true}]
owners: {filenames: {acme: {owners: CODE}}}
repo_config: {allowed: [acme/a]}";

const PROW: &str = "tide: {queries: [{orgs: [acme]}], merge_method: {acme: rebase}}
runners: {acme: {runner: {http: 'https://ci.test'}, timeout: 5m}}
presubmits: {acme/a: [{name: theirs}]}
branch-protection: {orgs: {acme: {protect: true, required_status_checks: {contexts: [cla]}}}}";

fn parse(text: &str) -> Result<RepoFile, Broken> {
    RepoFile::parse(RepoFile::PATH, text)
}

fn with_file(text: &str, repo: &str) -> RepoConfig {
    load(PLUGINS, PROW, &[]).unwrap().for_repo_with(&RepoName::new(repo), &parse(text).unwrap())
}

#[test]
fn a_file_that_is_empty_or_not_allowed_changes_nothing() {
    let config = load(PLUGINS, PROW, &[]).unwrap();
    for (text, repo) in [("# nothing\n", "acme/a"), (examples::REPO_FILE, "acme/b")] {
        let plain = config.for_repo(&RepoName::new(repo));
        assert_eq!(plain.repo_file_allowed, repo == "acme/a");
        assert_eq!(format!("{:?}", with_file(text, repo)), format!("{plain:?}"));
    }
}

#[test]
fn a_section_replaces_the_operators_whole_and_the_others_stay() {
    let config =
        with_file("plugins: [cherrypicker]\napprove: {covers: seen_files}\nowners: {}", "acme/a");
    assert_eq!(spaced(&config.plugins), "cherrypicker issue-management repo-config tide");
    assert_eq!((config.approve.covers, config.approve.issue_required), (Covers::SeenFiles, false));
    assert_eq!(config.layout.owners_file, "OWNERS");
    assert!(config.lgtm.store_tree_hash);
    assert_eq!(config.forwards[0].name, "stats");
}

#[test]
fn every_section_means_what_it_does_in_plugins_yaml() {
    // The key, the operator's spelling around the options, and the options.
    let (list, map, same) = ("[{repos: [a], @}]", "{a/b: {@}}", "{@}");
    let alike = [
        ("approve", list, "issue_required: true"),
        ("lgtm", list, "minimum_reviewers: 2"),
        ("hold", list, "owned: true"),
        ("triggers", list, "trigger_github_workflows: false"),
        ("welcome", list, "always_post: true"),
        ("invalid_commit_msg", list, "checks: [{name: fixupPrefix, disabled: true}]"),
        ("cherry_pick_approved", "[{org: a, repo: b, @}]", "approvers: [ann]"),
        ("dco", map, "contributing_branch: main"),
        ("repo_milestone", map, "maintainers_team: leads"),
        ("milestone_applier", map, "release/1: v1, repo: v2"),
        ("blunderbuss", same, "request_count: 1"),
        ("cherry_pick_unapproved", same, "comment: wait"),
        ("cherrypicker", same, "allow_all: true"),
        ("help", same, "help_guidelines_summary: read"),
        ("release_note", same, "guidelines_url: 'https://notes.test'"),
        ("retitle", same, "allow_closed_issues: true"),
        ("sigmention", same, "regexp: (a)(b)"),
        ("size", same, "s: 1"),
    ]
    .map(|(key, around, options)| (key, around.replace('@', options), format!("{{{options}}}")));
    let required = "prs: true, regexp: ^k/, missing_label: x";
    let unlike = [
        ("blockades", "[{repos: [a], blockregexps: [x]}]", "[{blockregexps: [x]}]"),
        (
            "require_matching_label",
            &format!("[{{org: a, {required}}}]"),
            &format!("[{{{required}}}]"),
        ),
        ("branch_cleaner", "{preserved_branches: {a: [x]}}", "{preserved_branches: [x]}"),
        ("label", "{restricted_labels: {a: [label: x]}}", "{restricted_labels: [label: x]}"),
        ("override", "{allowed_github_teams: {a: [x]}}", "{allowed_github_teams: [x]}"),
        (
            "owners",
            "{skip_collaborators: [a], mdyamlrepos: [a]}",
            "{skip_collaborators: yes, mdyamlrepos: yes}",
        ),
    ]
    .map(|(key, theirs, own)| (key, theirs.to_owned(), own.to_owned()));
    let (allowing, repo) = ("repo_config: {allowed: ['*']}", RepoName::new("a/b"));
    let base = load(allowing, "", &[]).unwrap();
    for (key, theirs, own) in alike.into_iter().chain(unlike) {
        let expected = format!("{:?}", by_plugins(&format!("{allowing}\n{key}: {theirs}"), "a/b"));
        let laid_over = base.for_repo_with(&repo, &parse(&format!("{key}: {own}")).unwrap());
        assert_eq!(format!("{laid_over:?}"), expected, "{key}");
        assert_ne!(format!("{:?}", base.for_repo(&repo)), expected, "{key}");
    }
}

#[test]
fn a_repositorys_tide_stands_alone() {
    let text = "tide:
  queries: [{labels: [ship]}]
  update_branch: true
  merge_method: {^release/: squash}
  context_options: {from-branch-protection: true, branches: {dev/x: {required-contexts: [e2e]}}}";
    let tide = with_file(text, "acme/a").tide.unwrap();
    assert!(tide.update_branch && tide.queries.len() == 1);
    let methods = ["release/1", "main"].map(|branch| tide.merge_method(branch));
    assert_eq!(methods, [MergeMethod::Squash, MergeMethod::Merge]);
    assert_eq!(tide.contexts("dev/x").required, ["cla", "e2e"]);
    let off = with_file("tide: {}", "acme/a");
    assert!(off.tide.is_none() && !off.plugins.contains("tide"));
}

#[test]
fn a_repositorys_jobs_never_reach_the_operators_url() {
    let jobs = |text| {
        let jobs = with_file(text, "acme/a").presubmits.into_iter();
        jobs.map(|job| (job.name, job.runner, job.timeout.as_secs())).collect::<Vec<_>>()
    };
    assert_eq!(jobs("presubmits: [{name: deploy}]"), [("deploy".into(), Runner::default(), 300)]);
    let workflow = Runner::Workflow { file: "ci.yml".into(), git_ref: None };
    assert_eq!(jobs("runners: {runner: {workflow: ci.yml}}"), [("theirs".into(), workflow, 7200)]);
    assert!(with_file("presubmits: []", "acme/a").runs_workflows);
}

#[test]
fn urls_and_other_repositories_are_refused_with_the_reason() {
    let (url, scope) = ("only the operator can name a URL", "cannot name another");
    assert_refused(
        parse,
        &[
            ("presubmits:\n- name: a\n  runner: {http: 'https://x.test'}", 3, url),
            ("runners:\n  runner:\n    <<: {http: 'https://x.test'}", 3, url),
            ("presubmits:\n- spec: &r {http: 'https://x.test'}\n  name: a\n  runner: *r", 2, url),
            ("size: {}\nexternal_plugins: []", 2, url),
            ("repo_config: {allowed: ['*']}", 1, "the operator decides"),
            ("approve:\n- repos: [a/b]", 2, scope),
            ("plugins:\n  acme: [lgtm]", 1, scope),
            ("presubmits:\n  acme/b: []", 1, scope),
            ("dco:\n  '*': {}", 2, scope),
            ("tide:\n  queries:\n  - orgs: [acme]", 3, scope),
            ("require_matching_label:\n- org: acme", 2, scope),
            ("plugins:\n- transfer-issue", 2, "moves issues to other repositories"),
            (
                "tide:\n  merge_method: {acme/a: squash}",
                2,
                "patterns of branches, not repositories",
            ),
        ],
    );
}

#[test]
fn mistakes_are_refused_as_in_the_operators_files() {
    assert_refused(
        parse,
        &[
            ("aprove: {}", 1, "did you mean `approve`?"),
            ("tide:\n  querys: []", 2, "did you mean `queries`?"),
            ("presubmits:\n- name: a\n- name: a", 3, "already has the name"),
            (
                "presubmits: [{name: a, always_run: true}]\n\
                 tide: {queries: [{}], context_options: {optional-contexts: [a]}}",
                2,
                "makes it required",
            ),
        ],
    );
    let file =
        parse("plugins: [cat]\npresubmits: [{name: a, spec: {}, labels: {a/b: c}}]").unwrap();
    let names = file.findings(&|plugin| plugin != "cat").into_iter().map(|finding| finding.name);
    assert_eq!(spaced(names), "presubmits.spec cat presubmits.labels");
}

#[test]
fn the_cost_of_reading_is_bounded() {
    let repeated = |item: &str, count| vec![item; count].join(",");
    let blockades = format!(
        "blockades: [&b {{blockregexps: [{}]}}, {}]",
        repeated("x", 30),
        repeated("*b", 30)
    );
    let labels = format!("label: {{additional_labels: [{}]}}", repeated("x", 30_000));
    let costly = format!("blockades: [{{blockregexps: [{}]}}]", r"'\pL{4}[a-z]{200}',".repeat(99));
    assert_refused(
        parse,
        &[
            (&blockades, 1, "more than 512 patterns"),
            (&costly, 1, "more than 8 MiB"),
            (&labels, 1, "20000 values"),
        ],
    );
    assert!(parse(&"#".repeat(RepoFile::MAX_BYTES + 1)).unwrap_err().cause.contains("bytes"));
}

#[test]
fn a_file_can_turn_batches_on() {
    let text = "tide: {queries: [{labels: [lgtm]}], batch: {parallel: 2, test_branch: true}, batch_size_limit: 5}";
    let tide = with_file(text, "acme/a").tide.unwrap();
    assert_eq!(
        (tide.batch.map(|it| (it.parallel, it.size_limit)), tide.update_branch),
        (Some((2, 5)), true)
    );
}
