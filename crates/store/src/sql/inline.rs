//! SQLite with no threads, for simulations: the caller decides when each transaction runs, and on which
//! connection. Threads would finish in an order that no seed can repeat.

use std::sync::Arc;

use async_trait::async_trait;
use trueshelf_core::Clock;

use super::{Access, Connection, Operation, Tx, sqlite};
use crate::{Error, Result};

/// One whole transaction, from its start to its commit or rollback.
pub type Transaction<'a> = Box<dyn FnOnce(&rusqlite::Connection) + Send + 'a>;

/// Stands between a store and its database.
#[async_trait]
pub trait Executor: Send + Sync + 'static {
    /// Runs `transaction`. An error is a lost connection, before it ran or after.
    async fn run(&self, writes: bool, transaction: Transaction<'_>) -> std::io::Result<()>;
}

#[derive(Clone)]
pub(crate) struct Inline {
    pub(crate) executor: Arc<dyn Executor>,
    pub(crate) clock: Arc<dyn Clock>,
}

impl Inline {
    pub(super) async fn run<T: Send>(&self, access: Access, operation: impl Operation<T>) -> Result<T> {
        let writes = !matches!(access, Access::Read | Access::Audit);
        let mut outcome = None;
        let transaction = |connection: &rusqlite::Connection| {
            let result = connection.query("BEGIN", &[]).and_then(|_| {
                sqlite::plan_once(connection)?;
                let value = operation(&mut Tx::new(connection, self.clock.now()))?;
                connection.query(if writes { "COMMIT" } else { "ROLLBACK" }, &[]).map(|_| value)
            });
            let ended = if connection.is_autocommit() { Ok(()) } else { connection.script("ROLLBACK", "") };
            outcome = Some(ended.and(result));
        };
        self.executor.run(writes, Box::new(transaction)).await.map_err(Error::database)?;
        outcome.unwrap_or_else(|| Err(Error::database("the executor skipped the transaction")))
    }
}
