# What happens before and after an upgrade; see README.md. The answers are model-labelled.
repo:
  name: acme/widgets
  members: [ada, dora, paul, rita, rob, root]
  admins: [root]
  labels: [kind/bug]
  branches: [merging, stable, tested, v1, v2]
  files:
    docs/OWNERS: "approvers: [dora]\n"
    pkg/OWNERS: "approvers: [paul]\n"
threads:
- name: An lgtm by comment ends with a push
  before:
  - &open {open: {author: ada, files: [pkg/a.go]}}
  - &lgtm {comment: {user: rita, body: /lgtm}}
  holds: {labels: [lgtm]}
  after:
  - &push_ends_lgtm {push: {}, expect: {lacks: [lgtm]}}
  - {comment: {user: rita, body: /lgtm}, expect: {labels: [lgtm]}}

- name: An lgtm by comment, given after a push, is cancelled
  before: [*open, push: {}, *lgtm]
  holds: {labels: [lgtm]}
  after:
  - &cancel_lgtm {comment: {user: rita, body: /lgtm cancel}, expect: {labels: []}}

- name: An lgtm by comment ends with its comment
  before: [*open, *lgtm]
  holds: {labels: [lgtm]}
  after:
  - {delete_comment: {user: rita, of: rita}, expect: {labels: []}}

- name: An lgtm by review ends with a push
  before:
  - *open
  - &review {review: {user: rita, state: approved}}
  holds: {labels: [lgtm]}
  after: [*push_ends_lgtm]

- name: An lgtm by review is dismissed
  before: [*open, *review]
  holds: {labels: [lgtm]}
  after:
  - {dismiss: {user: root, of: rita}, expect: {labels: []}}

- name: A hand-added lgtm ends with a push
  before:
  - *open
  - &label_lgtm {label: {user: rita, name: lgtm}}
  holds: {labels: [lgtm]}
  after: [*push_ends_lgtm]

- name: A hand-added lgtm is cancelled
  before: [*open, *label_lgtm]
  holds: {labels: [lgtm]}
  after: [*cancel_lgtm]

- name: What had ended stays ended, although GitHub no longer shows why
  before:
  - *open
  - comment: {user: paul, body: "/lgtm\n/approve"}
  - push: {}
  - comment: {user: paul, body: /approve cancel}
  - delete_comment: {user: paul, of: paul}
  holds: {labels: [], approved: false}
  after:
  - {comment: {user: rob, body: /kind bug}, expect: {labels: [kind/bug]}}

- name: An approval by comment outlasts a push, and is cancelled
  before:
  - *open
  - comment: {user: paul, body: /approve}
  holds: {labels: [approved], approved: true}
  after:
  - {push: {}, expect: {labels: [approved]}}
  - {comment: {user: paul, body: /approve cancel}, expect: {labels: [], approved: false}}

- name: An approval of some files covers those and no others
  before:
  - open: {author: ada, files: [pkg/a.go, docs/a.md]}
  - comment: {user: paul, body: /approve files pkg/a.go}
  holds: {labels: [], owners: {pkg/OWNERS: true, docs/OWNERS: false}}
  after:
  - {comment: {user: dora, body: /approve}, expect: {labels: [approved]}}
  - {push: {files: [pkg/a.go, pkg/b.go, docs/a.md]}, expect: {labels: []}}
  - {push: {files: [pkg/a.go, docs/a.md]}, expect: {labels: [approved]}}
  - {comment: {user: paul, body: /approve cancel}, expect: {labels: []}}

- name: An approval by review outlasts a push, and is dismissed
  before:
  - *open
  - &approving_review {review: {user: paul, state: approved}}
  holds: {labels: [approved, lgtm]}
  after:
  - {push: {}, expect: {labels: [approved]}}
  - {dismiss: {user: root, of: paul}, expect: {labels: []}}

- name: A hand-added approval is taken off by hand
  before:
  - *open
  - label: {user: root, name: approved}
  holds: {labels: [approved]}
  after:
  - {comment: {user: rita, body: /lgtm}, expect: {labels: [approved, lgtm]}}
  - {unlabel: {user: root, name: approved}, expect: {labels: [lgtm]}}

- name: An ok-to-test covers the next push, and is cancelled
  before:
  - open: {author: stranger, files: [pkg/a.go], base: tested}
  - comment: {user: rita, body: /ok-to-test}
  holds: {labels: [ok-to-test], statuses: {unit: pending}}
  after:
  - {push: {}, expect: {labels: [ok-to-test], jobs: [unit]}}
  - {comment: {user: rita, body: /ok-to-test cancel}, expect: {labels: [needs-ok-to-test]}}
  - {push: {}, expect: {jobs: []}}

- name: Overrides of a status and a check run are cancelled
  before: &overridden
  - &open_tested {open: {author: ada, files: [pkg/a.go], base: tested}}
  - &unit_fails {status: {context: unit, state: failure}}
  - &scan_fails {check: {name: scan, state: failure}}
  - comment: {user: root, body: /override unit scan}
  holds: &both_pass {statuses: {unit: success}, checks: {scan: success}}
  after: &cancel_overrides
  - comment: {user: root, body: /override-cancel scan}
    expect: {statuses: {unit: success}, checks: {scan: failure}}
  - comment: {user: root, body: /override-cancel}
    expect: {statuses: {unit: failure}, checks: {scan: failure}}

- name: Overrides end with the job's next result, or with a push
  before: *overridden
  holds: *both_pass
  after:
  - {status: {context: unit, state: failure}, expect: {statuses: {unit: failure}}}
  - &push_ends_overrides {push: {}, expect: {jobs: [unit], statuses: {unit: pending}, checks: {scan: null}}}

- name: Sticky overrides of a status and a check run are cancelled
  before: &overridden_for_good
  - *open_tested
  - *unit_fails
  - *scan_fails
  - comment: {user: root, body: /override-sticky unit scan}
  holds: *both_pass
  after: *cancel_overrides

- name: Sticky overrides outlast later failures, and end with a push
  before: *overridden_for_good
  holds: *both_pass
  after:
  - {status: {context: unit, state: failure}, expect: *both_pass}
  - {check: {name: scan, state: failure}, expect: *both_pass}
  - *push_ends_overrides

- name: A cherry-pick approval by review ends with a push
  before:
  - &open_release {open: {author: ada, files: [pkg/a.go], base: release-1}}
  - comment: {user: paul, body: "/lgtm\n/approve"}
  - *approving_review
  holds: {labels: [approved, cherry-pick-approved, lgtm]}
  after:
  - {push: {}, expect: {labels: [approved, do-not-merge/cherry-pick-not-approved]}}

- name: A hand-added cherry-pick approval ends with a new base
  before:
  - *open_release
  - label: {user: root, name: cherry-pick-approved}
  holds: {labels: [cherry-pick-approved]}
  after:
  - {edit: {base: release-2}, expect: {labels: [do-not-merge/cherry-pick-not-approved]}}

- name: A backport that was made is not made again
  before:
  - open: {author: ada, files: [pkg/made.go], base: stable}
  - comment: {user: rob, body: /cherry-pick v1}
  - merge: {}
  holds: {state: merged}
  after:
  - {sweep: {}, expect: {quiet: true}}

- name: A requested backport is made after the merge, and one that is taken back is not
  before:
  - open: {author: ada, files: [pkg/fix.go], base: stable}
  - comment: {user: rita, body: /cherry-pick v1}
  - comment: {user: rob, body: /cherry-pick v2}
  holds: {state: open}
  after:
  - delete_comment: {user: rob, of: rob}
  - merge: {}
    expect:
      branches:
      - cherry-pick-20-to-v1
      - cherry-pick-21-to-v1
      - main
      - merging
      - release-1
      - release-2
      - stable
      - tested
      - v1
      - v2

- name: A lifted hold stays lifted
  before:
  - *open
  - &hold {comment: {user: rita, body: /hold}}
  - comment: {user: paul, body: /hold cancel all}
  holds: {labels: []}
  after:
  - {comment: {user: rob, body: /hold}, expect: {labels: [do-not-merge/hold]}}
  - {comment: {user: rob, body: /unhold}, expect: {labels: []}}

- name: Each hold is lifted by its holder, even one whose comment is gone
  before:
  - *open
  - *hold
  - comment: {user: rob, body: /hold}
  - delete_comment: {user: rob, of: rob}
  holds: &held {labels: [do-not-merge/hold]}
  after:
  - {comment: {user: ada, body: /unhold}, expect: *held}
  - {unlabel: {user: ada, name: do-not-merge/hold}, expect: *held}
  - {comment: {user: rita, body: /unhold}, expect: *held}
  - {comment: {user: rob, body: /unhold}, expect: {labels: []}}

- name: Grants from before the upgrade are enough to merge
  before:
  - open: {author: ada, files: [pkg/a.go], base: merging}
  - *hold
  - status: {context: e2e, state: failure}
  - *scan_fails
  - comment: {user: root, body: /override e2e scan}
  - *approving_review
  holds: {state: open, labels: [approved, do-not-merge/hold, lgtm]}
  after:
  - {comment: {user: rita, body: /unhold}, expect: {state: merged}}

- name: What waits in the outbox is done once
  before: [*open_tested, *unit_fails]
  trouble: writes_fail
  during:
  - comment: {user: rita, body: "/assign rob\n/cc paul\n/kind bug\n/kind nonsense\n/test unit"}
  owed:
  - adds the label kind/bug
  - "sets the status unit: pending"
  - assigns rob
  - requests a review from paul
  - starts unit
  - deletes a comment of its own
  - comments
  holds: {says: [nonsense], statuses: {unit: pending}}

- name: Overrides that wait in the outbox are written once, and can be cancelled
  before: [*open_tested, *unit_fails, *scan_fails]
  trouble: writes_fail
  during:
  - comment: {user: root, body: /override unit scan}
  owed:
  - "sets the status unit: success"
  - "adds the check scan: success"
  - deletes a comment of its own
  - comments
  holds: *both_pass
  after: *cancel_overrides

- name: A reply that GitHub took without saying so is not posted again
  before: [*open]
  trouble: answer_is_lost
  during:
  - comment: {user: rita, body: /kind nonsense}
  holds: {quiet: true}

- name: What only an unread webhook tells is not lost
  before: [*open, *lgtm]
  trouble: github_is_down
  during:
  - push: {}
  - comment: {user: rob, body: /hold}
  - delete_comment: {user: rob, of: rob}
  owed: [adds the label do-not-merge/hold, comments, removes the label lgtm]
  holds: *held
  after:
  - {comment: {user: rob, body: /unhold}, expect: {labels: []}}
