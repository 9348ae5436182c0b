-- The same as on SQLite, whose migration explains it.

CREATE TABLE roster (
    id BIGINT PRIMARY KEY,
    version BIGINT NOT NULL,
    changed_at BIGINT NOT NULL
);

CREATE TABLE stored_accounts (
    seller_id TEXT COLLATE "C" NOT NULL,
    region TEXT COLLATE "C" NOT NULL,
    scope TEXT COLLATE "C" NOT NULL,
    sealed_token BYTEA NOT NULL,
    authorised_at BIGINT NOT NULL,
    PRIMARY KEY (seller_id, region)
);

CREATE TABLE paused_sellers (seller_id TEXT COLLATE "C" PRIMARY KEY);

CREATE TABLE erased_sellers (seller_id TEXT COLLATE "C" PRIMARY KEY);

CREATE TABLE destination_sellers (
    destination TEXT COLLATE "C" NOT NULL,
    seller_id TEXT COLLATE "C" NOT NULL,
    PRIMARY KEY (destination, seller_id)
);
