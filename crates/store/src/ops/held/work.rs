//! What it takes to deal with held messages: their exact bytes, what they clash with, and resolving them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use trueshelf_core::SellerId;
use trueshelf_core::audit::{AuditAction, NewAuditEntry};
use trueshelf_core::event::catalog::MessageMetadata;
use trueshelf_core::event::{HeldReason, Identity};
use trueshelf_core::words::{counted, listed};

use crate::ops::audit;
use crate::sql::{Conditions, Row, Tx, params};
use crate::{Result, Store};

/// Small, since each body can be a mebibyte.
const PAGE: u32 = 64;

/// Which unresolved messages. The default is all.
#[derive(Debug, Clone, Default)]
pub struct HeldSelection {
    /// Only these; any, if empty.
    pub ids: Vec<u64>,
    /// Only for these reasons; any, if empty.
    pub reasons: Vec<HeldReason>,
    /// Only those that name this seller.
    pub seller: Option<SellerId>,
    /// Only those that a list drawn at this point could show.
    pub seen: Option<HeldMark>,
}

/// A point in the history of held messages.
#[derive(Debug, Clone, Copy)]
pub struct HeldMark {
    /// The highest id so far.
    pub last_id: u64,
    /// A resolved message that comes again keeps its id, so the time has to tell.
    pub at: Timestamp,
}

/// An unresolved message, as it is stored.
#[derive(Debug, Clone)]
pub struct UnresolvedMessage {
    pub id: u64,
    pub reason: HeldReason,
    pub origin: String,
    pub first_at: Timestamp,
    /// Present for a catalogue message.
    pub metadata: Option<MessageMetadata>,
    /// Its bytes, if they were kept.
    pub body: Option<Vec<u8>>,
}

/// How a held message was dealt with.
#[derive(Debug, Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Resolution {
    /// It was taken in again, with another outcome.
    Retried,
    /// It was applied in spite of its reason.
    Forced,
    /// Its listing was read again.
    Refreshed,
    /// It was given up.
    Discarded,
}

impl Store {
    /// The next few of a selection, oldest first.
    pub async fn unresolved_messages(
        &self,
        selection: HeldSelection,
        after: u64,
    ) -> Result<Vec<UnresolvedMessage>> {
        self.read_in_scope(move |tx| {
            let mut conditions = Conditions::default();
            conditions.add("resolved_at IS NULL AND id > ? AND {own seller seller_id}", params![after]);
            conditions.add_if_any("id", selection.ids);
            conditions.add_if_any("reason", selection.reasons);
            conditions.add_if_some("seller_id = ?", selection.seller.as_ref());
            if let Some(HeldMark { last_id, at }) = selection.seen {
                conditions.add("id <= ? AND last_at <= ?", params![last_id, at]);
            }
            let columns = "id, reason, origin, first_at, postmark, body";
            let sql = format!(
                "SELECT {columns} FROM held {} WHERE {} ORDER BY id LIMIT {PAGE}",
                tx.if_scoped_by("held_by_seller"),
                conditions.sql()
            );
            let message = |row: Row| {
                Ok(UnresolvedMessage {
                    id: row.get("id")?,
                    reason: row.get("reason")?,
                    origin: row.get("origin")?,
                    first_at: row.get("first_at")?,
                    metadata: row.json("postmark")?,
                    body: row.get("body")?,
                })
            };
            tx.query(&sql, &conditions.params)?.into_iter().map(message).collect()
        })
        .await
    }

    /// Marks which held messages exist now.
    pub async fn held_mark(&self) -> Result<HeldMark> {
        let sql = match self.scope.is_everything() {
            true => "SELECT coalesce(max(id), 0) FROM held",
            false => {
                "SELECT coalesce(max(id + 0), 0) FROM held {by held_by_seller}
                      WHERE resolved_at IS NULL AND {own seller seller_id}"
            }
        };
        self.read_in_scope(move |tx| Ok(HeldMark { last_id: tx.one(sql, params![])?.scalar()?, at: tx.now }))
            .await
    }

    /// Marks messages as dealt with. They stay until retention removes them, and count again if they come again.
    pub async fn resolve(&self, ids: Vec<u64>, resolution: Resolution, actor: String) -> Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        self.write_in_scope(move |tx| {
            let mut conditions = Conditions::default();
            conditions.params.extend(params![tx.now, <&str>::from(resolution), actor.as_str()]);
            conditions.add("resolved_at IS NULL AND {own seller seller_id}", []);
            conditions.add_if_any("id", ids);
            // In the order in which intake locks them.
            let chosen =
                format!("SELECT id FROM held WHERE {} ORDER BY digest {{for update}}", conditions.sql());
            let sql = format!(
                "UPDATE held SET resolved_at = ?1, resolution = ?2, resolved_by = ?3 WHERE id IN ({chosen})
                 RETURNING id, seller_id"
            );
            audit_resolved(tx, &tx.query(&sql, &conditions.params)?, resolution, &actor)
        })
        .await
    }

    /// The notification that the inbox has under an identity.
    pub async fn stored_notification(&self, identity: &Identity) -> Result<Option<Vec<u8>>> {
        let digest = identity.digest();
        self.read_in_scope(move |tx| {
            tx.query(
                "SELECT body FROM inbox WHERE identity = ?1 AND {own seller seller_id}",
                params![&digest],
            )?
            .pop()
            .map(|row| row.scalar())
            .transpose()
        })
        .await
    }
}

/// One entry for each seller, so that a scoped token learns nothing of another's messages.
fn audit_resolved(tx: &Tx<'_>, resolved: &[Row], resolution: Resolution, actor: &str) -> Result<()> {
    let action = match resolution {
        Resolution::Retried => AuditAction::HeldRetried,
        Resolution::Forced => AuditAction::HeldForced,
        Resolution::Refreshed => AuditAction::HeldRefreshed,
        Resolution::Discarded => AuditAction::HeldDiscarded,
    };
    let mut ids = BTreeMap::<Option<SellerId>, BTreeSet<u64>>::new();
    for row in resolved {
        ids.entry(row.get("seller_id")?).or_default().insert(row.get("id")?);
    }
    ids.into_iter().try_for_each(|(seller_id, ids)| {
        let entry = NewAuditEntry::new(actor, action, counted(ids.len() as u64, "message"));
        audit::record(tx, &NewAuditEntry { seller_id, ..entry.with(format!("id {}", listed(ids))) })
    })
}
