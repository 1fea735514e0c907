tide:
  queries:
  - orgs: [acme]
    excludedRepos: [acme/core]
    labels: &needed [lgtm, approved, 'dco-signoff: yes']
    missingLabels: &blocking
    - do-not-merge/blocked-paths
    - do-not-merge/cherry-pick-not-approved
    - do-not-merge/contains-merge-commits
    - do-not-merge/hold
    - do-not-merge/invalid-commit-message
    - do-not-merge/invalid-owners-file
    - do-not-merge/needs-kind
    - do-not-merge/release-note-label-needed
    - do-not-merge/work-in-progress
    - needs-rebase
  - repos: [acme/core]
    excludedBranches: [main]
    labels: *needed
    missingLabels: *blocking
  # A code freeze: `main` takes only what is planned for the release.
  - repos: [acme/core]
    includedBranches: [main]
    milestone: v2.4
    labels: *needed
    missingLabels: *blocking

  merge_method:
    acme: squash
    acme/core: merge
  squash_label: tide/merge-method-squash
  rebase_label: tide/merge-method-rebase
  merge_commit_template:
    acme:
      title: '{{.Title}} (#{{.Number}})'

  # An open issue with this label stops the repository's merges.
  blocker_label: tide/merge-blocker
  priority:
  - labels: ['kind/regression,kind/failing-test']
  - labels: [kind/bug, priority/critical-urgent]

  context_options:
    required-contexts: [dco]
    orgs:
      acme:
        repos:
          website:
            optional-regex-contexts: [^preview/]

runners:
  acme:
    runner: {repository_dispatch: bowsprit-presubmit}
    timeout: 1h

plank:
  report_templates:
    '*': 'Is a test flaky? Open an issue in {{.Spec.Refs.Org}}/{{.Spec.Refs.Repo}}.'
