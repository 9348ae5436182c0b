//! Whether a shortcut and a plain get say the same. Spelling, order and dates don't count, since Amazon varies them
//! between two gets too.

use serde_json::Value;

use crate::change::edits_between;
use crate::listing::{Document, Observation};
use crate::value::{Order, canonical, elements};

/// The parts in which `sample` differs from what a get found, in words.
pub fn differing_parts(sample: &Document, plain: &Observation) -> Vec<&'static str> {
    let Observation::Found(plain) = plain else { return vec!["existence"] };
    let sample = sample.json();
    let plain = plain.json();
    let differs = |dataset, ignored| meaning(&sample[dataset], ignored) != meaning(&plain[dataset], ignored);
    let parts = [
        ("summary", differs("summaries", &["createdDate", "lastUpdatedDate"])),
        ("attributes", !edits_between(sample, plain).is_empty()),
        ("issues", issues(sample) != issues(plain)),
        ("offers", differs("offers", &[])),
        ("fulfilment channels", differs("fulfillmentAvailability", &[])),
        ("relationships", differs("relationships", &["marketplaceId"])),
    ];
    parts.into_iter().filter_map(|(part, differs)| differs.then_some(part)).collect()
}

pub(super) fn issues(item: &Value) -> Value {
    meaning(&item["issues"], &["marketplaceIds"])
}

fn meaning(dataset: &Value, ignored: &[&str]) -> Value {
    let mut entries: Vec<_> = elements(dataset).cloned().collect();
    for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
        entry.retain(|name, _| !ignored.contains(&name.as_str()));
    }
    canonical(&entries.into(), Order::Any)
}
