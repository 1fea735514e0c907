//! Three loads of pull requests, played through the real engine on a simulated clock, and through
//! models of three other ways to merge. Time is in rounds: one round is one run of the checks.

mod engine;
mod models;

use fastrand::Rng;
use futures_util::future::try_join_all;
use tokio::runtime::Builder;
use tokio::task::spawn_blocking;

pub struct Load {
    name: &'static str,
    arrivals_per_round: f64,
    /// The share of runs that fail for no reason.
    flakes: f64,
    culprits: f64,
    /// The most that the wait and the runs may be, as multiples of those of GitHub's queue.
    targets: [f64; 2],
}

static LOADS: [Load; 3] = [
    Load {
        name: "quiet",
        arrivals_per_round: 0.3,
        flakes: 0.05,
        culprits: 0.02,
        targets: [1.05, 1.05],
    },
    Load {
        name: "busy",
        arrivals_per_round: 2.5,
        flakes: 0.10,
        culprits: 0.02,
        targets: [1.2, 0.7],
    },
    Load {
        name: "flaky",
        arrivals_per_round: 1.5,
        flakes: 0.30,
        culprits: 0.05,
        targets: [1.5, 0.75],
    },
];

/// A pull request that is ready, but has not been tested on the present base.
#[derive(Clone, Copy)]
pub struct Arrival {
    at: f64,
    /// It fails every run that holds it.
    is_culprit: bool,
}

#[derive(Default)]
pub struct Tally {
    merges: usize,
    waited: f64,
    /// Abandoned ones too.
    runs: usize,
}

impl Load {
    fn arrivals(&self, rounds: u32, rng: &mut Rng) -> Vec<Arrival> {
        let mut at = 0.0;
        let next = || {
            at -= (1.0 - rng.f64()).ln() / self.arrivals_per_round;
            Arrival { at, is_culprit: rng.f64() < self.culprits }
        };
        std::iter::repeat_with(next).take_while(|it| it.at < f64::from(rounds)).collect()
    }

    /// The same arrivals under each policy.
    fn play(&self, rounds: u32, seed: u64) -> [Tally; 4] {
        let mut rng = Rng::with_seed(seed);
        let arrivals = self.arrivals(rounds, &mut rng);
        let mut tallies: [Tally; 4] = Default::default();
        let [serial, tide, queue, bowsprit] = &mut tallies;
        models::play(models::Policy::OneAtATime, self, &arrivals, rng.clone(), serial);
        models::play(models::Policy::Tide, self, &arrivals, rng.clone(), tide);
        models::play(models::Policy::Queue, self, &arrivals, rng.clone(), queue);
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(engine::play(self, &arrivals, rng, bowsprit));
        tallies
    }
}

impl Tally {
    fn add(&mut self, other: &Self) {
        self.merges += other.merges;
        self.waited += other.waited;
        self.runs += other.runs;
    }

    fn figures(&self) -> [f64; 2] {
        [self.waited, self.runs as f64].map(|total| total / self.merges as f64)
    }
}

pub async fn compare(rounds: u32, seeds: u64) {
    println!(
        "The merge pool: mean wait in rounds, and runs for each merge; {rounds} rounds, {seeds} seeds"
    );
    for load in &LOADS {
        let plays = (0..seeds).map(|seed| spawn_blocking(move || load.play(rounds, seed)));
        let mut tallies: [Tally; 4] = Default::default();
        for of_seed in try_join_all(plays).await.unwrap() {
            tallies.iter_mut().zip(of_seed).for_each(|(total, tally)| total.add(&tally));
        }
        println!("  {}, {} merges", load.name, tallies[3].merges);
        let names = ["One at a time (model)", "Tide (model)", "GitHub's queue (model)", "Bowsprit"];
        for (name, [wait, runs]) in names.iter().zip(tallies.iter().map(Tally::figures)) {
            println!("    {name:<24}{wait:>7.2}{runs:>7.2}");
        }
        for (index, measure) in ["wait", "runs"].iter().enumerate() {
            let share = tallies[3].figures()[index] / tallies[2].figures()[index];
            let verdict = if share <= load.targets[index] { "met" } else { "MISSED" };
            println!(
                "    {measure}: {share:.2} of the queue's, against {}: {verdict}",
                load.targets[index]
            );
        }
    }
}
