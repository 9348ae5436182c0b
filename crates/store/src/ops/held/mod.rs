//! Messages kept for an operator.

pub(crate) mod work;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use trueshelf_core::SellerId;
use trueshelf_core::change::ChangeType;
use trueshelf_core::event::catalog::Postmark;
use trueshelf_core::event::{Carries, Digest, Held, HeldReason};

use crate::ops::feed::NewChange;
use crate::ops::page::MAX_PAGE_BYTES;
use crate::sql::{Conditions, Json, Row, Tx, params};
use crate::{Page, PageRequest, Result, Store};

const COLUMNS: &str = "id, reason, detail, seller_id, origin, count, first_at, last_at, postmark, resolved_at, resolution, resolved_by, body";

/// A held message.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct HeldMessage {
    /// Its number.
    pub id: u64,
    /// Why it is held.
    pub reason: HeldReason,
    /// What exactly is wrong.
    pub detail: String,
    /// The seller that it names, if it could be read that far.
    pub seller_id: Option<SellerId>,
    /// The queue, route or file by which it first came.
    pub origin: String,
    /// How many times it came.
    pub count: u64,
    /// When it first came.
    #[schemars(with = "trueshelf_core::schema::Time")]
    pub first_at: Timestamp,
    /// When it last came.
    #[schemars(with = "trueshelf_core::schema::Time")]
    pub last_at: Timestamp,
    /// Whether it came as a listing's notification or as a catalogue event.
    pub carries: Carries,
    /// When it was dealt with; null while it is held.
    #[schemars(with = "Option<trueshelf_core::schema::Time>")]
    pub resolved_at: Option<Timestamp>,
    /// How: `retried`, `forced`, `refreshed` or `discarded`.
    pub resolution: Option<String>,
    /// By whom.
    pub resolved_by: Option<String>,
    /// Its text, with U+FFFD for whatever isn't UTF-8. Null if it holds a secret.
    pub body: Option<String>,
    /// Its exact bytes, only where `body` can't give them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_hex: Option<String>,
}

/// Which held messages to list.
#[derive(Debug, Clone, Default)]
pub struct HeldFilter {
    /// Only those held for this reason.
    pub reason: Option<HeldReason>,
    /// Only those that name this seller.
    pub seller: Option<SellerId>,
}

/// Grouped by the bare column, SQLite would walk its index through all that are resolved too.
pub(crate) fn counts(tx: &Tx<'_>) -> Result<BTreeMap<HeldReason, u64>> {
    let rows =
        tx.query("SELECT reason || '', count(*) FROM held WHERE resolved_at IS NULL GROUP BY 1", params![])?;
    rows.into_iter().map(|mut row| Ok((row.take()?, row.take()?))).collect()
}

impl Store {
    /// How many messages are unresolved, for each reason that has any.
    pub async fn held_counts(&self) -> Result<BTreeMap<HeldReason, u64>> {
        self.read(|tx| counts(tx)).await
    }

    /// Unresolved messages, oldest first.
    pub async fn held_list(&self, filter: HeldFilter, page: PageRequest) -> Result<Page<HeldMessage>> {
        self.read(move |tx| {
            let mut conditions = Conditions::default();
            conditions.add("resolved_at IS NULL", []);
            conditions.add_if_some("id > ?", page.after::<u64>()?);
            conditions.add_if_some("reason = ?", filter.reason);
            conditions.add_if_some("seller_id = ?", filter.seller.as_ref());
            let rest = format!("FROM held WHERE {} ORDER BY id", conditions.sql());

            // A body can be a mebibyte, so see how many fit before loading any.
            let sizes = format!("SELECT coalesce(length(body), 0) {rest} LIMIT {}", page.size());
            let (mut limit, mut bytes) = (0, 0);
            for mut row in tx.query(&sizes, &conditions.params)? {
                if bytes < MAX_PAGE_BYTES {
                    (limit, bytes) = (limit + 1, bytes + row.take::<u64>()?);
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
        let sql = format!("SELECT {COLUMNS} FROM held WHERE id = ?1");
        self.read(move |tx| tx.query(&sql, params![id])?.pop().map(message).transpose()).await
    }
}

fn message(mut row: Row) -> Result<HeldMessage> {
    let mut message = HeldMessage {
        id: row.take()?,
        reason: row.take()?,
        detail: row.take()?,
        seller_id: row.take()?,
        origin: row.take()?,
        count: row.take()?,
        first_at: row.take()?,
        last_at: row.take()?,
        carries: row.take::<Option<String>>()?.map_or(Carries::Listings, |_| Carries::Catalog),
        resolved_at: row.take()?,
        resolution: row.take()?,
        resolved_by: row.take()?,
        body: None,
        body_hex: None,
    };
    if let Some(bytes) = row.take::<Option<Vec<u8>>>()? {
        message.body = Some(String::from_utf8_lossy(&bytes).into_owned());
        message.body_hex = str::from_utf8(&bytes).is_err().then(|| hex::encode(&bytes));
    }
    Ok(message)
}

/// Stores each message, or counts it if it is already held. Only a catalogue message has a postmark.
pub(crate) fn keep<'a>(
    tx: &mut Tx<'_>,
    origin: &str,
    messages: impl Iterator<Item = (&'a Held, Option<&'a Postmark>)>,
) -> Result<()> {
    let mut counted: BTreeMap<Digest, (&Held, Option<&Postmark>, u64)> = BTreeMap::new();
    messages.for_each(|(held, postmark)| counted.entry(held.digest).or_insert((held, postmark, 0)).2 += 1);
    let rows = tx.batch(
        "INSERT INTO held AS h (digest, reason, detail, seller_id, origin, count, first_at, last_at, postmark, body)
         {rows} ON CONFLICT (digest) DO UPDATE SET last_at = excluded.last_at,
             count = excluded.count + CASE WHEN h.resolved_at IS NULL THEN h.count ELSE 0 END,
             resolved_at = NULL, resolution = NULL, resolved_by = NULL
         RETURNING id, digest, count",
        counted.values().map(|&(held, postmark, count)| {
            let (detail, seller, body) = (held.detail.as_str(), held.seller_id.as_ref(), held.body.as_deref());
            params![&held.digest, held.reason, detail, seller, origin, count, tx.now, tx.now, postmark.map(Json), body]
        }),
    )?;
    for mut row in rows {
        let (id, digest, total): (u64, Digest, u64) = (row.take()?, row.take()?, row.take()?);
        let (held, _, count) = counted[&digest];
        if total == count {
            let Held { reason, detail, seller_id, .. } = held;
            let data = json!({"id": id, "reason": reason, "detail": detail, "seller_id": seller_id, "origin": origin});
            tx.changes.push(NewChange::new(ChangeType::EventHeld, seller_id.clone(), &data));
        }
    }
    Ok(())
}
