use std::collections::{BTreeMap, BTreeSet};

use crate::config::Batch;
use crate::pool::awaited_workflows;

/// For a workflow `CI` that a member's head had to pass.
fn awaited(on: &str, paths: &[&str], config: &Batch) -> Result<Vec<String>, String> {
    let files =
        BTreeMap::from([(".github/workflows/ci.yml".into(), format!("name: CI\non: {on}"))]);
    let (paths, of_heads) = (paths.iter().copied().collect(), BTreeSet::from(["CI".to_owned()]));
    awaited_workflows(&files, "bowsprit/batch/main/7", &paths, &of_heads, config)
}

#[test]
fn a_workflow_that_tests_heads_must_run_on_test_branches_too() {
    let run = |on| awaited(on, &["a.rs"], &Batch::default());
    for on in [
        "push",
        "[pull_request, push]",
        "{push: , pull_request: }",
        "{push: {branches: [main, 'bowsprit/batch/**']}}",
        "{push: {branches: 'bowsprit/batch/ma?in/[0-9]+'}}",
        "{push: {branches-ignore: [docs/*], tags: [v*]}}",
    ] {
        assert_eq!(run(on), Ok(vec!["CI".to_owned()]), "{on}");
    }
    for on in [
        "pull_request",
        "{push: {branches: [main]}, pull_request: }",
        "{push: {branches: ['bowsprit/*']}}",
        "{push: {branches: ['**', '!bowsprit/**']}}",
        "{push: {branches-ignore: ['bowsprit/**']}}",
        "{push: {tags: [v*]}}",
    ] {
        let why = "The workflow CI does not run on bowsprit/batch/ branches.";
        assert_eq!(run(on), Err(why.to_owned()), "{on}");
    }
    assert_eq!(run("pull_request_target"), Ok(vec![]));
    let mut lenient = Batch::default();
    lenient.ignored_workflows.push("CI".into());
    assert_eq!(awaited("pull_request", &["a.rs"], &lenient), Ok(vec![]));
}

#[test]
fn path_filters_are_read_as_github_reads_them() {
    for (filter, paths, runs) in [
        ("paths: ['**.js']", &["src/a/b.js"][..], true),
        ("paths: ['*.js']", &["src/b.js"], false),
        ("paths: ['*.jsx?']", &["page.js"], true),
        ("paths: ['**/README.md']", &["README.md"], true),
        ("paths: ['docs/**/*.md']", &["docs/a.md"], true),
        ("paths: ['src/**', '!src/docs/**']", &["src/docs/a.md"], false),
        ("paths: ['*.md', '!README.md', 'README*']", &["README.md"], true),
        (r"paths: ['a\+b.(c)']", &["a+b.(c)"], true),
        ("paths-ignore: ['docs/**']", &["docs/a.md"], false),
        ("paths-ignore: ['docs/**']", &["docs/a.md", "é.rs"], true),
    ] {
        let found = awaited(&format!("{{push: {{{filter}}}}}"), paths, &Batch::default());
        assert_eq!(found.unwrap().len(), usize::from(runs), "{filter} on {paths:?}");
    }
}

#[test]
fn a_filter_that_cannot_be_read_is_never_taken_to_exclude_a_batch() {
    let found = awaited("{push: {paths: ['src/[a-']}}", &["src/a"], &Batch::default());
    assert_eq!(found, Err("The workflow CI has the unreadable filter src/[a-.".to_owned()));
}

#[test]
fn a_workflow_whose_file_cannot_be_read_is_never_taken_to_have_passed() {
    let found = awaited("{push", &["a.rs"], &Batch::default());
    assert_eq!(found, Err("The workflow CI has no readable file in a batch.".to_owned()));
}
