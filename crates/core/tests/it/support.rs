//! Builders of messages and items. Each starts from a good one, and a test changes what it is about.

use jiff::Timestamp;
use serde_json::{Value, json};
use trueshelf_core::ListingKey;
use trueshelf_core::event::{Event, Held, HeldReason, Record, Scope, SellerScope, Verdict, decode};
use trueshelf_core::listing::{Document, Observation, Snapshot};

pub(crate) const APP: &str = "amzn1.sp.solution.shelf";
pub(crate) const SELLER: &str = "A1SELLER";
pub(crate) const US: &str = "ATVPDKIKX0DER";
pub(crate) const CA: &str = "A2EUQ1WTGCTBG2";
pub(crate) const DE: &str = "A1PA6795UKMFR9";

pub(crate) trait Edit: Sized {
    /// Sets the value at a path such as `Payload/Sku` or `summaries/0/asin`.
    fn with(self, path: &str, value: impl Into<Value>) -> Self;

    fn without(self, path: &str) -> Self;
}

impl Edit for Value {
    fn with(mut self, path: &str, value: impl Into<Value>) -> Self {
        *path.split('/').fold(&mut self, |json, step| match step.parse::<usize>() {
            Ok(index) => &mut json[index],
            Err(_) => &mut json[step],
        }) = value.into();
        self
    }

    fn without(mut self, path: &str) -> Self {
        let path = format!("/{path}");
        let (parent, key) = path.rsplit_once('/').unwrap();
        self.pointer_mut(parent).unwrap().as_object_mut().unwrap().remove(key).expect("the key is there");
        self
    }
}

fn notification(name: &str, version: &str, payload: Value) -> Value {
    json!({
        "NotificationVersion": "1.0",
        "NotificationType": name,
        "PayloadVersion": version,
        "EventTime": "2026-05-01T08:00:00.250Z",
        "Payload": payload.with("SellerId", SELLER).with("Sku", "LAMP"),
        "NotificationMetadata": {
            "ApplicationId": APP,
            "SubscriptionId": "sub-1",
            "NotificationId": "n-1",
            "PublishTime": "2026-05-01T08:10:00Z",
        },
    })
}

pub(crate) fn status() -> Value {
    let payload = json!({"MarketplaceId": US, "Status": ["BUYABLE", "DISCOVERABLE"]});
    notification("LISTINGS_ITEM_STATUS_CHANGE", "1.0", payload)
}

pub(crate) fn issues() -> Value {
    let payload = json!({
        "MarketplaceId": US,
        "Severities": ["ERROR", "WARNING"],
        "EnforcementActions": ["LISTING_SUPPRESSED", "SEARCH_SUPPRESSED"],
    });
    notification("LISTINGS_ITEM_ISSUES_CHANGE", "2023-12-13", payload)
}

pub(crate) fn quantity() -> Value {
    let payload = json!({"FulfillmentChannelCode": "DEFAULT", "Quantity": 7});
    notification("LISTINGS_ITEM_MFN_QUANTITY_CHANGE", "1.0", payload)
}

pub(crate) fn normalised() -> Value {
    json!({
        "schema_version": 1,
        "source": APP,
        "subscription": "sub-1",
        "notification_id": "n-1",
        "seller_id": SELLER,
        "sku": "LAMP",
        "marketplace_id": US,
        "notification_type": "listing_status_changed",
        "event_time": "2026-05-01T08:00:00Z",
        "payload": {"note": "anything"},
    })
}

pub(crate) fn source(account: &str, application: &str) -> String {
    format!("aws.partner/sellingpartnerapi.amazon.com/{account}/{application}")
}

pub(crate) fn envelope(detail: &Value) -> Value {
    json!({"version": "0", "id": "e-1", "source": source("111122223333", APP), "detail": detail})
}

pub(crate) fn sns(message: &Value) -> Value {
    json!({"Type": "Notification", "MessageId": "m-1", "Message": message.to_string()})
}

pub(crate) fn pipes(body: &Value) -> Value {
    json!({"messageId": "m-2", "receiptHandle": "r-1", "eventSource": "aws:sqs", "body": body.to_string()})
}

/// A notification in each wrapping that AWS can give it.
pub(crate) fn by_every_route(bare: &Value) -> Vec<Value> {
    let wrapped = |inner: Value| {
        [sns(&inner), pipes(&inner), pipes(&sns(&inner)), pipes(&inner).with("body", inner.clone()), inner]
    };
    [bare.clone(), envelope(bare)].into_iter().flat_map(wrapped).collect()
}

pub(crate) fn selling_in(marketplaces: &[&str]) -> SellerScope {
    let marketplaces = marketplaces.iter().map(|id| id.parse().unwrap()).collect();
    SellerScope { marketplaces, ..SellerScope::default() }
}

pub(crate) fn scope_of(entries: impl Into<Vec<SellerScope>>) -> Scope {
    let sellers = [(SELLER.parse().unwrap(), entries.into())].into();
    Scope { application_id: Some(APP.to_owned()), sellers, ..Scope::default() }
}

pub(crate) fn scope() -> Scope {
    scope_of([selling_in(&[US, CA])])
}

pub(crate) fn verdict(scope: &Scope, message: impl ToString) -> Verdict {
    decode(Record::whole(message.to_string().as_bytes()), scope)
}

#[track_caller]
pub(crate) fn accepted_in(scope: &Scope, message: impl ToString) -> Event {
    match verdict(scope, message) {
        Verdict::Accept(event) => event,
        Verdict::Hold(held) => panic!("held as {}: {}", held.reason, held.detail),
        Verdict::Ignore => panic!("ignored"),
    }
}

#[track_caller]
pub(crate) fn accepted(message: impl ToString) -> Event {
    accepted_in(&scope(), message)
}

#[track_caller]
pub(crate) fn held_in(scope: &Scope, message: impl ToString) -> Held {
    match verdict(scope, message) {
        Verdict::Hold(held) => held,
        other => panic!("not held: {other:?}"),
    }
}

#[track_caller]
pub(crate) fn held(message: impl ToString) -> Held {
    held_in(&scope(), message)
}

#[track_caller]
pub(crate) fn reason(message: impl ToString) -> HeldReason {
    held(message).reason
}

pub(crate) fn nested(levels: usize) -> Value {
    (0..levels).fold(Value::Null, |inner, _| Value::Array(vec![inner]))
}

/// `json`, padded to exactly `length` bytes.
pub(crate) fn padded(json: Value, length: usize) -> String {
    let empty = json.with("pad", "").to_string();
    empty.replace(r#""pad":"""#, &format!(r#""pad":"{}""#, "x".repeat(length - empty.len())))
}

pub(crate) fn at(seconds: i64) -> Timestamp {
    Timestamp::from_second(1_800_000_000 + seconds).unwrap()
}

pub(crate) fn key() -> ListingKey {
    serde_json::from_value(json!({"seller_id": SELLER, "marketplace_id": US, "sku": "LAMP"})).unwrap()
}

/// A healthy listing.
pub(crate) fn item() -> Value {
    json!({
        "sku": "LAMP",
        "summaries": [{
            "marketplaceId": US,
            "asin": "B0LAMP",
            "itemName": "Desk lamp",
            "productType": "LAMP",
            "status": ["BUYABLE", "DISCOVERABLE"],
        }],
        "attributes": {"color": [{"value": "green"}]},
        "issues": [],
        "offers": [offer("B2C", "12.50")],
        "fulfillmentAvailability": [{"fulfillmentChannelCode": "DEFAULT", "quantity": 7}],
    })
}

pub(crate) fn offer(kind: &str, amount: &str) -> Value {
    json!({"marketplaceId": US, "offerType": kind, "price": {"currencyCode": "USD", "amount": amount}})
}

pub(crate) fn issue(code: &str, severity: &str) -> Value {
    json!({"code": code, "severity": severity, "message": "Something is wrong", "categories": []})
}

pub(crate) fn enforced(action: &str) -> Value {
    let enforcements = json!({"actions": [{"action": action}], "exemption": {"status": "NOT_EXEMPT"}});
    issue("900", "ERROR").with("enforcements", enforcements)
}

pub(crate) fn exempt_until(expiry: Timestamp) -> Value {
    let exemption = json!({"status": "EXEMPT_UNTIL_EXPIRY_DATE", "expiryDate": expiry});
    enforced("LISTING_SUPPRESSED").with("enforcements/exemption", exemption)
}

pub(crate) fn found(item: Value) -> Observation {
    Observation::Found(Document::parse(&key(), &item.to_string()).unwrap())
}

pub(crate) fn snapshot(item: Value) -> Snapshot {
    Snapshot::default().after(&found(item), at(0))
}

pub(crate) fn unbuyable() -> Value {
    item().with("summaries/0/status", ["DISCOVERABLE"])
}

/// An entry of the attribute `purchasable_offer`.
pub(crate) fn submitted(audience: &str, amount: f64) -> Value {
    json!({"marketplace_id": US, "audience": audience, "currency": "USD", "our_price": priced(amount)})
}

pub(crate) fn priced(amount: f64) -> Value {
    json!([{"schedule": [{"value_with_tax": amount}]}])
}

/// Live stock in each of these channels.
pub(crate) fn stock_in(channels: &[(&str, i64)]) -> Value {
    channels
        .iter()
        .map(|(code, quantity)| json!({"fulfillmentChannelCode": code, "quantity": quantity}))
        .collect()
}
