-- The same as on SQLite, whose migration explains it.

CREATE TABLE destinations (
    name TEXT COLLATE "C" PRIMARY KEY,
    kind TEXT COLLATE "C" NOT NULL,
    position BIGINT NOT NULL,
    holder TEXT COLLATE "C",
    fence BIGINT NOT NULL,
    replays BIGINT NOT NULL,
    configured_at BIGINT NOT NULL,
    delivered BIGINT NOT NULL,
    skipped BIGINT NOT NULL,
    last_delivered_at BIGINT,
    failures BIGINT NOT NULL,
    failing_since BIGINT,
    error TEXT COLLATE "C",
    refused BIGINT,
    next_attempt_at BIGINT
);

ALTER TABLE sellers ADD COLUMN arrived BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sellers ADD COLUMN reads BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sellers ADD COLUMN read_ms BIGINT NOT NULL DEFAULT 0;

CREATE TABLE samples (
    at BIGINT PRIMARY KEY,
    events BIGINT NOT NULL,
    reads BIGINT NOT NULL,
    read_ms BIGINT NOT NULL,
    gets BIGINT NOT NULL,
    searches BIGINT NOT NULL,
    throttled BIGINT NOT NULL,
    due BIGINT NOT NULL
);

ALTER TABLE listings ADD COLUMN trail TEXT COLLATE "C" NOT NULL DEFAULT '';

ALTER TABLE changes ADD COLUMN marketplace_id TEXT COLLATE "C";
ALTER TABLE changes ADD COLUMN sku TEXT COLLATE "C";
CREATE INDEX changes_by_listing ON changes (seller_id, marketplace_id, sku, sequence) WHERE sku IS NOT NULL;

-- Not the JSON operators, which refuse a document with an escaped NUL anywhere in it.
ALTER TABLE snapshots
    ADD COLUMN reason_code TEXT COLLATE "C" GENERATED ALWAYS AS (substring(facts FROM '"reason_code":"([a-z_]+)"')) STORED,
    ADD COLUMN title TEXT COLLATE "C" GENERATED ALWAYS AS (
        replace(replace(substring(facts FROM '"title":"((?:[^"\\]|\\.)*)"'), '\"', '"'), '\\', '\')
    ) STORED;
CREATE INDEX snapshots_unbuyable ON snapshots (reason_code, state_since, seller_id, marketplace_id, sku)
    WHERE reason_code IS NOT NULL;
