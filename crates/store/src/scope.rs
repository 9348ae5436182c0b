//! A handle that sees only some sellers and warehouses.
//!
//! It fails closed. [`Store::read`] and [`Store::write`] refuse to run on such a handle, so an operation that knows
//! nothing of scopes can't be reached through one. An operation that does keep to `tx.scope` says so by running on
//! [`Store::read_in_scope`] or [`Store::write_in_scope`] instead.

use trueshelf_core::Scope;

use crate::sql::{Access, Operation, Tx};
use crate::{Error, Result, Store};

impl Store {
    /// A handle to which whatever is outside `scope` doesn't exist. It is never wider than this one.
    pub fn within(&self, scope: &Scope) -> Self {
        Self { scope: self.scope.narrowed_to(scope), ..self.clone() }
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub(crate) fn require_everything(&self) -> Result<()> {
        if self.scope.is_everything() { Ok(()) } else { Err(Error::WholeInstallation) }
    }

    /// As [`read`](Self::read), for an operation that gives nothing from outside `tx.scope`.
    pub(crate) async fn read_in_scope<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T> {
        self.backend.run(Access::Read, self.scoped(operation)).await
    }

    /// As [`write`](Self::write), for an operation that neither gives nor changes anything outside `tx.scope`.
    pub(crate) async fn write_in_scope<T: Send + 'static>(&self, operation: impl Operation<T>) -> Result<T> {
        self.write_in_scope_as(Access::Write, operation).await
    }

    pub(crate) async fn write_in_scope_as<T: Send + 'static>(
        &self,
        access: Access,
        operation: impl Operation<T>,
    ) -> Result<T> {
        self.commit(access, self.scoped(operation)).await
    }

    fn scoped<T, O: Operation<T>>(&self, operation: O) -> impl Operation<T> + use<T, O> {
        let scope = self.scope.clone();
        move |tx: &mut Tx<'_>| {
            tx.scope = scope;
            operation(tx)
        }
    }
}
