//! What listings' documents show, alone and beside the ones that they replaced.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Findings, Question};
use crate::MarketplaceId;
use crate::listing::{Document, Price, is_amazons};
use crate::sku_list::ReportEncoding;
use crate::value::{Order, canonical, elements, time};
use crate::write::{EVERYONE, OFFER, STOCK};

type Part = fn(&Value) -> Value;

/// The parts of an item that can change apart from each other.
const PARTS: [(&str, Part); 9] = [
    ("status", |item| item["summaries"][0]["status"].clone()),
    ("issues", |item| item["issues"].clone()),
    ("live offer", |item| item["offers"].clone()),
    ("submitted offer", |item| item["attributes"][OFFER].clone()),
    ("live stock", |item| item["fulfillmentAvailability"].clone()),
    ("submitted stock", |item| of_stock(item, "quantity")),
    ("handling time", |item| of_stock(item, "lead_time_to_ship_max_days")),
    ("content", |item| {
        let attributes = item["attributes"].as_object().into_iter().flatten();
        let others = attributes.filter(|(name, _)| ![OFFER, STOCK].contains(&name.as_str()));
        let others: Value = others.map(|(name, values)| (name.clone(), values.clone())).collect();
        let summary = &item["summaries"][0];
        json!({"attributes": others, "name": summary["itemName"], "image": summary["mainImage"]})
    }),
    ("variations", |item| item["relationships"].clone()),
];

fn of_stock(item: &Value, field: &str) -> Value {
    elements(&item["attributes"][STOCK]).map(|entry| entry[field].clone()).collect()
}

impl Findings {
    /// Counts a listing as it was read at `read_at`.
    pub fn see_listing(&mut self, document: &Document, read_at: Timestamp) {
        self.see_price(document, read_at);
        let item = document.json();
        for issue in elements(&item["issues"]) {
            let outcome = match elements(&issue["marketplaceIds"]).count() {
                0 => "names no store",
                1 => "names one store",
                _ => "names several stores",
            };
            self.count(Question::SeveralStores, &["issues of stored listings"], outcome);
        }
        let attributes = item["attributes"].as_object().into_iter().flatten();
        for (name, values) in attributes {
            let case = if name == STOCK {
                "stock entries of stored listings"
            } else {
                "attribute values of stored listings"
            };
            for value in elements(values) {
                let outcome =
                    if value["marketplace_id"].is_string() { "names its store" } else { "names no store" };
                self.count(Question::SeveralStores, &[case], outcome);
            }
        }
        let channels = elements(&item["fulfillmentAvailability"]);
        let codes = Vec::from_iter(channels.filter_map(|it| it["fulfillmentChannelCode"].as_str()));
        let outcome = match codes.iter().filter(|code| is_amazons(code)).count() {
            _ if codes.is_empty() => "none",
            0 => "the seller's",
            amazons if amazons == codes.len() => "Amazon's",
            _ => "Amazon's and the seller's",
        };
        self.count(Question::SeveralStores, &["channels of stored listings"], outcome);
    }

    fn see_price(&mut self, document: &Document, read_at: Timestamp) {
        let offer = document.offered(EVERYONE, read_at);
        let Some(regular) = &offer.submitted else { return };
        let sale = document.sale(EVERYONE, read_at).filter(|sale| !sale.is_same_as(regular));
        let has_rule = |entry: &&Value| entry["automated_pricing_merchandising_rule_plan"].get(0).is_some();
        let case: &[_] = match (&sale, document.entries(OFFER).iter().any(has_rule)) {
            (None, false) => &["no sale or pricing rule"],
            (None, true) => &["under Automate Pricing"],
            (Some(_), false) => &["during a sale"],
            (Some(_), true) => &["during a sale", "under Automate Pricing"],
        };
        let outcome = match &offer.live {
            None => "no live price",
            Some(live) if live.is_same_as(regular) => "the live price is the submitted regular price",
            Some(live) if sale.is_some_and(|sale| live.is_same_as(&sale)) => "the live price is the sale's",
            Some(_) => "the live price is not in the attributes",
        };
        self.count(Question::LivePrice, case, outcome);
    }

    /// Counts what two reads in a row found. Each comes with the time of its read.
    pub fn see_change(&mut self, before: (&Document, Timestamp), after: (&Document, Timestamp)) {
        let [old, new] = [before, after].map(|(document, at)| document.offered(EVERYONE, at));
        let differs = |old: Option<Price>, new: Option<Price>| Some(!old?.is_same_as(&new?));
        let moved = match (differs(old.live, new.live), differs(old.submitted, new.submitted)) {
            (Some(true), Some(true)) => Some("the live and the submitted price"),
            (Some(true), Some(false)) => Some("only the live price"),
            (Some(false), Some(true)) => Some("only the submitted price"),
            _ => None,
        };
        if let Some(moved) = moved {
            self.count(Question::LivePrice, &["changed between two reads"], moved);
        }

        let items = [before.0.json(), after.0.json()];
        let [Some(old), Some(new)] = items.map(|item| time(&item["summaries"][0]["lastUpdatedDate"])) else {
            return;
        };
        let changed = PARTS.into_iter().filter(|(_, part)| {
            let [old, new] = items.map(|item| canonical(&part(item), Order::Any));
            old != new
        });
        let changed = Vec::from_iter(changed.map(|(name, _)| name));
        match (changed.is_empty(), old != new) {
            (true, false) => {}
            (true, true) => {
                self.count(Question::LastUpdatedDate, &["no change that trueshelf knows"], "moved")
            }
            (false, true) => self.count(Question::LastUpdatedDate, &changed, "moved"),
            (false, false) => self.count(Question::LastUpdatedDate, &changed, "stayed"),
        }
    }

    /// Counts a store's latest all-listings report.
    pub fn see_report(&mut self, store: &MarketplaceId, encoding: ReportEncoding) {
        let mark =
            if encoding.byte_order_mark { "with a byte-order mark" } else { "with no byte-order mark" };
        let case = [store.code().unwrap_or("another store"), encoding.declared.words(), mark];
        self.count(Question::ReportEncoding, &case, encoding.text.words());
    }
}
