tide:
  merge_method: {demo-fleet: squash}
  update_branch: true
  queries:
  - repos: [demo-fleet/compass, demo-fleet/harbor-ui, demo-fleet/treasury]
    labels: [lgtm, approved]
    missingLabels: [do-not-merge/hold, do-not-merge/work-in-progress, needs-kind]
