//! A handle that sees only some sellers and warehouses.
//!
//! It fails closed. [`Store::read`] and [`Store::write`] refuse to run on such a handle, so an operation that knows
//! nothing of scopes can't be reached through one. An operation that does keep to `tx.scope` says so by running on
//! [`Store::read_in_scope`] or [`Store::write_in_scope`] instead, and its SQL has the marks `{own seller …}` and
//! `{own warehouse …}`.

use trueshelf_core::{Scope, SellerId};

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

    /// For work that concerns no seller but those that it is given, which must all be in the scope.
    pub(crate) fn require_sellers<'a>(&self, sellers: impl IntoIterator<Item = &'a SellerId>) -> Result<()> {
        match sellers.into_iter().find(|seller| !self.scope.has_seller(seller)) {
            Some(seller) => Err(Error::NotFound(format!("nothing is known of the seller {seller}"))),
            None => Ok(()),
        }
    }

    /// For upkeep that a request merely sets off, and of which it hears nothing.
    pub(crate) fn without_scope(&self) -> Self {
        Self { scope: Scope::EVERYTHING, ..self.clone() }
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

impl Tx<'_> {
    /// Has a filter that names no seller name the scope's, so that an index by seller is chosen. This is for speed alone:
    /// the list is still empty if the scope has none, so the statement needs its `{own seller …}` too.
    pub(crate) fn name_own_sellers(&self, sellers: &mut Vec<SellerId>) {
        if sellers.is_empty() {
            sellers.extend(self.scope.sellers().into_iter().flatten().cloned());
        }
    }

    /// The hint for SQLite to go by `index` if there is a scope, whose rows may be few among many.
    pub(crate) fn if_scoped_by(&self, index: &str) -> String {
        if self.scope.is_everything() { String::new() } else { format!("{{by {index}}}") }
    }
}
