-- As on SQLite, whose migration explains it. A function of the row stands in for the column, and is read like one: `l.backlog`.
CREATE FUNCTION backlog(l listings) RETURNS BIGINT LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN l.due_at IS NOT NULL THEN
        (l.verified_at IS NULL OR l.generation > l.applied_generation)::int + 2 * (l.error IS NOT NULL)::int
            + 4 * (l.disagreed_at IS NOT NULL)::int + 8 * (l.overtaken >= 3)::int + 16 * l.by_get + 32 * l.cause
    END
$$;

-- Triggers now add a row for each statement, where one for each listing left `tallies` bloated by a bulk insert.
DROP FUNCTION tally_state CASCADE;

CREATE FUNCTION tally_listings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO tallies
        SELECT seller_id, kind, name, sum(count) * TG_ARGV[0]::int
        FROM (SELECT seller_id, marketplace_id, state, backlog(l), count(*) FROM touched AS l GROUP BY 1, 2, 3, 4) AS parts,
            LATERAL (VALUES ('state', state), ('backlog', backlog || ' ' || marketplace_id)) AS counted (kind, name)
        WHERE name IS NOT NULL GROUP BY 1, 2, 3;
    RETURN NULL;
END $$;

CREATE FUNCTION tally_changed_listings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO tallies
        SELECT seller_id, kind, name, sum(count)
        FROM (SELECT seller_id, marketplace_id, state, backlog(l), count(*) FROM as_they_are AS l GROUP BY 1, 2, 3, 4
              UNION ALL
              SELECT seller_id, marketplace_id, state, backlog(l), -count(*) FROM as_they_were AS l GROUP BY 1, 2, 3, 4) AS parts,
            LATERAL (VALUES ('state', state), ('backlog', backlog || ' ' || marketplace_id)) AS counted (kind, name)
        WHERE name IS NOT NULL GROUP BY 1, 2, 3 HAVING sum(count) <> 0;
    RETURN NULL;
END $$;

CREATE TRIGGER added AFTER INSERT ON listings REFERENCING NEW TABLE AS touched EXECUTE FUNCTION tally_listings('1');
CREATE TRIGGER removed AFTER DELETE ON listings REFERENCING OLD TABLE AS touched EXECUTE FUNCTION tally_listings('-1');
CREATE TRIGGER changed AFTER UPDATE ON listings REFERENCING OLD TABLE AS as_they_were NEW TABLE AS as_they_are
    EXECUTE FUNCTION tally_changed_listings();

CREATE FUNCTION tally_reasons() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO tallies SELECT seller_id, 'reason', reason_code, count(*) * TG_ARGV[0]::int FROM touched
        WHERE reason_code IS NOT NULL GROUP BY 1, 3;
    RETURN NULL;
END $$;

DROP TRIGGER added_or_removed ON snapshots;
CREATE TRIGGER added AFTER INSERT ON snapshots REFERENCING NEW TABLE AS touched EXECUTE FUNCTION tally_reasons('1');
CREATE TRIGGER removed AFTER DELETE ON snapshots REFERENCING OLD TABLE AS touched EXECUTE FUNCTION tally_reasons('-1');

CREATE FUNCTION tally_problems() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO tallies SELECT seller_id, 'problem', kind, count(*) * TG_ARGV[0]::int FROM touched
        WHERE closed_at IS NULL GROUP BY 1, 3;
    RETURN NULL;
END $$;

DROP TRIGGER added ON problems;
DROP TRIGGER removed ON problems;
CREATE TRIGGER added AFTER INSERT ON problems REFERENCING NEW TABLE AS touched EXECUTE FUNCTION tally_problems('1');
CREATE TRIGGER removed AFTER DELETE ON problems REFERENCING OLD TABLE AS touched EXECUTE FUNCTION tally_problems('-1');

-- After the triggers, whose locks keep other writers out until this has committed.
INSERT INTO tallies SELECT seller_id, 'backlog', l.backlog || ' ' || marketplace_id, count(*) FROM listings AS l
    WHERE l.backlog IS NOT NULL GROUP BY 1, 3;

CREATE INDEX listings_contended ON listings (overtaken) WHERE overtaken >= 3;
