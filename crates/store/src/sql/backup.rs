//! Backups of a SQLite database. Each file is made whole beside its place, and then renamed into it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::OpenFlags;
use tokio::task::spawn_blocking;
use trueshelf_core::database::Restored;
use trueshelf_core::{Clock, chain};

use super::files::{PartialCopy, folder_of};
use super::{Tx, params, sqlite};
use crate::ops::upkeep::restore::refuse_if_live;
use crate::{Database, Error, Result, Store};

impl Store {
    /// Writes a consistent copy of the database at `source`, which may be in use, and gives its size.
    pub async fn backup(source: &Path, target: &Path) -> Result<u64> {
        let source = source.to_owned();
        let target = target.to_owned();
        let backing_up = spawn_blocking(move || {
            refuse_if_part_of(&source, &target)?;
            let partial = partial_beside(&target)?;
            copy_out(&source, &partial.path())?;
            put_in_place(&partial.path(), &target)?;
            Ok(fs::metadata(&target).map_err(Error::database)?.len())
        });
        backing_up.await.map_err(Error::database)?
    }

    /// The same copy as a file that has no name, and so is gone once it is closed.
    pub async fn backup_unnamed(source: &Path) -> Result<File> {
        let source = source.to_owned();
        let backing_up = spawn_blocking(move || {
            // Beside the database, since a temporary folder is often memory.
            let partial = partial_beside(&source)?;
            copy_out(&source, &partial.path())?;
            File::open(partial.path()).map_err(Error::database)
        });
        backing_up.await.map_err(Error::database)?
    }

    /// Puts `backup` in place of the database at `target`, and gives where that was moved to, if there was one.
    pub async fn restore(
        backup: &Path,
        target: &Path,
        actor: String,
        clock: Arc<dyn Clock>,
        rng: &mut fastrand::Rng,
    ) -> Result<(Restored, Option<PathBuf>)> {
        let scratch = partial_beside(target)?;
        let backup = backup.to_owned();
        let target = target.to_owned();
        let partial = scratch.path();
        let in_use = target.clone();
        let copy = partial.clone();
        let now = clock.now();
        spawn_blocking(move || refuse_if_in_use(&in_use, now).and_then(|()| copy_out(&backup, &copy)))
            .await
            .map_err(Error::database)??;

        let store = Self::open(&Database::Sqlite(partial.clone()), clock.clone(), rng).await?;
        // The nodes that were live at the backup are not using this copy.
        store.write(|tx| tx.execute("DELETE FROM nodes", params![])).await?;
        if let Some(failed) = store.verify().await?.into_iter().find(|check| check.problem.is_some()) {
            return Err(Error::Declined(format!(
                "the backup is damaged: it is not true that {}",
                failed.check
            )));
        }
        let restored = store.mark_restored(actor, rng).await?;
        drop(store);

        let swapping = spawn_blocking(move || {
            // The file moves without its log, so all of that must be in it.
            let busy: bool =
                sqlite::connect(&partial)?
                    .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
            if busy {
                return Err(Error::database("something else is using the restored copy"));
            }
            refuse_if_in_use(&target, clock.now())?;
            // Whoever could read the database that it replaces can read this one, and no one else.
            if_present(
                fs::metadata(&target).and_then(|old| fs::set_permissions(&partial, old.permissions())),
            )?;
            let aside = with_suffix(
                &target,
                &format!(".before-restore-{}", clock.now().strftime("%Y%m%dT%H%M%S%3fZ")),
            );
            for suffix in ["", "-wal", "-shm"] {
                if_present(fs::rename(with_suffix(&target, suffix), with_suffix(&aside, suffix)))?;
            }
            put_in_place(&partial, &target)?;
            Ok((restored, aside.exists().then_some(aside)))
        });
        swapping.await.map_err(Error::database)?
    }
}

fn partial_beside(target: &Path) -> Result<PartialCopy> {
    PartialCopy::beside(target)
        .map_err(|error| Error::Declined(format!("can't write beside {}: {error}", target.display())))
}

fn refuse_if_part_of(database: &Path, file: &Path) -> Result<()> {
    let (Ok(database), Ok(real)) = (database.canonicalize(), file.canonicalize()) else { return Ok(()) };
    if ["", "-wal", "-shm"].iter().any(|suffix| with_suffix(&database, suffix) == real) {
        return Err(Error::Declined(format!(
            "that would overwrite {}, which is being copied",
            file.display()
        )));
    }
    Ok(())
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn if_present(result: std::io::Result<()>) -> Result<()> {
    result.or_else(|error| {
        if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(Error::database(error)) }
    })
}

fn remove_log(path: &Path) -> Result<()> {
    ["-wal", "-shm"].into_iter().try_for_each(|suffix| if_present(fs::remove_file(with_suffix(path, suffix))))
}

/// A database too damaged to say is not in use.
fn refuse_if_in_use(path: &Path, now: jiff::Timestamp) -> Result<()> {
    let connection = path.exists().then(|| sqlite::connect(path).ok()).flatten();
    match connection.map(|connection| refuse_if_live(&Tx::new(&connection, now))) {
        Some(Err(refusal)) if refusal.is_refusal() => Err(refusal),
        _ => Ok(()),
    }
}

fn copy_out(source: &Path, target: &Path) -> Result<()> {
    let open = || {
        let connection = rusqlite::Connection::open_with_flags(source, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        connection.query_row("SELECT version FROM schema_version", [], |_| Ok(()))?;
        Ok(connection)
    };
    let connection = open().map_err(|error: rusqlite::Error| {
        Error::Declined(format!("{} is not a trueshelf database: {error}", source.display()))
    })?;
    let name = target.to_str().ok_or_else(|| Error::Declined("the file's name must be UTF-8".to_owned()))?;
    connection.execute("VACUUM INTO ?1", [name]).map(drop).map_err(|error| {
        Error::Declined(format!("can't copy {} to {name}: {}", source.display(), chain(&Error::from(error))))
    })
}

fn put_in_place(partial: &Path, target: &Path) -> Result<()> {
    let put = || {
        File::open(partial)?.sync_all()?;
        fs::rename(partial, target)?;
        File::open(folder_of(target)?)?.sync_all()
    };
    // A log left by an earlier file of that name would be replayed into this one.
    remove_log(target)?;
    put().map_err(Error::database)
}
