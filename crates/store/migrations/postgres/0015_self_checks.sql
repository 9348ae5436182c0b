-- What each account's reads have shown of Amazon's shortcuts, as JSON. Null until one has been used.
ALTER TABLE accounts ADD COLUMN self_checks TEXT COLLATE "C";
