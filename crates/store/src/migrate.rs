//! Brings the schema up to date. A released migration is never edited.
//!
//! A migration that the release before it can't work with must raise `oldest_program`, which stops older
//! nodes' writes with a clear error.

use trueshelf_core::database::Migrated;

use crate::ops::listings::{recompute, search_index};
use crate::ops::upkeep::retention;
use crate::ops::{nodes, problems};
use crate::sql::{Access, Asked, Tx, params};
use crate::{Error, Result, Store};

struct Migration {
    sqlite: &'static str,
    postgres: &'static str,
    /// Programs that know at least this many migrations still work once this one is applied.
    oldest_program: u32,
}

const MIGRATIONS: [Migration; 17] = [
    Migration {
        sqlite: include_str!("../migrations/sqlite/0001_listings.sql"),
        postgres: include_str!("../migrations/postgres/0001_listings.sql"),
        oldest_program: 1,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0002_register.sql"),
        postgres: include_str!("../migrations/postgres/0002_register.sql"),
        oldest_program: 1,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0003_upkeep.sql"),
        postgres: include_str!("../migrations/postgres/0003_upkeep.sql"),
        oldest_program: 1,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0004_destinations.sql"),
        postgres: include_str!("../migrations/postgres/0004_destinations.sql"),
        oldest_program: 1,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0005_tallies.sql"),
        postgres: include_str!("../migrations/postgres/0005_tallies.sql"),
        oldest_program: 1,
    },
    // An older program would draw the old facts, and can't read the new reason codes.
    Migration {
        sqlite: include_str!("../migrations/sqlite/0006_real_accounts.sql"),
        postgres: include_str!("../migrations/postgres/0006_real_accounts.sql"),
        oldest_program: 6,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0007_sessions_and_tasks.sql"),
        postgres: include_str!("../migrations/postgres/0007_sessions_and_tasks.sql"),
        oldest_program: 6,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0008_bin_work.sql"),
        postgres: include_str!("../migrations/postgres/0008_bin_work.sql"),
        oldest_program: 8,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0009_problems.sql"),
        postgres: include_str!("../migrations/postgres/0009_problems.sql"),
        oldest_program: 9,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0010_content_and_delivery.sql"),
        postgres: include_str!("../migrations/postgres/0010_content_and_delivery.sql"),
        oldest_program: 10,
    },
    // An older program would judge no write, and never read what a sweep made due.
    Migration {
        sqlite: include_str!("../migrations/sqlite/0011_writes.sql"),
        postgres: include_str!("../migrations/postgres/0011_writes.sql"),
        oldest_program: 11,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0012_scopes.sql"),
        postgres: include_str!("../migrations/postgres/0012_scopes.sql"),
        oldest_program: 12,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0013_access.sql"),
        postgres: include_str!("../migrations/postgres/0013_access.sql"),
        oldest_program: 13,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0014_stored_sellers.sql"),
        postgres: include_str!("../migrations/postgres/0014_stored_sellers.sql"),
        oldest_program: 14,
    },
    // An older program would go on searching where that has proved wrong.
    Migration {
        sqlite: include_str!("../migrations/sqlite/0015_self_checks.sql"),
        postgres: include_str!("../migrations/postgres/0015_self_checks.sql"),
        oldest_program: 15,
    },
    Migration {
        sqlite: include_str!("../migrations/sqlite/0016_backlogs.sql"),
        postgres: include_str!("../migrations/postgres/0016_backlogs.sql"),
        oldest_program: 15,
    },
    // An older program would leave a new title out of the index.
    Migration {
        sqlite: include_str!("../migrations/sqlite/0017_search.sql"),
        postgres: include_str!("../migrations/postgres/0017_search.sql"),
        oldest_program: 17,
    },
];

const LATEST: u32 = MIGRATIONS.len() as u32;
/// The first schema whose listings have the facts that this program draws.
const FACTS_SINCE: u32 = 6;
const PROBLEMS_SINCE: u32 = 9;
const SEARCH_SINCE: u32 = 17;

impl Store {
    /// Applies the migrations that the database lacks. `rng` picks a new database's feed epoch.
    pub async fn migrate(&self, rng: &mut fastrand::Rng) -> Result<Migrated> {
        let epoch = rng.u32(..);
        // Looking first needs no right to change the schema, and waits for no busy writer.
        if let version @ LATEST.. = self.read(|tx| version(tx)).await? {
            return Ok(Migrated { from: version, to: version });
        }
        self.backend.run(Access::Maintenance, move |tx| migrate(tx, epoch)).await
    }

    /// Migrates, unless an older program is using the database, which a migration could stop.
    pub async fn migrate_unless_in_use(&self, rng: &mut fastrand::Rng) -> Result<Migrated> {
        let older_node = self.read(|tx| match version(tx)? {
            1..LATEST => nodes::any_live_node(tx),
            _ => Ok(None),
        });
        match older_node.await? {
            Some(node) => Err(Error::InUseByOlder(node)),
            None => self.migrate(rng).await,
        }
    }

    /// Fails unless this program can use the database as it is.
    pub async fn check_schema(&self) -> Result<()> {
        match self.read(|tx| version(tx)).await? {
            LATEST.. => Ok(()),
            found => Err(Error::NotMigrated { found, needed: LATEST }),
        }
    }
}

pub(crate) fn migrate(tx: &mut Tx<'_>, epoch: u32) -> Result<Migrated> {
    let from = version(tx)?;
    for (migration, number) in MIGRATIONS.iter().zip(1_u32..).skip(from as usize) {
        tx.script(migration.sqlite, migration.postgres)?;
        if number == 1 {
            tx.execute("INSERT INTO feed (epoch, head, floor) VALUES (?1, 0, 0)", params![epoch])?;
        }
        tx.execute("DELETE FROM schema_version", params![])?;
        tx.execute(
            "INSERT INTO schema_version (version, oldest_program) VALUES (?1, ?2)",
            params![number, migration.oldest_program],
        )?;
    }
    // Last, since it is today's code and needs today's tables.
    if from < SEARCH_SINCE {
        search_index::index_all(tx)?;
    }
    if from < FACTS_SINCE {
        recompute::all(tx)?;
        retention::start_clock(tx)?;
    }
    if from < PROBLEMS_SINCE {
        problems::upgrade::record_all(tx)?;
    }
    Ok(Migrated { from, to: from.max(LATEST) })
}

fn version(tx: &Tx<'_>) -> Result<u32> {
    if tx.has_table("schema_version")? { usable_version(tx) } else { Ok(0) }
}

/// The schema's version; an error if this program may not use the database.
pub(crate) fn usable_version(tx: &Tx<'_>) -> Result<u32> {
    check_version(tx, ask_version(tx)?)
}

pub(crate) fn ask_version(tx: &Tx<'_>) -> Result<Asked> {
    tx.ask("SELECT version, oldest_program, moved_to FROM schema_version", params![])
}

/// As [`usable_version`], given what [`ask_version`] gave.
pub(crate) fn check_version(tx: &Tx<'_>, asked: Asked) -> Result<u32> {
    let row = tx.only_answer(asked)?;
    match (row.get("version")?, row.get("oldest_program")?, row.get("moved_to")?) {
        (_, _, Some(target)) => Err(Error::Moved(target)),
        (_, needed, _) if needed > LATEST => Err(Error::ProgramTooOld { known: LATEST, needed }),
        (version, ..) => Ok(version),
    }
}
