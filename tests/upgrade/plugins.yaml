plugins:
  acme: [approve, assign, cherry-pick-approved, cherry-pick-unapproved, hold, label, lgtm, override, trigger]
external_plugins:
  acme: [{name: cherrypicker}]
lgtm: [{repos: [acme], review_acts_as_lgtm: true}]
hold: [{repos: [acme], owned: true}]
cherry_pick_approved:
- {org: acme, repo: widgets, approvers: [paul]}
