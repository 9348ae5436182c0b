-- The bin register.

-- One row, which every writer of the tables below locks first.
CREATE TABLE register (
    -- The last id in `history`.
    entries INTEGER NOT NULL,
    -- The last id in `catalog_inbox`, and when that message came.
    messages INTEGER NOT NULL,
    last_message_at INTEGER,
    -- The latest time that any writer has used, so that arrival times never run backwards.
    latest INTEGER NOT NULL
) STRICT;

INSERT INTO register (entries, messages, latest) VALUES (0, 0, 0);

CREATE TABLE catalog_inbox (
    id INTEGER PRIMARY KEY,
    message_id TEXT,
    fingerprint BLOB NOT NULL,
    origin TEXT NOT NULL,
    sent_at INTEGER,
    received_at INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    -- Null where it couldn't be read: `held` has those bytes.
    body BLOB
) STRICT;

CREATE INDEX catalog_inbox_by_message ON catalog_inbox (message_id) WHERE message_id IS NOT NULL;

-- How a catalogue message came. Null for a listing's notification.
ALTER TABLE held ADD COLUMN postmark TEXT;

CREATE TABLE products (
    sku TEXT NOT NULL,
    country TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    as_of INTEGER NOT NULL,
    changed_at INTEGER NOT NULL,
    fifo_group TEXT,
    announced INTEGER NOT NULL,
    PRIMARY KEY (sku, country)
) STRICT, WITHOUT ROWID;

-- Every barcode that a product has had: goods with an old label stay on the shelf.
CREATE TABLE barcodes (
    code TEXT NOT NULL,
    sku TEXT NOT NULL,
    country TEXT NOT NULL,
    PRIMARY KEY (code, sku, country)
) STRICT, WITHOUT ROWID;

CREATE TABLE sku_classes (
    sku TEXT PRIMARY KEY,
    class TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE sku_aliases (
    alias TEXT PRIMARY KEY,
    sku TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE warehouses (
    name TEXT PRIMARY KEY,
    mode TEXT NOT NULL,
    event_id TEXT NOT NULL,
    countries TEXT NOT NULL,
    default_class TEXT,
    classes TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE bins (
    warehouse TEXT NOT NULL,
    -- The code in lower case.
    folded TEXT NOT NULL,
    code TEXT NOT NULL,
    zone TEXT,
    class TEXT NOT NULL,
    sequence INTEGER,
    max_skus INTEGER NOT NULL,
    occupants INTEGER NOT NULL,
    auto INTEGER NOT NULL,
    blocked TEXT,
    block_reason TEXT,
    retired INTEGER NOT NULL,
    -- These two follow from the rest. With them, the next bin to hand out is the first in an index.
    open INTEGER NOT NULL,
    walk BLOB NOT NULL,
    PRIMARY KEY (warehouse, folded),
    CONSTRAINT never_overbooked CHECK (occupants BETWEEN 0 AND max_skus)
) STRICT, WITHOUT ROWID;

CREATE INDEX bins_open ON bins (warehouse, class, occupants, walk) WHERE open = 1;
CREATE INDEX bins_on_the_walk ON bins (warehouse, walk);

CREATE TABLE assignments (
    sku TEXT NOT NULL,
    warehouse TEXT NOT NULL,
    state TEXT NOT NULL,
    bin TEXT,
    extra_bins TEXT NOT NULL,
    reason TEXT,
    last_bin TEXT,
    origin TEXT,
    since INTEGER NOT NULL,
    version INTEGER NOT NULL,
    -- The entry in `history` with which it came into its state: its place in line, if it waits.
    turn INTEGER NOT NULL,
    -- Its home's place on the walk, or else its turn.
    walk BLOB NOT NULL,
    PRIMARY KEY (sku, warehouse)
) STRICT, WITHOUT ROWID;

CREATE INDEX assignments_by_warehouse ON assignments (warehouse, sku);
CREATE INDEX assignments_on_the_walk ON assignments (warehouse, walk, sku);
CREATE INDEX assignments_by_state ON assignments (state, warehouse, walk, sku);

-- Each assignment's bins, home and extra, from the bin's side.
CREATE TABLE occupants (
    warehouse TEXT NOT NULL,
    bin TEXT NOT NULL,
    sku TEXT NOT NULL,
    PRIMARY KEY (warehouse, bin, sku)
) STRICT, WITHOUT ROWID;

CREATE TABLE history (
    id INTEGER PRIMARY KEY,
    at INTEGER NOT NULL,
    sku TEXT NOT NULL,
    subject TEXT NOT NULL,
    warehouse TEXT,
    actor TEXT NOT NULL,
    cause TEXT NOT NULL,
    message_id TEXT,
    before TEXT NOT NULL,
    after TEXT NOT NULL
) STRICT;

CREATE INDEX history_by_sku ON history (sku, id);
