//! Plays thread fixtures through the real engine, client and store against the simulated GitHub.

mod configured;
mod diff;
mod expect;
mod fixture;
mod play;
mod stage;
mod step;
#[cfg(test)]
mod tests;
mod timeline;

pub use diff::Diff;
pub use fixture::Fixture;
pub use play::{json_lines, play, play_under};
#[cfg(test)]
pub use stage::Setup;
pub use stage::Stage;
pub use timeline::timeline;
