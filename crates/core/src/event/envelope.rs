//! Takes a notification out of its wrappers: a Pipes record, SNS, EventBridge.

use super::fields::parse;
use super::held::Rejection;
use super::{Event, Scope, amazon, normalised};
use crate::json::Json;

/// A Pipes record around an SNS wrapper is the deepest that AWS builds.
pub(super) const MAX_WRAPPERS: usize = 2;

pub(super) fn open(text: &str, scope: &Scope) -> Result<Option<Event>, Rejection> {
    open_within(&parse(text)?, scope, MAX_WRAPPERS)
}

fn open_within(json: &Json<'_>, scope: &Scope, wrappers_left: usize) -> Result<Option<Event>, Rejection> {
    if amazon::is_notification(json) {
        return amazon::decode(json, None, scope);
    }
    if normalised::is_record(json) {
        return normalised::decode(json, scope);
    }
    if json.field("detail")?.is_some() {
        let source = json.optional_text("source")?.unwrap_or_default();
        return amazon::decode(json.object("detail")?, Some(source), scope);
    }
    if json.hint("failedMessages").is_some() {
        return Err(Rejection::malformed(
            "EventBridge's record of a failed delivery, without the events: replay them from the bus, or sweep",
        ));
    }
    match (wrapped(json)?, wrappers_left.checked_sub(1)) {
        (Some(Json::String(text)), Some(left)) => open_within(&parse(text)?, scope, left),
        (Some(inner), Some(left)) => open_within(inner, scope, left),
        (Some(_), None) => Err(Rejection::malformed("the notification is inside too many wrappers")),
        (None, _) => Err(Rejection::malformed(
            "not an Amazon notification, an EventBridge, SNS or Pipes wrapper, or a normalised record",
        )),
    }
}

pub(super) fn wrapped<'j, 'a>(json: &'j Json<'a>) -> Result<Option<&'j Json<'a>>, Rejection> {
    if json.hint("Type").and_then(Json::as_str) == Some("Notification") {
        json.field("Message")
    } else if json.hint("eventSource").or(json.hint("messageId")).is_some() {
        json.field("body")
    } else {
        Ok(None)
    }
}
