use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, Subcommand};
use trueshelf_app::warehouse::{
    AddBin, ExportAssignments, ImportAssignments, ImportReleases, ListAssignments, ListHistory, MoveSku,
    Release, SwapSkus, UndoRelease,
};
use trueshelf_core::Sku;
use trueshelf_core::warehouse::BinCode;

use super::action::act;
use super::files::{Exporting, Importing};
use crate::commands::context::Context;
use crate::exit::{Exit, Usage};
use crate::output::{history, register, with_next};

#[derive(Subcommand)]
pub(crate) enum Assignments {
    Import(Importing<ImportAssignments>),
    Export(Exporting<ExportAssignments>),
    List(ListAssignments),
    Move(MoveSku),
    Swap(SwapSkus),
    AddBin(AddBin),
    /// Confirm that a draining SKU's bins are empty, or that an extra bin is
    Release(Releasing),
    UndoRelease(UndoRelease),
    History(ListHistory),
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").args(["sku", "bin", "file"]).required(true).multiple(true))]
#[command(group = ArgGroup::new("how").args(["dry_run", "previewed", "country", "map", "sheet", "encoding"]).multiple(true).conflicts_with_all(["sku", "bin"]))]
#[command(mut_arg("warehouse", |flag| flag.help("The warehouse's name; with --file, for rows that name none")))]
pub(crate) struct Releasing {
    /// The SKU, exactly
    #[arg(long, allow_hyphen_values = true)]
    sku: Option<Sku>,
    /// Only this bin; with no --sku, whatever drains in it
    #[arg(long, allow_hyphen_values = true)]
    bin: Option<BinCode>,
    /// Also take out a SKU that is still wanted. It then waits for a bin, last in line
    #[arg(long)]
    force: bool,
    /// The assignment's version as you saw it or, with no --sku, the bin's. If it has changed since, nothing is done
    #[arg(long)]
    version: Option<u64>,
    /// Many at once, from a file: warehouse,sku[,bin]
    #[arg(long, conflicts_with_all = ["sku", "bin", "force", "version"])]
    file: Option<PathBuf>,
    #[command(flatten)]
    import: ImportReleases,
}

impl Assignments {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::Import(importing) => importing.run(&context).await,
            Self::Export(exporting) => exporting.run(&context).await,
            Self::List(request) => {
                let now = context.app.now();
                context
                    .show(request, |page| {
                        with_next(register::assignments(&page.items, now), page.next.as_deref())
                    })
                    .await
            }
            Self::Move(request) => act(&context, None, request).await,
            Self::Swap(request) => act(&context, None, request).await,
            Self::AddBin(request) => act(&context, None, request).await,
            Self::Release(Releasing { file: Some(file), import, .. }) => {
                Importing { file, request: import }.run(&context).await
            }
            Self::Release(Releasing { sku, bin, force, version, import, .. }) => {
                let Some(warehouse) = import.options.warehouse else {
                    bail!(Usage("say where, with --warehouse".to_owned()))
                };
                act(&context, None, Release { warehouse, sku, bin, force, version }).await
            }
            Self::UndoRelease(request) => act(&context, None, request).await,
            Self::History(request) => context.list(request, history::of_sku).await,
        }
    }
}
