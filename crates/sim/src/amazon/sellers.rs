//! What each seller has granted the application, and where it sells.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Operation;
use super::call::Call;
use super::reply::Reply;
use crate::marketplace::{MARKETPLACES, Marketplace};

/// A permission that a seller gives an application.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Allows listing reads and writes, reports and subscriptions.
    ProductListing,
    /// Allows listing reads and reports.
    InventoryAndOrderTracking,
    /// Allows reports.
    Pricing,
    /// Allows FBA inventory, as Product Listing does.
    AmazonFulfillment,
}

/// A seller with no entry has no limit.
#[derive(Default)]
pub(super) struct Sellers {
    pub(super) roles: BTreeMap<String, Vec<Role>>,
    pub(super) marketplaces: BTreeMap<String, Vec<String>>,
    /// By seller and marketplace.
    pub(super) suspended: BTreeSet<(String, String)>,
}

impl Sellers {
    pub(super) fn may_call(&self, seller: &str, operation: Operation) -> bool {
        let sufficient: &[Role] = match operation {
            Operation::Get | Operation::Search => &[Role::ProductListing, Role::InventoryAndOrderTracking],
            Operation::CreateReport
            | Operation::GetReport
            | Operation::GetReports
            | Operation::GetReportDocument => {
                &[Role::ProductListing, Role::InventoryAndOrderTracking, Role::Pricing]
            }
            Operation::Put
            | Operation::Patch
            | Operation::Delete
            | Operation::GetSubscription
            | Operation::CreateSubscription => &[Role::ProductListing],
            Operation::GetInventorySummaries => &[Role::ProductListing, Role::AmazonFulfillment],
            _ => return true,
        };
        self.roles.get(seller).is_none_or(|granted| granted.iter().any(|role| sufficient.contains(role)))
    }

    /// Whether the caller sells there, as seen from the region that it called.
    pub(super) fn sells_in(&self, call: &Call, marketplace: &str) -> bool {
        Marketplace::with_id(marketplace).is_none_or(|store| call.reaches(store.region))
            && self.marketplaces.get(&call.seller).is_none_or(|ids| ids.iter().any(|id| id == marketplace))
    }

    pub(super) fn participations(&self, call: &Call) -> Reply {
        let ids = match self.marketplaces.get(&call.seller) {
            Some(ids) => ids.iter().map(String::as_str).collect(),
            None => MARKETPLACES.iter().map(|store| store.id).collect::<Vec<_>>(),
        };
        let is_suspended = |id: &str| self.suspended.contains(&(call.seller.clone(), id.to_owned()));
        let payload: Value = ids
            .into_iter()
            .filter(|id| self.sells_in(call, id))
            .map(|id| participation(id, is_suspended(id)))
            .collect();
        Reply::ok(&json!({ "payload": payload }))
    }
}

fn participation(id: &str, is_suspended: bool) -> Value {
    let store = Marketplace::like(id);
    json!({
        "marketplace": {
            "id": id,
            "name": format!("Amazon.{}", store.domain),
            "countryCode": store.country(),
            "defaultCurrencyCode": store.currency,
            "defaultLanguageCode": format!("{}_{}", store.language, store.country()),
            "domainName": format!("www.amazon.{}", store.domain),
        },
        "participation": { "isParticipating": true, "hasSuspendedListings": is_suspended },
        "storeName": "Example store",
    })
}
