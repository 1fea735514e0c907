# yaml-language-server: $schema=bowsprit.schema.json
#
# An example of a repository's own settings, kept as .github/bowsprit.yaml on its default branch.
# The operator must allow it, with `repo_config` in plugins.yaml.
#
#   bowsprit check-config --repo-file .github/bowsprit.yaml

plugins: [approve, assign, blunderbuss, hold, label, lgtm, needs-rebase, size, trigger, wip]

approve:
  label_override: admins

lgtm:
  review_acts_as_lgtm: true
  minimum_reviewers: 2

presubmits:
- name: e2e
  run_if_changed: ^src/
  runner: {workflow: e2e.yaml}

tide:
  queries:
  - labels: [lgtm, approved]
    missingLabels: [do-not-merge/hold, do-not-merge/work-in-progress, needs-rebase]
  merge_method: squash
  context_options:
    required-contexts: [build]
