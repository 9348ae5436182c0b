-- Times are milliseconds since 1970 (UTC). JSON is text; what users sent is bytes.

-- One row.
CREATE TABLE schema_version (
    version INTEGER NOT NULL,
    -- The oldest program that can use this database, named by the last migration that it knows.
    oldest_program INTEGER NOT NULL,
    -- Set by `copy`, after which no program uses this database.
    moved_to TEXT
) STRICT;

-- One row. Writers take their sequence numbers from it last, so that they commit in that order.
CREATE TABLE feed (
    epoch INTEGER NOT NULL,
    head INTEGER NOT NULL,
    -- Changes up to here have been removed.
    floor INTEGER NOT NULL
) STRICT;

CREATE TABLE changes (
    sequence INTEGER PRIMARY KEY,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    seller_id TEXT,
    warehouse TEXT,
    data TEXT NOT NULL
) STRICT;

CREATE TABLE inbox (
    -- A digest of the next four columns, which keeps the one randomly written index small.
    identity BLOB NOT NULL UNIQUE,
    form TEXT NOT NULL,
    source TEXT NOT NULL,
    subscription TEXT NOT NULL,
    notification_id TEXT NOT NULL,
    fingerprint BLOB NOT NULL,
    kind TEXT NOT NULL,
    seller_id TEXT NOT NULL,
    -- Null if the event made the SKU due in several marketplaces.
    marketplace_id TEXT,
    sku TEXT NOT NULL,
    event_time INTEGER,
    publish_time INTEGER,
    received_at INTEGER NOT NULL,
    body BLOB NOT NULL
) STRICT;

CREATE TABLE held (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    digest BLOB NOT NULL UNIQUE,
    reason TEXT NOT NULL,
    detail TEXT NOT NULL,
    seller_id TEXT,
    origin TEXT NOT NULL,
    count INTEGER NOT NULL,
    first_at INTEGER NOT NULL,
    last_at INTEGER NOT NULL,
    body BLOB
) STRICT;

CREATE INDEX held_by_reason ON held (reason, id);

-- The work on each listing. Events rewrite these rows, so the bulky half lives in `snapshots`.
CREATE TABLE listings (
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    state TEXT NOT NULL DEFAULT 'unknown',
    generation INTEGER NOT NULL,
    applied_generation INTEGER NOT NULL DEFAULT 0,
    verified_at INTEGER,
    -- Null only for a clean listing with no read ahead.
    due_at INTEGER,
    cause INTEGER,
    not_before INTEGER,
    by_get INTEGER NOT NULL DEFAULT 0,
    failures INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    overtaken INTEGER NOT NULL DEFAULT 0,
    claim TEXT,
    -- The latest event time seen. It outlives the claim, so that a late event can't revive an old one.
    claim_time INTEGER,
    disagreed_at INTEGER,
    refreshes TEXT,
    PRIMARY KEY (seller_id, marketplace_id, sku)
) STRICT, WITHOUT ROWID;

CREATE INDEX listings_due ON listings (seller_id, marketplace_id, by_get, cause, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX listings_by_state ON listings (state, seller_id, marketplace_id, sku);
CREATE INDEX listings_by_sku ON listings (sku);

CREATE TABLE snapshots (
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    state_since INTEGER,
    version INTEGER NOT NULL,
    asin TEXT,
    facts TEXT NOT NULL,
    document TEXT,
    PRIMARY KEY (seller_id, marketplace_id, sku)
) STRICT;

CREATE INDEX snapshots_by_asin ON snapshots (asin);

CREATE TABLE listing_issues (
    code TEXT NOT NULL,
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    PRIMARY KEY (code, seller_id, marketplace_id, sku)
) STRICT, WITHOUT ROWID;

-- Counted as events arrive, so that status never has to count the inbox.
CREATE TABLE sellers (
    seller_id TEXT PRIMARY KEY,
    events INTEGER NOT NULL,
    last_event_at INTEGER
) STRICT, WITHOUT ROWID;

-- A seller's dealings with Amazon in one selling region.
CREATE TABLE accounts (
    seller_id TEXT NOT NULL,
    region TEXT NOT NULL,
    -- The lease under which `credentials` was reported.
    fence INTEGER NOT NULL,
    credentials TEXT NOT NULL,
    gets INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    throttled INTEGER NOT NULL,
    PRIMARY KEY (seller_id, region)
) STRICT, WITHOUT ROWID;

CREATE TABLE nodes (
    id TEXT PRIMARY KEY,
    host TEXT NOT NULL,
    pid INTEGER NOT NULL,
    lasting INTEGER NOT NULL,
    program TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    -- All of the node's leases end with this.
    expires_at INTEGER NOT NULL,
    queues TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- The sellers that each node has configured.
CREATE TABLE node_sellers (
    node TEXT NOT NULL,
    seller_id TEXT NOT NULL,
    PRIMARY KEY (node, seller_id)
) STRICT, WITHOUT ROWID;

-- A row is never deleted while its subject exists: its fence must only rise.
CREATE TABLE leases (
    -- `seller`, with the seller's id as the subject; or `job`, with the job's name.
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    holder TEXT,
    fence INTEGER NOT NULL,
    released_at INTEGER,
    PRIMARY KEY (kind, subject)
) STRICT, WITHOUT ROWID;
