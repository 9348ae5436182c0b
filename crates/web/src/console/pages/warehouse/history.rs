//! Who did what to a SKU or a bin, newest first.

use maud::{Markup, html};
use trueshelf_app::warehouse::{ListBinHistory, ListHistory};
use trueshelf_core::warehouse::HistoryEntry;

use super::WarehousePage;
use super::parts::sku_link;
use crate::console::links::link;
use crate::console::pages::{ROWS, Shown};
use crate::console::parts::{ago, card, empty, label, pager};
use crate::console::visit::Visit;

pub(super) const PATH: &str = "/warehouse/history";

pub(super) async fn show(visit: Visit) -> Shown {
    let paging = visit.paging(ROWS);
    let of_bin = !visit.param("bin").is_empty();
    let found = match of_bin {
        true => visit.call(ListBinHistory { newest_first: true, paging, ..visit.request()? }).await?,
        false => visit.call(ListHistory { newest_first: true, paging, ..visit.request()? }).await?,
    };
    let key = if of_bin { "bin" } else { "sku" };
    let back = link("/warehouse/lookup", [(key, visit.param(key)), ("warehouse", visit.param("warehouse"))]);
    let title = html! { "History of " @if of_bin { "bin " } a.id href=(back) { (visit.param(key)) } };
    Ok(WarehousePage::of(&visit).await?.view("History", html! {
        (card(title, html! { b { (visit.param("warehouse")) } }, html! {
            @if found.items.is_empty() { (empty("Nothing is recorded", "Nothing has happened to it, or that was too long ago.")) }
            ul.items { @for it in &found.items { (entry(&visit, it, of_bin)) } }
        }))
        (pager(&visit, found.next.as_deref()))
    }))
}

fn entry(visit: &Visit, it: &HistoryEntry, of_bin: bool) -> Markup {
    html! {
        li {
            p {
                @match (&it.warehouse, &it.sku) {
                    (Some(warehouse), Some(sku)) if of_bin => { (sku_link(warehouse, sku)) ": " }
                    (Some(warehouse), Some(_)) => { b { (warehouse) } ": " }
                    _ => {}
                }
                (it.what().replace(" -> ", " → "))
            }
            small.quiet { (label(&it.cause)) " by " b { (it.actor) } ", " (ago(it.at, visit.now)) }
        }
    }
}
