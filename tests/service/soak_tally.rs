//! The soak's zeros mean something only if its counting can fail.

#[path = "../../benches/soak/tally.rs"]
mod tally;

use bowsprit::internal::EffectKind::{self, Assigned, LabelAdded, LabelRemoved, Rerun};
use bowsprit::internal::{CommentView, ThreadView};

use self::tally::{Expected, Switch, Tally};

const NOTIFIER: &str = "[APPROVALNOTIFIER]\napproved by: [paul](url)";
const REPLY: &str = "no label absent1";
const LAPSED: &str = "The label has come off";

fn posted(body: &str) -> EffectKind {
    EffectKind::CommentPosted { id: 1, body: body.to_owned() }
}

/// Lost and duplicated, once `spoil` has had its way with a faultless run.
fn count(spoil: impl FnOnce(&mut ThreadView, &mut Vec<EffectKind>)) -> (usize, usize) {
    let mut expected = Expected::default();
    expected.set(Switch::label("lgtm"), true);
    expected.set(Switch::assignee("rita"), true);
    expected.approvers.insert("paul");
    expected.replies.push("absent1".into());
    expected.reruns.push("unit".into());
    expected.pushes = 2;

    let comments = [NOTIFIER, REPLY].map(|body| CommentView { id: 1, body: body.into() }).into();
    let (labels, assignees) = (vec!["lgtm".into()], vec!["rita".into()]);
    let mut view = ThreadView { labels, assignees, comments, ..ThreadView::default() };
    let mut effects = vec![LabelAdded("lgtm".into()), Assigned("rita".into())];
    effects.extend([posted(NOTIFIER), posted(REPLY), posted(LAPSED), Rerun("unit".into())]);

    spoil(&mut view, &mut effects);
    let tally = Tally::of(&expected, &view, &effects);
    (tally.lost.len(), tally.duplicated.len())
}

#[test]
fn a_faultless_run_counts_nothing() {
    assert_eq!(count(|_, _| {}), (0, 0));
}

#[test]
fn each_kind_of_loss_is_counted() {
    assert_eq!(count(|view, _| view.labels.clear()), (1, 0));
    assert_eq!(count(|view, _| view.labels.push("approved".into())), (1, 0));
    assert_eq!(count(|view, _| view.assignees.clear()), (1, 0));
    assert_eq!(count(|view, _| view.comments.clear()), (2, 0));
    assert_eq!(count(|view, _| view.comments[0].body = NOTIFIER.replace("paul", "dora")), (2, 0));
    assert_eq!(count(|_, effects| drop(effects.pop())), (1, 0));
}

#[test]
fn each_kind_of_repeat_is_counted() {
    let comments = [NOTIFIER, REPLY, LAPSED, "`/lgtm`: too early", "unasked"].map(posted);
    for repeat in comments.into_iter().chain([Rerun("unit".into()), Rerun("other".into())]) {
        assert_eq!(count(|_, effects| effects.push(repeat.clone())), (0, 1), "{repeat:?}");
    }
    let flap = [LabelRemoved("lgtm".into()), LabelAdded("lgtm".into())];
    assert_eq!(count(|_, effects| effects.extend(flap)), (0, 2));
}
