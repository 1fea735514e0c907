-- The starts of jobs that are carried through in the background: ProwJobs, and all postsubmits.
-- A row goes when its run has ended.
CREATE TABLE runs (
    repo_id BIGINT NOT NULL,
    id TEXT NOT NULL,
    -- With `place`, the order in which they start.
    added_at BIGINT NOT NULL,
    place BIGINT NOT NULL,
    run TEXT NOT NULL,
    PRIMARY KEY (repo_id, id)
);

-- Where a repository's branches and tags stood when their postsubmits were last started.
CREATE TABLE known_refs (
    repo_id BIGINT NOT NULL PRIMARY KEY,
    looked_at BIGINT NOT NULL,
    refs TEXT NOT NULL
);
