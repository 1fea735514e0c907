//! The dashboard over HTTP, filled by the real engine from the simulated GitHub.

mod agreement;
mod charts;
#[allow(
    clippy::duplicate_mod,
    dead_code,
    reason = "the store's tests include it too, and use more"
)]
#[path = "../../../tests/service/support/database.rs"]
mod database;
mod demo;
mod help;
mod in_force;
mod inert;
mod lists;
mod operations;
mod pool;
mod privacy;
mod pull;
mod sign_in;
pub mod site;
mod tokens;
mod views;
