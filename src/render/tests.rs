use proptest::prelude::*;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::{Override, Templates};
use crate::command;
use crate::config::Config;
use crate::domain::{
    Actor, Addressee, Approval, Approver, Broken, CodeOwnersLine, CommentKey, IssueRule, Login,
    MergeNeeds, Message, OwnersGroup, Remark, RepoName, Source, UserId,
};

fn templates() -> Templates {
    Templates::new(Vec::new(), Some("https://bot.example/".to_owned())).unwrap()
}

fn overriding(name: &str, text: &str) -> anyhow::Result<Templates> {
    Templates::new(vec![Override { name: name.to_owned(), text: text.to_owned() }], None)
}

fn group(file: &str, covered_by: &[&str]) -> OwnersGroup {
    OwnersGroup {
        file: file.to_owned(),
        url: format!("https://github.com/acme/widgets/blob/main/{file}"),
        covered: !covered_by.is_empty(),
        covered_by: covered_by.iter().map(|login| Login::new(login)).collect(),
        paths: 2,
        paths_left: usize::from(covered_by.is_empty()),
        examples_left: vec![file.replace("OWNERS", "a.go")],
        unowned: false,
        lapsed: Vec::new(),
        code_owners: None,
        open_to_all: false,
        only_author: false,
        lacks_file: false,
    }
}

fn approval(groups: Vec<OwnersGroup>) -> Approval {
    Approval {
        approved: false,
        overridden_by: None,
        approvers: vec![Approver {
            login: Login::new("Ada_1"),
            url: "https://github.com/acme/widgets/pull/1".to_owned(),
            covers_nothing: false,
            is_author: false,
        }],
        groups,
        suggested: vec![Login::new("Ben")],
        broken: Vec::new(),
        changed_paths: 4,
        issue: IssueRule::NotRequired,
        command_help_link: None,
        pr_process_link: None,
        objectors: Vec::new(),
        needs: MergeNeeds { lgtms: 1, approval: true, ..MergeNeeds::default() },
    }
}

fn addressee() -> Addressee {
    let actor = Actor::new("User", Some(UserId(1)), "ada");
    Addressee {
        key: CommentKey::reply_to(Source::BODY),
        actor,
        url: "https://github.com/c".to_owned(),
    }
}

/// The comment's blocks and links, and the mentions that GitHub would make of its text.
fn shape(markdown: &str) -> (Vec<String>, usize) {
    let (mut structure, mut prose, mut in_link) = (Vec::new(), String::new(), false);
    for event in Parser::new_ext(markdown, pulldown_cmark::Options::ENABLE_STRIKETHROUGH) {
        match event {
            Event::Start(tag) => {
                in_link |= matches!(tag, Tag::Link { .. });
                structure.push(format!("{:?}", tag.to_end()));
            }
            Event::End(TagEnd::Link) => in_link = false,
            Event::Html(html) | Event::InlineHtml(html) => structure.push(html.to_string()),
            Event::Text(text) if !in_link => prose += &text,
            _ => {}
        }
    }
    (
        structure,
        prose
            .split('@')
            .skip(1)
            .filter(|after| after.starts_with(|c: char| c.is_ascii_alphanumeric()))
            .count(),
    )
}

#[test]
fn the_notifier_has_the_lines_that_tools_parse() {
    let approval =
        approval(vec![group("api/OWNERS", &[]), group("docs/OWNERS", &["Ada_1", "cyd"])]);
    insta::assert_snapshot!(templates().notifier(&approval, "acme/widgets/1").unwrap(), @r#"
    [APPROVALNOTIFIER] This PR is **NOT APPROVED**

    This pull-request has been approved by: [Ada_1](https://github.com/acme/widgets/pull/1)

    Each changed path needs the approval of one of its owners, who are named here:

    - **[api/OWNERS](https://github.com/acme/widgets/blob/main/api/OWNERS)** for `api/a.go`
    - ~~[docs/OWNERS](https://github.com/acme/widgets/blob/main/docs/OWNERS)~~ [Ada_1,cyd]

    Suggested approvers: [Ben](https://github.com/Ben). To ask them, comment `/assign Ben`.

    A pull request is ready to merge once it has all of these:

    1. A review. A reviewer other than the author comments `/lgtm` ("looks good to me"). A later push usually needs a new review.
    1. Approval. An owner of each changed path comments `/approve`, and can take that back with `/approve cancel`.

    <sub>To see what still blocks this, comment `/why`. For a list of commands, comment `/commands`. [Dashboard](https://bot.example/pr/acme/widgets/1).</sub>

    <!-- META={"approvers":["ben"]} -->
    <!-- bowsprit:notifier -->
    "#);
}

#[test]
fn a_notifier_too_long_for_github_keeps_what_is_still_needed() {
    let mut groups: Vec<_> =
        (0..3000).map(|n| group(&format!("größe/{n}/OWNERS"), &["ada"])).collect();
    groups.push(group("zone/OWNERS", &[]));
    let body = templates().notifier(&approval(groups), "acme/widgets/1").unwrap();
    assert!((30_000..=65_536).contains(&body.chars().count()));
    for part in
        ["**NOT APPROVED**", "- **[zone/OWNERS]", "more OWNERS files do not fit", "<!-- META="]
    {
        assert!(body.contains(part), "{part}");
    }
    assert_eq!(CommentKey::marked_in(&body), Some(CommentKey::notifier()));
}

#[test]
fn each_comment_links_to_our_own_list_of_commands_unless_the_config_names_another() {
    let (templates, repo) = (templates(), RepoName::new("acme/widgets"));
    let mut config = Config::default().for_repo(&repo);
    let (own, message) = (templates.help_link(&repo, &config), Message::new("closed"));
    let remarks = [Remark { command: None, message: message.clone() }];
    let listed =
        Approval { command_help_link: own.clone(), ..approval(vec![group("OWNERS", &[])]) };
    for comment in [
        templates.reply(&addressee(), &remarks, own.as_deref()),
        templates.comment(&CommentKey::parked(), &message, own.as_deref()),
        templates.notifier(&listed, "acme/widgets/1"),
    ] {
        let comment = comment.unwrap();
        assert!(
            comment.contains("(https://bot.example/command-help?repo=acme/widgets)"),
            "{comment}"
        );
    }
    config.approve.command_help_link = Some("https://acme.example/bot".to_owned());
    assert_eq!(templates.help_link(&repo, &config), config.approve.command_help_link);
}

#[test]
fn a_refusal_that_was_stored_without_its_choices_still_renders() {
    for template in ["label_not_in_repo", "label_not_on", "label_unnamed"] {
        let text = templates().message(&Message::new(template).with("label", "x")).unwrap();
        assert!(text.ends_with('.') && !text.contains("choices"), "{text}");
    }
}

#[test]
fn an_override_replaces_one_text_and_is_escaped_like_the_rest() {
    let templates =
        overriding("messages/label_not_in_repo.md", "No {{ label }} here.\r\n").unwrap();
    let message = Message::new("label_not_in_repo").with("label", "@all\n/hold");
    assert_eq!(templates.message(&message).unwrap(), "No @\u{200b}all /hold here.");
}

#[test]
fn a_bad_override_is_refused_with_its_name_line_and_cause() {
    let cases = [
        ("notifier.md", "ok\n{% if %}", ["notifier.md", "2:"]),
        ("notifier.md", "ok\n{{ aproved }}", ["aproved", "notifier.md:2"]),
        (
            "messages/label_not_on.md",
            "ok\n{{ lable }}",
            ["label_not_on.md: line 2", "has: choices, label"],
        ),
        ("notifer.md", "ok", ["notifer.md", "nearest is notifier.md"]),
    ];
    for (name, text, expected) in cases {
        let error = format!("{:#}", overriding(name, text).err().unwrap());
        assert!(expected.iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn an_override_that_fails_on_real_data_gives_way_to_the_built_in_text() {
    let templates = overriding("messages/label_not_on.md", "{{ label + 1 }}").unwrap();
    assert!(
        templates
            .message(&Message::new("label_not_on").with("label", "x"))
            .unwrap()
            .contains("`x` is not on")
    );
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = [
        "@ada",
        "`",
        "``",
        "\n",
        "\r",
        "\n/approve\n",
        "<!-- bowsprit:x -->",
        "<!-- META={} -->",
        "](",
        "[",
        "]",
        ")",
        "**",
        "~~",
        "_",
        "\\",
        "<b>",
        "&#64;ada",
        "|",
        " ",
        "é",
        "x",
        "!",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 1..8)
        .prop_map(|pieces| format!("a{}z", pieces.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(100))]

    #[test]
    fn users_text_stays_text(text in hostile()) {
        let templates = &*SHARED;
        let render = |text: &str| {
            let mut approval = approval(vec![group(text, &[]), group(text, &["ada"])]);
            approval.broken.push(Broken { file: text.to_owned(), line: Some(1), cause: text.to_owned() });
            let owned = || text.to_owned();
            let line = CodeOwnersLine { file: owned(), number: Some(1), pattern: Some(owned()), owners: vec![Login::new(text)], unresolved: vec![owned()] };
            approval.groups.push(OwnersGroup { code_owners: Some(line.into()), ..group(text, &[]) });
            approval.overridden_by = Some(Login::new(text));
            let remark = Remark { command: Some(text.to_owned()), message: Message::new("not_a_login").with("names", [text]).with("teams", true) };
            [templates.notifier(&approval, "acme/widgets/1").unwrap(), templates.reply(&addressee(), &[remark], None).unwrap()]
        };
        for (hostile, harmless) in render(&text).iter().zip(render("plain")) {
            prop_assert_eq!(shape(hostile), shape(&harmless), "{}", hostile);
            prop_assert_eq!(hostile.lines().count(), harmless.lines().count());
            prop_assert_eq!(hostile.matches("<!--").count(), harmless.matches("<!--").count());
            prop_assert!(command::scan(hostile).is_empty());
        }
    }
}

static SHARED: std::sync::LazyLock<Templates> = std::sync::LazyLock::new(templates);
