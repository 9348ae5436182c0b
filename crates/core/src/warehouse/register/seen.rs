//! An action applies to what its sender saw, and a refusal says who has changed that.

use super::Register;
use crate::warehouse::error::Result;
use crate::warehouse::{BinCode, HistoryEntry, HistoryOf, RuleError, StorageClass, WarehouseId};
use crate::{Sku, quoted};

/// The most changes that a refusal tells of.
const CHANGES_TOLD: u64 = 3;

/// How a record was when someone decided to act on it.
#[derive(Debug, Clone, PartialEq)]
pub enum Seen {
    Assignment { warehouse: WarehouseId, sku: Sku, version: u64 },
    Bin { warehouse: WarehouseId, bin: BinCode, version: u64 },
    Class { sku: Sku, class: Option<StorageClass> },
}

impl Register<'_> {
    pub(super) fn check_seen(&mut self, seen: &Seen) -> Result<()> {
        // Each entry in a record's history raises its version by one.
        let (name, history, versions) = match seen {
            Seen::Assignment { warehouse, sku, version } => {
                self.load_skus([sku])?;
                let current = self.assignment(warehouse, sku).version;
                let name = format!("{} in {warehouse}", quoted(sku.as_str()));
                (name, HistoryOf::Assignment(warehouse.clone(), sku.clone()), [*version, current])
            }
            Seen::Bin { warehouse, bin, version } => {
                let bin = self.find_bin(warehouse, bin)?;
                let name = format!("the bin {} in {warehouse}", bin.code);
                (name, HistoryOf::Bin(bin.warehouse, bin.code), [*version, bin.version])
            }
            Seen::Class { sku, class } => {
                self.load_skus([sku])?;
                let changes = u64::from(self.class(sku) != class.as_ref());
                (quoted(sku.as_str()), HistoryOf::Subject(sku.clone(), "class"), [0, changes])
            }
        };
        let [seen, current] = versions;
        match current.checked_sub(seen) {
            Some(0) => Ok(()),
            Some(changes) => {
                let told = self.latest_changes(&history, changes)?;
                Err(RuleError::Declined(format!("{name} has changed since you saw it{told}")))
            }
            None => Err(RuleError::Declined(format!("{name} is at version {current}, and not {seen}"))),
        }
    }

    /// The last few of so many `changes`, newest first, to end a sentence with. Nothing if they have expired.
    pub(super) fn latest_changes(&self, of: &HistoryOf, changes: u64) -> Result<String> {
        let tell = |entry: &HistoryEntry| match (of, &entry.sku) {
            (HistoryOf::Bin(..), Some(sku)) => format!("{} {}", quoted(sku.as_str()), entry.told(self.now)),
            _ => entry.told(self.now),
        };
        let entries = self.source.latest_history(of, changes.min(CHANGES_TOLD) as u32)?;
        let told: Vec<_> = entries.iter().map(tell).collect();
        Ok(if told.is_empty() { String::new() } else { format!(": {}", told.join("; before that ")) })
    }
}
