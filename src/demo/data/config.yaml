tide:
  merge_method: {demo-fleet: squash}
  update_branch: true
  batch: {test_branch: true, forks: true}
  batch_size_limit: {demo-fleet: -1, demo-fleet/harbor-ui: 0}
  queries:
  - repos: [demo-fleet/compass, demo-fleet/harbor-ui, demo-fleet/treasury]
    labels: [lgtm, approved]
    missingLabels: [do-not-merge/hold, do-not-merge/work-in-progress, needs-kind]
