-- The same as on SQLite, whose migration explains it.

ALTER TABLE snapshots
    ADD COLUMN revision BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN saved_at BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN read_at BIGINT,
    ADD COLUMN read_generation BIGINT NOT NULL DEFAULT 0;

UPDATE snapshots AS s
    SET saved_at = l.known_at, read_at = least(l.known_at, l.verified_at), read_generation = l.applied_generation
    FROM (
        SELECT seller_id, marketplace_id, sku, verified_at, applied_generation, coalesce(
            (SELECT at FROM changes AS c WHERE c.seller_id = k.seller_id AND c.marketplace_id = k.marketplace_id
                AND c.sku = k.sku AND c.type LIKE 'listing.%' ORDER BY sequence DESC LIMIT 1),
            verified_at, 0) AS known_at
        FROM listings AS k) AS l
    WHERE l.seller_id = s.seller_id AND l.marketplace_id = s.marketplace_id AND l.sku = s.sku;

CREATE TABLE listing_history (
    seller_id TEXT COLLATE "C" NOT NULL,
    marketplace_id TEXT COLLATE "C" NOT NULL,
    sku TEXT COLLATE "C" NOT NULL,
    revision BIGINT NOT NULL,
    saved_at BIGINT NOT NULL,
    replaced_at BIGINT NOT NULL,
    read_at BIGINT,
    read_generation BIGINT NOT NULL,
    state TEXT COLLATE "C" NOT NULL,
    state_since BIGINT,
    unbuyable_since BIGINT,
    reason_since BIGINT,
    hidden_since BIGINT,
    version BIGINT NOT NULL,
    is_whole BIGINT NOT NULL,
    content BYTEA NOT NULL,
    PRIMARY KEY (seller_id, marketplace_id, sku, revision)
);

CREATE INDEX listing_history_by_age ON listing_history (replaced_at);

DROP INDEX changes_by_listing;
-- Only the one string is parsed, since the JSON operators refuse a document with an escaped NUL anywhere in it.
UPDATE changes SET sku = substring(data FROM '"sku":("(?:[^"\\]|\\.)*")')::json #>> '{}' WHERE type = 'assignment.changed';
CREATE INDEX changes_by_sku ON changes (sku, sequence) WHERE sku IS NOT NULL;
CREATE INDEX changes_by_time ON changes (at);

ALTER TABLE destinations
    ADD COLUMN reply TEXT COLLATE "C",
    ADD COLUMN stopped_at BIGINT,
    ADD COLUMN problem_position BIGINT NOT NULL DEFAULT 0,
    ADD COLUMN failing_lane TEXT COLLATE "C",
    ADD COLUMN reported_on TEXT COLLATE "C",
    ADD COLUMN reporting_on TEXT COLLATE "C",
    ADD COLUMN reported_seller TEXT COLLATE "C";
UPDATE destinations SET problem_position = position, failing_lane = CASE WHEN failures > 0 THEN 'all' END;

CREATE TABLE skipped_changes (
    destination TEXT COLLATE "C" NOT NULL,
    sequence BIGINT NOT NULL,
    position BIGINT NOT NULL,
    lane TEXT COLLATE "C" NOT NULL,
    error TEXT COLLATE "C" NOT NULL,
    reply TEXT COLLATE "C",
    actor TEXT COLLATE "C" NOT NULL,
    skipped_at BIGINT NOT NULL,
    PRIMARY KEY (destination, sequence)
);
