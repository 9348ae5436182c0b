//! Two lists of daily work: what waits for a bin, and which bins to empty.

use maud::{Markup, html};
use trueshelf_app::FeedPage;
use trueshelf_app::warehouse::{ListAssignments, ListRecentReleases};
use trueshelf_core::warehouse::{Assignment, PastRelease, State};

use super::WarehousePage;
use super::parts::{bin_link, confirm_empty, move_form, sku_link, undo, why_waiting};
use super::product::can_be_given_a_bin;
use crate::console::pages::{ROWS, Shown};
use crate::console::parts::{ago, card, empty, or_dash, pager};
use crate::console::visit::Visit;
use crate::problem::Problem;

pub(super) async fn waiting(visit: Visit) -> Shown {
    let found = in_state(&visit, State::Waiting).await?;
    let list = card(
        "Waiting for a bin, oldest first",
        html! {},
        html! {
            @if found.items.is_empty() { (empty("Nothing is waiting", "Every active product has a bin.")) }
            ul.items {
                @for it in &found.items {
                    li.place {
                        div {
                            p.spot { (sku_link(&it.warehouse, &it.sku)) }
                            small.quiet { b { (it.warehouse) } ", since " (ago(it.since, visit.now)) }
                            small.quiet { (or_dash(it.reason.map(why_waiting))) }
                        }
                        @if visit.operates() && can_be_given_a_bin(it) { (move_form(it, None)) }
                    }
                }
            }
        },
    );
    Ok(WarehousePage::of(&visit)
        .await?
        .view("Waiting for a bin", html! { (list) (pager(&visit, found.next.as_deref())) }))
}

pub(super) async fn draining(visit: Visit) -> Shown {
    let found = in_state(&visit, State::Draining).await?;
    let released = visit.call(ListRecentReleases(visit.param("warehouse").parse().ok())).await?;
    Ok(WarehousePage::of(&visit).await?.view("Bins to empty", html! {
        div.split {
            div {
                (card("To empty, in walking order", html! {}, html! {
                    @if found.items.is_empty() {
                        (empty("No bin to empty", "When the catalogue withdraws a product, its bins appear here."))
                    }
                    ul.items { @for it in &found.items { (to_empty(&visit, it)) } }
                }))
                (pager(&visit, found.next.as_deref()))
            }
            @if !released.is_empty() {
                (card("Just emptied", html! {}, html! { ul.items { @for it in &released { (emptied(&visit, it)) } } }))
            }
        }
    }))
}

/// Each bin is confirmed by itself, since they can be far apart.
fn to_empty(visit: &Visit, it: &Assignment) -> Markup {
    html! {
        @for bin in it.bins() {
            li.place {
                div {
                    p.spot { (bin_link(&it.warehouse, bin)) (sku_link(&it.warehouse, &it.sku)) }
                    small.quiet {
                        b { (it.warehouse) } @if it.bin.as_ref() != Some(bin) { ", overstock" } ", withdrawn " (ago(it.since, visit.now))
                    }
                }
                @if visit.operates() { (confirm_empty(it, bin)) }
            }
        }
    }
}

fn emptied(visit: &Visit, release @ PastRelease { entry, before, freed, .. }: &PastRelease) -> Markup {
    html! {
        li.place {
            div {
                p.spot { @for bin in freed { (bin_link(&before.warehouse, bin)) } (sku_link(&before.warehouse, &before.sku)) }
                small.quiet { b { (before.warehouse) } ", by " (entry.actor) " " (ago(entry.at, visit.now)) }
            }
            @if visit.operates() { (undo(release)) }
        }
    }
}

async fn in_state(visit: &Visit, state: State) -> Result<FeedPage<Assignment>, Problem> {
    visit.call(ListAssignments { state: vec![state], paging: visit.paging(ROWS), ..visit.request()? }).await
}
