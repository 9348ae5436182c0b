//! What a write does to a listing's attributes.

use serde::Deserialize;
use serde_json::{Map, Value};

pub(super) const OFFER: &str = "purchasable_offer";
pub(super) const STOCK: &str = "fulfillment_availability";
pub(super) const CHANNEL: &str = "fulfillment_channel_code";
/// A put keeps these when it leaves them out. All else is a fact about the product.
const SALES_TERMS: &[&str] = &[
    OFFER,
    STOCK,
    "condition_type",
    "condition_note",
    "list_price",
    "merchant_shipping_group",
    "max_order_quantity",
    "is_value_store_item",
];

pub(super) type Attributes = Map<String, Value>;
/// One member of an attribute's list.
pub(super) type Entry = Map<String, Value>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Op {
    #[serde(alias = "add")]
    Replace,
    Merge,
    Delete,
}

#[derive(Debug, Clone)]
pub(super) struct Change {
    pub(super) op: Op,
    pub(super) attribute: String,
    pub(super) entries: Vec<Entry>,
}

/// A write that has been checked and normalised.
#[derive(Debug)]
pub(super) enum Edit {
    Put { changes: Vec<Change>, drops_facts: bool },
    Patch(Vec<Change>),
    Delete,
}

impl Edit {
    fn changes(&self) -> &[Change] {
        match self {
            Self::Put { changes, .. } | Self::Patch(changes) => changes,
            Self::Delete => &[],
        }
    }

    pub(super) fn attributes(&self) -> impl Iterator<Item = &str> {
        self.changes().iter().map(|change| &*change.attribute)
    }

    pub(super) fn names(&self, attribute: &str) -> bool {
        self.attributes().any(|name| name == attribute)
    }

    /// Whether the order of two writes to one listing matters.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        let are_patches = matches!((self, other), (Self::Patch(_), Self::Patch(_)));
        !are_patches || self.attributes().any(|attribute| other.names(attribute))
    }

    /// What it does to the SKU in the seller's other stores, which share its stock.
    pub(super) fn stock_part(&self, marketplace: &str) -> Self {
        let mut changes: Vec<_> = self.changes().iter().filter(|it| it.attribute == STOCK).cloned().collect();
        for entry in changes.iter_mut().flat_map(|change| &mut change.entries) {
            entry.insert("marketplace_id".into(), marketplace.into());
        }
        Self::Patch(changes)
    }

    pub(super) fn apply(&self, attributes: &mut Attributes) {
        if matches!(self, Self::Put { drops_facts: true, .. }) {
            attributes.retain(|name, _| SALES_TERMS.contains(&&**name));
        }
        for change in self.changes() {
            let stored = attributes.remove(&change.attribute).and_then(|it| serde_json::from_value(it).ok());
            let entries = change.apply(stored.unwrap_or_default());
            if !entries.is_empty() {
                attributes.insert(change.attribute.clone(), entries.into());
            }
        }
    }
}

impl Change {
    fn apply(&self, mut stored: Vec<Entry>) -> Vec<Entry> {
        let selectors: &[&str] = match &*self.attribute {
            OFFER => &["marketplace_id", "currency", "audience"],
            STOCK => &[CHANNEL],
            _ if self.op == Op::Delete => return Vec::new(),
            _ => return self.entries.clone(),
        };
        for sent in &self.entries {
            let is_selected = |entry: &Entry| selectors.iter().all(|&it| entry.get(it) == sent.get(it));
            if self.op == Op::Delete {
                stored.retain(|entry| !is_selected(entry));
                continue;
            }
            let index = stored.iter().position(is_selected).unwrap_or_else(|| {
                stored.push(Entry::new());
                stored.len() - 1
            });
            self.update(&mut stored[index], sent);
        }
        stored
    }

    /// `replace` loses the fields that it leaves out of stock, and keeps those that it leaves out of an offer.
    fn update(&self, entry: &mut Entry, sent: &Entry) {
        if self.op == Op::Replace && self.attribute == STOCK {
            entry.clear();
        }
        for (field, value) in sent {
            match value {
                Value::Null if self.op == Op::Merge && field != "our_price" => drop(entry.remove(field)),
                Value::Null => {}
                Value::Array(members) if members.is_empty() => {}
                _ => drop(entry.insert(field.clone(), value.clone())),
            }
        }
    }
}
