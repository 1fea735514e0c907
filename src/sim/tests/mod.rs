//! The simulator, tested over HTTP with requests of the tests' own.

mod access;
mod branches;
mod checks;
mod cherry_picks;
mod dispatches;
mod faults;
mod git;
mod graphql;
pub mod harness;
mod issues;
mod labels;
mod lookups;
mod manifest;
mod merging;
mod people;
mod pushes;
mod queue;
mod quirks;
mod sign_in;
mod steps;
mod webhooks;
mod writes;
