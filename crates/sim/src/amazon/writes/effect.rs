//! What each step of a write does to a listing.
//!
//! A listing's fields are what is live, and its attributes are generated from them. So what has been submitted
//! and differs from that is kept in [`Listing::attributes`].

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::Value;

use super::edit::{Attributes, CHANNEL, Edit, OFFER, STOCK};
use crate::amazon::item;
use crate::marketplace::Marketplace;
use crate::{Cause, Issue, Listing, Location, Sale};

#[derive(Debug, Clone)]
pub(super) enum Step {
    Record,
    GoLive,
    Reject(Option<Issue>),
}

/// Where and when a step is taken.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub(super) marketplace: &'a str,
    pub(super) sku: &'a str,
    pub(super) now: Timestamp,
}

impl Step {
    /// None is a SKU that Amazon doesn't have, which only a put changes.
    pub(super) fn take(&self, edit: &Edit, listing: Option<Listing>, place: Place<'_>) -> Option<Listing> {
        let mut listing = match (listing, edit) {
            (Some(listing), _) => listing,
            (None, Edit::Put { .. }) => {
                let mut listing = unmatched(place.sku);
                record(&mut listing, edit, place.marketplace);
                listing
            }
            (None, _) => return None,
        };
        match (self, edit) {
            (Self::GoLive, Edit::Delete) => return None,
            (Self::GoLive, _) => go_live(&mut listing, edit, place),
            (Self::Record, _) => record(&mut listing, edit, place.marketplace),
            (Self::Reject(issue), _) => {
                let issue = issue.clone().unwrap_or_else(|| rejection(edit));
                listing.issues.retain(|old| *old != issue);
                listing.issues.push(issue);
            }
        }
        Some(listing)
    }
}

/// A new SKU that has yet to be matched with a catalogue item.
fn unmatched(sku: &str) -> Listing {
    Listing {
        has_summary: false,
        buyable: false,
        cause: Some(Cause::Incomplete),
        price: None,
        quantity: None,
        submitted_quantity: None,
        attributes: ["item_name", "condition_type"].into_iter().map(|it| (it.into(), Value::Null)).collect(),
        ..Listing::new(sku)
    }
}

fn rejection(edit: &Edit) -> Issue {
    let issue = Issue::error("4000001", "The submission was accepted, and failed a later check.");
    Issue { attribute_names: edit.attributes().map(String::from).collect(), ..issue }
}

fn record(listing: &mut Listing, edit: &Edit, marketplace: &str) {
    let mut submitted = item::attributes(listing, marketplace);
    edit.apply(&mut submitted);
    show_as_submitted(listing, submitted, marketplace);
}

fn go_live(listing: &mut Listing, edit: &Edit, place: Place<'_>) {
    let Place { marketplace, now, .. } = place;
    let submitted = item::attributes(listing, marketplace);
    let obstacle_before = obstacle(listing, now);
    // The write acts on what is live, so that it neither undoes a sale nor revives a write that never went live.
    let mut live = live_attributes(listing, marketplace);
    edit.apply(&mut live);
    if edit.names(OFFER) {
        adopt_offers(listing, &live, marketplace);
    }
    if edit.names(STOCK) {
        adopt_stock(listing, &live, &submitted);
    }
    if let Some(title) = live.get("item_name").and_then(|names| names[0]["value"].as_str()) {
        listing.title = title.to_owned();
    }
    show_as_submitted(listing, submitted, marketplace);
    listing.issues.retain(|issue| !issue.attribute_names.iter().any(|name| edit.names(name)));

    let is_matched_now = matches!(edit, Edit::Put { .. }) && !listing.has_summary;
    if is_matched_now {
        listing.has_summary = true;
        listing.issues.clear();
    }
    let obstacle = obstacle(listing, now);
    let follows_its_terms = listing.buyable || (listing.cause.is_some() && listing.cause == obstacle_before);
    if is_matched_now || (follows_its_terms && obstacle != obstacle_before) {
        listing.buyable = obstacle.is_none();
        listing.cause = obstacle;
    }
}

/// What in its own terms stops a listing from being bought.
fn obstacle(listing: &Listing, now: Timestamp) -> Option<Cause> {
    let amount = |price: &Option<String>| price.as_deref().and_then(|it| it.parse::<f64>().ok());
    let is_below = |low, high| amount(low).zip(amount(high)).is_some_and(|(low, high)| low < high);
    let has_stock = match listing.fba {
        true => listing.fba_stock.is_none_or(|stock| stock.fulfillable > 0),
        false => listing.own_quantity().is_some_and(|units| units > 0),
    };
    let prices = [&listing.price, &listing.business_price, &listing.haul_price];
    let is_out_of_bounds =
        is_below(&listing.price, &listing.minimum_price) || is_below(&listing.maximum_price, &listing.price);
    [
        (Cause::OfferClosed, listing.offer_ends.is_some_and(|end| end <= now)),
        (Cause::OfferNotStarted, listing.offer_starts.is_some_and(|start| now < start)),
        (Cause::NoPrice, prices.iter().all(|price| price.is_none())),
        (Cause::OutOfStock, !has_stock),
        (Cause::PriceOutOfBounds, is_out_of_bounds),
    ]
    .into_iter()
    .find_map(|(cause, holds)| holds.then_some(cause))
}

/// The attributes that would give exactly what is live.
fn live_attributes(listing: &Listing, marketplace: &str) -> Attributes {
    let live = Listing {
        attributes: Attributes::new(),
        content_bytes: 0,
        submitted_quantity: listing.quantity.filter(|_| !listing.fba),
        locations: listing.locations.iter().map(|it| Location::new(&it.code, it.quantity)).collect(),
        ..listing.clone()
    };
    item::attributes(&live, marketplace)
}

fn show_as_submitted(listing: &mut Listing, submitted: Attributes, marketplace: &str) {
    let quantity_in =
        |code: &str| entries(&submitted, STOCK).find(|it| it[CHANNEL] == code)?["quantity"].as_i64();
    listing.submitted_quantity = quantity_in("DEFAULT");
    for location in &mut listing.locations {
        location.submitted_quantity = quantity_in(&location.code);
    }
    listing.attributes.clear();
    let generated = item::attributes(listing, marketplace);
    let removed = generated.keys().filter(|name| !submitted.contains_key(*name));
    listing.attributes.extend(removed.map(|name| (name.clone(), Value::Null)));
    listing
        .attributes
        .extend(submitted.into_iter().filter(|(name, value)| generated.get(name) != Some(value)));
}

fn entries<'a>(attributes: &'a Attributes, name: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    attributes.get(name).and_then(Value::as_array).into_iter().flatten()
}

/// An entry for another store or currency is never live.
fn adopt_offers(listing: &mut Listing, attributes: &Attributes, marketplace: &str) {
    let currency = Marketplace::like(marketplace).currency;
    let offer_for = |audience: &str| {
        entries(attributes, OFFER).find(|offer| {
            offer["audience"] == audience
                && offer["currency"] == currency
                && offer["marketplace_id"] == marketplace
        })
    };
    let decimals = if currency == "JPY" { 0 } else { 2 };
    let price = |offer: Option<&Value>, field: &str| {
        offer?[field][0]["schedule"][0]["value_with_tax"]
            .as_f64()
            .map(|amount| format!("{amount:.decimals$}"))
    };
    let [all, business, haul] = ["ALL", "B2B", "BZR"].map(offer_for);
    listing.price = price(all, "our_price");
    listing.business_price = price(business, "our_price");
    listing.haul_price = price(haul, "our_price");
    listing.minimum_price = price(all, "minimum_seller_allowed_price");
    listing.maximum_price = price(all, "maximum_seller_allowed_price");
    listing.sale = all.and_then(|offer| {
        let schedule = &offer["discounted_price"][0]["schedule"][0];
        Some(Sale {
            price: price(all, "discounted_price")?,
            starts: time(&schedule["start_at"])?,
            ends: time(&schedule["end_at"])?,
        })
    });
    let date = |field: &str| time(&all.or(business).or(haul)?[field]["value"]);
    listing.offer_starts = date("start_at");
    listing.offer_ends = date("end_at");
}

/// A date, or a time with no offset, is in UTC.
fn time(value: &Value) -> Option<Timestamp> {
    let text = value.as_str()?;
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
}

/// `DEFAULT` beside Amazon's own channel leaves the offer seller-fulfilled.
fn adopt_stock(listing: &mut Listing, live: &Attributes, submitted: &Attributes) {
    let is_amazons = |entry: &Value| entry[CHANNEL].as_str().is_some_and(|code| code.starts_with("AMAZON_"));
    let own = entries(live, STOCK).filter(|entry| !is_amazons(entry));
    let own = own.filter_map(|entry| Some((entry[CHANNEL].as_str()?, entry["quantity"].as_i64())));
    let (default, locations): (Vec<_>, Vec<_>) = own.partition(|&(code, _)| code == "DEFAULT");
    listing.fba = default.is_empty() && entries(submitted, STOCK).any(is_amazons);
    listing.quantity = default.first().and_then(|&(_, quantity)| quantity);
    listing.locations =
        locations.into_iter().filter_map(|(code, quantity)| Some(Location::new(code, quantity?))).collect();
}
