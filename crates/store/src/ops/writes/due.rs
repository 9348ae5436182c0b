//! Has the listings of checks read, and notices when they aren't.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use trueshelf_core::alert::WRITE_PATIENCE;
use trueshelf_core::listing::Cause;
use trueshelf_core::{ListingKey, SellerId, Storefront};

use super::rows;
use crate::sql::{Row, Tx, params};
use crate::{Result, Store};

/// Few enough that a notification's commit doesn't wait long behind one transaction.
const BATCH: usize = 500;
/// How many storefronts share one transaction, and its batch.
const TOGETHER: usize = 100;
/// A read sets a check's next one. If none comes, the check asks again after this long.
const ASK_AGAIN_AFTER: Duration = Duration::from_mins(10);

impl Store {
    /// Makes due the listings of `storefronts` whose checks want a read by now.
    pub async fn make_checked_due(&self, storefronts: Vec<Storefront>) -> Result<()> {
        if storefronts.is_empty() {
            return Ok(());
        }
        self.require_sellers(storefronts.iter().map(|it| &it.seller_id))?;
        let wanting = self.read_in_scope(move |tx| {
            let rows = tx.batch(
                "SELECT w.column1 AS seller_id, w.column2 AS marketplace_id FROM ({rows}) AS w WHERE EXISTS (
                     SELECT 1 FROM writes {by writes_due}
                     WHERE seller_id = w.column1 AND marketplace_id = w.column2 AND next_read_at <= w.column3)",
                storefronts.iter().map(|one| params![&one.seller_id, &one.marketplace_id, tx.now]),
            )?;
            rows.iter().map(Row::storefront).collect::<Result<VecDeque<_>>>()
        });
        let mut wanting = wanting.await?;
        while !wanting.is_empty() {
            let some = Vec::from_iter(wanting.drain(..wanting.len().min(TOGETHER)));
            wanting.extend(self.write_in_scope(move |tx| make_due(tx, some)).await?);
        }
        Ok(())
    }
}

/// Like a sweep, it raises no generation and leaves a backoff as it is. Gives the storefronts that may have more.
fn make_due(tx: &mut Tx<'_>, storefronts: Vec<Storefront>) -> Result<Vec<Storefront>> {
    let limit = BATCH / storefronts.len();
    let ask = |Storefront { seller_id, marketplace_id }: &Storefront| {
        tx.ask(
            "SELECT number, sku FROM writes {by writes_due}
             WHERE seller_id = ?1 AND marketplace_id = ?2 AND next_read_at <= ?3 ORDER BY next_read_at LIMIT ?4",
            params![seller_id, marketplace_id, tx.now, limit as u64],
        )
    };
    let asked = storefronts.iter().map(ask).collect::<Result<Vec<_>>>()?;
    let mut keys = BTreeSet::<ListingKey>::new();
    let mut numbers = BTreeSet::<u64>::new();
    let mut unfinished = Vec::new();
    for (storefront, asked) in storefronts.iter().zip(asked) {
        let wanting = tx.answer(asked)?;
        for row in &wanting {
            keys.insert(storefront.key(row.get("sku")?));
            numbers.insert(row.get("number")?);
        }
        unfinished.extend((wanting.len() == limit).then(|| storefront.clone()));
    }
    tx.batch(
        "INSERT INTO listings AS l (seller_id, marketplace_id, sku, generation, due_at, cause) {rows}
         ON CONFLICT (seller_id, marketplace_id, sku) DO UPDATE SET cause = excluded.cause,
             due_at = CASE WHEN l.due_at < excluded.due_at THEN l.due_at ELSE excluded.due_at END
         WHERE l.due_at IS NULL OR (l.due_at <= excluded.due_at AND l.cause > excluded.cause)
             OR (l.due_at > excluded.due_at AND l.error IS NULL AND coalesce(l.not_before, 0) <= excluded.due_at)",
        keys.iter().map(|key| params![&key.seller_id, &key.marketplace_id, &key.sku, 0_u32, tx.now, Cause::Write]),
    )?;
    rows::lock(tx, &numbers)?;
    // A read that was saved meanwhile has set a time of its own.
    tx.batch(
        "UPDATE writes SET next_read_at = w.column3 FROM ({rows}) AS w
         WHERE number = w.column1 AND next_read_at <= w.column2",
        numbers.iter().map(|number| params![*number, tx.now, tx.now + ASK_AGAIN_AFTER]),
    )?;
    tx.woken.extend(storefronts);
    Ok(unfinished)
}

/// The sellers with a check that is pending past its deadline, and whose read has failed or is long in coming.
pub(crate) fn unchecked_sellers(tx: &Tx<'_>, storefronts: &[Storefront]) -> Result<Vec<SellerId>> {
    let rows = tx.batch(
        "SELECT w.column1 FROM ({rows}) AS w WHERE EXISTS (
             SELECT 1 FROM writes {by writes_pending}
             WHERE seller_id = w.column1 AND marketplace_id = w.column2 AND settled_at IS NULL AND deadline_at <= w.column3
                 AND ((deadline_at <= w.column4 AND received_at <= w.column4) OR EXISTS (
                     SELECT 1 FROM listings AS l WHERE l.seller_id = w.column1 AND l.marketplace_id = w.column2
                         AND l.sku = writes.sku AND l.error IS NOT NULL AND l.failures <> 1)))",
        storefronts.iter().map(|it| params![&it.seller_id, &it.marketplace_id, tx.now, tx.now - WRITE_PATIENCE]),
    )?;
    rows.iter().map(Row::scalar).collect()
}
