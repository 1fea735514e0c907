use super::bed::{Bed, MINUTE};
use crate::domain::{Number, PoolStanding, Sha};

const NONE: [i64; 0] = [];

fn is_out(bed: &Bed, number: i64) -> bool {
    bed.pool.word_for(Number(number)).ejection.is_some()
}

#[test]
fn later_arrivals_are_tested_on_top_and_a_pass_keeps_them_alive() {
    let mut bed = Bed::new("parallel: 2");
    bed.arrive([1, 2]);
    bed.arrive([3]);
    bed.arrive([4]);
    assert_eq!(bed.running(), [vec![1, 2], vec![1, 2, 3]]);
    assert_eq!(bed.standing(4), PoolStanding::Waiting);

    let longer = bed.commit_of(&[1, 2, 3]);
    bed.pass(&[1, 2]);
    assert_eq!((bed.landed(), bed.commit_of(&[3])), (vec![1, 2], longer));
    bed.wait(MINUTE * 5);
    bed.pass(&[3, 4]);
    assert_eq!((bed.landed(), bed.runs.len(), bed.refs.len()), (vec![1, 2, 3, 4], 3, 0));
    assert!(bed.pool.is_at_rest() && bed.wake_at.is_none());
}

#[test]
fn a_longer_pass_forgives_a_flake_at_no_cost() {
    let mut bed = Bed::new("");
    bed.arrive([1]);
    bed.arrive([2]);
    bed.fail(&[1]);
    assert_eq!(bed.standing(1), PoolStanding::Searching);
    bed.pass(&[1, 2]);
    assert_eq!((bed.landed(), bed.runs.len()), (vec![1, 2], 2));
}

#[test]
fn a_culprit_is_out_only_once_it_has_failed_again_on_what_passed() {
    let mut bed = Bed::new("");
    bed.arrive(1..=4);
    bed.fail(&[1, 2, 3, 4]);
    assert_eq!(bed.running(), [vec![1], vec![1, 2], vec![1, 2, 3]]);
    bed.play_a_round(|pulls| !pulls.contains(&2));
    assert_eq!((bed.landed(), is_out(&bed, 2)), (vec![1], false));
    assert_eq!(bed.running(), [vec![3, 4], vec![3, 4, 2]]);

    bed.play_a_round(|pulls| !pulls.contains(&2));
    let out = bed.pool.word_for(Number(2)).ejection.unwrap();
    assert_eq!(
        (bed.landed(), out.failures, out.tested_on),
        (vec![1, 3, 4], 2, bed.tip.commit.clone())
    );
    assert_eq!(out.check.url.unwrap(), format!("https://ci.example.com/{}", out.commit));
}

#[test]
fn a_culprit_stays_out_until_a_later_retest_or_a_push() {
    let mut bed = Bed::new("retries: 0");
    bed.add(1).entry.retested_at = Some(bed.now);
    bed.wait(MINUTE);
    bed.fail(&[1]);
    bed.wait(MINUTE * 60);
    assert!(is_out(&bed, 1) && bed.running().is_empty());

    bed.member(1).entry.retested_at = Some(bed.now);
    bed.wait(MINUTE);
    bed.fail(&[1]);
    assert!(is_out(&bed, 1));
    bed.member(1).head = Sha("mended".into());
    bed.wait(MINUTE);
    bed.pass(&[1]);
    assert_eq!(bed.landed(), [1]);
}

#[test]
fn with_one_run_at_a_time_the_search_halves() {
    let mut bed = Bed::new("parallel: 1");
    bed.arrive(1..=8);
    let mut sizes = Vec::new();
    while let [only] = &bed.running()[..] {
        sizes.push(only.len());
        bed.play_a_round(|pulls| !pulls.contains(&8));
    }
    assert_eq!((sizes, bed.landed().len(), is_out(&bed, 8)), (vec![8, 4, 2, 1, 1], 7, true));
}

/// Their own first runs are the first round. The first of them is fresh, and needs no batch.
#[test]
fn wherever_three_culprits_stand_among_twenty_the_others_land_within_eight_rounds() {
    let places = |from| from..=20;
    let pairs = places(2).flat_map(|a| places(a + 1).map(move |b| (a, b)));
    for culprits in pairs.flat_map(|(a, b)| places(b + 1).map(move |c| [a, b, c])).step_by(7) {
        let mut bed = Bed::new("");
        bed.add(1).entry.fresh_on = Some(bed.tip.commit.clone());
        bed.arrive(2..=20);
        for _round in 2..=8 {
            assert!(bed.running().len() <= 4);
            bed.play_a_round(|pulls| pulls.iter().all(|it| !culprits.contains(it)));
        }
        assert_eq!(bed.landed().len(), 17, "with {culprits:?}");
    }
}

#[test]
fn a_long_line_gets_one_candidate_only_while_failures_are_rare() {
    let mut bed = Bed::new("");
    bed.arrive(1..=12);
    assert_eq!(Vec::from_iter(bed.running().iter().map(Vec::len)), [4, 8, 12]);
    for number in 13..=18 {
        bed.play_a_round(|_| true);
        bed.arrive([number]);
    }
    bed.play_a_round(|_| true);
    bed.arrive(21..=32);
    assert_eq!(Vec::from_iter(bed.running().iter().map(Vec::len)), [12]);
}

#[test]
fn priority_and_the_size_limit_choose_the_members() {
    let mut bed = Bed::new("");
    bed.config.size_limit = 2;
    (1..=3).for_each(|number| bed.add(number).tier = 1);
    bed.arrive([4]);
    assert_eq!(bed.running(), [[4, 1]]);
    bed.pass(&[4, 1]);
    assert_eq!(bed.running(), [[2, 3]]);
}

#[test]
fn a_member_that_conflicts_waits_for_the_next_batch() {
    let mut bed = Bed::new("retries: 0");
    bed.conflicts.push([1, 2]);
    bed.arrive(1..=3);
    assert_eq!((bed.running(), bed.standing(2)), (vec![vec![1, 3]], PoolStanding::Clashing));
    bed.leave(1);
    bed.settle();
    assert_eq!((bed.running(), bed.landed()), (vec![vec![2, 3]], NONE.to_vec()));
}

#[test]
fn one_that_must_go_alone_waits_for_the_line_and_is_not_overtaken_for_ever() {
    let mut bed = Bed::new("");
    bed.add(2).entry.alone = Some("It is a fork.".into());
    bed.arrive([1, 3]);
    bed.arrive([4]);
    assert_eq!(bed.running(), [[1, 3]]);
    assert_eq!(bed.standing(2), PoolStanding::WaitingAlone("It is a fork.".into()));
    bed.pass(&[1, 3]);
    assert_eq!((bed.landed(), bed.running()), (vec![1, 3, 2], vec![vec![4]]));
}

#[test]
fn under_rules_that_forbid_batches_all_go_alone_until_those_are_lifted() {
    let mut bed = Bed::new("");
    (bed.hindrance, bed.merges_left) = (Some("No.".into()), 0);
    bed.arrive(1..=3);
    assert_eq!(bed.standing(1), PoolStanding::Alone(Some("No.".into())));
    assert_eq!((bed.standing(2), bed.runs.len()), (PoolStanding::WaitingAlone("No.".into()), 0));

    bed.hindrance = None;
    bed.wait(MINUTE * 15);
    bed.merges_left = 1;
    bed.settle();
    assert_eq!((bed.landed(), bed.running()), (vec![1], vec![vec![2, 3]]));
}
