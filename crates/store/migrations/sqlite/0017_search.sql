-- What text search looks in. Each listing has a row in exactly one of the two tables, whose `text` is its SKU, ASIN and
-- title with their case folded. The program then indexes the stored listings.

-- Those that are new or renamed, and wait to be indexed.
CREATE TABLE search_queue (
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    -- Null while there is only the SKU.
    text TEXT,
    PRIMARY KEY (seller_id, marketplace_id, sku)
) STRICT, WITHOUT ROWID;

CREATE TABLE search_texts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    seller_id TEXT NOT NULL,
    marketplace_id TEXT NOT NULL,
    sku TEXT NOT NULL,
    text TEXT NOT NULL,
    UNIQUE (seller_id, marketplace_id, sku)
) STRICT;

-- The program adds to this, a batch in one statement, since each statement writes a segment of its own.
CREATE VIRTUAL TABLE search_index USING fts5 (
    text, content = search_texts, content_rowid = id, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0
);
CREATE VIRTUAL TABLE search_trigrams USING fts5vocab (search_index, instance);

CREATE TRIGGER search_text_removed AFTER DELETE ON search_texts BEGIN
    INSERT INTO search_index (search_index, rowid, text) VALUES ('delete', old.id, old.text);
END;

CREATE TRIGGER search_listing_added AFTER INSERT ON listings BEGIN
    INSERT INTO search_queue VALUES (new.seller_id, new.marketplace_id, new.sku, NULL);
END;

CREATE TRIGGER search_listing_removed AFTER DELETE ON listings BEGIN
    DELETE FROM search_queue WHERE seller_id = old.seller_id AND marketplace_id = old.marketplace_id AND sku = old.sku;
    DELETE FROM search_texts WHERE seller_id = old.seller_id AND marketplace_id = old.marketplace_id AND sku = old.sku;
END;
