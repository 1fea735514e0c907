//! Bowsprit is a program, not a library: [`run`] is its whole Rust interface.

pub mod cli;
pub mod clock;
pub mod command;
pub mod domain;
pub mod owners;
pub mod yaml;
pub mod sim;
