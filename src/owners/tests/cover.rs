use proptest::prelude::*;

use super::*;

fn logins(names: &str) -> BTreeSet<Login> {
    names.split_whitespace().map(Login::new).collect()
}

fn cover(needs: &[impl AsRef<str>], preferred: &str, seed: u64) -> String {
    let needs: Vec<_> = needs.iter().map(|names| logins(names.as_ref())).collect();
    spaced(smallest_cover(&needs.iter().collect::<Vec<_>>(), &logins(preferred), seed))
}

#[test]
fn the_busiest_person_is_left_out_when_two_others_suffice() {
    assert_eq!(cover(&["a x 1", "a x 2", "a", "b x 3", "b x 4", "b", ""], "x", 0), "a b");
}

#[test]
fn ties_go_to_the_preferred_then_vary_with_the_seed() {
    let picks =
        |preferred| (0..40).map(|seed| cover(&["a b c"], preferred, seed)).collect::<BTreeSet<_>>();
    assert_eq!(spaced(picks("B")), "b");
    assert_eq!(spaced(picks("")), "a b c");
}

#[test]
fn a_problem_too_large_to_search_is_still_covered() {
    let needs: Vec<_> = (0..3000).map(|n| format!("{} {} {}", n % 499, n % 307, n % 211)).collect();
    let chosen = logins(&cover(&needs, "", 0));
    assert!(needs.iter().all(|need| !logins(need).is_disjoint(&chosen)));
}

proptest! {
    #[test]
    fn no_smaller_cover_exists(masks in prop::collection::vec(1..=255_u8, 0..12), seed: u64) {
        let names = |mask: u8| spaced((0..8).filter(|bit| mask >> bit & 1 == 1));
        let needs: Vec<_> = masks.iter().copied().map(names).collect();
        let chosen = logins(&cover(&needs, "0 1", seed));
        let covers = (0..=255_u8).filter(|people| masks.iter().all(|need| need & people != 0));
        prop_assert!(needs.iter().all(|need| !logins(need).is_disjoint(&chosen)));
        prop_assert_eq!(Some(chosen.len() as u32), covers.map(u8::count_ones).min());
    }
}
