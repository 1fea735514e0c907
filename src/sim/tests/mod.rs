//! The simulator, tested over HTTP with requests of the tests' own.

mod access;
mod branches;
mod checks;
mod cherry_picks;
mod dispatches;
mod faults;
mod git;
mod graphql;
mod harness;
mod issues;
mod lookups;
mod merging;
mod queue;
mod steps;
mod webhooks;
mod writes;
