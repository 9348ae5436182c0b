//! Guarantees 11 and 12, and that the register follows the latest snapshot of each product.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::{Sight, Sights, Verdict, count, guarantee};
use crate::journal::{AssignmentRow, Row};

/// Warehouse, bin, and how many SKUs it takes.
pub(crate) const BINS: [(&str, &str, usize); 4] =
    [("W1", "A1", 1), ("W1", "A2", 2), ("W2", "B1", 1), ("W2", "B2", 1)];

/// A catalogue event.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Product {
    pub(crate) sku: &'static str,
    pub(crate) country: &'static str,
    pub(crate) active: bool,
    pub(crate) warehouses: &'static [&'static str],
    pub(crate) sent_at: Timestamp,
}

#[derive(Default)]
pub(super) struct Register {
    /// By SKU and country.
    products: BTreeMap<(&'static str, &'static str), Product>,
    /// By warehouse and SKU.
    assignments: BTreeMap<(String, String), AssignmentRow>,
}

fn bins(row: &AssignmentRow) -> Vec<&String> {
    row.bin.iter().chain(&row.extra_bins).collect()
}

impl Register {
    pub(super) fn live_in<'a>(
        &'a self,
        warehouse: &'a str,
    ) -> impl Iterator<Item = &'a AssignmentRow> + Clone {
        self.assignments.values().filter(move |it| it.warehouse == warehouse && it.state != "released")
    }

    /// For the commit of an action whose sender had `seen` this.
    pub(super) fn check_is_as(&self, seen: &AssignmentRow) -> Verdict {
        let stored = &self.assignments[&(seen.warehouse.clone(), seen.sku.clone())];
        guarantee!(12, stored == seen, "an action on {seen:?} was applied to {stored:?}");
        Ok(())
    }

    /// Gives the assignments that changed.
    pub(super) fn commit(
        &mut self,
        rows: &[Row],
        products: Vec<(Product, bool)>,
        by_hand: bool,
        sights: &mut Sights,
    ) -> Verdict<Vec<AssignmentRow>> {
        let mut changed = Vec::new();
        for (product, was_held) in &products {
            let latest = self.products.entry((product.sku, product.country)).or_insert(*product);
            if product.sent_at >= latest.sent_at {
                *latest = *product;
            }
            let is_stale = (latest.active, latest.warehouses) != (product.active, product.warehouses);
            guarantee!(7, is_stale == *was_held, "{product:?}: stale is {is_stale}, and held is {was_held}");
        }
        for row in rows {
            let Row::Assignment(new) = row else { continue };
            let old = self.assignments.insert((new.warehouse.clone(), new.sku.clone()), new.clone());
            if old.as_ref().is_some_and(|old| old.bin.is_some() && bins(old) != bins(new)) {
                guarantee!(11, by_hand, "an event turned {old:?} into {new:?}");
                count(sights, Sight::BinGivenUp);
            }
            match new.state.as_str() {
                "waiting" => count(sights, Sight::NoFreeBin),
                "draining" => count(sights, Sight::Draining),
                _ => {}
            }
            changed.extend((old.as_ref() != Some(new)).then(|| new.clone()));
        }
        if !(changed.is_empty() && products.is_empty()) {
            self.check()?;
        }
        Ok(changed)
    }

    fn check(&self) -> Verdict {
        for (warehouse, bin, room) in BINS {
            let here = || self.assignments.values().filter(|it| it.warehouse == warehouse);
            let occupants = here().flat_map(bins).filter(|it| *it == bin).count();
            guarantee!(11, occupants <= room, "{bin} takes {room} SKUs, and has {occupants}");
            let waiting = here().find(|it| it.state == "waiting");
            guarantee!(2, occupants == room || waiting.is_none(), "{bin} has room for {waiting:?}");

            for (sku, _) in self.products.keys() {
                let wants = |it: &Product| it.sku == *sku && it.active && it.warehouses.contains(&warehouse);
                let row = here().find(|it| it.sku == *sku);
                let expected =
                    match (self.products.values().any(wants), row.is_some_and(|it| it.bin.is_some())) {
                        (true, true) => "assigned",
                        (true, false) => "waiting",
                        (false, true) => "draining",
                        (false, false) => "released",
                    };
                let state = row.map_or("released", |it| &it.state);
                guarantee!(2, state == expected, "{sku} is {state} in {warehouse}, and should be {expected}");
            }
        }
        Ok(())
    }
}
