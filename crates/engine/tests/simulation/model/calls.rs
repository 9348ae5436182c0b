//! Calls to Amazon, and what their answers say beyond doubt.

use std::collections::BTreeMap;
use std::fmt;

use serde_json::Value;
use url::form_urlencoded;

use super::{Key, items};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Operation {
    Get,
    Search,
    Inventory,
    Participations,
    Other,
}

pub(crate) struct Call {
    pub(super) operation: Operation,
    /// Whose token it carries.
    pub(super) seller: Option<String>,
    /// The listings that it asks about. A sweep's search names none.
    pub(super) keys: Vec<Key>,
    /// Whether it names several stores.
    pub(super) is_shared: bool,
}

/// Fulfillable, inbound, reserved and unfulfillable units.
pub(super) type Units = [u64; 4];

#[derive(Debug, PartialEq)]
pub(super) enum Finding {
    Awaited,
    Nothing,
    Gone,
    Item(Value),
    /// None, if Amazon has no row for it or won't say.
    Stock(Option<Units>),
}

impl Call {
    pub(crate) fn new(uri: &http::Uri, seller: Option<String>) -> Self {
        let query: BTreeMap<_, _> = form_urlencoded::parse(uri.query().unwrap_or("").as_bytes()).collect();
        let list = |name| query.get(name).into_iter().flat_map(|skus| skus.split(',')).map(str::to_owned);
        let item_path = uri.path().strip_prefix("/listings/2021-08-01/items/");
        let (operation, skus): (_, Vec<String>) = match item_path.map(|path| path.split_once('/')) {
            Some(Some((_, sku))) => {
                (Operation::Get, form_urlencoded::parse(sku.as_bytes()).map(|(sku, _)| sku.into()).collect())
            }
            Some(None) => (Operation::Search, list("identifiers").collect()),
            None if uri.path() == "/fba/inventory/v1/summaries" => {
                let alone = query.get("sellerSku").map(ToString::to_string);
                (Operation::Inventory, list("sellerSkus").chain(alone).collect())
            }
            None if uri.path().ends_with("/marketplaceParticipations") => {
                (Operation::Participations, Vec::new())
            }
            None => (Operation::Other, Vec::new()),
        };
        let stores: Vec<_> = list("marketplaceIds").collect();
        let keys = skus.iter().flat_map(|sku| stores.iter().map(move |store| (store.clone(), sku.clone())));
        let keys = keys.map(|(store, sku)| (seller.clone().unwrap(), store, sku)).collect();
        Self { operation, keys, is_shared: stores.len() > 1, seller }
    }

    /// Whether it reads listings, or their stock.
    pub(crate) fn is_read(&self) -> bool {
        !self.keys.is_empty()
    }

    pub(super) fn finding(&self, (_, store, sku): &Key, status: u16, body: &Value) -> Finding {
        match self.finding_of_sku(sku, status, body) {
            Finding::Item(item) if self.is_shared => {
                items::in_store(&item, store).map_or(Finding::Nothing, Finding::Item)
            }
            Finding::Gone if self.is_shared => Finding::Nothing,
            finding => finding,
        }
    }

    fn finding_of_sku(&self, sku: &str, status: u16, body: &Value) -> Finding {
        let among = |list: &Value, field| list.as_array()?.iter().find(|it| it[field] == sku).cloned();
        match (self.operation, status) {
            (Operation::Get, 404) if body.to_string().contains(&format!("SKU '{sku}' not found")) => {
                Finding::Gone
            }
            (Operation::Get, 200) if body["sku"] == sku => Finding::Item(body.clone()),
            (Operation::Search, 200) => among(&body["items"], "sku").map_or(Finding::Nothing, Finding::Item),
            (Operation::Inventory, 200) => Finding::Stock(
                among(&body["payload"]["inventorySummaries"], "sellerSku").map(|it| units(&it)),
            ),
            (Operation::Inventory, 403) => Finding::Stock(None),
            _ => Finding::Nothing,
        }
    }
}

fn units(summary: &Value) -> Units {
    let count = |path: &str| summary["inventoryDetails"].pointer(path).and_then(Value::as_u64).unwrap();
    [
        count("/fulfillableQuantity"),
        ["/inboundWorkingQuantity", "/inboundShippedQuantity", "/inboundReceivingQuantity"]
            .map(count)
            .iter()
            .sum(),
        count("/reservedQuantity/totalReservedQuantity"),
        count("/unfulfillableQuantity/totalUnfulfillableQuantity"),
    ]
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {:?}", self.operation, self.keys)
    }
}
