use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::domain::Login;
use crate::store::board::{PathGroup, Record};
use crate::web::view::insights::insights;
use crate::web::view::{plain_text, tree};

fn group(approved: bool, paths: Vec<String>) -> PathGroup {
    let owners = vec![Login::new("ada")];
    PathGroup {
        needs_approval: true,
        approved_by: if approved { owners.clone() } else { Vec::new() },
        approvers: owners,
        code_owners: None,
        paths,
    }
}

/// One line per node, with `*` where it names the owners.
fn outline(node: &Value, indent: &str) -> Vec<String> {
    let lines = node["children"].as_array().unwrap().iter().flat_map(|child| {
        let mark = if child["owners"].is_null() { "" } else { " *" };
        let line = format!("{indent}{}{mark}", child["name"].as_str().unwrap());
        [line].into_iter().chain(outline(child, &format!("{indent} ")))
    });
    lines.collect()
}

#[test]
fn the_tree_joins_chains_names_owners_once_and_leads_with_what_waits() {
    let paths = |paths: &[&str]| paths.iter().map(ToString::to_string).collect();
    let groups = [
        group(true, paths(&["a/b/c/x", "a/b/c/y", "src/done"])),
        group(false, paths(&["src/left", "z"])),
    ];
    assert_eq!(
        outline(&json!(tree(&groups)), ""),
        ["src/", " left *", " done *", "z *", "a/b/c/ *", " x", " y"]
    );
}

/// The files shown, and those only counted.
fn accounted_for(node: &Value) -> (u64, u64) {
    let (children, left_out) =
        (node["children"].as_array().unwrap(), node["left_out"].as_u64().unwrap());
    let own = (u64::from(children.is_empty() && left_out == 0), left_out);
    children.iter().map(accounted_for).fold(own, |sum, part| (sum.0 + part.0, sum.1 + part.1))
}

#[test]
fn a_huge_change_is_cut_short_but_shows_what_waits() {
    let many = (0..3000).map(|n| format!("vendor/{}/{n}.go", n % 40)).collect();
    let groups = [group(true, many), group(false, vec!["vendor/zz/last.go".to_owned()])];
    let shown = json!(tree(&groups));
    assert_eq!(accounted_for(&shown), (200, 2801));
    assert_eq!(outline(&shown, "")[..3], ["vendor/", " zz/ *", "  last.go"]);
}

proptest! {
    #[test]
    fn the_tree_accounts_for_every_path(paths in prop::collection::btree_set("[aé/]{0,24}", 1..40)) {
        let count = paths.len() as u64;
        let (shown, left_out) = accounted_for(&json!(tree(&[group(false, paths.into_iter().collect())])));
        prop_assert_eq!(shown + left_out, count);
    }
}

#[test]
fn a_duration_counts_in_the_week_that_it_ended() {
    let now = Timestamp::constant(1_780_000_000, 0);
    let hours = SignedDuration::from_hours;
    let merged = |days_ago: i64, took: i64| {
        let end = now - hours(days_ago * 24);
        Record { created_at: end - hours(took), merged_at: Some(end), ..Record::default() }
    };
    let records = [
        merged(0, 1),
        merged(1, 2),
        merged(6, 900),
        merged(8, 5),
        merged(57, 7),
        Record::default(),
    ];
    let merge = &insights(&records, &[], now)["merge"];
    let medians: Vec<_> = merge["weeks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|week| week["median_seconds"].as_i64())
        .collect();
    assert_eq!(medians, [None, None, None, None, None, None, Some(5 * 3600), Some(2 * 3600)]);
    assert_eq!((&merge["count"], &merge["p90_seconds"]), (&json!(4), &json!(900 * 3600)));
}

#[test]
fn markdown_loses_its_links_and_html_but_not_its_words() {
    let markdown = "See [this](https://a.example) <b>and</b> \\<that\\>, @\u{200b}ada:\n\n- `/lgtm`\n\n<!-- marker -->";
    assert_eq!(plain_text(markdown), "See this and <that>, @ada:\n• `/lgtm`");
}
