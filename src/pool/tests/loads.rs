//! Holds the policy to its targets. The benchmark plays the same loads through the whole engine.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};

use super::bed::Bed;
use crate::domain::Number;

const ROUND: SignedDuration = SignedDuration::from_hours(1);
const ROUNDS: i32 = 300;
const SEEDS: u64 = 10;

/// The mean wait in rounds, and the runs for each merge.
fn play(seed: u64, [arrivals, flakes, culprits]: [f64; 3]) -> [f64; 2] {
    let (mut rng, mut bed) = (Rng::with_seed(seed), Bed::new(""));
    let (mut arrived, mut guilty, mut at) = (BTreeMap::new(), BTreeSet::new(), bed.now);
    while at < Timestamp::UNIX_EPOCH + ROUND * ROUNDS {
        at += ROUND.mul_f64(-(1.0 - rng.f64()).ln() / arrivals);
        let number = arrived.len() as i64 + 1;
        arrived.insert(number, at);
        guilty.extend((rng.f64() < culprits).then_some(number));
    }
    let mut coming: BTreeSet<_> = arrived.iter().map(|(number, at)| (*at, *number)).collect();
    let mut finished = 0;
    loop {
        let next_result = bed.runs.get(finished).map(|run| run.started_at + ROUND);
        let next = [coming.first().map(|(at, _)| *at), next_result, bed.wake_at];
        let Some(now) = next.into_iter().flatten().min() else { break };
        bed.now = now;
        for (_, number) in coming.extract_if(.., |(at, _)| *at == now) {
            bed.add(number).entry.retested_at = Some(now);
        }
        while let Some(run) = bed.runs.get(finished).filter(|run| run.started_at + ROUND == now) {
            let passes = rng.f64() >= flakes && run.pulls.iter().all(|it| !guilty.contains(it));
            bed.report(&run.commit.clone(), passes);
            finished += 1;
        }
        bed.settle();
        for number in Vec::from_iter(bed.members.iter().map(|member| member.number.0)) {
            if bed.pool.word_for(Number(number)).ejection.is_some() {
                bed.leave(number);
                coming.extend((!guilty.contains(&number)).then_some((now + ROUND, number)));
            }
        }
    }
    assert_eq!(bed.merged.len(), arrived.len() - guilty.len());
    let waits = bed.merged.iter().map(|(number, at)| at.duration_since(arrived[number]));
    let waited: f64 = waits.map(|wait| wait.div_duration_f64(ROUND)).sum();
    [waited, bed.runs.len() as f64].map(|total| total / bed.merged.len() as f64)
}

/// Each limit is the figure of a model of GitHub's queue, times what the pool may cost beside it.
#[test]
fn the_wait_is_near_that_of_githubs_queue_for_fewer_runs() {
    for (name, load, limits) in [
        ("quiet", [0.3, 0.05, 0.02], [1.10 * 1.05, 1.08 * 1.05]),
        ("busy", [2.5, 0.10, 0.02], [1.53 * 1.2, 1.30 * 0.7]),
        ("flaky", [1.5, 0.30, 0.05], [1.94 * 1.5, 1.83 * 0.75]),
    ] {
        let plays: Vec<_> = (0..SEEDS).map(|seed| play(seed, load)).collect();
        let [wait, runs] =
            [0, 1].map(|it| plays.iter().map(|play| play[it]).sum::<f64>() / SEEDS as f64);
        println!("{name}: {wait:.2} rounds, {runs:.2} runs");
        assert!(wait <= limits[0] && runs <= limits[1], "{name}: {wait} rounds, {runs} runs");
    }
}
