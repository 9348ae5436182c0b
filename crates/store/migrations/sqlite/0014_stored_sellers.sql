-- Sellers that are added while running, and those that are paused or were erased.

-- One row, once `stored_accounts` or `paused_sellers` has ever changed. Each heartbeat looks at it.
CREATE TABLE roster (
    id INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    changed_at INTEGER NOT NULL
) STRICT;

CREATE TABLE stored_accounts (
    seller_id TEXT NOT NULL,
    region TEXT NOT NULL,
    -- JSON: its marketplaces, and which of its notifications to trust.
    scope TEXT NOT NULL,
    -- The refresh token, encrypted with `secret_key`.
    sealed_token BLOB NOT NULL,
    authorised_at INTEGER NOT NULL,
    PRIMARY KEY (seller_id, region)
) STRICT, WITHOUT ROWID;

CREATE TABLE paused_sellers (seller_id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Their notifications are ignored.
CREATE TABLE erased_sellers (seller_id TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Whose data each destination has been sent, and so who must hear of a purge whatever its filter is by then.
CREATE TABLE destination_sellers (
    destination TEXT NOT NULL,
    seller_id TEXT NOT NULL,
    PRIMARY KEY (destination, seller_id)
) STRICT, WITHOUT ROWID;
