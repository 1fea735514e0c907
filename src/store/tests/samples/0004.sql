INSERT INTO pools (repo_id, number, branch, watched, journal) VALUES (1, 1, 'main', '', '{
  "tip": {"commit": "c0", "tree": "t0"},
  "former_tips": [["c9", "2026-01-05T09:00:00Z"]],
  "line": [{"number": 1, "head": "h1", "method": "squash", "jobs": ["unit"], "workflows": [], "tree": "t1"}],
  "candidates": [
    {"id": 2, "length": 1, "reference": null,
      "run": {"commit": "b2", "base": "c0", "started_at": "2026-01-05T09:00:00Z", "is_published": true, "jobs": {"unit": true}, "workflows": []},
      "result": {"failed": {"check": {"name": "unit", "url": null, "timed_out": false}, "is_blamed": true}}},
    {"id": 3, "length": 1, "reference": "refs/bowsprit/batch/main/3",
      "run": {"commit": "b3", "base": "c0", "started_at": "2026-01-05T10:00:00Z", "is_published": true, "jobs": {"unit": true}, "workflows": []},
      "result": null}],
  "waiting": [{"number": 2, "arrived_at": "2026-01-05T10:00:00Z", "clashes_behind": 1, "untestable": null, "alone": null}],
  "strikes": {"h1": 1},
  "litter": [{"reference": "refs/bowsprit/batch/main/2", "commit": null, "due_at": "2026-01-05T09:00:00Z"}],
  "rules": {"hindrance": null, "required_checks": [], "read_at": "2026-01-05T09:00:00Z"},
  "last_batch": 3,
  "recent_runs": ["PT1H", null],
  "history": [{"at": "2026-01-05T09:00:00Z", "kind": "stopped", "batch": 1, "landed": [3], "left": [1], "reason": "Somebody else moved main."}]
}');
