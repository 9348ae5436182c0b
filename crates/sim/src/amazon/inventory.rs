//! `getInventorySummaries`: the stock in Amazon's own warehouses.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::FbaStock;
use super::call::Call;
use super::faults::Distortion;
use super::index::Records;
use super::query::{Query, invalid};
use super::record::Record;
use super::reply::Reply;
use super::state::State;
use crate::ids::digest;

const MOST_SKUS: usize = 50;
const PAGE_SIZE: usize = 50;
const TOKEN_SECONDS: usize = 30;
/// Eighteen months.
const LONGEST_LOOK_BACK: SignedDuration = SignedDuration::from_hours(548 * 24);

pub(super) fn summaries(call: &Call, state: &mut State, distortion: &Distortion) -> Result<Reply, Reply> {
    let query = &call.query;
    let marketplace = marketplace(query)?;
    if !state.sellers.sells_in(call, marketplace) {
        return Err(invalid("marketplaceIds"));
    }
    if query.list("sellerSkus").len() > MOST_SKUS {
        return Err(invalid("sellerSkus"));
    }
    let has_details = query.get("details").map_or(Ok(false), str::parse).map_err(|_| invalid("details"))?;
    let since = query.date("startDateTime")?;
    if since.is_some_and(|since| since < state.clock.now() - LONGEST_LOOK_BACK) {
        return Err(invalid("startDateTime"));
    }
    let now = state.page_clock.seconds();
    let fingerprint = digest(&format!("{} {marketplace} {since:?} {:?}", call.seller, call.skus)) as usize;
    let offset = match query.get("nextToken") {
        Some(token) => read_token(token, fingerprint, now).ok_or_else(|| invalid("nextToken"))?,
        None => 0,
    };

    let index = state.truth.visible(&call.seller, marketplace);
    let records: Records<'_> = if call.skus.is_empty() {
        index.in_sku_order()
    } else {
        Box::new(BTreeSet::from_iter(&call.skus).into_iter().filter_map(|sku| index.get(sku)))
    };
    let mut rows = records
        .filter(|record| record.fba_stock_updated >= since.unwrap_or(Timestamp::MIN))
        .filter(|record| !distortion.omitted.contains(&record.sku))
        .filter_map(|record| Some((record, record.listing.fba_stock?)))
        .skip(offset);
    let page: Value =
        rows.by_ref().take(PAGE_SIZE).map(|(record, stock)| summary(record, stock, has_details)).collect();
    let mut body = json!({
        "payload": { "granularity": { "granularityType": "Marketplace", "granularityId": marketplace } },
    });
    body["payload"]["inventorySummaries"] = page;
    if rows.next().is_some() {
        let text = format!("{} {fingerprint} {}", offset + PAGE_SIZE, now + TOKEN_SECONDS);
        body["pagination"] = json!({ "nextToken": format!("{}==", hex::encode(text)) });
    }
    Ok(Reply::ok(&body))
}

fn marketplace(query: &Query) -> Result<&str, Reply> {
    if query.get("granularityType") != Some("Marketplace") {
        return Err(invalid("granularityType"));
    }
    match query.list("marketplaceIds")[..] {
        [marketplace] if query.get("granularityId") == Some(marketplace) => Ok(marketplace),
        [_] => Err(invalid("granularityId")),
        _ => Err(invalid("marketplaceIds")),
    }
}

/// The offset of the next page, if the token is this query's and is still good.
fn read_token(token: &str, fingerprint: usize, now: usize) -> Option<usize> {
    let text = String::from_utf8(hex::decode(token.strip_suffix("==")?).ok()?).ok()?;
    let numbers: Vec<usize> = text.split(' ').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    match numbers[..] {
        [offset, owner, expires] if owner == fingerprint && now < expires => Some(offset),
        _ => None,
    }
}

fn summary(record: &Record, stock: FbaStock, has_details: bool) -> Value {
    let counts = [stock.fulfillable, stock.inbound, stock.reserved, stock.unfulfillable];
    let mut summary = json!({
        "asin": record.listing.asin,
        "fnSku": format!("X0{:08X}", digest(&record.sku) as u32),
        "sellerSku": record.sku,
        "condition": "NewItem",
        "lastUpdatedTime": format!("{:.0}", record.fba_stock_updated),
        "productName": record.listing.title,
        "totalQuantity": counts.into_iter().map(u64::from).sum::<u64>(),
        "stores": [],
    });
    if has_details {
        summary["inventoryDetails"] = details(stock);
    }
    summary
}

/// Each count is spread over its parts, so a client that reads one part, or adds a total to them, is wrong.
fn details(stock: FbaStock) -> Value {
    let [shipped, working, receiving] = thirds(stock.inbound);
    let [ordered, in_transfer, processing] = thirds(stock.reserved);
    let [customer_damaged, warehouse_damaged, defective] = thirds(stock.unfulfillable);
    json!({
        "fulfillableQuantity": stock.fulfillable,
        "inboundWorkingQuantity": working,
        "inboundShippedQuantity": shipped,
        "inboundReceivingQuantity": receiving,
        "reservedQuantity": {
            "totalReservedQuantity": stock.reserved,
            "pendingCustomerOrderQuantity": ordered,
            "pendingTransshipmentQuantity": in_transfer,
            "fcProcessingQuantity": processing,
        },
        "researchingQuantity": { "totalResearchingQuantity": 0, "researchingQuantityBreakdown": [] },
        "unfulfillableQuantity": {
            "totalUnfulfillableQuantity": stock.unfulfillable,
            "customerDamagedQuantity": customer_damaged,
            "warehouseDamagedQuantity": warehouse_damaged,
            "distributorDamagedQuantity": 0,
            "carrierDamagedQuantity": 0,
            "defectiveQuantity": defective,
            "expiredQuantity": 0,
        },
    })
}

fn thirds(total: u32) -> [u32; 3] {
    [total - 2 * (total / 3), total / 3, total / 3]
}
