-- What the dashboard filters, sorts and counts by. `threads` stays the source: all but `sessions`
-- is derived from it, in the transaction that writes it.

-- So that a card closes with its thread, and is pruned with it.
CREATE UNIQUE INDEX threads_for_cards ON threads (repo_id, number, open);

CREATE TABLE cards (
    repo_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    open BIGINT NOT NULL,
    pull BIGINT NOT NULL,
    stage TEXT NOT NULL,
    -- These three are in lower case. Each label stands between line breaks.
    author TEXT NOT NULL,
    words TEXT NOT NULL,
    labels TEXT NOT NULL,
    needs_triage BIGINT NOT NULL,
    -- Null outside the merge pool.
    place BIGINT,
    tier BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    -- Of all that a page shows, so that a decision that changes nothing writes nothing.
    digest BIGINT NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (repo_id, number),
    FOREIGN KEY (repo_id, number, open) REFERENCES threads (repo_id, number, open)
        ON UPDATE CASCADE ON DELETE CASCADE
);
CREATE INDEX cards_by_stage ON cards (open, stage, repo_id) WHERE pull = 1;
CREATE INDEX cards_by_change ON cards (open, updated_at, repo_id, number) WHERE pull = 1;
CREATE INDEX cards_by_age ON cards (open, created_at, repo_id, number) WHERE pull = 1;

CREATE TABLE duties (
    repo_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    -- In lower case.
    login TEXT NOT NULL,
    duty TEXT NOT NULL,
    PRIMARY KEY (repo_id, number, login, duty),
    FOREIGN KEY (repo_id, number) REFERENCES cards (repo_id, number) ON DELETE CASCADE
);
CREATE INDEX duties_by_login ON duties (login, duty);

CREATE TABLE changed_paths (
    repo_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    path_groups TEXT NOT NULL,
    PRIMARY KEY (repo_id, number),
    FOREIGN KEY (repo_id, number) REFERENCES cards (repo_id, number) ON DELETE CASCADE
);

-- Raised with each change to a repository's cards. Open pages poll it, on any replica.
CREATE TABLE board_versions (
    repo_id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL
);

CREATE TABLE sessions (
    -- The cookie's SHA-256, so that a copy of the database signs nobody in.
    token_hash TEXT PRIMARY KEY,
    user_id BIGINT NOT NULL,
    login TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

-- Has every open pull request judged again at the next start, which gives it a card.
DELETE FROM settings WHERE name = 'policy';
