//! What each account's reads have shown of Amazon's shortcuts. Only the seller's owner writes it.

use std::collections::BTreeMap;
use std::sync::Arc;

use trueshelf_core::self_check::SelfChecks;
use trueshelf_core::{Credentials, Region, SellerId};

use super::leases;
use crate::small_queries::Asker;
use crate::sql::{Json, params};
use crate::{Fence, Group, Mergeable, Result, Store};

impl Store {
    pub async fn self_checks(&self, seller: SellerId, region: Region) -> Result<SelfChecks> {
        self.require_everything()?;
        let sql = "SELECT self_checks FROM accounts WHERE seller_id = ?1 AND region = ?2";
        let looking =
            self.query_together(Asker::Reader, move |tx| Ok([tx.ask(sql, params![&seller, region])?]));
        let (_, [rows]) = looking.await?;
        let checks = rows.first().map(|row| row.json::<Option<_>>("self_checks")).transpose()?;
        Ok(checks.flatten().unwrap_or_default())
    }

    /// Does nothing if `fence` is no longer the seller's latest.
    pub async fn save_self_checks(
        &self,
        seller: SellerId,
        region: Region,
        fence: Fence,
        checks: SelfChecks,
    ) -> Result<()> {
        self.require_everything()?;
        self.mergers.self_checks.run(self, ChecksToSave { seller, region, fence, checks }).await
    }
}

pub(crate) struct ChecksToSave {
    seller: SellerId,
    region: Region,
    fence: Fence,
    checks: SelfChecks,
}

impl Mergeable for ChecksToSave {
    type Answer = ();
    const AT_ONCE: usize = 1;

    fn size(&self) -> usize {
        1
    }

    async fn run(store: Store, group: Arc<Group<Self>>) -> Result<Vec<()>> {
        let saving = store.write_as(group.access(), move |tx| {
            let members = group.members();
            let fences = leases::hold_fences(tx, &members.iter().map(|it| &it.seller).collect())?;
            let owned = members.iter().filter(|it| fences.get(&it.seller) == Some(&it.fence));
            // In key order, and the last word on each account.
            let latest: BTreeMap<_, _> = owned.map(|it| ((&it.seller, it.region), it)).collect();
            tx.batch(
                "INSERT INTO accounts (seller_id, region, fence, credentials, gets, searches, throttled, self_checks) {rows}
                 ON CONFLICT (seller_id, region) DO UPDATE SET self_checks = excluded.self_checks",
                latest.values().map(|it| {
                    params![&it.seller, it.region, it.fence, Json(Credentials::Untried), 0_u32, 0_u32, 0_u32, Json(&it.checks)]
                }),
            )?;
            Ok(vec![(); members.len()])
        });
        saving.await
    }
}
