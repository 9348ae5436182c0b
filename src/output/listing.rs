//! Listings in plain words.

use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::listing::{Freshness, Issue, Listing, State};

use super::{ago, fields, moment, plain, shortened, span, table};

pub(crate) fn list<'a>(listings: impl Iterator<Item = &'a Listing>, now: Timestamp) -> String {
    let row = |listing: &Listing| {
        let Listing { key, facts, .. } = listing;
        [
            key.seller_id.to_string(),
            key.marketplace_id.label().to_owned(),
            key.sku.to_string(),
            listing.state.to_string(),
            listing.freshness.to_string(),
            listing.verified_at.map_or("never".to_owned(), |at| ago(at, now)),
            price(listing).unwrap_or_default(),
            facts.quantity.map(|quantity| quantity.to_string()).unwrap_or_default(),
            shortened(listing.error.as_ref().or(facts.reason.as_ref()).map_or("", String::as_str), 60),
        ]
    };
    let header = ["SELLER", "STORE", "SKU", "STATE", "FRESHNESS", "VERIFIED", "PRICE", "STOCK", "PROBLEM"];
    table(header, listings.map(row), "No listings.")
}

/// Can it be bought, why not, since when, and how sure is that?
pub(crate) fn explain(listing: &Listing, now: Timestamp) -> String {
    let facts = &listing.facts;
    let mut rows = vec![("Can be bought", verdict(listing).to_owned())];
    rows.extend(facts.reason.clone().map(|reason| ("Why not", reason)));
    rows.extend(
        listing.state_since.map(|at| ("Since", format!("{}, when a read first showed it", moment(at, now)))),
    );
    rows.push(("How sure", certainty(listing, now)));
    rows.extend(listing.error.clone().map(|error| ("Last error", error)));
    rows.extend(
        listing
            .next_read_at
            .map(|at| ("Next read", if at > now { ago(at, now) } else { "due now".to_owned() })),
    );

    if listing.state != State::NotFound {
        rows.extend(price(listing).map(|price| ("Price", price)));
        rows.extend(stock(listing).map(|stock| ("Stock", stock)));
        rows.extend(facts.issues().iter().map(|issue| ("Issue", describe(issue))));
    }
    let product = match (&facts.title, &facts.asin) {
        (Some(title), Some(asin)) => format!("\n{} ({})", plain(title), plain(asin)),
        (Some(name), None) | (None, Some(name)) => format!("\n{}", plain(name)),
        (None, None) => String::new(),
    };
    format!("{}{product}\n\n{}", plain(&listing.key.to_string()), fields(rows))
}

pub(crate) fn queued(listing: &Listing, delay: Duration) -> String {
    let when = if delay.is_zero() { "now".to_owned() } else { format!("in {}", span(delay)) };
    plain(&format!("{} is due {when}. `trueshelf run` or `trueshelf reconcile` reads it.", listing.key))
}

fn verdict(listing: &Listing) -> &'static str {
    match (listing.state, listing.facts.discoverable) {
        (State::Unknown, _) => "Not known",
        (State::Buyable, Some(false)) => "Yes, but shoppers can't find it by searching",
        (State::Buyable, _) => "Yes",
        (State::NotBuyable, Some(true)) => "No, though shoppers can still see it",
        (State::NotBuyable | State::Incomplete | State::NotFound, _) => "No",
    }
}

fn certainty(listing: &Listing, now: Timestamp) -> String {
    let Some(read) = listing.verified_at.map(|at| ago(at, now)) else {
        return "It has never been read from Amazon.".to_owned();
    };
    match listing.freshness {
        Freshness::Clean => format!("Read from Amazon {read}, and no news of it has come since."),
        Freshness::Unconfirmed => {
            format!(
                "Read from Amazon {read}, but Amazon's latest notification says otherwise. Its reads may be lagging."
            )
        }
        Freshness::Dirty => format!("It may be out of date: read {read}, and reported changed since."),
        Freshness::Failing => {
            format!("It may be out of date: read {read}, and reads have been failing since.")
        }
    }
}

fn price(listing: &Listing) -> Option<String> {
    listing.facts.price.as_ref().map(|price| format!("{} {}", price.amount, price.currency))
}

fn stock(listing: &Listing) -> Option<String> {
    match (listing.facts.quantity, listing.facts.submitted_quantity) {
        (Some(live), Some(submitted)) if live != submitted => {
            Some(format!("{live} (you last submitted {submitted})"))
        }
        (Some(live), _) => Some(live.to_string()),
        (None, _) => listing
            .facts
            .channel
            .as_ref()
            .map(|channel| format!("Amazon gives no figure for channel {channel}")),
    }
}

fn describe(issue: &Issue) -> String {
    let notes = [&issue.attribute_names, &issue.enforcements].into_iter().filter(|list| !list.is_empty());
    let notes: String = notes.map(|list| format!(" [{}]", list.join(", "))).collect();
    format!("{} {}: {}{notes}", issue.severity, issue.code, issue.message)
}
