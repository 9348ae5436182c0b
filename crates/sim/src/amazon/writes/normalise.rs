//! What Amazon adds to an attribute's entry, and respells in it, before it stores it.

use serde_json::Value;

use super::edit::{CHANNEL, Entry, OFFER, STOCK};
use crate::marketplace::Marketplace;

const TEXTS: &[&str] = &["item_name", "brand", "bullet_point", "product_description", "generic_keyword"];

/// The error says why Amazon refuses the entry.
pub(super) fn normalise(attribute: &str, entry: &mut Entry, marketplace: &str) -> Result<(), &'static str> {
    let store = Marketplace::like(marketplace);
    entry.entry("marketplace_id").or_insert(marketplace.into());
    match attribute {
        OFFER => {
            entry.entry("audience").or_insert("ALL".into());
            entry.entry("currency").or_insert(store.currency.into());
            entry.values_mut().try_for_each(prices_as_floats)?;
        }
        STOCK => {
            if !entry.get(CHANNEL).is_some_and(Value::is_string) {
                return Err("an entry needs its 'fulfillment_channel_code'");
            }
            if let Some(quantity) = entry.get_mut("quantity") {
                let units = number(quantity).filter(|units| units.fract() == 0.0);
                *quantity = (units.ok_or("a quantity is a whole number, 0 or more")? as i64).into();
            }
        }
        _ if TEXTS.contains(&attribute) => {
            entry.entry("language_tag").or_insert(format!("{}_{}", store.language, store.country()).into());
        }
        _ => {}
    }
    Ok(())
}

/// `400` and `"400"` become `400.0`.
fn prices_as_floats(value: &mut Value) -> Result<(), &'static str> {
    match value {
        Value::Array(members) => members.iter_mut().try_for_each(prices_as_floats),
        Value::Object(fields) => {
            if let Some(price) = fields.get_mut("value_with_tax") {
                *price = number(price).ok_or("a price is a number, 0 or more")?.into();
            }
            fields.values_mut().try_for_each(prices_as_floats)
        }
        _ => Ok(()),
    }
}

fn number(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok())?;
    (number.is_finite() && number.is_sign_positive()).then_some(number)
}
