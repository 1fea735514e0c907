use super::*;

fn listed(config: &Config, lacking: &[&str]) -> String {
    let findings = config.findings(&|plugin| !lacking.contains(&plugin));
    findings.iter().map(|finding| format!("{finding}\n")).collect()
}

#[test]
fn plugins_and_keys_that_are_not_acted_on_are_named() {
    let plugins = "plugins: {acme: [lgtm, cat], else: [cat]}
external_plugins: {acme: [{name: cherrypicker, events: [push]}, {name: needs-rebase}]}
slack: {}
size: {}
repo_milestone: {'': {maintainers_id: 7}}
repo_config: {allowed: [acme]}";
    insta::assert_snapshot!(listed(&load(plugins, "", &[]).unwrap(), &["cat", "size", "repo-config"]), @r"
    plugins.yaml, line 1: `cat` is enabled, but Bowsprit does not have this plugin (first of 2)
    plugins.yaml, line 5: `repo_milestone.maintainers_id` is not acted on: nobody may set milestones until `maintainers_team` names the team
    plugins.yaml, line 4: `size` is not acted on: Bowsprit has no `size` plugin
    plugins.yaml, line 3: `slack` is not acted on
    plugins.yaml, line 2: `cherrypicker` is built in, so its `endpoint` and `events` are not acted on
    ");
}

#[test]
fn tide_says_what_is_not_acted_on() {
    let prow = "tide:
  batch_size_limit: {'*': 5}
  prioritize_existing_batches: {'*': false}
  context_options: {orgs: {acme: {overwrite-pending-contexts: true}}}
  sync_period: 1m
  something_new: 1
  queries: [{orgs: [acme], missingLabels: [do-not-merge/*]}]
  merge_commit_template:
    acme: {title: '{{.Titel}}'}
    else: {title: '{{.GitHub.Title}}'}
branch-protection: {protect: true}";
    insta::assert_snapshot!(listed(&load("", prow, &[]).unwrap(), &[]), @r"
    config.yaml, line 2: `tide.batch_size_limit` is not acted on until `tide.batch` turns batches on
    config.yaml, line 11: `branch-protection` is not applied to GitHub. It is read only for Tide's `from-branch-protection`
    config.yaml, line 4: `tide.context_options.overwrite-pending-contexts` is not acted on
    config.yaml, line 3: `tide.prioritize_existing_batches` is not acted on
    config.yaml, line 6: `tide.something_new` is not acted on
    config.yaml, line 5: `tide.sync_period` is not acted on
    config.yaml, line 7: `do-not-merge/*` is compared as an exact name, not as a pattern. List each name
    config.yaml, line 9: `tide.merge_commit_template.acme` cannot be rendered: line 1 of the template: unknown field `.Titel`; did you mean `.Title`?
    ");
}

#[test]
fn a_pod_needs_a_runner_until_it_has_one() {
    let jobs =
        "presubmits: {acme/a: [{name: x, spec: {}, branches: [main, ^dev$]}]}\nperiodics: []";
    let kinds = |prow| {
        let findings = load("", prow, &[jobs]).unwrap().findings(&|_| true);
        spaced(findings.iter().map(|finding| format!("{:?}:{}", finding.kind, finding.name)))
    };
    assert_eq!(kinds(""), "NeedsRunner:presubmits.spec Key:periodics UnanchoredBranch:main");
    assert_eq!(
        kinds("runners: {acme: {runner: {workflow: ci.yml}}}"),
        "Key:periodics JobKey:presubmits.spec UnanchoredBranch:main"
    );
    let left_to_prow = kinds("runners: {acme: {runner: {prow_comment: true}}}");
    assert_eq!(left_to_prow, "Key:periodics UnanchoredBranch:main");
    let without_a_container = kinds("runners: {acme: {runner: {prowjob: {}}}}");
    assert_eq!(without_a_container, "BrokenJob:x Key:periodics UnanchoredBranch:main");
}

#[test]
fn a_file_that_sets_nothing_is_pointed_out() {
    let findings = load("\n", "# later\n", &[""]).unwrap().findings(&|_| true);
    let names = findings.iter().map(|finding| &finding.name);
    assert_eq!(spaced(names), "config.yaml jobs0.yaml plugins.yaml");
}

#[test]
fn a_pattern_is_pointed_out_wherever_names_are_exact() {
    let prow = "tide:
  queries: [{orgs: [acme], missingLabels: ['a,b']}]
  context_options: {orgs: {acme: {repos: {widgets: {branches: {^release-: {}}}}}}}";
    let findings = load("", prow, &[]).unwrap().findings(&|_| true);
    assert_eq!(spaced(findings.iter().map(|finding| &finding.name)), "^release- a,b");
}

#[test]
fn a_gerrit_address_is_a_warning_and_githubs_own_is_an_error() {
    let gerrit = "https://linux-review.example.com/linux/kernel/git";
    let plugins = format!("plugins: {{'{gerrit}': [trigger]}}\nlgtm: [{{repos: ['{gerrit}']}}]");
    let jobs = "presubmits: {gerrit.example.com/a/b: [{name: x, spec: {}}]}";
    insta::assert_snapshot!(listed(&load(&plugins, "", &[jobs]).unwrap(), &[]), @r"
    jobs0.yaml, line 1: `gerrit.example.com/a/b` is an address on Gerrit, which Bowsprit does not serve
    plugins.yaml, line 1: `https://linux-review.example.com/linux/kernel/git` is an address on Gerrit, which Bowsprit does not serve (first of 2)
    ");
    let pasted = "plugins: {'https://github.com/acme': [lgtm]}";
    assert_refused(|text| load(text, "", &[]), &[(pasted, 1, "is not `org`")]);
}
