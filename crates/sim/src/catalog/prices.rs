//! Prices, and the terms that a seller adds to them.

use fastrand::Rng;
use jiff::Timestamp;

use crate::clock::DAY;
use crate::marketplace::Marketplace;
use crate::{Listing, Sale};

/// About so many US cents, in the store's currency.
pub(super) fn local(cents: u32, marketplace: &str) -> String {
    let amount = match Marketplace::like(marketplace).currency {
        "JPY" => return (cents * 3 / 2).to_string(),
        "CAD" => cents * 135 / 100,
        "MXN" => cents * 18,
        _ => cents,
    };
    format!("{}.{:02}", amount / 100, amount % 100)
}

/// With as many decimals as `price` has.
pub(super) fn percent_of(price: &str, percent: u32) -> String {
    let decimals = price.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    format!("{:.decimals$}", price.parse::<f64>().unwrap_or_default() * f64::from(percent) / 100.0)
}

/// The listing, perhaps repriced and with bounds, a sale or a business offer. It can still be bought.
pub(super) fn with_terms(rng: &mut Rng, plain: &Listing, now: Timestamp) -> Listing {
    let mut listing = plain.clone();
    let Some(price) = &plain.price else { return listing };
    if rng.u32(..40) == 0 {
        return Listing { price: None, business_price: Some(percent_of(price, 90)), ..listing };
    }
    if rng.u32(..4) == 0 {
        listing.price = Some(percent_of(price, rng.u32(95..=110)));
    }
    if rng.u32(..4) == 0 {
        set_bounds(&mut listing, price);
    }
    if rng.u32(..6) == 0 {
        listing.business_price = Some(percent_of(price, 90));
    }
    if rng.u32(..8) == 0 {
        listing.sale = Some(sale(rng, price, now));
    }
    listing
}

/// Wide enough for every price that [`with_terms`] sets.
pub(super) fn set_bounds(listing: &mut Listing, price: &str) {
    listing.minimum_price = Some(percent_of(price, 70));
    listing.maximum_price = Some(percent_of(price, 150));
}

/// Most are running. None starts or ends within a month from now.
fn sale(rng: &mut Rng, price: &str, now: Timestamp) -> Sale {
    let starts = match rng.u32(..6) {
        0 => now - 100 * DAY,
        1 => now + 40 * DAY,
        _ => now - rng.u32(1..20) * DAY,
    };
    Sale { price: percent_of(price, rng.u32(75..=90)), starts, ends: starts + 60 * DAY }
}
