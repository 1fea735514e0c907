use std::process::Command;

use tempfile::TempDir;

use super::*;
use crate::config::{Config, RepoConfig};
use crate::domain::{MergeMethod, RepoName};

const CODEOWNERS: (&str, &str) = (".github/CODEOWNERS", "* @ann @bob\n");

fn checkout(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (file, text) in files {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn run_in(root: &TempDir, dry_run: bool) -> Result<String> {
    init(&Args { repo: Some(root.path().to_owned()), dry_run }, root.path())
}

/// What `init` says, and what its file means.
fn initialised(root: &TempDir) -> (String, RepoConfig) {
    let said = run_in(root, false).unwrap();
    let text = fs::read_to_string(root.path().join(RepoFile::PATH)).unwrap();
    let plugins = crate::yaml::parse("repo_config: {allowed: [acme]}").unwrap();
    let file = RepoFile::parse(RepoFile::PATH, &text).unwrap();
    (said, Config { plugins, ..Config::default() }.for_repo_with(&RepoName::new("acme/a"), &file))
}

#[test]
fn only_a_check_that_is_sure_to_report_is_required() {
    let root = checkout(&[
        CODEOWNERS,
        (
            ".github/workflows/ci.yml",
            "on: [push, pull_request]\njobs:\n  lint: {}\n  unit: {name: 'Test: #1, \"all\"'}\n  \
             each: {strategy: {matrix: {os: [a, b]}}}\n  call: {uses: ./x.yml}\n  \
             named: {name: 'On ${{ github.ref }}'}",
        ),
        (
            ".github/workflows/docs.yaml",
            "on: {pull_request: {paths: [docs/**]}}\njobs: {site: {}, Lint: {}}",
        ),
        (
            ".github/workflows/main.yml",
            "on: {pull_request: {branches: [main, 'v*']}}\njobs: {e2e: {}}",
        ),
        (
            ".github/workflows/greet.yml",
            "on: {pull_request_target: {types: opened}}\njobs: {greet: {}}",
        ),
        (".github/workflows/release.yml", "on: {push: {tags: ['v*']}}\njobs: {publish: {}}"),
        (".github/workflows/old/unread.yml", "on: pull_request\njobs: {gone: {}}"),
    ]);
    let (said, config) = initialised(&root);
    let tide = config.tide.unwrap();
    assert_eq!(tide.contexts("main").required, ["Test: #1, \"all\"", "lint", "e2e"]);
    assert_eq!(tide.contexts("v1").required, ["Test: #1, \"all\"", "lint"]);
    assert_eq!(tide.contexts("main").required_if_present, ["greet", "site"]);
    assert!(tide.merge && !tide.allow_no_checks && tide.batch.is_none());
    assert!(config.approve.changes_requested_blocks && config.lgtm.exclude_committers);
    assert!(!said.contains("Worth knowing"), "{said}");
}

#[test]
fn batches_and_merges_without_checks_follow_the_workflows() {
    let on = "on: {pull_request: {paths: [src/**]}, push: {branches: ['bowsprit/batch/**']}}";
    let root =
        checkout(&[CODEOWNERS, (".github/workflows/ci.yml", &format!("{on}\njobs: {{a: {{}}}}"))]);
    let tide = initialised(&root).1.tide.unwrap();
    assert!(tide.allow_no_checks && tide.batch.unwrap().test_branch);
}

#[test]
fn self_approval_is_forbidden_only_where_another_approver_exists() {
    for (approvers, is_forbidden) in [("[ann]", false), ("[ann, bob]", true), ("[acme/core]", true)]
    {
        let (_, config) = initialised(&checkout(&[("OWNERS", &format!("approvers: {approvers}"))]));
        assert_eq!(config.approve.forbid_self_approval, is_forbidden, "{approvers}");
        assert!(config.plugins.contains("blunderbuss"));
    }
}

#[test]
fn what_would_keep_a_pull_request_from_merging_is_pointed_out() {
    let (said, _) = initialised(&checkout(&[]));
    assert!(
        said.contains("Create .github/CODEOWNERS") && said.contains("No workflow tests"),
        "{said}"
    );
    let files = [
        ("CODEOWNERS", "/a @ann\n/b bob\n"),
        ("a", ""),
        ("b", ""),
        (".github/workflows/x.yml", "on: ["),
    ];
    let (said, _) = initialised(&checkout(&files));
    for note in [
        "CODEOWNERS, line 2: `bob` is no owner",
        "bowsprit.yaml has no code owner",
        "1 file has no owner who could approve",
        "1 file has a single code owner",
        "not listed: .github/workflows/x.yml, line 1",
    ] {
        assert!(said.contains(note), "{note}\n{said}");
    }
}

#[test]
fn it_overwrites_nothing() {
    let root = checkout(&[CODEOWNERS, (RepoFile::PATH, "mine")]);
    assert!(run_in(&root, false).unwrap_err().to_string().contains("was left as it is"));
    assert!(run_in(&root, true).unwrap().contains("merge_method"));
    assert_eq!(fs::read_to_string(root.path().join(RepoFile::PATH)).unwrap(), "mine");
}

#[test]
fn the_merge_method_and_the_name_come_from_git() {
    let root = checkout(&[CODEOWNERS]);
    for line in [
        "init --initial-branch main",
        "remote add origin git@git.example:acme/widgets.git",
        "commit --allow-empty -m One",
        "switch -c topic",
        "commit --allow-empty -m Two",
        "switch main",
        "merge --no-ff --no-edit topic",
    ] {
        let mut git = Command::new("git");
        git.current_dir(&root).env("GIT_CONFIG_GLOBAL", root.path().join("none"));
        git.args(["-c", "user.name=Ann", "-c", "user.email=ann@example.com"]).args(line.split(' '));
        assert!(git.output().unwrap().status.success(), "{line}");
    }
    let (said, config) = initialised(&root);
    assert_eq!(config.tide.unwrap().merge_method("main"), MergeMethod::Merge);
    assert!(said.contains("{allowed: [acme/widgets]}") && said.contains("--org acme "), "{said}");
}
