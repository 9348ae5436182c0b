//! One SKU's items from several stores, as the one item that Amazon's model describes.

use serde_json::Value;

/// Lists are joined. What names no store is given once, and an issue that several stores have names them all.
pub(in crate::amazon) fn merge(items: impl IntoIterator<Item = Value>) -> Option<Value> {
    items.into_iter().reduce(|mut merged, item| {
        join(&mut merged, item);
        merged
    })
}

fn join(merged: &mut Value, more: Value) {
    match (merged, more) {
        (Value::Object(merged), Value::Object(more)) => {
            more.into_iter().for_each(|(name, value)| join(merged.entry(name).or_insert(Value::Null), value));
        }
        (Value::Array(merged), Value::Array(more)) => more.into_iter().for_each(|entry| add(merged, entry)),
        (merged @ Value::Null, more) => *merged = more,
        _ => {}
    }
}

fn add(list: &mut Vec<Value>, entry: Value) {
    if entry.get("marketplaceIds").is_some() {
        let is_same = |issue: &&mut Value| {
            ["code", "message", "severity", "attributeNames", "enforcements"]
                .iter()
                .all(|it| issue[it] == entry[it])
        };
        return match list.iter_mut().find(is_same) {
            Some(issue) => join(&mut issue["marketplaceIds"], entry["marketplaceIds"].clone()),
            None => list.push(entry),
        };
    }
    let names_a_store = ["marketplace_id", "marketplaceId"].iter().any(|name| entry.get(name).is_some());
    if names_a_store || !list.contains(&entry) {
        list.push(entry);
    }
}
