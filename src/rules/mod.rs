//! Every decision, as a pure function of what is known: no async, database, network or clock.

mod conversation;
mod cue;
mod decide;
mod feature;
mod features;
mod hearing;
mod revisions;
mod turn;

pub use decide::decide;
pub use feature::{Sway, is_implemented, is_served, reads};
pub use hearing::sway_of;
pub use turn::{Changes, Input};
