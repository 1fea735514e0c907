use std::fs;

use clap::Parser;
use serde_json::json;
use tempfile::TempDir;

use super::*;

fn checkout(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (file, text) in [("OWNERS", "approvers: [root]")].iter().chain(files) {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

#[derive(Parser)]
struct Line {
    #[command(flatten)]
    args: Args,
}

fn ask(here: &Path, words: &[&str]) -> anyhow::Result<Box<dyn Answer>> {
    let line = Line::try_parse_from(["owners"].iter().chain(words))?;
    examine(&line.args, Layout::default(), here)
}

fn plain(answer: &dyn Answer) -> String {
    anstream::adapter::strip_str(&answer.to_string()).to_string()
}

#[test]
fn the_report_says_who_and_from_where() {
    let root = checkout(&[
        ("pkg/OWNERS", r"filters: {'\.go$': {approvers: [ann], reviewers: [bob], labels: [go]}}"),
        ("bad/OWNERS", "\napprovers: ann"),
    ]);
    let report = ask(root.path(), &["--repo=.", "pkg/a.go", "bad/a"]).unwrap();
    assert!(!report.passes());
    insta::assert_snapshot!(plain(&*report), @r"
    pkg/a.go
      approvers  ann  (pkg/OWNERS, filter \.go$)
                 root  (OWNERS)
      reviewers  bob  (pkg/OWNERS, filter \.go$)
      labels     go

    bad/a
      approvers  nobody until bad/OWNERS is repaired
      reviewers  nobody

    broken: bad/OWNERS, line 2: `approvers` must be a list with one `- name` to a line
    Smallest set of nearest approvers: ann
    No approver for: bad/a
    Collaborator status and team members are not checked offline.
    ");
}

#[test]
fn paths_are_taken_as_a_shell_user_means_them() {
    let root = checkout(&[(".git", ""), ("pkg/a.go", "")]);
    let (here, absolute) = (root.path().join("pkg"), root.path().join("new.go"));
    let cases = [
        ("./a.go", "pkg/a.go"),
        ("a.go/b/c", "pkg/a.go/b/c"),
        (".", "pkg/*"),
        ("..", "*"),
        ("../new/", "new/*"),
        (absolute.to_str().unwrap(), "new.go"),
    ];
    for (given, expected) in cases {
        assert_eq!(ask(&here, &[given]).unwrap().json()["paths"][0]["path"], expected);
    }
    let outside = ask(&here, &["../../x"]).err().unwrap();
    assert!(outside.to_string().contains("is outside the checkout"), "{outside}");
}

#[cfg(unix)]
#[test]
fn symlinks_are_not_followed() {
    let root = checkout(&[("real/OWNERS", "approvers: [ann]"), ("file/a", "")]);
    std::os::unix::fs::symlink("real", root.path().join("directory")).unwrap();
    std::os::unix::fs::symlink("../real/OWNERS", root.path().join("file/OWNERS")).unwrap();
    let report = ask(root.path(), &["--repo=.", "directory/a", "file/a"]).unwrap();
    assert_eq!(report.json()["cover"], json!(["root"]));
}

#[test]
fn control_characters_are_printed_as_escapes() {
    let root = checkout(&[("a/OWNERS", r#"approvers: ["x\e[2J\x9b\u202ey"]"#)]);
    let report = ask(root.path(), &["--repo=.", "a/b"]).unwrap();
    assert!(report.to_string().contains(r"x\u{1b}[2J\u{9b}\u{202e}y"));
    assert!(report.printable_json().contains(r"x\u001b[2J\u009b\u202ey"));
}

#[test]
fn lint_names_each_kind_of_mistake() {
    let root = checkout(&[
        (
            "OWNERS_ALIASES",
            "aliases:\n  api-team: [ann]\n  all: [api-team]\n  none: []\n  bo: [bo]",
        ),
        ("a/OWNERS", "approvers:\n- api-taem\n- docs-approvers\n- none\n- acme/leads\n- all\n- cy"),
        ("b/OWNERS", "filters:\n  '\\.go$': {approvers: [ann]}\n  ^b/: {approvers: [ann]}"),
        ("b/deep/x.go", ""),
        ("c/OWNERS", "approvers: [ann]\nfilters: {x: {}}"),
        ("d/OWNERS", "approvers: ann"),
        ("e/Owners", ""),
        ("e/OWNERS_ALIASES", ""),
        ("vendor/x/y/OWNERS", "approvers: ann"),
    ]);
    let lints = ask(root.path(), &["lint", "--repo=."]).unwrap();
    assert!(!lints.passes());
    insta::assert_snapshot!(plain(&*lints), @r"
    warning: OWNERS_ALIASES, line 3: `api-team` is an alias, but inside another it is read as a login
    warning: a/OWNERS, line 2: `api-taem` is not in OWNERS_ALIASES, so it is read as a login; did you mean `api-team`?
    warning: a/OWNERS, line 3: `docs-approvers` is not in OWNERS_ALIASES, so it is read as a login
    warning: a/OWNERS, line 4: the alias `none` has no members
    warning: b/OWNERS, line 3: the filter `^b/` matches no file; it is tried on paths from this file's directory
    warning: c/OWNERS, line 2: `filters` is ignored beside top-level owners or labels; move those under a `.*` filter
    warning: e/OWNERS_ALIASES: not read: aliases come only from `OWNERS_ALIASES` in the root
    warning: e/Owners: not read, as its name is not exactly `OWNERS`
    error: d/OWNERS, line 1: `approvers` must be a list with one `- name` to a line
    6 files read: 1 error, 8 warnings.
    ");
    let first = &lints.json()["warnings"][0];
    assert_eq!([&first["kind"], &first["line"]], [&json!("nested_alias"), &json!(3)]);
}

#[test]
fn warnings_fail_only_a_strict_lint() {
    let passes = |files, words| ask(checkout(files).path(), words).unwrap().passes();
    let doubtful = [("a/OWNERS", "approvers: [x-leads]")];
    assert!(passes(&doubtful, &["--repo=.", "lint"]));
    assert!(!passes(&doubtful, &["--repo=.", "lint", "--strict"]));
    assert!(passes(&[], &["--repo=.", "lint", "--strict"]));
}

#[test]
fn a_path_can_be_named_like_a_subcommand() {
    let root = checkout(&[]);
    for words in [
        &["--repo=.", "--", "lint"][..],
        &["--repo=.", "./lint"],
        &["--repo=.", "lint/../lint", "coverage"],
    ] {
        assert_eq!(ask(root.path(), words).unwrap().json()["paths"][0]["path"], "lint");
    }
    assert!(ask(root.path(), &["--repo=."]).is_err());
}

#[test]
fn coverage_groups_the_files_with_too_few_approvers() {
    let root = checkout(&[
        ("OWNERS", "filters: {'OWNERS$': {approvers: [root]}}"),
        ("README", ""),
        ("bad/OWNERS", "approvers: ann"),
        ("bad/a", ""),
        ("free/OWNERS", "approvers: [acme/core]\noptions: {auto_approve_unowned_subfolders: true}"),
        ("free/a", ""),
        ("free/sub/a", ""),
        ("solo/OWNERS", "approvers: [ann, ann, 'not a login']"),
        ("solo/a", ""),
    ]);
    let coverage = ask(root.path(), &["coverage", "--repo=."]).unwrap();
    assert!(!coverage.passes());
    insta::assert_snapshot!(plain(&*coverage), @r"
    No approver for 1 file  (OWNERS)
      README
    No approver for 1 file  (bad/OWNERS, line 1: `approvers` must be a list with one `- name` to a line)
      bad/a
    Only root for 2 files  (OWNERS)
      OWNERS
      bad/OWNERS
    Only ann for 1 file  (solo/OWNERS)
      solo/a
    9 files: 2 with no approver, 3 with one, 1 needing none.
    Collaborator status and team members are not checked offline.
    ");
    let gap =
        json!({ "file": "solo/OWNERS", "approvers": ["ann"], "broken": null, "paths": ["solo/a"] });
    assert_eq!(coverage.json()["gaps"][3], gap);
}

#[test]
fn one_approver_is_enough_unless_more_are_asked_for() {
    let root = checkout(&[]);
    let passes = |least| ask(root.path(), &["coverage", "--repo=.", least]).unwrap().passes();
    assert!(passes("--min-approvers=1") && !passes("--min-approvers=2"));
}

#[test]
fn in_a_git_checkout_ignored_and_deleted_files_do_not_count() {
    let root = checkout(&[(".gitignore", "out/"), ("out/OWNERS", "["), ("gone", "")]);
    for words in [["init", "-q"], ["add", "gone"]] {
        let git = std::process::Command::new("git").current_dir(root.path()).args(words).status();
        assert!(git.unwrap().success());
    }
    fs::remove_file(root.path().join("gone")).unwrap();
    let coverage = ask(&root.path().join("out"), &["coverage"]).unwrap();
    assert_eq!(coverage.json()["gaps"][0]["paths"], json!([".gitignore", "OWNERS"]));
    assert!(ask(root.path(), &["lint"]).unwrap().passes());
}

#[test]
fn codeowners_is_reported_with_its_deciding_line() {
    let text = "/api/ @ann bob@example.com\n*.md @ann @bob\n";
    let root =
        checkout(&[("CODEOWNERS", text), ("docs/CODEOWNERS", "!"), ("api/a", ""), ("a.md", "")]);
    assert!(
        plain(&*ask(root.path(), &["--repo=.", "lint"]).unwrap()).contains("0 errors, 0 warnings")
    );
    fs::remove_file(root.path().join("OWNERS")).unwrap();
    let said =
        |words: &[&str]| plain(&*ask(root.path(), &[&["--repo=."], words].concat()).unwrap());
    insta::assert_snapshot!(said(&["api/a", "b"]), @r"
    api/a
      approvers  ann  (CODEOWNERS, line 1: /api/)
      unusable   bob@example.com

    b
      approvers  anyone with write access  (CODEOWNERS: no line matches)

    warning: CODEOWNERS, line 1: `bob@example.com` cannot approve: GitHub does not tell whose address it is, so write `@login`
    Smallest set of nearest approvers: ann
    Collaborator status and team members are not checked offline.
    ");
    assert!(said(&["coverage"]).contains("Only ann for 1 file  (CODEOWNERS, line 1: /api/)"));
    assert!(said(&["lint"]).contains("docs/CODEOWNERS: not read, as only `CODEOWNERS` is"));
}
