//! Messages kept for an operator.

pub(crate) mod work;

use std::collections::BTreeMap;

use trueshelf_core::SellerId;
use trueshelf_core::change::{ChangeType, EventHeld};
use trueshelf_core::event::catalog::MessageMetadata;
use trueshelf_core::event::{Digest, Held, HeldMessage, HeldReason, MessageKind, named_sku};

use crate::new_change::NewChange;
use crate::ops::page::MAX_PAGE_BYTES;
use crate::sql::{Conditions, Json, Row, Tx, params};
use crate::{Page, PageRequest, Result, Store};

const COLUMNS: &str = "id, reason, detail, seller_id, origin, count, first_at, last_at, postmark, resolved_at, resolution, resolved_by, body";

/// Which held messages to list. A message must match each list that isn't empty.
#[derive(Debug, Clone, Default)]
pub struct HeldFilter {
    pub reasons: Vec<HeldReason>,
    pub sellers: Vec<SellerId>,
}

/// Grouped by the bare column, SQLite would walk its index through all that are resolved too.
pub(crate) fn counts(tx: &Tx<'_>) -> Result<BTreeMap<HeldReason, u64>> {
    let sql = format!(
        "SELECT reason || '' AS reason, count(*) AS count FROM held {}
         WHERE resolved_at IS NULL AND {{own seller seller_id}} GROUP BY 1",
        tx.if_scoped_by("held_by_seller")
    );
    let rows = tx.query(&sql, params![])?;
    rows.into_iter().map(|row| Ok((row.get("reason")?, row.get("count")?))).collect()
}

impl Store {
    /// How many messages are unresolved, for each reason that has any.
    pub async fn held_counts(&self) -> Result<BTreeMap<HeldReason, u64>> {
        self.read_in_scope(|tx| counts(tx)).await
    }

    /// Unresolved messages, oldest first.
    pub async fn held_list(&self, filter: HeldFilter, page: PageRequest) -> Result<Page<HeldMessage>> {
        self.read_in_scope(move |tx| {
            let mut conditions = Conditions::default();
            conditions.add("resolved_at IS NULL AND {own seller seller_id}", []);
            conditions.add_if_some("id > ?", page.after::<u64>()?);
            conditions.add_if_any("reason", filter.reasons);
            conditions.add_if_any("seller_id", &filter.sellers);
            let rest = format!(
                "FROM held {} WHERE {} ORDER BY id",
                tx.if_scoped_by("held_by_seller"),
                conditions.sql()
            );

            // A body can be a mebibyte, so see how many fit before loading any.
            let sizes = format!("SELECT coalesce(length(body), 0) {rest} LIMIT {}", page.size());
            let mut limit = 0;
            let mut bytes = 0;
            for row in tx.query(&sizes, &conditions.params)? {
                if bytes < MAX_PAGE_BYTES {
                    limit += 1;
                    bytes += row.scalar::<u64>()?;
                }
            }
            let rows =
                tx.query(&format!("SELECT {COLUMNS} {rest} LIMIT {}", limit + 1), &conditions.params)?;
            Ok(Page::cut(rows.into_iter().map(message).collect::<Result<_>>()?, limit, |held| held.id))
        })
        .await
    }

    /// One held message, resolved or not.
    pub async fn held_get(&self, id: u64) -> Result<Option<HeldMessage>> {
        let sql = format!("SELECT {COLUMNS} FROM held WHERE id = ?1 AND {{own seller seller_id}}");
        self.read_in_scope(move |tx| tx.query(&sql, params![id])?.pop().map(message).transpose()).await
    }
}

fn message(row: Row) -> Result<HeldMessage> {
    let mut message = HeldMessage {
        id: row.get("id")?,
        reason: row.get("reason")?,
        detail: row.get("detail")?,
        seller_id: row.get("seller_id")?,
        sku: None,
        origin: row.get("origin")?,
        count: row.get("count")?,
        first_at: row.get("first_at")?,
        last_at: row.get("last_at")?,
        carries: row
            .get::<Option<String>>("postmark")?
            .map_or(MessageKind::Listings, |_| MessageKind::Catalog),
        resolved_at: row.get("resolved_at")?,
        resolution: row.get("resolution")?,
        resolved_by: row.get("resolved_by")?,
        body: None,
        body_hex: None,
    };
    if let Some(bytes) = row.get::<Option<Vec<u8>>>("body")? {
        message.body = Some(String::from_utf8_lossy(&bytes).into_owned());
        message.sku = message.body.as_deref().and_then(named_sku);
        message.body_hex = str::from_utf8(&bytes).is_err().then(|| hex::encode(&bytes));
    }
    Ok(message)
}

/// Stores each message, or counts it if it is already held. Only a catalogue message has metadata.
pub(crate) fn keep<'a>(
    tx: &mut Tx<'_>,
    origin: &str,
    messages: impl Iterator<Item = (&'a Held, Option<&'a MessageMetadata>)>,
) -> Result<()> {
    keep_each(tx, messages.map(|(held, metadata)| (origin, held, metadata)))
}

/// The same, for messages that each name their origin.
pub(crate) fn keep_each<'a, 'o>(
    tx: &mut Tx<'_>,
    messages: impl Iterator<Item = (&'o str, &'a Held, Option<&'a MessageMetadata>)>,
) -> Result<()> {
    let mut counted = BTreeMap::<Digest, (_, u64)>::new();
    messages.for_each(|message @ (_, held, _)| counted.entry(held.digest).or_insert((message, 0)).1 += 1);
    let rows = tx.batch(
        "INSERT INTO held AS h (digest, reason, detail, seller_id, origin, count, first_at, last_at, postmark, body)
         {rows} ON CONFLICT (digest) DO UPDATE SET last_at = excluded.last_at,
             count = excluded.count + CASE WHEN h.resolved_at IS NULL THEN h.count ELSE 0 END,
             resolved_at = NULL, resolution = NULL, resolved_by = NULL
         RETURNING id, digest, count",
        counted.values().map(|&((origin, held, metadata), count)| {
            let Held { digest, reason, detail, seller_id, body } = held;
            params![digest, *reason, detail.as_str(), seller_id.as_ref(), origin, count, tx.now, tx.now, metadata.map(Json), body.as_deref()]
        }),
    )?;
    for row in rows {
        let ((origin, held, _), count) = counted[&row.get("digest")?];
        if count == row.get::<u64>("count")? {
            let Held { reason, detail, seller_id, .. } = held;
            let data = EventHeld {
                detail,
                id: row.get("id")?,
                origin,
                reason: *reason,
                seller_id: seller_id.as_ref(),
            };
            tx.changes.push(NewChange::new(ChangeType::EventHeld, seller_id.clone(), &data));
        }
    }
    Ok(())
}
