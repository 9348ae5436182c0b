//! Which notifications a change causes, and how they are written.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::record::Record;
use super::truth::Key;
use crate::accounts::{APPLICATION_ID, AWS_ACCOUNT_ID, AWS_REGION, event_source};
use crate::clock::{Clock, with_millis};
use crate::ids::{Ids, digest, uuid_from};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Kind {
    name: &'static str,
    payload_version: &'static str,
}

const STATUS: Kind = Kind { name: "LISTINGS_ITEM_STATUS_CHANGE", payload_version: "1.0" };
const ISSUES: Kind = Kind { name: "LISTINGS_ITEM_ISSUES_CHANGE", payload_version: "2023-12-13" };
const QUANTITY: Kind = Kind { name: "LISTINGS_ITEM_MFN_QUANTITY_CHANGE", payload_version: "1.0" };

/// The payload version that is sent of a type, if the type is sent at all.
pub(super) fn current_version(notification_type: &str) -> Option<&'static str> {
    [STATUS, ISSUES, QUANTITY]
        .iter()
        .find(|kind| kind.name == notification_type)
        .map(|kind| kind.payload_version)
}

/// Derived, so that a notification and its subscription agree whichever is made first.
pub(super) fn subscription_id(seller: &str, notification_type: &str, version: &str) -> String {
    let name = format!("{seller} {notification_type}");
    let is_current = current_version(notification_type) == Some(version);
    uuid_from(digest(&if is_current { name } else { format!("{name} {version}") }))
}

/// One notification about one listing. It is written the same way every time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Notification {
    kind: Kind,
    id: String,
    envelope_id: String,
    subscription: String,
    time: Timestamp,
    payload: Value,
}

impl Notification {
    pub fn notification_type(&self) -> &'static str {
        self.kind.name
    }

    pub(crate) fn says_the_same_as(&self, other: &Self) -> bool {
        self.kind == other.kind && self.payload == other.payload
    }

    /// The notification alone.
    pub fn bare(&self) -> Value {
        json!({
            "NotificationVersion": "1.0",
            "NotificationType": self.kind.name,
            "PayloadVersion": self.kind.payload_version,
            "EventTime": with_millis(self.time),
            "Payload": self.payload,
            "NotificationMetadata": {
                "ApplicationId": APPLICATION_ID,
                "SubscriptionId": self.subscription,
                "PublishTime": with_millis(self.time),
                "NotificationId": self.id,
            },
        })
    }

    /// The notification as EventBridge delivers it.
    pub fn envelope(&self) -> Value {
        let mut envelope = json!({
            "version": "0",
            "id": self.envelope_id,
            "detail-type": self.kind.name,
            "source": event_source(AWS_ACCOUNT_ID),
            "account": AWS_ACCOUNT_ID,
            "time": format!("{:.0}", self.time),
            "region": AWS_REGION,
            "resources": [],
        });
        envelope["detail"] = self.bare();
        envelope
    }
}

pub(super) struct Notifier {
    clock: Clock,
    ids: Ids,
    latest: Timestamp,
}

impl Notifier {
    pub(super) fn new(clock: Clock, ids: Ids) -> Self {
        Self { clock, ids, latest: Timestamp::MIN }
    }

    pub(super) fn changed(
        &mut self,
        key: Key<'_>,
        before: Option<&Record>,
        after: &Record,
    ) -> Vec<Notification> {
        let old = before.map(|record| &record.listing);
        let new = &after.listing;
        let mut notifications = Vec::new();
        if old.is_none_or(|old| old.status() != new.status()) {
            notifications.push(self.status(key, after));
        }
        if old.map_or(&[][..], |old| &old.issues) != new.issues {
            notifications.push(self.issues(key, after));
        }
        if let Some(old) = old {
            let had = old.own_channels();
            let has = new.own_channels();
            let channels: BTreeSet<_> = had.keys().chain(has.keys()).copied().collect();
            for channel in channels.into_iter().filter(|channel| had.get(channel) != has.get(channel)) {
                // The payload requires a number, so stock that is withdrawn is told as none left.
                notifications.push(self.quantity(key, channel, has.get(channel).copied().unwrap_or(0)));
            }
        }
        notifications
    }

    pub(super) fn status(&mut self, key: Key<'_>, record: &Record) -> Notification {
        let mut payload = subject(key, Some(record));
        payload["CreatedDate"] = with_millis(record.created).into();
        payload["Status"] = record.listing.status().into();
        self.publish(STATUS, key, payload)
    }

    pub(super) fn deleted(&mut self, key: Key<'_>, last: Option<&Record>) -> Notification {
        let mut payload = subject(key, last);
        payload["Status"] = json!(["DELETED"]);
        self.publish(STATUS, key, payload)
    }

    fn issues(&mut self, key: Key<'_>, record: &Record) -> Notification {
        let listing = &record.listing;
        // Unlike a read, a notification has no word for INFO.
        let mut severities = vec!["ERROR", "WARNING"];
        severities.retain(|severity| listing.has_issue_of(severity));
        if severities.is_empty() {
            severities.push("NONE");
        }
        let actions: BTreeSet<_> =
            listing.issues.iter().filter_map(|issue| issue.enforcement.as_ref()).collect();
        let mut payload = subject(key, Some(record));
        payload["Severities"] = severities.into();
        payload["EnforcementActions"] = json!(actions);
        self.publish(ISSUES, key, payload)
    }

    fn quantity(&mut self, key: Key<'_>, channel: &str, quantity: i64) -> Notification {
        let payload = json!({
            "SellerId": key.seller,
            "FulfillmentChannelCode": channel,
            "Sku": key.sku,
            "Quantity": quantity,
        });
        self.publish(QUANTITY, key, payload)
    }

    fn publish(&mut self, kind: Kind, key: Key<'_>, payload: Value) -> Notification {
        // Rising even while the clock stands still, so that "the latest notification" always has a meaning.
        self.latest = self.clock.now().max(self.latest + Duration::from_millis(1));
        Notification {
            kind,
            id: self.ids.uuid(),
            envelope_id: self.ids.uuid(),
            subscription: subscription_id(key.seller, kind.name, kind.payload_version),
            time: self.latest,
            payload,
        }
    }
}

fn subject(key: Key<'_>, record: Option<&Record>) -> Value {
    let mut payload = json!({ "SellerId": key.seller, "MarketplaceId": key.marketplace, "Sku": key.sku });
    if let Some(record) = record.filter(|record| record.listing.has_summary) {
        payload["Asin"] = json!(record.listing.asin);
    }
    payload
}
