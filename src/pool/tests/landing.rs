use super::bed::{Bed, MINUTE};
use crate::domain::{MergeMethod, Number, PoolStanding, Sha};

/// The batch of 1, 2 and 3 has passed, and this many of them have merged.
fn in_mid_landing(merges: usize) -> Bed {
    let mut bed = Bed::new("");
    bed.merges_left = merges;
    bed.arrive(1..=3);
    bed.pass(&[1, 2, 3]);
    bed
}

#[test]
fn a_member_that_changes_takes_only_the_results_that_rest_on_it() {
    let changes: [fn(&mut Bed); 4] = [
        |bed| bed.leave(2),
        |bed| bed.member(2).head = Sha("pushed".into()),
        |bed| bed.member(2).method = MergeMethod::Merge,
        |bed| _ = bed.member(2).entry.jobs.insert("unit too".into()),
    ];
    for change in changes {
        let mut bed = Bed::new("");
        (1..=3).for_each(|number| bed.arrive([number]));
        let [first, all] = [&[1][..], &[1, 2, 3]].map(|pulls| bed.commit_of(pulls));
        change(&mut bed);
        bed.report(&all, true);
        bed.settle();
        assert_eq!((bed.commit_of(&[1]), bed.landed()), (first, vec![]));
    }
}

#[test]
fn a_push_to_the_base_voids_every_result() {
    let mut bed = Bed::new("");
    bed.arrive([1, 2]);
    bed.push_to_base("by-hand");
    bed.pass(&[1, 2]);
    assert_eq!((bed.landed(), bed.runs.len(), bed.refs.len()), (vec![], 2, 1));
    bed.pass(&[1, 2]);
    assert_eq!(bed.landed(), [1, 2]);
}

#[test]
fn a_hold_in_mid_landing_stops_it_and_the_rest_is_tested_anew() {
    let mut bed = in_mid_landing(1);
    bed.leave(3);
    bed.settle();
    bed.merges_left = 9;
    bed.wait(MINUTE * 2);
    assert_eq!(bed.stops(), [(vec![1], "#3 is no longer ready to merge.")]);
    assert_eq!((bed.landed(), bed.running()), (vec![1], vec![vec![2]]));
    assert_eq!(bed.pool.word_for(Number(1)).stop.unwrap().left, [Number(2), Number(3)]);
}

#[test]
fn a_merge_that_was_under_way_when_its_turn_ended_still_counts() {
    let mut bed = in_mid_landing(0);
    bed.leave(3);
    bed.settle();
    bed.merge(1, "1");
    bed.wait(MINUTE * 2);
    assert_eq!(bed.stops(), [(vec![1], "#3 is no longer ready to merge.")]);
}

#[test]
fn a_member_that_has_merged_is_not_tested_again_while_its_thread_lags() {
    let mut bed = in_mid_landing(0);
    bed.merge(1, "1");
    bed.add(1);
    bed.merges_left = 9;
    bed.wait(MINUTE * 2);
    assert_eq!((bed.landed(), bed.stops(), bed.runs.len()), (vec![1, 2, 3], vec![], 1));
}

#[test]
fn a_merge_that_gives_another_tree_stops_the_landing_even_if_it_is_the_last() {
    for merged_before in [0, 2] {
        let (mut bed, next) = (in_mid_landing(merged_before), merged_before as i64 + 1);
        bed.merge(next, "something-else");
        bed.merges_left = 9;
        bed.settle();
        let reason = format!("After #{next} had merged, main was not what had been tested.");
        assert_eq!(bed.stops(), [(Vec::from_iter(1..=next), reason.as_str())]);
        assert_eq!(bed.landed().len(), merged_before + 1);
    }
}

#[test]
fn a_push_to_the_base_in_mid_landing_stops_it() {
    let mut bed = in_mid_landing(1);
    bed.push_to_base("by-hand");
    bed.merges_left = 9;
    bed.wait(MINUTE * 2);
    assert_eq!(
        (bed.stops(), bed.landed()),
        (vec![(vec![1], "Somebody else moved main.")], vec![1])
    );
}

#[test]
fn a_read_that_shows_a_former_tip_is_not_believed_unless_it_lasts() {
    let mut bed = Bed::new("");
    let former = bed.tip.clone();
    bed.arrive([1]);
    bed.arrive([2]);
    bed.pass(&[1]);
    let kept = bed.commit_of(&[2]);
    bed.tip = former;
    bed.wait(MINUTE);
    assert_eq!(bed.commit_of(&[2]), kept);
    bed.wait(MINUTE * 2);
    assert_ne!(bed.commit_of(&[2]), kept);
}

#[test]
fn one_that_is_fresh_needs_no_batch_but_does_not_overtake_one() {
    let mut bed = Bed::new("");
    bed.add(1).entry.fresh_on = Some(bed.tip.commit.clone());
    bed.settle();
    assert_eq!((bed.landed(), bed.runs.len()), (vec![1], 0));

    bed.arrive([3]);
    bed.add(2).entry.fresh_on = Some(bed.tip.commit.clone());
    bed.wait(MINUTE);
    assert_eq!(bed.running(), [vec![3], vec![3, 2]]);
}

#[test]
fn the_expected_time_is_that_of_recent_passes() {
    let mut bed = Bed::new("parallel: 1");
    bed.arrive([1]);
    assert_eq!(bed.pool.outlook(bed.now).members[0].expected_at, None);
    bed.now = bed.runs[0].started_at + MINUTE * 30;
    bed.pass(&[1]);
    bed.arrive([3]);
    bed.arrive([2]);
    let started_at = bed.runs[1].started_at;
    let places = bed.pool.outlook(bed.now).members.into_iter();
    assert_eq!(
        Vec::from_iter(places.map(|it| (it.number.0, it.expected_at.unwrap()))),
        [(3, started_at + MINUTE * 30), (2, started_at + MINUTE * 60)]
    );
    assert_eq!(bed.standing(2), PoolStanding::Waiting);
}
