-- What untidy accounts need: losses and waves, stock at Amazon, and no listing that never existed.
-- The program then draws each listing's facts from its stored document again.

-- A notification named the key with its marketplace, so it stays though no read has ever found it.
ALTER TABLE listings ADD COLUMN named INTEGER NOT NULL DEFAULT 0;
-- Set once a failed or overtaken read has moved `due_at`, which then no longer tells a backlog's age.
ALTER TABLE listings ADD COLUMN waiting_since INTEGER;
-- What the last answer suddenly lacked.
ALTER TABLE listings ADD COLUMN doubted TEXT;
-- A loss that has neither been made good nor lasted a day: when, of what kind, and what there was before.
ALTER TABLE listings ADD COLUMN lost_at INTEGER;
ALTER TABLE listings ADD COLUMN loss TEXT;
ALTER TABLE listings ADD COLUMN lost_from INTEGER;
ALTER TABLE listings ADD COLUMN in_wave INTEGER NOT NULL DEFAULT 0;
-- The losses that notifications have told of since the last settled read, a bit for each.
ALTER TABLE listings ADD COLUMN announced INTEGER NOT NULL DEFAULT 0;
-- When its stock at Amazon is to be read.
ALTER TABLE listings ADD COLUMN stock_due_at INTEGER;

CREATE INDEX listings_waiting ON listings (seller_id, marketplace_id, waiting_since) WHERE waiting_since IS NOT NULL;
CREATE INDEX listings_lost ON listings (seller_id, in_wave, lost_at, loss, marketplace_id) WHERE lost_at IS NOT NULL;
CREATE INDEX listings_stock_due ON listings (seller_id, marketplace_id, stock_due_at) WHERE stock_due_at IS NOT NULL;

ALTER TABLE snapshots ADD COLUMN unbuyable_since INTEGER;
ALTER TABLE snapshots ADD COLUMN reason_since INTEGER;
ALTER TABLE snapshots ADD COLUMN hidden_since INTEGER;

DROP INDEX snapshots_unbuyable;
CREATE INDEX snapshots_unbuyable ON snapshots (reason_code, reason_since, seller_id, marketplace_id, sku)
    WHERE reason_code IS NOT NULL;

-- Whether Amazon is throttling the seller now, and the stores in which it has suspended its listings.
ALTER TABLE accounts ADD COLUMN is_throttled INTEGER NOT NULL DEFAULT 0;
ALTER TABLE accounts ADD COLUMN suspended TEXT;

ALTER TABLE seller_hours DROP COLUMN vanished;

-- One row: the time that retention believes, which a jump of the clock doesn't move.
CREATE TABLE retention_clock (
    seen INTEGER NOT NULL,
    believed INTEGER NOT NULL,
    doubted_ms INTEGER NOT NULL
) STRICT;

-- Of the keys that Amazon has never shown, only those stay that a notification named with their marketplace.
CREATE TEMPORARY TABLE never_shown AS
    SELECT seller_id, marketplace_id, sku FROM listings AS l
    WHERE state IN ('unknown', 'not_found') AND NOT EXISTS (
        SELECT 1 FROM snapshots AS s WHERE s.seller_id = l.seller_id AND s.marketplace_id = l.marketplace_id
            AND s.sku = l.sku AND s.document IS NOT NULL);

-- From here on, an event has a `marketplace_id` only if it named one.
UPDATE inbox SET marketplace_id = NULL
    WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown)
        AND instr(body, CAST(marketplace_id AS BLOB)) = 0;

UPDATE listings SET named = 1 WHERE (seller_id, marketplace_id, sku) IN (
    SELECT seller_id, marketplace_id, sku FROM inbox WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown));

DELETE FROM snapshots WHERE (seller_id, marketplace_id, sku) IN (
    SELECT seller_id, marketplace_id, sku FROM listings
    WHERE named = 0 AND (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown));

DELETE FROM listings WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown)
    AND named = 0 AND state = 'not_found' AND generation = applied_generation;

-- The others have news that is still to be read.
UPDATE listings SET state = 'unknown', verified_at = NULL, applied_generation = 0, disagreed_at = NULL
    WHERE (seller_id, marketplace_id, sku) IN (SELECT * FROM never_shown) AND named = 0 AND state = 'not_found';

DROP TABLE never_shown;
