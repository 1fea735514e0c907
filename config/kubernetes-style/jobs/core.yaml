presubmits:
  acme/core:
  - name: core-verify
    always_run: true

  - name: core-unit
    skip_if_only_changed: ^docs/|\.md$|(^|/)OWNERS$

  # One name can stand for different jobs on different branches.
  - name: core-e2e
    always_run: true
    skip_branches: [^release-]
    runner: {workflow: e2e.yaml}
    timeout: 3h
  - name: core-e2e
    always_run: true
    branches: [^release-]
    runner: {workflow: e2e-stable.yaml}
    timeout: 3h

  - name: core-dependencies
    run_if_changed: ^go\.(mod|sum)$

  # Runs on `/test core-scale` only, and blocks nothing.
  - name: core-scale
    optional: true
    runner: {http: 'https://ci.example.com/hooks/bowsprit'}
    timeout: 8h
