use std::time::Duration;

use super::*;

#[test]
fn without_a_config_the_review_plugins_run_and_nothing_merges() {
    let config = by_plugins("", "acme/a");
    assert_eq!(spaced(&config.plugins), "approve assign hold label lgtm owners-label trigger");
    assert_eq!(config.approve.covers, Covers::Everything);
    assert_eq!(config.approve.label_override, LabelOverride::Anyone);
    assert_eq!(config.lgtm.minimum_reviewers, 1);
    assert!(config.tide.is_none() && !config.hold.owned && !config.repo_file_allowed);
}

#[test]
fn plugins_add_up_unless_the_repository_is_excluded() {
    let text = "plugins:
  '*': [hold]
  Acme: {plugins: [lgtm, size], excluded_repos: [b]}
  acme/a: {plugins: [transfer-issue]}
  acme/b: {plugins: [size]}";
    let enabled = |repo| spaced(by_plugins(text, repo).plugins);
    assert_eq!(enabled("ACME/A"), "hold issue-management lgtm size");
    assert_eq!(enabled("acme/b"), "hold size");
    assert_eq!(enabled("acme-two/a"), "hold");
}

#[test]
fn built_in_external_plugins_are_enabled_and_the_others_forwarded() {
    let text = "plugins: {}
external_plugins:
  acme: [{name: needs-rebase}, {name: cherrypicker, endpoint: 'http://picker'}, {name: stats}]
  acme/a: [{name: docs, endpoint: 'https://docs.test/hook', events: [push]}]";
    let config = by_plugins(text, "acme/a");
    assert_eq!(spaced(&config.plugins), "cherrypicker needs-rebase");
    let wanting =
        |event| spaced(config.forwards.iter().filter(|it| it.wants(event)).map(|it| &it.endpoint));
    assert_eq!(wanting("push"), "https://docs.test/hook http://stats");
    assert_eq!(wanting("issues"), "http://stats");
}

#[test]
fn the_first_entry_of_the_narrowest_scope_wins_whole() {
    let text = "approve:
- {repos: ['*'], label_override: nobody}
- {repos: [acme], issue_required: true, covers: seen_files}
- {repos: [acme/a], covers: seen_content, label_override: admins}
- {repos: [acme/a], issue_required: true}
lgtm: [{repos: [acme/a], minimum_reviewers: 2}, {repos: [acme], store_tree_hash: true}]
hold: [{repos: [acme/a], owned: true}]";
    let settings = |repo| {
        let RepoConfig { approve, lgtm, hold, .. } = by_plugins(text, repo);
        let ApproveOptions { issue_required, covers, label_override, .. } = approve;
        (issue_required, covers, label_override, lgtm.minimum_reviewers, hold.owned)
    };
    assert_eq!(settings("acme/a"), (false, Covers::SeenContent, LabelOverride::Admins, 2, true));
    assert_eq!(settings("acme/b"), (true, Covers::SeenFiles, LabelOverride::Anyone, 1, false));
    assert_eq!(settings("else/a"), (false, Covers::Everything, LabelOverride::Nobody, 1, false));
}

#[test]
fn lists_by_scope_add_up() {
    let text = "label:
  restricted_labels: {'*': [{label: all}], acme: [{label: org}], acme/b: [{label: other}]}
override: {allowed_github_teams: {acme: [leads], acme/a: [own]}}
branch_cleaner: {preserved_branches: {acme: [^x$], acme/a: [^y$]}}";
    let config = by_plugins(text, "acme/a");
    assert_eq!(spaced(config.restricted_labels.iter().map(|it| &it.label)), "org all");
    assert_eq!(config.overrides.allowed_teams, ["own", "leads"]);
    assert_eq!(spaced(config.preserved_branches.iter().map(Pattern::as_str)), "^y$ ^x$");
}

#[test]
fn milestones_have_no_level_for_an_organisation() {
    let text = "repo_milestone:
  '': {maintainers_team: all}
  acme: {maintainers_team: org}
  acme/a: {maintainers_team: own}";
    let team = |repo| by_plugins(text, repo).milestone_team.unwrap().slug;
    assert_eq!([team("acme/a"), team("acme/b")], ["own", "all"]);
}

#[test]
fn required_labels_apply_by_repository_kind_and_branch() {
    let text = "require_matching_label:
- {org: acme, issues: true, regexp: ^sig/, missing_label: needs-sig}
- {org: acme, repo: a, prs: true, branch: main, regexp: ^kind/, missing_label: needs-kind,
   grace_period: 1m30s}";
    let wanted = |repo, base| {
        let entries = by_plugins(text, repo).require_matching_label;
        spaced(entries.iter().filter(|it| it.applies_to(base)).map(|it| &it.missing_label))
    };
    assert_eq!(wanted("acme/a", None), "needs-sig");
    assert_eq!(wanted("acme/a", Some("main")), "needs-kind");
    assert_eq!(wanted("acme/a", Some("maintenance")) + &wanted("acme/b", Some("main")), "");
    let entries = by_plugins(text, "acme/a").require_matching_label;
    assert!(entries.iter().map(|it| it.grace_period).eq([5, 90].map(Duration::from_secs)));
}

#[test]
fn blockades_and_cherry_picks_guard_their_branches() {
    let text = "blockades:
- {repos: [acme], branchregexp: ^main$, blockregexps: [^gen/], exceptionregexps: [OWNERS$]}
- {repos: [else], blockregexps: [.*]}
cherry_pick_approved:
- {org: acme, repo: a, approvers: [first]}
- {org: acme, repo: a, approvers: [last]}";
    let config = by_plugins(text, "acme/a");
    let [blockade] = config.blockades.as_slice() else { panic!("{:?}", config.blockades) };
    assert!(blockade.guards("main") && !blockade.guards("dev"));
    assert!(blockade.blocks("gen/a") && !blockade.blocks("gen/OWNERS") && !blockade.blocks("a"));
    let approved = config.cherry_pick_approved.unwrap();
    assert_eq!(spaced(&approved.approvers), "last");
    assert!(approved.guards("release-1") && !config.cherry_pick_unapproved.guards("main"));
}

#[test]
fn what_is_left_out_of_a_section_keeps_its_default() {
    let text = "size: {s: 5, m: 0}
cherrypicker: {labels: [backport]}
dco: {acme: {contributing_branch: main}}
invalid_commit_msg: [{repos: [acme], checks: [{name: fixupPrefix, disabled: true}]}]";
    let config = by_plugins(text, "acme/a");
    assert_eq!(config.size, SizeOptions { s: 5, ..SizeOptions::default() });
    let picker = config.cherrypicker;
    assert!(picker.use_prow_assignments && !picker.allow_all && !picker.create_issue_on_conflict);
    assert_eq!([spaced(picker.labels), picker.label_prefix], ["backport", "cherrypick/"]);
    assert_eq!([config.dco.contributing_repo, config.dco.contributing_branch], ["acme/a", "main"]);
    let checks = CommitMessageChecks { issue_closing_keywords: true, fixup_prefix: false };
    assert_eq!(config.invalid_commit_msg, checks);
}

#[test]
fn the_layout_comes_from_both_files() {
    let plugins = "owners: {filenames: {acme: {owners: CODE}}, mdyamlrepos: [acme/a]}";
    let prow =
        "owners_dir_denylist: {repos: {acme/a: [^gen$]}, ignore_preconfigured_defaults: true}";
    let layout = load(plugins, prow, &[]).unwrap().for_repo(&RepoName::new("acme/a")).layout;
    let sources = layout.sources(["gen/x/a.go", "_output/b.md"]);
    assert_eq!(
        spaced(sources),
        ".github/CODEOWNERS CODE CODEOWNERS OWNERS_ALIASES _output/CODE _output/b.md docs/CODEOWNERS"
    );
}
