INSERT INTO announcements (repo_id, topic, key, rank, received_at, landmark) VALUES
(1, 'branch-main', 'tip-b', 0, 1798206292000, '{"tip": {"before": "a", "after": "b"}}');
UPDATE work SET floor = '[{"landmark": {"updated": "2026-12-25T13:44:52Z"}, "since": "2026-12-25T13:44:53Z"}]';
