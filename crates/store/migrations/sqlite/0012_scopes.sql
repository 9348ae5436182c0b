-- A token with a scope reads its own sellers' and warehouses' entries, and passes over no one else's.
CREATE INDEX changes_by_seller ON changes (seller_id, sequence) WHERE seller_id IS NOT NULL;
CREATE INDEX changes_by_warehouse ON changes (warehouse, sequence) WHERE warehouse IS NOT NULL;
CREATE INDEX held_by_seller ON held (seller_id, id) WHERE resolved_at IS NULL;

-- As `samples`, for the charts of such a token. A seller gets a row only when one of its numbers has changed.
CREATE TABLE seller_samples (
    seller_id TEXT NOT NULL,
    at INTEGER NOT NULL,
    events INTEGER NOT NULL,
    reads INTEGER NOT NULL,
    read_ms INTEGER NOT NULL,
    gets INTEGER NOT NULL,
    searches INTEGER NOT NULL,
    throttled INTEGER NOT NULL,
    due INTEGER NOT NULL,
    PRIMARY KEY (seller_id, at)
) STRICT, WITHOUT ROWID;
CREATE INDEX seller_samples_by_age ON seller_samples (at);
