//! Work on the database as a whole.
//!
//! Most of it is done with no [`App`](crate::App), on a database that is behind this program, damaged or about to
//! be replaced. [`Maintenance`] does that part.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use trueshelf_core::database::{Copied, Migrated, Verified};
use trueshelf_core::open_questions::Stored;
use trueshelf_core::{AccountStatus, Clock, Scope, SellerId, Storefront};
pub use trueshelf_store::Database;
use trueshelf_store::Store;

use crate::{Access, Call, Caller, Concerns, Error, Operation, Result};

const BACKUP_OF_POSTGRES: &str = "PostgreSQL has its own tools: back up with `pg_dump --format=custom`, and after \
    `pg_restore` run `trueshelf restore --mark`";

/// Check the database's integrity and invariants.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Verify;

/// What the checks found.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Verdict {
    /// Whether every check passed.
    pub ok: bool,
    pub checks: Vec<Verified>,
}

impl Operation for Verify {
    type Output = Verdict;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<Verdict> {
        verify(call.store()).await
    }
}

async fn verify(store: &Store) -> Result<Verdict> {
    let checks = store.verify().await?;
    Ok(Verdict { ok: checks.iter().all(|check| check.problem.is_none()), checks })
}

/// Download a backup of the SQLite database.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct DownloadBackup;

/// A whole copy with no name, so that a slow reader holds nothing of the database and leaves nothing behind.
pub struct BackupFile {
    pub file: File,
    pub bytes: u64,
}

impl Operation for DownloadBackup {
    type Output = BackupFile;
    const ACCESS: Access = Access::Administer;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<BackupFile> {
        let file =
            Store::backup_unnamed(call.store().file().ok_or(Error::Unsupported(BACKUP_OF_POSTGRES))?).await?;
        let bytes = file.metadata().map_err(|error| Error::Failed(error.into()))?.len();
        tracing::info!(actor = call.actor(), bytes, "backup made");
        Ok(BackupFile { file, bytes })
    }
}

#[derive(Debug, Serialize)]
pub struct Restored {
    /// Each will be read again.
    pub listings: u64,
    /// Each is now in manual mode.
    pub warehouses: u64,
    /// Where the database that was replaced is now.
    pub previous_database: Option<String>,
}

/// An administrator, at a database that hasn't been opened.
pub struct Maintenance {
    database: Database,
    clock: Arc<dyn Clock>,
    actor: String,
}

impl Maintenance {
    pub fn new(caller: &Caller, database: Database, clock: Arc<dyn Clock>) -> Result<Self> {
        caller.require(Access::Administer)?;
        caller.require_scope_for(Concerns::Installation)?;
        Ok(Self { database, clock, actor: caller.name.clone() })
    }

    pub async fn migrate(self) -> Result<Migrated> {
        Ok(Store::connect(&self.database, self.clock).await?.migrate(&mut fastrand::Rng::new()).await?)
    }

    /// Checks that the database takes writes, unless it must be migrated first. Gives the migration that is to come.
    pub async fn check(self) -> Result<Option<Migrated>> {
        let store = Store::connect(&self.database, self.clock).await?;
        match store.check_schema().await {
            Ok(()) => Ok(store.trial_write().await.map(|()| None)?),
            Err(trueshelf_store::Error::NotMigrated { found, needed }) => {
                Ok(Some(Migrated { from: found, to: needed }))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// Whether any token was made by command, route or console. It neither creates nor migrates a database.
    pub async fn has_stored_tokens(self) -> Result<bool> {
        if let Database::Sqlite(path) = &self.database {
            require_file(path)?;
        }
        Ok(Store::connect(&self.database, self.clock).await?.has_tokens().await?)
    }

    /// Samples what the sellers of `scope` have seen of Amazon. It gives nothing of a database that is absent or behind,
    /// and neither creates nor migrates one.
    pub async fn open_questions(self, scope: Scope, storefronts: Vec<Storefront>) -> Result<Option<Stored>> {
        let Some(store) = self.if_up_to_date().await? else { return Ok(None) };
        Ok(Some(store.open_questions(scope, storefronts).await?))
    }

    /// Each seller's standing with Amazon, on the same terms.
    pub async fn accounts(self) -> Result<BTreeMap<SellerId, Vec<AccountStatus>>> {
        let Some(store) = self.if_up_to_date().await? else { return Ok(BTreeMap::new()) };
        Ok(store.accounts().await?)
    }

    async fn if_up_to_date(self) -> Result<Option<Store>> {
        if matches!(&self.database, Database::Sqlite(path) if !path.exists()) {
            return Ok(None);
        }
        let store = Store::connect(&self.database, self.clock).await?;
        match store.check_schema().await {
            Ok(()) => Ok(Some(store)),
            Err(trueshelf_store::Error::NotMigrated { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    pub async fn verify(self) -> Result<Verdict> {
        verify(&self.open_existing().await?).await
    }

    /// Gives the backup's size.
    pub async fn back_up(self, file: &Path) -> Result<u64> {
        let Database::Sqlite(database) = &self.database else {
            return Err(Error::Unsupported(BACKUP_OF_POSTGRES));
        };
        require_file(database)?;
        Ok(Store::backup(database, file).await?)
    }

    /// With no `backup`, other tools have restored the database, and this only makes it safe to use.
    pub async fn restore(self, backup: Option<PathBuf>) -> Result<Restored> {
        let mut rng = fastrand::Rng::new();
        let (restored, previous) = match (backup, &self.database) {
            (Some(backup), Database::Sqlite(path)) => {
                Store::restore(&backup, path, self.actor, self.clock, &mut rng).await?
            }
            (Some(_), Database::Postgres(_)) => {
                return Err(Error::Unsupported(
                    "restore PostgreSQL with its own tools, then run `trueshelf restore --mark`",
                ));
            }
            (None, _) => (self.open_existing().await?.mark_restored(self.actor, &mut rng).await?, None),
        };
        let previous_database = previous.map(|path| path.display().to_string());
        Ok(Restored { listings: restored.listings, warehouses: restored.warehouses, previous_database })
    }

    /// `progress` is told how many rows are done, and of how many.
    pub async fn copy(self, to: &str, progress: impl FnMut(u64, u64) + Send + 'static) -> Result<Copied> {
        let target = Database::parse(to, Path::new(""))
            .map_err(|problem| Error::Invalid(format!("--to: {problem}")))?;
        if !matches!((&self.database, &target), (Database::Sqlite(_), Database::Postgres(_))) {
            return Err(Error::Unsupported(
                "a copy goes from the configuration's SQLite file to a postgres:// URL",
            ));
        }
        Ok(Store::copy(&self.database, &target, self.clock, &mut fastrand::Rng::new(), progress).await?)
    }

    /// Opening creates a database that is absent, which would then be called restored, or sound.
    async fn open_existing(&self) -> Result<Store> {
        if let Database::Sqlite(path) = &self.database {
            require_file(path)?;
        }
        let store = Store::connect(&self.database, self.clock.clone()).await?;
        if let Err(trueshelf_store::Error::NotMigrated { found: 0, .. }) = store.check_schema().await {
            return Err(Error::NotFound(
                "the database has none of trueshelf's tables: check `database`".to_owned(),
            ));
        }
        store.migrate_unless_in_use(&mut fastrand::Rng::new()).await?;
        Ok(store)
    }
}

fn require_file(database: &Path) -> Result<()> {
    match database.exists() {
        true => Ok(()),
        false => Err(Error::NotFound(format!("there is no database at {}", database.display()))),
    }
}
