use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::json;

use super::*;

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Config {
    jobs: Vec<Job>,
    templates: BTreeMap<String, serde::de::IgnoredAny>,
}

#[derive(Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
struct Job {
    name: String,
    optional: bool,
    #[serde(deserialize_with = "null_as_default")]
    retries: u8,
    address: Option<std::net::Ipv4Addr>,
}

#[test]
fn scalars_become_strings_as_written() {
    let written = ["007", "no", "1e3", "0x1F", "1.10", "True"];
    assert_eq!(parse::<Vec<String>>(&format!("[{}]", written.join(", "))).unwrap(), written);
    assert_eq!(parse::<Vec<String>>("[1e3, 1.10,-5]").unwrap(), ["1e3", "1.10", "-5"]);
}

#[test]
fn an_untyped_reader_gets_only_numbers_that_print_as_written() {
    let value: serde_json::Value = parse("[7, -7, 0.5, 007, 1.10, no, true, '1', ~]").unwrap();
    assert_eq!(value, json!([7, -7, 0.5, "007", "1.10", "no", true, "1", null]));
}

#[test]
fn nothing_gives_the_default() {
    for text in ["", "\n", "# note", "---", "null", "\u{feff}", "---\n---\n", "jobs:", "jobs: ~"] {
        assert_eq!(parse(text), Ok(Config::default()), "{text:?}");
    }
    assert_eq!(parse("retries:"), Ok(Job::default()));
}

#[test]
fn own_keys_beat_merged_ones_and_earlier_merges_beat_later() {
    let text = "templates:
  a: &a {name: 007, optional: yes}
  b: &b {name: b, retries: 2}
jobs:
- {optional: off, <<: [*a, *b]}";
    let expected = Job { name: "007".into(), retries: 2, ..Job::default() };
    assert_eq!(parse::<Config>(text).unwrap().jobs, [expected]);
}

#[test]
fn an_alias_means_the_latest_anchor_of_its_name() {
    assert_eq!(parse::<Vec<String>>("[&a x, &a y, &b z, *a]").unwrap(), ["x", "y", "z", "y"]);
}

#[test]
fn problems_name_line_and_path() {
    let cases = [
        ("unknown field", "jobs:\n- name: a\n  nmae: b", "line 3: jobs[0]: unknown field `nmae`"),
        ("wrong type", "jobs:\n- {}\n- optional: 3", "line 3: jobs[1].optional: expected true or"),
        ("custom error", "jobs:\n- name: a\n  address: x", "line 3: jobs[0].address: invalid IPv4"),
        ("merged", "templates:\n  a: &a {retries: x}\njobs:\n- <<: *a", "line 2: jobs[0].retries:"),
        ("repeated field", "jobs: []\n\njobs: []", "line 3: duplicate key `jobs`, first on line 1"),
        ("repeated map key", "templates:\n  a: 1\n  a: 2", "line 3: templates: duplicate key `a`"),
        ("second document", "jobs: []\n---\njobs: []", "line 3: a second document"),
        ("unclosed quote", "\njobs: 'a\n\n\n", "line 2: unclosed quote"),
        ("missing colon", "jobs: []\noops\n\ntemplates:", "line 2: simple key expected ':'"),
        ("tab", "jobs:\n- name: a\n\toptional: true", "line 3: indent with spaces"),
        ("anchored", "jobs: &all\n  a: 1", "line 1: jobs: expected a list"),
        ("block text", "jobs: |\n\n  a", "line 1: jobs: expected a list"),
        ("control", "jobs:\r\n\u{1b}", "line 2: control character U+001B"),
        ("unknown anchor", "\njobs: *x", "line 2: `*` refers to no earlier anchor"),
        ("self reference", "jobs: &x [*x]", "line 1: `*` refers to no earlier anchor"),
        ("JSON value", "{\"jobs\": [\n{\"retries\": 300\n}]}", "line 2: jobs[0].retries: invalid"),
        (
            "fraction",
            "jobs: [{retries: 1.0}]",
            "line 1: jobs[0].retries: expected a whole number, found 1.0",
        ),
    ];
    for (name, text, expected) in cases {
        let problem = parse::<Config>(text).unwrap_err().to_string();
        assert!(problem.starts_with(expected) && !problem.contains("column"), "{name}: {problem}");
    }
}

#[test]
fn broken_json_is_blamed_on_its_own_line() {
    let refusal = |text: &str| json_documents(text).unwrap_err().to_string();
    let good = r#"{"a": 1}"#;
    for (broken, cause) in [
        (r#"{"a": NaN}"#, " at column 7: expected value"),
        (r#"{"a": None}"#, " at column 7: expected value"),
        (r#"{'a': 1}"#, " at column 2: key must be a string"),
        (r#"{"a": 1,}"#, " at column 9: trailing comma"),
        (r#"{"a": 1"#, ": the value that starts here is never closed"),
        (r#"{"a": "cut"#, ": the value that starts here is never closed"),
    ] {
        for (line, before) in [(1, String::new()), (2, "\n".into()), (2, format!("{good}\n"))] {
            let text = format!("{before}{broken}\n{good}\n");
            assert_eq!(refusal(&text), format!("line {line}: not valid JSON{cause}"), "{text}");
        }
    }
}

#[test]
fn null_is_no_text_unless_it_is_quoted() {
    for (written, name) in [("null", ""), ("~", ""), ("", ""), ("'null'", "null")] {
        assert_eq!(parse::<Job>(&format!("name: {written}")).unwrap().name, name);
    }
}

#[test]
fn every_document_is_read() {
    let names = |text| {
        parse_all::<Job>(text)
            .map(|jobs| jobs.into_iter().map(|(job, _)| job).collect::<Vec<_>>())
            .unwrap()
            .into_iter()
            .map(|job| job.name)
    };
    assert!(names("---\nname: a\n---\n# none\n---\nname: b\n").eq(["a", "b"]));
    assert!(names("{\n\t\"name\": \"\\ud83d\\ude00\"}\n{\"name\": \"b\"}\n").eq(["😀", "b"]));
}

#[test]
fn json_lines_keep_their_lines() {
    let problem = parse_all::<Job>("{}\n\n{} {}\n{\"retries\": \"x\"}").unwrap_err();
    assert_eq!(problem.line, Some(4));
}

#[test]
fn a_block_that_ends_the_file_gains_no_line_break() {
    for (text, name) in
        [("name: |\n  a", "a"), ("name: |\n  a\n", "a\n"), (r#"name: "a\n""#, "a\n")]
    {
        assert_eq!(parse::<Job>(text).unwrap().name, name, "{text}");
    }
}

#[test]
fn a_key_may_be_repeated_where_nobody_reads_it() {
    assert!(parse::<Config>("templates:\n  a: {env: 1, env: 2}").is_ok());
}

#[test]
fn a_variant_is_a_name_or_a_mapping_with_one_key() {
    #[derive(Debug, Deserialize, PartialEq)]
    enum Step {
        Sweep,
        Say { body: String },
    }
    let steps = parse::<Vec<Step>>("[Sweep, Say: {body: 1}]").unwrap();
    assert_eq!(steps, [Step::Sweep, Step::Say { body: "1".into() }]);
}

#[test]
fn limits_are_refused_by_name() {
    let chain = |length: usize, width: usize| {
        let link = |n: usize| format!("- &a{} [{}]\n", n + 1, format!("*a{n},").repeat(width));
        "- &a0 x\n".to_owned() + &(0..length).map(link).collect::<String>()
    };
    let cases = [
        ("flow lists", "[".repeat(1 << 20), "nested more than 64"),
        ("flow mappings", "{a: ".repeat(1 << 18), "nested more than 64"),
        ("JSON", "{\"a\":".repeat(1 << 18), "nested more than 64"),
        ("block lists", "- ".repeat(1 << 19), "nested more than 64"),
        ("depth through aliases", chain(100, 1), "nested more than 64"),
        ("JSON values in a row", "{}".repeat(1 << 19), "a second document"),
        ("billion laughs", chain(9, 10), "aliases expand to more than 16 MiB"),
    ];
    for (name, text, expected) in cases {
        let problem = parse::<serde_json::Value>(&text).unwrap_err();
        assert!(problem.cause.starts_with(expected), "{name}: {problem}");
    }
}

#[test]
fn the_deepest_text_allowed_fits_a_workers_stack() {
    assert!(parse::<serde_json::Value>(&("{a: ".repeat(64) + &"}".repeat(64))).is_ok());
}

#[test]
fn decoding_follows_the_byte_order_mark() {
    for bytes in [&b"\xc3\xa9"[..], b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"] {
        assert_eq!(decode(bytes).unwrap(), "é");
    }
    assert_eq!(decode(b"a\r\nb\n# caf\xe9\n").unwrap_err().line, Some(3));
    assert_eq!(decode(b"\xff\xfea\0\n\0\0\xd8").unwrap_err().line, Some(2));
}

proptest! {
    #[test]
    fn any_text_is_read_or_blamed_on_one_of_its_lines(
        text in r#"([\[\]{},"'|>#!%?\\\t\r\n a1é]|: |- |&a |\*a|<<: |---\n|\\u|\PC){0,40}"#,
    ) {
        if let Err(problem) = parse_all::<serde_json::Value>(&text) {
            prop_assert!((1..=last_line(&text)).contains(&problem.line.unwrap()), "{problem}");
        }
    }

    #[test]
    fn json_strings_survive(texts in prop::collection::vec(r"(?s)(.|[\x00-\xa0\u{2028}\u{feff}\u{ffff}]){0,9}", 0..9)) {
        prop_assert_eq!(parse::<Vec<String>>(&from_json(&json!(texts).to_string())), Ok(texts));
    }
}
