-- The same as on SQLite, whose migration explains it.

CREATE TABLE register (
    entries BIGINT NOT NULL,
    messages BIGINT NOT NULL,
    last_message_at BIGINT,
    latest BIGINT NOT NULL
);

INSERT INTO register (entries, messages, latest) VALUES (0, 0, 0);

CREATE TABLE catalog_inbox (
    id BIGINT PRIMARY KEY,
    message_id TEXT COLLATE "C",
    fingerprint BYTEA NOT NULL,
    origin TEXT COLLATE "C" NOT NULL,
    sent_at BIGINT,
    received_at BIGINT NOT NULL,
    outcome TEXT COLLATE "C" NOT NULL,
    body BYTEA
);

CREATE INDEX catalog_inbox_by_message ON catalog_inbox (message_id) WHERE message_id IS NOT NULL;

ALTER TABLE held ADD COLUMN postmark TEXT COLLATE "C";

CREATE TABLE products (
    sku TEXT COLLATE "C" NOT NULL,
    country TEXT COLLATE "C" NOT NULL,
    snapshot TEXT COLLATE "C" NOT NULL,
    as_of BIGINT NOT NULL,
    changed_at BIGINT NOT NULL,
    fifo_group TEXT COLLATE "C",
    announced BIGINT NOT NULL,
    PRIMARY KEY (sku, country)
);

CREATE TABLE barcodes (
    code TEXT COLLATE "C" NOT NULL,
    sku TEXT COLLATE "C" NOT NULL,
    country TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (code, sku, country)
);

CREATE TABLE sku_classes (
    sku TEXT COLLATE "C" PRIMARY KEY,
    class TEXT COLLATE "C" NOT NULL
);

CREATE TABLE sku_aliases (
    alias TEXT COLLATE "C" PRIMARY KEY,
    sku TEXT COLLATE "C" NOT NULL
);

CREATE TABLE warehouses (
    name TEXT COLLATE "C" PRIMARY KEY,
    mode TEXT COLLATE "C" NOT NULL,
    event_id TEXT COLLATE "C" NOT NULL,
    countries TEXT COLLATE "C" NOT NULL,
    default_class TEXT COLLATE "C",
    classes TEXT COLLATE "C" NOT NULL
);

CREATE TABLE bins (
    warehouse TEXT COLLATE "C" NOT NULL,
    folded TEXT COLLATE "C" NOT NULL,
    code TEXT COLLATE "C" NOT NULL,
    zone TEXT COLLATE "C",
    class TEXT COLLATE "C" NOT NULL,
    sequence BIGINT,
    max_skus BIGINT NOT NULL,
    occupants BIGINT NOT NULL,
    auto BIGINT NOT NULL,
    blocked TEXT COLLATE "C",
    block_reason TEXT COLLATE "C",
    retired BIGINT NOT NULL,
    open BIGINT NOT NULL,
    walk BYTEA NOT NULL,
    PRIMARY KEY (warehouse, folded),
    CONSTRAINT never_overbooked CHECK (occupants BETWEEN 0 AND max_skus)
);

CREATE INDEX bins_open ON bins (warehouse, class, occupants, walk) WHERE open = 1;
CREATE INDEX bins_on_the_walk ON bins (warehouse, walk);

CREATE TABLE assignments (
    sku TEXT COLLATE "C" NOT NULL,
    warehouse TEXT COLLATE "C" NOT NULL,
    state TEXT COLLATE "C" NOT NULL,
    bin TEXT COLLATE "C",
    extra_bins TEXT COLLATE "C" NOT NULL,
    reason TEXT COLLATE "C",
    last_bin TEXT COLLATE "C",
    origin TEXT COLLATE "C",
    since BIGINT NOT NULL,
    version BIGINT NOT NULL,
    turn BIGINT NOT NULL,
    walk BYTEA NOT NULL,
    PRIMARY KEY (sku, warehouse)
);

CREATE INDEX assignments_by_warehouse ON assignments (warehouse, sku);
CREATE INDEX assignments_on_the_walk ON assignments (warehouse, walk, sku);
CREATE INDEX assignments_by_state ON assignments (state, warehouse, walk, sku);

CREATE TABLE occupants (
    warehouse TEXT COLLATE "C" NOT NULL,
    bin TEXT COLLATE "C" NOT NULL,
    sku TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (warehouse, bin, sku)
);

CREATE TABLE history (
    id BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    sku TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    warehouse TEXT COLLATE "C",
    actor TEXT COLLATE "C" NOT NULL,
    cause TEXT COLLATE "C" NOT NULL,
    message_id TEXT COLLATE "C",
    before TEXT COLLATE "C" NOT NULL,
    after TEXT COLLATE "C" NOT NULL
);

CREATE INDEX history_by_sku ON history (sku, id);
