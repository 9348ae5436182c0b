//! What an operator does, each all or nothing. Whatever makes room also serves the SKUs that wait.

use super::working_copy::Admission;
use super::{Register, Seen};
use crate::warehouse::error::Result;
use crate::warehouse::{
    Assignment, Bin, BinCode, Blocked, ChangedAssignments, Demand, Misfit, Origin, RuleError, State,
    StorageClass, WarehouseId, WarehouseSettings,
};
use crate::{Sku, quoted};

/// One piece of daily work.
#[derive(Debug, Clone, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Action {
    /// The goods went `to` another bin, from home or `from` an extra bin. A waiting SKU gets its home.
    Move { warehouse: WarehouseId, sku: Sku, to: BinCode, from: Option<BinCode> },
    /// A SKU has overstock in one more bin.
    AddBin { warehouse: WarehouseId, sku: Sku, bin: BinCode },
    /// Two SKUs have exchanged homes.
    Swap { warehouse: WarehouseId, sku: Sku, with: Sku },
    /// A draining SKU's bins are empty, or just `bin` is, which may also be any SKU's extra one. With no
    /// `sku`, that goes for all that drains in `bin`. `force` takes out a SKU that is still wanted.
    Release { warehouse: WarehouseId, sku: Option<Sku>, bin: Option<BinCode>, force: bool },
    /// A SKU's last release was a mistake, and its goods are still in those bins.
    UndoRelease { warehouse: WarehouseId, sku: Sku },
    /// Goods are in the home that they were given. They are `sku`'s, or what `scan` names; given both, those must agree.
    PutAway { warehouse: WarehouseId, sku: Option<Sku>, scan: Option<String>, bin: BinCode },
    /// A SKU has this class, or no known one. It stays where it is.
    SetClass { sku: Sku, class: Option<StorageClass> },
    /// A bin is closed. Its occupants stay.
    Block { warehouse: WarehouseId, bin: BinCode, direction: Blocked, reason: Option<String> },
    /// A bin is no longer closed.
    Unblock { warehouse: WarehouseId, bin: BinCode },
    /// An empty bin is out of use.
    Retire { warehouse: WarehouseId, bin: BinCode },
    /// A retired bin is in use again.
    Reinstate { warehouse: WarehouseId, bin: BinCode },
    /// A warehouse has other settings.
    SetWarehouse { warehouse: WarehouseId, settings: WarehouseSettings },
    /// A warehouse is gone, with its bins, which are `holding` so many SKUs.
    RemoveWarehouse { warehouse: WarehouseId, holding: u64 },
}

impl Action {
    /// The one warehouse that it changes. None if it can change others: a class is the whole catalogue's, and which
    /// warehouse an event means depends on them all.
    pub fn only_warehouse(&self) -> Option<&WarehouseId> {
        match self {
            Self::SetWarehouse { warehouse, settings } => {
                (settings.event_id.is_none() && settings.countries.is_none()).then_some(warehouse)
            }
            Self::SetClass { .. } | Self::RemoveWarehouse { .. } => None,
            Self::Move { warehouse, .. }
            | Self::AddBin { warehouse, .. }
            | Self::Swap { warehouse, .. }
            | Self::Release { warehouse, .. }
            | Self::UndoRelease { warehouse, .. }
            | Self::PutAway { warehouse, .. }
            | Self::Block { warehouse, .. }
            | Self::Unblock { warehouse, .. }
            | Self::Retire { warehouse, .. }
            | Self::Reinstate { warehouse, .. } => Some(warehouse),
        }
    }
}

impl Register<'_> {
    /// Acts, unless something is no longer as its sender has `seen` it.
    pub fn act(&mut self, action: Action, seen: &[Seen]) -> Result<ChangedAssignments> {
        self.author.cause = <&str>::from(&action).to_owned();
        if let Some(name) = action.only_warehouse().filter(|_| !self.source.scope().is_everything()) {
            self.source.visible_directory()?.named(name)?;
        }
        seen.iter().try_for_each(|seen| self.check_seen(seen))?;
        self.perform(action)?;
        self.serve_waiting_last();
        self.run(Vec::new())
    }

    fn perform(&mut self, action: Action) -> Result<()> {
        match action {
            Action::Move { warehouse, sku, to, from } => self.move_sku(&warehouse, &sku, &to, from.as_ref()),
            Action::AddBin { warehouse, sku, bin } => self.add_bin(&warehouse, &sku, &bin),
            Action::Swap { warehouse, sku, with } => self.swap(&warehouse, [&sku, &with]),
            Action::Release { warehouse, sku: Some(sku), bin, force } => {
                self.release(&warehouse, &sku, bin.as_ref(), force)
            }
            Action::Release { warehouse, sku: None, bin: Some(bin), force } => {
                self.release_bin(&warehouse, &bin, force)
            }
            Action::Release { .. } => {
                Err(RuleError::Declined("name the SKU or the bin to release".to_owned()))
            }
            Action::UndoRelease { warehouse, sku } => self.undo_release(&warehouse, &sku),
            Action::PutAway { warehouse, sku, scan, bin } => {
                self.put_away(&warehouse, sku, scan.as_deref(), &bin)
            }
            Action::SetClass { sku, class } => {
                self.load_skus([&sku])?;
                self.put_class(&sku, class);
                self.reconsider_skus([&sku].into_iter())
            }
            Action::Block { warehouse, bin, direction, reason } => {
                let bin = self.find_bin(&warehouse, &bin)?;
                self.put_bin(Bin { blocked: Some(direction), block_reason: reason, ..bin });
                Ok(())
            }
            Action::Unblock { warehouse, bin } => {
                let bin = self.find_bin(&warehouse, &bin)?;
                self.put_bin(Bin { blocked: None, block_reason: None, ..bin });
                Ok(())
            }
            Action::Retire { warehouse, bin } => self.set_retired(&warehouse, &bin, true),
            Action::Reinstate { warehouse, bin } => self.set_retired(&warehouse, &bin, false),
            Action::SetWarehouse { warehouse, settings } => {
                let before = self.directory.clone();
                self.put_warehouse(settings.applied_to(before.named(&warehouse)?));
                self.settle_warehouses(&before)
            }
            Action::RemoveWarehouse { warehouse, holding } => self.remove_warehouse(&warehouse, holding),
        }
    }

    pub(super) fn find_bin(&mut self, warehouse: &WarehouseId, code: &BinCode) -> Result<Bin> {
        self.bins.load([(warehouse, code)])?;
        self.named_bin(warehouse, code).cloned()
    }

    /// A SKU that a warehouse has, or waits for.
    fn find_live(&mut self, warehouse: &WarehouseId, sku: &Sku) -> Result<Assignment> {
        self.directory.named(warehouse)?;
        self.load_skus([sku])?;
        let assignment = self.assignment(warehouse, sku);
        if assignment.state == State::Released {
            return Err(RuleError::NotFound(format!(
                "{} has no bin in {warehouse} and waits for none; importing a file of assignments records goods \
                 that the catalogue doesn't list there",
                quoted(sku.as_str())
            )));
        }
        Ok(assignment)
    }

    /// The same, for a SKU that has a home bin.
    pub(super) fn find_with_home(
        &mut self,
        warehouse: &WarehouseId,
        sku: &Sku,
    ) -> Result<(Assignment, BinCode)> {
        let assignment = self.find_live(warehouse, sku)?;
        let home = assignment.bin.clone().ok_or_else(|| declined(sku, "has no home bin yet"))?;
        Ok((assignment, home))
    }

    fn enter_or_decline(&mut self, warehouse: &WarehouseId, code: &BinCode, sku: &Sku) -> Result<()> {
        let Err(misfit) = self.enter(warehouse, code, sku, Admission::Checked) else { return Ok(()) };
        let bin = self.find_bin(warehouse, code)?;
        let more = match (&misfit, &bin.block_reason) {
            (Misfit::Full, _) => format!(", with {}", self.name_occupants(&bin)?),
            (Misfit::Blocked, Some(reason)) => format!(" ({reason})"),
            _ => String::new(),
        };
        Err(declined(sku, format!("can't go into {code}: {misfit}{more}")))
    }

    fn move_sku(
        &mut self,
        warehouse: &WarehouseId,
        sku: &Sku,
        to: &BinCode,
        from: Option<&BinCode>,
    ) -> Result<()> {
        let mut assignment = self.find_live(warehouse, sku)?;
        let to = self.find_bin(warehouse, to)?.code;
        if let (None, Demand::Unserved(reason)) = (&assignment.bin, self.demand(&assignment)) {
            return Err(declined(
                sku,
                format!(
                    "waits as {reason}, which no bin settles: change the countries or the event id of {warehouse}"
                ),
            ));
        }
        let from = match from {
            Some(code) => Some(self.occupied_bin(&assignment, code)?),
            None => assignment.bin.clone(),
        };
        if from.as_ref() == Some(&to) {
            return Ok(());
        }
        let already_there = assignment.occupies(&to);
        if !already_there {
            self.enter_or_decline(warehouse, &to, sku)?;
        }
        from.iter().for_each(|from| self.bins.leave(warehouse, from));
        if from == assignment.bin {
            assignment.move_home(to, Origin::Manual);
            // With no goods to move, this only chose their bin.
            assignment.to_put_away = from.is_none();
        } else {
            assignment.extra_bins.retain(|bin| Some(bin) != from.as_ref());
            assignment.extra_bins.extend((!already_there).then_some(to));
        }
        self.settle(assignment)
    }

    /// A bin that the SKU is in, as the bin spells its label.
    fn occupied_bin(&mut self, assignment: &Assignment, code: &BinCode) -> Result<BinCode> {
        let code = self.find_bin(&assignment.warehouse, code)?.code;
        if assignment.occupies(&code) {
            Ok(code)
        } else {
            Err(declined(&assignment.sku, format!("is not in {code}")))
        }
    }

    fn add_bin(&mut self, warehouse: &WarehouseId, sku: &Sku, code: &BinCode) -> Result<()> {
        let (mut assignment, _) = self.find_with_home(warehouse, sku)?;
        let code = self.find_bin(warehouse, code)?.code;
        if !assignment.occupies(&code) {
            self.enter_or_decline(warehouse, &code, sku)?;
            assignment.extra_bins.push(code);
        }
        self.settle(assignment)
    }

    fn swap(&mut self, warehouse: &WarehouseId, [one, other]: [&Sku; 2]) -> Result<()> {
        let (one, one_home) = self.find_with_home(warehouse, one)?;
        let (other, other_home) = self.find_with_home(warehouse, other)?;
        if one_home == other_home {
            return Ok(());
        }
        self.bins.leave(warehouse, &one_home);
        self.bins.leave(warehouse, &other_home);
        for (mut assignment, home) in [(one, other_home), (other, one_home)] {
            if !assignment.occupies(&home) {
                self.enter_or_decline(warehouse, &home, &assignment.sku)?;
            }
            assignment.move_home(home, Origin::Manual);
            self.settle(assignment)?;
        }
        Ok(())
    }

    pub(super) fn release(
        &mut self,
        warehouse: &WarehouseId,
        sku: &Sku,
        only: Option<&BinCode>,
        force: bool,
    ) -> Result<()> {
        self.load_skus([sku])?;
        let known = self.assignment(warehouse, sku);
        // A scanner, or a client that retries, can say it twice.
        if known.state == State::Released && known.version > 0 {
            return Ok(());
        }
        let (mut assignment, home) = self.find_with_home(warehouse, sku)?;
        let emptied = match only {
            Some(code) => vec![self.occupied_bin(&assignment, code)?],
            None => assignment.extra_bins.iter().chain([&home]).cloned().collect(),
        };
        if assignment.state == State::Assigned && emptied.contains(&home) && !force {
            return Err(declined(
                sku,
                format!("is not draining; to take it out of {home} all the same, move it or force this"),
            ));
        }
        for code in &emptied {
            self.bins.leave(warehouse, code);
            assignment.vacate(code);
        }
        self.settle_last(assignment)
    }

    fn release_bin(&mut self, warehouse: &WarehouseId, code: &BinCode, force: bool) -> Result<()> {
        let bin = self.find_bin(warehouse, code)?;
        let mut skus = self.stored_occupants(&bin)?;
        self.load_skus(&skus)?;
        skus.retain(|sku| force || self.assignment(warehouse, sku).state == State::Draining);
        if skus.is_empty() && bin.occupants > 0 {
            let occupants = self.name_occupants(&bin)?;
            return Err(RuleError::Declined(format!(
                "nothing is draining in {}, which has {occupants}",
                bin.code
            )));
        }
        skus.iter().try_for_each(|sku| self.release(warehouse, sku, Some(code), force))
    }

    fn set_retired(&mut self, warehouse: &WarehouseId, code: &BinCode, retired: bool) -> Result<()> {
        let bin = self.find_bin(warehouse, code)?;
        if retired && bin.occupants > 0 {
            let occupants = self.name_occupants(&bin)?;
            return Err(RuleError::Declined(format!(
                "{} still has {occupants}: move or release that first",
                bin.code
            )));
        }
        let before = self.directory.clone();
        self.put_bin(Bin { retired, ..bin });
        self.recount_classes(warehouse)?;
        self.settle_warehouses(&before)
    }
}

pub(super) fn declined(sku: &Sku, why: impl std::fmt::Display) -> RuleError {
    RuleError::Declined(format!("{} {why}", quoted(sku.as_str())))
}
