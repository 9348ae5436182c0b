//! Making deleted bytes leave SQLite's file and its log.
//!
//! `secure_delete` would cost every write, and would miss what was freed before it was turned on. So the file is
//! built anew, which holds up other writers meanwhile.

use tokio::task::spawn_blocking;
use trueshelf_core::chain;

use super::sqlite;
use crate::{Error, Result, Store};

/// Each waits about five seconds for readers to end.
const CHECKPOINTS: u32 = 6;

impl Store {
    /// Does nothing on PostgreSQL, whose files and log are its server's.
    pub(crate) async fn scrub(&self) -> Result<()> {
        let Some(path) = self.file().map(ToOwned::to_owned) else { return Ok(()) };
        let scrubbing = spawn_blocking(move || {
            let connection = sqlite::connect(&path)?;
            // The index of texts keeps what was deleted from it until its segments are merged.
            connection.execute_batch("INSERT INTO search_index (search_index) VALUES ('optimize')")?;
            connection.execute_batch("PRAGMA temp_store = FILE; VACUUM")?;
            for _ in 0..CHECKPOINTS {
                let is_busy: bool =
                    connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
                if !is_busy {
                    return Ok(());
                }
            }
            Err(Error::database("a long read keeps the log from being emptied"))
        });
        scrubbing.await.map_err(Error::database)?.map_err(|error| {
            Error::Declined(format!(
                "the seller's rows are erased, but their bytes may still be in the database's file, so purge it again: {}",
                chain(&error)
            ))
        })
    }
}
