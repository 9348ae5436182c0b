//! Who did what in the register.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::warehouse::{BinCode, HistoryEntry, HistoryOf, PastRelease, WarehouseId};
use trueshelf_core::{Sku, quoted};
use trueshelf_store::BinFilter;

use crate::filters::ONE_ITEM;
use crate::{Access, Call, Concerns, Error, Operation, Page, Paging, Result};

/// List what happened to a SKU and who did it, oldest first.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListHistory {
    /// The SKU, exactly.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Sku,
    /// Leave out the other warehouses.
    #[arg(long)]
    pub warehouse: Option<WarehouseId>,
    /// Start from the latest.
    #[arg(long)]
    pub newest_first: bool,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListHistory {
    type Output = Page<HistoryEntry>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        call.check_warehouse(self.warehouse.as_ref()).await?;
        let of = HistoryOf::Sku(self.sku, self.warehouse);
        Ok(call.store().history(of, self.newest_first, self.paging.checked()?).await?.into())
    }
}

/// List a bin's blocks and other changes, and the SKUs that came and went, with who did each, oldest first.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListBinHistory {
    /// The warehouse's name.
    #[arg(long)]
    pub warehouse: WarehouseId,
    /// The bin's code, in any case.
    #[arg(long, allow_hyphen_values = true)]
    pub bin: BinCode,
    /// Start from the latest.
    #[arg(long)]
    pub newest_first: bool,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListBinHistory {
    type Output = Page<HistoryEntry>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let Self { warehouse, bin, newest_first, paging } = self;
        call.check_warehouse(Some(&warehouse)).await?;
        let filter =
            BinFilter { warehouses: vec![warehouse.clone()], bin: Some(bin.clone()), ..BinFilter::default() };
        let Some(found) = call.store().bins(filter, ONE_ITEM).await?.items.pop() else {
            return Err(Error::NotFound(format!("{warehouse} has no bin {}", quoted(bin.as_str()))));
        };
        let of = HistoryOf::Bin(warehouse, found.bin.code);
        Ok(call.store().history(of, newest_first, paging.checked()?).await?.into())
    }
}

/// The last few releases of the past day, in one warehouse or in all.
pub struct ListRecentReleases(pub Option<WarehouseId>);

impl Operation for ListRecentReleases {
    type Output = Vec<PastRelease>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().recent_releases(self.0).await?)
    }
}

/// The release that undoing would take back, if there is one.
pub struct ShowLastRelease(pub WarehouseId, pub Sku);

impl Operation for ShowLastRelease {
    type Output = Option<PastRelease>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().last_release(self.0, self.1).await?)
    }
}
