//! Bowsprit is a program, not a library: [`run`] is its whole Rust interface.

pub mod clock;
pub mod domain;
pub mod sim;
