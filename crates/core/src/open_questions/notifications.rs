//! What Amazon's notifications show, whether they were taken in or held.

use std::collections::BTreeMap;

use super::{Findings, Question};
use crate::MarketplaceId;
use crate::event::{Digest, NotificationKind, with_bare_event};
use crate::json::Json;

const FBA_TYPE: &str = "FBA_INVENTORY_AVAILABILITY_CHANGES";

/// The fields of an FBA notification on which Amazon's schema and others' samples differ. A dot leads into an object,
/// or into the first element of an array.
const FBA_FIELDS: [&str; 7] = [
    "NotificationMetadata",
    "Payload.SKU",
    "Payload.FulfillmentInventoryByMarketplace.MarketplaceId",
    "Payload.FulfillmentInventoryByMarketplace.FulfillmentInventory.Fulfillable",
    "Payload.FulfillmentInventoryByMarketplace.FulfillmentInventory.FulfillableQuantity",
    "Payload.FulfillmentInventoryByMarketplace.FulfillmentInventory.FutureSupplyBuyable",
    "Payload.FulfillmentInventoryByMarketplace.FulfillmentInventory.ReservedQuantityBreakdown",
];

/// Remembers the notifications of a sample, to find those that repeat.
#[derive(Default)]
pub struct Notifications {
    /// The `PublishTime` of the first with each id.
    by_id: BTreeMap<String, Option<String>>,
    /// The same, by type, event time and payload.
    by_content: BTreeMap<Digest, Option<String>>,
}

impl Notifications {
    /// Counts a message, in whichever wrappers. What isn't a notification of Amazon's counts for nothing.
    pub fn see(&mut self, message: &[u8], findings: &mut Findings) {
        let Ok(message) = str::from_utf8(message) else { return };
        with_bare_event(message, |json| {
            let name = text(json, "NotificationType")?;
            if name == FBA_TYPE {
                for field in FBA_FIELDS {
                    let outcome = if at(json, field).is_some() { "present" } else { "absent" };
                    findings.count(Question::FbaInventory, &["FBA notification", field], outcome);
                }
            }
            let mut names = NotificationKind::ALL.iter().flat_map(|kind| kind.definition().amazon_names);
            let name = *names.find(|known| **known == name)?;
            count_form(name, json, findings);
            self.count_repeat(name, json, findings)
        });
    }

    fn count_repeat(&mut self, name: &str, json: &Json<'_>, findings: &mut Findings) -> Option<()> {
        let id = text(json, "NotificationMetadata.NotificationId")?;
        let published = text(json, "NotificationMetadata.PublishTime").map(str::to_owned);
        let payload = json.hint("Payload")?.to_bytes();
        let content = Digest::of([name.as_bytes(), text(json, "EventTime")?.as_bytes(), &payload]);
        let repeats = [
            ("the same id, with other content or another subscription", self.by_id.get(id)),
            ("the same event, with another id", self.by_content.get(&content)),
        ];
        if let Some((case, first)) = repeats.into_iter().find_map(|(case, first)| Some((case, first?))) {
            let outcome = if *first == published { "the same PublishTime" } else { "another PublishTime" };
            findings.count(Question::RepeatPublishTime, &[case], outcome);
        }
        self.by_id.entry(id.to_owned()).or_insert(published.clone());
        self.by_content.entry(content).or_insert(published);
        Some(())
    }
}

fn count_form(name: &'static str, json: &Json<'_>, findings: &mut Findings) {
    let marketplace = text(json, "Payload.MarketplaceId").filter(|id| !id.is_empty());
    let outcome = if marketplace.is_some() { "names a marketplace" } else { "names none" };
    findings.count(Question::NotificationForm, &[name], outcome);
    // They show that a region's destination delivers.
    if let Some(region) = marketplace.and_then(|id| id.parse::<MarketplaceId>().ok()?.region()) {
        findings.count(Question::DestinationsByRegion, &[region.into()], "notifications that arrived");
    }
}

fn at<'j, 'a>(json: &'j Json<'a>, path: &str) -> Option<&'j Json<'a>> {
    path.split('.').try_fold(json, |json, name| match json {
        Json::Array(items) => items.first()?.hint(name),
        _ => json.hint(name),
    })
}

fn text<'j>(json: &'j Json<'_>, path: &str) -> Option<&'j str> {
    at(json, path)?.as_str()
}
