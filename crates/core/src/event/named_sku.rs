//! The SKU of a message that couldn't be taken in, to help a person tell it from the others.

use super::envelope::{MAX_WRAPPERS, wrapped};
use super::fields::parse;
use crate::Sku;
use crate::json::Json;

/// The SKU that a notification or a catalogue event names, if it can be read that far.
pub fn named_sku(message: &str) -> Option<Sku> {
    within(&parse(message).ok()?, MAX_WRAPPERS)
}

fn within(json: &Json<'_>, wrappers_left: usize) -> Option<Sku> {
    if let Ok(Some(inner)) = wrapped(json) {
        let left = wrappers_left.checked_sub(1)?;
        return match inner {
            Json::String(text) => within(&parse(text).ok()?, left),
            inner => within(inner, left),
        };
    }
    let event = json.hint("detail").unwrap_or(json);
    let places = [Some(event), event.hint("Payload"), event.hint("data")];
    places.into_iter().flatten().find_map(|place| place.hint("sku")?.as_str()?.parse().ok())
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
