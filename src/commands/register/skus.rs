//! What is known of SKUs apart from where they are, and finding one.

use anyhow::{Result, anyhow};
use clap::{ArgGroup, Args, Subcommand};
use trueshelf_core::warehouse::{
    Action, BinCode, Country, FileKind, Import, LookupRequest, WarehouseId, files,
};
use trueshelf_core::{Sku, parse_time};
use trueshelf_store::ProductFilter;

use super::files::{Exporting, Importing, fill};
use super::warehouses::ClassOrNone;
use crate::commands::{Context, Paging};
use crate::exit::{Exit, Usage};
use crate::output::{register, with_next};

#[derive(Subcommand)]
pub(crate) enum Products {
    /// Seed or repair the catalogue: country,sku,active,warehouses[,published,barcode]
    Import {
        #[command(flatten)]
        importing: Importing,
        /// When the file was true, such as 2026-09-16T10:00:00Z, or `now`. No later event is undone
        #[arg(long, value_name = "TIME")]
        as_of: String,
        /// The file has every product of its countries: make the others inactive
        #[arg(long)]
        complete: bool,
        /// The country of rows that name none
        #[arg(long)]
        country: Option<Country>,
    },
    /// Write the products as a file that imports again
    Export(Exporting),
    /// List what the catalogue last said
    List {
        /// Only with this SKU
        #[arg(long, allow_hyphen_values = true)]
        sku: Option<Sku>,
        /// Only in this country
        #[arg(long)]
        country: Option<Country>,
        #[command(flatten)]
        paging: Paging,
    },
}

impl Products {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        let store = context.engine.store();
        match self {
            Self::Import { importing, as_of, complete, country } => {
                let as_of = parse_time(&as_of, store.now())
                    .map_err(|error| anyhow!(Usage(format!("--as-of: {error}"))))?;
                importing.run(Import::Products { as_of, complete }, fill("country", country), &context).await
            }
            Self::Export(exporting) => exporting.all(FileKind::Products, &context).await,
            Self::List { sku, country, paging } => {
                let page = store.products(ProductFilter { sku, country }, paging.into()).await?;
                context.output.print(&page, || {
                    with_next(register::products(&page.items, store.now()), page.next.as_deref())
                })?;
                Ok(Exit::Done)
            }
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum Classes {
    /// Say how SKUs must be stored: sku,class
    Import(Importing),
    /// Write the classes as a file that imports again
    Export(Exporting),
    /// Say how one SKU must be stored. It stays where it is, or gets the bin that it waits for
    Set {
        /// Which
        #[arg(long, allow_hyphen_values = true)]
        sku: Sku,
        /// Such as `frozen`; `unknown` forgets it
        #[arg(long, value_parser = files::class)]
        class: ClassOrNone,
    },
}

impl Classes {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::Import(importing) => importing.run(Import::Classes, None, &context).await,
            Self::Export(exporting) => exporting.all(FileKind::Classes, &context).await,
            Self::Set { sku, class } => {
                let done = class
                    .as_ref()
                    .map_or(format!("{sku} has no class."), |class| format!("{sku} is {class}."));
                super::act(&context, Action::SetClass { sku, class }, Some(done)).await
            }
        }
    }
}

#[derive(Subcommand)]
pub(crate) enum Aliases {
    /// Say which SKU each of Amazon's stands for: alias,sku
    Import(Importing),
    /// Write the aliases as a file that imports again
    Export(Exporting),
}

impl Aliases {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        match self {
            Self::Import(importing) => importing.run(Import::Aliases, None, &context).await,
            Self::Export(exporting) => exporting.all(FileKind::Aliases, &context).await,
        }
    }
}

#[derive(Args)]
#[command(group = ArgGroup::new("what").required(true))]
pub(crate) struct LookUp {
    /// A SKU, an alias, a barcode or a bin
    #[arg(group = "what")]
    text: Option<String>,
    /// Only as a SKU or an alias
    #[arg(long, group = "what", allow_hyphen_values = true)]
    sku: Option<Sku>,
    /// Only as a barcode, present or former
    #[arg(long, group = "what")]
    barcode: Option<String>,
    /// Only as a bin
    #[arg(long, group = "what", allow_hyphen_values = true)]
    bin: Option<BinCode>,
    /// Leave out the other warehouses
    #[arg(long)]
    warehouse: Option<WarehouseId>,
}

impl LookUp {
    pub(crate) async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let Self { text, sku, barcode, bin, warehouse } = self;
        let sought = text.map_or(LookupRequest { sku, barcode, bin, warehouse: None }, |text| {
            LookupRequest::anything(&text)
        });
        let found = engine.store().look_up(LookupRequest { warehouse, ..sought }).await?;
        output.print(&found, || register::found(&found, engine.store().now()))?;
        Ok(if found.skus.is_empty() && found.bins.is_empty() { Exit::PartlyFailed } else { Exit::Done })
    }
}
