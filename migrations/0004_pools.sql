-- The merge pool of each base branch that has made batches.
CREATE TABLE pools (
    repo_id BIGINT NOT NULL,
    -- The number of its row in `work`.
    number BIGINT NOT NULL,
    branch TEXT NOT NULL,
    -- The branch and the commits under test, each between line breaks. News of one wakes it.
    watched TEXT NOT NULL DEFAULT '',
    journal TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (repo_id, number)
);
