//! The simulator, tested over HTTP with requests of the tests' own.

mod access;
mod faults;
mod git;
mod graphql;
mod harness;
mod steps;
mod webhooks;
mod writes;
