//! One field of a listing, as it was submitted and as it is live. A write is checked against these.

use jiff::Timestamp;
use serde_json::Value;

use super::item::is_amazons;
use super::{Document, Price};
use crate::value::{elements, time};

/// The offer to one audience.
pub(crate) struct Offered {
    /// The regular price in the attributes.
    pub(crate) submitted: Option<Price>,
    pub(crate) live: Option<Price>,
}

impl Document {
    pub(crate) fn offered(&self, audience: &str, at: Timestamp) -> Offered {
        let mut live = self.item.offers.iter().filter(|offer| offer.audience_code() == audience);
        Offered {
            submitted: self.terms().offer_to(audience).and_then(|offer| offer.price(at)),
            live: live.find_map(|offer| offer.price()),
        }
    }

    /// The price of the sale that runs at `at`.
    pub(crate) fn sale(&self, audience: &str, at: Timestamp) -> Option<Price> {
        self.terms().offer_to(audience)?.sale_price(at)
    }

    pub(crate) fn live_quantity(&self, channel: &str) -> Option<i64> {
        self.item.quantity_in(channel)
    }

    pub(crate) fn is_shipped_by_amazon(&self) -> bool {
        self.item.fulfillment_availability.iter().any(|it| is_amazons(&it.fulfillment_channel_code))
    }

    /// False where Amazon gave none, so that nothing follows from what they lack.
    pub(crate) fn has_attributes(&self) -> bool {
        self.terms().are_known()
    }

    /// An attribute's entries for this store. Stock is the seller's in every store, whichever one its entry names.
    pub(crate) fn entries(&self, name: &str) -> Vec<&Value> {
        let ours: Vec<_> = self.terms().entries(name).collect();
        match ours.is_empty() && name == "fulfillment_availability" {
            true => elements(&self.json()["attributes"][name]).collect(),
            false => ours,
        }
    }

    pub(crate) fn created_at(&self) -> Option<Timestamp> {
        time(&self.json()["summaries"][0]["createdDate"])
    }
}
