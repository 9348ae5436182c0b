//! The product content that makes up most of a real document.
//!
//! It is written afresh for each read, from a size and the ASIN, so a large account stores none of it.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use crate::amazon::Listing;
use crate::ids::digest;

const WORDS: &[&str] = &[
    "durable",
    "everyday",
    "finish",
    "kitchen",
    "gift",
    "easy",
    "clean",
    "with",
    "and",
    "for",
    "home",
    "office",
    "travel",
    "natural",
    "lightweight",
    "handmade",
    "sturdy",
    "design",
    "storage",
    "care",
    "warm",
    "water",
    "modern",
    "classic",
    "soft",
    "grip",
    "fits",
    "most",
    "indexes",
    "tested",
    "recycled",
    "packaging",
    "lasting",
    "colour",
    "smooth",
    "edges",
    "compact",
    "family",
    "outdoor",
    "season",
];

#[derive(Clone, Copy)]
enum Kind {
    /// Up to so many words.
    Text(usize),
    Image,
    Measure(&'static str),
    Choice(&'static [&'static str]),
}

/// The name, kind and number of values. A small document has only the first few.
const ATTRIBUTES: &[(&str, Kind, usize)] = &[
    ("brand", Kind::Text(2), 1),
    ("main_product_image_locator", Kind::Image, 1),
    ("country_of_origin", Kind::Choice(&["CN", "IN", "MX", "PT", "US", "VN"]), 1),
    ("supplier_declared_dg_hz_regulation", Kind::Choice(&["not_applicable"]), 1),
    ("item_package_weight", Kind::Measure("pounds"), 1),
    ("product_description", Kind::Text(200), 1),
    ("bullet_point", Kind::Text(50), 5),
    ("generic_keyword", Kind::Text(30), 1),
    ("manufacturer", Kind::Text(3), 1),
    ("model_name", Kind::Text(3), 1),
    ("material", Kind::Text(2), 3),
    ("item_weight", Kind::Measure("ounces"), 1),
    ("other_product_image_locator_1", Kind::Image, 1),
    ("other_product_image_locator_2", Kind::Image, 1),
    ("other_product_image_locator_3", Kind::Image, 1),
    ("other_product_image_locator_4", Kind::Image, 1),
    ("other_product_image_locator_5", Kind::Image, 1),
    ("other_product_image_locator_6", Kind::Image, 1),
    ("special_feature", Kind::Text(6), 5),
    ("care_instructions", Kind::Text(20), 2),
    ("included_components", Kind::Text(4), 4),
    ("recommended_uses_for_product", Kind::Text(5), 8),
    ("occasion_type", Kind::Text(2), 5),
    ("warranty_description", Kind::Text(80), 1),
    ("safety_warning", Kind::Text(80), 2),
    ("legal_disclaimer_description", Kind::Text(150), 1),
    ("specific_uses_for_product", Kind::Text(12), 10),
    // The largest documents owe their size to one long list.
    ("compatible_devices", Kind::Text(12), usize::MAX),
];

/// Adds attributes until they come to [`Listing::content_bytes`], give or take one value.
pub(super) fn add_attributes(attributes: &mut Map<String, Value>, listing: &Listing, marketplace: &str) {
    let mut left = listing.content_bytes;
    if left == 0 {
        return;
    }
    let mut rng = Rng::with_seed(digest(&listing.asin) as u64);
    for &(name, kind, count) in ATTRIBUTES {
        let mut values = Vec::new();
        while left > 0 && values.len() < count {
            let (mut value, bytes) = invent(&mut rng, kind);
            value["marketplace_id"] = marketplace.into();
            left = left.saturating_sub(bytes + r#","marketplace_id":"","#.len() + marketplace.len());
            values.push(value);
        }
        if values.is_empty() {
            return;
        }
        left = left.saturating_sub(name.len() + r#""":[]"#.len());
        attributes.insert(name.into(), values.into());
    }
}

/// A value and its length as JSON, which is worked out because serialising it twice would slow every read.
fn invent(rng: &mut Rng, kind: Kind) -> (Value, usize) {
    match kind {
        Kind::Text(most_words) => {
            let text = sentence(rng, most_words);
            let bytes = r#"{"language_tag":"en_US","value":""}"#.len() + text.len();
            (json!({ "language_tag": "en_US", "value": text }), bytes)
        }
        Kind::Image => {
            let url = format!("https://images.example.com/I/{:016x}.jpg", rng.u64(..));
            let bytes = r#"{"media_location":""}"#.len() + url.len();
            (json!({ "media_location": url }), bytes)
        }
        Kind::Measure(unit) => {
            let value = f64::from(rng.u8(10..100)) / 10.0;
            (json!({ "unit": unit, "value": value }), r#"{"unit":"","value":1.5}"#.len() + unit.len())
        }
        Kind::Choice(choices) => {
            let choice = choices[rng.usize(..choices.len())];
            (json!({ "value": choice }), r#"{"value":""}"#.len() + choice.len())
        }
    }
}

fn sentence(rng: &mut Rng, most_words: usize) -> String {
    let count = rng.usize(most_words.div_ceil(2)..=most_words);
    let mut text = (0..count).map(|_| WORDS[rng.usize(..WORDS.len())]).collect::<Vec<_>>().join(" ");
    text[..1].make_ascii_uppercase();
    text
}
