//! One listing: what is wrong with it, how far to trust that, and what has happened to it.

use std::time::Duration;

use jiff::Timestamp;
use maud::{Markup, html};
use serde_json::Value;
use trueshelf_app::Error;
use trueshelf_app::listings::{ExplainListing, Explanation, ShowListing, ShowTimeline};
use trueshelf_app::refresh::RefreshListing;
use trueshelf_app::values::WaitForRead;
use trueshelf_core::Obstacle;
use trueshelf_core::change::edits_between;
use trueshelf_core::listing::{Freshness, Issue, Listing, ListingWithDocument};
use trueshelf_core::words::listed;

use super::listings::{freshness_tone, href, key_params, price, state_tone};
use super::timeline::{CHANGES_SHOWN, timeline};
use super::{Posted, Shown, problems, writes};
use crate::console::edits::edits;
use crate::console::links::link;
use crate::console::parts::{
    Tone, ago, badge, card, date, empty, facts, heading, label, or_dash, post, prose,
};
use crate::console::visit::{Done, Fields, Section, View, Visit};

const WAIT_FOR_READ: Duration = Duration::from_secs(8);

pub(in crate::console) async fn show(visit: Visit) -> Shown {
    let request: ShowListing = visit.query.clone().with_utc_for("at").take()?;
    let Explanation { found, obstacle } = visit.call(ExplainListing { which: request.which.clone() }).await?;
    let key = found.listing.key.clone();
    let events = visit.call(ShowTimeline { key, paging: visit.paging(CHANGES_SHOWN) }).await?;
    let at = request.at.as_ref().map(|at| at.instant("at", visit.now)).transpose()?;
    let history = timeline(&visit, &found.listing.key, at, &events);
    if let Some(at) = at {
        return as_it_was(&visit, request, at, &found, history).await;
    }
    let ListingWithDocument { listing, document } = found;
    let key = &listing.key;
    let problems = problems::of_listing(&visit, key).await?;
    let writes = writes::of_listing(&visit, key).await?;
    let actions = html! {
        a.button href=(link("/warehouse/lookup", [("q", key.sku.as_str())])) { "Find its bin" }
        @if visit.operates() { (post("/listings/refresh", &key_params(key), html! { button.primary { "Refresh from Amazon" } })) }
    };
    Ok(View::new(
        Section::Listings,
        &key.sku,
        html! {
            a.back href="/listings" { "Listings" }
            (top(&listing, actions))
            @if let Some(reason) = &listing.facts.reason {
                section.card.verdict.bad {
                    h2 { span.dot.bad {} "It can't be bought" }
                    p { (reason) }
                    p.quiet {
                        "A read first showed this " (ago(listing.since.reason, visit.now)) "."
                        @if listing.since.unbuyable != listing.since.reason {
                            " The first to find it unbuyable was " (ago(listing.since.unbuyable, visit.now)) "."
                        }
                    }
                }
            }
            (problems)
            div.split {
                div {
                    (card("Offer", badge(state_tone(listing.state), label(listing.state)), offer(&listing, visit.now)))
                    (card("Issues", html! {}, issues(listing.facts.issues())))
                    (writes)
                    (card("Freshness", badge(freshness_tone(listing.freshness), label(listing.freshness)), freshness(&listing, obstacle.as_ref(), visit.now)))
                    (raw(document.as_ref()))
                }
                (history)
            }
        },
    ))
}

async fn as_it_was(
    visit: &Visit,
    request: ShowListing,
    at: Timestamp,
    today: &ListingWithDocument,
    history: Markup,
) -> Shown {
    let key = &today.listing.key;
    let then = match visit.app.call(&visit.caller, request).await {
        Err(Error::NotFound(_)) => None,
        found => Some(found?),
    };
    let body = html! {
        a.back href="/listings" { "Listings" }
        (top(&then.as_ref().unwrap_or(today).listing, html! { a.button href=(href(key)) { "See it now" } }))
        p.notice.busy { "As it was known on " (date(at)) "." }
        div.split {
            div {
                @if let Some(ListingWithDocument { listing, document }) = &then {
                    @if let Some(reason) = &listing.facts.reason {
                        section.card.verdict.bad { h2 { span.dot.bad {} "It couldn't be bought" } p { (reason) } }
                    }
                    (card("Offer", badge(state_tone(listing.state), label(listing.state)), offer(listing, visit.now)))
                    (card("Issues", html! {}, issues(listing.facts.issues())))
                    @if let Some((then, now)) = document.as_ref().zip(today.document.as_ref()) {
                        @let edited = edits_between(then, now);
                        (card("Edited since then", html! {}, html! {
                            @if edited.is_empty() { p.lede { "No attribute differs today." } } @else { (edits(&edited)) }
                        }))
                    }
                    (raw(document.as_ref()))
                } @else {
                    div.card { (empty("Nothing is known from then", "It was first read later, or its history no longer reaches so far back.")) }
                }
            }
            (history)
        }
    };
    Ok(View::new(Section::Listings, &key.sku, body))
}

fn top(Listing { key, facts, .. }: &Listing, actions: Markup) -> Markup {
    let about = html! { span.id { (key.sku) } " · " (key.marketplace_id.label()) " · " (key.seller_id) };
    heading(facts.title.as_deref().unwrap_or(key.sku.as_str()), about, actions)
}

fn raw(document: Option<&Value>) -> Markup {
    html! {
        @if let Some(document) = document { details.card { summary { "What Amazon gave" } pre { (format!("{document:#}")) } } }
    }
}

pub(in crate::console) async fn refresh(visit: Visit, Fields(fields): Fields) -> Posted {
    let wait = Some(WaitForRead(Some(WAIT_FOR_READ)));
    let refreshed =
        visit.call(RefreshListing { which: fields.parse()?, delay: None, wait, read_here: false }).await?;
    let listing = refreshed.listing.listing;
    Ok(match (refreshed.verified, refreshed.obstacle, &listing.error) {
        (true, ..) if listing.is_never_listed() => {
            Done::badly("Amazon has no such listing, so it isn't kept.")
        }
        (true, ..) => {
            Done::well(format!("Read from Amazon just now: {}.", label(listing.state).to_lowercase()))
        }
        (false, Some(obstacle), _) => Done::badly(format!("It has not been read yet. {obstacle}.")),
        (false, None, Some(error)) => {
            Done::badly(format!("It could not be read, and will be tried again: {error}"))
        }
        (false, None, None) => Done::well("It is first in line to be read. Look again in a moment."),
    })
}

fn offer(listing: &Listing, now: Timestamp) -> Markup {
    let it = &listing.facts;
    let shipper = it.channel.as_ref().map(|_| if it.is_fba() { "Amazon" } else { "The seller" });
    facts([
        ("Price", price(listing)),
        ("Submitted price", or_dash(it.submitted_price.as_ref().map(ToString::to_string))),
        (
            "Stock",
            or_dash(
                it.fba_stock
                    .map(|stock| format!("At Amazon: {stock}"))
                    .or(it.quantity.map(|own| own.to_string())),
            ),
        ),
        ("Shipped by", or_dash(shipper)),
        ("ASIN", or_dash(it.asin.as_ref().map(|asin| html! { span.id { (asin) } }))),
        (
            "Found in search",
            match listing.since.hidden {
                Some(at) => html! { "No, since " (ago(at, now)) },
                None => or_dash(it.discoverable.map(|so| if so { "Yes" } else { "No" })),
            },
        ),
        ("In this state since", or_dash(listing.since.state.map(|at| ago(at, now)))),
    ])
}

fn issues(issues: &[Issue]) -> Markup {
    html! {
        @if issues.is_empty() { p.lede { "Amazon reports none." } }
        ul.items {
            @for issue in issues {
                @let tone = match issue.severity.as_str() { "ERROR" => Tone::Bad, "WARNING" => Tone::Warn, _ => Tone::Plain };
                li {
                    p { (badge(tone, label(issue.severity.to_lowercase()))) " " (issue.message) }
                    p.quiet {
                        @if issue.code.is_empty() { "Amazon gave no code" } @else {
                            a href=(link("/listings", [("issue_code", issue.code.as_str())])) { "All with issue " (issue.code) }
                        }
                        @if !issue.attribute_names.is_empty() { " · about " (listed(&issue.attribute_names)) }
                        @if !issue.enforcements.is_empty() { " · " (label(listed(&issue.enforcements).to_lowercase())) }
                    }
                }
            }
        }
    }
}

fn freshness(listing: &Listing, obstacle: Option<&Obstacle>, now: Timestamp) -> Markup {
    let meaning = match listing.freshness {
        Freshness::Clean => "No news of it has come since it was last read.",
        Freshness::Dirty if obstacle.is_some() => "There is news of it that has yet to be read.",
        Freshness::Dirty => "There is news of it, and it is in line to be read.",
        Freshness::Unconfirmed => {
            "Amazon's notifications don't bear out the last read, so it will be read again."
        }
        Freshness::Failing => "The last read failed, so this may be out of date.",
    };
    let next_read = |at| {
        if at > now {
            ago(at, now)
        } else {
            html! { "Due now" }
        }
    };
    html! {
        @let error = listing.error.as_ref().filter(|_| !matches!(obstacle, Some(Obstacle::Refused(_))));
        p.lede { (meaning) @if let Some(error) = error { " " (error) } }
        @if let Some(obstacle) = obstacle { p.notice.bad { (prose(&obstacle.to_string())) "." } }
        (facts([("Last read", ago(listing.verified_at, now)), ("Next read", or_dash(listing.next_read_at.map(next_read)))]))
    }
}
