//! `migrate` and `copy`, which work on the database as a whole.

use std::path::Path;

use anyhow::{Result, anyhow};
use clap::Args;
use trueshelf_core::database::{Copied, Migrated};
use trueshelf_store::{Database, Store};

use crate::config::Config;
use crate::exit::{Exit, Usage};
use crate::output::{self, Output, table};
use crate::service::clock;

pub(super) async fn migrate(config: &Config, output: Output) -> Result<Exit> {
    let store = Store::connect(&config.database()?, clock()).await?;
    let migrated = store.migrate(&mut fastrand::Rng::new()).await?;
    output.print(&migrated, || match migrated {
        Migrated { from, to } if from == to => format!("The schema is up to date, at version {to}."),
        Migrated { from: 0, to } => format!("The schema was created, at version {to}."),
        Migrated { from, to } => format!("The schema was migrated from version {from} to {to}."),
    })?;
    Ok(Exit::Done)
}

#[derive(Args)]
pub(super) struct Copy {
    /// The postgres:// URL of an empty database; its password can be in PGPASSWORD
    #[arg(long, value_name = "DATABASE")]
    to: String,
}

impl Copy {
    pub(super) async fn run(self, config: &Config, output: Output) -> Result<Exit> {
        let usage = |problem: &str| anyhow!(Usage(problem.to_owned()));
        let source = config.database()?;
        let target =
            Database::parse(&self.to, Path::new("")).map_err(|problem| usage(&format!("--to: {problem}")))?;
        if !matches!((&source, &target), (Database::Sqlite(_), Database::Postgres(_))) {
            return Err(usage("a copy goes from the configuration's SQLite file to a postgres:// URL"));
        }

        let bar = output::progress(None, "{bar:30} {percent}% copied and checked  {eta} left");
        let shown = bar.clone();
        let progress = move |done, total| {
            shown.set_length(total);
            shown.set_position(done);
        };
        let copied = Store::copy(&source, &target, clock(), &mut fastrand::Rng::new(), progress).await;
        bar.finish_and_clear();
        let copied = copied?;
        output.print(&copied, || summary(&copied))?;
        Ok(Exit::Done)
    }
}

fn summary(Copied { target, tables }: &Copied) -> String {
    let rows = tables.iter().map(|(name, rows)| [name.clone(), rows.to_string()]);
    format!(
        "{}\n\nAll of it is in {target}, and read back the same.\n\
         Point `database` there: trueshelf will no longer use the SQLite file.",
        table(["TABLE", "ROWS"], rows, "")
    )
}
