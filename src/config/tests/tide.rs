use super::*;
use crate::domain::Login;
use crate::domain::MergeMethod::{Merge, Rebase, Squash};

/// `keys` go under `tide`, beside a query for every repository.
fn with_query(keys: &str) -> String {
    format!("tide:\n  queries: [{{orgs: ['*']}}]\n  {}", keys.replace('\n', "\n  "))
}

fn tide(keys: &str, repo: &str) -> Tide {
    by_prow(&with_query(keys), repo).tide.unwrap()
}

fn labels(names: &[&str]) -> Vec<Label> {
    names.iter().map(|name| Label::new(name)).collect()
}

#[test]
fn only_a_repository_that_a_query_covers_has_tide() {
    let text = "tide:
  queries:
  - {orgs: [Acme], excludedRepos: [acme/b, acme/c], milestone: first}
  - {repos: [acme/c, else/a], milestone: second}";
    let milestones = |repo| {
        let config = by_prow(text, repo);
        assert_eq!(config.plugins.contains("tide"), config.tide.is_some());
        config.tide.map(|tide| spaced(tide.queries.into_iter().filter_map(|it| it.milestone)))
    };
    assert_eq!(milestones("acme/a").unwrap(), "first");
    assert_eq!(milestones("acme/C").unwrap(), "second");
    assert_eq!([milestones("acme/b"), milestones("else/b")], [None, None]);
}

#[test]
fn a_query_keeps_every_condition() {
    let text = "tide:
  queries:
  - {orgs: [acme], labels: [lgtm, 'a, b'], missingLabels: [a], includedBranches: [main],
     milestone: 1.10, author: 'bot[bot]', reviewApprovedRequired: true}";
    let expected = TideQuery {
        labels: vec![labels(&["lgtm"]), labels(&["a", "b"])],
        missing_labels: labels(&["a"]),
        included_branches: vec!["main".into()],
        excluded_branches: vec![],
        milestone: Some("1.10".into()),
        author: Some(Login::new("bot[bot]")),
        review_approved_required: true,
    };
    assert_eq!(by_prow(text, "acme/a").tide.unwrap().queries, [expected]);
}

#[test]
fn the_defaults_merge_and_wait_for_checks() {
    let tide = tide("", "acme/a");
    assert!(tide.merge && !tide.allow_no_checks && !tide.update_branch);
    assert_eq!((tide.merge_method("main"), tide.merge_blocks), (Merge, MergeBlocks::Permit));
    assert_eq!(tide.status_context, "tide");
    assert!(tide.method_labels.is_empty() && tide.blocker_label.is_none());
}

#[test]
fn settings_are_read_and_scoped() {
    let keys = "merge: false
status_context: ready
allow_no_checks: true
update_branch: true
blocker_label: stop
squash_label: squash-it
merge_label: ''
display_all_tide_queries_in_status: true
priority: [{labels: ['a,b', c]}]
github_merge_blocks_policy: {'*': ignore, acme: block}
merge_commit_template: {acme: {title: org, body: org}, acme/a: {body: own}}
target_url: https://all.test
target_urls: {acme/a: 'https://own.test'}";
    let (own, other) = (tide(keys, "acme/a"), tide(keys, "else/a"));
    assert!(!own.merge && own.allow_no_checks && own.update_branch && own.display_all_queries);
    assert_eq!((&*own.status_context, own.blocker_label), ("ready", Some(Label::new("stop"))));
    assert_eq!(own.method_labels, [(Label::new("squash-it"), Squash)]);
    assert_eq!(own.priority, [[labels(&["a", "b"]), labels(&["c"])]]);
    assert_eq!([own.merge_blocks, other.merge_blocks], [MergeBlocks::Block, MergeBlocks::Ignore]);
    assert!(own.commit_title.is_none() && other.commit_body.is_none());
    assert_eq!(own.commit_body.unwrap().text(), "own");
    assert_eq!(own.target_url.unwrap(), "https://own.test");
    assert_eq!(other.target_url.unwrap(), "https://all.test");
}

#[test]
fn each_spelling_of_a_method_beats_the_next() {
    let method = |entries: &str| {
        tide(&format!("merge_method: {{{entries}}}"), "Acme/a").merge_method("main")
    };
    for entries in [
        "acme/a@main: squash, acme: {a: {main: rebase}}",
        "acme/a@dev: rebase, acme: {a: {main: squash}}, acme/a: rebase",
        "acme: {a: {'ma.*': rebase, '^m': squash}}",
        "acme: {'*': {main: squash}}, acme/a: rebase",
        "acme: {a: {dev: rebase}}, acme/a: squash",
        "acme/a: squash, acme: {a: rebase}",
        "acme: {a: squash, '*': rebase}",
        "acme: {b: rebase, '*': squash}",
        "acme/a: squash, acme: rebase",
        "acme: squash, '*': rebase",
    ] {
        assert_eq!(method(entries), Squash, "{entries}");
    }
    assert_eq!([method("'*': rebase"), method("acme/b: rebase")], [Rebase, Merge]);
}

#[test]
fn context_lists_add_up_and_the_nearest_switch_wins() {
    let keys = "context_options:
  required-contexts: [all, tide]
  skip-unknown-contexts: true
  orgs:
    acme:
      required-contexts: [org, ALL]
      optional-regex-contexts: [^lint]
      repos:
        A:
          optional-contexts: [repo]
          branches:
            main: {required-if-present-contexts: [branch], skip-unknown-contexts: false}";
    let main = tide(keys, "acme/a").contexts("main");
    assert_eq!(main.required, ["all", "org"]);
    assert_eq!([main.required_if_present, main.optional], [["branch"], ["repo"]]);
    assert!(main.optional_patterns[0].is_match("lint/go") && !main.skip_unknown);
    let dev = tide(keys, "acme/a").contexts("maintenance");
    assert!(dev.skip_unknown && dev.required_if_present.is_empty());
    assert_eq!(tide(keys, "else/a").contexts("main").required, ["all"]);
}

#[test]
fn branch_protection_counts_where_it_is_asked_for_and_on() {
    let protection = "
branch-protection:
  protect: true
  required_status_checks: {contexts: [cla, tide], strict: true}
  orgs:
    acme:
      repos:
        a:
          required_status_checks: {contexts: [build]}
          branches: {main: {require_manually_triggered_jobs: true}, pages: {protect: false}}";
    let policy = |options: &str, repo, branch| {
        let text = with_query(&format!("context_options: {{{options}}}")) + protection;
        by_prow(&text, repo).tide.unwrap().contexts(branch)
    };
    let on = "from-branch-protection: true, optional-contexts: [cla]";
    let main = policy(on, "acme/a", "main");
    assert_eq!(main.required, ["cla", "build"]);
    assert!(main.manual_jobs_required && main.optional.is_empty());
    assert_eq!(policy(on, "acme/b", "main").required, ["cla"]);
    for free in
        [policy(on, "acme/a", "pages"), policy(on, "else/a", "main"), policy("", "acme/a", "main")]
    {
        assert!(free.required.is_empty() && !free.manual_jobs_required, "{free:?}");
    }
}

#[test]
fn queries_that_contradict_themselves_are_refused() {
    assert_refused(
        |query| load("", &format!("tide:\n  queries:\n  - {{{query}}}"), &[]),
        &[
            ("labels: [a]", 3, "needs `orgs` or `repos`"),
            ("orgs: [a/b]", 3, "move it from `orgs` to `repos`"),
            ("repos: [a]", 3, "is not `org/repo`"),
            ("orgs: [a], repos: [a/b]", 3, "is already covered by `orgs`"),
            ("orgs: [a], excludedRepos: [b/c]", 3, "is not covered by `orgs`"),
            ("orgs: [a, A]", 3, "in `orgs` twice"),
            ("orgs: [a], labels: [x, X]", 3, "in `labels` twice"),
            ("orgs: [a], labels: ['x,']", 3, "an empty label"),
            ("orgs: [a], labels: [x], missingLabels: [X]", 3, "in both `labels` and"),
            ("orgs: [a], includedBranches: [x], excludedBranches: [y]", 3, "set only one of"),
        ],
    );
}

#[test]
fn options_that_clash_are_refused() {
    let jobs = "presubmits: {a/b: [{name: unit, always_run: true, branches: [^main$]}]}";
    let load = |keys: &str| load("", &with_query(keys), &[jobs]);
    let on = |branch| {
        let level = format!("{{branches: {{{branch}: {{optional-contexts: [unit]}}}}}}");
        format!("context_options: {{orgs: {{a: {{repos: {{b: {level}}}}}}}}}")
    };
    assert_refused(
        load,
        &[
            ("merge_method: {a@main: merge}", 3, "must be `org/repo@branch: method`"),
            ("merge_method: {a/b: {main: merge}}", 3, "must have a method"),
            ("merge_method: {a: merge, A: squash}", 3, "set twice"),
            ("squash_label: x\nrebase_label: X", 2, "two merge methods"),
            ("target_url: tide.test", 3, "is not a URL"),
            ("context_options: {repos: {}}", 3, "unknown field `repos`"),
            ("context_options: {orgs: {a/b: {}}}", 3, "one bare name"),
            (
                "context_options:\n  required-contexts: [x]\n  orgs: {a: {optional-contexts: [X]}}",
                5,
                "is optional here, but required on line 4",
            ),
            (&on("main"), 3, "the job `unit` makes it required"),
        ],
    );
    assert!(load(&on("dev")).is_ok());
}

#[test]
fn batches_are_off_unless_asked_for_and_keep_to_tides_size_limit() {
    let batch =
        |keys, repo| tide(keys, repo).batch.map(|it| (it.parallel, it.retries, it.size_limit));
    for off in ["batch_size_limit: 5", "batch: {}\nmerge: false", "batch: {}\nbatch_size_limit: -1"]
    {
        assert_eq!(batch(off, "acme/a"), None, "{off}");
    }
    for on in ["batch:", "batch: {}", "batch: {parallel: 4, retries: 1}"] {
        assert_eq!(batch(on, "acme/a"), Some((4, 1, 100)), "{on}");
    }
    let scoped = "batch: {retries: 0}\nbatch_size_limit: {'*': 0, acme: 8, acme/b: -1}";
    let limits = ["else/a", "acme/a", "acme/b"].map(|repo| batch(scoped, repo));
    assert_eq!(limits, [Some((4, 0, 100)), Some((4, 0, 8)), None]);
    assert_refused(
        |keys| load("", &with_query(keys), &[]),
        &[
            ("batch: {parallel: 0}", 3, "from 1 to 20"),
            ("batch: {paralel: 2}", 3, "parallel"),
            ("batch: {retries: -1}", 3, "-1"),
            ("batch: true", 3, "mapping"),
        ],
    );
}
