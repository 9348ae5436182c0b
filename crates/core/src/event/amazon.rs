//! Amazon's own notifications. Only what routes one is required; key case, unknown fields and new
//! enum values all pass.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::fields::identity_part;
use super::held::Rejection;
use super::scope::Sender;
use super::{Digest, Event, Form, HeldReason, Identity, NotificationKind, Scope};
use crate::json::Json;
use crate::listing::Claim;
use crate::quoted;

pub(super) fn is_notification(json: &Json<'_>) -> bool {
    json.members().iter().any(|(key, _)| key.eq_ignore_ascii_case("NotificationType"))
}

/// `source` is that of the EventBridge envelope, if there was one.
pub(super) fn decode(
    json: &Json<'_>,
    source: Option<&str>,
    scope: &Scope,
) -> Result<Option<Event>, Rejection> {
    let fingerprint = Digest::of_json(canonical("", json));
    read(json, source, scope, fingerprint).map_err(|rejection| {
        let seller =
            json.hint("Payload").and_then(|payload| payload.hint("SellerId")?.as_str()?.parse().ok());
        rejection.about(seller, fingerprint)
    })
}

fn read(
    json: &Json<'_>,
    source: Option<&str>,
    scope: &Scope,
    fingerprint: Digest,
) -> Result<Option<Event>, Rejection> {
    if let Some(source) = source {
        scope.check_source(source)?;
    }
    let name = json.text("NotificationType")?;
    let version = json.field("PayloadVersion")?.map(version_text);
    let spellings = named(name).map_or(std::slice::from_ref(&name), |kind| kind.definition().amazon_names);
    if spellings.iter().any(|name| scope.ignores(name, version.as_deref())) {
        return Ok(None);
    }
    let kind = kind(name, version.as_deref())?;

    let payload = json.object("Payload")?;
    let metadata = json.object("NotificationMetadata")?;
    let seller_id = payload.text("SellerId")?.parse()?;
    let sku = payload.text("Sku")?.parse()?;
    let marketplace = payload.optional_text("MarketplaceId")?.filter(|id| !id.is_empty());
    let marketplace = marketplace.map(str::parse).transpose()?;
    let subscription = metadata.optional_text("SubscriptionId")?.filter(|id| !id.is_empty());
    let identity = Identity {
        form: Form::Amazon,
        notification_id: identity_part("notification id", metadata.text("NotificationId")?)?,
        subscription: subscription
            .map(|id| identity_part("subscription id", id))
            .transpose()?
            .unwrap_or_default(),
        source: scope.check_application(metadata.optional_text("ApplicationId")?)?.to_owned(),
    };

    let sender = Sender::Amazon { subscription: &identity.subscription };
    let marketplace_ids = scope.marketplaces(&seller_id, sender, marketplace.as_ref(), kind)?;
    if marketplace_ids.is_empty() {
        return Ok(None);
    }
    // Spread over several stores, a status or an issue is true of only one, and we can't tell which.
    let claim = claim(kind, payload).filter(|_| kind.definition().is_regional || marketplace_ids.len() == 1);
    Ok(Some(Event {
        identity,
        fingerprint,
        kind,
        seller_id,
        sku,
        marketplace_ids,
        names_marketplace: marketplace.is_some(),
        event_time: json.hint("EventTime").and_then(time),
        publish_time: metadata.hint("PublishTime").and_then(time),
        claim,
        body: json.to_bytes(),
    }))
}

fn named(name: &str) -> Option<NotificationKind> {
    NotificationKind::find(|definition| definition.amazon_names.contains(&name))
}

fn usual_spelling(name: &str) -> &str {
    named(name).map_or(name, |kind| kind.definition().amazon_names[0])
}

/// Amazon has sent the version as the number `1.0`.
fn version_text(version: &Json<'_>) -> String {
    match version {
        Json::Number(number) if number.as_f64() == Some(1.0) => "1.0".to_owned(),
        Json::String(text) => text.to_string(),
        other => String::from_utf8_lossy(&other.to_bytes()).into_owned(),
    }
}

fn kind(name: &str, version: Option<&str>) -> Result<NotificationKind, Rejection> {
    let is_readable = |kind: &NotificationKind| match version {
        Some(version) => kind.definition().versions.contains(&version),
        None => name == usual_spelling(name),
    };
    named(name).filter(is_readable).ok_or_else(|| {
        let version = version.map_or("no version".to_owned(), |text| format!("version {}", quoted(text)));
        let detail = format!("type {} with {version} is not one that trueshelf reads", quoted(name));
        Rejection::new(HeldReason::UnsupportedType, detail)
    })
}

fn time(json: &Json<'_>) -> Option<Timestamp> {
    json.as_str()?.parse().ok()
}

fn claim(kind: NotificationKind, payload: &Json<'_>) -> Option<Claim> {
    let set = |name| match payload.hint(name)? {
        Json::Array(items) => Some(items.iter().filter_map(Json::as_str).collect::<BTreeSet<_>>()),
        _ => None,
    };
    match kind {
        NotificationKind::Status => set("Status").map(|status| {
            if status.contains("DELETED") {
                return Claim::Deleted;
            }
            Claim::Status {
                buyable: status.contains("BUYABLE"),
                discoverable: status.contains("DISCOVERABLE"),
            }
        }),
        NotificationKind::Issues => set("Severities").map(|severities| Claim::Issues {
            error: severities.contains("ERROR"),
            warning: severities.contains("WARNING"),
            enforcements: set("EnforcementActions").into_iter().flatten().map(str::to_owned).collect(),
        }),
        NotificationKind::Quantity => match payload.hint("Quantity")? {
            Json::Number(quantity) => Some(Claim::Quantity {
                channel: payload.hint("FulfillmentChannelCode")?.as_str()?.to_owned(),
                quantity: quantity.as_i64()?,
            }),
            _ => None,
        },
    }
}

/// The value under `key`, less everything that may differ between two deliveries of one notification.
fn canonical<'j>(key: &str, json: &'j Json<'_>) -> Json<'j> {
    match (key, json) {
        (_, Json::Object(members)) => Json::Object(
            members
                .iter()
                .filter(|(key, value)| *value != Json::Null && !key.eq_ignore_ascii_case("PublishTime"))
                .map(|(key, value)| {
                    let key = key.to_ascii_lowercase();
                    let value = canonical(&key, value);
                    (key.into(), value)
                })
                .collect(),
        ),
        (_, Json::Array(items)) => {
            let mut items: Vec<_> = items.iter().map(|item| canonical("", item)).collect();
            if matches!(key, "status" | "severities" | "enforcementactions") {
                items.sort_by(|a, b| a.as_str().cmp(&b.as_str()));
                items.dedup();
            }
            Json::Array(items)
        }
        ("payloadversion" | "notificationversion", _) => Json::String(version_text(json).into()),
        ("notificationtype", Json::String(name)) => Json::String(usual_spelling(name).into()),
        ("eventtime", _) if let Some(time) = time(json) => Json::String(time.to_string().into()),
        _ => json.clone(),
    }
}
