//! The bin register: a bin is never overbooked, and no event frees a bin or moves a SKU.
//!
//! Every change is worked out in a [`Draft`] under one lock, and then saved in a few statements. Locks
//! by warehouse or by bin would let more run at once, but one event spans warehouses and one import can
//! remap them, and writers already queue for the feed. With a single lock the same inputs give the same
//! bins on either database.

mod actions;
mod catalog;
mod draft;
mod export;
mod import;
mod lists;
mod lookup;
mod mismatches;
mod overrule;
mod rehearsal;
mod rows;
mod warehouses;

use serde::Serialize;
use trueshelf_core::warehouse::{Assignment, State};

pub use actions::Action;
pub use catalog::{CatalogArrival, Receipt};
pub use export::{Export, FileKind};
pub use import::{Import, ImportReport, ImportRequest};
pub use lists::{
    AssignmentFilter, AssignmentPage, BinFilter, BinWithOccupants, HistoryEntry, Order, ProductFilter,
};
pub use lookup::{Found, Match, Matched, Sought};
pub use mismatches::{MismatchReport, MismatchRequest};
pub use overrule::Forced;
pub(super) use overrule::set_all_manual;
pub(super) use warehouses::status;
pub use warehouses::{RegisterStatus, WarehouseSettings, WarehouseStatus, Zone};

use draft::Draft;

/// The most assignments that one answer spells out. The feed has them all.
const CHANGED_SHOWN: usize = 1000;

/// A count of assignments in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[expect(missing_docs, reason = "the fields are the states")]
pub struct Tally {
    pub waiting: u64,
    pub assigned: u64,
    pub draining: u64,
    pub released: u64,
}

impl Tally {
    /// Each state, with its count.
    pub fn each(self) -> [(State, u64); 4] {
        [
            (State::Assigned, self.assigned),
            (State::Waiting, self.waiting),
            (State::Draining, self.draining),
            (State::Released, self.released),
        ]
    }

    /// Counts `count` more in `state`.
    pub fn add(&mut self, state: State, count: u64) {
        *match state {
            State::Waiting => &mut self.waiting,
            State::Assigned => &mut self.assigned,
            State::Draining => &mut self.draining,
            State::Released => &mut self.released,
        } += count;
    }

    /// All of them.
    pub fn total(&self) -> u64 {
        self.waiting + self.assigned + self.draining + self.released
    }
}

/// The assignments that something changed, as each change left them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Changed {
    /// How many.
    pub counts: Tally,
    /// The first thousand, in order.
    pub assignments: Vec<Assignment>,
}

impl Changed {
    fn add(&mut self, assignment: &Assignment) {
        self.counts.add(assignment.state, 1);
        if self.assignments.len() < CHANGED_SHOWN {
            self.assignments.push(assignment.clone());
        }
    }
}
