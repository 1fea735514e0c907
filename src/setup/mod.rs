//! Getting an App to work: registering it, keeping its credentials, and finding what is amiss.

pub mod browser;
pub mod doctor;
pub mod labels;
pub mod manifest;
pub mod sandbox;
pub mod saved;
pub mod survey;
