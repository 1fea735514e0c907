//! The GitHub client and webhook decoder. It never retries: the queue owns that policy.

mod activity;
pub mod admin;
mod app;
mod backport;
mod checks;
pub mod commits;
mod error;
mod fence;
mod git;
mod graphql;
pub mod history;
mod installation;
mod lookups;
pub mod oauth;
mod outbound;
mod route;
mod snapshot;
mod transport;
pub mod webhook;
mod wire;
mod writes;

pub use activity::Listed;
pub use app::{App, AppKey, DeliveryAttempt};
pub use backport::Picked;
pub use error::{Error, Result};
pub use fence::Fence;
pub use installation::Installation;
pub use lookups::fits as fits_in_snapshot;
pub use outbound::Outbound;
pub use snapshot::SnapshotRequest;
pub use transport::{ApiUrl, READ_TIMEOUT};
pub use writes::Writer;
