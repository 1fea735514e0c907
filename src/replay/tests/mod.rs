//! The whole engine against the simulated GitHub.

mod ageing;
mod backports;
mod batches;
mod budget;
mod chaos;
mod faults;
mod fixtures;
mod grants;
mod healing;
mod heavy_reads;
mod merging;
mod merging_chaos;
mod own_config;
mod plugins;
mod prow;
mod quirks;
mod released_files;
mod runners;
mod scale;
mod scene;
mod stacks;
mod stale_reads;
mod takeover;
mod upgrade;
