//! What the timeline makes of GitHub's answer and the webhooks, before anything is judged.

use super::github::{app, head_sha, person};
use super::pull_request::PullRequest;
use super::step::Step::{self, *};
use crate::domain::{
    Comment, CommentKey, EventKind, Evidence, Follows, GivenFor, Label, Snapshot, Status, Subject,
};
use crate::rules::timeline::{Item, News, Timeline, revision_seen};

fn named(news: &News) -> String {
    let each = [
        ("opened", news.opened),
        ("reopened", news.reopened),
        ("pushed", news.pushed),
        ("revised", news.revised),
        ("readied", news.readied),
        ("merged", news.merged),
        ("lags", news.lags),
    ];
    each.iter().filter(|it| it.1).map(|it| it.0).collect::<Vec<_>>().join(" ")
}

fn texts(timeline: &Timeline) -> Vec<(&Comment, bool)> {
    let texts = timeline.items.iter().filter_map(|item| match item {
        Item::Text { comment, live } => Some((comment, *live)),
        Item::Event { .. } => None,
    });
    texts.collect()
}

#[test]
fn news_is_what_differs_from_the_last_decision() {
    let cases: [(&[Step], &[Step], &str); 7] = [
        (&[], &[], ""),
        (&[], &[Push], "pushed revised"),
        (&[], &[Retarget], "pushed revised"),
        (&[Rebase, Retarget], &[DocsSaysLgtm], ""),
        (&[CloseOrReopen], &[], ""),
        (&[CloseOrReopen], &[CloseOrReopen], "reopened pushed"),
        (&[], &[CloseOrReopen, CloseOrReopen], "reopened pushed"),
    ];
    for (heard, missed, news) in cases {
        let mut pull = PullRequest::opened("");
        pull.hears(heard).misses(missed).undelivered.clear();
        assert_eq!(named(&pull.news()), news, "{heard:?}, then {missed:?}");
    }
}

#[test]
fn an_opening_from_before_the_takeover_is_news_only_by_its_webhook() {
    let mut pull = PullRequest::unheard_of("");
    let [written, pushed] = std::mem::take(&mut pull.undelivered).try_into().unwrap();
    assert_eq!(named(&pull.news()), "opened pushed revised");

    pull.lose_database().misses(&[DocsSaysLgtm]);
    assert_eq!(named(&pull.news()), "revised");
    pull.undelivered = vec![pushed];
    assert_eq!(named(&pull.news()), "pushed revised");
    pull.undelivered = vec![written];
    assert_eq!(named(&pull.news()), "opened pushed revised");
}

#[test]
fn a_change_of_state_that_leaves_no_event_is_news_once() {
    let mut pull = PullRequest::opened("");
    let (open, mut draft, mut merged) = (pull.snapshot(), pull.snapshot(), pull.snapshot());
    draft.pull.as_mut().unwrap().draft = true;
    merged.pull.as_mut().unwrap().merged = Some((head_sha(0), pull.github.now));
    merged.status = Status::Merged;
    let closed = Snapshot { status: Status::Closed, ..open.clone() };
    for (snapshot, expected) in [
        (&draft, ""),
        (&draft, ""),
        (&open, "readied"),
        (&closed, ""),
        (&open, "reopened pushed"),
        (&merged, "merged"),
        (&merged, ""),
    ] {
        let (_, news, journal) = pull.read(snapshot);
        assert_eq!(named(&news), expected);
        pull.bot.journal = journal;
    }
    assert_eq!(named(&pull.lose_database().read(&merged).1), "revised");
}

#[test]
fn the_last_person_to_act_is_never_the_bot() {
    let mut pull = PullRequest::opened("");
    assert_eq!(pull.misses(&[DocsSaysLgtm]).news().last_active, Some(person("docs").id));
    pull.misses(&[Retarget]).wait(1).github.log(app("bowsprit"), EventKind::Closed);
    assert_eq!(pull.news().last_active, Some(person("author").id));
}

#[test]
fn the_state_before_the_new_events_is_worked_back_from_the_present() {
    let mut pull = PullRequest::opened("");
    pull.hears(&[RootAddsOrRemovesApprovedLabel]);
    pull.misses(&[RootAddsOrRemovesApprovedLabel, AuthorAddsLgtmLabel, CloseOrReopen]);
    let (was_open, before) = pull.bot.ask(&pull.github, &pull.snapshot(), &[], |input| {
        let (timeline, _) = Timeline::read(input, &mut input.journal.clone());
        (timeline.was_open(input), timeline.subjects_before(input))
    });
    assert!(was_open);
    assert!(before.contains(&Subject::Label(Label::approved())));
    assert!(!before.contains(&Subject::Label(Label::lgtm())));
}

#[test]
fn a_webhook_that_github_does_not_bear_out_is_awaited() {
    for step in [DocsSaysLgtm, Push] {
        let mut pull = PullRequest::opened("");
        let stale = pull.snapshot();
        let (timeline, news, _) = pull.misses(&[step]).read(&stale);
        assert_eq!((named(&news).as_str(), timeline.items.len()), ("lags", 0));
        assert!(!pull.news().lags);
    }
}

#[test]
fn the_late_webhook_of_a_replaced_push_is_not_awaited() {
    let mut pull = PullRequest::opened("");
    assert_eq!(named(&pull.misses(&[Push]).hears(&[Push]).news()), "");
}

#[test]
fn a_comment_is_not_awaited_once_github_shows_that_its_author_deleted_one() {
    for (author, is_awaited) in [("docs", false), ("root", true)] {
        let mut pull = PullRequest::opened("");
        pull.misses(&[DocsSaysLgtm]).github.comments.clear();
        pull.github.log(person("root"), EventKind::CommentDeleted { author: person(author) });
        let (timeline, news, _) = pull.read(&pull.snapshot());
        assert_eq!((news.lags, timeline.withdrawn.is_empty()), (is_awaited, is_awaited));
    }
}

#[test]
fn a_webhook_gives_the_text_and_the_verdict_as_first_written() {
    let mut pull = PullRequest::opened("");
    pull.misses(&[DocsSaysLgtm, Edit, RootReviewApproves]);
    pull.github.comments[1].verdict = Some(crate::domain::Verdict::ChangesRequested);
    let (timeline, ..) = pull.read(&pull.snapshot());
    let [(comment, _), (review, _)] = texts(&timeline)[..] else { panic!() };
    assert_eq!((comment.body.as_str(), comment.edited), ("/lgtm", false));
    assert_eq!(review.verdict, Some(crate::domain::Verdict::Approved));
}

#[test]
fn a_comment_known_only_by_its_deletion_is_live_unless_it_is_history() {
    for is_live in [true, false] {
        let mut pull = PullRequest::opened("");
        pull.misses(&[RootHolds]).undelivered.clear();
        if !is_live {
            pull.lose_database();
        }
        pull.misses(&[Delete]);
        let (timeline, ..) = pull.read(&pull.snapshot());
        let (comment, live) = *texts(&timeline).last().unwrap();
        assert_eq!((comment.body.as_str(), live), ("/hold", is_live));
    }
}

#[test]
fn a_revision_follows_directly_only_where_that_is_shown() {
    let cases: [(&[Step], bool, Follows); 8] = [
        (&[Push], false, Follows::Directly),
        (&[PushTwoCommits], true, Follows::Directly),
        (&[PushTwoCommits], false, Follows::Unknown),
        (&[Rebase], false, Follows::Directly),
        (&[Push, Rebase], true, Follows::AfterOthers),
        (&[Retarget], false, Follows::Directly),
        (&[Retarget, Retarget], false, Follows::AfterOthers),
        (&[Push, Retarget], true, Follows::AfterOthers),
    ];
    for (steps, has_webhooks, follows) in cases {
        let mut pull = PullRequest::opened("");
        pull.misses(steps)
            .undelivered
            .retain(|it| has_webhooks && matches!(it, Evidence::Pushed { .. }));
        assert_eq!(pull.deliver().revision().follows, follows, "{steps:?}");
        assert_eq!(pull.bot.journal.revisions.len(), 2);
    }
}

#[test]
fn a_time_or_an_index_names_the_revision_that_was_there() {
    let mut pull = PullRequest::opened("");
    let now = pull.hears(&[Push]).wait(1).github.now;
    let seen = |given_for| revision_seen(&pull.bot.journal.revisions, now, &given_for);
    assert_eq!(seen(GivenFor::WhatWasThere), Some(1));
    assert_eq!(seen(GivenFor::Revision(1)), Some(1));
    assert_eq!(seen(GivenFor::Revision(2)), None);
}

#[test]
fn the_webhook_of_another_push_does_not_date_the_head() {
    let mut pull = PullRequest::opened("");
    pull.misses(&[Push, Push]).undelivered.pop();
    assert!(!pull.deliver().revision().timed);
}

#[test]
fn a_push_forgets_what_was_about_the_head_and_a_retarget_does_not() {
    for (step, forgets) in [(Push, true), (Retarget, false)] {
        let mut pull = PullRequest::opened("");
        pull.bot.journal.added_by_hand.insert(Label::hold());
        pull.misses(&[step]);
        let (.., journal) = pull.read(&pull.snapshot());
        assert_eq!(journal.added_by_hand.is_empty(), forgets);
    }
}

#[test]
fn the_opening_is_about_the_commit_that_its_webhook_names() {
    let pull = PullRequest::unheard_of("");
    assert_eq!(texts(&pull.read(&pull.snapshot()).0)[0].0.commit, Some(head_sha(1)));
}

#[test]
fn no_bots_comment_is_judged_and_only_the_bots_own_marker_is_believed() {
    let mut pull = PullRequest::opened("");
    pull.bot.previous_bots.push(app("prow").login);
    for author in [app("bowsprit"), app("prow"), person("docs"), app("bowsprit")] {
        pull.misses_comment("root", &CommentKey::notifier().marker());
        pull.github.comments.last_mut().unwrap().author = author;
    }
    pull.undelivered.clear();
    let (timeline, _, journal) = pull.read(&pull.snapshot());
    assert!(texts(&timeline).iter().map(|(it, _)| &it.author).eq([&person("docs")]));
    let ids = [0, 3].map(|index| pull.github.comments[index].source.id);
    assert!(journal.posted.iter().map(|posted| posted.id).eq(ids));
    assert_eq!(journal.read_to, Some(pull.github.now));
}

#[test]
fn the_bookmark_does_not_pass_a_comment_that_github_left_out() {
    let mut pull = PullRequest::opened("");
    let mut snapshot = pull.misses(&[DocsSaysLgtm]).snapshot();
    snapshot.gaps.insert(Snapshot::CONVERSATION);
    assert_eq!(pull.read(&snapshot).2.read_to, pull.bot.journal.read_to);
}
