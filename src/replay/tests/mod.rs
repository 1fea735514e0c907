//! The whole engine against the simulated GitHub.

mod chaos;
mod faults;
mod fixtures;
mod healing;
mod scale;
mod scene;
