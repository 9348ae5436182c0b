-- Destinations, and what the console shows.

-- Each destination's place in the feed.
CREATE TABLE destinations (
    name TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    -- All that it wants up to here is delivered, or was skipped.
    position INTEGER NOT NULL,
    holder TEXT,
    -- Rises with each new holder, and each time an operator moves `position`.
    fence INTEGER NOT NULL,
    -- Rises with each replay.
    replays INTEGER NOT NULL,
    -- When a service last had it configured. One that none has had for long no longer holds retention back.
    configured_at INTEGER NOT NULL,
    delivered INTEGER NOT NULL,
    skipped INTEGER NOT NULL,
    last_delivered_at INTEGER,
    -- The rest are about the change that it is stuck at.
    failures INTEGER NOT NULL,
    failing_since INTEGER,
    error TEXT,
    refused INTEGER,
    next_attempt_at INTEGER
) STRICT, WITHOUT ROWID;

-- Totals that retention doesn't lower.
ALTER TABLE sellers ADD COLUMN arrived INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sellers ADD COLUMN reads INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sellers ADD COLUMN read_ms INTEGER NOT NULL DEFAULT 0;

-- Those totals and the backlog, each time that a look found them changed.
CREATE TABLE samples (
    at INTEGER PRIMARY KEY,
    events INTEGER NOT NULL,
    reads INTEGER NOT NULL,
    read_ms INTEGER NOT NULL,
    gets INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    throttled INTEGER NOT NULL,
    due INTEGER NOT NULL
) STRICT;

-- A listing's latest events and reads. The row is rewritten for each anyway, where an index of the
-- inbox would cost every event one more random write.
ALTER TABLE listings ADD COLUMN trail TEXT NOT NULL DEFAULT '';

ALTER TABLE changes ADD COLUMN marketplace_id TEXT;
ALTER TABLE changes ADD COLUMN sku TEXT;
CREATE INDEX changes_by_listing ON changes (seller_id, marketplace_id, sku, sequence) WHERE sku IS NOT NULL;

-- Generated, so that they are right for old rows, and for those that an older node writes.
ALTER TABLE snapshots ADD COLUMN reason_code TEXT GENERATED ALWAYS AS (facts ->> 'reason_code') VIRTUAL;
ALTER TABLE snapshots ADD COLUMN title TEXT GENERATED ALWAYS AS (facts ->> 'title') VIRTUAL;
CREATE INDEX snapshots_unbuyable ON snapshots (reason_code, state_since, seller_id, marketplace_id, sku)
    WHERE reason_code IS NOT NULL;
