//! What the person who fixes listings asks: which can't be bought?

use std::collections::BTreeMap;

use jiff::Timestamp;
use trueshelf_core::listing::{Listing, ReasonCode};
use trueshelf_core::{MarketplaceId, SellerId, Sku};

use super::rows;
use super::tallies;
use crate::sql::{Conditions, params};
use crate::{Page, PageRequest, Result, Store};

impl Store {
    /// How many listings can't be bought, for each reason that has any.
    pub async fn unbuyable_counts(&self, seller: Option<SellerId>) -> Result<BTreeMap<ReasonCode, u64>> {
        self.read_in_scope(move |tx| {
            let mut counts = BTreeMap::new();
            for (of, reason, count) in tallies::reasons(tx)? {
                if seller.as_ref().is_none_or(|seller| *seller == of) {
                    *counts.entry(reason).or_default() += count;
                }
            }
            Ok(counts)
        })
        .await
    }

    /// Those with one reason, the latest to get it first.
    pub async fn unbuyable(
        &self,
        reason: ReasonCode,
        seller: Option<SellerId>,
        page: PageRequest,
    ) -> Result<Page<Listing>> {
        self.read_in_scope(move |tx| {
            let after = page.after::<(Option<Timestamp>, SellerId, MarketplaceId, Sku)>()?;
            let mut conditions = Conditions::default();
            conditions.add("reason_code = ? AND {own seller seller_id}", params![reason]);
            conditions.add_if_some("seller_id || '' = ?", seller.as_ref());
            if let Some((since, seller, marketplace, sku)) = &after {
                conditions.add(
                    "(reason_since, seller_id, marketplace_id, sku) < (?, ?, ?, ?)",
                    params![*since, seller, marketplace, sku],
                );
            }
            let sql = format!(
                "SELECT seller_id, marketplace_id, sku FROM snapshots {} WHERE {}
                 ORDER BY reason_since DESC, seller_id DESC, marketplace_id DESC, sku DESC LIMIT {}",
                tx.if_scoped_by("snapshots_unbuyable_by_key"),
                conditions.sql(),
                page.size() + 1
            );
            let keys = tx.query(&sql, &conditions.params)?.into_iter().map(|row| row.key());
            let keys = keys.collect::<Result<Vec<_>>>()?;
            let listings = rows::load_listed(tx, &keys)?.into_iter().map(|item| item.listing).collect();
            Ok(Page::cut(listings, page.size(), |Listing { key, since, .. }| {
                (since.reason, key.seller_id.clone(), key.marketplace_id.clone(), key.sku.clone())
            }))
        })
        .await
    }
}
