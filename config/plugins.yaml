# A starter: reviews by CODEOWNERS or OWNERS files, in every repository that the App is installed on.
#
#   bowsprit check-config --plugin-config plugins.yaml --config config.yaml
#
# '*' stands for all repositories. `my-org` or `my-org/my-repo` narrows a setting.
# docs/configuration.md lists every key.

plugins:
  '*':
    plugins:
    - approve        # /approve, by the owners of the changed files
    - lgtm           # /lgtm, which a push takes away again
    - hold           # /hold and /unhold
    - assign         # /assign and /cc
    - blunderbuss    # requests reviews from the reviewers in OWNERS
    - verify-owners  # checks changes to OWNERS and CODEOWNERS
    - owners-label   # adds the labels that OWNERS files name
    - label          # /kind, /area, /priority and /label
    - size           # size/XS to size/XXL
    - wip            # labels drafts, and titles that start with WIP
    - lifecycle      # /close and /reopen
    - trigger        # /ok-to-test, /test and /retest, for GitHub Actions too
    - needs-rebase   # labels conflicts

approve:
- repos: ['*']
  # Only an admin can stand in for the approvers by adding the label. The default is `anyone`.
  label_override: admins
  # With true, authors who are approvers must still say /approve.
  require_self_approval: false
  # With `seen_files` or `seen_content`, a push can call for a new approval.
  covers: everything
  # With true, an author's own approval never counts.
  forbid_self_approval: false
  # With true, an owner's request for changes stands against the approval of others.
  changes_requested_blocks: false

lgtm:
- repos: ['*']
  # GitHub's Approve button counts as /lgtm.
  review_acts_as_lgtm: true
  # A squash or a clean rebase keeps the label.
  store_tree_hash: true
  minimum_reviewers: 1
  # With true, nobody who has a commit in the pull request can give lgtm.
  exclude_committers: false
  # The author cannot give lgtm by adding the label. The default is `anyone`.
  label_override: not_author

blunderbuss:
  request_count: 2
  ignore_drafts: true

# These repositories may replace any of this in their own .github/bowsprit.yaml.
# repo_config:
#   allowed: [my-org]
