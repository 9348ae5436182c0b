//! Lists of listings: all of them, and those that can't be bought.

use std::collections::BTreeSet;

use axum::response::Response;
use maud::{Markup, html};
use strum::VariantNames;
use trueshelf_app::Error;
use trueshelf_app::listing_files::ExportListings;
use trueshelf_app::listings::{CountUnbuyable, ListListings, ListUnbuyable};
use trueshelf_app::status::{Configured, ShowConfigured};
use trueshelf_core::listing::{Freshness, Listing, ReasonCode, State};
use trueshelf_core::problem::ProblemKind;
use trueshelf_core::words::shortened;
use trueshelf_core::{ListingKey, SellerId};

use super::{ROWS, Shown};
use crate::console::frame;
use crate::console::links::link;
use crate::console::parts::{
    Tone, ago, badge, card, chips, empty, filter_buttons, heading, label, number, or_dash, other_filters,
    pager, prose, select, tabs,
};
use crate::console::visit::{Section, View, Visit};
use crate::download::Download;
use crate::problem::Problem;

const FILTERS_WITH_A_CONTROL: [&str; 5] = ["search", "state", "freshness", "seller", "marketplace"];
const SHOWN_OF_EACH_REASON: usize = 5;

pub(in crate::console) async fn all(visit: Visit) -> Shown {
    let request =
        ListListings { filter: visit.query.clone().without("after").parse()?, paging: visit.paging(ROWS) };
    // The form's own choices can match nothing together, and must stay in view to be changed.
    let (items, next, advice) = match visit.app.call(&visit.caller, request).await {
        Ok(page) => (page.items, page.next, "Try fewer words, or clear a filter.".to_owned()),
        Err(Error::Invalid(problem)) => (Vec::new(), None, frame::sentence(&problem)),
        Err(error) => return Err(error.into()),
    };
    let configured = visit.call(ShowConfigured).await?;
    let export = link("/listings/export", visit.filters());
    let named = |names: &'static [&'static str]| names.iter().map(|name| (*name, label(name)));

    Ok(View::new(
        Section::Listings,
        "Listings",
        html! {
            (top(&visit, &export))
            form.filters role="search" {
                input type="search" name="search" value=(visit.param("search")) placeholder="SKU, ASIN or title" aria-label="Search" data-search;
                (select(&visit, "state", "Any state", named(State::VARIANTS)))
                (select(&visit, "freshness", "Any freshness", named(Freshness::VARIANTS)))
                (stores(&visit, &configured, true))
                (other_filters(&visit, &FILTERS_WITH_A_CONTROL))
                (filter_buttons(&visit, &FILTERS_WITH_A_CONTROL, "Search"))
            }
            div.card {
                @if !items.is_empty() {
                    table {
                        thead { tr {
                            th { "Listing" } th.wide { "Store" } th { "State" } th.wide { "Freshness" }
                            th.wide.figure { "Price" } th.wide.figure { "Stock" } th.wide { "Verified" }
                        } }
                        tbody { @for item in &items { (row(&item.listing, &visit)) } }
                    }
                } @else if visit.is_filtered() {
                    (empty("No listing matches", prose(&advice)))
                } @else {
                    (empty("No listings yet", "They appear as Amazon announces them, and once the first sweep has run."))
                }
            }
            (pager(&visit, next.as_deref()))
        },
    ))
}

pub(in crate::console) async fn export(visit: Visit) -> Result<Response, Problem> {
    visit.call(visit.query.clone().parse::<ExportListings>()?).await?.send().await
}

pub(in crate::console) async fn unbuyable(visit: Visit) -> Shown {
    #[derive(serde::Deserialize)]
    struct Chosen {
        seller: Option<SellerId>,
        reason: Option<ReasonCode>,
    }
    let Chosen { seller, reason: only } = visit.request()?;
    let counts = visit.call(CountUnbuyable { seller: seller.clone() }).await?;
    let configured = visit.call(ShowConfigured).await?;
    let mut groups = Vec::new();
    for (reason, count) in counts.iter().filter(|(reason, _)| only.is_none_or(|only| only == **reason)) {
        let paging = visit.paging(if only.is_some() { ROWS } else { SHOWN_OF_EACH_REASON });
        let found = visit.call(ListUnbuyable { reason: *reason, seller: seller.clone(), paging }).await?;
        groups.push((*reason, *count, found));
    }
    let choices =
        counts.iter().map(|(reason, count)| (reason.to_string(), reason_name(*reason).to_owned(), *count));
    let choices = [(String::new(), "All".to_owned(), counts.values().sum())].into_iter().chain(choices);
    let export = [
        ("seller", visit.param("seller")),
        only.map_or(("unbuyable", "true"), |only| ("reason_code", only.into())),
    ];

    Ok(View::new(
        Section::Listings,
        "Can't be bought",
        html! {
            (top(&visit, &link("/listings/export", export)))
            form.filters { (chips(&visit, "reason", choices)) (stores(&visit, &configured, false)) noscript { button { "Show" } } }
            @if groups.is_empty() { div.card { (empty("Nothing to fix here", "A listing appears as soon as a read shows that it can't be bought.")) } }
            @for (reason, count, found) in &groups {
                @let more = html! {
                    @if only.is_none() && found.next.is_some() { a href=(visit.here_with("reason", reason.into())) { "See all " (number(*count)) } }
                };
                (card(html! { (reason_name(*reason)) " " span.count { (number(*count)) } }, more, html! {
                    p.lede { (ProblemKind::from(*reason).advice()) }
                    table.fixed {
                        thead { tr { th { "Listing" } th.wide { "Why" } th.wide.short { "Store" } th.short { "Since" } } }
                        tbody {
                            @for listing in &found.items {
                                tr {
                                    td { (name(listing)) (narrow_store(&listing.key)) }
                                    td.wide { (shortened(listing.facts.reason.as_deref().unwrap_or_default(), 160)) }
                                    td.wide { (store(&listing.key)) }
                                    td { (ago(listing.since.reason, visit.now)) }
                                }
                            }
                        }
                    }
                }))
                @if only.is_some() { (pager(&visit, found.next.as_deref())) }
            }
        },
    ))
}

fn top(visit: &Visit, export: &str) -> Markup {
    let tab = |(name, path): (&str, &str)| (html! { (name) }, path.to_owned(), visit.path == path);
    html! {
        (heading("Listings", "Each as Amazon last gave it.", html! { a.button href=(export) download { "Export CSV" } }))
        (tabs("Listings", "tabs", [("All", "/listings"), ("Can't be bought", "/listings/unbuyable")].map(tab)))
    }
}

/// Offers a choice only where there is one.
pub(super) fn stores(
    visit: &Visit,
    Configured { storefronts, .. }: &Configured,
    with_marketplaces: bool,
) -> Markup {
    let sellers = storefronts.iter().map(|it| it.seller_id.as_str()).collect();
    let marketplaces = storefronts.iter().map(|it| it.marketplace_id.label()).collect();
    let choice = |name, any, values: BTreeSet<&str>| {
        html! {
            @if values.len() > 1 || !visit.param(name).is_empty() { (select(visit, name, any, values.into_iter().map(|value| (value, value.to_owned())))) }
        }
    };
    html! { (choice("seller", "Any seller", sellers)) @if with_marketplaces { (choice("marketplace", "Any marketplace", marketplaces)) } }
}

fn row(listing: &Listing, visit: &Visit) -> Markup {
    html! {
        tr {
            td { (name(listing)) (narrow_store(&listing.key)) }
            td.wide { (store(&listing.key)) }
            td {
                (badge(state_tone(listing.state), label(listing.state)))
                @if listing.facts.business_only == Some(true) { small.quiet { "By businesses only" } }
                @if let (State::NotBuyable, Some(code)) = (listing.state, listing.facts.reason_code) { small.quiet { (reason_name(code)) } }
            }
            td.wide { span class={ "dot " (freshness_tone(listing.freshness)) } {} (label(listing.freshness)) }
            td.wide.figure { (price(listing)) }
            td.wide.figure { (or_dash(listing.facts.quantity)) }
            td.wide { (ago(listing.verified_at, visit.now)) }
        }
    }
}

fn name(Listing { key, facts, .. }: &Listing) -> Markup {
    html! { a.id href=(href(key)) { (key.sku) } @if let Some(title) = &facts.title { small.quiet { (shortened(title, 90)) } } }
}

pub(super) fn store(key: &ListingKey) -> Markup {
    html! { (key.marketplace_id.label()) small.quiet { (key.seller_id) } }
}

/// Stands in for [`store`] where its column has no room.
pub(super) fn narrow_store(key: &ListingKey) -> Markup {
    html! { small.narrow { (key.marketplace_id.label()) " · " (key.seller_id) } }
}

pub(super) fn price(listing: &Listing) -> Markup {
    or_dash(
        listing
            .facts
            .price
            .as_ref()
            .map(|price| html! { (price.amount) " " span.quiet { (price.currency) } }),
    )
}

pub(super) fn key_params(key: &ListingKey) -> [(&'static str, &str); 3] {
    [
        ("seller", key.seller_id.as_str()),
        ("marketplace", key.marketplace_id.label()),
        ("sku", key.sku.as_str()),
    ]
}

pub(super) fn href(key: &ListingKey) -> String {
    link("/listings/show", key_params(key))
}

pub(super) fn state_tone(state: State) -> Tone {
    match state {
        State::Buyable => Tone::Good,
        State::NotBuyable => Tone::Bad,
        State::Incomplete => Tone::Warn,
        State::NotFound => Tone::Plain,
        State::Unknown => Tone::Busy,
    }
}

pub(super) fn freshness_tone(freshness: Freshness) -> Tone {
    match freshness {
        Freshness::Clean => Tone::Good,
        Freshness::Dirty => Tone::Busy,
        Freshness::Unconfirmed => Tone::Warn,
        Freshness::Failing => Tone::Bad,
    }
}

fn reason_name(reason: ReasonCode) -> &'static str {
    ProblemKind::from(reason).title()
}
