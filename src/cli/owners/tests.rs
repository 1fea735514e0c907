use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;

fn checkout(files: &[(&str, &str)]) -> TempDir {
    let root = TempDir::new().unwrap();
    for (file, text) in [(".git", ""), ("OWNERS", "approvers: [root]")].iter().chain(files) {
        let path = root.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    root
}

fn ask(here: &Path, paths: &[&str]) -> anyhow::Result<Report> {
    let args = Args {
        repo: None,
        json: false,
        config: Default::default(),
        repo_name: None,
        paths: paths.iter().map(PathBuf::from).collect(),
    };
    examine(&args, Layout::default(), here)
}

fn as_json(report: &Report) -> Value {
    serde_json::from_str(&report.to_json().unwrap()).unwrap()
}

#[test]
fn the_report_says_who_and_from_where() {
    let root = checkout(&[
        ("pkg/OWNERS", r"filters: {'\.go$': {approvers: [ann], reviewers: [bob], labels: [go]}}"),
        ("bad/OWNERS", "\napprovers: ann"),
    ]);
    let report = ask(root.path(), &["pkg/a.go", "bad/a"]).unwrap();
    assert!(report.found_broken_files());
    insta::assert_snapshot!(anstream::adapter::strip_str(&report.to_string()), @r"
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
    let root = checkout(&[("pkg/a.go", "")]);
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
        assert_eq!(as_json(&ask(&here, &[given]).unwrap())["paths"][0]["path"], expected);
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
    let report = ask(root.path(), &["directory/a", "file/a"]).unwrap();
    assert_eq!(as_json(&report)["cover"], json!(["root"]));
}

#[test]
fn control_characters_are_printed_as_escapes() {
    let root = checkout(&[("a/OWNERS", r#"approvers: ["x\e[2J\x9b\u202ey"]"#)]);
    let report = ask(root.path(), &["a/b"]).unwrap();
    assert!(report.to_string().contains(r"x\u{1b}[2J\u{9b}\u{202e}y"));
    assert!(report.to_json().unwrap().contains(r"x\u001b[2J\u009b\u202ey"));
}
