//! Work on bins and warehouses themselves.

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;
use trueshelf_core::warehouse::{Action, BinCode, Blocked, Mode, Seen, WarehouseId, WarehouseSettings};

use super::WarehouseAction;
use crate::values::{ClassOrNone, Countries, Remark, one_of};
use crate::{Error, Result};

pub(super) fn seen_bin(warehouse: &WarehouseId, bin: Option<&BinCode>, version: Option<u64>) -> Vec<Seen> {
    let seen =
        |(bin, version): (&BinCode, _)| Seen::Bin { warehouse: warehouse.clone(), bin: bin.clone(), version };
    Vec::from_iter(bin.zip(version).map(seen))
}

#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct WhichBin {
    /// The warehouse's name.
    #[arg(long)]
    pub warehouse: WarehouseId,
    /// The bin's code, in any case.
    #[arg(long, allow_hyphen_values = true)]
    pub bin: BinCode,
    /// The bin's version, as you saw it. If it has changed since, nothing is done.
    #[arg(long)]
    pub version: Option<u64>,
}

impl WhichBin {
    fn seen(&self) -> Vec<Seen> {
        seen_bin(&self.warehouse, Some(&self.bin), self.version)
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
    fn seen(&self) -> Vec<Seen> {
        self.which.seen()
    }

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
    fn seen(&self) -> Vec<Seen> {
        self.which.seen()
    }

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
    fn seen(&self) -> Vec<Seen> {
        self.which.seen()
    }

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
    fn seen(&self) -> Vec<Seen> {
        self.which.seen()
    }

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

/// Remove a warehouse that was made by mistake, with its bins. SKUs that events still want there go on waiting.
#[derive(Debug, Args, Deserialize, JsonSchema)]
pub struct RemoveWarehouse {
    /// The warehouse's name.
    pub warehouse: WarehouseId,
    /// How many SKUs have bins there, to confirm that you mean to forget where they are. This needs an administrator.
    #[arg(long, value_name = "COUNT")]
    pub holding: Option<u64>,
}

impl WarehouseAction for RemoveWarehouse {
    fn action(self) -> Result<Action> {
        Ok(Action::RemoveWarehouse { warehouse: self.warehouse, holding: self.holding.unwrap_or(0) })
    }
}
