//! A listing's place in a variation family. Every family varies by colour.

use serde_json::{Map, Value, json};

use crate::amazon::Variation;

const THEME: &str = "COLOR";

pub(super) fn relationship(variation: &Variation) -> Value {
    let mut relationship =
        json!({ "type": "VARIATION", "variationTheme": { "attributes": ["color"], "theme": THEME } });
    match variation {
        Variation::Parent { children } => relationship["childSkus"] = json!(children),
        Variation::Child { parent } => relationship["parentSkus"] = json!([parent]),
    }
    relationship
}

pub(super) fn add_attributes(attributes: &mut Map<String, Value>, variation: &Variation, marketplace: &str) {
    let mut link = json!({ "child_relationship_type": "variation", "marketplace_id": marketplace });
    let level = match variation {
        Variation::Parent { .. } => "parent",
        Variation::Child { parent } => {
            link["parent_sku"] = json!(parent);
            "child"
        }
    };
    attributes.insert("parentage_level".into(), json!([{ "value": level, "marketplace_id": marketplace }]));
    attributes.insert("child_parent_sku_relationship".into(), json!([link]));
    attributes.insert("variation_theme".into(), json!([{ "name": THEME }]));
}
