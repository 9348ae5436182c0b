//! What is in the bins today, and which bins were found empty.

use std::collections::BTreeMap;

use super::importer::Importer;
use crate::warehouse::error::Result;
use crate::warehouse::files::{AssignmentRow, ReleaseRow};
use crate::warehouse::register::working_copy::Admission;
use crate::warehouse::{Assignment, BinCode, Demand, Misfit, Origin, RuleError, WarehouseId};
use crate::{Sku, quoted};

/// What a file says of one SKU in one warehouse: each bin, with the row that first names it.
#[derive(Default)]
struct Placement {
    home: Option<(u64, BinCode)>,
    extras: BTreeMap<BinCode, u64>,
}

type Placements<'r> = BTreeMap<(&'r WarehouseId, &'r Sku), Placement>;

impl Importer<'_, '_> {
    pub(super) fn assignments(&mut self, rows: &[(u64, AssignmentRow)], force: bool) -> Result<()> {
        self.register.load_skus(rows.iter().map(|(_, row)| &row.sku))?;
        self.register
            .bins
            .load(rows.iter().filter_map(|(_, row)| Some((&row.warehouse, row.bin.as_ref()?))))?;
        let placements = self.placements(rows);

        // Everyone leaves before anyone enters, so that a file can swap bins, and only its result must fit.
        let mut assignments = Vec::new();
        let mut entering = BTreeMap::new();
        for ((warehouse, sku), placement) in placements {
            let before = self.register.assignment(warehouse, sku);
            let Some(after) = self.rearranged(&before, &placement) else { continue };
            before
                .bins()
                .filter(|bin| !after.occupies(bin))
                .for_each(|bin| self.register.bins.leave(warehouse, bin));
            let named = placement
                .home
                .into_iter()
                .chain(placement.extras.into_iter().map(|(bin, number)| (number, bin)));
            entering.extend(
                named
                    .filter(|(_, bin)| !before.occupies(bin))
                    .map(|(number, bin)| (number, (warehouse, bin, sku))),
            );
            assignments.push(after);
        }
        self.enter_all(entering, if force { Admission::Forced } else { Admission::Checked })?;
        self.check()?;

        let unheard = assignments.iter().filter(|it| self.register.demand(it) == Demand::Unheard).count();
        if unheard > 0 {
            self.report.notes.push(format!(
                "SKUs that the catalogue has not mentioned yet: {unheard}. They keep their bins; `warehouses check` lists them."
            ));
        }
        assignments.into_iter().try_for_each(|assignment| self.register.settle(assignment))
    }

    fn placements<'r>(&mut self, rows: &'r [(u64, AssignmentRow)]) -> Placements<'r> {
        let mut placements = Placements::new();
        let mut without_bin = 0;
        for (number, AssignmentRow { warehouse, sku, bin, extra }) in rows {
            let code = match bin.as_ref().map(|code| self.register.named_bin(warehouse, code)) {
                Some(Ok(bin)) => bin.code.clone(),
                Some(Err(missing)) => {
                    self.problems.add(*number, missing.to_string());
                    continue;
                }
                None => {
                    without_bin += 1;
                    continue;
                }
            };
            let placement = placements.entry((warehouse, sku)).or_default();
            let (first, first_code) = match extra {
                true => (*placement.extras.entry(code.clone()).or_insert(*number), code.clone()),
                false => placement.home.get_or_insert((*number, code.clone())).clone(),
            };
            if first_code != code {
                let sku = quoted(sku.as_str());
                self.problems.add(
                    *number,
                    format!(
                        "row {first} gives {sku} the home {first_code}; give its other bins the role `extra`"
                    ),
                );
            } else if first != *number {
                self.report.unchanged += 1;
            }
        }
        if without_bin > 0 {
            self.report.unchanged += without_bin;
            self.report.notes.push(format!("Rows that name no bin, and so change nothing: {without_bin}."));
        }
        placements
    }

    /// The assignment with the bins that the file gives it. Extra bins that the file omits stay.
    fn rearranged(&mut self, before: &Assignment, placement: &Placement) -> Option<Assignment> {
        let mut after = before.clone();
        if let Some((_, home)) = &placement.home {
            self.count(before.bin.as_ref(), Some(home));
            if before.bin.as_ref() != Some(home) {
                after.move_home(home.clone(), Origin::Import);
            }
        }
        for (code, number) in &placement.extras {
            let problem = match &after.bin {
                None => "has no home bin, and so can't have an extra one".to_owned(),
                Some(home) if home == code => format!("has {code} as its home, and so not as an extra bin"),
                Some(_) => {
                    let known = after.occupies(code);
                    self.count(known.then_some(code), Some(code));
                    after.extra_bins.extend((!known).then(|| code.clone()));
                    continue;
                }
            };
            self.problems.add(*number, format!("{} {problem}", quoted(before.sku.as_str())));
            return None;
        }
        Some(after)
    }

    fn enter_all(
        &mut self,
        entering: BTreeMap<u64, (&WarehouseId, BinCode, &Sku)>,
        admission: Admission,
    ) -> Result<()> {
        let mut last_entered = BTreeMap::new();
        for (number, (warehouse, code, sku)) in entering {
            let Err(misfit) = self.register.enter(warehouse, &code, sku, admission) else {
                last_entered.insert((warehouse, code), number);
                continue;
            };
            let more = match (&misfit, last_entered.get(&(warehouse, code.clone()))) {
                (Misfit::Full, Some(row)) => {
                    format!(" after row {row}; a bin's `max_skus` says how many it takes")
                }
                (Misfit::Full, None) if !self.problems.is_full() => {
                    let bin = self.register.bins.get(warehouse, &code).expect("it refused the SKU");
                    format!(", with {}", self.register.name_occupants(bin)?)
                }
                (Misfit::Blocked | Misfit::Class(..), _) => {
                    "; if the goods are there already, force the import".to_owned()
                }
                _ => String::new(),
            };
            self.problems
                .add(number, format!("{} can't go into {code}: {misfit}{more}", quoted(sku.as_str())));
        }
        Ok(())
    }

    pub(super) fn releases(&mut self, rows: &[(u64, ReleaseRow)]) -> Result<()> {
        self.register.load_skus(rows.iter().map(|(_, row)| &row.sku))?;
        for (number, ReleaseRow { warehouse, sku, bin }) in rows {
            let before = self.register.assignment(warehouse, sku);
            match self.register.release(warehouse, sku, bin.as_ref(), false) {
                Err(RuleError::NotFound(why) | RuleError::Declined(why)) => self.problems.add(*number, why),
                released => released?,
            }
            self.count(Some(&before), Some(&self.register.assignment(warehouse, sku)));
        }
        Ok(())
    }
}
