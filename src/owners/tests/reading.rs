use proptest::prelude::*;

use super::super::filter::Filter;
use super::*;

#[test]
fn files_are_read_as_people_write_them() {
    let cases = [
        ("Windows", "\u{feff}# note\r\napprovers:\r\n- ann  \r\n", "ann root"),
        ("scalars", "approvers: [007, no, 1e3]", "007 1e3 no root"),
        ("blank items", "approvers:\n-\n- ''\n- '@Ann'\nreviewers:", "Ann root"),
        ("unindented flow list", "approvers: [\nann,\n]", "ann root"),
        ("other keys", "emeritus_approvers: [ann]\noptions: {color: red}", "root"),
        ("letter case", "Approvers: [ann]\nOPTIONS: {No_Parent_Owners: yes}", "ann"),
        ("anchors", "reviewers: &all [ann]\napprovers: *all", "ann root"),
        ("filters ignored", "labels: [a]\nfilters: {'(': {approvers: [ann]}}", "root"),
        ("filters beside empty keys", "labels: []\nfilters: {x: {approvers: [ann]}}", "ann root"),
    ];
    for (name, text, expected) in cases {
        let files = [("OWNERS", "approvers: [root]"), ("a/OWNERS", text)];
        assert_eq!(needs(&files, "a/x"), expected, "{name}");
    }
}

#[test]
fn a_broken_file_names_line_and_cause() {
    let filters: String = (0..300).map(|n| format!("  f{n}:\n")).collect();
    let cases = [
        ("approvers:\n\t- ann", 2, "not tabs"),
        ("approvers:\n- @ann", 2, "quote a name"),
        ("```yaml\napprovers: [ann]\n```", 1, "Markdown backticks"),
        ("options:\n  no_parent_owners:\u{a0}true", 2, "no-break space"),
        ("- ann", 1, "must be a mapping"),
        ("\napprovers: ann", 2, "must be a list"),
        ("approvers:\n- ann\n- name: bob", 3, "must be a list"),
        ("approvers: [ann]\nApprovers: [bob]", 2, "duplicate key"),
        ("filters:\n  a: {}\n  a: {}", 3, "duplicate key"),
        ("options:\n  no_parent_owners: true\n  no_parent_owners: false", 3, "duplicate key"),
        ("options:\n  no_parent_owner: true", 2, "did you mean `no_parent_owners`"),
        ("options:\n  noParentOwners: true", 2, "did you mean `no_parent_owners`"),
        ("options: {no_parent_owners:true}", 1, "did you mean `no_parent_owners`"),
        ("options:\n  no_parent_owners: 'true'", 2, "true or false"),
        ("filters:\n  a: {}\n  '*.go':\n    approvers: [ann]", 3, "not a regular expression"),
        ("filters:\n  '(.{999}){999}': {}", 2, "would compile to more than 4 MiB"),
        (&format!("filters:\n{filters}"), 258, "more than 256 filters"),
    ];
    for (text, line, cause) in cases {
        let source = Source::parse(SourceKind::Owners, text.as_bytes());
        let problem = source.problem().expect(text);
        assert!(problem.line == Some(line) && problem.cause.contains(cause), "{text}: {problem}");
    }
}

#[test]
fn oversized_files_and_repeated_aliases_are_broken() {
    let oversized =
        Source::parse(SourceKind::Owners, &vec![b'#'; SourceKind::Owners.max_bytes() + 1]);
    assert!(oversized.problem().unwrap().cause.contains("1048577 bytes"));
    let repeated = Source::parse(SourceKind::Aliases, b"aliases:\n  a: [x]\n  A: [y]");
    assert_eq!(repeated.problem().unwrap().line, Some(3));
}

#[test]
fn likely_mistakes_that_prow_allows_are_warned_of() {
    let cases = [
        ("approver: [ann]", "did you mean `approvers`"),
        ("no_parent_owners: true", "belongs under"),
        ("approvers:\n- ann\n  - bob", "`ann - bob` is read as one name"),
        ("labels: [a]\nfilters: {a: {}}", "`filters` is ignored"),
    ];
    for (text, expected) in cases {
        let source = Source::parse(SourceKind::Owners, text.as_bytes());
        assert!(
            source.problem().is_none() && spaced(source.warnings()).contains(expected),
            "{text}"
        );
    }
}

#[test]
fn filters_follow_gos_syntax() {
    let cases = [
        ("{{name}}/x", "{{name}}/x", "name/x"),
        ("^a{,2}$", "a{,2}", "aa"),
        ("^a{1,2}$", "aa", "aaa"),
        (r"^\Qa.b+\E.$", "a.b+c", "axbbc"),
        (r"^[[\]]$", "[", "a"),
        ("^[]a&&b~~-]$", "&", "c"),
        (r"^[\w-.]+$", "a-b.c", "é"),
        (r"^[^[:alpha:]\d]$", "_", "1"),
        (r"\<a\>", "<a>", "a"),
        (r"\bgo\b", "égo", "ago"),
        (r"^\p{^Greek}\x{41}\101$", "aAA", "αAA"),
        ("(?i)readme", "docs/README", "read"),
    ];
    for (pattern, matched, unmatched) in cases {
        let filter = Filter::new(pattern, 1, &mut 0).unwrap();
        assert!(filter.matches(matched) && !filter.matches(unmatched), "{pattern}");
    }
}

proptest! {
    #[test]
    fn a_pattern_compiles_or_is_named(pattern in r"[\\\[\]{}():^QEpxdw1,é*-]{0,12}") {
        match Filter::new(&pattern, 1, &mut 0) {
            Ok(filter) => _ = filter.matches("a"),
            Err(cause) => prop_assert!(cause.contains(&pattern)),
        }
    }

    #[test]
    fn a_broken_file_blocks_and_an_intact_one_does_not(
        text in r"(approvers: |filters: |aliases: |options: |---\n|\n|  |- |: |[\[\]{},*&a]|\PC){0,20}",
        file in prop::sample::select(vec!["OWNERS", "OWNERS_ALIASES"]),
    ) {
        let source = Source::parse(Layout::default().kind(file), text.as_bytes());
        let verdict = needs(&[(file, &text), ("a.md", &text)], "b");
        prop_assert_eq!(verdict == format!("blocked by {file}"), source.problem().is_some());
    }

    #[test]
    fn any_bytes_are_read_or_blamed_on_a_line(bytes in any::<Vec<u8>>()) {
        for kind in [SourceKind::Owners, SourceKind::Aliases, SourceKind::Markdown] {
            prop_assert!(Source::parse(kind, &bytes).problem().is_none_or(|p| p.line.is_some()));
        }
    }
}
