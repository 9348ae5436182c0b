-- Problems, mutes, the times in which listings couldn't be read, and views for analysts.
-- The program then records the problems that the stored listings already have.

CREATE TABLE problems (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    kind TEXT NOT NULL,
    detail TEXT NOT NULL,
    -- A JSON array, or null for none.
    issue_codes TEXT,
    channel TEXT,
    opened_at INTEGER NOT NULL,
    closed_at INTEGER,
    preexisting INTEGER NOT NULL,
    -- Null if it was never muted, and the largest integer for a mute with no end.
    muted_until INTEGER,
    muted_at INTEGER,
    muted_by TEXT,
    mute_note TEXT
) STRICT;

CREATE UNIQUE INDEX problems_open ON problems (seller_id, marketplace_id, sku, kind) WHERE closed_at IS NULL;
CREATE INDEX problems_by_sku ON problems (sku, opened_at, id);
CREATE INDEX problems_muted ON problems (seller_id, kind, muted_until, closed_at) WHERE closed_at IS NULL AND muted_until IS NOT NULL;
CREATE INDEX problems_closed ON problems (closed_at) WHERE closed_at IS NOT NULL;

-- Lists are in order of time, and have a total. Each of these holds every column that a filter tests, so that counting
-- reads no row.
CREATE INDEX problems_open_by_time ON problems
    (opened_at, id, seller_id, kind, marketplace_id, channel, issue_codes, muted_until, closed_at) WHERE closed_at IS NULL;
CREATE INDEX problems_by_time ON problems
    (opened_at, id, seller_id, kind, marketplace_id, channel, issue_codes, muted_until, closed_at);
CREATE INDEX problems_by_seller ON problems
    (seller_id, opened_at, id, kind, marketplace_id, channel, issue_codes, muted_until, closed_at);
CREATE INDEX problems_by_kind ON problems
    (kind, opened_at, id, marketplace_id, channel, issue_codes, muted_until, closed_at);
CREATE INDEX problems_with_issues ON problems
    (opened_at, id, seller_id, kind, marketplace_id, channel, issue_codes, muted_until, closed_at) WHERE issue_codes IS NOT NULL;

-- All that a report sums, and a seller's open problems.
CREATE INDEX problems_by_closing ON problems
    (seller_id, closed_at, opened_at, id, kind, marketplace_id, channel, issue_codes, muted_until, sku, preexisting);

-- Mutes of one kind of problem for one SKU. Each is copied to the problems that it covers.
CREATE TABLE mutes (
    seller_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    kind TEXT NOT NULL,
    -- Empty for all of the seller's marketplaces.
    marketplace_id TEXT NOT NULL,
    muted_until INTEGER NOT NULL,
    muted_at INTEGER NOT NULL,
    muted_by TEXT NOT NULL,
    mute_note TEXT,
    PRIMARY KEY (seller_id, sku, kind, marketplace_id)
) STRICT, WITHOUT ROWID;

CREATE INDEX mutes_by_end ON mutes (muted_until);

-- Times that have ended, in which a listing, a region or a whole seller couldn't be read.
CREATE TABLE unread_periods (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    seller_id TEXT NOT NULL,
    region TEXT,
    marketplace_id TEXT,
    sku TEXT,
    started_at INTEGER NOT NULL,
    ended_at INTEGER NOT NULL,
    why TEXT NOT NULL
) STRICT;

CREATE INDEX unread_periods_by_seller ON unread_periods (seller_id, ended_at);
CREATE INDEX unread_periods_by_end ON unread_periods (ended_at);

-- The starts of those that haven't ended.
ALTER TABLE listings ADD COLUMN failing_since INTEGER;
ALTER TABLE accounts ADD COLUMN refused_since INTEGER;
CREATE INDEX listings_failing ON listings (seller_id, failing_since) WHERE failing_since IS NOT NULL;

-- What its next read finds was there before trueshelf looked, and so is no news.
ALTER TABLE listings ADD COLUMN baseline INTEGER NOT NULL DEFAULT 0;

-- Problems that closed before this time are not on record.
ALTER TABLE retention_clock ADD COLUMN problems_since INTEGER NOT NULL DEFAULT 0;

CREATE TRIGGER problems_added AFTER INSERT ON problems WHEN new.closed_at IS NULL BEGIN
    INSERT INTO tallies VALUES (new.seller_id, 'problem', new.kind, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER problems_changed AFTER UPDATE OF closed_at ON problems WHEN old.closed_at IS NULL AND new.closed_at IS NOT NULL BEGIN
    UPDATE tallies SET count = count - 1 WHERE seller_id = old.seller_id AND kind = 'problem' AND name = old.kind;
END;

CREATE TRIGGER problems_removed AFTER DELETE ON problems WHEN old.closed_at IS NULL BEGIN
    UPDATE tallies SET count = count - 1 WHERE seller_id = old.seller_id AND kind = 'problem' AND name = old.kind;
END;

-- The views are public: a later migration may add columns to one, and must keep the rest.

CREATE VIEW view_marketplaces (marketplace_id, marketplace) AS VALUES
    ('ATVPDKIKX0DER', 'US'), ('A2EUQ1WTGCTBG2', 'CA'), ('A1AM78C64UM0Y8', 'MX'), ('A2Q3Y263D00KWC', 'BR'),
    ('A1F83G8C2ARO7P', 'UK'), ('A28R8C7NBKEWEA', 'IE'), ('A1PA6795UKMFR9', 'DE'), ('A13V1IB3VIYZZH', 'FR'),
    ('APJ6JRA9NG5V4', 'IT'), ('A1RKKUPIHCS9HS', 'ES'), ('A1805IZSGTT6HS', 'NL'), ('AMEN7PMS3EDWL', 'BE'),
    ('A2NODRKZP88ZB9', 'SE'), ('A1C3SOZRARQ6R3', 'PL'), ('A33AVAJ2PDY3EV', 'TR'), ('ARBP9OOSHTCHU', 'EG'),
    ('A17E79C6D8DWNP', 'SA'), ('A2VIGQ35RCS4UG', 'AE'), ('A21TJRUUN4KGV', 'IN'), ('AE08WJ6YKNBMC', 'ZA'),
    ('A1VC38T7YXB528', 'JP'), ('A39IBJ37TRP1C6', 'AU'), ('A19VAU5U5O7RUS', 'SG');

CREATE VIEW view_listings AS SELECT
    l.seller_id, l.marketplace_id, m.marketplace, l.sku, s.asin,
    s.facts ->> 'title' AS title,
    l.state,
    CASE WHEN l.error IS NOT NULL THEN 'failing'
         WHEN l.verified_at IS NULL OR l.generation > l.applied_generation THEN 'dirty'
         WHEN l.disagreed_at IS NOT NULL THEN 'unconfirmed'
         ELSE 'clean' END AS freshness,
    s.reason_code,
    s.facts ->> 'reason' AS reason,
    s.facts ->> 'discoverable' AS discoverable,
    s.facts ->> 'business_only' AS business_only,
    CAST(s.facts ->> '$.price.amount' AS REAL) AS price,
    s.facts ->> '$.price.currency' AS currency,
    CAST(s.facts ->> '$.submitted_price.amount' AS REAL) AS submitted_price,
    s.facts ->> 'quantity' AS quantity,
    s.facts ->> 'submitted_quantity' AS submitted_quantity,
    s.facts ->> 'channel' AS channel,
    strftime('%Y-%m-%dT%H:%M:%fZ', l.verified_at / 1000.0, 'unixepoch') AS verified_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', s.state_since / 1000.0, 'unixepoch') AS state_since,
    strftime('%Y-%m-%dT%H:%M:%fZ', s.unbuyable_since / 1000.0, 'unixepoch') AS unbuyable_since,
    strftime('%Y-%m-%dT%H:%M:%fZ', s.reason_since / 1000.0, 'unixepoch') AS reason_since,
    strftime('%Y-%m-%dT%H:%M:%fZ', s.hidden_since / 1000.0, 'unixepoch') AS hidden_since,
    coalesce(s.version, 0) AS version,
    s.facts ->> 'fba_stock' AS fba_stock,
    s.facts ->> 'issues' AS issues,
    s.document AS document
FROM listings AS l
LEFT JOIN snapshots AS s ON s.seller_id = l.seller_id AND s.marketplace_id = l.marketplace_id AND s.sku = l.sku
LEFT JOIN view_marketplaces AS m ON m.marketplace_id = l.marketplace_id;

CREATE VIEW view_problems AS SELECT
    p.id, p.seller_id, p.marketplace_id, m.marketplace, p.sku, p.kind, p.detail,
    coalesce(p.issue_codes, '[]') AS issue_codes,
    p.channel,
    strftime('%Y-%m-%dT%H:%M:%fZ', p.opened_at / 1000.0, 'unixepoch') AS opened_at,
    strftime('%Y-%m-%dT%H:%M:%fZ', p.closed_at / 1000.0, 'unixepoch') AS closed_at,
    (coalesce(p.closed_at, unixepoch() * 1000) - p.opened_at) / 3600000.0 AS hours,
    p.preexisting = 1 AS preexisting,
    p.muted,
    p.closed_at IS NULL AND NOT p.muted AND p.kind <> 'variation_parent' AS needs_attention,
    CASE WHEN p.muted THEN strftime('%Y-%m-%dT%H:%M:%fZ', nullif(p.muted_until, 9223372036854775807) / 1000.0, 'unixepoch') END AS muted_until,
    CASE WHEN p.muted THEN p.muted_by END AS muted_by,
    CASE WHEN p.muted THEN p.mute_note END AS mute_note
FROM (SELECT *, coalesce(muted_until, 0) > coalesce(closed_at, unixepoch() * 1000) AS muted FROM problems) AS p
LEFT JOIN view_marketplaces AS m ON m.marketplace_id = p.marketplace_id;

CREATE VIEW view_assignments AS SELECT
    a.warehouse, a.sku, a.state, a.bin, b.zone, b.class AS bin_class,
    a.extra_bins AS extra_bins,
    a.reason, a.last_bin, a.origin,
    strftime('%Y-%m-%dT%H:%M:%fZ', a.since / 1000.0, 'unixepoch') AS since,
    a.version
FROM assignments AS a
LEFT JOIN bins AS b ON b.warehouse = a.warehouse AND b.code = a.bin;
