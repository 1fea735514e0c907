//! Every decision, as a pure function of what is known: no async, database, network or clock.

mod conversation;
mod cue;
mod decide;
mod feature;
mod features;
mod hearing;
mod help;
mod history;
mod jobs;
mod marks;
pub mod needs;
mod outbox;
mod people;
mod revisions;
mod shadow;
mod takeover;
mod turn;
mod verdict;
mod withdrawals;

pub use decide::decide;
pub use feature::{Reads, Sway, is_implemented, is_served, reads};
pub use features::is_own_status;
pub use hearing::{is_chatter, sway_of};
pub use help::help;
pub use turn::{Changes, Input, Sibling};
