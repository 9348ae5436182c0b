use std::time::Duration;

use anyhow::Result;
use clap::Args;
use trueshelf_core::warehouse::{Check, Country, MismatchRequest, Supply, WarehouseId};
use trueshelf_core::{MarketplaceId, SellerId, parse_duration};

use crate::commands::{Context, Paging, one_of};
use crate::exit::Exit;
use crate::output::{mismatches, with_next};

#[derive(Args)]
pub(crate) struct Mismatches {
    /// Only this seller's listings
    #[arg(long)]
    seller: Option<SellerId>,
    /// Only in this marketplace: a code such as US, or an id
    #[arg(long, value_parser = MarketplaceId::from_code_or_id)]
    marketplace: Option<MarketplaceId>,
    /// The catalogue that serves that marketplace, in place of the configuration
    #[arg(long, requires_all = ["marketplace", "warehouses"])]
    country: Option<Country>,
    /// A warehouse that ships there, likewise; repeat it for each
    #[arg(long = "warehouse", value_name = "WAREHOUSE", requires = "country")]
    warehouses: Vec<WarehouseId>,
    /// Only this kind
    #[arg(long, value_parser = one_of::<Check>())]
    check: Option<Check>,
    /// How long both sides must have been as they are; by default, 15m or as configured
    #[arg(long, value_parser = parse_duration)]
    grace: Option<Duration>,
    #[command(flatten)]
    paging: Paging,
}

impl Mismatches {
    pub(crate) async fn run(self, Context { engine, output, .. }: Context) -> Result<Exit> {
        let Self { seller, marketplace, country, warehouses, check, grace, paging } = self;
        let configured = engine.settings().mismatches.clone();
        let supplies = match marketplace.clone().zip(country) {
            Some((marketplace, country)) => vec![Supply { seller: None, marketplace, country, warehouses }],
            None => configured.supplies,
        };
        let request = MismatchRequest {
            supplies,
            grace: grace.unwrap_or(configured.grace),
            seller,
            marketplace,
            check,
        };
        let report = engine.store().mismatches(request, paging.into()).await?;
        output.print(&report, || {
            with_next(mismatches::report(&report, engine.store().now()), report.next.as_deref())
        })?;
        Ok(Exit::Done)
    }
}
