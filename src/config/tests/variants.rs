//! Files as people's editors save them. Each reads as the clean one does, or says why not.

use super::examples::{JOBS, PLUGINS, PROW, REPO_FILE};
use super::*;
use crate::replay::Fixture;
use crate::yaml;

const FIXTURE: &str = "repo: {name: acme/a, members: [ann], files: {OWNERS: \"approvers: [ann]\"}}
plugins:
  lgtm:
  - repos: [acme]
    store_tree_hash: true
steps:
- open: {author: ann, files: [a.go]}
- comment:
    user: ann
    body: |-
      /hold
      /approve
  expect:
    approved: true
";

type Reading = fn(&str) -> Result<String, Broken>;

fn meaning(config: &Config) -> String {
    format!("{:?}", config.for_repo(&RepoName::new("acme/core")))
}

const FILES: [(&str, Reading); 5] = [
    (PLUGINS, |text| Ok(meaning(&load(text, "", &[])?))),
    (PROW, |text| Ok(meaning(&load("", text, &[])?))),
    (JOBS, |text| Ok(meaning(&load("", "", &[text])?))),
    (REPO_FILE, |text| Ok(format!("{:?}", RepoFile::parse("f", text)?))),
    (FIXTURE, |text| Ok(format!("{:?}", Fixture::parse_all("f", text)?))),
];

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(order).collect()
}

fn read_bytes(read: Reading, bytes: &[u8]) -> Result<String, Broken> {
    read(&yaml::decode(bytes).map_err(|problem| problem.in_file("f"))?)
}

/// Blanks inside a `|` block are part of its text, so those lines are left alone.
fn with_trailing_blanks(text: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut block = None;
    let padded = text.lines().map(|line| {
        block = block.filter(|&outer| indent(line) > outer);
        let blanks = if block.is_some() { "" } else { "  " };
        block = block.or((line.ends_with(": |") || line.ends_with(": |-")).then(|| indent(line)));
        format!("{line}{blanks}\n")
    });
    padded.collect()
}

#[test]
fn encodings_line_ends_and_blanks_change_nothing() {
    for (text, read) in FILES {
        let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let variants = [
            ("byte order mark", format!("\u{feff}{text}").into_bytes()),
            ("CRLF", text.replace('\n', "\r\n").into_bytes()),
            ("CR", text.replace('\n', "\r").into_bytes()),
            ("UTF-16LE", utf16(&marked, u16::to_le_bytes)),
            ("UTF-16BE", utf16(&marked, u16::to_be_bytes)),
            ("trailing blanks", with_trailing_blanks(text).into_bytes()),
            ("capital booleans", text.replace(": true", ": TRUE").into_bytes()),
        ];
        let clean = read(text).unwrap();
        for (name, bytes) in variants {
            assert_eq!(read_bytes(read, &bytes).as_ref(), Ok(&clean), "{name}");
        }
    }
}

#[test]
fn text_that_cannot_be_read_names_the_cause() {
    for (text, read) in FILES {
        let variants = [
            (utf16(text, u16::to_le_bytes), "UTF-8"),
            ([text.as_bytes(), b"# caf\xe9\n"].concat(), "save the file as UTF-8"),
            (text.replace("\n  ", "\n\t").into_bytes(), "tab"),
            (text.replacen("\n  ", "\n\u{a0}\u{a0}", 1).into_bytes(), "no-break space"),
        ];
        for (bytes, cause) in variants {
            let error = read_bytes(read, &bytes).unwrap_err();
            assert!(error.cause.contains(cause) && error.line.is_some(), "{cause}: {error}");
        }
    }
}

#[test]
fn a_no_break_space_after_any_key_is_named() {
    let keys = regex::Regex::new(r"(?m)^[ -]*[a-z][A-Za-z_/-]*: ").unwrap();
    for (text, read) in FILES {
        for key in keys.find_iter(text) {
            let mut changed = text.to_owned();
            changed.replace_range(key.end() - 1..key.end(), "\u{a0}");
            let error = read(&changed).unwrap_err();
            assert!(error.cause.contains("no-break space"), "{}: {error}", key.as_str());
        }
    }
}

#[test]
fn a_key_in_other_letter_case_is_never_skipped() {
    let keys = regex::Regex::new(r"(?m)^[ -]*([a-z][A-Za-z_/-]*):").unwrap();
    for (text, read) in FILES {
        let clean = read(text).unwrap();
        for key in keys.captures_iter(text).filter_map(|found| found.get(1)) {
            // A branch's name is data, and Git tells its cases apart.
            if key.as_str() == "main" {
                continue;
            }
            let mut changed = text.to_owned();
            changed.replace_range(key.range(), &key.as_str().to_uppercase());
            match read(&changed) {
                Ok(meaning) => assert!(meaning == clean, "`{}` is misread", key.as_str()),
                Err(error) => {
                    assert!(
                        error.cause.to_lowercase().contains(&key.as_str().to_lowercase()),
                        "{error}"
                    );
                }
            }
        }
    }
}
