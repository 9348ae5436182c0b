-- The same as on SQLite, whose migration explains it.
CREATE INDEX changes_by_seller ON changes (seller_id, sequence) WHERE seller_id IS NOT NULL;
CREATE INDEX changes_by_warehouse ON changes (warehouse, sequence) WHERE warehouse IS NOT NULL;
CREATE INDEX held_by_seller ON held (seller_id, id) WHERE resolved_at IS NULL;

CREATE TABLE seller_samples (
    seller_id TEXT COLLATE "C" NOT NULL,
    at BIGINT NOT NULL,
    events BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    read_ms BIGINT NOT NULL,
    gets BIGINT NOT NULL,
    searches BIGINT NOT NULL,
    throttled BIGINT NOT NULL,
    due BIGINT NOT NULL,
    PRIMARY KEY (seller_id, at)
);
CREATE INDEX seller_samples_by_age ON seller_samples (at);
