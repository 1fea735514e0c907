//! What the words around a command do to it.

use crate::command::{Meaning, ReviewCommand, Syntax, Takes, parse, scan};

const fn syntax(name: &'static str, keywords: &'static [&'static str], takes: Takes) -> Syntax {
    Syntax { name, keywords, takes }
}

const ENABLED: &[Syntax] = &[
    syntax("lgtm", &["cancel"], Takes::Names),
    syntax("remove-lgtm", &[], Takes::Nothing),
    syntax("approve", &["cancel", "no-issue", "files"], Takes::Names),
    syntax("hold", &["cancel"], Takes::Names),
    syntax("unhold", &[], Takes::Nothing),
    syntax("ok-to-test", &["cancel"], Takes::Names),
    syntax("retest", &[], Takes::Nothing),
    syntax("test", &[], Takes::Names),
    syntax("assign", &[], Takes::Names),
    syntax("retitle", &[], Takes::Text),
];

/// Each command that counts, and `?` for each that gets a hint instead.
fn understood(body: &str) -> String {
    let parsed = scan(body).into_iter().flat_map(|line| parse(&line, ENABLED));
    let each = parsed.filter_map(|(line, meaning)| match meaning {
        Meaning::Review(ReviewCommand::LiftHold { all: true }) => Some("LiftAll".to_owned()),
        Meaning::Review(command) => format!("{command:?}").split(' ').next().map(String::from),
        Meaning::Other => Some(line.to_string()),
        Meaning::Unknown => None,
        _ if meaning.is_garbled_block() => Some("?block".to_owned()),
        _ => Some("?".to_owned()),
    });
    each.collect::<Vec<_>>().join(", ")
}

fn assert_each(meaning: &str, bodies: &[&str]) {
    for body in bodies {
        assert_eq!(understood(body), meaning, "{body}");
    }
}

#[test]
fn only_a_commit_or_plain_thanks_may_follow_lgtm() {
    let plain = ["/lgtm!", "/lgtm.", "/lgtm, thanks", "/lgtm Thank you, @ann! 🎉 :tada:"];
    assert_each("Lgtm", &plain);
    assert_each(
        "Lgtm",
        &["/lgtm 4f2a9c1e thanks", "/lgtm ❤️", "／ｌｇｔｍ！", "\u{200b}/lg\u{ad}tm"],
    );
    let qualified = ["/lgtm not yet", "/lgtm ?", "/lgtm？", "/lgtm 4f2a9c1e?", "/lgtm please"];
    assert_each("?", &qualified);
    assert_each(
        "?",
        &["/lgtm 👎", "/lgtm :-1:", "/lgtm no thanks", "/lgtm thanks, but", "/lgtm不行"],
    );
}

#[test]
fn prose_may_follow_approve_unless_it_denies_asks_or_sets_a_condition() {
    let plain = ["/approve for the API part", "/approve, no objections", "/approve no-issue."];
    assert_each("Approve", &plain);
    assert_each("Approve", &["/approve see https://example.com/a?b=c", "/approve!"]);
    let denying = ["/approve no", "/approve I don’t think so", "/approve withdrawn", "/approve -1"];
    assert_each("?", &denying);
    assert_each("?", &["/approve deny", "/approve declined", "/approve I disapprove"]);
    assert_each("?block", &["/approve undo", "/approve Remove", "/approve no-issue off"]);
    assert_each("Approve", &["/approve good to remove that flag"]);
    let asking = ["/approve?", "/approve please", "/approve is needed from @ann"];
    assert_each("?", &asking);
    assert_each(
        "?",
        &["/approve once CI is green", "/approve (if it builds)", "/approve only docs"],
    );
    assert_each("", &["/approve/approve.go is wrong", "/approve.go is wrong"]);
}

#[test]
fn any_prose_may_follow_a_hold_or_a_cancel_however_it_is_joined() {
    let holds = ["/hold, ann should see", "/hold:wait", "/hold...", "/hold\u{200b}", "/hold，等等"];
    assert_each("Hold", &holds);
    assert_each("Hold", &["/hold等等", "/hold-until-friday", "/hold cancellation is untested"]);
    assert_each("Hold", &["/hold, cancel it later", "/hold until I say /hold cancel"]);
    let cancels = ["/lgtm cancel...", "/lgtm, cancel", "/lgtm 4f2a9c1e cancel", "/remove-lgtm: no"];
    assert_each("CancelLgtm", &cancels);
    assert_each("CancelApproval", &["/approve no-issue cancel.", "/approve cancel吧"]);
    assert_each("?block", &["/hlod", "/lgtm `cancel`", "/approve cancle", "/lgtm-cancel"]);
    assert_each("Hold", &["/hold cancel_token leaks", "/hold cancel() leaks", "/hold cancel.go"]);
    assert_each("Hold", &["/hold/wait for ann"]);
    assert_each("CancelLgtm", &["/remove-lgtm--wrong one", "/lgtm/cancel"]);
    assert_each("?block", &["/lgtm cancelled", "/approve oops, cancel"]);
    assert_each("", &["/holder", "/hold/hold.go"]);
}

#[test]
fn a_lift_takes_prose_but_no_question_or_condition() {
    assert_each(
        "LiftHold",
        &["/hold cancel, no longer needed", "/hold cancel…", "/unhold all good"],
    );
    assert_each("LiftAll", &["/hold cancel all", "/unhold all, thanks"]);
    assert_each(
        "?",
        &[
            "/unhold?",
            "/unhold never",
            "/unhold as soon as it builds",
            "/unhold once the release is out",
        ],
    );
}

#[test]
fn a_later_hold_counts_and_a_later_grant_only_among_commands() {
    assert_each("Lgtm, Hold", &["/lgtm /hold", "/lgtm/hold", "/lgtm, /hold until Friday"]);
    assert_each("Lgtm, Approve", &["/lgtm /approve", "/lgtm thanks /approve no-issue"]);
    assert_each("/assign @ann, Lgtm", &["/assign @ann /lgtm"]);
    assert_each("?, Hold", &["/lgtm but /hold for now"]);
    assert_each("Approve, ?block", &["/approve /hlod"]);
    assert_each("?, ?", &["/lgtm /approve is what this needs"]);
    assert_each("/assign @ann for /approve, ?", &["/assign @ann for /approve"]);
    assert_each("Hold", &["/hold until /lgtm", "/other-bot run /hold"]);
    assert_each("Approve", &["/approve the `/retest` fix", "/approve files /test/**"]);
    assert_each("/assign @ann, Hold", &["/assign @ann /hold"]);
    assert_each("/assign @ann., Hold", &["/assign @ann./hold"]);
    assert_each("/retitle Fix /lgtm，please", &["/retitle Fix /lgtm，please"]);
    assert_each("/retitle Fix it, Hold", &["/retitle Fix it /hold"]);
}

#[test]
fn a_harmless_command_takes_a_courtesy() {
    assert_each("/retest", &["/retest please", "/retest!", "/retest, thanks @ann 🙏"]);
    assert_each("OkToTest", &["/ok-to-test thanks", "/ok-to-test。"]);
    assert_each("/test unit", &["/test unit, please", "/test unit\u{200b} thank you!"]);
    assert_each("/assign @thanks", &["/assign @thanks please"]);
    assert_each("/test Deploy 🚀", &["/test Deploy 🚀"]);
    assert_each("/test ?", &["/test ?"]);
    assert_each("?", &["/ok-to-test is what this needs", "/ok-to-test?"]);
}
