//! The audit trail. An operation that changes the database writes its entry in the same transaction.

use jiff::Timestamp;
use trueshelf_core::SellerId;
use trueshelf_core::audit::{AuditAction, AuditEntry, NewAuditEntry};

use crate::sql::{Access, Conditions, Row, Tx, params};
use crate::{Page, PageRequest, Result, Store};

/// Which entries to list. An empty list means all.
#[derive(Debug, Clone, Default)]
pub struct AuditFilter {
    pub sellers: Vec<SellerId>,
    pub actions: Vec<AuditAction>,
    pub actor: Option<String>,
    pub subject: Option<String>,
    pub since: Option<Timestamp>,
}

impl Store {
    /// For an action that has no transaction of its own.
    pub async fn record_audit(&self, entry: NewAuditEntry) -> Result<()> {
        if !entry.seller_id.as_ref().is_some_and(|seller| self.scope.has_seller(seller)) {
            self.require_everything()?;
        }
        self.write_in_scope_as(Access::SmallWrite, move |tx| record(tx, &entry)).await
    }

    /// The latest first. A scope has only the entries about its sellers.
    pub async fn audit_trail(&self, filter: AuditFilter, page: PageRequest) -> Result<Page<AuditEntry>> {
        self.read_in_scope(move |tx| {
            let mut conditions = Conditions::default();
            conditions.add("{own seller seller_id}", []);
            conditions.add_if_any("seller_id", &filter.sellers);
            conditions.add_if_any("action", filter.actions);
            conditions.add_if_some("actor = ?", filter.actor);
            conditions.add_if_some("subject = ?", filter.subject);
            conditions.add_if_some("at >= ?", filter.since);
            conditions.add_if_some("id < ?", page.after::<u64>()?);
            let sql = format!(
                "SELECT id, at, actor, action, subject, seller_id, detail FROM audit WHERE {}
                 ORDER BY id DESC LIMIT {}",
                conditions.sql(),
                page.size() + 1
            );
            let entries = tx.query(&sql, &conditions.params)?.iter().map(entry).collect::<Result<_>>()?;
            Ok(Page::cut(entries, page.size(), |entry| entry.id))
        })
        .await
    }
}

pub(crate) fn record(tx: &Tx<'_>, entry: &NewAuditEntry) -> Result<()> {
    let NewAuditEntry { actor, action, subject, seller_id, detail } = entry;
    tx.execute(
        "INSERT INTO audit (at, actor, action, subject, seller_id, detail) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
        params![tx.now, actor.as_str(), *action, subject.as_str(), seller_id.as_ref(), detail.as_str()],
    )
}

fn entry(row: &Row) -> Result<AuditEntry> {
    Ok(AuditEntry {
        id: row.get("id")?,
        at: row.get("at")?,
        actor: row.get("actor")?,
        action: row.get("action")?,
        subject: row.get("subject")?,
        seller_id: row.get("seller_id")?,
        detail: row.get("detail")?,
    })
}
