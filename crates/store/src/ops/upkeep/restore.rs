//! Making a database that was restored from a backup safe to go on with.
//!
//! Whatever was acknowledged since the backup is lost, and can't be asked for again. So no listing is
//! trusted, no bin is handed out, and no reader of the feed carries on as if nothing had happened.

use trueshelf_core::change::ChangeType;
use trueshelf_core::database::Restored;
use trueshelf_core::listing::Cause;
use trueshelf_core::sweep::SweepKind;

use crate::migrate::usable_version;
use crate::new_change::NewChange;
use crate::ops::feed;
use crate::ops::{nodes, register};
use crate::sql::{Access, Tx, params};
use crate::{Error, Result, Store};

/// More than any seller's owners since the backup, whose fences must never be given again.
const FENCE_INCREASE: u32 = 1_000_000;

impl Store {
    /// Marks this database as restored. No node may be using it. `rng` picks the feed's new epoch.
    pub async fn mark_restored(&self, actor: String, rng: &mut fastrand::Rng) -> Result<Restored> {
        let step = rng.u32(1..);
        let mark = move |tx: &mut Tx<'_>| {
            usable_version(tx)?;
            refuse_if_live(tx)?;
            tx.execute("DELETE FROM nodes", params![])?;
            tx.execute("DELETE FROM node_sellers", params![])?;
            tx.execute("DELETE FROM sessions", params![])?;
            tx.execute("UPDATE leases SET holder = NULL, fence = fence + ?1", params![FENCE_INCREASE])?;
            let warehouses = register::after_restore(tx, &actor)?;

            // As a sweep's, so that events which come now are read first.
            tx.execute(
                "UPDATE listings SET generation = generation + 1,
                     cause = CASE WHEN due_at <= ?1 THEN cause ELSE ?2 END,
                     due_at = CASE WHEN due_at <= ?1 THEN due_at ELSE ?1 END",
                params![tx.now, Cause::Sweep],
            )?;
            tx.execute(
                "UPDATE sweeps SET progress = '{}', requested_at = CASE WHEN kind = ?1 THEN ?2 END",
                params![SweepKind::Discovery, tx.now],
            )?;
            let listings = tx.one("SELECT count(*) FROM listings", params![])?.scalar()?;

            tx.execute("UPDATE feed SET epoch = (epoch + ?1) % 4294967296", params![step])?;
            let restored = Restored { listings, warehouses, actor };
            tx.changes.insert(0, NewChange::new(ChangeType::FeedReset, None, &restored));
            feed::append(tx).map(|_| restored)
        };
        let restored = self.backend.run(Access::Maintenance, mark).await?;
        self.finish_jobs().await.map(|()| restored)
    }
}

pub(crate) fn refuse_if_live(tx: &Tx<'_>) -> Result<()> {
    let Some(node) = nodes::any_live_node(tx)? else { return Ok(()) };
    Err(Error::Declined(format!(
        "a node is live ({node}): stop it, or wait 10 seconds if it was killed or is only in the backup"
    )))
}
