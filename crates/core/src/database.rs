//! The results of looking after the database.

use std::collections::BTreeMap;

use serde::Serialize;

/// The schema's version on either side of a migration. An empty database has version 0.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Migrated {
    pub from: u32,
    pub to: u32,
}

/// A copy from SQLite to PostgreSQL that was made and checked.
#[derive(Debug, Clone, Serialize)]
pub struct Copied {
    /// The target's address, with no password.
    pub target: String,
    /// How many rows each table has.
    pub tables: BTreeMap<String, u64>,
}

/// What was done to make a database that was restored from a backup safe to use.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Restored {
    /// How many listings were made dirty, and so will be read again.
    pub listings: u64,
    /// How many warehouses there are. All of them are now in manual mode.
    pub warehouses: u64,
    /// The user or token that restored the database.
    pub actor: String,
}

/// The result of one check of the database.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Verified {
    /// The statement that should be true.
    pub check: &'static str,
    /// How the database breaks it. It is null if the check passed.
    pub problem: Option<String>,
}
