//! GitHub gives an installation's queries 60 seconds of processor time a minute. It does not say
//! how much is left, and advises going by response times.

use std::collections::VecDeque;

use jiff::{SignedDuration, Timestamp};

const MINUTE: SignedDuration = SignedDuration::from_mins(1);
/// The queries that are under way bring this to about four fifths.
const FOR_ROUTINE: SignedDuration = SignedDuration::from_secs(40);

/// When each query of the last minute ended, and how long it took.
#[derive(Default)]
pub struct QueryTime(VecDeque<(Timestamp, SignedDuration)>);

impl QueryTime {
    pub fn spend(&mut self, started: Timestamp, now: Timestamp) {
        self.0.drain(..self.0.partition_point(|(ended, _)| *ended + MINUTE <= now));
        self.0.push_back((now, now.duration_since(started)));
    }

    /// Until when the rest should be kept for commands.
    pub fn low_until(&self) -> Option<Timestamp> {
        let mut spent = SignedDuration::ZERO;
        let mut newest_first = self.0.iter().rev();
        let (ended, _) = newest_first.find(|(_, took)| {
            spent += *took;
            spent >= FOR_ROUTINE
        })?;
        Some(*ended + MINUTE)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_runs_low_until_enough_of_it_is_a_minute_old() {
        let (mut time, at) = (QueryTime::default(), |second| Timestamp::constant(second, 0));
        time.spend(at(0), at(20));
        time.spend(at(11), at(30));
        assert_eq!(time.low_until(), None);
        time.spend(at(30), at(31));
        assert_eq!(time.low_until(), Some(at(80)));
        time.spend(at(80), at(81));
        assert_eq!(time.low_until(), None);
    }
}
