//! Deliveries and sales, in the seller's warehouses and in Amazon's.

use fastrand::Rng;

use crate::{FbaStock, Listing, Location};

const LOW_STOCK: i64 = 3;
const SUPPLY_SOURCES: [&str; 3] = [
    "5e0a11c4-0000-4000-8000-00000000000a",
    "5e0a11c4-0000-4000-8000-00000000000b",
    "5e0a11c4-0000-4000-8000-00000000000c",
];

/// Two or three, all empty.
pub(super) fn locations(rng: &mut Rng) -> Vec<Location> {
    SUPPLY_SOURCES[..rng.usize(2..=3)].iter().map(|code| Location::new(code, 0)).collect()
}

/// Fills every channel that the listing uses.
pub(super) fn deliver(rng: &mut Rng, listing: &mut Listing) {
    if listing.fba {
        listing.fba_stock = Some(FbaStock { fulfillable: delivery(rng), ..unavailable_units(rng) });
        return;
    }
    // Amazon asks a seller with stock by location to keep `DEFAULT` at 0.
    listing.quantity = Some(if listing.locations.is_empty() { delivery(rng).into() } else { 0 });
    listing.submitted_quantity = listing.quantity;
    for location in &mut listing.locations {
        *location = Location::new(&location.code, delivery(rng).into());
    }
}

/// Sells a few of the seller's own, or restocks before the last one goes.
pub(super) fn trade(rng: &mut Rng, listing: &mut Listing) {
    let locations = listing.locations.iter_mut().map(|location| &mut location.quantity);
    match locations.chain(&mut listing.quantity).find(|left| **left > LOW_STOCK) {
        Some(left) => *left -= rng.i64(1..=LOW_STOCK),
        None => deliver(rng, listing),
    }
}

/// What was submitted stays as it was, as at Amazon.
pub(super) fn sell_out(rng: &mut Rng, listing: &mut Listing) {
    if listing.fba {
        listing.fba_stock = Some(unavailable_units(rng));
        return;
    }
    listing.quantity = Some(0);
    listing.locations.iter_mut().for_each(|location| location.quantity = 0);
}

/// Gives every store the first one's seller-fulfilled stock, which belongs to the SKU and not to a store.
pub(super) fn share(listings: &mut [Listing]) {
    if let [first, others @ ..] = listings {
        others.iter_mut().for_each(|other| copy_own(first, other));
    }
}

pub(super) fn copy_own(from: &Listing, to: &mut Listing) {
    to.quantity = from.quantity;
    to.submitted_quantity = from.submitted_quantity;
    to.locations.clone_from(&from.locations);
}

fn delivery(rng: &mut Rng) -> u32 {
    12 * rng.u32(1..=8)
}

fn unavailable_units(rng: &mut Rng) -> FbaStock {
    FbaStock {
        fulfillable: 0,
        inbound: if rng.bool() { delivery(rng) } else { 0 },
        reserved: if rng.bool() { rng.u32(1..=9) } else { 0 },
        unfulfillable: if rng.u32(..5) == 0 { rng.u32(1..=3) } else { 0 },
    }
}
