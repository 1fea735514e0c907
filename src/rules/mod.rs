//! Every decision, as a pure function of what is known: no async, database, network or clock.

mod conversation;
mod cue;
mod decide;
mod hearing;
mod help;
mod history;
mod jobs;
mod marks;
pub mod needs;
mod outbox;
mod people;
mod plugin;
mod plugins;
mod revisions;
mod shadow;
mod takeover;
mod turn;
mod verdict;
mod withdrawals;

pub use decide::decide;
pub use hearing::{intent_of, is_chatter};
pub use help::help;
pub use plugin::{Intent, Reads, is_implemented, is_served, reads};
pub use plugins::is_own_status;
pub use turn::{Changes, Input, Sibling};
