//! Two JSON messages, compared field by field.

use std::collections::BTreeMap;

use serde_json::Value;

/// Each field's path, and its value on either side. Keys that differ only in case are one field.
pub fn side_by_side(left: &str, right: &str) -> Vec<[String; 3]> {
    let mut fields = BTreeMap::<String, [String; 3]>::new();
    for (side, body) in [(1, left), (2, right)] {
        let body = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
        flatten(String::new(), &body, &mut |path, value| {
            let field = fields.entry(path.to_lowercase()).or_default();
            field[0] = path;
            field[side] = value;
        });
    }
    fields.into_values().collect()
}

fn flatten(path: String, value: &Value, emit: &mut impl FnMut(String, String)) {
    match value.as_object() {
        Some(members) => {
            members.iter().for_each(|(key, value)| flatten(format!("{path}.{key}"), value, emit))
        }
        None => emit(path.trim_start_matches('.').to_owned(), value.to_string()),
    }
}
