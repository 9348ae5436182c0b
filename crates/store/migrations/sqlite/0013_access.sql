-- Clients, tokens and the audit trail.

CREATE TABLE clients (
    name TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL
) STRICT;

CREATE TABLE client_sellers (
    client TEXT NOT NULL,
    seller_id TEXT NOT NULL,
    PRIMARY KEY (client, seller_id)
) STRICT;

CREATE TABLE client_warehouses (
    client TEXT NOT NULL,
    warehouse TEXT NOT NULL,
    PRIMARY KEY (client, warehouse)
) STRICT;

CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    -- SHA-256 of the secret, which is random and so needs no slow hash.
    digest BLOB NOT NULL UNIQUE,
    role TEXT NOT NULL,
    -- A JSON object of clients, sellers and warehouses, or null for everything.
    reach TEXT,
    created_at INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    expires_at INTEGER,
    last_used_at INTEGER
) STRICT;

-- The console's sessions of stored tokens.
CREATE TABLE sessions (
    -- SHA-256 of the cookie.
    digest BLOB PRIMARY KEY,
    -- Not the token's name, which a later token can have too.
    token_digest BLOB NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE TABLE audit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL,
    seller_id TEXT,
    detail TEXT NOT NULL
) STRICT;

CREATE INDEX audit_by_seller ON audit (seller_id, id);
