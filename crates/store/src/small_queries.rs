//! The small queries that each seller's tasks make again and again.
//!
//! With a transaction each, a thousand sellers would queue for a few connections, for several round trips each. So
//! those that wait together are sent at once, in one transaction, and cost two round trips between them.

use std::sync::Arc;

use jiff::Timestamp;

use crate::merging::{Group, Mergeable};
use crate::sql::{Asked, Backend, Row, Tx};
use crate::{Result, Store};

/// Sends queries, none of which depends on another's answer.
pub(crate) struct SmallQueries(Box<Ask>);

type Ask = dyn Fn(&Tx<'_>) -> Result<Vec<Asked>> + Send + Sync;

impl Mergeable for SmallQueries {
    type Answer = (Timestamp, Vec<Asked>);
    const AT_ONCE: usize = 2;
    const LARGEST_GROUP: usize = 64;

    fn size(&self) -> usize {
        1
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<Self::Answer>> {
        store
            .read(move |tx| group.members().iter().map(|queries| Ok((tx.now, queries.0(tx)?))).collect())
            .await
    }
}

/// Whose queries they are. Each has a line of its own, so that no read of a listing waits behind sweeps.
#[derive(Clone, Copy)]
pub(crate) enum Asker {
    Reader,
    Sweeper,
}

impl Store {
    /// The database's time, and the rows of each query that `ask` sends, from one consistent view. The caller must
    /// have seen to the scope.
    pub(crate) async fn query_together<const N: usize>(
        &self,
        asker: Asker,
        ask: impl Fn(&Tx<'_>) -> Result<[Asked; N]> + Send + Sync + 'static,
    ) -> Result<(Timestamp, [Vec<Row>; N])> {
        let queries = SmallQueries(Box::new(move |tx| ask(tx).map(Vec::from)));
        let (now, asked) = match self.backend {
            // Askers that one wake-up rouses join the line in an order that no seed can repeat.
            Backend::Inline(_) => self.without_scope().read(move |tx| Ok((tx.now, queries.0(tx)?))).await?,
            _ => self.mergers.queries[asker as usize].run(self, queries).await?,
        };
        let rows = asked.into_iter().map(Asked::into_rows).collect::<Result<Vec<_>>>()?;
        Ok((now, rows.try_into().expect("each query has its rows")))
    }
}
