INSERT INTO runs (repo_id, id, added_at, place, run) VALUES (1, 'a', 1767603600000, 0, '{
  "id": "a", "job": "unit", "context": "unit", "commit": "h1", "base": "c0",
  "purpose": {"pull": {"number": 1, "sequence": 2}},
  "progress": {"running": {"namespace": "prow"}},
  "deadline": "2026-01-05T11:00:00Z", "is_called_off": false, "shown": null
}');
INSERT INTO runs (repo_id, id, added_at, place, run) VALUES (1, 'b', 1767603600000, 1, '{
  "id": "b", "job": "publish", "context": null, "commit": "c0", "base": "c0",
  "purpose": "push",
  "progress": {"unsent": {"dispatch": {"event_type": "bowsprit-postsubmit", "payload": {"job": "publish"}}}},
  "deadline": "2026-01-05T11:00:00Z", "is_called_off": false, "shown": null
}');
INSERT INTO known_refs (repo_id, looked_at, refs) VALUES (1, 1767603600000, '{
  "since": "2026-01-05T09:00:00Z", "pushes": 1,
  "tips": {"refs/heads/main": "c0"}, "moved_at": {"refs/heads/main": "2026-01-05T09:00:00Z"}
}');
