-- The same as on SQLite, whose migration explains it.

ALTER TABLE listings ADD COLUMN named BIGINT NOT NULL DEFAULT 0;
ALTER TABLE listings ADD COLUMN waiting_since BIGINT;
ALTER TABLE listings ADD COLUMN doubted TEXT COLLATE "C";
ALTER TABLE listings ADD COLUMN lost_at BIGINT;
ALTER TABLE listings ADD COLUMN loss TEXT COLLATE "C";
ALTER TABLE listings ADD COLUMN lost_from BIGINT;
ALTER TABLE listings ADD COLUMN in_wave BIGINT NOT NULL DEFAULT 0;
ALTER TABLE listings ADD COLUMN announced BIGINT NOT NULL DEFAULT 0;
ALTER TABLE listings ADD COLUMN stock_due_at BIGINT;

CREATE INDEX listings_waiting ON listings (seller_id, marketplace_id, waiting_since) WHERE waiting_since IS NOT NULL;
CREATE INDEX listings_lost ON listings (seller_id, in_wave, lost_at, loss, marketplace_id) WHERE lost_at IS NOT NULL;
CREATE INDEX listings_stock_due ON listings (seller_id, marketplace_id, stock_due_at) WHERE stock_due_at IS NOT NULL;

ALTER TABLE snapshots ADD COLUMN unbuyable_since BIGINT;
ALTER TABLE snapshots ADD COLUMN reason_since BIGINT;
ALTER TABLE snapshots ADD COLUMN hidden_since BIGINT;

DROP INDEX snapshots_unbuyable;
CREATE INDEX snapshots_unbuyable ON snapshots (reason_code, reason_since, seller_id, marketplace_id, sku)
    WHERE reason_code IS NOT NULL;

ALTER TABLE accounts ADD COLUMN is_throttled BIGINT NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN suspended TEXT COLLATE "C";

ALTER TABLE seller_hours DROP COLUMN vanished;

CREATE TABLE retention_clock (
    seen BIGINT NOT NULL,
    believed BIGINT NOT NULL,
    doubted_ms BIGINT NOT NULL
);

ALTER TABLE retention_clock REPLICA IDENTITY FULL;

CREATE TEMPORARY TABLE never_shown AS
    SELECT seller_id, marketplace_id, sku FROM listings AS l
    WHERE state IN ('unknown', 'not_found') AND NOT EXISTS (
        SELECT 1 FROM snapshots AS s WHERE s.seller_id = l.seller_id AND s.marketplace_id = l.marketplace_id
            AND s.sku = l.sku AND s.document IS NOT NULL);
ANALYZE never_shown;

UPDATE inbox SET marketplace_id = NULL
    WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown)
        AND position(convert_to(marketplace_id, 'UTF8') IN body) = 0;

UPDATE listings SET named = 1 WHERE (seller_id, marketplace_id, sku) IN (
    SELECT seller_id, marketplace_id, sku FROM inbox WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown));

DELETE FROM snapshots WHERE (seller_id, marketplace_id, sku) IN (
    SELECT seller_id, marketplace_id, sku FROM listings
    WHERE named = 0 AND (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown));

DELETE FROM listings WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown)
    AND named = 0 AND state = 'not_found' AND generation = applied_generation;

UPDATE listings SET state = 'unknown', verified_at = NULL, applied_generation = 0, disagreed_at = NULL
    WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown) AND named = 0 AND state = 'not_found';

DROP TABLE never_shown;
