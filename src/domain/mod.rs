//! The values that every other layer speaks in. No I/O.

mod names;

pub use names::{Label, Login, RepoName};
