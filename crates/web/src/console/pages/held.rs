//! Messages that wait for a decision.

use std::collections::BTreeSet;

use axum::extract::Path;
use axum::extract::rejection::PathRejection;
use maud::{Markup, html};
use trueshelf_app::Operation;
use trueshelf_app::held::{
    CountHeld, DiscardHeld, HeldCase, HeldMark, ListHeld, RetryHeld, ShowHeld, ToBeRead,
};
use trueshelf_app::status::{Configured, ShowConfigured};
use trueshelf_core::event::{HeldMessage, HeldReason, MessageKind};
use trueshelf_core::words::{counted, shortened, side_by_side};

use super::{Posted, ROWS, Shown};
use crate::console::parts::{
    ago, ask_first, button, card, chips, empty, facts, heading, number, or_dash, pager, post, prose,
};
use crate::console::visit::{Done, Fields, Section, View, Visit};
use crate::params::Params;
use crate::problem::Problem;

const BODY_SHOWN: usize = 20_000;

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let request = ListHeld { paging: visit.paging(ROWS), ..visit.query.clone().without("seller").take()? };
    let reasons = request.reason.iter().map(ToString::to_string).collect::<Vec<_>>().join(",");
    let (counts, mark) = visit.call(CountHeld).await?;
    let held = visit.call(request).await?;
    let configured = visit.call(ShowConfigured).await?;
    let choices =
        counts.iter().map(|(reason, count)| (reason.to_string(), explained(*reason).0.to_owned(), *count));
    let choices = [(String::new(), "All".to_owned(), counts.values().sum())].into_iter().chain(choices);
    let last_id = mark.last_id.to_string();
    let seen_at = mark.at.to_string();
    let which = if reasons.is_empty() { ("all", "true") } else { ("reason", reasons.as_str()) };
    let shown = [which, ("last_id", &last_id), ("seen_at", &seen_at)];
    let actions = html! {
        @if !held.items.is_empty() && visit.operates() { (button("/held/retry", &shown, "Retry all of these")) }
        @if !held.items.is_empty() && !reasons.is_empty() { (discard_button(&visit, &shown, "Discard all of these")) }
    };
    Ok(View::new(
        Section::Held,
        "Held messages",
        html! {
            (heading("Held messages", "What could not be understood or trusted is kept here, and never dropped.", actions))
            @if !counts.is_empty() { div.filters { (chips(&visit, "reason", choices)) } }
            div.card {
                @if held.items.is_empty() {
                    (empty("Nothing is held", "A message that can't be taken in appears here, with the reason."))
                } @else {
                    table {
                        thead { tr {
                            th { "Why" } th.wide { "SKU and seller" } th.wide { "From" } th.wide.figure { "Times" } th.wide { "Last came" }
                            @if visit.operates() { th { span.unseen { "Actions" } } }
                        } }
                        tbody {
                            @for message in &held.items {
                                tr {
                                    td {
                                        a href={ "/held/" (message.id) } { (explained(message.reason).0) }
                                        small.quiet { (shortened(&message.detail, 140)) }
                                        div.narrow { (subject(message)) }
                                    }
                                    td.wide { (subject(message)) }
                                    td.wide { (shortened(&message.origin, 40)) }
                                    td.wide.figure { (number(message.count)) }
                                    td.wide { (ago(message.last_at, visit.now)) }
                                    @if visit.operates() { td.end { (retry_form(message, &configured, html! { button { "Retry" } })) } }
                                }
                            }
                        }
                    }
                }
            }
            (pager(&visit, held.next.as_deref()))
        },
    ))
}

pub(in crate::console) async fn show(visit: Visit, request: Result<Path<ShowHeld>, PathRejection>) -> Shown {
    let Path(request) = request.map_err(|_| Problem::not_found("no held message has this id"))?;
    let case = visit.call(request).await?;
    let configured = visit.call(ShowConfigured).await?;
    let message = &case.message;
    let (title, advice) = explained(message.reason);
    Ok(View::new(
        Section::Held,
        title,
        html! {
            a.back href="/held" { "Held messages" }
            (heading(title, html! { "Message " (message.id) }, actions(&visit, &case, &configured)))
            section.card.verdict.good[message.resolution.is_some()].warn[message.resolution.is_none()] {
                @if let Some(resolution) = &message.resolution {
                    h2 { span.dot.good {} "Settled" }
                    p { "It was " (resolution) " by " (or_dash(message.resolved_by.as_ref())) ", " (ago(message.resolved_at, visit.now)) "." }
                } @else {
                    h2 { span.dot.warn {} "What to do" }
                    p { (prose(advice)) }
                }
                p.quiet { "What was found: " (message.detail) }
            }
            (card("Where it came from", html! {}, facts([
                ("Source", html! { (message.origin) }),
                ("Kind", html! { @if message.carries == MessageKind::Catalog { "Catalogue event" } @else { "Amazon notification" } }),
                ("Seller", or_dash(message.seller_id.as_ref().map(ToString::to_string))),
                ("SKU", or_dash(message.sku.as_ref().map(|sku| html! { span.id { (sku) } }))),
                ("First came", ago(message.first_at, visit.now)),
                ("Last came", ago(message.last_at, visit.now)),
                ("Times", html! { (number(message.count)) }),
            ])))
            @if let Some((stored, body)) = case.stored_body.as_ref().zip(message.body.as_ref()) {
                (card("How it differs from what is stored", html! {}, differences(stored, body)))
            }
            (card("The message", html! {}, body(message)))
        },
    ))
}

pub(in crate::console) async fn retry(visit: Visit, Fields(mut fields): Fields) -> Posted {
    let mut request: RetryHeld = fields.take()?;
    request.selection.seen = seen(fields)?;
    let retried = visit.call(request).await?;
    let taken = retried.resolved - retried.held_anew;
    let left = retried.still_held + retried.held_anew;
    Ok(match (taken, left) {
        (_, 0) => Done::well(format!("{} taken in.", counted(taken, "message"))),
        (0, _) => {
            Done::badly(format!("{} still held: the cause has to be mended first.", counted(left, "message")))
        }
        _ => Done::well(format!("{} taken in, and {left} still held.", counted(taken, "message"))),
    })
}

pub(in crate::console) fn refreshed(ToBeRead { listings }: ToBeRead) -> Done {
    Done::well(format!("{} will be read from Amazon.", counted(listings.len() as u64, "listing")))
}

pub(in crate::console) async fn discard(visit: Visit, Fields(mut fields): Fields) -> Posted {
    let mut request: DiscardHeld = fields.take()?;
    request.selection.seen = seen(fields)?;
    Ok(Done::well(format!("{} discarded.", counted(visit.call(request).await?.discarded, "message"))))
}

/// "All of these" are those that were held when the page was drawn, and none that has come since.
fn seen(fields: Params) -> Result<Option<HeldMark>, Problem> {
    #[derive(serde::Deserialize)]
    struct Seen {
        last_id: Option<u64>,
        seen_at: Option<jiff::Timestamp>,
    }
    let Seen { last_id, seen_at } = fields.parse()?;
    Ok(last_id.zip(seen_at).map(|(last_id, at)| HeldMark { last_id, at }))
}

fn actions(
    visit: &Visit,
    HeldCase { message, listings, if_forced, .. }: &HeldCase,
    configured: &Configured,
) -> Markup {
    let id = message.id.to_string();
    let id = ("id", id.as_str());
    html! {
        @if message.resolution.is_none() && visit.operates() {
            (retry_form(message, configured, html! { button.primary { "Retry" } }))
            @if !listings.is_empty() { (button("/held/refresh", &[id], "Read its listing")) }
            @if let Some(forced) = if_forced {
                @let question = format!("This replaces the stored product, and changes {}.", counted(forced.changed.counts.total(), "assignment"));
                (ask_first("force", "Apply anyway", question, post("/held/retry", &[id, ("force", "true")], html! { button.primary { "Apply" } })))
            }
            (discard_button(visit, &[id], "Discard"))
        }
    }
}

fn subject(HeldMessage { sku, seller_id, .. }: &HeldMessage) -> Markup {
    html! {
        @if let Some(sku) = sku { span.id { (shortened(sku.as_str(), 40)) } }
        @if let Some(seller) = seller_id { small.quiet { (seller) } }
    }
}

fn retry_form(message: &HeldMessage, configured: &Configured, button: Markup) -> Markup {
    let own = configured.storefronts.iter().filter(|it| message.seller_id.as_ref() == Some(&it.seller_id));
    let stores: BTreeSet<_> = own.map(|it| it.marketplace_id.label()).collect();
    let controls = html! {
        @if message.reason == HeldReason::MissingMarketplace && !stores.is_empty() {
            select name="marketplace" aria-label="Marketplace" required {
                option value="" { "Marketplace" }
                @for store in stores { option { (store) } }
            }
        }
        (button)
    };
    post("/held/retry", &[("id", &message.id.to_string())], controls)
}

fn discard_button(visit: &Visit, which: &[(&str, &str)], text: &str) -> Markup {
    html! {
        @if visit.may(DiscardHeld::ACCESS) {
            (ask_first("discard", text, "What is discarded is never taken in. This can't be undone.", post("/held/discard", which, html! { button.danger { "Discard for good" } })))
        }
    }
}

fn differences(stored: &str, held: &str) -> Markup {
    html! {
        table.fixed {
            thead { tr { th { "Field" } th { "Stored" } th { "This message" } } }
            tbody {
                @for row in side_by_side(stored, held).iter().filter(|[_, stored, held]| stored != held).take(ROWS) {
                    tr { @for cell in row { td.id { (shortened(cell, 300)) } } }
                }
            }
        }
    }
}

fn body(message: &HeldMessage) -> Markup {
    let Some(body) = &message.body else { return html! { p.lede { "Its text was not kept." } } };
    // A tidied copy would hide a repeated key, and round a long number.
    html! { pre { (shortened(body, BODY_SHOWN)) } }
}

/// A name, and what to do about it.
fn explained(reason: HeldReason) -> (&'static str, &'static str) {
    match reason {
        HeldReason::Malformed => (
            "Can't be read",
            "Have whatever sent it fixed, and the message sent again. Then discard this one.",
        ),
        HeldReason::TooLarge => (
            "Too large",
            "No real notification is this large, so check what sent it. Only its start was kept.",
        ),
        HeldReason::Conflict => (
            "Contradicts an earlier message",
            "A message with the same id came before, and stands. If this one may be news, have its listing read or apply it. Otherwise discard it.",
        ),
        HeldReason::Untrusted => (
            "From an unknown sender",
            "If the seller or application is yours, have it added to the configuration, which takes the message in. Otherwise discard it.",
        ),
        HeldReason::OutOfScope => (
            "For another marketplace",
            "If you sell there, have the marketplace added to the seller's `marketplaces`. Otherwise discard it.",
        ),
        HeldReason::MissingMarketplace => {
            ("Names no marketplace", "Choose the marketplace that it is about, and retry.")
        }
        HeldReason::UnsupportedType => (
            "Of a type that isn't used",
            "Discard it. To stop more from coming, end the subscription or have the type listed in `ignore_types`.",
        ),
        HeldReason::Secret => (
            "Carries a password",
            "Its text was not kept. Send such notifications to another queue, and discard this one.",
        ),
        HeldReason::PossiblyStale => (
            "Older than what is stored",
            "The product has been told of more recently. Discard this one, unless you know that it is the truth.",
        ),
    }
}
