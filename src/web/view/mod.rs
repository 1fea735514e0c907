//! Turns stored state into what pages and the API show. No I/O.

mod blockers;
mod checks;
mod commands;
mod config;
mod help;
pub mod insights;
mod pool;
mod row;
mod sentences;
mod timeline;
mod tree;

pub use blockers::{blockers, changes_requested, holds};
pub use checks::checks;
pub use commands::Commands;
pub use config::config_groups;
pub use help::help;
pub use pool::pools;
pub use row::row;
#[cfg(test)]
pub use timeline::plain_text;
pub use timeline::timeline;
pub use tree::tree;
