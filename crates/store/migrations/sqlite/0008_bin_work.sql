-- Several people in one warehouse: versions and history of bins, the put-away list, and changes made in steps.

ALTER TABLE bins ADD COLUMN version INTEGER NOT NULL DEFAULT 1;

-- What has a bin already is taken to be in it.
ALTER TABLE assignments ADD COLUMN to_put_away INTEGER NOT NULL DEFAULT 0;

CREATE INDEX assignments_to_put_away ON assignments (warehouse, walk, sku) WHERE to_put_away = 1 AND state = 'assigned';

-- Which entries of `history` concern each bin. An entry about a bin's own settings has an empty `sku`.
CREATE TABLE bin_history (
    entry INTEGER NOT NULL,
    bin TEXT NOT NULL,
    warehouse TEXT NOT NULL,
    PRIMARY KEY (entry, bin)
) STRICT, WITHOUT ROWID;

INSERT INTO bin_history (entry, bin, warehouse)
SELECT id, bin, warehouse FROM (
    SELECT id, warehouse, before ->> 'bin' AS bin FROM history WHERE subject = 'assignment'
    UNION SELECT id, warehouse, after ->> 'bin' FROM history WHERE subject = 'assignment'
    UNION SELECT history.id, warehouse, value FROM history, json_each(before, '$.extra_bins') WHERE subject = 'assignment'
    UNION SELECT history.id, warehouse, value FROM history, json_each(after, '$.extra_bins') WHERE subject = 'assignment'
) WHERE bin IS NOT NULL;

CREATE INDEX bin_history_by_bin ON bin_history (warehouse, bin, entry);
CREATE INDEX history_of_releases ON history (id) WHERE cause = 'release';

-- The last id in `register_jobs`, and the job that other writers must wait for.
ALTER TABLE register ADD COLUMN jobs INTEGER NOT NULL DEFAULT 0;
ALTER TABLE register ADD COLUMN held_by INTEGER;

-- A change that is too large for one commit.
CREATE TABLE register_jobs (
    id INTEGER PRIMARY KEY,
    actor TEXT NOT NULL,
    cause TEXT NOT NULL,
    origin TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    -- When a process last worked on it.
    touched_at INTEGER NOT NULL
) STRICT;

-- What is left of each job. The lowest position is next.
CREATE TABLE register_steps (
    job INTEGER NOT NULL,
    position INTEGER NOT NULL,
    step BLOB NOT NULL,
    PRIMARY KEY (job, position)
) STRICT;

-- A file that the console has been given, in parts, from its first preview until it is imported.
CREATE TABLE uploads (
    id TEXT NOT NULL,
    part INTEGER NOT NULL,
    at INTEGER NOT NULL,
    bytes BLOB NOT NULL,
    PRIMARY KEY (id, part)
) STRICT;
