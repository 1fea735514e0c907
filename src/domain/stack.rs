//! A pull request that is one of a stack, each of which has the branch of the one below as its base.

use serde::{Deserialize, Serialize};

use super::{Number, Sha, Status};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    pub name: String,
    pub tip: Sha,
}

#[derive(Clone, Debug)]
pub struct Layer {
    /// The base that GitHub shows for it, against which its change is measured.
    pub own_base: Branch,
    /// The nearest pull request that it rests on. Absent for the lowest layer.
    pub below: Option<(Number, Status)>,
    /// GitHub itself knows the stack, and then merges it by a call of its own.
    pub is_known_to_github: bool,
}
