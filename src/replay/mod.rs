//! Plays thread fixtures through the real engine, client and store against the simulated GitHub.

mod expect;
mod fixture;
mod play;
mod stage;
#[cfg(test)]
mod tests;
mod timeline;

pub use fixture::Fixture;
pub use play::{json_lines, play};
pub use timeline::timeline;
