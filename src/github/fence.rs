//! What every write of a job passes through.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Error, Result};
use crate::domain::Floor;

/// Lets a write start only if it will be over, one way or another, before the lease is. Whoever
/// takes the work over can then trust what they read.
pub struct Fence {
    pub(super) write_timeout: Duration,
    leased_until: Mutex<Instant>,
    shut: AtomicBool,
    passed: AtomicBool,
    floor: Mutex<Floor>,
}

impl Fence {
    pub fn new(write_timeout: Duration, leased_until: Instant) -> Self {
        Self {
            write_timeout,
            leased_until: Mutex::new(leased_until),
            shut: AtomicBool::new(false),
            passed: AtomicBool::new(false),
            floor: Mutex::default(),
        }
    }

    /// For shadow mode: no write passes from here on.
    pub fn shut(&self) {
        self.shut.store(true, Ordering::SeqCst);
    }

    pub fn extend(&self, leased_until: Instant) {
        *self.leased_until.lock().unwrap_or_else(PoisonError::into_inner) = leased_until;
    }

    /// Each write that succeeds raises it.
    pub fn floor(&self) -> MutexGuard<'_, Floor> {
        self.floor.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn has_let_a_write_pass(&self) -> bool {
        self.passed.load(Ordering::SeqCst)
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.shut.load(Ordering::SeqCst) {
            return Err(Error::Shadowed);
        }
        let leased_until = *self.leased_until.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() + self.write_timeout >= leased_until {
            return Err(Error::Fenced);
        }
        self.passed.store(true, Ordering::SeqCst);
        Ok(())
    }
}
