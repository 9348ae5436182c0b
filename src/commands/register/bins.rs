use anyhow::Result;
use clap::{Args, Subcommand};
use trueshelf_core::warehouse::files::remark;
use trueshelf_core::warehouse::{Action, BinCode, Blocked, FileKind, Import, StorageClass, WarehouseId};
use trueshelf_store::BinFilter;

use super::files::{Exporting, Importing, fill};
use crate::commands::{Context, Paging, one_of};
use crate::exit::Exit;
use crate::output::{register, with_next};

#[derive(Subcommand)]
pub(crate) enum Bins {
    /// Add or update bins: warehouse,bin[,zone,class,sequence,max_skus,auto,blocked,country,event_id]
    Import {
        #[command(flatten)]
        importing: Importing,
        /// Have the file's warehouses hand out bins. Only for bins that really are empty
        #[arg(long)]
        auto: bool,
        /// The warehouse of rows that name none
        #[arg(long)]
        warehouse: Option<WarehouseId>,
    },
    /// Write the bins as a file that imports again
    Export {
        #[command(flatten)]
        exporting: Exporting,
        /// Only this warehouse's
        #[arg(long)]
        warehouse: Option<WarehouseId>,
    },
    /// List bins in walk order, with what is in them
    List(List),
    /// Close a bin to new SKUs; its occupants stay, and can be moved out
    Block {
        #[command(flatten)]
        which: Which,
        /// `in` still allows picking; `out` still lets a person put goods in
        #[arg(long, default_value = "both", value_parser = one_of::<Blocked>())]
        direction: Blocked,
        /// Why, for whoever comes across it
        #[arg(long, value_parser = remark)]
        reason: Option<String>,
    },
    /// Open a blocked bin again
    Unblock(Which),
    /// Take an empty bin out of use
    Retire(Which),
    /// Put a retired bin back in use
    Reinstate(Which),
}

#[derive(Args)]
pub(crate) struct Which {
    /// Where
    #[arg(long)]
    warehouse: WarehouseId,
    /// Which bin
    #[arg(long, allow_hyphen_values = true)]
    bin: BinCode,
}

#[derive(Args)]
pub(crate) struct List {
    /// Only in this warehouse
    #[arg(long)]
    warehouse: Option<WarehouseId>,
    /// Only with this label
    #[arg(long, allow_hyphen_values = true)]
    bin: Option<BinCode>,
    /// Only in this zone
    #[arg(long)]
    zone: Option<String>,
    /// Only of this class
    #[arg(long)]
    class: Option<StorageClass>,
    /// Only those that could be handed out now
    #[arg(long)]
    open: bool,
    /// Only the blocked
    #[arg(long)]
    blocked: bool,
    #[command(flatten)]
    paging: Paging,
}

impl Bins {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        let (done, action) = match self {
            Self::Import { importing, auto, warehouse } => {
                return importing.run(Import::Bins { auto }, fill("warehouse", warehouse), &context).await;
            }
            Self::Export { exporting, warehouse } => {
                return exporting.part(FileKind::Bins, warehouse, None, &context).await;
            }
            Self::List(list) => return list.run(context).await,
            Self::Block { which: Which { warehouse, bin }, direction, reason } => {
                (format!("{bin} is blocked."), Action::Block { warehouse, bin, direction, reason })
            }
            Self::Unblock(Which { warehouse, bin }) => {
                (format!("{bin} is not blocked."), Action::Unblock { warehouse, bin })
            }
            Self::Retire(Which { warehouse, bin }) => {
                (format!("{bin} is retired."), Action::Retire { warehouse, bin })
            }
            Self::Reinstate(Which { warehouse, bin }) => {
                (format!("{bin} is in use."), Action::Reinstate { warehouse, bin })
            }
        };
        super::act(&context, action, Some(done)).await
    }
}

impl List {
    async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let Self { warehouse, bin, zone, class, open, blocked, paging } = self;
        let filter = BinFilter {
            warehouses: Vec::from_iter(warehouse),
            bin,
            zone,
            class,
            open: open.then_some(true),
            blocked: blocked.then_some(true),
        };
        let page = engine.store().bins(filter, paging.into()).await?;
        output.print(&page, || with_next(register::bins(&page.items), page.next.as_deref()))?;
        Ok(Exit::Done)
    }
}
