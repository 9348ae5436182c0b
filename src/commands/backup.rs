//! `backup`, `restore` and `verify`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use indicatif::HumanBytes;
use serde_json::json;
use trueshelf_core::database::{Restored, Verified};
use trueshelf_store::{Database, Error, Store};

use super::input;
use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::output::{Output, counted, or_blank, table};
use crate::service::clock;

#[derive(Args)]
pub(super) struct Backup {
    /// Where to write it
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

impl Backup {
    pub(super) async fn run(self, config: &Config, output: Output) -> Result<Exit> {
        let Database::Sqlite(database) = config.database()? else {
            bail!(Usage(
                "PostgreSQL has its own tools: back up with `pg_dump --format=custom`, and after `pg_restore` run \
                 `trueshelf restore --mark`"
                    .to_owned()
            ));
        };
        require_file(&database)?;
        input::refuse_if_database(&self.file, config)?;
        if self.file.exists() && !self.force {
            bail!(Usage(format!("{} exists: name another, or add --force", self.file.display())));
        }
        let bytes = Store::backup(&database, &self.file).await?;
        let file = self.file.display().to_string();
        output.print(&json!({"file": file, "bytes": bytes}), || {
            format!("Backed up to {file}: {}.", HumanBytes(bytes))
        })?;
        Ok(Exit::Done)
    }
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub(super) struct Restore {
    /// A file that `backup` wrote
    file: Option<PathBuf>,
    /// The database was restored by other tools, such as pg_restore: only make it safe to use
    #[arg(long)]
    mark: bool,
}

impl Restore {
    pub(super) async fn run(self, config: &Config, actor: String, output: Output) -> Result<Exit> {
        let mut rng = fastrand::Rng::new();
        let (restored, aside) = match (self.file, config.database()?) {
            (Some(backup), Database::Sqlite(path)) => {
                input::size(&backup)?;
                Store::restore(&backup, &path, actor, clock(), &mut rng).await?
            }
            (Some(_), Database::Postgres(_)) => {
                bail!(Usage(
                    "restore PostgreSQL with its own tools, then run `trueshelf restore --mark`".to_owned()
                ))
            }
            (None, _) => (existing(config).await?.mark_restored(actor, &mut rng).await?, None),
        };
        let Restored { listings, warehouses, .. } = restored;
        let aside = aside.map(|path| path.display().to_string());
        output.print(&json!({"listings": listings, "warehouses": warehouses, "previous_database": aside}), || {
            let mut lines = vec![format!(
                "Restored. {} will be read again, and each reader of the feed will be told to start over.",
                counted(listings, "listing")
            )];
            lines.extend((warehouses > 0).then(|| {
                "Every warehouse is in manual mode. Import the catalogue and what is in the bins today, then turn each \
                 on with `trueshelf warehouses set W --auto`."
                    .to_owned()
            }));
            lines.extend(aside.as_ref().map(|path| format!("The database that it replaced is now {path}.")));
            lines.join("\n")
        })?;
        Ok(Exit::Done)
    }
}

/// Other commands create the database. These would then call an empty one restored, or sound.
async fn existing(config: &Config) -> Result<Store> {
    let database = config.database()?;
    if let Database::Sqlite(path) = &database {
        require_file(path)?;
    }
    let store = Store::connect(&database, clock()).await?;
    if let Err(Error::NotMigrated { found: 0, .. }) = store.check_schema().await {
        bail!("the database has none of trueshelf's tables: check `database`");
    }
    store.migrate_unless_in_use(&mut fastrand::Rng::new()).await?;
    Ok(store)
}

fn require_file(database: &Path) -> Result<()> {
    ensure!(database.exists(), "there is no database at {}", database.display());
    Ok(())
}

pub(super) async fn verify(config: &Config, output: Output) -> Result<Exit> {
    let checks = existing(config).await?.verify().await?;
    let ok = checks.iter().all(|check| check.problem.is_none());
    let row = |Verified { check, problem }: &Verified| {
        [
            if problem.is_some() { "FAILED" } else { "ok" }.to_owned(),
            (*check).to_owned(),
            or_blank(problem.as_ref()),
        ]
    };
    output.print(&json!({"ok": ok, "checks": checks}), || {
        let verdict =
            if ok { "The database is sound." } else { "The database is DAMAGED: restore a backup." };
        format!("{}\n\n{verdict}", table(["", "CHECK", ""], checks.iter().map(row), ""))
    })?;
    Ok(if ok { Exit::Done } else { Exit::PartlyFailed })
}
