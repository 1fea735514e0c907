//! The bodies of webhooks that are still arriving. Anybody can send one, because a signature can
//! be checked only at the end, so they share one budget of memory.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Bodies are kept in blocks that are used again and again. Freed memory would stay with the
/// thread that allocated it, and each thread could come to hold a budget's worth.
const BLOCK_BYTES: usize = 16 << 10;

type Block = Vec<u8>;

/// When the budget is spent, the oldest body is dropped. GitHub sends at full speed, so its bodies
/// are the young ones. Refusing the newest would let a stranger stall and keep everybody out.
pub struct Unverified(Mutex<Blocks>);

struct Blocks {
    /// By order of arrival.
    bodies: BTreeMap<u64, Vec<Block>>,
    /// Each gets its memory when it is first used.
    spare: Vec<Block>,
    arrivals: u64,
}

/// Gives its blocks back when dropped.
pub struct Arriving<'a> {
    all: &'a Unverified,
    place: u64,
}

/// Newer bodies needed the room.
#[derive(Debug, PartialEq)]
pub struct CrowdedOut;

impl Unverified {
    pub fn new(budget_bytes: usize) -> Self {
        let spare = vec![Block::new(); budget_bytes / BLOCK_BYTES];
        Self(Mutex::new(Blocks { bodies: BTreeMap::new(), spare, arrivals: 0 }))
    }

    pub fn begin(&self) -> Arriving<'_> {
        let mut blocks = self.blocks();
        blocks.arrivals += 1;
        let place = blocks.arrivals;
        blocks.bodies.insert(place, Vec::new());
        Arriving { all: self, place }
    }

    fn blocks(&self) -> MutexGuard<'_, Blocks> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Arriving<'_> {
    pub fn append(&self, mut bytes: &[u8]) -> Result<(), CrowdedOut> {
        let Blocks { bodies, spare, .. } = &mut *self.all.blocks();
        while !bytes.is_empty() {
            let body = bodies.get_mut(&self.place).ok_or(CrowdedOut)?;
            if let Some(block) = body.last_mut().filter(|block| block.len() < BLOCK_BYTES) {
                let (fitting, rest) = bytes.split_at(bytes.len().min(BLOCK_BYTES - block.len()));
                block.extend_from_slice(fitting);
                bytes = rest;
            } else if let Some(mut block) = spare.pop() {
                block.clear();
                block.reserve_exact(BLOCK_BYTES);
                body.push(block);
            } else if let Some((_, oldest)) = bodies.pop_first() {
                spare.extend(oldest);
            }
        }
        Ok(())
    }

    /// The body in one piece, if it is signed. No other gets memory outside the budget.
    pub fn finish(
        self,
        is_signed: impl FnOnce(&[Block]) -> bool,
    ) -> Result<Option<Vec<u8>>, CrowdedOut> {
        let body = self.all.blocks().bodies.remove(&self.place).ok_or(CrowdedOut)?;
        let signed = is_signed(&body).then(|| body.concat());
        self.all.blocks().spare.extend(body);
        Ok(signed)
    }
}

impl Drop for Arriving<'_> {
    fn drop(&mut self) {
        let Blocks { bodies, spare, .. } = &mut *self.all.blocks();
        spare.extend(bodies.remove(&self.place).unwrap_or_default());
    }
}

#[cfg(test)]
mod tests {
    use super::{BLOCK_BYTES, CrowdedOut, Unverified};

    fn blocks(count: usize) -> Vec<u8> {
        std::iter::repeat_with(|| fastrand::u8(..)).take(count * BLOCK_BYTES).collect()
    }

    #[test]
    fn the_oldest_body_makes_room_and_is_never_passed_on_in_part() {
        let all = Unverified::new(10 * BLOCK_BYTES);
        let (stalled, slow, new) = (all.begin(), all.begin(), all.begin());
        stalled.append(&blocks(6)).unwrap();
        slow.append(&blocks(4)).unwrap();
        new.append(b"abc").unwrap();
        assert_eq!(stalled.append(b"more"), Err(CrowdedOut));
        assert_eq!(stalled.finish(|_| true), Err(CrowdedOut));
        assert_eq!(slow.append(&blocks(6)), Err(CrowdedOut), "even if it is the one that grows");
        assert_eq!(new.finish(|_| true), Ok(Some(b"abc".to_vec())));
    }

    #[test]
    fn a_body_that_is_forged_or_abandoned_frees_its_share() {
        let all = Unverified::new(10 * BLOCK_BYTES);
        let (patient, forged, abandoned) = (all.begin(), all.begin(), all.begin());
        forged.append(&blocks(5)).unwrap();
        abandoned.append(&blocks(5)).unwrap();
        assert_eq!(forged.finish(|_| false), Ok(None));
        drop(abandoned);
        let whole = blocks(10);
        whole.chunks(7001).try_for_each(|chunk| patient.append(chunk)).unwrap();
        assert!(patient.finish(|_| true) == Ok(Some(whole)));
    }
}
