-- As for SQLite, but a count is the sum of any number of rows. A trigger only adds one, and so takes no lock
-- that writers could queue or deadlock on. Housekeeping folds them.

CREATE TABLE tallies (
    seller_id TEXT COLLATE "C" NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    name TEXT COLLATE "C" NOT NULL,
    count BIGINT NOT NULL
);

-- Logical replication refuses a delete from a table with no key, unless it is told this.
ALTER TABLE tallies REPLICA IDENTITY FULL;

CREATE FUNCTION tally_state() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF old.state IS NOT NULL THEN
        INSERT INTO tallies VALUES (old.seller_id, 'state', old.state, -1);
    END IF;
    IF new.state IS NOT NULL THEN
        INSERT INTO tallies VALUES (new.seller_id, 'state', new.state, 1);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER added_or_removed AFTER INSERT OR DELETE ON listings FOR EACH ROW EXECUTE FUNCTION tally_state();
CREATE TRIGGER changed AFTER UPDATE OF state ON listings FOR EACH ROW WHEN (old.state IS DISTINCT FROM new.state)
    EXECUTE FUNCTION tally_state();

CREATE FUNCTION tally_reason() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF old.reason_code IS NOT NULL THEN
        INSERT INTO tallies VALUES (old.seller_id, 'reason', old.reason_code, -1);
    END IF;
    IF new.reason_code IS NOT NULL THEN
        INSERT INTO tallies VALUES (new.seller_id, 'reason', new.reason_code, 1);
    END IF;
    RETURN NULL;
END $$;

CREATE TRIGGER added_or_removed AFTER INSERT OR DELETE ON snapshots FOR EACH ROW EXECUTE FUNCTION tally_reason();
CREATE TRIGGER changed AFTER UPDATE OF facts ON snapshots FOR EACH ROW WHEN (old.reason_code IS DISTINCT FROM new.reason_code)
    EXECUTE FUNCTION tally_reason();

-- After the triggers, whose locks keep other writers out until this has committed.
INSERT INTO tallies SELECT seller_id, 'state', state, count(*) FROM listings GROUP BY state, seller_id;
INSERT INTO tallies SELECT seller_id, 'reason', reason_code, count(*) FROM snapshots WHERE reason_code IS NOT NULL
    GROUP BY reason_code, seller_id;

-- For lists of those that can't be bought, in key order.
CREATE INDEX snapshots_unbuyable_by_key ON snapshots (seller_id, marketplace_id, sku, reason_code)
    WHERE reason_code IS NOT NULL;
