//! Small arrivals of notifications that wait together are stored as one.

use std::sync::Arc;

use trueshelf_store::{Arrival, Group, Mergeable, Outcome, Result, Store};

use crate::Engine;

/// A larger arrival gains nothing, and would keep the small ones waiting.
const SMALL: usize = 64;

pub(crate) struct SmallArrival(Arrival);

impl Mergeable for SmallArrival {
    type Answer = Vec<Outcome>;
    const AT_ONCE: usize = 1;
    const LARGEST_GROUP: usize = 64 * SMALL;

    fn size(&self) -> usize {
        self.0.verdicts.len()
    }

    /// A held message must name its origin.
    fn goes_with(&self, other: &Self) -> bool {
        self.0.origin == other.0.origin
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<Vec<Outcome>>> {
        let origin = group.members()[0].0.origin.clone();
        let verdicts = group.members().iter().flat_map(|it| &it.0.verdicts).cloned().collect();
        store.ingest(Arrival { origin, verdicts }).await.map(|outcomes| group.split(outcomes))
    }
}

impl Engine {
    pub(super) async fn store_arrival(&self, arrival: Arrival) -> Result<Vec<Outcome>> {
        // A shared write can have no scope.
        if arrival.verdicts.len() > SMALL || !self.store.scope().is_everything() {
            return self.store.ingest(arrival).await;
        }
        self.merger.run(&self.store, SmallArrival(arrival)).await
    }
}
