//! Counting the losses that waves are judged by, and having a wave's listings read again.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use trueshelf_core::listing::LossKind;
use trueshelf_core::wave::{LossCount, Losses, WAVE_FROM, WAVE_WINDOWS};
use trueshelf_core::{SellerId, Storefront};

use super::{rows, sweeps, tallies};
use crate::sql::{Tx, params};
use crate::{Result, Store};

/// Small, since each listing is loaded with its document.
const JOIN_BATCH: u64 = 250;

impl Store {
    /// Puts a seller's recent losses of one kind in a wave. They are then read again at each last `confirm_after`.
    pub async fn join_wave(
        &self,
        seller: &SellerId,
        kind: LossKind,
        confirm_after: &Arc<[Duration]>,
    ) -> Result<()> {
        loop {
            let seller = seller.clone();
            let confirm_after = confirm_after.clone();
            let joined = self.write(move |tx| {
                let keys = tx.query(
                    "SELECT seller_id, marketplace_id, sku FROM listings
                     WHERE seller_id = ?1 AND in_wave = 0 AND lost_at >= ?2 AND loss = ?3 LIMIT ?4",
                    params![&seller, tx.now - WAVE_WINDOWS[1], kind, JOIN_BATCH],
                )?;
                let count = keys.len() as u64;
                rows::change(tx, keys, |stored| stored.progress.join_wave(&confirm_after)).map(|()| count)
            });
            if joined.await? < JOIN_BATCH {
                return Ok(());
            }
        }
    }
}

/// The losses of those of `sellers` that have any.
pub(crate) fn of<'a>(
    tx: &Tx<'_>,
    sellers: impl Iterator<Item = &'a SellerId>,
) -> Result<BTreeMap<SellerId, Losses>> {
    let starts = WAVE_WINDOWS.map(|window| tx.now - window);
    let rows = tx.batch(
        "WITH w AS ({rows})
         SELECT seller_id, marketplace_id, loss,
                count(*) FILTER (WHERE in_wave = 1) AS in_wave, count(*) FILTER (WHERE in_wave = 0) AS outside,
                count(*) FILTER (WHERE lost_at >= column2) AS in_short_window,
                count(*) FILTER (WHERE lost_at >= column3) AS in_long_window
         FROM (SELECT seller_id, marketplace_id, loss, in_wave, lost_at, column2, column3
               FROM w CROSS JOIN listings WHERE seller_id = column1 AND in_wave = 1 AND lost_at IS NOT NULL
               UNION ALL
               SELECT seller_id, marketplace_id, loss, in_wave, lost_at, column2, column3
               FROM w CROSS JOIN listings WHERE seller_id = column1 AND in_wave = 0 AND lost_at >= column3) AS lost
         GROUP BY seller_id, marketplace_id, loss",
        sellers.map(|seller| params![seller, starts[0], starts[1]]),
    )?;
    let mut losses: BTreeMap<SellerId, Losses> = BTreeMap::new();
    for row in rows {
        let storefront = row.storefront()?;
        let mut count = LossCount {
            marketplace_id: storefront.marketplace_id.clone(),
            kind: row.get("loss")?,
            in_wave: row.get("in_wave")?,
            outside: row.get("outside")?,
            found: [row.get("in_short_window")?, row.get("in_long_window")?],
            read: [0; 2],
        };
        for (window, found) in count.found.into_iter().enumerate().filter(|(_, found)| *found >= WAVE_FROM) {
            count.read[window] = sweeps::count_read_since(tx, &storefront, starts[window], 2 * found + 1)?;
        }
        let Storefront { seller_id, .. } = storefront;
        losses.entry(seller_id).or_default().counts.push(count);
    }
    if !losses.is_empty() {
        for (seller, _, count) in tallies::states(tx)? {
            losses.entry(seller).and_modify(|losses| losses.listings += count);
        }
    }
    Ok(losses)
}
