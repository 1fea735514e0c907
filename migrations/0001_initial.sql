-- One schema serves SQLite and PostgreSQL. Times are milliseconds since the epoch, flags are 0 or
-- 1, and documents are JSON text.

CREATE TABLE moments (
    name TEXT PRIMARY KEY,
    at BIGINT NOT NULL
);

CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    value TEXT NOT NULL
);

CREATE TABLE deliveries (
    guid TEXT PRIMARY KEY,
    received_at BIGINT NOT NULL
);
CREATE INDEX deliveries_by_age ON deliveries (received_at);

CREATE TABLE repositories (
    id BIGINT PRIMARY KEY,
    node TEXT NOT NULL,
    installation_id BIGINT NOT NULL,
    name TEXT NOT NULL,
    private BIGINT NOT NULL,
    -- 0 while it is archived, uninstalled or has no plugins.
    active BIGINT NOT NULL,
    taken_over_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL,
    -- On GitHub's clock. Null until its open pull requests have been listed.
    swept_to BIGINT,
    -- Raised to expire every replica's cached lookups.
    facts_epoch BIGINT NOT NULL DEFAULT 0,
    -- What is known of its own config file. Null until that has been looked for.
    own_config TEXT
);
CREATE INDEX repositories_by_installation ON repositories (installation_id);

CREATE TABLE installations (
    id BIGINT PRIMARY KEY,
    paused_until BIGINT NOT NULL DEFAULT 0,
    backfill_paused_until BIGINT NOT NULL DEFAULT 0
);

-- Token buckets, each kept as the time when it will be full again. User 0 is the installation's own.
CREATE TABLE buckets (
    installation_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    full_at BIGINT NOT NULL,
    PRIMARY KEY (installation_id, user_id)
);

-- A row outlives its work, so that its lease epoch only ever grows.
CREATE TABLE work (
    repo_id BIGINT NOT NULL,
    kind TEXT NOT NULL,
    number BIGINT NOT NULL,
    -- Null when there is nothing to do, or the work is parked.
    due_at BIGINT,
    -- Holds even against a new wake-up.
    not_before BIGINT NOT NULL DEFAULT 0,
    priority BIGINT NOT NULL,
    wakes BIGINT NOT NULL DEFAULT 1,
    woken_at BIGINT NOT NULL,
    delivery TEXT,
    attempts BIGINT NOT NULL DEFAULT 0,
    parked BIGINT NOT NULL DEFAULT 0,
    last_error TEXT,
    -- On the database's clock.
    lease_until BIGINT NOT NULL DEFAULT 0,
    lease_epoch BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (repo_id, kind, number)
);
CREATE INDEX work_in_order ON work (priority, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX work_parked ON work (repo_id) WHERE parked = 1;

CREATE TABLE notes (
    repo_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    key TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    note TEXT NOT NULL,
    PRIMARY KEY (repo_id, number, key)
);

CREATE TABLE threads (
    repo_id BIGINT NOT NULL,
    number BIGINT NOT NULL,
    open BIGINT NOT NULL,
    -- On GitHub's clock: its last change, and a time before which every change has been read.
    updated_at BIGINT NOT NULL,
    checked_to BIGINT NOT NULL,
    -- Null for an issue.
    head TEXT,
    base_branch TEXT,
    -- The newest base commit whose OWNERS are known to be the ones that were used.
    base_tip TEXT,
    approved BIGINT NOT NULL,
    awaits_checks BIGINT NOT NULL,
    conflicts BIGINT NOT NULL DEFAULT 0,
    -- Its place in its base branch's merge pool, if it has one, and its priority there.
    pool BIGINT,
    tier BIGINT NOT NULL DEFAULT 0,
    -- The branch whose pool has given it the turn.
    turn_on TEXT,
    state TEXT NOT NULL,
    outbox TEXT NOT NULL,
    journal TEXT NOT NULL,
    PRIMARY KEY (repo_id, number)
);
CREATE INDEX threads_by_head ON threads (repo_id, head) WHERE open = 1;
CREATE INDEX threads_by_base ON threads (repo_id, base_branch, base_tip) WHERE open = 1;
CREATE INDEX threads_by_age ON threads (open, updated_at);
CREATE INDEX threads_in_pools ON threads (repo_id, base_branch, pool, tier, number) WHERE pool IS NOT NULL;
CREATE UNIQUE INDEX one_turn_per_pool ON threads (repo_id, turn_on) WHERE turn_on IS NOT NULL;

-- Webhooks that an external plugin has yet to take. The body is base64.
CREATE TABLE forwards (
    repo_id BIGINT NOT NULL,
    plugin BIGINT NOT NULL,
    guid TEXT NOT NULL,
    event TEXT NOT NULL,
    received_at BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (repo_id, plugin, guid)
);
