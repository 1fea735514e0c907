//! Bowsprit is a program, not a library: [`run`] is its whole Rust interface.

#![forbid(unsafe_code)]

mod cli;
mod clock;
mod cluster;
mod command;
mod config;
mod demo;
mod domain;
mod engine;
mod export;
mod github;
#[cfg(test)]
mod layers;
mod metrics;
mod owners;
mod pool;
mod render;
mod replay;
mod rules;
mod setup;
mod sim;
mod store;
mod terminal;
mod web;
mod yaml;

pub use cli::run;

/// For this package's own process tests and soak. Not an interface: it changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use crate::clock::Clock;
    pub use crate::domain::{Label, Login, RepoName};
    pub use crate::replay::Stage;
    pub use crate::sim::*;
}
