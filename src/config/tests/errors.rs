use proptest::prelude::*;

use super::*;

#[test]
fn a_misspelling_is_told_what_was_meant() {
    assert_refused(
        |text| load(text, "", &[]),
        &[
            ("size: {}\naprove: []", 2, "did you mean `approve`?"),
            ("plugins:\n  acme:\n  - lgtm\n  - blunderbus", 4, "did you mean `blunderbuss`?"),
            ("plugins:\n  acme:\n    plugin: [lgtm]", 3, "did you mean `plugins`?"),
            ("approve:\n- repos: [a]\n  issue_requried: true", 3, "did you mean `issue_required`?"),
            ("approve:\n- covers: everything\n  repo: [a]", 3, "did you mean `repos`?"),
            ("approve:\n- repos: [a]\n  label_override: admin", 3, "did you mean `admins`?"),
            ("hold:\n- repos: [a]\n  Owned: true", 3, "did you mean `owned`?"),
            ("external_plugins:\n  a:\n  - name: cherry-picker", 3, "did you mean `cherrypicker`?"),
            (
                "external_plugins:\n  a:\n  - {name: x, events: [issue]}",
                3,
                "did you mean `issues`?",
            ),
            ("welcome:\n- repos: [a]\n  message_template: '{{.Rpeo}}'", 3, "did you mean `.Repo`?"),
        ],
    );
    assert_refused(
        |text| load("", text, &[]),
        &[
            ("deck: {}\npresubmit: {}", 2, "did you mean `presubmits`?"),
            ("presubmits:\n  a/b:\n  - name: x\n    alwaysRun: true", 4, "mean `always_run`?"),
            ("tide:\n  merge: true\n  querys: []", 3, "did you mean `queries`?"),
            ("tide:\n  queries: []\n  allow_no_check: true", 3, "did you mean `allow_no_checks`?"),
            (
                "tide:\n  queries:\n  - orgs: [a]\n    missing_labels: []",
                4,
                "mean `missingLabels`?",
            ),
            ("tide:\n  merge_method:\n    a: sqash", 3, "did you mean `squash`?"),
            (
                "tide:\n  context_options:\n    required_contexts: []",
                3,
                "mean `required-contexts`?",
            ),
            ("branch-protection:\n  required_status_check: {}", 2, "`required_status_checks`?"),
        ],
    );
}

#[test]
fn values_that_cannot_work_are_refused() {
    let required = |keys| format!("require_matching_label:\n- {{org: a, regexp: ^k/, {keys}}}");
    assert_refused(
        |text| load(text, "", &[]),
        &[
            ("plugins:\n  a: [lgtm]\n  a/b:\n  - lgtm", 4, "enabled for both a/b and a"),
            ("plugins:\n  a: []\n  A: []", 3, "already set on line 2"),
            ("plugins:\n  a/b/c: []", 2, "is not `org`, `org/repo` or `*`"),
            ("plugins:\n  acme.: []", 2, "is not `org`, `org/repo` or `*`"),
            ("plugins:\n  a: [tide]", 2, "its `queries` turn it on"),
            ("external_plugins:\n  a: [{name: x}]\n  a/b: [{name: x}]", 3, "already applies"),
            ("external_plugins:\n  a: [{name: x, endpoint: 'ftp://x'}]", 2, "must start with http"),
            ("approve:\n- issue_required: true", 2, "missing field `repos`"),
            ("lgtm:\n- repos: [a]\n  minimum_reviewers: 0", 3, "must be at least 1"),
            ("cherrypicker:\n  label_prefix: ''", 2, "every label"),
            ("size:\n  s: 50", 2, "must not decrease"),
            ("blockades:\n- repos: [a]\n  blockregexps: ['(']", 3, "not a regular expression"),
            ("blockades:\n- repos: [a]\n  blockregexps: ['']", 3, "an empty pattern"),
            ("cherry_pick_approved:\n- org: a", 2, "needs `repo` as well"),
            ("sigmention:\n  regexp: (a)", 2, "needs two groups"),
            ("owners:\n  filenames:\n    a: {owners: x/OWNERS}", 3, "a name, not a path"),
            ("owners:\n  filenames:\n    a: {owners_aliases: ../x}", 3, "inside the repository"),
            (&required("prs: true, missing_label: k/none"), 2, "would remove itself"),
            (&required("missing_label: x"), 2, "`prs: true` or both"),
            (&required("prs: true, missing_label: x, grace_period: '5'"), 2, "not a duration"),
        ],
    );
}

#[test]
fn an_error_names_its_file_line_and_path() {
    let error = load("", "", &["", "presubmits:\n  a/b:\n  - name: x\n    optional: maybe"]);
    assert_eq!(
        error.unwrap_err().to_string(),
        "jobs1.yaml, line 4: presubmits.a/b[0].optional: expected true or false, found string \"maybe\""
    );
}

proptest! {
    #[test]
    fn any_arrangement_of_known_keys_is_read_or_blamed_on_a_line(
        text in "(\\{?(tide|queries|orgs|repos|branches|merge_method|context_options|presubmits|\
            plugins|approve|name|labels|runner|timeout|a|a/b|a/b@c): |\\[|\\]|\\}|, |squash|a|~|-1|''){0,14}",
    ) {
        let repo = RepoName::new("a/b");
        let errors = [
            load(&text, "", &[]).map(|config| config.for_repo(&repo)).err(),
            load("", &text, &[]).map(|config| config.for_repo(&repo)).err(),
            RepoFile::parse("f", &text).err(),
        ];
        prop_assert!(errors.iter().flatten().all(|error| error.line == Some(1)), "{errors:?}");
    }
}

#[test]
fn slips_that_would_loosen_the_rules_are_refused() {
    let dedented = "tide:\n  queries:\n  - orgs: [a]\n  missingLabels: [x]";
    assert_refused(|text| load("", text, &[]), &[(dedented, 4, "indent it further")]);
    let hold = "require_matching_label:\n- {org: a, prs: true, regexp: ^k, missing_label: do-not-merge/hold}";
    assert_refused(|text| load(text, "", &[]), &[(hold, 2, "would lift every /hold")]);
    assert!(load(&hold.replace("prs:", "issues:"), "", &[]).is_ok(), "an issue cannot be held");
    let emptied = "lgtm: {}\ntide:\n  # queries: []";
    assert_refused(|text| RepoFile::parse("own", text), &[(emptied, 2, "`tide` is empty")]);
}

#[test]
fn every_mistake_is_found_in_one_reading_and_none_that_follows_from_another() {
    let prow = "presubmit: {}
presubmits:
  a/b:
  - {name: w, trigger: '(', rerun_command: /w}
  - {optional: true}
  - {name: y, optional: maybe, always_run: perhaps}
  - {name: z, trigger: z}
tide:
  merge_method: {a: sqash}
  queries: [{orgs: [a], missing_labels: []}]";
    let (_, mistakes) = ProwFile::parse_past_mistakes("config.yaml", prow);
    let mut lines = Vec::from_iter(mistakes.iter().filter_map(|mistake| mistake.line));
    lines.sort_unstable();
    assert_eq!(lines, [1, 4, 5, 6, 6, 7, 9, 10], "{mistakes:#?}");
}
