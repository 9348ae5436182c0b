//! A SKU in a warehouse: its four states, and what the catalogue does to them.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{BinCode, WarehouseId};
use crate::Sku;
use crate::words::{listed, or_blank};

/// Where a SKU stands in a warehouse.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "AssignmentState")]
pub enum State {
    /// The SKU is wanted, and has no bin.
    Waiting,
    /// The SKU is wanted, and has a home bin.
    Assigned,
    /// The SKU is no longer wanted, though goods may still be in its bins.
    Draining,
    /// The SKU has no bin, and waits for none.
    Released,
}

/// Why a SKU has no bin: the first of these that applies.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WaitReason {
    /// No warehouse has the id that the event gave.
    UnknownWarehouse,
    /// A warehouse has that id, but doesn't serve the event's country.
    CountryNotServed,
    /// The warehouse hands out no bins by itself.
    ManualMode,
    /// The warehouse has several classes of bin, and the SKU has no class.
    UnknownClass,
    /// The warehouse has no bin of the SKU's class.
    NoBinOfClass,
    /// Every bin of the SKU's class is full, blocked, or only for a person to choose.
    NoFreeBin,
}

/// Who chose the home bin.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    /// The register chose it.
    Auto,
    /// A person chose it.
    Manual,
    /// An imported file named it.
    Import,
}

/// What the catalogue asks of one warehouse for one SKU.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// In some country it is active and lists the warehouse.
    Wanted,
    /// It lists an id of this name, which means no warehouse.
    Unserved(WaitReason),
    /// The catalogue knows the SKU, and asks for no bin here.
    NotWanted,
    /// No country that the warehouse serves has a snapshot of it.
    Unheard,
}

/// What the catalogue does to an assignment. No step frees a bin, or changes an occupied one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Stay,
    /// It keeps its bins, or its lack of any, and takes this state.
    Become(State),
    /// It gets a bin if one qualifies, and waits otherwise.
    Place,
    /// It waits for something other than a bin.
    Wait(WaitReason),
}

/// The record of one SKU in one warehouse.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Assignment {
    pub warehouse: WarehouseId,
    pub sku: Sku,
    pub state: State,
    /// The SKU's home bin, while it is assigned or draining.
    pub bin: Option<BinCode>,
    /// The bins that hold its overstock, in walk order.
    pub extra_bins: Vec<BinCode>,
    /// Why the SKU has no bin, while it is waiting.
    pub reason: Option<WaitReason>,
    /// The home bin that it last gave up.
    pub last_bin: Option<BinCode>,
    /// Who chose its home bin.
    pub origin: Option<Origin>,
    /// Whether it was given its home bin, and no one has yet confirmed that its goods are there. The feed's and
    /// the history's entries from before schema 8 lack this.
    #[serde(default)]
    #[schemars(skip_serializing_if = "std::ops::Not::not")]
    pub to_put_away: bool,
    /// When it came into this state.
    #[schemars(with = "crate::schema::Time")]
    pub since: Timestamp,
    /// This rises by one with each change to the assignment.
    pub version: u64,
}

impl Assignment {
    /// What stands for a SKU that a warehouse has never had.
    pub fn none(warehouse: WarehouseId, sku: Sku, now: Timestamp) -> Self {
        Self {
            warehouse,
            sku,
            state: State::Released,
            bin: None,
            extra_bins: Vec::new(),
            reason: None,
            last_bin: None,
            origin: None,
            to_put_away: false,
            since: now,
            version: 0,
        }
    }

    /// Every bin that it occupies, its home first.
    pub fn bins(&self) -> impl Iterator<Item = &BinCode> {
        self.bin.iter().chain(&self.extra_bins)
    }

    /// Whether it is in that bin, as the bin spells its label.
    pub fn occupies(&self, code: &BinCode) -> bool {
        self.bins().any(|bin| bin == code)
    }

    /// Such as `assigned in A1 (also B7)`.
    pub fn standing(&self) -> String {
        let also = (!self.extra_bins.is_empty()).then(|| format!(" (also {})", listed(&self.extra_bins)));
        let home = self.bin.as_ref().map(|bin| format!(" in {bin}{}", or_blank(also)));
        let reason = self.reason.map(|reason| format!(" ({reason})"));
        format!("{}{}", self.state, or_blank(home.or(reason)))
    }

    /// Says that its goods are in another home, which may have been one of its extra bins. The old one is given up.
    pub fn move_home(&mut self, home: BinCode, origin: Origin) {
        self.extra_bins.retain(|bin| *bin != home);
        self.last_bin = self.bin.replace(home).or(self.last_bin.take());
        self.origin = Some(origin);
        self.to_put_away = false;
    }

    /// Gives up one bin. If that was its home, the first extra bin takes its place.
    pub fn vacate(&mut self, code: &BinCode) {
        self.extra_bins.retain(|bin| bin != code);
        if self.bin.as_ref() == Some(code) {
            self.last_bin = self.bin.take();
            self.bin = (!self.extra_bins.is_empty()).then(|| self.extra_bins.remove(0));
            self.origin = self.origin.filter(|_| self.bin.is_some());
            self.to_put_away = false;
        }
    }

    pub fn step(&self, demand: Demand) -> Step {
        let state = match (self.bin.is_some(), demand) {
            (false, Demand::Wanted) => return Step::Place,
            (false, Demand::Unserved(reason)) => return Step::Wait(reason),
            (false, Demand::NotWanted | Demand::Unheard) => State::Released,
            (true, Demand::Wanted) => State::Assigned,
            // A person said that the goods are here, and the catalogue has said nothing against it.
            (true, Demand::Unheard) if self.origin != Some(Origin::Auto) => State::Assigned,
            (true, _) => State::Draining,
        };
        if state == self.state { Step::Stay } else { Step::Become(state) }
    }
}

/// How each warehouse's assignments are ordered in a list.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    serde::Deserialize,
    schemars::JsonSchema,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[schemars(rename = "AssignmentOrder")]
pub enum Order {
    /// As a picker passes their home bins; then those with none, oldest first.
    Walk,
    /// By SKU, which nothing changes while a client pages.
    Sku,
}
