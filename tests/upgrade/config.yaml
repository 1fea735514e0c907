presubmits:
  acme/widgets:
  - {name: unit, always_run: true, branches: [tested], timeout: 24h}
tide:
  queries:
  - orgs: [acme]
    includedBranches: [merging]
    labels: [lgtm, approved]
    missingLabels: [do-not-merge/hold]
