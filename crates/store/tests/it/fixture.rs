//! Loads a database that a release has lived in. The README beside each dump says what is in it.

use std::any::Any;
use std::ops::Deref;
use std::time::Duration;

use jiff::Timestamp;
use tokio_postgres::{Client, NoTls};
use trueshelf_core::listing::Listing;
use trueshelf_core::{ListingKey, MarketplaceId};
use trueshelf_store::Database;

use crate::postgres::Schema;
use crate::support::*;

pub(crate) const SELLER: &str = "A1EXAMPLESELLER";
pub(crate) const SECOND_SELLER: &str = "A2SECONDSELLER";

pub(crate) struct Fixture {
    sqlite: &'static str,
    postgres: &'static str,
}

pub(crate) const SCHEMA_5: Fixture = Fixture {
    sqlite: include_str!("../fixtures/schema-5/sqlite.sql"),
    postgres: include_str!("../fixtures/schema-5/postgres.sql"),
};

impl Fixture {
    /// The database as the release left it, on the engine that the conformance suite runs on.
    pub(crate) async fn load(&self) -> Loaded {
        let (database, scratch) = empty_database();
        let (driver, dump) = match &database {
            Database::Sqlite(path) => {
                (Driver::Sqlite(rusqlite::Connection::open(path).unwrap()), self.sqlite)
            }
            Database::Postgres(_) => (Driver::postgres(scratch.downcast_ref().unwrap()).await, self.postgres),
        };
        driver.execute(dump).await;
        let saved_at = dump.lines().find_map(|line| line.strip_prefix("-- Saved at ")).unwrap();
        Loaded { driver, saved_at: saved_at.parse().unwrap(), database, scratch }
    }

    /// That database, opened and so migrated by today's program.
    pub(crate) async fn open(&self) -> Upgraded {
        self.load().await.open().await
    }
}

pub(crate) struct Loaded {
    pub(crate) driver: Driver,
    pub(crate) saved_at: Timestamp,
    pub(crate) database: Database,
    scratch: Box<dyn Any + Send + Sync>,
}

impl Loaded {
    /// The clock stands a minute after the dump, by when the release's leases have run out.
    pub(crate) async fn open(self) -> Upgraded {
        let now = self.saved_at + Duration::from_mins(1);
        Upgraded { driver: self.driver, shelf: Shelf::opened_at(now, self.database, self.scratch).await }
    }
}

pub(crate) struct Upgraded {
    pub(crate) driver: Driver,
    shelf: Shelf,
}

impl Deref for Upgraded {
    type Target = Shelf;

    fn deref(&self) -> &Shelf {
        &self.shelf
    }
}

impl Upgraded {
    /// `store` is a country's code.
    pub(crate) async fn find(&self, seller_id: &str, store: &str, sku: &str) -> Option<Listing> {
        self.listing(listing_key(seller_id, store, sku)).await.unwrap().map(|found| found.listing)
    }

    /// The first seller's listing in the US, where most cases are.
    pub(crate) async fn in_us(&self, sku: &str) -> Listing {
        self.find(SELLER, "US", sku).await.unwrap_or_else(|| panic!("{sku} is not listed"))
    }
}

pub(crate) fn listing_key(seller_id: &str, store: &str, sku: &str) -> ListingKey {
    ListingKey {
        seller_id: seller(seller_id),
        marketplace_id: MarketplaceId::from_code_or_id(store).unwrap(),
        sku: sku.parse().unwrap(),
    }
}

/// A connection behind the store's back.
pub(crate) enum Driver {
    Sqlite(rusqlite::Connection),
    Postgres(Client),
}

impl Driver {
    async fn postgres(schema: &Schema) -> Self {
        let (client, connection) = tokio_postgres::connect(&schema.url, NoTls).await.unwrap();
        tokio::spawn(connection);
        Self::Postgres(client)
    }

    pub(crate) async fn execute(&self, sql: &str) {
        match self {
            Self::Sqlite(connection) => connection.execute_batch(sql).unwrap(),
            Self::Postgres(client) => client.batch_execute(sql).await.unwrap(),
        }
    }

    /// `source` is a table, with a `WHERE` clause if it needs one.
    pub(crate) async fn count(&self, source: &str) -> i64 {
        let sql = format!("SELECT count(*) FROM {source}");
        match self {
            Self::Sqlite(connection) => connection.query_row(&sql, [], |row| row.get(0)).unwrap(),
            Self::Postgres(client) => client.query_one(&sql, &[]).await.unwrap().get(0),
        }
    }
}
