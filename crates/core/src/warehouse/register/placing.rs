//! Bringing assignments into line with the catalogue, and serving those that wait, oldest first.

use super::Register;
use super::bin_cache::PoolKey;
use super::steps::Work;
use super::working_copy::Admission;
use crate::Sku;
use crate::warehouse::error::Result;
use crate::warehouse::{
    Assignment, Bin, BinCode, Demand, Mode, Origin, State, Step, WaitReason, WarehouseId,
};

const FIRST_PAGE: u32 = 8;
/// Few enough that SKUs which are each in many warehouses still take little memory.
const LARGEST_PAGE: u32 = 256;

impl Register<'_> {
    /// Does what a SKU's products ask of every warehouse.
    pub(super) fn settle_sku(&mut self, sku: &Sku) -> Result<()> {
        let record = &self.skus[sku];
        let mut demands = self.directory.asked_of(&record.products);
        for (name, stored) in &record.assignments {
            let demand = self.directory.demand(&stored.assignment, demands.remove(name), &record.products);
            demands.insert(name.clone(), demand);
        }
        demands.into_iter().try_for_each(|(name, demand)| self.apply(self.assignment(&name, sku), demand))
    }

    /// Stores an assignment whose bins are as they should be, in the state that its products give it.
    pub(super) fn settle(&mut self, assignment: Assignment) -> Result<()> {
        let demand = self.demand(&assignment);
        self.apply(assignment, demand)
    }

    /// As [`settle`](Self::settle) after a SKU gave up bins. If it needs another, it joins the back of the line.
    pub(super) fn settle_last(&mut self, assignment: Assignment) -> Result<()> {
        if assignment.step(self.demand(&assignment)) != Step::Place {
            return self.settle(assignment);
        }
        let reason =
            self.directory.named(&assignment.warehouse)?.class_for(self.class(&assignment.sku)).err();
        self.back_of_the_line.push((assignment.warehouse.clone(), assignment.sku.clone()));
        self.put_assignment(waiting(assignment, reason.unwrap_or(WaitReason::NoFreeBin)));
        Ok(())
    }

    pub(super) fn demand(&self, assignment: &Assignment) -> Demand {
        let products = &self.skus[&assignment.sku].products;
        let asked = self.directory.asked_of(products).remove(&assignment.warehouse);
        self.directory.demand(assignment, asked, products)
    }

    fn apply(&mut self, assignment: Assignment, demand: Demand) -> Result<()> {
        let settled = match assignment.step(demand) {
            Step::Stay => assignment,
            Step::Become(state) => Assignment { state, reason: None, ..assignment },
            Step::Wait(reason) => waiting(assignment, reason),
            Step::Place => match self.place(&assignment)? {
                Ok(home) => Assignment {
                    state: State::Assigned,
                    bin: Some(home),
                    reason: None,
                    origin: Some(Origin::Auto),
                    to_put_away: true,
                    ..assignment
                },
                Err(reason) => waiting(assignment, reason),
            },
        };
        self.put_assignment(settled);
        Ok(())
    }

    fn place(&mut self, assignment: &Assignment) -> Result<Result<BinCode, WaitReason>> {
        let Assignment { warehouse, sku, last_bin, .. } = assignment;
        let class = match self.directory.named(warehouse)?.class_for(self.class(sku)) {
            Ok(class) => class,
            Err(reason) => return Ok(Err(reason)),
        };
        let best = self.bins.best_open(&(warehouse.clone(), class.clone()))?;
        let [previous, best] = [last_bin, &best].map(|code| self.bins.get(warehouse, code.as_ref()?));
        let Some(home) = Bin::choose(&class, previous, best).map(|bin| bin.code.clone()) else {
            return Ok(Err(WaitReason::NoFreeBin));
        };
        self.enter(warehouse, &home, sku, Admission::Checked).expect("an open bin admits its own class");
        Ok(Ok(home))
    }

    /// Ends the change with the steps that hand out whatever room it has made.
    pub(super) fn serve_waiting_last(&mut self) {
        let pools = std::mem::take(&mut self.bins.opened).into_iter().map(|pool| Work::Serve(pool, 0));
        let last = self.back_of_the_line.drain(..).map(|(name, sku)| Work::Settle(Some(name), vec![sku]));
        self.writes.steps.extend(pools.chain(last).map(|work| work.packed()));
    }

    pub(super) fn serve(&mut self, pool: PoolKey, mut after_turn: u64) -> Result<()> {
        let (name, class) = &pool;
        let Some(warehouse) = self.directory.0.get(name).cloned() else { return Ok(()) };
        let mut limit = FIRST_PAGE;
        while warehouse.mode == Mode::Auto && self.bins.best_open(&pool)?.is_some() {
            let page = self.source.waiting_for_bin(&warehouse, class, after_turn, limit)?;
            let Some((_, last_turn)) = page.last() else { break };
            after_turn = *last_turn;
            limit = (limit * 2).min(LARGEST_PAGE);
            self.load_skus(page.iter().map(|(sku, _)| sku))?;
            page.iter().try_for_each(|(sku, _)| self.settle(self.assignment(name, sku)))?;
            if self.is_full() {
                self.do_next([Work::Serve(pool, after_turn)].into_iter());
                break;
            }
        }
        Ok(())
    }

    /// Settles SKUs in one warehouse, or in all, until the commit is full.
    pub(super) fn settle_some(&mut self, warehouse: Option<WarehouseId>, mut skus: Vec<Sku>) -> Result<()> {
        while !skus.is_empty() {
            let few: Vec<_> = skus.drain(..skus.len().min(LARGEST_PAGE as usize)).collect();
            self.load_skus(&few)?;
            few.iter().try_for_each(|sku| match &warehouse {
                Some(name) => self.settle(self.assignment(name, sku)),
                None => self.settle_sku(sku),
            })?;
            if self.is_full() && !skus.is_empty() {
                self.do_next([Work::Settle(warehouse, skus)].into_iter());
                break;
            }
        }
        Ok(())
    }

    /// Looks again at what waits of `skus`, once their classes have changed.
    pub(super) fn reconsider_skus<'a>(&mut self, skus: impl Iterator<Item = &'a Sku>) -> Result<()> {
        let all = skus.flat_map(|sku| self.skus[sku].assignments.values());
        let mut waiting: Vec<_> = all.filter(|it| it.assignment.state == State::Waiting).cloned().collect();
        waiting.sort_by_key(|record| record.turn);
        waiting.into_iter().try_for_each(|record| self.settle(record.assignment))
    }
}

fn waiting(assignment: Assignment, reason: WaitReason) -> Assignment {
    Assignment { state: State::Waiting, reason: Some(reason), ..assignment }
}
