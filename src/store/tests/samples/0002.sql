INSERT INTO cards (repo_id, number, open, pull, stage, author, words, labels, needs_triage, place, tier, created_at, updated_at, digest, record) VALUES
(1, 1, 1, 1, 'blocked', 'author', 'teach the widget to spin #1 author', '
approved
', 0, NULL, 0, 1798206291000, 1798206292000, -4611686018427387904, '{
  "created_at": "2026-12-25T13:44:51Z", "first_review_at": "2026-12-25T13:44:52Z", "merged_at": null,
  "reviews": [["rita", "2026-12-25T13:44:52Z"]], "flaky": ["build"]
}');

INSERT INTO duties (repo_id, number, login, duty) VALUES (1, 1, 'author', 'wait');

INSERT INTO changed_paths (repo_id, number, path_groups) VALUES
(1, 1, '[{"needs_approval": true, "approved_by": ["rita"], "approvers": ["rita"], "paths": ["spin.go"]}]');

INSERT INTO board_versions (repo_id, version) VALUES (1, 3);

INSERT INTO sessions (token_hash, user_id, login, expires_at) VALUES
('af2bdbe1aa9b6ec1e2ade1d694f41fc71a831d0268e9891562113d8a62add1bf', 100003, 'author', 1798292692000);
