//! Every decision, as a pure function of what is known: no async, database, network or clock.

mod cause;
mod decide;
mod draft;
mod effects;
mod help;
mod input;
mod jobs;
mod ledger;
pub mod needs;
mod override_mark;
mod plugin;
mod plugins;
mod repo_jobs;
mod results;
#[cfg(test)]
mod tests;
mod text;
mod timeline;
mod verdict;
mod view;

pub use decide::decide;
pub use draft::intervention;
pub use help::{help, help_in};
pub use input::{Changes, Input, Sibling};
pub use jobs::with_base;
pub use ledger::watched_nodes;
pub use plugin::{Intent, Reads, is_implemented, is_served, reads, reads_of};
pub use plugins::is_own_status;
pub use results::take_in_results;
pub use text::{intent_of, is_chatter};
