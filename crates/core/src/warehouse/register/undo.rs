//! Taking back a release that was a mistake.
//!
//! The freed bin has usually gone straight to a SKU that waited. Until someone has put that SKU away, it is only a
//! promise, and can be taken back too.

use super::Register;
use super::actions::declined;
use super::working_copy::Admission;
use crate::Sku;
use crate::warehouse::error::Result;
use crate::warehouse::{Assignment, Bin, HistoryOf, Misfit, Origin, PastRelease, State, WarehouseId};

impl Register<'_> {
    pub(super) fn undo_release(&mut self, warehouse: &WarehouseId, sku: &Sku) -> Result<()> {
        self.directory.named(warehouse)?;
        self.load_skus([sku])?;
        let history = HistoryOf::Assignment(warehouse.clone(), sku.clone());
        let PastRelease { entry, before, freed, .. } =
            PastRelease::latest(self.source.latest_history(&history, PastRelease::WITHIN)?)
                .ok_or_else(|| declined(sku, format!("has no release to undo in {warehouse}")))?;

        let mut assignment = self.assignment(warehouse, sku);
        // A SKU that is still wanted may have been promised a new home since.
        if let Some(home) =
            assignment.bin.clone().filter(|home| is_promised(&assignment) && !before.occupies(home))
        {
            self.bins.leave(warehouse, &home);
            assignment.vacate(&home);
        }
        let mut displaced = Vec::new();
        for code in &freed {
            if !assignment.occupies(code) {
                let bin = self.find_bin(warehouse, code)?;
                displaced.extend(self.make_room(&bin, entry.id)?);
                self.enter_again(&bin, sku)?;
                assignment.extra_bins.push(bin.code);
            }
        }
        let has_new_home = assignment.bin.as_ref().is_some_and(|home| !before.occupies(home));
        if let Some(home) = before.bin.filter(|home| assignment.occupies(home) && !has_new_home) {
            assignment.extra_bins.retain(|bin| *bin != home);
            assignment.extra_bins.extend(assignment.bin.replace(home.clone()).filter(|other| *other != home));
            let Assignment { last_bin, origin, to_put_away, .. } = before;
            assignment = Assignment { last_bin, origin, to_put_away, ..assignment };
        }
        self.settle(assignment)?;
        displaced.into_iter().try_for_each(|other| self.send_back(other))
    }

    /// If `bin` is full, takes out the last SKU that it was promised to since the history's entry `since`.
    fn make_room(&mut self, bin: &Bin, since: u64) -> Result<Option<Assignment>> {
        if bin.admits(None) != Err(Misfit::Full) {
            return Ok(None);
        }
        let occupants = self.stored_occupants(bin)?;
        self.load_skus(&occupants)?;
        let records = occupants.iter().map(|sku| &self.skus[sku].assignments[&bin.warehouse]);
        let promised = records.filter(|it| {
            it.turn > since && is_promised(&it.assignment) && it.assignment.bin.as_ref() == Some(&bin.code)
        });
        let Some(stored) = promised.max_by_key(|record| record.turn).map(|it| it.assignment.clone()) else {
            return Ok(None);
        };
        let mut other = stored.clone();
        other.vacate(&bin.code);
        self.bins.leave(&bin.warehouse, &bin.code);
        Ok(Some(Assignment { last_bin: stored.last_bin, ..other }))
    }

    fn enter_again(&mut self, bin: &Bin, sku: &Sku) -> Result<()> {
        let Err(misfit) = self.enter(&bin.warehouse, &bin.code, sku, Admission::Forced) else {
            return Ok(());
        };
        let told = self.latest_changes(&HistoryOf::Bin(bin.warehouse.clone(), bin.code.clone()), 1)?;
        let why = match misfit {
            Misfit::Full => format!("it now has {}", self.name_occupants(bin)?),
            other => other.to_string(),
        };
        Err(declined(sku, format!("can't have {} back, since {why}{told}", bin.code)))
    }

    /// Gives a displaced SKU another bin, or else the place in line that it had.
    fn send_back(&mut self, assignment: Assignment) -> Result<()> {
        let Assignment { warehouse, sku, .. } = assignment.clone();
        let history = HistoryOf::Assignment(warehouse.clone(), sku.clone());
        let mut turn = self.skus[&sku].assignments[&warehouse].turn;
        for entry in self.source.latest_history(&history, PastRelease::WITHIN)? {
            match entry.assignments() {
                _ if entry.id >= turn => {}
                Some((_, after)) if after.state == State::Waiting => turn = entry.id,
                _ => break,
            }
        }
        self.settle(assignment)?;
        let record = self.sku_mut(&sku).assignments.get_mut(&warehouse).expect("it was just stored");
        if record.assignment.state == State::Waiting {
            record.turn = turn;
        }
        Ok(())
    }
}

/// A bin that a person chose may have been filled as they did so.
fn is_promised(assignment: &Assignment) -> bool {
    assignment.to_put_away && assignment.origin == Some(Origin::Auto)
}
