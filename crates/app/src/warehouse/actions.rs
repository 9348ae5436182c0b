//! Daily work. Each request becomes an [`Action`], whose rules are in `core`.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{Action, BinCode, ChangedAssignments, Seen, WarehouseId};

use super::bin_actions::seen_bin;
use crate::values::ClassOrNone;
use crate::{Access, Call, Concerns, Error, Operation, Result};

/// A request that changes the register, and answers with the assignments that changed.
pub trait WarehouseAction: Send + 'static {
    /// What its sender says that it saw.
    fn seen(&self) -> Vec<Seen> {
        Vec::new()
    }

    fn action(self) -> Result<Action>;
}

impl<R: WarehouseAction> Operation for R {
    type Output = ChangedAssignments;
    const ACCESS: Access = Access::Operate;
    const CONCERNS: Concerns = Concerns::Scope;

    async fn run(self, call: Call<'_>) -> Result<ChangedAssignments> {
        let seen = self.seen();
        let action = self.action()?;
        if let Action::RemoveWarehouse { holding: 1.., .. } = action {
            call.require(Access::Administer)?;
        }
        let changed = call.store().act(call.actor().to_owned(), action.clone(), seen).await?;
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
    /// The assignment's version, as you saw it. If it has changed since, nothing is done.
    #[arg(long)]
    pub version: Option<u64>,
}

impl WhichSku {
    fn seen(&self) -> Vec<Seen> {
        seen_assignment(&self.warehouse, Some(&self.sku), self.version)
    }
}

fn seen_assignment(warehouse: &WarehouseId, sku: Option<&Sku>, version: Option<u64>) -> Vec<Seen> {
    let seen = |(sku, version): (&Sku, _)| Seen::Assignment {
        warehouse: warehouse.clone(),
        sku: sku.clone(),
        version,
    };
    Vec::from_iter(sku.zip(version).map(seen))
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
    fn seen(&self) -> Vec<Seen> {
        self.which.seen()
    }

    fn action(self) -> Result<Action> {
        Ok(Action::Move {
            warehouse: self.which.warehouse,
            sku: self.which.sku,
            to: self.to,
            from: self.from,
        })
    }
}

/// Say that two SKUs have exchanged their home bins. Sent twice with no version, it swaps them back.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct SwapSkus {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichSku,
    /// The other SKU.
    #[arg(long, value_name = "SKU", allow_hyphen_values = true)]
    pub with: Sku,
    /// The version of the other SKU's assignment, as you saw it.
    #[arg(long, value_name = "VERSION")]
    pub with_version: Option<u64>,
}

impl WarehouseAction for SwapSkus {
    fn seen(&self) -> Vec<Seen> {
        [self.which.seen(), seen_assignment(&self.which.warehouse, Some(&self.with), self.with_version)]
            .concat()
    }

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
    fn seen(&self) -> Vec<Seen> {
        self.which.seen()
    }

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
    /// The assignment's version as you saw it or, with no `sku`, the bin's. If it has changed since, nothing is done.
    pub version: Option<u64>,
}

impl WarehouseAction for Release {
    fn seen(&self) -> Vec<Seen> {
        match &self.sku {
            Some(sku) => seen_assignment(&self.warehouse, Some(sku), self.version),
            None => seen_bin(&self.warehouse, self.bin.as_ref(), self.version),
        }
    }

    fn action(self) -> Result<Action> {
        let Self { warehouse, sku, bin, force, .. } = self;
        if sku.is_none() && bin.is_none() {
            return Err(Error::invalid("`sku` or `bin` is required"));
        }
        Ok(Action::Release { warehouse, sku, bin, force })
    }
}

/// Take back a SKU's last release, so long as no one has put other goods in its bins.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct UndoRelease {
    #[command(flatten)]
    #[schemars(flatten)]
    pub which: WhichSku,
}

impl WarehouseAction for UndoRelease {
    fn seen(&self) -> Vec<Seen> {
        self.which.seen()
    }

    fn action(self) -> Result<Action> {
        Ok(Action::UndoRelease { warehouse: self.which.warehouse, sku: self.which.sku })
    }
}

/// Confirm that a product is in the bin that it was given. Any other bin is refused.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct PutAway {
    /// The warehouse's name.
    #[arg(long)]
    pub warehouse: WarehouseId,
    /// The product as a scanner read it: a barcode, a SKU or an alias. Give this, `sku` or both.
    #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
    pub scan: Option<String>,
    /// The SKU, exactly. With `scan`, the SKU that it must name.
    #[arg(long, allow_hyphen_values = true)]
    pub sku: Option<Sku>,
    /// The bin that the goods were put in.
    #[arg(long, allow_hyphen_values = true)]
    pub bin: BinCode,
    /// The version of that SKU's assignment, as you saw it. If it has changed since, nothing is done.
    #[arg(long)]
    pub version: Option<u64>,
}

impl WarehouseAction for PutAway {
    fn seen(&self) -> Vec<Seen> {
        seen_assignment(&self.warehouse, self.sku.as_ref(), self.version)
    }

    fn action(self) -> Result<Action> {
        match self {
            Self { sku: None, scan: None, .. } => Err(Error::invalid("`scan` or `sku` is required")),
            Self { sku: None, version: Some(_), .. } => {
                Err(Error::invalid("`version` needs the `sku` whose it is"))
            }
            Self { warehouse, scan, sku, bin, .. } => Ok(Action::PutAway { warehouse, sku, scan, bin }),
        }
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
    /// The class that you saw it with, or `unknown`. If it has another now, nothing is done.
    #[arg(long, value_name = "CLASS")]
    pub from: Option<ClassOrNone>,
}

impl WarehouseAction for SetClass {
    fn seen(&self) -> Vec<Seen> {
        Vec::from_iter(self.from.clone().map(|class| Seen::Class { sku: self.sku.clone(), class: class.0 }))
    }

    fn action(self) -> Result<Action> {
        Ok(Action::SetClass { sku: self.sku, class: self.class.0 })
    }
}
