-- What recent webhooks and merges said of a thread, a commit or a branch, which is the topic.
-- Of two with one key, the higher rank is the newer.
CREATE TABLE announcements (
    repo_id BIGINT NOT NULL,
    topic TEXT NOT NULL,
    key TEXT NOT NULL,
    rank BIGINT NOT NULL,
    received_at BIGINT NOT NULL,
    landmark TEXT NOT NULL,
    PRIMARY KEY (repo_id, topic, key)
);

-- What the work's last runs read and wrote, which the next read must show.
ALTER TABLE work ADD COLUMN floor TEXT NOT NULL DEFAULT '[]';
-- How many of its wake-ups call for no read: those already served, and those that brought a result.
ALTER TABLE work ADD COLUMN wakes_answered BIGINT NOT NULL DEFAULT 0;
