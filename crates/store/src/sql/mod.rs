//! What operations need of a database, and the backends that supply it.
//!
//! Statements number their parameters `?1`, `?2`…, and may hold these marks:
//! - `{rows}`: a table of the rows given to [`Tx::batch`], with columns `column1`, `column2`…
//! - `{for update}`, `{for share}`: row locks, where writers run side by side.
//! - `{only due}`, after `listings`: few rows are due. SQLite keeps no statistics here, and can't know that.
//! - `{by INDEX}`, after a table: the index that SQLite must use, for the same reason.
//! - `{own seller COLUMN}`, `{own warehouse COLUMN}`: whether the column names a member of the transaction's scope.
//!   [`Tx::batch`] doesn't take these.
//!
//! Statements run in the order in which they are given, but a server may be far away, so only one whose rows are wanted
//! is waited for. The failure of any other shows at a later statement, or at the commit.

mod asked;
mod backup;
mod conditions;
mod copy;
mod files;
pub(crate) mod inline;
mod own;
pub(crate) mod postgres;
mod row;
mod scratch;
mod scrub;
mod sqlite;
mod trigrams;
mod tx;
mod value;

use std::any::Any;
use std::pin::Pin;
use std::sync::Arc;

use trueshelf_core::Clock;

pub(crate) use asked::Asked;
pub(crate) use conditions::Conditions;
pub use files::remove_abandoned_copies;
pub(crate) use row::Row;
pub(crate) use scratch::Scratch;
pub(crate) use tx::{Access, Operation, SMALL_WRITE, Tx};
pub(crate) use value::{FromCell, Json, Param, params};

use tx::Connection;

use crate::{Database, Error, Result};

#[derive(Clone)]
pub(crate) enum Backend {
    Sqlite(Arc<sqlite::Sqlite>),
    Postgres(Arc<postgres::Postgres>),
    Inline(inline::Inline),
}

impl Backend {
    pub(crate) async fn connect(database: &Database, clock: Arc<dyn Clock>) -> Result<Self> {
        match database {
            Database::Sqlite(path) => sqlite::Sqlite::open(path.clone(), clock).await.map(Self::Sqlite),
            Database::Postgres(server) => postgres::Postgres::open(server, clock).await.map(Self::Postgres),
        }
    }

    pub(crate) async fn run<T: Send + 'static>(
        &self,
        access: Access,
        operation: impl Operation<T>,
    ) -> Result<T> {
        let boxed = Box::new(|tx: &mut Tx<'_>| Ok(Box::new(operation(tx)?) as AnyValue));
        let value = self.run_boxed(access, boxed).await?;
        Ok(*value.downcast().expect("it is what the operation returned"))
    }

    /// Neither generic nor an `async fn`, so that the backends are compiled once, and not once for each
    /// operation in each crate that calls it.
    fn run_boxed(
        &self,
        access: Access,
        operation: Box<dyn Operation<AnyValue>>,
    ) -> Pin<Box<dyn Future<Output = Result<AnyValue>> + Send + '_>> {
        match self {
            Self::Sqlite(sqlite) if matches!(access, Access::Read | Access::Audit) => {
                Box::pin(sqlite.read(operation))
            }
            Self::Sqlite(sqlite) => Box::pin(sqlite.write(access, operation)),
            Self::Postgres(postgres) => Box::pin(postgres.run(access, operation)),
            Self::Inline(inline) => Box::pin(inline.run(access, operation)),
        }
    }
}

/// Replaces each `{by INDEX}` with what `hint` makes of the name.
fn with_index_hints(sql: &str, hint: impl Fn(&str) -> String) -> String {
    let mut parts = sql.split("{by ");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.filter_map(|part| part.split_once('}')).fold(start, |sql, (index, rest)| sql + &hint(index) + rest)
}

type AnyValue = Box<dyn Any + Send>;

impl Error {
    /// Whether the database has run out of disk or memory, which can fail a large write and spare a small one.
    pub(crate) fn is_exhaustion(&self) -> bool {
        self.database_cause().is_some_and(|it| sqlite::is_exhaustion(it) || postgres::is_exhaustion(it))
    }

    /// Whether the server itself turned a statement down, and so has undone its transaction.
    pub(crate) fn is_rejection(&self) -> bool {
        self.database_cause().is_some_and(postgres::is_rejection)
    }
}
