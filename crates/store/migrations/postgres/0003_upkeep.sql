-- The same as on SQLite, whose migration explains it.

CREATE TABLE sweeps (
    seller_id TEXT COLLATE "C" NOT NULL,
    marketplace_id TEXT COLLATE "C" NOT NULL,
    kind TEXT COLLATE "C" NOT NULL,
    progress TEXT COLLATE "C" NOT NULL,
    requested_at BIGINT,
    PRIMARY KEY (seller_id, marketplace_id, kind)
);

CREATE INDEX listings_by_age ON listings (seller_id, marketplace_id, verified_at) WHERE verified_at IS NOT NULL;

CREATE TABLE unannounced (
    seller_id TEXT COLLATE "C" NOT NULL,
    marketplace_id TEXT COLLATE "C" NOT NULL,
    sku TEXT COLLATE "C" NOT NULL,
    found_at BIGINT NOT NULL,
    changes BIGINT NOT NULL,
    PRIMARY KEY (seller_id, marketplace_id, sku)
);

ALTER TABLE sellers ADD COLUMN watched_since BIGINT;

ALTER TABLE sellers ADD COLUMN last_status_at BIGINT;

ALTER TABLE sellers ADD COLUMN last_issues_at BIGINT;

ALTER TABLE sellers ADD COLUMN last_quantity_at BIGINT;

ALTER TABLE sellers ADD COLUMN missed BIGINT NOT NULL DEFAULT 0;

ALTER TABLE sellers ADD COLUMN late BIGINT NOT NULL DEFAULT 0;

CREATE TABLE seller_hours (
    seller_id TEXT COLLATE "C" NOT NULL,
    hour BIGINT NOT NULL,
    events BIGINT NOT NULL,
    amazon_ms BIGINT NOT NULL,
    queue_ms BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    read_ms BIGINT NOT NULL,
    vanished BIGINT NOT NULL,
    PRIMARY KEY (seller_id, hour)
);

CREATE TABLE alerts (
    kind TEXT COLLATE "C" NOT NULL,
    subject TEXT COLLATE "C" NOT NULL,
    seller_id TEXT COLLATE "C",
    problem TEXT COLLATE "C" NOT NULL,
    fix TEXT COLLATE "C" NOT NULL,
    raised_at BIGINT NOT NULL,
    PRIMARY KEY (kind, subject)
);

ALTER TABLE held ADD COLUMN resolved_at BIGINT;

ALTER TABLE held ADD COLUMN resolution TEXT COLLATE "C";

ALTER TABLE held ADD COLUMN resolved_by TEXT COLLATE "C";

CREATE INDEX held_unresolved ON held (id) WHERE resolved_at IS NULL;
CREATE INDEX held_resolved ON held (resolved_at) WHERE resolved_at IS NOT NULL;
CREATE INDEX inbox_by_age ON inbox (received_at);
