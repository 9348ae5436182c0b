//! The commands that work on the database as a whole.

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use serde_json::json;
use trueshelf_app::Caller;
use trueshelf_app::database::{Database, Maintenance, Restored, Verdict};
use trueshelf_core::database::{Copied, Migrated, Verified};

use super::input;
use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::output::{self, Output, counted, or_blank, table};
use crate::service::clock;

#[derive(Subcommand)]
pub(super) enum WholeDatabase {
    /// Copy the SQLite database to a file, while it is in use
    Backup {
        /// Where to write it
        file: PathBuf,
        /// Replace the file if it exists
        #[arg(long)]
        force: bool,
    },
    /// Go back to a backup: every listing is read again, and warehouses turn manual
    Restore(Restore),
    /// Check the database's integrity and invariants
    Verify,
    /// Bring the database's schema up to date, as other commands do by themselves
    Migrate,
    /// Move everything from SQLite to PostgreSQL
    Copy {
        /// The postgres:// URL of an empty database; its password can be in PGPASSWORD
        #[arg(long, value_name = "DATABASE")]
        to: String,
    },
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

impl WholeDatabase {
    pub(super) async fn run(self, config: &Config, caller: &Caller, output: Output) -> Result<Exit> {
        let maintenance = Maintenance::new(caller, config.database()?, clock())?;
        match self {
            Self::Backup { file, force } => {
                input::refuse_if_ours(&file, config)?;
                if file.exists() && !force {
                    bail!(Usage(format!("{} exists: name another, or add --force", file.display())));
                }
                let bytes = maintenance.back_up(&file).await?;
                let file = file.display().to_string();
                output.print(&json!({"file": file, "bytes": bytes}), || {
                    format!("Backed up to {file}: {}.", HumanBytes(bytes))
                })?;
            }
            Self::Restore(Restore { file, .. }) => {
                if let (Some(file), Database::Sqlite(_)) = (&file, config.database()?) {
                    input::size(file)?;
                }
                let restored = maintenance.restore(file).await?;
                output.print(&restored, || restored_in_words(&restored))?;
            }
            Self::Verify => {
                let verdict = maintenance.verify().await?;
                output.print(&verdict, || verdict_in_words(&verdict))?;
                return Ok(if verdict.ok { Exit::Done } else { Exit::PartlyFailed });
            }
            Self::Migrate => {
                let migrated = maintenance.migrate().await?;
                output.print(&migrated, || match migrated {
                    Migrated { from, to } if from == to => {
                        format!("The schema is up to date, at version {to}.")
                    }
                    Migrated { from: 0, to } => format!("The schema was created, at version {to}."),
                    Migrated { from, to } => format!("The schema was migrated from version {from} to {to}."),
                })?;
            }
            Self::Copy { to } => {
                let bar = output::progress(None, "{bar:30} {percent}% copied and checked  {eta} left");
                let shown = bar.clone();
                let progress = move |done, total| {
                    shown.set_length(total);
                    shown.set_position(done);
                };
                let copied = maintenance.copy(&to, progress).await;
                bar.finish_and_clear();
                let copied = copied?;
                output.print(&copied, || copied_in_words(&copied))?;
            }
        }
        Ok(Exit::Done)
    }
}

fn restored_in_words(Restored { listings, warehouses, previous_database }: &Restored) -> String {
    let mut lines = vec![format!(
        "Restored. {} will be read again, and each reader of the feed will be told to start over.",
        counted(*listings, "listing")
    )];
    lines.extend((*warehouses > 0).then(|| {
        "Every warehouse is in manual mode. Import the catalogue and what is in the bins today, then turn each on \
         with `trueshelf warehouses set W --auto`."
            .to_owned()
    }));
    lines.extend(
        previous_database.as_ref().map(|path| format!("The database that it replaced is now {path}.")),
    );
    lines.join("\n")
}

fn verdict_in_words(Verdict { ok, checks }: &Verdict) -> String {
    let row = |Verified { check, problem }: &Verified| {
        [
            if problem.is_some() { "FAILED" } else { "ok" }.to_owned(),
            (*check).to_owned(),
            or_blank(problem.as_ref()),
        ]
    };
    let verdict = if *ok { "The database is sound." } else { "The database is DAMAGED: restore a backup." };
    format!("{}\n\n{verdict}", table(["", "CHECK", ""], checks.iter().map(row), ""))
}

fn copied_in_words(Copied { target, tables }: &Copied) -> String {
    let rows = tables.iter().map(|(name, rows)| [name.clone(), rows.to_string()]);
    format!(
        "{}\n\nAll of it is in {target}, and read back the same.\n\
         Point `database` there: trueshelf will no longer use the SQLite file.",
        table(["TABLE", "ROWS"], rows, "")
    )
}
