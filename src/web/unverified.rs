//! The bodies of webhooks that are still arriving. Anybody can send one, because a signature can
//! be checked only at the end, so they share one budget of memory.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// When the budget is spent, the oldest body is dropped. GitHub sends at full speed, so its bodies
/// are the young ones. Refusing the newest would let a stranger stall and keep everybody out.
pub struct Unverified {
    budget: usize,
    held: Mutex<Held>,
}

#[derive(Default)]
struct Held {
    /// By order of arrival.
    bodies: BTreeMap<u64, Vec<u8>>,
    bytes: usize,
    arrivals: u64,
}

/// Gives its bytes back to the budget when dropped.
pub struct Arriving<'a> {
    all: &'a Unverified,
    place: u64,
}

/// Newer bodies needed the room.
#[derive(Debug, PartialEq)]
pub struct CrowdedOut;

impl Unverified {
    pub fn new(budget: usize) -> Self {
        Self { budget, held: Mutex::default() }
    }

    pub fn begin(&self) -> Arriving<'_> {
        let mut held = self.held();
        held.arrivals += 1;
        let place = held.arrivals;
        held.bodies.insert(place, Vec::new());
        Arriving { all: self, place }
    }

    fn held(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Held {
    fn take(&mut self, place: u64) -> Result<Vec<u8>, CrowdedOut> {
        self.bodies.remove(&place).inspect(|body| self.bytes -= body.len()).ok_or(CrowdedOut)
    }
}

impl Arriving<'_> {
    pub fn append(&self, chunk: &[u8]) -> Result<(), CrowdedOut> {
        let mut held = self.all.held();
        while held.bytes + chunk.len() > self.all.budget && held.bodies.contains_key(&self.place) {
            let oldest = held.bodies.pop_first().map_or(0, |(_, body)| body.len());
            held.bytes -= oldest;
        }
        held.bodies.get_mut(&self.place).ok_or(CrowdedOut)?.extend_from_slice(chunk);
        held.bytes += chunk.len();
        Ok(())
    }

    /// The body leaves the budget here, so check its signature before waiting for anything.
    pub fn finish(self) -> Result<Vec<u8>, CrowdedOut> {
        self.all.held().take(self.place)
    }
}

impl Drop for Arriving<'_> {
    fn drop(&mut self) {
        let _ = self.all.held().take(self.place);
    }
}

#[cfg(test)]
mod tests {
    use super::{CrowdedOut, Unverified};

    #[test]
    fn the_oldest_body_makes_room_and_is_never_passed_on_in_part() {
        let all = Unverified::new(10);
        let (stalled, slow, new) = (all.begin(), all.begin(), all.begin());
        stalled.append(b"123456").unwrap();
        slow.append(b"1234").unwrap();
        new.append(b"abc").unwrap();
        assert_eq!(stalled.append(b"7"), Err(CrowdedOut));
        assert_eq!(stalled.finish(), Err(CrowdedOut));
        assert_eq!(
            slow.append(b"5678"),
            Err(CrowdedOut),
            "the oldest, even if it is the one to grow"
        );
        assert_eq!(new.finish().unwrap(), b"abc");
    }

    #[test]
    fn a_body_that_ends_or_is_abandoned_frees_its_share() {
        let all = Unverified::new(10);
        let (patient, ended, abandoned) = (all.begin(), all.begin(), all.begin());
        ended.append(b"12345").unwrap();
        abandoned.append(b"12345").unwrap();
        ended.finish().unwrap();
        drop(abandoned);
        patient.append(b"1234567890").unwrap();
        assert_eq!(patient.finish().unwrap(), b"1234567890");
    }
}
