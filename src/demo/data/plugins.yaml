plugins:
  demo-fleet:
    plugins: [approve, assign, help, hold, label, lgtm, lifecycle, owners-label, require-matching-label, retitle, size, trigger, wip]
  demo-fleet/compass:
    plugins: [milestone, override]
external_plugins:
  demo-fleet/compass: [{name: cherrypicker}]
repo_milestone:
  demo-fleet/compass: {maintainers_team: release}
require_matching_label:
- {org: demo-fleet, repo: compass, prs: true, missing_label: needs-kind, regexp: ^kind/}
- {org: demo-fleet, issues: true, missing_label: needs-triage, regexp: ^triage/accepted$}
