-- Shaped after a service that was run against the simulator: an approved pull request, with actions still in
-- its outbox and webhooks not yet used. The ids of the repository and the delivery are simplified.

INSERT INTO moments (name, at) VALUES
('discovered', 1798206291005),
('redelivered', 1798206291005);

INSERT INTO settings (name, value) VALUES
('policy', 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855 []'),
('app_slug', 'bowsprit');

INSERT INTO deliveries (guid, received_at) VALUES
('sample', 1798206295000);

INSERT INTO repositories (id, node, installation_id, name, private, active, taken_over_at, updated_at, swept_to, facts_epoch) VALUES
(1, 'R_NzAwMDAwMDAx', 100008, 'acme/widgets', 0, 1, 1798206291000, 1798206291080, 1798206291000, 0);

INSERT INTO installations (id, paused_until, backfill_paused_until) VALUES
(100008, 1798206895948, 1798206895948);

INSERT INTO buckets (installation_id, user_id, full_at) VALUES
(100008, 0, 1798206307536),
(100008, 100003, 1798206472734);

INSERT INTO work (repo_id, kind, number, due_at, not_before, priority, wakes, woken_at, delivery, attempts, parked, last_error, lease_until, lease_epoch) VALUES
(0, 'discovery', 0, 1798206591005, 0, 2, 1, 1798206291001, NULL, 0, 0, NULL, 0, 1),
(1, 'sweep', 0, NULL, 0, 2, 2, 1798206291080, 'sample', 0, 0, NULL, 0, 2),
(1, 'thread', 1, 1798206294979, 0, 0, 12, 1798206295000, 'sample', 0, 0, NULL, 0, 6);

INSERT INTO notes (repo_id, number, key, received_at, note) VALUES
(1, 1, 'written-comment-5000000030', 1798206294979, '{
  "written": {
    "source": {"id": 5000000030, "kind": "comment"}, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAzMA",
    "author": {"kind": "user", "id": 100005, "login": "paul"}, "at": "2026-12-25T13:44:54Z",
    "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000030", "body": "/approve cancel", "edited": false, "withdrawn": false,
    "verdict": null, "commit": null
  }
}'),
(1, 1, 'withdrawn-comment-5000000008', 1798206294983, '{
  "withdrawn": {
    "source": {"id": 5000000008, "kind": "comment"}, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAwOA",
    "author": {"kind": "user", "id": 100006, "login": "rita"}, "at": "2026-12-25T13:44:52Z",
    "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000008", "body": "/lgtm", "edited": false, "withdrawn": true, "verdict": null,
    "commit": null
  }
}'),
(1, 1, 'pushed-dd7af4f1ee6fc25b857602d831bb422ecefb159f-1798206294', 1798206295000, '{"pushed": {"head": "dd7af4f1ee6fc25b857602d831bb422ecefb159f", "at": "2026-12-25T13:44:54Z"}}');

INSERT INTO threads (repo_id, number, open, updated_at, checked_to, head, base_branch, base_tip, approved, awaits_checks, state, outbox, journal) VALUES
(1, 1, 1, 1798206292000, 1798206277000, '579a3104f8a2260132679b9c616ce87d13dc5425', 'main', '98e6c108fe78acf0202376a3de9de8eba2e3c90b', 1, 0, '{
  "repo": "acme/widgets", "number": 1, "url": "https://github.com/acme/widgets/pull/1", "title": "Teach the widget to spin", "author": "author",
  "status": "open", "created_at": "2026-12-25T13:44:51Z", "updated_at": "2026-12-25T13:44:52Z", "labels": ["approved", "do-not-merge/hold", "lgtm"],
  "assignees": ["dora", "rita"],
  "pull": {
    "head": "579a3104f8a2260132679b9c616ce87d13dc5425", "base_branch": "main", "base_tip": "98e6c108fe78acf0202376a3de9de8eba2e3c90b", "draft": false,
    "reviewers": ["dora"],
    "checks": {"runs": [{"id": 5000000026, "name": "unit", "attempt": 1, "state": "failed", "updated_at": "2026-12-25T13:44:52Z",
      "url": "https://github.com/acme/widgets/actions/runs/5000000026", "of_pull": true}], "statuses": [], "check_runs": []},
    "lgtm": ["rita"],
    "holders": ["rob"], "reviews": [["rita", "2026-12-25T13:44:52Z"]], "flaky": [],
    "approval": {
      "approved": true, "overridden_by": null,
      "approvers": [
        {"login": "author", "url": "https://github.com/acme/widgets/pull/1"},
        {"login": "paul", "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000009"}
      ],
      "groups": [
        {
          "file": "pkg/OWNERS", "url": "https://github.com/acme/widgets/blob/main/pkg/OWNERS", "covered": true, "covered_by": ["paul"], "paths": 1,
          "paths_left": 0, "examples_left": [], "unowned": false, "lapsed": []
        }
      ],
      "suggested": [], "broken": [], "changed_paths": 1, "issue": "not_required", "command_help_link": null, "pr_process_link": null
    }
  }
}', '[
  {
    "switch": {
      "subject": {"label": "do-not-merge/hold"}, "on": true,
      "asker": {
        "key": "reply-comment-5000000027", "actor": {"kind": "user", "id": 100007, "login": "rob"},
        "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027"
      }
    }
  },
  {
    "switch": {
      "subject": {"assignee": "dora"}, "on": true,
      "asker": {
        "key": "reply-comment-5000000027", "actor": {"kind": "user", "id": 100007, "login": "rob"},
        "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027"
      }
    }
  },
  {
    "switch": {
      "subject": {"reviewer": "dora"}, "on": true,
      "asker": {
        "key": "reply-comment-5000000027", "actor": {"kind": "user", "id": 100007, "login": "rob"},
        "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027"
      }
    }
  },
  {
    "workflow": {
      "run": 5000000026, "attempt": 1, "name": "unit", "start": "failed_jobs",
      "asker": {
        "key": "reply-comment-5000000027", "actor": {"kind": "user", "id": 100007, "login": "rob"},
        "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027"
      }
    }
  },
  {
    "reply": {
      "to": {
        "key": "reply-comment-5000000027", "actor": {"kind": "user", "id": 100007, "login": "rob"},
        "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027"
      },
      "remarks": [{"command": "/kind nonsense", "message": {"template": "label_not_in_repo", "variables": {"label": "kind/nonsense"}}}]
    }
  }
]', '{
  "entries": [
    {
      "at": "2026-12-25T13:44:51Z", "source": {"id": 0, "kind": "body"}, "line": 4294967295, "actor": null,
      "url": "https://github.com/acme/widgets/pull/1", "text": "first seen at 579a310",
      "outcome": {"accepted": "this head on main is what an lgtm must follow"}, "stance": null, "rests_on": null, "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000008, "kind": "comment"}, "line": 1, "actor": {"kind": "user", "id": 100006, "login": "rita"},
      "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000008", "text": "/lgtm",
      "outcome": {"accepted": "lgtm for 579a310, as they are a collaborator"}, "stance": {"lgtm": {"via": "command", "commit": null, "revision": 0}},
      "rests_on": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAwOA", "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000009, "kind": "comment"}, "line": 1, "actor": {"kind": "user", "id": 100005, "login": "paul"},
      "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000009", "text": "/approve",
      "outcome": {"accepted": "approves, as an approver of every changed path"},
      "stance": {"approve": {"via": "command", "no_issue": false, "files": []}}, "rests_on": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAwOQ", "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000010, "kind": "comment"}, "line": 1,
      "actor": {"kind": "user", "id": 100003, "login": "author"}, "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000010",
      "text": "/lgtm", "outcome": {"refused": {"template": "lgtm_own", "variables": {}}}, "stance": null, "rests_on": null, "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000027, "kind": "comment"}, "line": 1, "actor": {"kind": "user", "id": 100007, "login": "rob"},
      "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027", "text": "/hold", "outcome": {"accepted": "anyone may hold a pull request"},
      "stance": null, "rests_on": null, "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000027, "kind": "comment"}, "line": 2, "actor": {"kind": "user", "id": 100007, "login": "rob"},
      "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027", "text": "/assign @dora",
      "outcome": {"accepted": "anyone may ask; GitHub decides who qualifies"}, "stance": null, "rests_on": null, "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000027, "kind": "comment"}, "line": 3, "actor": {"kind": "user", "id": 100007, "login": "rob"},
      "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027", "text": "/cc @dora",
      "outcome": {"accepted": "anyone may ask; GitHub decides who qualifies"}, "stance": null, "rests_on": null, "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000027, "kind": "comment"}, "line": 4, "actor": {"kind": "user", "id": 100007, "login": "rob"},
      "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027", "text": "/retest",
      "outcome": {"accepted": "rerunning unit, as the commenter is trusted"}, "stance": null, "rests_on": null, "withdrawn": false
    },
    {
      "at": "2026-12-25T13:44:52Z", "source": {"id": 5000000027, "kind": "comment"}, "line": 5, "actor": {"kind": "user", "id": 100007, "login": "rob"},
      "url": "https://github.com/acme/widgets/pull/1#issuecomment-5000000027", "text": "/kind nonsense",
      "outcome": {"refused": {"template": "label_not_in_repo", "variables": {"label": "kind/nonsense"}}}, "stance": null, "rests_on": null,
      "withdrawn": false
    }
  ],
  "revisions": [
    {
      "head": "579a3104f8a2260132679b9c616ce87d13dc5425", "base_branch": "main", "pushed_by": "2026-12-25T13:44:51Z", "timed": true,
      "not_before": "2026-12-25T13:44:51Z", "retargeted_at": null, "content": null, "keeps_lgtm": null
    }
  ],
  "seen": [
    {
      "source": {"id": 0, "kind": "body"}, "node": "PR_NzAwMDAwMDAxLjE", "author": {"kind": "user", "id": 100003, "login": "author"},
      "accounted_for": false
    },
    {
      "source": {"id": 5000000008, "kind": "comment"}, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAwOA",
      "author": {"kind": "user", "id": 100006, "login": "rita"}, "accounted_for": false
    },
    {
      "source": {"id": 5000000009, "kind": "comment"}, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAwOQ",
      "author": {"kind": "user", "id": 100005, "login": "paul"}, "accounted_for": false
    },
    {
      "source": {"id": 5000000010, "kind": "comment"}, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAxMA",
      "author": {"kind": "user", "id": 100003, "login": "author"}, "accounted_for": false
    },
    {
      "source": {"id": 5000000027, "kind": "comment"}, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAyNw",
      "author": {"kind": "user", "id": 100007, "login": "rob"}, "accounted_for": false
    }
  ],
  "recent_events": [], "read_to": "2026-12-25T13:44:52Z",
  "switched": [
    [{"assignee": "rita"}, "2026-12-25T13:44:52Z"], [{"label": "do-not-merge/hold"}, "2026-12-25T13:44:52Z"],
    [{"assignee": "dora"}, "2026-12-25T13:44:52Z"], [{"reviewer": "dora"}, "2026-12-25T13:44:52Z"]
  ],
  "posted": [
    {"key": "notifier", "id": 5000000007, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAwNw", "digest": "1f"},
    {"key": "reply-comment-5000000010", "id": 5000000020, "node": "IC_NzAwMDAwMDAxLjEuNTAwMDAwMDAyMA", "digest": "2e"}
  ],
  "forgotten_before": "2026-09-26T13:44:51.097448184Z"
}');

INSERT INTO forwards (repo_id, plugin, guid, event, received_at, body) VALUES
(1, 7, 'sample', 'push', 1798206295000, 'e30=');
