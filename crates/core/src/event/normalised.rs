//! The normalised record, written by a user's own adapter. It is strict: a stray key is most likely
//! a receipt handle or an attempt count, which would turn each redelivery into a conflict.

use jiff::Timestamp;

use super::fields::identity_part;
use super::held::Rejection;
use super::scope::Sender;
use super::{Digest, Event, Form, HeldReason, Identity, NotificationKind, Scope};
use crate::json::Json;
use crate::quoted;

const KEYS: [&str; 10] = [
    "schema_version",
    "source",
    "subscription",
    "notification_id",
    "seller_id",
    "sku",
    "marketplace_id",
    "notification_type",
    "event_time",
    "payload",
];

pub(super) fn is_record(json: &Json<'_>) -> bool {
    json.members().iter().any(|(key, _)| matches!(key.as_ref(), "schema_version" | "notification_type"))
}

pub(super) fn decode(json: &Json<'_>, scope: &Scope) -> Result<Option<Event>, Rejection> {
    let fingerprint = Digest::of_json(json.clone());
    read(json, scope, fingerprint).map_err(|rejection| {
        rejection.about(json.hint("seller_id").and_then(|id| id.as_str()?.parse().ok()), fingerprint)
    })
}

fn read(json: &Json<'_>, scope: &Scope, fingerprint: Digest) -> Result<Option<Event>, Rejection> {
    check_shape(json)?;
    let name = json.text("notification_type")?;
    if scope.ignores(name, None) {
        return Ok(None);
    }
    let kind =
        NotificationKind::find(|definition| definition.normalised_name == Some(name)).ok_or_else(|| {
            let detail = format!("`notification_type` {} is not one that trueshelf reads", quoted(name));
            Rejection::new(HeldReason::UnsupportedType, detail)
        })?;
    let identity = Identity {
        form: Form::Normalised,
        source: identity_part("source", json.text("source")?)?,
        subscription: identity_part("subscription", json.text("subscription")?)?,
        notification_id: identity_part("notification id", json.text("notification_id")?)?,
    };
    let event_time: Timestamp = json.text("event_time")?.parse().map_err(|_| {
        Rejection::malformed("`event_time` must be a time with its offset, such as 2026-09-16T10:00:00Z")
    })?;
    let seller_id = json.text("seller_id")?.parse()?;
    let sku = json.text("sku")?.parse()?;
    let marketplace = json.text("marketplace_id")?.parse()?;

    let marketplace_ids = scope.marketplaces(&seller_id, Sender::Adapter, Some(&marketplace), kind)?;
    Ok((!marketplace_ids.is_empty()).then(|| Event {
        identity,
        fingerprint,
        kind,
        seller_id,
        sku,
        marketplace_ids,
        names_marketplace: true,
        event_time: Some(event_time),
        publish_time: None,
        claim: None,
        body: json.to_bytes(),
    }))
}

fn check_shape(json: &Json<'_>) -> Result<(), Rejection> {
    if let Some(key) = json.repeated_key() {
        return Err(Rejection::malformed(format!("the key {} is repeated", quoted(key))));
    }
    match json.field("schema_version")? {
        Some(Json::Number(version)) if version.as_f64() == Some(1.0) => {}
        Some(Json::Number(version)) => {
            let detail = format!("`schema_version` is {version}; trueshelf reads version 1");
            return Err(Rejection::new(HeldReason::UnsupportedType, detail));
        }
        _ => return Err(Rejection::malformed("`schema_version` must be the number 1")),
    }
    if let Some((key, _)) = json.members().iter().find(|(key, _)| !KEYS.contains(&key.as_ref())) {
        return Err(Rejection::malformed(format!("a normalised record has no key {}", quoted(key))));
    }
    json.object("payload").map(|_| ())
}
