use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::{ArgGroup, Args, Subcommand};
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{Action, BinCode, FileKind, Import, State, WaitReason, WarehouseId};
use trueshelf_store::{AssignmentFilter, Order};

use super::files::{Exporting, Importing, Reading, fill};
use crate::commands::{Context, Paging, one_of};
use crate::exit::{Exit, Usage};
use crate::output::{history, register, with_next};

#[derive(Subcommand)]
pub(crate) enum Assignments {
    /// Record what is in the bins today: warehouse,sku,bin[,role]
    Import {
        #[command(flatten)]
        importing: Importing,
        /// The warehouse of rows that name none
        #[arg(long)]
        warehouse: Option<WarehouseId>,
        /// Record goods in a blocked bin, or one of another class. No bin is overbooked even so
        #[arg(long)]
        force: bool,
    },
    /// Write the assignments in walk order, as a file that imports again
    Export {
        #[command(flatten)]
        exporting: Exporting,
        /// Only this warehouse's
        #[arg(long)]
        warehouse: Option<WarehouseId>,
        /// Only in this state
        #[arg(long, value_parser = one_of::<State>())]
        state: Option<State>,
    },
    /// List assignments in walk order; those that wait, oldest first
    List(List),
    /// Say that a SKU's goods have moved, or give a waiting SKU its bin
    Move {
        #[command(flatten)]
        which: Which,
        /// Where they are now
        #[arg(long, value_name = "BIN", allow_hyphen_values = true)]
        to: BinCode,
        /// The extra bin that they left; by default, its home
        #[arg(long, value_name = "BIN", allow_hyphen_values = true)]
        from: Option<BinCode>,
    },
    /// Say that two SKUs have exchanged homes
    Swap {
        #[command(flatten)]
        which: Which,
        /// The other SKU
        #[arg(long, value_name = "SKU", allow_hyphen_values = true)]
        with: Sku,
    },
    /// Give a SKU an extra bin, for overstock
    AddBin {
        #[command(flatten)]
        which: Which,
        /// The bin
        #[arg(long, allow_hyphen_values = true)]
        bin: BinCode,
    },
    /// Confirm that a draining SKU's bins are empty, or that an extra bin is
    Release(Release),
    /// What happened to a SKU, and who did it
    History {
        /// Which
        #[arg(long, allow_hyphen_values = true)]
        sku: Sku,
        /// Leave out the other warehouses
        #[arg(long)]
        warehouse: Option<WarehouseId>,
        #[command(flatten)]
        paging: Paging,
    },
}

#[derive(Args)]
pub(crate) struct Which {
    /// Where
    #[arg(long)]
    warehouse: WarehouseId,
    /// Which SKU
    #[arg(long, allow_hyphen_values = true)]
    sku: Sku,
}

#[derive(Args)]
pub(crate) struct List {
    /// Only in this warehouse
    #[arg(long)]
    warehouse: Option<WarehouseId>,
    /// Only of this SKU
    #[arg(long, allow_hyphen_values = true)]
    sku: Option<Sku>,
    /// Only in this state
    #[arg(long, value_parser = one_of::<State>())]
    state: Option<State>,
    /// Only those that wait for this reason
    #[arg(long, value_parser = one_of::<WaitReason>())]
    reason: Option<WaitReason>,
    /// The order within each warehouse
    #[arg(long, default_value = "walk", value_parser = one_of::<Order>())]
    order: Order,
    #[command(flatten)]
    paging: Paging,
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").args(["sku", "bin", "file"]).required(true).multiple(true))]
#[command(group = ArgGroup::new("how").args(["dry_run", "map", "sheet", "encoding"]).multiple(true).conflicts_with_all(["sku", "bin"]))]
pub(crate) struct Release {
    /// Where
    #[arg(long)]
    warehouse: Option<WarehouseId>,
    /// Which SKU
    #[arg(long, allow_hyphen_values = true)]
    sku: Option<Sku>,
    /// Only this bin; with no --sku, whatever drains in it
    #[arg(long, allow_hyphen_values = true)]
    bin: Option<BinCode>,
    /// Also take out a SKU that is still wanted. It then waits for a bin, last in line
    #[arg(long)]
    force: bool,
    /// Many at once, from a file: warehouse,sku[,bin]
    #[arg(long, conflicts_with_all = ["sku", "bin", "force"])]
    file: Option<PathBuf>,
    #[command(flatten, next_help_heading = "With --file")]
    reading: Reading,
}

impl Assignments {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        let action = match self {
            Self::Import { importing, warehouse, force } => {
                return importing
                    .run(Import::Assignments { force }, fill("warehouse", warehouse), &context)
                    .await;
            }
            Self::Export { exporting, warehouse, state } => {
                return exporting.part(FileKind::Assignments, warehouse, state, &context).await;
            }
            Self::List(list) => return list.run(context).await,
            Self::History { sku, warehouse, paging } => {
                let page = context.engine.store().history(sku, warehouse, paging.into()).await?;
                context
                    .output
                    .print(&page, || with_next(history::list(&page.items), page.next.as_deref()))?;
                return Ok(Exit::Done);
            }
            Self::Move { which: Which { warehouse, sku }, to, from } => {
                Action::Move { warehouse, sku, to, from }
            }
            Self::Swap { which: Which { warehouse, sku }, with } => Action::Swap { warehouse, sku, with },
            Self::AddBin { which: Which { warehouse, sku }, bin } => Action::AddBin { warehouse, sku, bin },
            Self::Release(Release { file: Some(file), warehouse, reading, .. }) => {
                return reading.import(&file, Import::Releases, fill("warehouse", warehouse), &context).await;
            }
            Self::Release(Release { warehouse: Some(warehouse), sku, bin, force, .. }) => {
                Action::Release { warehouse, sku, bin, force }
            }
            Self::Release(_) => bail!(Usage("say where, with --warehouse".to_owned())),
        };
        super::act(&context, action, None).await
    }
}

impl List {
    async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let Self { warehouse, sku, state, reason, order, paging } = self;
        let filter = AssignmentFilter {
            warehouses: Vec::from_iter(warehouse),
            sku,
            states: Vec::from_iter(state),
            reasons: Vec::from_iter(reason),
            order: Some(order),
        };
        let found = engine.store().assignments(filter, paging.into()).await?;
        let text = || register::assignments(&found.page.items, engine.store().now());
        output.print(&found, || with_next(text(), found.page.next.as_deref()))?;
        Ok(Exit::Done)
    }
}
