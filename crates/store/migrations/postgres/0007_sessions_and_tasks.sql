-- The same as on SQLite, whose migration explains it.

CREATE TABLE ended_sessions (
    digest BYTEA PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

ALTER TABLE nodes ADD COLUMN failing_tasks TEXT COLLATE "C";
