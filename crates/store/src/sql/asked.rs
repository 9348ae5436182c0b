//! The rows of a statement that has been sent, and may not have been answered yet.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Row;
use crate::{Error, Result};

/// Give it to [`Tx::answer`](super::Tx::answer), or keep it until the transaction has committed.
#[derive(Clone)]
pub(crate) struct Asked(Arc<Mutex<Result<Vec<Row>>>>);

impl Asked {
    pub(super) fn new() -> Self {
        Self(Arc::new(Mutex::new(Ok(Vec::new()))))
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// A large batch is several statements, each of which adds its own.
    pub(super) fn add(&self, more: Vec<Row>) {
        if let Ok(rows) = &mut *self.0.lock() {
            rows.extend(more);
        }
    }

    pub(super) fn fail(&self, error: Error) {
        *self.0.lock() = Err(error);
    }

    /// Fails while a connection still has it to answer.
    pub(crate) fn into_rows(self) -> Result<Vec<Row>> {
        Arc::into_inner(self.0).ok_or_else(|| Error::database("a statement has no answer yet"))?.into_inner()
    }
}
