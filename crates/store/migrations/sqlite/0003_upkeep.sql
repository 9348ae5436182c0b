-- Sweeps, alerts, retention, and measures of what never arrived.

CREATE TABLE sweeps (
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- Written only by the seller's owner.
    progress TEXT NOT NULL,
    -- Set by anyone, until a run that began after it has ended.
    requested_at INTEGER,
    PRIMARY KEY (seller_id, marketplace_id, kind)
) STRICT, WITHOUT ROWID;

CREATE INDEX listings_by_age ON listings (seller_id, marketplace_id, verified_at) WHERE verified_at IS NOT NULL;

-- Changes that a sweep found first, kept while their notification may still come.
CREATE TABLE unannounced (
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    found_at INTEGER NOT NULL,
    changes INTEGER NOT NULL,
    PRIMARY KEY (seller_id, marketplace_id, sku)
) STRICT, WITHOUT ROWID;

ALTER TABLE sellers ADD COLUMN watched_since INTEGER;
ALTER TABLE sellers ADD COLUMN last_status_at INTEGER;
ALTER TABLE sellers ADD COLUMN last_issues_at INTEGER;
ALTER TABLE sellers ADD COLUMN last_quantity_at INTEGER;
ALTER TABLE sellers ADD COLUMN missed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sellers ADD COLUMN late INTEGER NOT NULL DEFAULT 0;

-- Sums over each hour, named by its start.
CREATE TABLE seller_hours (
    seller_id TEXT NOT NULL,
    hour INTEGER NOT NULL,
    -- Notifications that give both of their times; from the event to its publishing; and from there to our inbox.
    events INTEGER NOT NULL,
    amazon_ms INTEGER NOT NULL,
    queue_ms INTEGER NOT NULL,
    -- Reads that events asked for, and from being due to being saved.
    reads INTEGER NOT NULL,
    read_ms INTEGER NOT NULL,
    -- Listings that turned out not found.
    vanished INTEGER NOT NULL,
    PRIMARY KEY (seller_id, hour)
) STRICT, WITHOUT ROWID;

CREATE TABLE alerts (
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    seller_id TEXT,
    problem TEXT NOT NULL,
    fix TEXT NOT NULL,
    raised_at INTEGER NOT NULL,
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;

ALTER TABLE held ADD COLUMN resolved_at INTEGER;
ALTER TABLE held ADD COLUMN resolution TEXT;
ALTER TABLE held ADD COLUMN resolved_by TEXT;

CREATE INDEX held_unresolved ON held (id) WHERE resolved_at IS NULL;
CREATE INDEX held_resolved ON held (resolved_at) WHERE resolved_at IS NOT NULL;
CREATE INDEX inbox_by_age ON inbox (received_at);
