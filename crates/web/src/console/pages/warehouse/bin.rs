//! A bin's card.

use maud::{Markup, html};
use trueshelf_app::Paging;
use trueshelf_app::warehouse::ListBinHistory;
use trueshelf_core::warehouse::{Bin, HistoryEntry};

use super::history;
use super::parts::blocked;
use crate::console::links::link;
use crate::console::parts::{Tone, ago, badge, card, facts, or_dash, post};
use crate::console::visit::Visit;
use crate::problem::Problem;

/// How far back the entry that blocked it is sought.
const ENTRIES: usize = 100;

pub(super) async fn show(visit: &Visit, bin: &Bin, with_history: bool) -> Result<Markup, Problem> {
    let history = ListBinHistory {
        warehouse: bin.warehouse.clone(),
        bin: bin.code.clone(),
        newest_first: true,
        paging: Paging::first(ENTRIES),
    };
    let entries =
        if with_history && bin.blocked.is_some() { visit.call(history).await?.items } else { Vec::new() };
    let title = html! {
        "Bin " span.id.bin { (bin.code) } " "
        @if bin.retired { (badge(Tone::Plain, "Retired")) } @else if let Some(badge) = blocked(bin) { (badge) }
    };
    let whole_history =
        link(history::PATH, [("warehouse", bin.warehouse.as_str()), ("bin", bin.code.as_str())]);
    Ok(card(
        title,
        html! { a href=(whole_history) { "History" } },
        html! {
            @if bin.blocked.is_some() {
                p.notice.bad {
                    "Blocked"
                    @if let Some(entry) = entries.iter().find(|entry| is_block(entry)) { " by " (entry.actor) ", " (ago(entry.at, visit.now)) }
                    @if let Some(reason) = &bin.block_reason { ": " (reason) }
                }
            }
            (facts([
                ("Warehouse", html! { (bin.warehouse) }),
                ("Zone", or_dash(bin.zone.as_ref())),
                ("Storage class", html! { (bin.class) }),
                ("Products", html! { (bin.occupants) " of " (bin.max_skus) }),
            ]))
            @if visit.operates() { div.actions.card-foot { (actions(bin)) } }
        },
    ))
}

fn is_block(HistoryEntry { subject, before, after, .. }: &HistoryEntry) -> bool {
    subject == "bin" && ["blocked", "block_reason"].iter().any(|field| before[field] != after[field])
}

fn actions(bin: &Bin) -> Markup {
    let version = bin.version.to_string();
    let named = [("warehouse", bin.warehouse.as_str()), ("bin", bin.code.as_str()), ("version", &version)];
    let button = |path, text| post(path, &named, html! { button { (text) } });
    html! {
        @if bin.retired {
            (button("/warehouse/reinstate", "Put back in use"))
        } @else if bin.blocked.is_some() {
            (button("/warehouse/unblock", "Unblock"))
        } @else {
            (post("/warehouse/block", &named, html! {
                input name="reason" aria-label="Why to block it" placeholder="Why" size="12";
                select name="direction" aria-label="What to stop" {
                    option value="both" { "In and out" } option value="in" { "Putting in" } option value="out" { "Picking" }
                }
                button { "Block" }
            }))
        }
        @if !bin.retired && bin.occupants == 0 { (button("/warehouse/retire", "Retire")) }
    }
}
