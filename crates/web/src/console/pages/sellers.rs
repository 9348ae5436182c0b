//! Sellers, and their sweeps.

use maud::{Markup, html};
use trueshelf_app::sellers::{ListSellers, Seller};
use trueshelf_app::work::SweepStarted;
use trueshelf_core::self_check::ShortcutState;
use trueshelf_core::sweep::{Sweep, SweepKind, SweepStatus};
use trueshelf_core::words::{counted, listed};
use trueshelf_core::{Calls, Obstacle};

use super::{Shown, seller_forms};
use crate::console::links::link;
use crate::console::parts::{
    Tone, ago, ask_first, badge, card, empty, facts, heading, label, millis, number, or_dash, pager, post,
    prose,
};
use crate::console::visit::{Done, Section, View, Visit};

const SELLERS_SHOWN: usize = 20;

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let sellers = visit.call(ListSellers { paging: visit.paging(SELLERS_SHOWN) }).await?;
    Ok(View::new(
        Section::Sellers,
        "Sellers",
        html! {
            (heading("Sellers", "Whether Amazon lets us read each, and how promptly it tells of changes.", seller_forms::add(&visit)))
            @if sellers.items.is_empty() { (none()) }
            @for (index, seller) in sellers.items.iter().enumerate() { (summary(&visit, seller, index)) }
            (pager(&visit, sellers.next.as_deref()))
        },
    ))
}

pub(in crate::console) async fn sweeps(visit: Visit) -> Shown {
    let sellers = visit.call(ListSellers { paging: visit.paging(SELLERS_SHOWN) }).await?;
    Ok(View::new(
        Section::Sweeps,
        "Sweeps",
        html! {
            (heading("Sweeps", "They find what Amazon never announces, with quota that notifications leave unused.", html! {}))
            @if sellers.items.is_empty() { (none()) }
            @for (index, seller) in sellers.items.iter().enumerate() {
                @let Seller { seller_id, status, .. } = seller;
                @let start = html! {
                    @if visit.operates() && seller.is_read() {
                        @let question = format!("This lists every SKU of {seller_id}, and reads its {} again.", counted(status.listings, "listing"));
                        @let form = post("/sweeps/start", &[("seller", seller_id.as_str())], html! { button.primary { "Start" } });
                        (ask_first(&format!("sweep-{index}"), "Sweep now", question, form))
                    }
                };
                (card(seller_id.as_str(), start, html! {
                    @if status.sweeps.is_empty() {
                        (empty("No sweep has run", "They start by themselves, unless the configuration turns them off."))
                    } @else {
                        table.fixed {
                            thead { tr { th { "Sweep" } th.wide.short { "Store" } th.short { "Last run" } th.wide.short.figure { "Found" } th.wide.short.figure { "Sent to be read" } } }
                            tbody { @for it in &status.sweeps { (sweep_row(&visit, it)) } }
                        }
                    }
                }))
            }
            (pager(&visit, sellers.next.as_deref()))
        },
    ))
}

pub(in crate::console) fn sweep_started(started: SweepStarted) -> Done {
    Done::well(format!("The sweep has started, with {} to read.", counted(started.made_due, "listing")))
}

fn none() -> Markup {
    html! { div.card { (empty("No seller is configured", prose("`trueshelf init` writes a configuration with one."))) } }
}

fn summary(visit: &Visit, seller: &Seller, index: usize) -> Markup {
    let Seller { seller_id, marketplaces, status, renew_by, .. } = seller;
    let standing = match seller.credentials() {
        _ if seller.obstacle() == Some(Obstacle::Throttled) => badge(Tone::Warn, "Throttled"),
        "ok" => badge(Tone::Good, "Authorised"),
        "refused" => badge(Tone::Bad, "Refused"),
        other => badge(Tone::Plain, label(other)),
    };
    let calls = |count: fn(&Calls) -> u64| number(status.accounts.iter().map(|it| count(&it.calls)).sum());
    let delay = |measured: Option<u64>| or_dash(measured.map(millis));
    card(
        html! { (seller_id) " " span.quiet { (listed(marketplaces.iter().map(|id| id.label()))) } },
        standing,
        html! {
            @for account in status.accounts.iter().filter(|_| seller.is_read()) {
                @match account.obstacle() {
                    Some(Obstacle::Refused(refusal)) => p.notice.bad { b { (refusal.problem) ". " } (prose(&refusal.fix)) "." },
                    Some(throttled) => p.notice.bad { (prose(&throttled.to_string())) "." },
                    None => {},
                }
                @for shortcut in account.shortcuts.iter().filter(|it| it.state == ShortcutState::Disabled) {
                    p.notice.warn { "In " (account.region) ", " (shortcut) "." }
                }
            }
            (facts([
                ("Listings", html! { a href=(link("/listings", [("seller", seller_id.as_str())])) { (number(status.listings)) } }),
                ("To read", html! { (number(status.backlog.due)) }),
                ("Failing", html! { (number(status.backlog.failing)) }),
                ("Last notification", ago(status.last_event_at, visit.now)),
                ("Changes never announced", html! { (number(status.notifications.missed_changes)) }),
                ("Changes announced late", html! { (number(status.notifications.late_changes)) }),
                ("Amazon's delay", delay(status.notifications.amazon_delay_ms)),
                ("The queue's delay", delay(status.notifications.queue_delay_ms)),
                ("Our delay", delay(status.notifications.read_delay_ms)),
                ("Calls", html! { (calls(|it| it.gets + it.searches)) }),
                ("Throttled", html! { (calls(|it| it.throttled)) }),
                ("Renew its authorisation by", or_dash(renew_by.map(|at| at.strftime("%-d %b %Y").to_string()))),
                ("Read by node", or_dash(status.owner.as_ref().map(|node| html! { a.id href=[visit.sees_everything().then_some("/nodes")] { (node) } }))),
            ]))
            (seller_forms::actions(visit, seller, index))
        },
    )
}

fn sweep_row(visit: &Visit, SweepStatus { marketplace_id, kind, sweep }: &SweepStatus) -> Markup {
    let (name, purpose) = match kind {
        SweepKind::Discovery => ("Every SKU", "Finds listings that we have never heard of"),
        SweepKind::Recent => ("Recent edits", "Asks Amazon what was updated lately"),
        SweepKind::Age => ("Oldest copies", "Reads again what was read longest ago"),
    };
    let last_run = match sweep {
        Sweep { ended_at: Some(at), error: Some(_), .. } => {
            html! { (badge(Tone::Bad, "Failed")) " " (ago(*at, visit.now)) }
        }
        Sweep { ended_at: Some(at), .. } => ago(*at, visit.now),
        Sweep { started_at: Some(_), .. } => badge(Tone::Busy, "Running"),
        _ => badge(Tone::Plain, "Asked for"),
    };
    html! {
        tr {
            td { (name) span.narrow { " in " (marketplace_id.label()) } small.quiet { (sweep.error.as_deref().or(sweep.note.as_deref()).unwrap_or(purpose)) } }
            td.wide { (marketplace_id.label()) }
            td { (last_run) }
            td.wide.figure { (number(sweep.listed)) }
            td.wide.figure { (number(sweep.made_due)) }
        }
    }
}
