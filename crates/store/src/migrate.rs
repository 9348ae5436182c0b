//! Brings the schema up to date. A released migration is never edited.

use crate::sql::{Tx, params};
use crate::{Error, Result, Store};

struct Migration {
    sqlite: &'static str,
    /// Programs that know at least this many migrations still work once this one is applied.
    oldest_program: u32,
}

const MIGRATIONS: [Migration; 1] =
    [Migration { sqlite: include_str!("../migrations/sqlite/0001_listings.sql"), oldest_program: 1 }];

const LATEST: u32 = MIGRATIONS.len() as u32;

impl Store {
    pub(crate) async fn migrate(&self, epoch: u32) -> Result<()> {
        // Looking first keeps a command that only reads from waiting on a busy writer.
        if self.read(usable_version).await? >= LATEST {
            return Ok(());
        }
        self.write(move |tx| {
            let version = usable_version(tx)?;
            for (migration, number) in MIGRATIONS.iter().zip(1_u32..).skip(version as usize) {
                tx.script(migration.sqlite)?;
                if number == 1 {
                    tx.execute("INSERT INTO feed (epoch, head, floor) VALUES (?1, 0, 0)", params![epoch])?;
                }
                tx.execute("DELETE FROM schema_version", params![])?;
                tx.execute(
                    "INSERT INTO schema_version (version, oldest_program) VALUES (?1, ?2)",
                    params![number, migration.oldest_program],
                )?;
            }
            Ok(())
        })
        .await
    }
}

/// The schema's version, 0 for an empty database; an error if this program can't use it.
fn usable_version(tx: &mut Tx<'_>) -> Result<u32> {
    if !tx.has_table("schema_version")? {
        return Ok(0);
    }
    let mut row = tx.one("SELECT version, oldest_program FROM schema_version", params![])?;
    let (version, needed) = (row.take()?, row.take()?);
    if needed > LATEST {
        return Err(Error::ProgramTooOld { known: LATEST, needed });
    }
    Ok(version)
}
