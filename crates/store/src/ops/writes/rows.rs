//! How a check maps to its row in `writes`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use trueshelf_core::change::ChangeType;
use trueshelf_core::write::{Tracked, WriteCheck};
use trueshelf_core::{SellerId, Sku};

use crate::Result;
use crate::new_change::NewChange;
use crate::sql::{Row, Tx, params};

/// The columns that [`check`] takes.
pub(crate) const CHECK: &str = "number, seller_id, id, marketplace_id, sku, batch, kind, actor, submission_id, \
                                accepted_at, deadline_at, verdict, detail, settled_at, live_at, undone_at, fields";

pub(crate) fn check(row: &Row) -> Result<WriteCheck> {
    Ok(WriteCheck {
        id: row.get("id")?,
        batch: row.get("batch")?,
        key: row.key()?,
        kind: row.get("kind")?,
        verdict: row.get("verdict")?,
        detail: row.get("detail")?,
        submission_id: row.get("submission_id")?,
        actor: row.get("actor")?,
        accepted_at: row.get("accepted_at")?,
        deadline_at: row.get("deadline_at")?,
        settled_at: row.get("settled_at")?,
        live_at: row.get("live_at")?,
        undone_at: row.get("undone_at")?,
        fields: row.json("fields")?,
    })
}

fn tracked(row: &Row) -> Result<Tracked> {
    Ok(Tracked {
        check: check(row)?,
        received_at: row.get("received_at")?,
        position: row.get("position")?,
        next_read_at: row.get("next_read_at")?,
        is_watched: row.get("watched")?,
        took: row.get::<Option<u64>>("took_seconds")?.map(Duration::from_secs),
        notified: row.json::<Option<_>>("notified")?.unwrap_or_default(),
        memory: row.json("memory")?,
    })
}

/// The watched checks of one seller and SKU, in every store.
#[derive(Default)]
pub(super) struct Watched {
    pub(super) numbers: Vec<u64>,
    /// One for each number.
    pub(super) checks: Vec<Tracked>,
}

pub(super) fn watched(
    tx: &Tx<'_>,
    skus: &BTreeSet<(&SellerId, &Sku)>,
) -> Result<BTreeMap<(SellerId, Sku), Watched>> {
    let sql = format!(
        "SELECT {CHECK}, received_at, position, next_read_at, watched, took_seconds, notified, memory
         FROM writes {{by writes_watched}} WHERE watched = 1 AND (seller_id, sku) IN ({{rows}}) ORDER BY number DESC"
    );
    let mut groups = BTreeMap::<_, Watched>::new();
    for row in tx.batch(&sql, skus.iter().map(|&(seller, sku)| params![seller, sku]))? {
        let group = groups.entry((row.get("seller_id")?, row.get("sku")?)).or_default();
        group.numbers.push(row.get("number")?);
        group.checks.push(tracked(&row)?);
    }
    Ok(groups)
}

/// Takes the locks of checks that are about to be changed. `numbers` must be in order.
pub(super) fn lock<'a>(tx: &Tx<'_>, numbers: impl IntoIterator<Item = &'a u64>) -> Result<()> {
    let sql = "SELECT 1 FROM writes WHERE number IN ({rows}) ORDER BY number {for update}";
    tx.lock(sql, numbers.into_iter().map(|number| params![*number]))
}

pub(super) fn change(kind: ChangeType, check: &WriteCheck) -> NewChange {
    NewChange::new(kind, Some(check.key.seller_id.clone()), check).of_listing(check.key.clone())
}
