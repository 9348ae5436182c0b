-- The history of listings' content, and more of what destinations have been sent.

-- Each saving of a snapshot is a revision: its number, when it was saved, and the read that found it.
ALTER TABLE snapshots ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE snapshots ADD COLUMN saved_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE snapshots ADD COLUMN read_at INTEGER;
ALTER TABLE snapshots ADD COLUMN read_generation INTEGER NOT NULL DEFAULT 0;

-- What is stored has been so since its last change in the feed, or at least since its last read.
UPDATE snapshots AS s SET (saved_at, read_at, read_generation) = (
    SELECT known_at, min(known_at, verified_at), applied_generation FROM (
        SELECT verified_at, applied_generation, coalesce(
            (SELECT at FROM changes AS c WHERE c.seller_id = s.seller_id AND c.marketplace_id = s.marketplace_id
                AND c.sku = s.sku AND c.type LIKE 'listing.%' ORDER BY sequence DESC LIMIT 1),
            verified_at, 0) AS known_at
        FROM listings AS l WHERE l.seller_id = s.seller_id AND l.marketplace_id = s.marketplace_id AND l.sku = s.sku))
    WHERE (seller_id, marketplace_id, sku) IN (SELECT seller_id, marketplace_id, sku FROM listings);

-- The revisions that have been replaced.
CREATE TABLE listing_history (
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    revision INTEGER NOT NULL,
    saved_at INTEGER NOT NULL,
    replaced_at INTEGER NOT NULL,
    read_at INTEGER,
    read_generation INTEGER NOT NULL,
    state TEXT NOT NULL,
    state_since INTEGER,
    unbuyable_since INTEGER,
    reason_since INTEGER,
    hidden_since INTEGER,
    version INTEGER NOT NULL,
    -- Whether `content` can be read without the next revision.
    is_whole INTEGER NOT NULL,
    -- Its facts and document, compressed.
    content BLOB NOT NULL,
    PRIMARY KEY (seller_id, marketplace_id, sku, revision)
) STRICT;

CREATE INDEX listing_history_by_age ON listing_history (replaced_at);

-- The feed can be read by SKU, in any store or warehouse, and from a time.
DROP INDEX changes_by_listing;
UPDATE changes SET sku = data ->> 'sku' WHERE type = 'assignment.changed';
CREATE INDEX changes_by_sku ON changes (sku, sequence) WHERE sku IS NOT NULL;
CREATE INDEX changes_by_time ON changes (at);

-- What the receiver said as it refused, and when it said that it is gone for good.
ALTER TABLE destinations ADD COLUMN reply TEXT;
ALTER TABLE destinations ADD COLUMN stopped_at INTEGER;

-- `position`, for `problem.*` changes. It lags while a problem has yet to last long enough to be sent.
ALTER TABLE destinations ADD COLUMN problem_position INTEGER NOT NULL DEFAULT 0;
UPDATE destinations SET problem_position = position;
-- Which of the two positions the failure holds back: `problems`, `others` or `all`.
ALTER TABLE destinations ADD COLUMN failing_lane TEXT;
UPDATE destinations SET failing_lane = 'all' WHERE failures > 0;

-- The local date of its last whole round of reports; and that of a round under way, with the last seller sent.
ALTER TABLE destinations ADD COLUMN reported_on TEXT;
ALTER TABLE destinations ADD COLUMN reporting_on TEXT;
ALTER TABLE destinations ADD COLUMN reported_seller TEXT;

-- What operators have had destinations pass over, until it is sent after all or leaves the feed.
CREATE TABLE skipped_changes (
    destination TEXT NOT NULL,
    sequence INTEGER NOT NULL,
    -- Where the destination was. A message to Slack sums up all from there to `sequence`.
    position INTEGER NOT NULL,
    lane TEXT NOT NULL,
    error TEXT NOT NULL,
    reply TEXT,
    actor TEXT NOT NULL,
    skipped_at INTEGER NOT NULL,
    PRIMARY KEY (destination, sequence)
) STRICT, WITHOUT ROWID;
