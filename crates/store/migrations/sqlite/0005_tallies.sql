-- Counts of listings, so that `status` costs the same for a million as for ten. Triggers keep them, and so
-- they are right whichever release writes.

CREATE TABLE tallies (
    seller_id TEXT NOT NULL,
    -- `state` or `reason`, and which.
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (seller_id, kind, name)
) STRICT, WITHOUT ROWID;

INSERT INTO tallies SELECT seller_id, 'state', state, count(*) FROM listings GROUP BY state, seller_id;
INSERT INTO tallies SELECT seller_id, 'reason', reason_code, count(*) FROM snapshots WHERE reason_code IS NOT NULL
    GROUP BY reason_code, seller_id;

CREATE TRIGGER listings_added AFTER INSERT ON listings BEGIN
    INSERT INTO tallies VALUES (new.seller_id, 'state', new.state, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER listings_changed AFTER UPDATE OF state ON listings WHEN old.state IS NOT new.state BEGIN
    UPDATE tallies SET count = count - 1 WHERE seller_id = old.seller_id AND kind = 'state' AND name = old.state;
    INSERT INTO tallies SELECT new.seller_id, 'state', new.state, 1 WHERE new.state IS NOT NULL
        ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER listings_removed AFTER DELETE ON listings BEGIN
    UPDATE tallies SET count = count - 1 WHERE seller_id = old.seller_id AND kind = 'state' AND name = old.state;
END;

CREATE TRIGGER snapshots_added AFTER INSERT ON snapshots WHEN new.reason_code IS NOT NULL BEGIN
    INSERT INTO tallies VALUES (new.seller_id, 'reason', new.reason_code, 1) ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER snapshots_changed AFTER UPDATE OF facts ON snapshots WHEN old.reason_code IS NOT new.reason_code BEGIN
    UPDATE tallies SET count = count - 1 WHERE seller_id = old.seller_id AND kind = 'reason' AND name = old.reason_code;
    INSERT INTO tallies SELECT new.seller_id, 'reason', new.reason_code, 1 WHERE new.reason_code IS NOT NULL
        ON CONFLICT DO UPDATE SET count = count + 1;
END;

CREATE TRIGGER snapshots_removed AFTER DELETE ON snapshots BEGIN
    UPDATE tallies SET count = count - 1 WHERE seller_id = old.seller_id AND kind = 'reason' AND name = old.reason_code;
END;

-- For lists of those that can't be bought, in key order.
CREATE INDEX snapshots_unbuyable_by_key ON snapshots (seller_id, marketplace_id, sku, reason_code)
    WHERE reason_code IS NOT NULL;
