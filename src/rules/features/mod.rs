//! One file per plugin.

mod approve;
mod assign;
mod hold;
mod label;
mod lgtm;
mod owners_label;
mod trigger;

use super::feature::Feature;

/// In the order they run. Those that react to other features' labels come last.
pub const ALL: &[&dyn Feature] = &[
    &hold::Hold,
    &assign::Assign,
    &lgtm::Lgtm,
    &approve::Approve,
    &trigger::Trigger,
    &owners_label::OwnersLabel,
    &label::Labels,
];
