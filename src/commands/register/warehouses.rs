use std::collections::BTreeSet;

use anyhow::Result;
use clap::{ArgGroup, Args, Subcommand};
use trueshelf_core::warehouse::{Action, Country, Mode, StorageClass, WarehouseId, WarehouseSettings, files};

use crate::commands::{Context, Paging};
use crate::exit::Exit;
use crate::output::{register, with_next};

#[derive(Subcommand)]
pub(crate) enum Warehouses {
    /// List warehouses, with their bins and what waits or drains in each
    List(Paging),
    /// Change a warehouse's settings; `bins import` makes new ones
    Set(Set),
    /// List what is odd: goods in a blocked bin or the wrong class, bad or shared barcodes, unknown SKUs
    Check {
        /// Only this warehouse
        warehouse: Option<WarehouseId>,
        #[command(flatten)]
        paging: Paging,
    },
}

/// Behind a name, clap takes each of these for one value.
type Countries = BTreeSet<Country>;
pub(super) type ClassOrNone = Option<StorageClass>;

#[derive(Args)]
#[command(group = ArgGroup::new("setting").required(true).multiple(true))]
pub(crate) struct Set {
    /// Which
    warehouse: WarehouseId,
    /// Hand out free bins to whatever is wanted, starting with what waits
    #[arg(long, group = "setting", conflicts_with = "manual")]
    auto: bool,
    /// Leave the choice of bins to people
    #[arg(long, group = "setting")]
    manual: bool,
    /// The class to assume for a SKU that has none; `unknown` assumes none
    #[arg(long, group = "setting", value_name = "CLASS", value_parser = files::class)]
    default_class: Option<ClassOrNone>,
    /// The id by which events name it
    #[arg(long, group = "setting", value_name = "ID")]
    event_id: Option<WarehouseId>,
    /// The countries whose events mean it by that id, such as ES,FR; `*` is all
    #[arg(long, alias = "country", group = "setting", value_parser = countries)]
    countries: Option<Countries>,
}

/// An empty argument is more likely an unset variable than a wish to serve every country.
fn countries(text: &str) -> Result<Countries, String> {
    match files::countries(text).map_err(|error| error.to_string())? {
        none if none.is_empty() && text.trim() != "*" => Err("expected countries, or `*` for all".to_owned()),
        countries => Ok(countries),
    }
}

impl Warehouses {
    pub(crate) async fn run(self, context: Context) -> Result<Exit> {
        let (store, output) = (context.engine.store(), context.output);
        match self {
            Self::List(paging) => {
                let page = store.warehouses(paging.into()).await?;
                output.print(&page, || with_next(register::warehouses(&page.items), page.next.as_deref()))?;
            }
            Self::Check { warehouse, paging } => {
                let page = store.findings(warehouse, paging.into()).await?;
                output.print(&page, || with_next(register::findings(&page.items), page.next.as_deref()))?;
            }
            Self::Set(Set { warehouse, auto, manual, default_class, event_id, countries }) => {
                let mode = auto.then_some(Mode::Auto).or(manual.then_some(Mode::Manual));
                let done = mode
                    .map_or(format!("{warehouse} is set."), |mode| format!("{warehouse} is in {mode} mode."));
                let settings = WarehouseSettings { mode, event_id, countries, default_class };
                return super::act(&context, Action::SetWarehouse { warehouse, settings }, Some(done)).await;
            }
        }
        Ok(Exit::Done)
    }
}
