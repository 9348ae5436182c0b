//! Guarantee 9: the copy beside what the simulator knows to be so.

use trueshelf_sim::{Amazon, Expected};

use super::listing::Listing;
use super::listings::Listings;
use super::{Key, Sight, Sights, Verdict, count, guarantee, items};

fn has_true_item(key: &Key, listing: &Listing, amazon: &Amazon) -> bool {
    let copy = Some(&listing.document).filter(|_| listing.row.state != "not_found");
    copy.cloned().map(items::in_order) == amazon.item(&key.0, &key.1, &key.2).map(items::in_order)
}

/// The listings whose state or document is not Amazon's.
pub(super) fn wrong<'a>(listings: &'a Listings, amazon: &'a Amazon) -> impl Iterator<Item = &'a Key> {
    listings.all.iter().filter(|(key, listing)| !has_true_item(key, listing, amazon)).map(|(key, _)| key)
}

pub(super) fn compare(listings: &Listings, amazon: &Amazon, sights: &mut Sights) -> Verdict {
    for key in amazon.keys() {
        guarantee!(9, listings.all.contains_key(&key), "{key:?} was never discovered");
    }
    for (key @ (seller, marketplace, sku), listing) in &listings.all {
        let Listing { row, document, known, .. } = listing;
        guarantee!(9, !listing.is_presumed(), "{key:?} is listed, and was never shown or named");
        guarantee!(
            9,
            has_true_item(key, listing, amazon),
            "{key:?} is {row:?} with {document}, and Amazon has {:?}",
            amazon.item(seller, marketplace, sku)
        );
        let Some(expected) = amazon.expected(seller, marketplace, sku) else { continue };
        let Expected { state, reason_code, price, quantity, business_only } = &expected;
        let facts = &known.facts;
        let is_right = row.state == *state
            && reason_code.is_none_or(|code| facts["reason_code"] == code)
            && items::amount(&facts["price"]) == price.as_ref().map(|price| price.parse().unwrap())
            && facts["quantity"].as_i64() == *quantity
            && (facts["business_only"] == true) == *business_only;
        guarantee!(9, is_right, "{key:?} is {} with {facts}, and should be {expected:?}", row.state);
        if reason_code.is_some() {
            count(sights, Sight::TrueReason);
        }

        let stock = amazon.listing(seller, marketplace, sku).and_then(|listing| listing.fba_stock);
        let units =
            stock.map(|it| [it.fulfillable, it.inbound, it.reserved, it.unfulfillable].map(u64::from));
        let has_true_stock = !known.wants_stock() || known.stock == units;
        guarantee!(9, has_true_stock, "{key:?} has the stock {:?}, and Amazon has {units:?}", known.stock);
    }
    Ok(())
}
