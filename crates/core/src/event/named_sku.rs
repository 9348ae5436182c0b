//! The SKU of a message that couldn't be taken in, to help a person tell it from the others.

use super::envelope::{MAX_WRAPPERS, wrapped};
use super::fields::parse;
use crate::Sku;
use crate::json::Json;

/// The SKU that a notification or a catalogue event names, if it can be read that far.
pub fn named_sku(message: &str) -> Option<Sku> {
    with_bare_event(message, |event| {
        let places = [Some(event), event.hint("Payload"), event.hint("data")];
        places.into_iter().flatten().find_map(|place| place.hint("sku")?.as_str()?.parse().ok())
    })
}

/// Gives `read` what is inside a message's wrappers, without judging either.
pub(crate) fn with_bare_event<T>(message: &str, read: impl FnOnce(&Json<'_>) -> Option<T>) -> Option<T> {
    within(&parse(message).ok()?, MAX_WRAPPERS, read)
}

fn within<T>(json: &Json<'_>, wrappers_left: usize, read: impl FnOnce(&Json<'_>) -> Option<T>) -> Option<T> {
    let Ok(Some(inner)) = wrapped(json) else { return read(json.hint("detail").unwrap_or(json)) };
    let left = wrappers_left.checked_sub(1)?;
    match inner {
        Json::String(text) => within(&parse(text).ok()?, left, read),
        inner => within(inner, left, read),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_sku_is_found_in_every_form_of_message() {
        let notification = json!({"NotificationType": "ANY", "Payload": {"Sku": "MUG"}});
        for message in [
            json!({"detail": notification}),
            json!({"Type": "Notification", "Message": notification.to_string()}),
            json!({"schema_version": 1, "sku": "MUG", "payload": {}}),
            json!({"type": "PRODUCT_CHANGED", "data": {"sku": "MUG"}}),
            notification,
        ] {
            assert_eq!(named_sku(&message.to_string()), "MUG".parse().ok(), "{message}");
        }
        assert_eq!([named_sku("junk"), named_sku(r#"{"sku": 7}"#)], [None, None]);
    }
}
