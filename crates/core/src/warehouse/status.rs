//! Counts of what is in the register, and of what a change did to it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::{Assignment, State, WaitReason, Warehouse};

/// The most assignments that one answer spells out. The feed has them all.
const CHANGED_SHOWN: usize = 1000;

/// The number of assignments in each state.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct StateCounts {
    pub waiting: u64,
    pub assigned: u64,
    pub draining: u64,
    pub released: u64,
}

impl StateCounts {
    /// Each state with its count, in the order in which they are shown.
    pub fn each(self) -> [(State, u64); 4] {
        [
            (State::Assigned, self.assigned),
            (State::Waiting, self.waiting),
            (State::Draining, self.draining),
            (State::Released, self.released),
        ]
    }

    pub fn add(&mut self, state: State, count: u64) {
        *match state {
            State::Waiting => &mut self.waiting,
            State::Assigned => &mut self.assigned,
            State::Draining => &mut self.draining,
            State::Released => &mut self.released,
        } += count;
    }

    pub fn total(&self) -> u64 {
        self.waiting + self.assigned + self.draining + self.released
    }
}

/// The assignments that an action, import or event changed, as each change left them.
#[derive(Debug, Clone, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct ChangedAssignments {
    /// The number of changes that ended in each state.
    pub counts: StateCounts,
    /// The first 1,000 changes, in order. The change feed has them all.
    pub assignments: Vec<Assignment>,
}

impl ChangedAssignments {
    pub(super) fn add(&mut self, assignment: &Assignment) {
        self.counts.add(assignment.state, 1);
        if self.assignments.len() < CHANGED_SHOWN {
            self.assignments.push(assignment.clone());
        }
    }

    /// Adds the changes that came after these.
    pub fn extend(&mut self, later: Self) {
        later.counts.each().into_iter().for_each(|(state, count)| self.counts.add(state, count));
        self.assignments.extend(later.assignments.into_iter().take(CHANGED_SHOWN - self.assignments.len()));
    }
}

/// Totals for the whole bin register.
#[derive(Debug, Clone, Default, Serialize, schemars::JsonSchema)]
pub struct RegisterStatus {
    /// The number of catalogue messages that are stored.
    pub events: u64,
    /// When the last catalogue message came.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub last_event_at: Option<Timestamp>,
    /// The number of warehouses.
    pub warehouses: u64,
    pub assignments: StateCounts,
    /// The large changes that are being applied, so that these counts have only a part of them yet.
    pub jobs: Vec<Job>,
}

/// A change to the register that is too large for one commit, and is applied in steps.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct Job {
    /// Who asked for it.
    pub actor: String,
    /// `import`, or the name of an action.
    pub cause: String,
    #[schemars(with = "crate::schema::Time")]
    pub started_at: Timestamp,
    /// The number of steps that are stored and not yet done. A step can give rise to more.
    pub steps_left: u64,
    /// Whether other changes to the register wait until it ends.
    pub exclusive: bool,
}

impl std::fmt::Display for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "a large {} by {}", if self.cause == "import" { "import" } else { "change" }, self.actor)
    }
}

/// A warehouse, with counts of what is in it.
#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
pub struct WarehouseStatus {
    #[serde(flatten)]
    pub warehouse: Warehouse,
    /// The number of bins that are not retired.
    pub bins: u64,
    /// The number of bins that could be handed out now.
    pub open_bins: u64,
    pub assignments: StateCounts,
    /// The number of assigned SKUs that are yet to be put away.
    pub to_put_away: u64,
    /// The number of SKUs that wait, for each reason that has any.
    pub waiting_for: BTreeMap<WaitReason, u64>,
}

/// How full one zone of a warehouse is. Retired bins don't count.
#[derive(Debug, Clone, PartialEq)]
pub struct Zone {
    /// None for the bins that have no zone.
    pub name: Option<String>,
    pub bins: u64,
    /// How many SKUs the bins have room for.
    pub places: u64,
    /// How many SKUs they hold.
    pub taken: u64,
}
