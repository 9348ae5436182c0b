//! What each account's reads have shown of Amazon's shortcuts. Only the seller's owner writes it.

use trueshelf_core::self_check::SelfChecks;
use trueshelf_core::{Credentials, Region, SellerId};

use super::leases;
use crate::sql::{Access, Json, params};
use crate::{Fence, Result, Store};

impl Store {
    pub async fn self_checks(&self, seller: SellerId, region: Region) -> Result<SelfChecks> {
        self.read(move |tx| {
            let sql = "SELECT self_checks FROM accounts WHERE seller_id = ?1 AND region = ?2";
            let row = tx.query(sql, params![&seller, region])?.pop();
            Ok(row.map(|row| row.json::<Option<_>>("self_checks")).transpose()?.flatten().unwrap_or_default())
        })
        .await
    }

    /// Does nothing if `fence` is no longer the seller's latest.
    pub async fn save_self_checks(
        &self,
        seller: SellerId,
        region: Region,
        fence: Fence,
        checks: SelfChecks,
    ) -> Result<()> {
        self.write_as(Access::SmallWrite, move |tx| {
            if leases::hold_fences(tx, &[&seller].into())?.get(&seller) != Some(&fence) {
                return Ok(());
            }
            tx.execute(
                "INSERT INTO accounts (seller_id, region, fence, credentials, gets, searches, throttled, self_checks)
                 VALUES (?1, ?2, ?3, ?4, 0, 0, 0, ?5)
                 ON CONFLICT (seller_id, region) DO UPDATE SET self_checks = excluded.self_checks",
                params![&seller, region, fence, Json(Credentials::Untried), Json(&checks)],
            )
        })
        .await
    }
}
