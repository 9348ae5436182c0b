//! The values of one of Amazon's attributes, as a person would read them.

use serde_json::Value;

/// These say which store and language a value is for, and are the same throughout most listings.
const SELECTORS: [&str; 2] = ["marketplace_id", "language_tag"];

/// A line for each of an attribute's values. The selectors are left out unless `with_selectors`.
pub fn attribute_text(values: &Value, with_selectors: bool) -> String {
    let entries = values.as_array().map_or(std::slice::from_ref(values), Vec::as_slice);
    entries.iter().map(|entry| words(entry, with_selectors)).collect::<Vec<_>>().join("\n")
}

fn words(value: &Value, with_selectors: bool) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => super::listed(items.iter().map(|item| words(item, with_selectors))),
        Value::Object(members) => {
            let is_named = |name: &str| name != "value" && (with_selectors || !SELECTORS.contains(&name));
            let named = members.iter().filter(|(name, _)| is_named(name));
            let named = named.map(|(name, member)| format!("{name}: {}", words(member, with_selectors)));
            let main = members.get("value").map(|value| words(value, with_selectors));
            main.into_iter().chain(named).collect::<Vec<_>>().join(" · ")
        }
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_value_is_a_line_without_its_selectors() {
        let values = json!([
            {"value": "Holds 350 ml", "language_tag": "en_US", "marketplace_id": "M1"},
            {"value": 1.5, "unit": "pounds"},
        ]);
        assert_eq!(attribute_text(&values, false), "Holds 350 ml\n1.5 · unit: pounds");
        assert!(attribute_text(&values, true).starts_with("Holds 350 ml · language_tag: en_US"));
        assert_eq!(attribute_text(&Value::Null, false), "");
    }
}
