use std::cell::RefCell;

use super::*;

const TREE: &[(&str, &str)] = &[
    ("OWNERS_ALIASES", "aliases: {Devs: {ann, leads}, leads: [bob], empty: }"),
    ("OWNERS", "approvers: [root]\nreviewers: [rev]\nlabels: [top]"),
    ("pkg/OWNERS", "approvers: [devs, '@acme/core']\nrequired_reviewers: [qa]\nlabels: [pkg]"),
    ("web/OWNERS", "filters: {'^css/': {approvers: [css]}, 'x$': {approvers: [x]}}"),
    ("safe/OWNERS", "approvers: [safe]\noptions: {no_parent_owners: true}"),
    ("safe/in/OWNERS", "approvers: [in]"),
    ("left/OWNERS", "approvers: [gone, empty]\noptions: {no_parent_owners: true}"),
    ("open/OWNERS", "approvers: [open]\noptions: {auto_approve_unowned_subfolders: true}"),
    ("open/bad/OWNERS", "["),
    ("bad/OWNERS", "["),
    ("bad/in/OWNERS", "approvers: [in]"),
    ("bad/safe/OWNERS", "approvers: [safe]\noptions: {no_parent_owners: true}"),
    ("vendor/a/b/OWNERS", "["),
    ("own.md", "---\r\ntitle: A\r\napprovers: [writer]\r\n---\r\ntext"),
    ("site.md", "---\nlabels: 3\ntitle: a: b\n---\n"),
    ("bad.md", "---\napprovers: [\n---\n"),
];

#[test]
fn approvers_are_those_met_on_the_way_up() {
    let cases = [
        ("aliases one level deep, and teams", "pkg/a/b", "ann leads member root"),
        ("a longer name is another directory", "pkg2/a", "root"),
        ("filters add up", "web/css/x", "css root x"),
        ("filters see the relative path", "web/a/css/y", "root"),
        ("no parent owners", "safe/in/a", "in safe"),
        ("no parent owners, but nobody found", "left/a", "root"),
        ("an unowned subfolder", "open/new/a", "nothing"),
        ("the directory itself is not spared", "open/a", "open root"),
        ("denied directory", "vendor/a/b/c", "root"),
        ("front matter", "own.md", "root writer"),
        ("front matter about something else", "site.md", "root"),
        ("broken front matter", "bad.md", "root"),
        ("beside a broken file", "bad/a", "blocked by bad/OWNERS"),
        ("below a broken file", "bad/in/a", "blocked by bad/OWNERS"),
        ("sheltered from a broken file", "bad/safe/a", "safe"),
        ("a repair", "bad/OWNERS", "root"),
        ("a repair is never spared", "open/bad/OWNERS", "open root"),
    ];
    for (name, path, expected) in cases {
        assert_eq!(needs(TREE, path), expected, "{name}");
    }
}

#[test]
fn an_admin_repairs_what_has_no_owners_above_it() {
    let (root, aliases) = (("OWNERS", "["), ("OWNERS_ALIASES", "["));
    let intact = ("OWNERS", "approvers: [root]");
    assert_eq!(needs(&[root], "OWNERS"), "admin for OWNERS");
    assert_eq!(needs(&[("a/OWNERS", "[")], "a/OWNERS"), "admin for a/OWNERS");
    assert_eq!(needs(&[intact, aliases], "OWNERS"), "blocked by OWNERS_ALIASES");
    assert_eq!(needs(&[intact, aliases], "OWNERS_ALIASES"), "admin for OWNERS_ALIASES");
    assert_eq!(needs(&[root, aliases], "OWNERS"), "admin for OWNERS");
    assert_eq!(needs(&[root, aliases], "OWNERS_ALIASES"), "admin for OWNERS_ALIASES");
}

#[test]
fn each_role_walks_on_its_own() {
    let found = resolve(TREE, &["pkg/a", "safe/a", "web/css/x"]);
    assert_eq!(spaced(found[0].labels.iter()), "pkg top");
    assert_eq!(spaced(found[0].required_reviewers.iter()), "qa");
    assert_eq!(spaced(found[1].nearest_reviewers.iter()), "rev");
    assert_eq!(spaced(found[2].nearest_approvers.iter()), "css x");
}

#[test]
fn listed_files_fold_into_listed_ancestors() {
    let cases: [(&[&str], &str); 6] = [
        (&["pkg/a", "safe/in/a"], "pkg/OWNERS safe/in/OWNERS"),
        (&["pkg/a", "own.md", "a"], "OWNERS OWNERS OWNERS"),
        (&["safe/in/a", "a"], "safe/in/OWNERS OWNERS"),
        (&["safe/in/a", "safe/a", "a"], "safe/OWNERS safe/OWNERS OWNERS"),
        (&["bad/a", "bad/OWNERS"], "bad/OWNERS OWNERS"),
        (&["open/new/a", "own.md"], "- own.md"),
    ];
    for (paths, expected) in cases {
        let listed = resolve(TREE, paths).into_iter().map(|o| o.listed_under.unwrap_or("-".into()));
        assert_eq!(spaced(listed), expected, "{paths:?}");
    }
}

#[test]
fn files_that_share_a_cached_source_stay_apart() {
    let source = Arc::new(Source::parse(SourceKind::Owners, b"approvers: [ann]"));
    let files = ["a/OWNERS", "b/OWNERS"].map(|path| (path.to_owned(), Arc::clone(&source)));
    let found = Owners::new(Layout::default(), files).resolve(["a/x", "b/x"], &|n| vec![n.clone()]);
    assert_eq!(spaced(found.iter().flat_map(|o| &o.listed_under)), "a/OWNERS b/OWNERS");
}

#[test]
fn each_name_is_looked_up_once() {
    let asked = RefCell::new(Vec::new());
    let files =
        [("OWNERS", "approvers: [ann]\nreviewers: [ANN]"), ("a/OWNERS", "approvers: [Ann]")];
    owners(&files).resolve(["x", "a/x"], &|name| {
        asked.borrow_mut().push(name.clone());
        vec![name.clone()]
    });
    assert_eq!(spaced(asked.take()), "ann");
}

#[test]
fn only_files_outside_denied_directories_are_wanted() {
    let layout = Layout { markdown_front_matter: true, ..Layout::default() };
    assert_eq!(
        spaced(layout.sources(["a/b.md", "vendor/x/y/z.md", "_output/c/d"])),
        ".github/CODEOWNERS CODEOWNERS OWNERS OWNERS_ALIASES a/OWNERS a/b.md docs/CODEOWNERS \
         vendor/OWNERS vendor/x/OWNERS"
    );
    let layout = Layout::default();
    assert!(layout.could_name_owners("a/OWNERS") && layout.could_name_owners("OWNERS_ALIASES"));
    for path in ["a/OWNERS_ALIASES", "a/CODEOWNERS", "a.md", "_output/c/OWNERS"] {
        assert!(!layout.could_name_owners(path), "{path}");
    }
}
