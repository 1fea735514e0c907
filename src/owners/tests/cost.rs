use super::*;

/// `ann` approves whatever matches one of `count` patterns, each of which ends in its number.
fn filters(count: usize, pattern: &str) -> String {
    let filter = |n| format!("  '{pattern}{n}': {{approvers: [ann]}}\n");
    "filters:\n".to_owned() + &(0..count).map(filter).collect::<String>()
}

fn problem(text: &str) -> Option<String> {
    Source::parse(SourceKind::Owners, text.as_bytes()).problem().map(ToString::to_string)
}

#[test]
fn a_file_may_be_full_of_ordinary_filters() {
    let ordinary = filters(256, r"(?i)(^|/)[^/]*(cloud|provider)\w+/.*\.(go|proto)");
    assert_eq!(needs(&[("OWNERS", &ordinary)], "a/Clouds/b.go255"), "ann");
}

#[test]
fn a_file_is_broken_at_the_filter_that_makes_it_too_costly() {
    let cases = [
        (r"\pL{4}[a-z]{200}", 20),
        ("((a{1000}){1000}){1000}", 2),
        ("(((){99999}){99999}){4000000000}", 2),
        // These are small once compiled, but ignoring their case takes long.
        (r"(?i)[\x00-\x{10FFFF}]", 5),
        (r"(?i:[\Wa])", 5),
    ];
    for (pattern, line) in cases {
        let problem = problem(&filters(256, pattern)).expect(pattern);
        let expected = format!("line {line}: with `{pattern}");
        assert!(problem.starts_with(&expected) && problem.contains("than 4 MiB"), "{problem}");
    }
}

#[test]
fn files_that_cost_too_much_together_grant_nothing() {
    let costly = filters(18, r"\pL{4}[a-z]{200}");
    assert_eq!(problem(&costly), None);
    let paths = Vec::from_iter((0..9).map(|n| format!("d{n}/OWNERS")));
    let mut files = vec![("OWNERS", "approvers: [root]")];
    files.extend(paths.iter().map(|path| (path.as_str(), costly.as_str())));
    for path in ["README", "d0/x", "d8/OWNERS"] {
        assert_eq!(needs(&files, path), "blocked by d8/OWNERS");
    }
    assert_eq!(needs(&files[..9], "README"), "root");
}
