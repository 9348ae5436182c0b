//! What becomes of an accepted write, and the script that decides it.

use std::time::Duration;

use crate::Issue;
use crate::amazon::truth::Key;

/// What becomes of a write after Amazon has answered `ACCEPTED`. Times count from that answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    /// It shows in `attributes` after `recorded_after`, and reaches shoppers after `after`.
    Live { recorded_after: Duration, after: Duration },
    /// It shows in `attributes` together with a new issue, and never reaches shoppers. Without an `issue`, that
    /// is an error which names the attributes that were written.
    Rejected { after: Duration, issue: Option<Issue> },
    /// It shows in `attributes`, and never reaches shoppers.
    Recorded { after: Duration },
    /// It leaves no trace.
    Dropped,
}

impl Fate {
    /// Recorded and live at the same moment.
    pub fn live_after(after: Duration) -> Self {
        Self::Live { recorded_after: after, after }
    }

    /// With an error that names the attributes that were written.
    pub fn rejected_after(after: Duration) -> Self {
        Self::Rejected { after, issue: None }
    }

    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Live { .. } => "live",
            Self::Rejected { .. } => "rejected",
            Self::Recorded { .. } => "recorded",
            Self::Dropped => "dropped",
        }
    }
}

struct Planned {
    seller: Option<String>,
    sku: Option<String>,
    fate: Fate,
}

pub(super) struct Fates {
    pub(super) usual: Fate,
    planned: Vec<Planned>,
}

impl Fates {
    pub(super) fn new() -> Self {
        Self { usual: Fate::live_after(Duration::ZERO), planned: Vec::new() }
    }

    pub(super) fn plan(&mut self, seller: Option<&str>, sku: Option<&str>, fate: Fate) {
        self.planned.push(Planned { seller: seller.map(String::from), sku: sku.map(String::from), fate });
    }

    pub(super) fn next(&mut self, key: Key<'_>) -> Fate {
        let covers = |plan: &Planned| {
            plan.seller.as_deref().is_none_or(|only| only == key.seller)
                && plan.sku.as_deref().is_none_or(|only| only == key.sku)
        };
        match self.planned.iter().position(covers) {
            Some(index) => self.planned.remove(index).fate,
            None => self.usual.clone(),
        }
    }
}
