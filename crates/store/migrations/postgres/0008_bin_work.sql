-- The same as on SQLite, whose migration explains it.

ALTER TABLE bins ADD COLUMN version BIGINT NOT NULL DEFAULT 1;

ALTER TABLE assignments ADD COLUMN to_put_away BIGINT NOT NULL DEFAULT 0;

CREATE INDEX assignments_to_put_away ON assignments (warehouse, walk, sku) WHERE to_put_away = 1 AND state = 'assigned';

CREATE TABLE bin_history (
    entry BIGINT NOT NULL,
    bin TEXT COLLATE "C" NOT NULL,
    warehouse TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (entry, bin)
);

INSERT INTO bin_history (entry, bin, warehouse)
SELECT DISTINCT id, bin, warehouse
FROM (SELECT id, warehouse, unnest(ARRAY[before, after])::jsonb AS side FROM history WHERE subject = 'assignment') AS sides,
    LATERAL (SELECT side ->> 'bin' UNION SELECT jsonb_array_elements_text(side -> 'extra_bins')) AS bins (bin)
WHERE bin IS NOT NULL;

CREATE INDEX bin_history_by_bin ON bin_history (warehouse, bin, entry);
CREATE INDEX history_of_releases ON history (id) WHERE cause = 'release';

ALTER TABLE register ADD COLUMN jobs BIGINT NOT NULL DEFAULT 0;
ALTER TABLE register ADD COLUMN held_by BIGINT;

CREATE TABLE register_jobs (
    id BIGINT PRIMARY KEY,
    actor TEXT COLLATE "C" NOT NULL,
    cause TEXT COLLATE "C" NOT NULL,
    origin TEXT COLLATE "C" NOT NULL,
    started_at BIGINT NOT NULL,
    touched_at BIGINT NOT NULL
);

CREATE TABLE register_steps (
    job BIGINT NOT NULL,
    position BIGINT NOT NULL,
    step BYTEA NOT NULL,
    PRIMARY KEY (job, position)
);

CREATE TABLE uploads (
    id TEXT COLLATE "C" NOT NULL,
    part BIGINT NOT NULL,
    at BIGINT NOT NULL,
    bytes BYTEA NOT NULL,
    PRIMARY KEY (id, part)
);
