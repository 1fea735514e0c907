//! Turns the names in rules into accounts, each name and each rule only once.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::format::Aliases;
use crate::domain::Login;

pub(super) type People = Arc<BTreeSet<Login>>;

/// Keeps a file with hundreds of matching filters from costing their square.
const MAX_SHARED_DEPTH: usize = 16;

pub(super) struct Roster<'a> {
    aliases: Option<&'a Aliases>,
    people: &'a dyn Fn(&Login) -> Vec<Login>,
    accounts: HashMap<&'a Login, Vec<Login>>,
    /// Keyed by address, which is a list's identity while it is borrowed.
    lists: HashMap<*const [Login], People>,
    unions: HashMap<Vec<*const BTreeSet<Login>>, People>,
}

impl<'a> Roster<'a> {
    pub fn new(aliases: Option<&'a Aliases>, people: &'a dyn Fn(&Login) -> Vec<Login>) -> Self {
        let (accounts, lists, unions) = Default::default();
        Self { aliases, people, accounts, lists, unions }
    }

    pub fn expand(&mut self, names: &'a [Login]) -> People {
        let expanded = self.lists.entry(names).or_insert_with(|| {
            let mut accounts = Vec::new();
            for name in names.iter().collect::<BTreeSet<_>>() {
                let group = self.aliases.and_then(|aliases| aliases.get(name));
                for member in group.map_or(std::slice::from_ref(name), Vec::as_slice) {
                    let found =
                        self.accounts.entry(member).or_insert_with(|| (self.people)(member));
                    accounts.extend_from_slice(found);
                }
            }
            Arc::new(accounts.into_iter().collect())
        });
        Arc::clone(expanded)
    }

    /// The sets must come from [`Self::expand`], which keeps them at their addresses.
    pub fn union(&mut self, sets: &[&People]) -> People {
        let addresses: Vec<_> = sets.iter().map(|set| Arc::as_ptr(set)).collect();
        let mut union = sets.last().map(|set| Arc::clone(set)).unwrap_or_default();
        // From the root down, so that directories share the work for what is above them.
        for index in (0..sets.len().saturating_sub(1)).rev() {
            let is_kept = sets.len() - index <= MAX_SHARED_DEPTH;
            if let Some(known) = is_kept.then(|| self.unions.get(&addresses[index..])).flatten() {
                union = Arc::clone(known);
                continue;
            }
            for login in sets[index].iter() {
                if !union.contains(login) {
                    Arc::make_mut(&mut union).insert(login.clone());
                }
            }
            if is_kept {
                self.unions.insert(addresses[index..].to_vec(), Arc::clone(&union));
            }
        }
        union
    }
}
