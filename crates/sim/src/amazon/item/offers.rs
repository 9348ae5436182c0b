//! A listing's offers: as submitted in `purchasable_offer`, and as live in `offers`.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::amazon::Listing;
use crate::amazon::record::Record;
use crate::clock::with_millis;
use crate::marketplace::Marketplace;

/// Who can take an offer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::amazon) enum Audience {
    All,
    Haul,
    Business,
}

impl Audience {
    /// The offer for all comes first, since its price is the consumer price where there is also a Haul offer.
    const EACH: [Self; 3] = [Self::All, Self::Haul, Self::Business];

    fn code(self) -> &'static str {
        match self {
            Self::All => "ALL",
            Self::Haul => "BZR",
            Self::Business => "B2B",
        }
    }

    fn display_name(self) -> &'static str {
        match self {
            Self::All => "Sell on Amazon",
            Self::Haul => "Value Store",
            Self::Business => "Amazon Business (B2B)",
        }
    }

    fn regular_price(self, listing: &Listing) -> Option<&str> {
        match self {
            Self::All => listing.price.as_deref(),
            Self::Haul => listing.haul_price.as_deref(),
            Self::Business => listing.business_price.as_deref(),
        }
    }
}

/// Each live offer's audience and price.
pub(in crate::amazon) fn live_prices(record: &Record) -> impl Iterator<Item = (Audience, &str)> {
    let listing = &record.listing;
    let covers = |starts: Option<Timestamp>, ends: Option<Timestamp>| {
        starts.is_none_or(|starts| starts <= record.put_at) && ends.is_none_or(|ends| record.put_at < ends)
    };
    let is_shown = listing.shows_closed_offer || covers(listing.offer_starts, listing.offer_ends);
    let sale = listing.sale.as_ref().filter(|sale| covers(Some(sale.starts), Some(sale.ends)));
    Audience::EACH.into_iter().filter(move |_| is_shown).filter_map(move |audience| {
        let regular = audience.regular_price(listing)?;
        let sale = sale.filter(|_| audience == Audience::All);
        Some((audience, sale.map_or(regular, |sale| &sale.price)))
    })
}

pub(super) fn live(record: &Record, marketplace: &str) -> Value {
    let offer = |(audience, price): (Audience, &str)| {
        json!({
            "marketplaceId": marketplace,
            "offerType": if audience == Audience::Business { "B2B" } else { "B2C" },
            "price": { "currencyCode": Marketplace::like(marketplace).currency, "amount": price },
            "audience": { "value": audience.code(), "displayName": audience.display_name() },
        })
    };
    live_prices(record).map(offer).collect()
}

pub(super) fn submitted(listing: &Listing, marketplace: &str) -> Vec<Value> {
    let offer = |audience: Audience| {
        let mut offer = json!({
            "audience": audience.code(),
            "currency": Marketplace::like(marketplace).currency,
            "marketplace_id": marketplace,
            "our_price": schedule(audience.regular_price(listing)?)?,
        });
        for (name, date) in [("start_at", listing.offer_starts), ("end_at", listing.offer_ends)] {
            if let Some(date) = date {
                offer[name] = json!({ "value": with_millis(date) });
            }
        }
        if audience == Audience::All {
            add_sale_and_bounds(&mut offer, listing);
        }
        Some(offer)
    };
    Audience::EACH.into_iter().filter_map(offer).collect()
}

fn add_sale_and_bounds(offer: &mut Value, listing: &Listing) {
    if let Some(sale) = &listing.sale
        && let Some(mut price) = schedule(&sale.price)
    {
        price[0]["schedule"][0]["start_at"] = with_millis(sale.starts).into();
        price[0]["schedule"][0]["end_at"] = with_millis(sale.ends).into();
        offer["discounted_price"] = price;
    }
    for (name, bound) in [
        ("minimum_seller_allowed_price", &listing.minimum_price),
        ("maximum_seller_allowed_price", &listing.maximum_price),
    ] {
        if let Some(bound) = bound.as_deref().and_then(schedule) {
            offer[name] = bound;
        }
    }
}

/// A price is a number here and a string in the live offer.
fn schedule(price: &str) -> Option<Value> {
    Some(json!([{ "schedule": [{ "value_with_tax": price.parse::<f64>().ok()? }] }]))
}
