//! getInventorySummaries: a seller's stock in Amazon's warehouses.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use trueshelf_core::listing::{FbaStock, InventoryRow};
use trueshelf_core::{MarketplaceId, Sku};

use crate::error::describe;
use crate::listings::{encoded, encoded_list};
use crate::{Account, CallError, Operation, search_can_carry};

/// The most SKUs in one call.
pub const INVENTORY_SIZE: usize = 50;

impl Account {
    /// The rows of up to [`INVENTORY_SIZE`] SKUs, or of one with a comma. A SKU with no row may well have stock.
    pub async fn inventory(
        self: &Arc<Self>,
        marketplace: &MarketplaceId,
        skus: &[&Sku],
        read_at: Timestamp,
    ) -> Result<BTreeMap<Sku, Vec<InventoryRow>>, CallError> {
        let store = encoded(marketplace.as_str());
        let which = match skus {
            [sku] if !search_can_carry(sku) => format!("sellerSku={}", encoded(sku.as_str())),
            _ => format!("sellerSkus={}", encoded_list(skus.iter().map(|sku| sku.as_str()))),
        };
        let path = format!(
            "/fba/inventory/v1/summaries?details=true&granularityType=Marketplace&granularityId={store}\
             &marketplaceIds={store}&{which}"
        );

        let mut found: BTreeMap<Sku, Vec<InventoryRow>> = BTreeMap::new();
        let mut page = String::new();
        // Pages of a single row have been reported. More pages than that would be of SKUs that we didn't ask for.
        for _ in 0..=skus.len() {
            let answer = self.call_raw(Operation::GetInventory, &format!("{path}{page}"), None).await?;
            if !answer.status().is_success() {
                return Err(CallError::Rejected(describe(&answer)));
            }
            let answer: Value = serde_json::from_slice(answer.body()).unwrap_or_default();
            let payload = &answer["payload"];
            let is_ours =
                payload["granularity"]["granularityId"].as_str().is_none_or(|id| id == marketplace.as_str());
            // No SKU is to blame for that, and it says nothing of their stock.
            let summaries =
                payload["inventorySummaries"].as_array().filter(|_| is_ours).ok_or_else(|| {
                    CallError::Unavailable("Amazon's answer is not this marketplace's inventory".to_owned())
                })?;
            for summary in summaries {
                let sku = skus.iter().find(|sku| summary["sellerSku"] == sku.as_str());
                let Some((sku, row)) = sku.zip(row(summary, read_at)) else { continue };
                let rows = found.entry((*sku).clone()).or_default();
                // Pages can overlap.
                if rows.iter().all(|earlier| earlier.fn_sku != row.fn_sku) {
                    rows.push(row);
                }
            }
            let Some(token) = answer["pagination"]["nextToken"].as_str().filter(|it| !it.is_empty()) else {
                break;
            };
            page = format!("&nextToken={}", encoded(token));
        }
        Ok(found)
    }
}

/// None without the one figure that matters: the total counts inbound units too.
fn row(summary: &Value, read_at: Timestamp) -> Option<InventoryRow> {
    let details = &summary["inventoryDetails"];
    let units = |count: &Value| count.as_u64().unwrap_or(0);
    let inbound = ["inboundWorkingQuantity", "inboundShippedQuantity", "inboundReceivingQuantity"];
    let stock = FbaStock {
        fulfillable: details["fulfillableQuantity"].as_i64()?.try_into().unwrap_or(0),
        inbound: inbound.iter().map(|stage| units(&details[stage])).fold(0, u64::saturating_add),
        reserved: units(&details["reservedQuantity"]["totalReservedQuantity"]),
        unfulfillable: units(&details["unfulfillableQuantity"]["totalUnfulfillableQuantity"]),
        read_at,
    };
    Some(InventoryRow {
        fn_sku: summary["fnSku"].as_str().filter(|it| !it.is_empty()).map(str::to_owned),
        stock,
    })
}
