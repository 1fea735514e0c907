# The conventions of a large project, for an organisation `acme` whose main repository is `core`.
#
#   bowsprit check-config --plugin-config plugins.yaml --config config.yaml --job-config jobs

plugins:
  acme:
    plugins:
    - approve
    - assign
    - blunderbuss
    - dco
    - help
    - hold
    - invalidcommitmsg
    - label
    - lgtm
    - lifecycle
    - milestone
    - override
    - owners-label
    - require-matching-label
    - retitle
    - size
    - skip
    - trigger
    - verify-owners
    - welcome
    - wip
  # On top of the organisation's.
  acme/core:
    plugins:
    - blockade
    - cherry-pick-unapproved
    - mergecommitblocker
    - milestoneapplier
    - release-note

# Both are built in, so they need no endpoint.
external_plugins:
  acme:
  - name: needs-rebase
  acme/core:
  - name: cherrypicker

approve:
- repos: [acme]
  ignore_review_state: true
  label_override: admins
# A repository's entry is used whole: it inherits nothing from the organisation's.
- repos: [acme/core]
  ignore_review_state: true
  label_override: admins
  require_self_approval: true
  covers: seen_files

lgtm:
- repos: [acme]
  store_tree_hash: true

triggers:
- repos: [acme]
  only_org_members: true
  trusted_apps: [dependabot]
  ok_to_test_per_commit: true
  trigger_github_workflows: true

override:
  allow_top_level_owners: true

blunderbuss:
  max_request_count: 2
  ignore_drafts: true
  use_status_availability: true

label:
  additional_labels: [api-review, tide/merge-method-squash, tide/merge-method-rebase]
  restricted_labels:
    acme/core:
    - label: cherry-pick-approved
      allowed_teams: [release-managers]

require_matching_label:
- org: acme
  repo: core
  prs: true
  regexp: ^kind/
  missing_label: do-not-merge/needs-kind
- org: acme
  issues: true
  regexp: ^triage/accepted$
  missing_label: needs-triage
  missing_comment: A maintainer will read this, and say `/triage accepted` if it is ready for work.

repo_milestone:
  '*':
    maintainers_team: release-managers
    maintainers_friendly_name: release managers

milestone_applier:
  acme/core:
    main: v2.4
    release-2.3: v2.3

blockades:
- repos: [acme/core]
  blockregexps: [^docs/site/]
  explanation: The site's pages live in acme/website.

welcome:
- repos: [acme]
  message_template: |
    Hello @{{.AuthorLogin}}, and thanks for your first pull request to {{.Org}}/{{.Repo}}.
    It merges by itself once it has `lgtm`, `approved` and passing tests.
