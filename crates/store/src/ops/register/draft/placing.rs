//! Bringing assignments into line with the catalogue, and serving those that wait, oldest first.

use std::collections::BTreeSet;

use trueshelf_core::Sku;
use trueshelf_core::warehouse::{
    Assignment, Bin, BinCode, Demand, Mode, Origin, State, Step, WaitReason, WarehouseId,
};

use super::bins::PoolKey;
use super::{Draft, Entry};
use crate::Result;
use crate::sql::{Row, params};

const FIRST_PAGE: u32 = 8;
const LARGEST_PAGE: u32 = 4096;

impl Draft<'_> {
    /// Does what a SKU's products ask of every warehouse.
    pub(crate) fn settle_sku(&mut self, sku: &Sku) -> Result<()> {
        let dossier = &self.dossiers[sku];
        let mut demands = self.directory.asked_of(&dossier.products);
        for (name, (assignment, _)) in &dossier.assignments {
            let demand = self.directory.demand(assignment, demands.remove(name), &dossier.products);
            demands.insert(name.clone(), demand);
        }
        demands.into_iter().try_for_each(|(name, demand)| self.apply(self.assignment(&name, sku), demand))
    }

    /// Stores an assignment whose bins are as they should be, in the state that its products give it.
    pub(crate) fn settle(&mut self, assignment: Assignment) -> Result<()> {
        let demand = self.demand(&assignment);
        self.apply(assignment, demand)
    }

    /// As [`settle`](Self::settle) after a SKU gave up bins. If it needs another, it joins the back of the line.
    pub(crate) fn settle_last(&mut self, assignment: Assignment) -> Result<()> {
        if assignment.step(self.demand(&assignment)) != Step::Place {
            return self.settle(assignment);
        }
        let reason = self.warehouse(&assignment.warehouse)?.class_for(self.class(&assignment.sku)).err();
        self.back_of_the_line.push((assignment.warehouse.clone(), assignment.sku.clone()));
        self.put_assignment(waiting(assignment, reason.unwrap_or(WaitReason::NoFreeBin)));
        Ok(())
    }

    pub(crate) fn demand(&self, assignment: &Assignment) -> Demand {
        let products = &self.dossiers[&assignment.sku].products;
        let asked = self.directory.asked_of(products).remove(&assignment.warehouse);
        self.directory.demand(assignment, asked, products)
    }

    fn apply(&mut self, assignment: Assignment, demand: Demand) -> Result<()> {
        let settled = match assignment.step(demand) {
            Step::Stay => assignment,
            Step::Become(state) => Assignment { state, reason: None, ..assignment },
            Step::Wait(reason) => waiting(assignment, reason),
            Step::Place => match self.place(&assignment)? {
                Ok(home) => {
                    let (state, origin) = (State::Assigned, Some(Origin::Auto));
                    Assignment { state, bin: Some(home), reason: None, origin, ..assignment }
                }
                Err(reason) => waiting(assignment, reason),
            },
        };
        self.put_assignment(settled);
        Ok(())
    }

    fn place(&mut self, assignment: &Assignment) -> Result<Result<BinCode, WaitReason>> {
        let Assignment { warehouse, sku, last_bin, .. } = assignment;
        let class = match self.warehouse(warehouse)?.class_for(self.class(sku)) {
            Ok(class) => class,
            Err(reason) => return Ok(Err(reason)),
        };
        let best = self.best_open(&(warehouse.clone(), class.clone()))?;
        let [previous, best] = [last_bin, &best].map(|code| self.bin(warehouse, code.as_ref()?));
        let Some(home) = Bin::choose(&class, previous, best).map(|bin| bin.code.clone()) else {
            return Ok(Err(WaitReason::NoFreeBin));
        };
        self.enter(warehouse, &home, sku, Entry::Checked).expect("an open bin admits its own class");
        Ok(Ok(home))
    }

    /// Hands out whatever room this draft has made.
    pub(crate) fn serve_waiting(&mut self) -> Result<()> {
        std::mem::take(&mut self.bins.opened).iter().try_for_each(|pool| self.serve(pool))?;
        let last = std::mem::take(&mut self.back_of_the_line);
        last.iter().try_for_each(|(warehouse, sku)| self.settle(self.assignment(warehouse, sku)))
    }

    fn serve(&mut self, pool @ (name, class): &PoolKey) -> Result<()> {
        let warehouse = self.warehouse(name)?.clone();
        let (assumed, mut after, mut limit) = (warehouse.assumed_class(), Vec::new(), FIRST_PAGE);
        while warehouse.mode == Mode::Auto && self.best_open(pool)?.is_some() {
            let page = self.tx.query(
                "SELECT a.sku, a.walk FROM assignments AS a LEFT JOIN sku_classes AS c ON c.sku = a.sku
                 WHERE a.state = 'waiting' AND a.warehouse = ?1 AND a.walk > ?2 AND a.reason = 'no_free_bin'
                     AND coalesce(c.class, ?3) = ?4
                 ORDER BY a.walk LIMIT ?5",
                params![name, after.as_slice(), assumed.as_ref(), class, limit],
            )?;
            let take = |mut row: Row| Ok((row.take()?, row.take()?));
            let page: Vec<(Sku, Vec<u8>)> = page.into_iter().map(take).collect::<Result<_>>()?;
            let Some((_, last)) = page.last() else { break };
            (after, limit) = (last.clone(), (limit * 2).min(LARGEST_PAGE));
            self.load_skus(page.iter().map(|(sku, _)| sku))?;
            page.iter().try_for_each(|(sku, _)| self.settle(self.assignment(name, sku)))?;
        }
        Ok(())
    }

    /// Looks again at everything that waits in a warehouse, once its settings or its classes have changed.
    pub(crate) fn reconsider(&mut self, warehouse: &WarehouseId) -> Result<()> {
        let skus = self.load_stored(warehouse, &[State::Waiting])?;
        self.bins.opened.retain(|(name, _)| name != warehouse);
        skus.iter().try_for_each(|sku| self.settle(self.assignment(warehouse, sku)))
    }

    /// Looks again at what waits of `skus`, once their classes have changed.
    pub(crate) fn reconsider_skus<'a>(&mut self, skus: impl Iterator<Item = &'a Sku>) -> Result<()> {
        let all = skus.flat_map(|sku| self.dossiers[sku].assignments.values());
        let mut waiting: Vec<_> = all.filter(|(it, _)| it.state == State::Waiting).cloned().collect();
        waiting.sort_by_key(|(_, turn)| *turn);
        waiting.into_iter().try_for_each(|(assignment, _)| self.settle(*assignment))
    }

    /// Looks again at every SKU that events have put under any of `names`, once ids mean other warehouses.
    pub(crate) fn remap(&mut self, names: &BTreeSet<WarehouseId>) -> Result<()> {
        // Those already in a line are served before those who only now join it.
        names.iter().try_for_each(|name| self.reconsider(name))?;
        for name in names {
            let skus = self.load_stored(name, &[State::Assigned, State::Draining, State::Waiting])?;
            skus.iter().try_for_each(|sku| self.settle_sku(sku))?;
        }
        Ok(())
    }

    /// Loads the SKUs that the tables have in any of `states`, and gives them oldest first.
    fn load_stored(&mut self, warehouse: &WarehouseId, states: &[State]) -> Result<Vec<Sku>> {
        let rows = self.tx.batch(
            "SELECT turn, sku FROM assignments WHERE (state, warehouse) IN ({rows})",
            states.iter().map(|state| params![*state, warehouse]),
        )?;
        let in_turn: BTreeSet<(u64, Sku)> =
            rows.into_iter().map(|mut row| Ok((row.take()?, row.take()?))).collect::<Result<_>>()?;
        let skus: Vec<_> = in_turn.into_iter().map(|(_, sku)| sku).collect();
        self.load_skus(&skus).map(|()| skus)
    }
}

fn waiting(assignment: Assignment, reason: WaitReason) -> Assignment {
    Assignment { state: State::Waiting, reason: Some(reason), ..assignment }
}
