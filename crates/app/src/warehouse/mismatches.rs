//! Where Amazon and the warehouse disagree.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::SellerId;
use trueshelf_core::warehouse::{Check, Country, MismatchReport, MismatchRequest, Supply, WarehouseId};

use crate::values::{Marketplace, Period, marketplace_ids, one_of};
use crate::{Access, Call, Concerns, Error, Operation, Paging, Result};

/// Compare listings with bins, and list what to check.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ListMismatches {
    /// Only these sellers' listings.
    #[arg(long, value_delimiter = ',')]
    pub seller: Vec<SellerId>,
    /// Only in these marketplaces, each a code such as US or Amazon's id.
    #[arg(long, value_delimiter = ',')]
    pub marketplace: Vec<Marketplace>,
    /// The catalogue that serves those marketplaces, in place of what the configuration says.
    #[arg(long)]
    pub country: Option<Country>,
    /// With `country`, the warehouses that ship to them.
    #[arg(long)]
    pub warehouse: Vec<WarehouseId>,
    /// Only these kinds of mismatch.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Check>())]
    pub check: Vec<Check>,
    /// Leave out whatever changed less than this long ago. The default is 15m, or as configured.
    #[arg(long)]
    pub grace: Option<Period>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListMismatches {
    type Output = MismatchReport;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<MismatchReport> {
        let marketplaces = marketplace_ids(self.marketplace);
        call.check_storefronts(&self.seller, &marketplaces).await?;
        let configured = call.settings().mismatches.clone();
        let supplies = match self.country {
            None if self.warehouse.is_empty() => configured.supplies,
            Some(country) if !self.warehouse.is_empty() && !marketplaces.is_empty() => {
                call.check_country(Some(&country)).await?;
                let mut warehouses = Vec::new();
                for names in self.warehouse {
                    warehouses.extend(call.warehouses_named(Some(names)).await?);
                }
                let supply = |marketplace| Supply {
                    seller: None,
                    marketplace,
                    country: country.clone(),
                    warehouses: warehouses.clone(),
                };
                marketplaces.iter().cloned().map(supply).collect()
            }
            _ => return Err(Error::invalid("give `marketplace`, `country` and `warehouse` together")),
        };
        let request = MismatchRequest {
            supplies,
            grace: self.grace.map_or(configured.grace, |grace| grace.0),
            sellers: self.seller,
            marketplaces,
            checks: self.check,
        };
        Ok(call.store().mismatches(request, self.paging.checked()?).await?)
    }
}
