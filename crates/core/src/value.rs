//! What a piece of Amazon's JSON means, however it is spelled. Amazon rewrites what it stores: `400`
//! comes back as `400.0`, `"30.00"` as `"30.0"`, and arrays in any order.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::{Map, Value};

/// The elements of an array, and none for any other value.
pub(crate) fn elements(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// A number as it was written, whether or not in quotes.
pub(crate) fn decimal_text(value: &Value) -> Option<String> {
    match value {
        Value::Number(number) => Some(number.to_string()),
        Value::String(text) if number_in(text).is_some() => Some(text.clone()),
        _ => None,
    }
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| number_in(value.as_str()?))
}

pub(crate) fn number_in(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

pub(crate) fn whole_number(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| number(value).filter(|number| number.fract() == 0.0).map(|whole| whole as i64))
}

/// A time, or a date. Without an offset it is in UTC.
pub(crate) fn time(value: &Value) -> Option<Timestamp> {
    let text = value.as_str()?;
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

/// Whether an array's order is part of what it says.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Order {
    Matters,
    Any,
}

impl Order {
    /// Shoppers see bullet points in the order given.
    pub(crate) fn of_attribute(name: &str) -> Self {
        if name == "bullet_point" { Self::Matters } else { Self::Any }
    }
}

/// One spelling for all that mean the same. Null stands for all that is absent or empty.
pub(crate) fn canonical(value: &Value, order: Order) -> Value {
    match value {
        Value::Array(items) => {
            let items = items.iter().map(|item| canonical(item, Order::Any));
            let mut items: Vec<_> = items.filter(|item| !item.is_null()).collect();
            if order == Order::Any && items.len() > 1 {
                items.sort_by_cached_key(Value::to_string);
            }
            if items.is_empty() { Value::Null } else { items.into() }
        }
        Value::Object(members) => {
            let is_measure = members.contains_key("currency") || members.contains_key("unit");
            let members = members.iter().map(|(key, value)| (key.clone(), member(key, value, is_measure)));
            let members: Map<_, _> = members.filter(|(_, value)| !value.is_null()).collect();
            if members.is_empty() { Value::Null } else { members.into() }
        }
        Value::Number(number) => shortest(&number.to_string()).into(),
        Value::Bool(flag) => flag.to_string().into(),
        Value::String(text) if text.is_empty() => Value::Null,
        Value::String(text) if is_date(text) => {
            time(value).map_or_else(|| value.clone(), |at| at.to_string().into())
        }
        Value::String(text) => text.as_str().into(),
        Value::Null => Value::Null,
    }
}

/// Text is a number only where it is money, stock or a measure: model `1.10` is not model `1.1`.
fn member(key: &str, value: &Value, is_measure: bool) -> Value {
    let is_number = matches!(key, "amount" | "value_with_tax" | "quantity" | "lower_bound" | "pointsNumber")
        || (is_measure && key == "value");
    match value {
        Value::String(text) if is_number => canonical(&shortest(text).into(), Order::Any),
        _ => canonical(value, Order::Any),
    }
}

fn shortest(decimal: &str) -> &str {
    match decimal.contains('.') && !decimal.contains(['e', 'E']) {
        true => decimal.trim_end_matches('0').trim_end_matches('.'),
        false => decimal,
    }
}

/// The parser also takes eight bare digits for a date, and those are more often a code.
fn is_date(text: &str) -> bool {
    matches!(text.as_bytes(), [_, _, _, _, b'-', _, _, b'-', _, _, ..])
}
