# A starter: a `tide` status that says what each pull request still needs. Nothing merges yet.
# docs/configuration.md lists every key.

tide:
  # Set this to true once the status agrees with you, and Bowsprit merges what is ready.
  merge: false

  queries:
  - orgs: ['*']
    labels: [lgtm, approved]
    # Exact names. A label that is not listed here blocks nothing.
    missingLabels:
    - do-not-merge/hold
    - do-not-merge/invalid-owners-file
    - do-not-merge/work-in-progress
    - needs-rebase

  # merge, squash or rebase. The repository's settings on GitHub must allow it.
  merge_method:
    '*': merge

  # Every check that reports must pass. Name those that must also be waited for.
  # context_options:
  #   required-contexts: [build]
  #   optional-contexts: [coverage]

  # A pull request with no checks at all waits, unless this is true.
  allow_no_checks: false

# GitHub Actions workflows need no entry. Presubmits are for jobs that Bowsprit starts.
# presubmits:
#   my-org/my-repo:
#   - name: unit
#     always_run: true
#     runner: {workflow: unit.yaml}
