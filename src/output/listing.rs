//! Listings in plain words.

use std::time::Duration;

use jiff::Timestamp;
use trueshelf_core::Obstacle;
use trueshelf_core::listing::{Freshness, Issue, Listing, State};

use super::{ago, ago_or_never, fields, moment, or_blank, plain, shortened, span, table};

pub(crate) fn list<'a>(listings: impl Iterator<Item = &'a Listing>, now: Timestamp) -> String {
    let row = |listing: &Listing| {
        let Listing { key, facts, .. } = listing;
        [
            key.seller_id.to_string(),
            key.marketplace_id.label().to_owned(),
            key.sku.to_string(),
            listing.state.to_string(),
            listing.freshness.to_string(),
            ago_or_never(listing.verified_at, now),
            or_blank(facts.price.as_ref()),
            facts.quantity.map(|quantity| quantity.to_string()).unwrap_or_default(),
            shortened(problem(listing), 60),
        ]
    };
    let header = ["SELLER", "STORE", "SKU", "STATE", "FRESHNESS", "VERIFIED", "PRICE", "STOCK", "PROBLEM"];
    table(header, listings.map(row), "No listings.")
}

/// Can it be bought, why not, since when, and how sure is that?
pub(crate) fn explain(listing: &Listing, obstacle: Option<&Obstacle>, now: Timestamp) -> String {
    if listing.is_never_listed() {
        return plain(&format!("Amazon has no such listing: {}. Nothing was added.", listing.key));
    }
    let mut trust = vec![("How sure", certainty(listing, now))];
    trust.extend(
        listing
            .error
            .clone()
            .filter(|_| !matches!(obstacle, Some(Obstacle::Refused(_))))
            .map(|error| ("Last error", error)),
    );
    trust.extend(listing.next_read_at.map(|at| ("Next read", next_read(at, obstacle, now))));
    account_of(listing, trust, now)
}

/// The same, of a listing as it was known at `at`.
pub(crate) fn explain_past(listing: &Listing, at: Timestamp, now: Timestamp) -> String {
    let mut trust = vec![("As known at", moment(at, now))];
    trust.extend(listing.verified_at.map(|read| ("First read so", moment(read, now))));
    account_of(listing, trust, now)
}

fn account_of(listing: &Listing, trust: Vec<(&str, String)>, now: Timestamp) -> String {
    let Listing { facts, since, .. } = listing;
    let first_seen = |at| format!("{}, when a read first showed it", moment(at, now));
    let mut rows = vec![("Can be bought", verdict(listing).to_owned())];
    rows.extend(facts.reason.clone().map(|reason| ("Why not", reason)));
    // Each time stands beside what it is the start of.
    let start = match listing.state {
        State::Buyable => since.hidden.or(since.state.filter(|_| facts.business_only != Some(true))),
        _ => since.reason,
    };
    rows.extend(start.map(|at| ("Since", first_seen(at))));
    rows.extend(
        since.unbuyable.filter(|at| Some(*at) != since.reason).map(|at| ("Unbuyable since", moment(at, now))),
    );
    rows.extend(trust);

    if listing.state != State::NotFound {
        rows.extend(price(listing).map(|price| ("Price", price)));
        rows.extend(stock(listing).map(|stock| ("Stock", stock)));
        rows.extend(
            facts.fba_stock.map(|stock| ("At Amazon", format!("{stock}; read {}", ago(stock.read_at, now)))),
        );
        rows.extend(facts.issues().iter().map(|issue| ("Issue", describe(issue))));
    }
    let product = match (&facts.title, &facts.asin) {
        (Some(title), Some(asin)) => format!("\n{} ({})", plain(title), plain(asin)),
        (Some(name), None) | (None, Some(name)) => format!("\n{}", plain(name)),
        (None, None) => String::new(),
    };
    format!("{}{product}\n\n{}", plain(&listing.key.to_string()), fields(rows))
}

pub(crate) fn queued(listing: &Listing, delay: Duration, obstacle: Option<&Obstacle>) -> String {
    if listing.is_never_listed() {
        return explain(listing, None, Timestamp::MIN);
    }
    let when = if delay.is_zero() { "now".to_owned() } else { format!("in {}", span(delay)) };
    let next =
        obstacle.map_or("`trueshelf run` or `trueshelf reconcile` reads it".to_owned(), Obstacle::to_string);
    plain(&format!("{} is due {when}. {next}.", listing.key))
}

fn problem(Listing { error, facts, .. }: &Listing) -> &str {
    let business_only = (facts.business_only == Some(true)).then_some("Only businesses can buy it");
    error.as_deref().or(facts.reason.as_deref()).or(business_only).unwrap_or_default()
}

fn verdict(Listing { state, facts, .. }: &Listing) -> &'static str {
    match (state, facts.discoverable, facts.business_only) {
        (State::Unknown, ..) => "Not known",
        (State::Buyable, Some(false), Some(true)) => "Only by businesses, which can't find it by searching",
        (State::Buyable, _, Some(true)) => "Only by businesses",
        (State::Buyable, Some(false), _) => "Yes, but shoppers can't find it by searching",
        (State::Buyable, ..) => "Yes",
        (State::NotBuyable, Some(true), _) => "No, though shoppers can still see it",
        (State::NotBuyable | State::Incomplete | State::NotFound, ..) => "No",
    }
}

fn next_read(at: Timestamp, obstacle: Option<&Obstacle>, now: Timestamp) -> String {
    let when = if at > now { ago(at, now) } else { "due now".to_owned() };
    obstacle.map_or(when.clone(), |obstacle| format!("{when}, but {obstacle}."))
}

fn certainty(listing: &Listing, now: Timestamp) -> String {
    let Some(read) = listing.verified_at.map(|at| ago(at, now)) else {
        return "It has never been read from Amazon.".to_owned();
    };
    match listing.freshness {
        Freshness::Clean => format!("Read from Amazon {read}, and no news of it has come since."),
        Freshness::Unconfirmed => {
            format!(
                "Read from Amazon {read}, but its notifications don't bear that out, so it will be read again."
            )
        }
        Freshness::Dirty => format!("It may be out of date: read {read}, and reported changed since."),
        Freshness::Failing => {
            format!("It may be out of date: read {read}, and reads have been failing since.")
        }
    }
}

fn price(Listing { facts, .. }: &Listing) -> Option<String> {
    match (&facts.price, &facts.submitted_price) {
        (Some(live), Some(submitted)) if !live.is_same_as(submitted) => {
            Some(format!("{live} (you last submitted {submitted})"))
        }
        (Some(live), _) => Some(live.to_string()),
        (None, submitted) => {
            submitted.as_ref().map(|price| format!("None is live (you last submitted {price})"))
        }
    }
}

fn stock(Listing { facts, .. }: &Listing) -> Option<String> {
    match (facts.quantity, facts.submitted_quantity) {
        (Some(live), Some(submitted)) if live != submitted => {
            Some(format!("{live} (you last submitted {submitted})"))
        }
        (Some(live), _) => Some(live.to_string()),
        (None, _) if facts.fba_stock.is_some() => None,
        (None, _) if facts.is_fba() => Some("Amazon ships it".to_owned()),
        (None, _) => facts.channel.as_ref().map(|_| "Amazon gives no figure".to_owned()),
    }
}

fn describe(issue: &Issue) -> String {
    let notes = [&issue.attribute_names, &issue.enforcements].into_iter().filter(|list| !list.is_empty());
    let notes: String = notes.map(|list| format!(" [{}]", list.join(", "))).collect();
    let name = format!("{} {}", issue.severity, issue.code);
    format!("{}: {}{notes}", name.trim(), issue.message)
}
