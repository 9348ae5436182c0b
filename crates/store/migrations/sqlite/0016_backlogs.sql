-- Counts of the listings that have a read ahead, so that `status` costs the same however long the backlog is.

-- All that `status` tells such listings apart by, a bit for each and the cause above them. Null for any other listing.
ALTER TABLE listings ADD COLUMN backlog INTEGER GENERATED ALWAYS AS (CASE WHEN due_at IS NOT NULL THEN
    (verified_at IS NULL OR generation > applied_generation) + 2 * (error IS NOT NULL) + 4 * (disagreed_at IS NOT NULL)
        + 8 * (overtaken >= 3) + 16 * by_get + 32 * cause
END) VIRTUAL;

-- Their tallies are named by that number and the marketplace.
INSERT INTO tallies SELECT seller_id, 'backlog', backlog || ' ' || marketplace_id, count(*) FROM listings
    WHERE backlog IS NOT NULL GROUP BY 1, 3;

CREATE TRIGGER backlog_added AFTER INSERT ON listings WHEN new.backlog IS NOT NULL BEGIN
    INSERT INTO tallies VALUES (new.seller_id, 'backlog', new.backlog || ' ' || new.marketplace_id, 1)
        ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER backlog_changed AFTER UPDATE ON listings WHEN old.backlog IS NOT new.backlog BEGIN
    UPDATE tallies SET count = count - 1
        WHERE seller_id = old.seller_id AND kind = 'backlog' AND name = old.backlog || ' ' || old.marketplace_id;
    INSERT INTO tallies SELECT new.seller_id, 'backlog', new.backlog || ' ' || new.marketplace_id, 1 WHERE new.backlog IS NOT NULL
        ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER backlog_removed AFTER DELETE ON listings WHEN old.backlog IS NOT NULL BEGIN
    UPDATE tallies SET count = count - 1
        WHERE seller_id = old.seller_id AND kind = 'backlog' AND name = old.backlog || ' ' || old.marketplace_id;
END;

CREATE INDEX listings_contended ON listings (overtaken) WHERE overtaken >= 3;
