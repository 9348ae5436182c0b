//! The terms of sale that the seller submitted, from the item's attributes: offers, their dates and
//! bounds, and stock. Amazon's live datasets say what holds; these often say why.

use jiff::Timestamp;
use serde_json::Value;

use super::Price;
use super::item::{Audience, is_amazons, total};
use crate::value::{elements, number, time, whole_number};
use crate::write::EVERYONE;

/// One listing's attributes, in one store.
#[derive(Clone, Copy)]
pub(super) struct Terms<'a> {
    pub(super) attributes: &'a Value,
    pub(super) marketplace: &'a str,
}

/// Why the dates of an offer rule out a sale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Closure {
    Starts(Timestamp),
    Ended(Timestamp),
}

/// One entry of `purchasable_offer`.
#[derive(Clone, Copy)]
pub(super) struct SubmittedOffer<'a>(&'a Value);

impl<'a> Terms<'a> {
    /// False where Amazon gave none, so that nothing follows from what they lack.
    pub(super) fn are_known(self) -> bool {
        self.attributes.as_object().is_some_and(|attributes| !attributes.is_empty())
    }

    pub(super) fn offers(self) -> impl Iterator<Item = SubmittedOffer<'a>> {
        self.entries("purchasable_offer").map(SubmittedOffer)
    }

    pub(super) fn consumer_offer(self) -> Option<SubmittedOffer<'a>> {
        self.offers().filter(|offer| offer.audience().is_consumers()).min_by_key(|offer| offer.audience())
    }

    pub(super) fn offer_to(self, audience: &str) -> Option<SubmittedOffer<'a>> {
        self.offers().find(|offer| offer.0["audience"].as_str().unwrap_or(EVERYONE) == audience)
    }

    /// Why no offer to consumers is open or, where there is none, no offer to anyone.
    pub(super) fn closure(self, at: Timestamp) -> Option<Closure> {
        let has_consumers = self.consumer_offer().is_some();
        let offers = self.offers().filter(|offer| !has_consumers || offer.audience().is_consumers());
        // An open offer gives `None`, which is the least.
        offers.map(|offer| offer.closure(at)).min().flatten()
    }

    /// The date before which the product itself isn't for sale, if that is still ahead.
    pub(super) fn release(self, at: Timestamp) -> Option<Timestamp> {
        self.release_dates().filter(|date| *date > at).max()
    }

    /// Every time at which a price or an offer starts or ends, or stock is expected.
    pub(super) fn turning_points(self) -> impl Iterator<Item = Timestamp> {
        let periods = self.offers().flat_map(|offer| offer.schedule("discounted_price").chain([offer.0]));
        let ends = periods.flat_map(|period| [date(&period["start_at"]), date(&period["end_at"])]);
        ends.flatten().chain(self.release_dates()).chain(self.restock_dates())
    }

    pub(super) fn channels(self) -> impl Iterator<Item = &'a str> {
        self.entries("fulfillment_availability")
            .filter_map(|stock| stock["fulfillment_channel_code"].as_str())
    }

    /// The stock that the seller ships, from all its locations.
    pub(super) fn own_quantity(self) -> Option<i64> {
        total(self.own_stock().map(|stock| whole_number(&stock["quantity"])))
    }

    /// The seller has said that it never runs out, and gives no figure.
    pub(super) fn is_always_in_stock(self) -> bool {
        self.own_stock().any(|stock| is_true(&stock["is_inventory_available"]))
    }

    /// When the seller expects stock, if that is still ahead.
    pub(super) fn restock(self, at: Timestamp) -> Option<Timestamp> {
        self.restock_dates().filter(|date| *date > at).min()
    }

    pub(super) fn is_parent(self) -> bool {
        self.entries("parentage_level").any(|level| level["value"] == "parent")
    }

    /// The seller listed the product, and chose to make no offer.
    pub(super) fn skips_offer(self) -> bool {
        self.entries("skip_offer").any(|skip| is_true(&skip["value"]))
    }

    fn release_dates(self) -> impl Iterator<Item = Timestamp> {
        let names = ["merchant_release_date", "product_site_launch_date"];
        names.into_iter().flat_map(move |name| self.entries(name)).filter_map(date)
    }

    fn restock_dates(self) -> impl Iterator<Item = Timestamp> {
        self.own_stock().filter_map(|stock| date(&stock["restock_date"]))
    }

    fn own_stock(self) -> impl Iterator<Item = &'a Value> {
        let is_own = |stock: &&Value| !stock["fulfillment_channel_code"].as_str().is_some_and(is_amazons);
        self.entries("fulfillment_availability").filter(is_own)
    }

    /// An attribute's values, less any that are for another store.
    pub(super) fn entries(self, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        let is_ours =
            move |entry: &&Value| entry["marketplace_id"].as_str().is_none_or(|id| id == self.marketplace);
        elements(&self.attributes[name]).filter(is_ours)
    }
}

impl<'a> SubmittedOffer<'a> {
    pub(super) fn audience(self) -> Audience {
        Audience::of(self.0["audience"].as_str())
    }

    /// The regular price, whether or not a sale hides it.
    pub(super) fn price(self, at: Timestamp) -> Option<Price> {
        Some(self.money(self.amount("our_price", at)?))
    }

    pub(super) fn sale_price(self, at: Timestamp) -> Option<Price> {
        Some(self.money(self.amount("discounted_price", at)?))
    }

    /// The price that would be charged, and the seller's own bound that it breaks.
    pub(super) fn broken_bound(self, at: Timestamp) -> Option<(Price, &'static str, Price)> {
        let price = self.amount("discounted_price", at).or(self.amount("our_price", at))?;
        let floor = self.amount("minimum_seller_allowed_price", at).filter(|floor| price < *floor);
        let ceiling = self.amount("maximum_seller_allowed_price", at).filter(|ceiling| price > *ceiling);
        let (side, bound) = floor
            .map(|floor| ("below the minimum", floor))
            .or(ceiling.map(|ceiling| ("above the maximum", ceiling)))?;
        Some((self.money(price), side, self.money(bound)))
    }

    fn closure(self, at: Timestamp) -> Option<Closure> {
        closure(self.0, at)
    }

    fn amount(self, name: &str, at: Timestamp) -> Option<f64> {
        let mut running = self.schedule(name).filter(|period| closure(period, at).is_none());
        running.find_map(|period| number(&period["value_with_tax"])).filter(|amount| *amount > 0.0)
    }

    fn schedule(self, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
        elements(&self.0[name]).flat_map(|price| elements(&price["schedule"]))
    }

    /// Attributes hold money as a bare number, so it is given the decimals that its currency has.
    fn money(self, amount: f64) -> Price {
        let currency = self.0["currency"].as_str().unwrap_or_default().to_owned();
        let padded = format!("{amount:.*}", if currency == "JPY" { 0 } else { 2 });
        Price { amount: if padded.parse() == Ok(amount) { padded } else { amount.to_string() }, currency }
    }
}

fn closure(period: &Value, at: Timestamp) -> Option<Closure> {
    let ended = date(&period["end_at"]).filter(|end| *end <= at).map(Closure::Ended);
    ended.or(date(&period["start_at"]).filter(|start| *start > at).map(Closure::Starts))
}

/// An offer wraps its dates in `value`, and a schedule doesn't.
fn date(field: &Value) -> Option<Timestamp> {
    time(field.get("value").unwrap_or(field))
}

fn is_true(flag: &Value) -> bool {
    *flag == true || *flag == "true"
}
