-- The console's sessions that were signed out of, until they would have ended anyway.
CREATE TABLE ended_sessions (
    -- A digest of the cookie, which can't be used to sign in.
    digest BLOB PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- The node's background tasks whose last pass failed.
ALTER TABLE nodes ADD COLUMN failing_tasks TEXT;
