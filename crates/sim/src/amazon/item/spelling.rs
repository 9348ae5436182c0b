//! The same facts in another spelling and order.

use serde_json::Value;

/// The lists whose order means nothing. That of others, such as bullet points, does.
const UNORDERED: &[&str] = &[
    "status",
    "issues",
    "attributeNames",
    "offers",
    "fulfillmentAvailability",
    "childSkus",
    "purchasable_offer",
    "fulfillment_availability",
];

pub(super) fn respell(value: &mut Value) {
    match value {
        Value::Array(members) => members.iter_mut().for_each(respell),
        Value::Object(fields) => {
            for (name, field) in fields {
                match (name.as_str(), &mut *field) {
                    ("amount", Value::String(amount)) => *amount = other_scale(amount),
                    ("value_with_tax", Value::Number(price)) => {
                        *field = other_scale(&price.to_string()).into()
                    }
                    (name, Value::Array(members)) if UNORDERED.contains(&name) => members.reverse(),
                    _ => {}
                }
                respell(field);
            }
        }
        _ => {}
    }
}

/// Takes a trailing zero off the decimals, or adds one.
fn other_scale(decimal: &str) -> String {
    match decimal.split_once('.') {
        None => format!("{decimal}.0"),
        Some((_, decimals)) if decimals.len() > 1 && decimals.ends_with('0') => {
            decimal[..decimal.len() - 1].to_owned()
        }
        Some(_) => format!("{decimal}0"),
    }
}
