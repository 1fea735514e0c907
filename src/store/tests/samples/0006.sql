INSERT INTO api_tokens (token_hash, user_id, login, name, created_at, expires_at) VALUES
('af2bdbe1aa9b6ec1e2ade1d694f41fc71a831d0268e9891562113d8a62add1bf', 100003, 'author', 'nightly report', 1798206292000, 1800798292000);

INSERT INTO catalogs (repo_id, read_at, catalog) VALUES
(1, 1798206292000, '{"labels": ["kind/bug"], "milestones": ["v1.2"]}');
