//! The whole engine against the simulated GitHub.

mod backports;
mod chaos;
mod faults;
mod fixtures;
mod grants;
mod healing;
mod merging;
mod merging_chaos;
mod own_config;
mod plugins;
mod quirks;
mod runners;
mod scale;
mod scene;
mod takeover;
mod upgrade;
