//! Which field a want is about.

use std::fmt;

use super::{EVERYONE, Entry, Evidence, Want};
use crate::ListingKey;
use crate::listing::{Issue, SELLER_FULFILLED};

pub(crate) const OFFER: &str = "purchasable_offer";
pub(crate) const STOCK: &str = "fulfillment_availability";
pub(super) const AUDIENCE: &str = "audience";
pub(super) const CHANNEL: &str = "fulfillment_channel_code";

/// What Amazon fills in where an entry leaves this selector out.
pub(super) fn default_of(selector: &str) -> Option<&'static str> {
    match selector {
        AUDIENCE => Some(EVERYONE),
        CHANNEL => Some(SELLER_FULFILLED),
        _ => None,
    }
}

/// A place in a listing's attributes.
struct Place<'a> {
    attribute: &'a str,
    selectors: Vec<(&'a str, &'a str)>,
    part: Option<&'a str>,
}

impl Want {
    /// Whether this want, sent to `key`, and `other`, sent to `other_key`, set the same thing.
    pub(super) fn overlaps(&self, key: &ListingKey, other: &Self, other_key: &ListingKey) -> bool {
        let (store, other_store) = (&key.marketplace_id, &other_key.marketplace_id);
        match (self.place(), other.place()) {
            (Some(place), Some(other)) => {
                let is_shared = place.attribute == STOCK && store.region() == other_store.region();
                (store == other_store || is_shared) && place.overlaps(&other)
            }
            // A deletion removes all, and any write brings the SKU back.
            _ => store == other_store && (self == other || [self, other].contains(&&Self::Deletion)),
        }
    }

    /// Whether Amazon's objection is to this field.
    pub(super) fn is_named_by(&self, issue: &Issue) -> bool {
        let is_named = |name: &String| self.place().is_some_and(|place| place.attribute == name);
        let is_of_price = issue.categories.iter().any(|category| category == "INVALID_PRICE");
        issue.attribute_names.iter().any(is_named) || (is_of_price && matches!(self, Self::Price { .. }))
    }

    /// Whether it is all about stock, which is the seller's in every store of a region.
    pub(super) fn is_of_stock(&self) -> bool {
        self.place().is_some_and(|place| place.attribute == STOCK)
    }

    pub(crate) fn is_of_offer_to(&self, audience: &str) -> bool {
        let offer = Place { attribute: OFFER, selectors: vec![(AUDIENCE, audience)], part: None };
        self.place().is_some_and(|place| place.overlaps(&offer))
    }

    /// The field's name, such as `B2B price`.
    pub fn field(&self) -> String {
        match self {
            Self::Price { audience, .. } if audience == EVERYONE => "price".to_owned(),
            Self::Price { audience, .. } => format!("{audience} price"),
            Self::Quantity { channel, .. } if channel == SELLER_FULFILLED => "quantity".to_owned(),
            Self::Quantity { channel, .. } => format!("quantity in {channel}"),
            Self::Attribute { name, entry, part, .. } => {
                format!("{}{}", part.as_ref().unwrap_or(name), unusual(entry))
            }
            Self::Creation => "listing".to_owned(),
            Self::Deletion => "deletion".to_owned(),
        }
    }

    /// The value that is wanted, where there is one.
    pub fn value(&self) -> Option<String> {
        match self {
            Self::Price { amount, currency: Some(currency), .. } => Some(format!("{amount} {currency}")),
            Self::Price { amount, .. } => Some(amount.to_string()),
            Self::Quantity { quantity, .. } => Some(quantity.to_string()),
            Self::Attribute { value, .. } => Some(Evidence::words(value)),
            Self::Creation | Self::Deletion => None,
        }
    }

    fn place(&self) -> Option<Place<'_>> {
        let (attribute, selectors, part) = match self {
            Self::Price { audience, .. } => (OFFER, vec![(AUDIENCE, audience.as_str())], Some("our_price")),
            Self::Quantity { channel, .. } => (STOCK, vec![(CHANNEL, channel.as_str())], Some("quantity")),
            Self::Attribute { name, entry, part, .. } => {
                let selectors = entry.iter().map(|(name, value)| (name.as_str(), value.as_str()));
                (name.as_str(), selectors.collect(), part.as_deref())
            }
            Self::Creation | Self::Deletion => return None,
        };
        Some(Place { attribute, selectors, part })
    }
}

impl Place<'_> {
    fn overlaps(&self, other: &Self) -> bool {
        let clashes = |(name, value): &(&str, &str)| {
            other.selectors.iter().any(|(other_name, other_value)| name == other_name && value != other_value)
        };
        self.attribute == other.attribute
            && !self.selectors.iter().any(clashes)
            && self.part.zip(other.part).is_none_or(|(part, other)| part == other)
    }
}

/// The audience or channel, unless it is the usual one.
fn unusual(entry: &Entry) -> String {
    let chosen = entry.iter().filter(|(name, value)| default_of(name).is_some_and(|usual| usual != *value));
    chosen.map(|(_, value)| format!(" ({value})")).collect()
}

impl fmt::Display for Want {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.field())?;
        self.value().iter().try_for_each(|value| write!(f, " {value}"))
    }
}
