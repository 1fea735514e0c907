-- With which scripts read the JSON, as the person who made them.
CREATE TABLE api_tokens (
    -- The token's SHA-256, so that a copy of the database opens nothing.
    token_hash TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL,
    login TEXT NOT NULL,
    name TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    UNIQUE (user_id, name)
);

-- Each repository's labels and open milestones, from which the dashboard takes its examples.
CREATE TABLE catalogs (
    repo_id BIGINT PRIMARY KEY,
    read_at BIGINT NOT NULL,
    catalog TEXT NOT NULL
);

-- Has every open pull request judged again at the next start, which mends its card and its duties.
DELETE FROM settings WHERE name = 'policy';
