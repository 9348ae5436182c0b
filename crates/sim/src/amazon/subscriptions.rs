//! Which seller is subscribed to what. It is only a record: notifications are made with or without it.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::call::Call;
use super::destinations::{DestinationResource, Destinations};
use super::notification::{current_version, subscription_id};
use super::query::invalid;
use super::reply::Reply;
use crate::marketplace::Region;

/// One seller's subscription to one version of one type.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Subscription {
    /// Its `subscriptionId`, which the seller's notifications of this type and version carry.
    pub id: String,
    /// The selling region that knows it.
    pub region: Region,
    pub seller: String,
    /// Such as `LISTINGS_ITEM_STATUS_CHANGE`.
    pub notification_type: String,
    /// Such as `1.0`.
    pub payload_version: String,
    pub destination_id: String,
}

impl Subscription {
    pub(super) fn new(region: Region, seller: &str, kind: &str, version: &str, destination_id: &str) -> Self {
        Self {
            id: subscription_id(seller, kind, version),
            region,
            seller: seller.into(),
            notification_type: kind.into(),
            payload_version: version.into(),
            destination_id: destination_id.into(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NewSubscription {
    payload_version: String,
    destination_id: String,
    processing_directive: Option<serde_json::Value>,
}

#[derive(Default)]
pub(super) struct Subscriptions {
    pub(super) all: Vec<Subscription>,
    pub(super) numeric_versions: bool,
}

impl Subscriptions {
    /// Without a `payloadVersion`, the subscription with the latest one.
    pub(super) fn get(&self, call: &Call) -> Result<Reply, Reply> {
        let version = call.query.get("payloadVersion");
        self.named_by(call)
            .filter(|it| call.reaches(it.region) && version.is_none_or(|only| only == it.payload_version))
            .max_by_key(|it| &it.payload_version)
            .map(|subscription| self.render(subscription))
            .ok_or_else(|| Reply::no_such("Subscription"))
    }

    pub(super) fn create(&mut self, call: &Call, destinations: &Destinations) -> Result<Reply, Reply> {
        let NewSubscription { payload_version, destination_id, processing_directive } = call.json()?;
        if current_version(&call.subject).ok_or_else(|| invalid("notificationType"))? != payload_version {
            return Err(invalid("payloadVersion"));
        }
        if processing_directive.is_some() {
            return Err(invalid("processingDirective"));
        }
        let destination = destinations.find(call, &destination_id).ok_or_else(|| {
            Reply::error(
                400,
                "InvalidInput",
                "Invalid Input",
                Some(&format!("No destination with id {destination_id}")),
            )
        })?;
        if matches!(destination.resource, DestinationResource::Sqs { .. }) {
            // Amazon gives no hint that these types need EventBridge.
            return Err(Reply::invalid_input("Invalid Input"));
        }
        let region = destination.region;
        if self.named_by(call).any(|it| it.region == region && it.payload_version == payload_version) {
            return Err(Reply::conflict("Subscription already exists"));
        }
        let subscription =
            Subscription::new(region, &call.seller, &call.subject, &payload_version, &destination_id);
        let reply = self.render(&subscription);
        self.all.push(subscription);
        Ok(reply)
    }

    pub(super) fn delete(&mut self, call: &Call) -> Result<Reply, Reply> {
        let is_named = |it: &Subscription| {
            call.reaches(it.region) && call.subject == format!("{}/{}", it.notification_type, it.id)
        };
        let index = self.all.iter().position(is_named).ok_or_else(|| Reply::no_such("Subscription"))?;
        self.all.remove(index);
        Ok(Reply::ok(&json!({})))
    }

    fn named_by(&self, call: &Call) -> impl Iterator<Item = &Subscription> {
        self.all.iter().filter(|it| it.seller == call.seller && it.notification_type == call.subject)
    }

    fn render(&self, subscription: &Subscription) -> Reply {
        let Subscription { id, payload_version, destination_id, .. } = subscription;
        let number = payload_version.parse::<f64>().ok().filter(|_| self.numeric_versions);
        Reply::ok(&json!({ "payload": {
            "subscriptionId": id,
            "payloadVersion": number.map_or_else(|| json!(payload_version), |number| json!(number)),
            "destinationId": destination_id,
        } }))
    }
}
