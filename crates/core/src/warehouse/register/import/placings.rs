//! Putting SKUs where a file says that they are. Everyone leaves before anyone enters, so that a file can swap bins,
//! and only its result must fit.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::groups::Groups;
use super::report::Review;
use crate::warehouse::error::Result;
use crate::warehouse::register::working_copy::Admission;
use crate::warehouse::{Assignment, BinCode, Demand, Misfit, Origin, Register, WarehouseId};
use crate::{Sku, quoted};

/// A row that says which bin a SKU is in.
#[derive(Clone, Serialize, Deserialize)]
pub(in crate::warehouse::register) struct Placing {
    pub(super) row: u64,
    pub(super) warehouse: WarehouseId,
    pub(super) sku: Sku,
    pub(super) bin: BinCode,
    /// Whether the bin is overstock, rather than home.
    pub(super) extra: bool,
    /// The overstock bin that the row had before it was edited.
    pub(super) left: Option<BinCode>,
}

impl Placing {
    pub(super) fn is_so_in(&self, stored: &Assignment) -> bool {
        let bins = if self.extra { &stored.extra_bins } else { stored.bin.as_slice() };
        bins.iter().any(|bin| bin.folded() == self.bin.folded())
    }

    /// Joins the other rows of its SKU, and those of each bin that it enters or leaves.
    pub(super) fn join(&self, groups: &mut Groups, stored: Option<&Assignment>) {
        groups.add_row();
        groups.touch(("sku", &self.warehouse, &self.sku));
        let moves = !stored.is_some_and(|stored| self.is_so_in(stored));
        let old_home = stored.and_then(|stored| stored.bin.as_ref()).filter(|_| moves && !self.extra);
        for bin in moves.then_some(&self.bin).into_iter().chain(old_home).chain(&self.left) {
            groups.touch(("bin", &self.warehouse, bin.folded()));
        }
    }
}

/// What a file says of one SKU in one warehouse: each bin, with the row that first names it.
#[derive(Default)]
struct Placement<'r> {
    home: Option<(BinCode, &'r Placing)>,
    extras: BTreeMap<BinCode, &'r Placing>,
    left: Vec<&'r BinCode>,
    first_row: u64,
}

type Placements<'r> = BTreeMap<(&'r WarehouseId, &'r Sku), Placement<'r>>;

impl Register<'_> {
    /// Gives how many of the SKUs the catalogue has not mentioned.
    pub(super) fn check_placings(
        mut self,
        rows: &[Placing],
        force: bool,
        review: &mut Review,
    ) -> Result<usize> {
        let assignments = self.rearrange(rows, force, review)?;
        Ok(assignments.iter().filter(|it| self.demand(it) == Demand::Unheard).count())
    }

    pub(in crate::warehouse::register) fn put_placings(
        &mut self,
        rows: &[Placing],
        force: bool,
    ) -> Result<()> {
        let mut review = Review::default();
        let assignments = self.rearrange(rows, force, &mut review)?;
        review.finish()?;
        assignments.into_iter().try_for_each(|assignment| self.settle(assignment))
    }

    /// Brings the bins' counts into line with `rows`, and gives the assignments that are then to be settled, in order of row.
    fn rearrange(&mut self, rows: &[Placing], force: bool, review: &mut Review) -> Result<Vec<Assignment>> {
        self.load_skus(rows.iter().map(|row| &row.sku))?;
        self.bins.load(rows.iter().map(|row| (&row.warehouse, &row.bin)))?;
        let mut assignments = BTreeMap::new();
        let mut entering = BTreeMap::new();
        for ((warehouse, sku), placement) in self.placements(rows, review) {
            let before = self.assignment(warehouse, sku);
            let Some(after) = placement.applied_to(&before, review) else { continue };
            before.bins().filter(|bin| !after.occupies(bin)).for_each(|bin| self.bins.leave(warehouse, bin));
            let named = placement.home.into_iter().chain(placement.extras);
            entering
                .extend(named.filter(|(bin, _)| !before.occupies(bin)).map(|(bin, it)| (it.row, (bin, it))));
            assignments.insert(placement.first_row, after);
        }
        let admission = if force { Admission::Forced } else { Admission::Checked };
        self.enter_all(entering.into_values(), admission, review)
            .map(|()| assignments.into_values().collect())
    }

    fn placements<'r>(&self, rows: &'r [Placing], review: &mut Review) -> Placements<'r> {
        let mut placements = Placements::new();
        for placing @ Placing { row, warehouse, sku, bin, extra, left } in rows {
            let code = match self.named_bin(warehouse, bin) {
                Ok(bin) => bin.code.clone(),
                Err(missing) => {
                    review.problems.add(*row, missing.to_string());
                    continue;
                }
            };
            let placement = placements
                .entry((warehouse, sku))
                .or_insert_with(|| Placement { first_row: *row, ..Placement::default() });
            placement.left.extend(left);
            let (first_code, first) = match extra {
                true => (code.clone(), *placement.extras.entry(code.clone()).or_insert(placing)),
                false => placement.home.get_or_insert((code.clone(), placing)).clone(),
            };
            if first_code != code {
                let problem = format!(
                    "row {} gives {} the home {first_code}; give its other bins the role `extra`",
                    first.row,
                    quoted(sku.as_str())
                );
                review.problems.add(*row, problem);
            } else if first.row != *row {
                match left {
                    Some(left) => {
                        review.count(*row, what(placing), Some(overstock(left)), Some(overstock(&code)))
                    }
                    None => review.report.unchanged += 1,
                }
            }
        }
        placements
    }

    fn enter_all<'r>(
        &mut self,
        entering: impl Iterator<Item = (BinCode, &'r Placing)>,
        admission: Admission,
        review: &mut Review,
    ) -> Result<()> {
        let mut last_entered = BTreeMap::new();
        for (code, Placing { row, warehouse, sku, .. }) in entering {
            let Err(misfit) = self.enter(warehouse, &code, sku, admission) else {
                last_entered.insert((warehouse, code), row);
                continue;
            };
            let more = match (&misfit, last_entered.get(&(warehouse, code.clone()))) {
                (Misfit::Full, Some(row)) => {
                    format!(" after row {row}; a bin's `max_skus` says how many it takes")
                }
                (Misfit::Full, None) if !review.problems.is_full() => {
                    let bin = self.bins.get(warehouse, &code).expect("it refused the SKU");
                    format!(", with {}", self.name_occupants(bin)?)
                }
                (Misfit::Blocked | Misfit::Class(..), _) => {
                    "; if the goods are there already, force the import".to_owned()
                }
                _ => String::new(),
            };
            review
                .problems
                .add(*row, format!("{} can't go into {code}: {misfit}{more}", quoted(sku.as_str())));
        }
        Ok(())
    }
}

impl Placement<'_> {
    /// The assignment with the bins that the file gives it. Extra bins that the file omits stay.
    fn applied_to(&self, before: &Assignment, review: &mut Review) -> Option<Assignment> {
        let mut after = before.clone();
        after.extra_bins.retain(|bin| !self.left.contains(&bin));
        if let Some((home, placing)) = &self.home {
            let from = before.bin.as_ref().map(BinCode::to_string);
            review.count(placing.row, what(placing), from, Some(home.to_string()));
            if before.bin.as_ref() != Some(home) {
                after.move_home(home.clone(), Origin::Import);
            }
        }
        for (code, placing) in &self.extras {
            let problem = match &after.bin {
                None => "has no home bin, and so can't have an extra one".to_owned(),
                Some(home) if home == code => format!("has {code} as its home, and so not as an extra bin"),
                Some(_) => {
                    let known = after.occupies(code);
                    let from = placing.left.as_ref().or(known.then_some(code));
                    review.count(placing.row, what(placing), from.map(overstock), Some(overstock(code)));
                    after.extra_bins.extend((!known).then(|| code.clone()));
                    continue;
                }
            };
            review.problems.add(placing.row, format!("{} {problem}", quoted(before.sku.as_str())));
            return None;
        }
        Some(after)
    }
}

fn what(placing: &Placing) -> String {
    format!("{} in {}", placing.sku, placing.warehouse)
}

fn overstock(bin: &BinCode) -> String {
    format!("overstock in {bin}")
}
