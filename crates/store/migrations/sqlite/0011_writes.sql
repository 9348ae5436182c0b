-- Write checks.

CREATE TABLE writes (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    seller_id TEXT NOT NULL,
    id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    batch TEXT,
    kind TEXT NOT NULL,
    -- Its place in the request that brought it.
    position INTEGER NOT NULL,
    actor TEXT NOT NULL,
    submission_id TEXT,
    received_at INTEGER NOT NULL,
    accepted_at INTEGER NOT NULL,
    deadline_at INTEGER NOT NULL,
    verdict TEXT NOT NULL,
    detail TEXT NOT NULL,
    settled_at INTEGER,
    live_at INTEGER,
    undone_at INTEGER,
    took_seconds INTEGER,
    -- When it next makes its listing due.
    next_read_at INTEGER,
    -- Whether a read of its SKU loads it.
    watched INTEGER NOT NULL,
    -- A JSON array of channels, or null for none.
    notified TEXT,
    memory TEXT NOT NULL,
    fields TEXT NOT NULL
) STRICT;

CREATE UNIQUE INDEX writes_by_id ON writes (id, seller_id);
CREATE INDEX writes_watched ON writes (seller_id, sku) WHERE watched = 1;
CREATE INDEX writes_due ON writes (seller_id, marketplace_id, next_read_at) WHERE next_read_at IS NOT NULL;
CREATE INDEX writes_pending ON writes (seller_id, marketplace_id, deadline_at) WHERE settled_at IS NULL;
CREATE INDEX writes_settled ON writes (settled_at) WHERE settled_at IS NOT NULL;

-- Lists are in order of time.
CREATE INDEX writes_by_time ON writes (accepted_at, number);
CREATE INDEX writes_by_sku ON writes (sku, accepted_at, number);
CREATE INDEX writes_by_seller ON writes (seller_id, accepted_at, number);
CREATE INDEX writes_by_batch ON writes (batch, accepted_at, number) WHERE batch IS NOT NULL;
CREATE INDEX writes_by_verdict ON writes (verdict, accepted_at, number);

-- A check's read goes before a sweep's, and takes its number.
UPDATE listings SET cause = 4 WHERE due_at IS NOT NULL AND cause = 3;
