use std::collections::BTreeMap;
use std::time::Instant;

use proptest::prelude::*;

use super::*;
use crate::owners::lint::LintKind;

fn deciding_line(text: &str, path: &str) -> Option<usize> {
    resolve(&[("CODEOWNERS", text)], &[path])[0].code_owners().unwrap().number
}

fn matches(pattern: &str, path: &str) -> bool {
    deciding_line(&format!("{pattern} @ann"), path).is_some()
}

fn lints(text: &[u8], files: &[&str]) -> Vec<(LintKind, Option<usize>)> {
    let source = Arc::new(Source::parse(SourceKind::CodeOwners, text));
    let sources = BTreeMap::from([("CODEOWNERS".to_owned(), source)]);
    let found = lint(&Layout::default(), &sources, &files.iter().map(|it| (*it).into()).collect());
    found.into_iter().map(|it| (it.kind, it.at.line)).collect()
}

#[test]
fn patterns_match_as_on_github() {
    for (pattern, matched, unmatched) in [
        ("lib", "lib a/lib a/lib/b", "lib.rs Lib mylib"),
        ("lib/", "lib/a a/lib/b/c", "lib a/lib"),
        ("/lib", "lib lib/a/b", "a/lib"),
        ("src/lib", "src/lib src/lib/a", "a/src/lib src/libs"),
        ("*", "a a/b/.c", ""),
        ("*.rs", "a.rs a/.rs a.rs/b", "a.rsx"),
        ("docs/*", "docs/a", "docs docs/a/b a/docs/b"),
        ("/l*", "l lib/a/b", "a/lib"),
        ("**/logs", "logs a/b/logs/c", "a/logs2"),
        ("src/**", "src/a src/a/b", "src a/src/b"),
        ("a/**/z", "a/z a/b/c/z/d", "a/bz b/a/z"),
        ("gr?ße", "größe a/grüße", "grße gr/ße"),
        (r"a\*b", "a*b", "ab axb"),
        ("/app/[id].ts", "app/[id].ts", "app/i.ts"),
        ("c#/", "c#/a", "c/a"),
        ("/", "", "a a/b"),
    ] {
        for (paths, wanted) in [(matched, true), (unmatched, false)] {
            for path in paths.split_whitespace() {
                assert_eq!(matches(pattern, path), wanted, "{pattern} on {path}");
            }
        }
    }
    assert!(matches(r"/my\ notes/", "my notes/a"));
}

#[test]
fn the_last_matching_line_alone_decides() {
    let text = "* @ann\n/api/ @bob @acme/core # and not @cy\n/api/gen/\n!/api/x @cy\n";
    let files = [
        (".github/CODEOWNERS", text),
        ("CODEOWNERS", "* @second"),
        ("docs/CODEOWNERS", "* @third"),
    ];
    assert_eq!(needs(&files, "a"), "ann");
    assert_eq!(needs(&files, "api/x"), "bob member");
    assert_eq!(needs(&files, "api/gen/a"), "any collaborator");
    assert_eq!(needs(&files[1..], "a"), "second");
    assert_eq!(needs(&[("docs/CODEOWNERS", "/api/ @bob")], "a"), "any collaborator");
}

#[test]
fn an_owner_that_cannot_be_resolved_is_named_and_lets_nobody_else_in() {
    for owner in ["@gone", "bob", "@bob,", "@@bob", "bob@example.com"] {
        let text = format!("* @ann\n/api/ {owner}\n");
        let path = resolve(&[("CODEOWNERS", &text)], &["api/a"]).remove(0);
        assert!(path.requirement == Requirement::Approver && path.approvers.is_empty(), "{owner}");
        assert_eq!(path.code_owners().unwrap().unresolved, [owner]);
    }
}

#[test]
fn it_decides_only_where_no_other_file_has_a_say() {
    let files = [
        ("CODEOWNERS", "* @ann"),
        ("OWNERS_ALIASES", "aliases: {ann: [impostor]}"),
        ("pkg/OWNERS", "approvers: [bob]"),
        ("empty/OWNERS", "labels: [x]"),
        ("bad/OWNERS", "approvers: bob"),
        ("own.md", "---\napprovers: [cy]\n---\n"),
        ("plain.md", "Text."),
    ];
    let paths = ["a", "pkg/a", "empty/a", "bad/a", "own.md", "plain.md"];
    assert_eq!(
        paths.map(|path| needs(&files, path)),
        ["ann", "bob", "", "blocked by bad/OWNERS", "cy", "ann"]
    );
    assert_eq!(needs(&[files[0], ("OWNERS", "approvers: [root]")], "a"), "root");
}

#[test]
fn a_file_as_people_save_it_means_the_same() {
    let text = "# Größe\n* @ann\n/api/\t@bob\n";
    let utf16 = [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(u16::to_le_bytes);
    let owner_of_api = |bytes: &[u8]| {
        let source = Arc::new(Source::parse(SourceKind::CodeOwners, bytes));
        let owners = Owners::new(Layout::default(), [("CODEOWNERS".to_owned(), source)]);
        let path = owners.resolve(["api/a"], &|name| vec![name.clone()]).remove(0);
        (spaced(path.approvers.iter()), path.code_owners().unwrap().number)
    };
    for bytes in [
        text.replace('\n', "\r\n").into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        text.replace('\t', "\u{a0}").into_bytes(),
        format!("\u{feff}{}", text.trim_end()).into_bytes(),
        utf16.collect(),
        b"# Gr\xf6\xdfe\n* @ann\n  /api/ @bob".to_vec(),
    ] {
        assert_eq!(owner_of_api(&bytes), ("bob".to_owned(), Some(3)), "{bytes:?}");
    }
    for unreadable in [&b"* @ann\n/gr\xf6\xdfe/ @bob"[..], b"\n*\0 \0@\0a\0"] {
        assert_eq!(lints(unreadable, &[]), [(LintKind::Broken, Some(2))]);
    }
}

#[test]
fn lint_finds_what_does_not_work_as_it_reads() {
    let text = b"/api/ @bob\n* @ann a@example.com\n/gone/ @cy\n!a @cy\n/a bob\n";
    let found = lints(text, &["api/a", "a", "b"]);
    use LintKind::{BadLine, DeadFilter, EmailAddress, OverruledLine};
    let kinds = [OverruledLine, EmailAddress, DeadFilter, BadLine, BadLine];
    assert_eq!(found, Vec::from_iter(kinds.into_iter().zip((1..).map(Some))));
}

/// The best of three, since other tests run beside it.
fn seconds_for(lines: usize) -> f64 {
    let line = |n| format!("/src/part{n}/ @team{n}\n*.ext{n} @ann\n**/gen{n}/*.go @bob\n");
    let text: String = (0..lines / 3).map(line).collect();
    let paths = Vec::from_iter((0..lines / 30).map(|n| format!("src/part{n}/a.go")));
    let time = |_| {
        let start = Instant::now();
        let found =
            resolve(&[("CODEOWNERS", &text)], &Vec::from_iter(paths.iter().map(String::as_str)));
        assert_eq!(spaced(found[7].approvers.iter()), "team7");
        start.elapsed().as_secs_f64()
    };
    (0..3).map(time).fold(f64::MAX, f64::min)
}

#[test]
fn at_scale_time_grows_with_the_lines_plus_the_paths() {
    // The larger file has nearly 3 MB. Trying each line on each path would take 100 times as long.
    let (small, large) = (seconds_for(13_000), seconds_for(130_000));
    assert!(large < 35.0 * small, "{small} s, then {large} s");
}

#[test]
fn a_file_past_the_limit_blocks_all_but_its_own_repair() {
    let at_limit = format!("* @ann\n#{}", " ".repeat(MAX_FILE_BYTES - 8));
    assert_eq!(needs(&[("CODEOWNERS", &at_limit)], "a"), "ann");
    let files = [("CODEOWNERS", &*(at_limit + " ")), ("docs/CODEOWNERS", "* @bob")];
    assert_eq!(needs(&files, "a"), "blocked by CODEOWNERS");
    assert_eq!(needs(&files, "CODEOWNERS"), "admin for CODEOWNERS");
}

#[test]
fn many_stars_take_no_exponential_time() {
    let pattern = ["**/"; 40].concat() + &["*a"; 40].concat() + "*b*";
    assert!(!matches(&pattern, &vec!["a".repeat(60); 40].join("/")));
}

proptest! {
    #[test]
    fn the_index_finds_the_last_line_that_matches_by_itself(
        patterns in prop::collection::vec(r"/?(([ab?]|\*[ab]|\\a){1,3}/|\*\*/){0,2}[ab*]{1,2}/?", 1..8),
        path in "([ab]{1,3}/){0,3}[ab]{1,3}",
    ) {
        let last = patterns.iter().rposition(|pattern| matches(pattern, &path));
        prop_assert_eq!(deciding_line(&patterns.join("\n"), &path), last.map(|index| index + 1));
    }
}

#[test]
#[ignore = "needs BOWSPRIT_CODEOWNERS_CORPUS, a directory with patterns.json and real files"]
fn the_reference_corpus_holds() {
    #[derive(serde::Deserialize)]
    struct Case {
        pattern: String,
        paths: BTreeMap<String, bool>,
    }
    let folder = std::path::PathBuf::from(std::env::var_os("BOWSPRIT_CODEOWNERS_CORPUS").unwrap());
    let read = |name: &str| std::fs::read(folder.join(name)).unwrap();
    let cases: Vec<Case> = serde_json::from_slice(&read("patterns.json")).unwrap();
    for Case { pattern, paths } in &cases {
        for (path, wanted) in paths {
            assert_eq!(matches(pattern, path), *wanted, "{pattern} on {path}");
        }
    }
    assert_eq!(cases.iter().map(|case| case.paths.len()).sum::<usize>(), 153);
    for name in ["istio.CODEOWNERS", "tetragon.CODEOWNERS"] {
        // Without their repositories, no pattern has a file to match.
        let found = lints(&read(name), &[]);
        assert!(
            found.len() > 10 && found.iter().all(|it| it.0 == LintKind::DeadFilter),
            "{found:?}"
        );
    }
}
