//! Daily work. Each request becomes an [`Action`], whose rules are in `core`.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{
    Action, BinCode, Blocked, ChangedAssignments, Mode, WarehouseId, WarehouseSettings,
};

use crate::values::{ClassOrNone, Countries, Remark, one_of};
use crate::{Access, Call, Error, Operation, Result};

/// A request that changes the register, and answers with the assignments that changed.
pub trait WarehouseAction: Send + 'static {
    fn action(self) -> Result<Action>;
}

impl<R: WarehouseAction> Operation for R {
    type Output = ChangedAssignments;
    const ACCESS: Access = Access::Operate;

    async fn run(self, call: Call<'_>) -> Result<ChangedAssignments> {
        let action = self.action()?;
        let changed = call.store().act(call.actor().to_owned(), action.clone()).await?;
        tracing::info!(actor = call.actor(), assignments = changed.counts.total(), "{action:?}");
        Ok(changed)
    }
}

#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct WhichSku {
    /// The warehouse's name.
    #[arg(long)]
    pub warehouse: WarehouseId,
    /// The SKU, exactly.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Sku,
}

#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct WhichBin {
    /// The warehouse's name.
    #[arg(long)]
    pub warehouse: WarehouseId,
    /// The bin's code, in any case.
    #[arg(long, allow_hyphen_values = true)]
    pub bin: BinCode,
}

/// Say that a SKU's goods have moved, or give a waiting SKU its bin.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct MoveSku {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichSku,
    /// The bin that the goods are in now.
    #[arg(long, value_name = "BIN", allow_hyphen_values = true)]
    pub to: BinCode,
    /// The extra bin that they left. By default they left the SKU's home bin.
    #[arg(long, value_name = "BIN", allow_hyphen_values = true)]
    pub from: Option<BinCode>,
}

impl WarehouseAction for MoveSku {
    fn action(self) -> Result<Action> {
        Ok(Action::Move {
            warehouse: self.which.warehouse,
            sku: self.which.sku,
            to: self.to,
            from: self.from,
        })
    }
}

/// Say that two SKUs have exchanged their home bins. Sent twice, it swaps them back.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct SwapSkus {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichSku,
    /// The other SKU.
    #[arg(long, value_name = "SKU", allow_hyphen_values = true)]
    pub with: Sku,
}

impl WarehouseAction for SwapSkus {
    fn action(self) -> Result<Action> {
        Ok(Action::Swap { warehouse: self.which.warehouse, sku: self.which.sku, with: self.with })
    }
}

/// Give a SKU an extra bin, for overstock.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct AddBin {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichSku,
    /// The extra bin.
    #[arg(long, allow_hyphen_values = true)]
    pub bin: BinCode,
}

impl WarehouseAction for AddBin {
    fn action(self) -> Result<Action> {
        Ok(Action::AddBin { warehouse: self.which.warehouse, sku: self.which.sku, bin: self.bin })
    }
}

/// Confirm that a draining SKU's bins are empty, or that an extra bin is.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Release {
    /// The warehouse's name.
    pub warehouse: WarehouseId,
    /// The SKU. Give this, `bin` or both.
    pub sku: Option<Sku>,
    /// Only this bin. With no `sku`, whatever drains in it is released.
    pub bin: Option<BinCode>,
    /// Also take out a SKU that is still wanted. It then waits for a bin, last in line.
    pub force: bool,
}

impl WarehouseAction for Release {
    fn action(self) -> Result<Action> {
        let Self { warehouse, sku, bin, force } = self;
        if sku.is_none() && bin.is_none() {
            return Err(Error::invalid("`sku` or `bin` is required"));
        }
        Ok(Action::Release { warehouse, sku, bin, force })
    }
}

/// Say how one SKU must be stored. It stays where it is, or gets the bin that it waits for.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct SetClass {
    /// The SKU, exactly.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Sku,
    /// A storage class, such as `frozen`. `unknown` forgets it.
    #[arg(long)]
    pub class: ClassOrNone,
}

impl WarehouseAction for SetClass {
    fn action(self) -> Result<Action> {
        Ok(Action::SetClass { sku: self.sku, class: self.class.0 })
    }
}

/// Close a bin to new SKUs. Those that are in it stay, and can be moved out.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct BlockBin {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichBin,
    /// `in` still allows picking, and `out` still lets a person put goods in. The default is `both`.
    #[arg(long, value_parser = one_of::<Blocked>())]
    pub direction: Option<Blocked>,
    /// Why, for whoever finds it blocked.
    #[arg(long)]
    pub reason: Option<Remark>,
}

impl WarehouseAction for BlockBin {
    fn action(self) -> Result<Action> {
        Ok(Action::Block {
            warehouse: self.which.warehouse,
            bin: self.which.bin,
            direction: self.direction.unwrap_or(Blocked::Both),
            reason: self.reason.map(|reason| reason.0),
        })
    }
}

/// Open a blocked bin again.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct UnblockBin {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichBin,
}

impl WarehouseAction for UnblockBin {
    fn action(self) -> Result<Action> {
        Ok(Action::Unblock { warehouse: self.which.warehouse, bin: self.which.bin })
    }
}

/// Take an empty bin out of use.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct RetireBin {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichBin,
}

impl WarehouseAction for RetireBin {
    fn action(self) -> Result<Action> {
        Ok(Action::Retire { warehouse: self.which.warehouse, bin: self.which.bin })
    }
}

/// Put a retired bin back in use.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct ReinstateBin {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichBin,
}

impl WarehouseAction for ReinstateBin {
    fn action(self) -> Result<Action> {
        Ok(Action::Reinstate { warehouse: self.which.warehouse, bin: self.which.bin })
    }
}

/// Change a warehouse's settings. Importing bins makes a new warehouse.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct SetWarehouse {
    /// The warehouse's name.
    pub warehouse: WarehouseId,
    /// Whether trueshelf hands out its bins, or people choose them.
    #[arg(skip)]
    pub mode: Option<Mode>,
    /// The class to assume for a SKU that has none. `unknown` assumes none.
    #[arg(long, value_name = "CLASS")]
    pub default_class: Option<ClassOrNone>,
    /// The id by which events name the warehouse.
    #[arg(long, value_name = "ID")]
    pub event_id: Option<WarehouseId>,
    /// The countries whose events mean this warehouse by that id, such as ES,FR. `*` is all.
    #[arg(long, alias = "country")]
    pub countries: Option<Countries>,
}

impl WarehouseAction for SetWarehouse {
    fn action(self) -> Result<Action> {
        let settings = WarehouseSettings {
            mode: self.mode,
            event_id: self.event_id,
            countries: self.countries.map(|countries| countries.0),
            default_class: self.default_class.map(|class| class.0),
        };
        if settings == WarehouseSettings::default() {
            return Err(Error::invalid("give `mode`, `event_id`, `countries` or `default_class`"));
        }
        Ok(Action::SetWarehouse { warehouse: self.warehouse, settings })
    }
}
