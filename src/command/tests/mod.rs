use proptest::prelude::*;

use super::spelling::{Spelling, spelling};
use super::*;

mod words;

fn found(body: &str) -> Vec<String> {
    scan(body).iter().map(ToString::to_string).collect()
}

#[test]
fn a_command_in_the_authors_own_words_counts() {
    let cases = [
        ("upper case", "/LGTM"),
        ("three spaces", "   /lgtm  "),
        ("byte order mark", "\u{feff}/lgtm"),
        ("after a list", "- one\n- two\n/lgtm"),
        ("after a quote", "> why?\n/lgtm"),
        ("after a quoted fence", "> ```\n> x\n\n/lgtm"),
        ("before a rule", "/lgtm\n---\nsent from a phone"),
        ("after a fence", "```\n/hold\n```\n/lgtm"),
        ("after a list's fence", "1. run\n   ```\n   /hold\n   ```\n/lgtm"),
        ("after an indented fence", "    ```\n\n/lgtm"),
        ("after inline code in three backticks", "```x```\n/lgtm"),
        ("straight after details", "<details>\nlog\n</details>\n/lgtm"),
        ("after a fence in details", "<details>\n```\n/hold\n```\n</details>\n\n/lgtm"),
        ("straight after an image tag", "<img src=\"a.png\">\n/lgtm"),
        ("after a comment", "<!-- <pre>\n```\n-->\n/lgtm"),
        ("after a comment opener in code", "`<!--` and `<pre>`\n/lgtm"),
        ("after a closed pre", "<pre>\n/hold\n</pre>\n/lgtm"),
        ("after a lone backtick", "a ` b\n/lgtm"),
        ("after generics", "Vec<String> and a < b\n/lgtm"),
        ("with a comment beside it", "/lgtm <!-- cancel -->"),
        ("above mail history", "/lgtm\r\n\r\nOn Monday, Ann wrote:\r\n/hold"),
        ("below marked history", "On Monday, Ann wrote:\n> /hold\n\n/lgtm"),
        ("after versions", "Bump etcd.\n\nFrom: v3.5.1\nTo: v3.6.0\n\n/lgtm"),
        ("after a quoted line of code", "On line 40 you wrote:\n`x.unwrap()`\n\n/lgtm"),
        ("after a tag's name", "Don't inline the <script> tag.\n\n/lgtm"),
        ("after mail headers in code", "```\nFrom: a\nDate: b\n```\n/lgtm"),
    ];
    for (name, body) in cases {
        assert_eq!(found(body), ["/lgtm"], "{name}");
    }
}

#[test]
fn what_is_shown_or_hidden_is_no_command() {
    let cases = [
        ("mid-line", "say /lgtm"),
        ("no word", "/ lgtm\n//lgtm\n/"),
        ("fenced", "~~~\r/lgtm\r~~~"),
        ("unclosed fence", "```sh\n/lgtm"),
        ("shorter fence inside", "````\n```\n/lgtm\n````"),
        ("fenced in a list", "- a\n  ```\n  /lgtm\n  ```"),
        ("unindented in a list's fence", "1. a\n   ```\n/lgtm\n   ```"),
        ("fenced in details", "<details>\n```\n/lgtm\n```\n</details>"),
        ("fenced after a summary", "<details><summary>a</summary>```\n/lgtm\n```"),
        ("indented", "a\n\n    /lgtm\n\t/lgtm"),
        ("inline code", "`a\n/lgtm\nb`"),
        ("pre", "<PRE class=x>\n\n/lgtm\n\n</pre>"),
        ("code begun mid-line", "see <code>\n/lgtm\n</code>"),
        ("pre not closed by another tag", "<pre></code><!-- </pre> -->\n/lgtm"),
        ("comment", "<!--\n/lgtm\n-->"),
        ("comment begun mid-line", "a <!--\n\n/lgtm\n\n-->"),
        ("unclosed comment", "a <!-- b\n/lgtm"),
        ("attribute", "<div title=\">\n/lgtm\n\">"),
        ("link title", "[a](b '\n/lgtm\n')"),
        ("link definition", "[a]:\n/lgtm"),
        ("image text", "![a\n/lgtm\n](b)"),
        ("quoted", "> /lgtm"),
        ("original message", "ok\n\n-----Original Message-----\n/lgtm"),
        ("mail headers", "ok\n________\nFrom: Ann\nSent: Monday\n\n/lgtm"),
        ("mail headers with an address", "ok\n\nFrom: ann@example.com\nTo: Bob\n\n/lgtm"),
        ("three mail headers", "ok\n\nFrom: Ann\nTo: Bob\nSubject: Re: fix\n\n/lgtm"),
        ("in a closed script", "See <script>\n\n/lgtm\n\n</SCRIPT>"),
        ("wrapped attribution", "ok\n\nOn Monday, Ann <a@example.com>\nwrote:\n\n/lgtm"),
    ];
    for (name, body) in cases {
        assert_eq!(found(body), [""; 0], "{name}");
    }
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    let lines: Vec<u32> = scan("/a\r\n/b\r\r/c\n/d").iter().map(|command| command.line).collect();
    assert_eq!(lines, [1, 2, 4, 5]);
}

#[test]
fn any_blank_parts_words_and_commas_part_names() {
    let command = &scan("/Assign\u{a0}@Ann,@bob ,\tcy")[0];
    assert_eq!(command.name, "assign");
    assert!(command.words().eq(["@Ann,@bob", ",", "cy"]));
    assert!(command.names().eq(["@Ann", "@bob", "cy"]));
}

#[test]
fn every_command_of_a_long_comment_is_found() {
    assert_eq!(scan(&"/a `b` <i><!-- c -->\n".repeat(3000)).len(), 3000);
}

#[test]
fn near_misses_are_corrected() {
    let enabled: &[(&str, &[&str])] = &[
        ("approve", &["cancel", "no-issue"]),
        ("lgtm", &["cancel"]),
        ("remove-hold", &[]),
        ("ok-to-test", &[]),
        ("sig", &[]),
        ("test", &["?"]),
    ];
    let hint = |line: &str| Spelling::NearMiss(line.into());
    let cases = [
        ("/approve", Spelling::Exact),
        ("/approve CANCEL", Spelling::Exact),
        ("/approve no problem", Spelling::Exact),
        ("/test a", Spelling::Exact),
        ("/approve Cancle @all", hint("/approve cancel")),
        ("/approve no issue", hint("/approve no-issue")),
        ("/lgmt thanks", hint("/lgtm")),
        ("/aprove cancel", hint("/approve cancel")),
        ("/remove hold", hint("/remove-hold")),
        ("/ok to test", hint("/ok-to-test")),
        ("/ok-to Test now", hint("/ok-to-test")),
        ("/ok", Spelling::Unknown),
        ("/signal node", Spelling::Unknown),
        ("/sig/", Spelling::Unknown),
        ("/usr/bin/env", Spelling::Unknown),
    ];
    for (line, expected) in cases {
        assert_eq!(spelling(&scan(line)[0], enabled), expected, "{line}");
    }
}

const MARKUP: &str =
    r"(\n|\n|\r|/lgtm|/é|```|~~~|`|<!--|-->|</?pre>|<div|[>\[\]()!\t ]|- |    |: |\PC){0,40}";

proptest! {
    #[test]
    fn a_command_is_always_on_a_line_that_starts_with_a_slash(body in MARKUP) {
        let text = body.replace("\r\n", "\n");
        let lines: Vec<&str> = text.split(['\n', '\r']).collect();
        for command in scan(&body) {
            prop_assert!(lines[command.line as usize - 1].trim_start().starts_with('/'));
            if let Spelling::NearMiss(hint) = spelling(&command, &[("lgtm", &["cancel"])]) {
                prop_assert!(hint == "/lgtm" || hint == "/lgtm cancel");
            }
        }
    }

    #[test]
    fn nothing_in_a_longer_fence_is_a_command(body in MARKUP) {
        prop_assert_eq!(scan(&format!("{}\n{body}", "`".repeat(200))), []);
    }
}
