//! Reading the register.

use std::collections::BTreeMap;

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::warehouse::{
    Assignment, BinCode, BinWithOccupants, Country, Finding, FindingKind, Job, LookupRequest, LookupResult,
    Order, Product, State, StorageClass, WaitReason, WarehouseId, WarehouseStatus, Zone,
};
use trueshelf_core::{Sku, quoted};
use trueshelf_store::{AssignmentFilter, BinFilter, ProductFilter};

use crate::filters::ONE_ITEM;
use crate::values::one_of;
use crate::{Access, Call, Concerns, Error, FeedPage, Operation, Page, Paging, Result};

/// List warehouses, with their bins and what waits or drains in each.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListWarehouses {
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListWarehouses {
    type Output = Page<WarehouseStatus>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().warehouses(self.paging.checked()?).await?.into())
    }
}

/// How many SKUs wait under each id that events have named and that is no warehouse's.
pub struct ListUnknownWarehouses;

impl Operation for ListUnknownWarehouses {
    type Output = BTreeMap<WarehouseId, u64>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().unknown_warehouses().await?)
    }
}

/// The large changes to the register that are under way.
pub struct ListJobs;

impl Operation for ListJobs {
    type Output = Vec<Job>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().jobs().await?)
    }
}

/// Waits until none is, and finishes any that was interrupted.
pub struct FinishJobs;

impl Operation for FinishJobs {
    type Output = ();
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Installation;

    async fn run(self, call: Call<'_>) -> Result<()> {
        Ok(call.store().finish_jobs().await?)
    }
}

/// List what is odd: goods in a blocked bin or the wrong class, bad or shared barcodes, and unknown SKUs.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct CheckWarehouses {
    /// Only in this warehouse.
    pub warehouse: Option<WarehouseId>,
    /// Only of this kind.
    #[arg(long, value_parser = one_of::<FindingKind>())]
    pub kind: Option<FindingKind>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for CheckWarehouses {
    type Output = Page<Finding>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().findings(self.warehouse, self.kind, self.paging.checked()?).await?.into())
    }
}

/// How full each zone of a warehouse is.
pub struct ListZones(pub WarehouseId);

impl Operation for ListZones {
    type Output = Vec<Zone>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        Ok(call.store().zones(self.0).await?)
    }
}

/// List bins in walk order, with the SKUs that are in them.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ListBins {
    /// Only in this warehouse, or these with commas between.
    #[arg(long)]
    pub warehouse: Option<WarehouseId>,
    /// Only with this code, in any case.
    #[arg(long, allow_hyphen_values = true)]
    pub bin: Option<BinCode>,
    /// Only in this zone.
    #[arg(long)]
    pub zone: Option<String>,
    /// Only of this storage class.
    #[arg(long)]
    pub class: Option<StorageClass>,
    /// Only those that could be handed out now; with `false`, only the others.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    pub open: Option<bool>,
    /// Only those that are blocked; with `false`, only the others.
    #[arg(long, num_args = 0..=1, default_missing_value = "true")]
    pub blocked: Option<bool>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListBins {
    type Output = Page<BinWithOccupants>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let Self { warehouse, bin, zone, class, open, blocked, paging } = self;
        if open == Some(true) && blocked == Some(true) {
            return Err(Error::invalid("no bin is both open and blocked"));
        }
        let all = BinFilter { warehouses: call.warehouses_named(warehouse).await?, ..BinFilter::default() };
        let named = [
            ("zone", zone.as_deref(), BinFilter { zone: zone.clone(), ..all.clone() }),
            (
                "class",
                class.as_ref().map(StorageClass::as_str),
                BinFilter { class: class.clone(), ..all.clone() },
            ),
        ];
        for (parameter, name, alone) in named {
            if let Some(name) = name
                && call.store().bins(alone, ONE_ITEM).await?.items.is_empty()
            {
                return Err(Error::Invalid(format!(
                    "`{parameter}`: no bin there has the {parameter} {}",
                    quoted(name)
                )));
            }
        }
        let filter = BinFilter { bin, zone, class, open, blocked, ..all };
        Ok(call.store().bins(filter, paging.checked()?).await?.into())
    }
}

/// List what the catalogue last said of each product.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListProducts {
    /// Only with this SKU.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// Only in this country's catalogue.
    #[arg(long)]
    pub country: Option<Country>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListProducts {
    type Output = Page<Product>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let Self { sku, country, paging } = self;
        call.check_country(country.as_ref()).await?;
        Ok(call.store().products(ProductFilter { sku, country }, paging.checked()?).await?.into())
    }
}

/// List which SKU lives in which bin, and which wait for one.
#[derive(Debug, Default, Args, Deserialize, JsonSchema)]
pub struct ListAssignments {
    /// Only in this warehouse, or these with commas between.
    #[arg(long)]
    pub warehouse: Option<WarehouseId>,
    /// Only of this SKU.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// Only in these states.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<State>())]
    pub state: Vec<State>,
    /// Only those that wait for one of these reasons.
    #[arg(long, value_delimiter = ',', value_parser = one_of::<WaitReason>())]
    pub reason: Vec<WaitReason>,
    /// The order within each warehouse. The default is `walk` for what waits or drains, and else `sku`.
    #[arg(long, value_parser = one_of::<Order>(), default_value = "walk", help = "The order within each warehouse")]
    pub order: Option<Order>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListAssignments {
    type Output = FeedPage<Assignment>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let Self { warehouse, sku, state, reason, order, paging } = self;
        if !(reason.is_empty() || state.is_empty() || state.contains(&State::Waiting)) {
            return Err(Error::invalid("only an assignment in the state `waiting` has a `reason`"));
        }
        let warehouses = call.warehouses_named(warehouse).await?;
        let filter =
            AssignmentFilter { warehouses, sku, states: state, reasons: reason, to_put_away: false, order };
        let found = call.store().assignments(filter, paging.checked()?).await?;
        Ok(FeedPage::new(found.page, found.feed_cursor))
    }
}

/// List the SKUs that were given a bin and are not yet confirmed to be in it, in walk order.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ListPutAway {
    /// Only in this warehouse, or these with commas between.
    #[arg(long)]
    pub warehouse: Option<WarehouseId>,
    #[command(flatten)]
    #[schemars(flatten)]
    pub paging: Paging,
}

impl Operation for ListPutAway {
    type Output = FeedPage<Assignment>;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<Self::Output> {
        let warehouses = call.warehouses_named(self.warehouse).await?;
        let filter = AssignmentFilter { warehouses, to_put_away: true, ..AssignmentFilter::default() };
        let found = call.store().assignments(filter, self.paging.checked()?).await?;
        Ok(FeedPage::new(found.page, found.feed_cursor))
    }
}

/// Find a SKU, a barcode or a bin.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct LookUp {
    /// A SKU, an alias, a barcode or a bin, as a scanner gives it. Failing those, a part of a SKU in any case.
    #[arg(value_name = "TEXT")]
    pub q: Option<String>,
    /// Look only for a SKU or an alias.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// Look only for a barcode, present or former.
    #[arg(long)]
    pub barcode: Option<String>,
    /// Look only for a bin.
    #[arg(long, allow_hyphen_values = true)]
    pub bin: Option<BinCode>,
    /// Leave out the other warehouses.
    #[arg(long)]
    pub warehouse: Option<WarehouseId>,
}

impl LookUp {
    pub fn names_nothing(&self) -> bool {
        self.q.is_none() && self.sku.is_none() && self.barcode.is_none() && self.bin.is_none()
    }
}

impl Operation for LookUp {
    type Output = LookupResult;
    const ACCESS: Access = Access::Read;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<LookupResult> {
        if self.names_nothing() {
            return Err(Error::invalid("give `sku`, `barcode` or `bin`, or text that may be any of them"));
        }
        call.check_warehouse(self.warehouse.as_ref()).await?;
        let anything = self.q.as_deref().map(LookupRequest::anything).unwrap_or_default();
        let request = LookupRequest {
            sku: self.sku.or(anything.sku),
            barcode: self.barcode.or(anything.barcode),
            bin: self.bin.or(anything.bin),
            similar: anything.similar,
            warehouse: self.warehouse,
        };
        Ok(call.store().look_up(request).await?)
    }
}
