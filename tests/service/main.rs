//! The real binary, over HTTP, against the simulated GitHub. One test binary, so one link.

#![cfg(unix)]

mod check_config;
mod cluster;
mod completions;
mod costly_owners;
mod doctor;
mod export;
mod first_run;
mod from_prow;
mod health;
mod labels;
mod lifecycle;
mod mistakes;
mod newcomer;
mod outages;
mod progress;
mod proxies;
mod relay;
mod reload;
mod rig;
mod sandbox;
mod soak_tally;
mod strangers;
mod support;
mod upkeep;
mod webhooks;
