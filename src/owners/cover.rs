//! The fewest people who between them can approve everything.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use aws_lc_rs::digest::{SHA256, digest};

use crate::domain::Login;

/// Set members that the exact search may look at. It bounds the recursion's depth too, to about
/// its square root.
const SEARCH_BUDGET: usize = 300_000;

/// A smallest set that holds one of each non-empty set, in order of name. Past the search's
/// budget it is the best found, and never larger than the greedy choice. Ties go to `preferred`,
/// then vary with `seed`.
pub fn smallest_cover(
    needs: &[&BTreeSet<Login>],
    preferred: &BTreeSet<Login>,
    seed: u64,
) -> Vec<Login> {
    // Thousands of paths share a few sets, and addresses are quicker to compare than names.
    let mut addresses = HashSet::new();
    let needs: Vec<_> = needs
        .iter()
        .filter(|set| !set.is_empty() && addresses.insert(std::ptr::from_ref(**set)))
        .collect();

    let everyone: HashSet<&Login> = needs.iter().flat_map(|set| set.iter()).collect();
    let mut ranked: Vec<&Login> = everyone.into_iter().collect();
    ranked.sort_by_cached_key(|login| (!preferred.contains(login), lot(seed, login)));
    let ranks: HashMap<&Login, usize> = ranked.iter().copied().zip(0..).collect();
    let distinct: BTreeSet<BTreeSet<usize>> =
        needs.iter().map(|set| set.iter().map(|login| ranks[login]).collect()).collect();
    let mut needs: Vec<Vec<usize>> = distinct.into_iter().map(Vec::from_iter).collect();
    needs.sort_by_key(Vec::len);

    let mut search = Search {
        people: ranked.len(),
        preferred_ranks: ranked.partition_point(|login| preferred.contains(login)),
        best: greedy(&needs, ranked.len()),
        chosen: Vec::new(),
        budget: SEARCH_BUDGET,
    };
    search.extend(&needs.iter().map(Vec::as_slice).collect::<Vec<_>>());
    let mut cover: Vec<Login> = search.best.into_iter().map(|rank| ranked[rank].clone()).collect();
    cover.sort();
    cover
}

/// The standard library's hashers may change between releases, which would reshuffle suggestions.
fn lot(seed: u64, login: &Login) -> Vec<u8> {
    let ticket = format!("{seed} {}", login.as_str().to_ascii_lowercase());
    digest(&SHA256, ticket.as_bytes()).as_ref().to_vec()
}

fn greedy(needs: &[Vec<usize>], people: usize) -> Vec<usize> {
    let mut can_meet = vec![Vec::new(); people];
    for (index, need) in needs.iter().enumerate() {
        need.iter().for_each(|&person| can_meet[person].push(index));
    }
    let mut gain: Vec<usize> = can_meet.iter().map(Vec::len).collect();
    let mut is_met = vec![false; needs.len()];
    let mut chosen = Vec::new();
    while let Some(person) = (0..people).filter(|&p| gain[p] > 0).min_by_key(|&p| Reverse(gain[p]))
    {
        chosen.push(person);
        for &index in &can_meet[person] {
            if !std::mem::replace(&mut is_met[index], true) {
                needs[index].iter().for_each(|&other| gain[other] -= 1);
            }
        }
    }
    chosen
}

/// Branch and bound over people's ranks, in which the preferred come first.
struct Search {
    people: usize,
    preferred_ranks: usize,
    best: Vec<usize>,
    chosen: Vec<usize>,
    budget: usize,
}

impl Search {
    /// `unmet` is ordered by size, so the search branches on the need with the fewest choices.
    fn extend(&mut self, unmet: &[&[usize]]) {
        let work: usize = unmet.iter().map(|need| need.len()).sum();
        self.budget = self.budget.saturating_sub(work);
        let least_cost = (
            self.chosen.len() + disjoint_count(unmet, self.people),
            self.unpreferred(&self.chosen),
        );
        if least_cost >= (self.best.len(), self.unpreferred(&self.best)) {
            return;
        }
        let Some(&tightest) = unmet.first() else {
            return self.best.clone_from(&self.chosen);
        };
        for &person in tightest {
            if self.budget == 0 {
                return;
            }
            self.budget = self.budget.saturating_sub(unmet.len());
            let left: Vec<_> =
                unmet.iter().copied().filter(|need| need.binary_search(&person).is_err()).collect();
            self.chosen.push(person);
            self.extend(&left);
            self.chosen.pop();
        }
    }

    fn unpreferred(&self, people: &[usize]) -> usize {
        people.iter().filter(|&&rank| rank >= self.preferred_ranks).count()
    }
}

/// Needs with nobody in common each take a person of their own.
fn disjoint_count(needs: &[&[usize]], people: usize) -> usize {
    let mut taken = vec![false; people];
    let mut count = 0;
    for need in needs {
        if !need.iter().any(|&person| taken[person]) {
            need.iter().for_each(|&person| taken[person] = true);
            count += 1;
        }
    }
    count
}
