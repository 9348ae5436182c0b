//! The two lists of daily work: what waits for a bin, and which bins to empty.

use maud::html;
use trueshelf_app::FeedPage;
use trueshelf_app::warehouse::ListAssignments;
use trueshelf_core::warehouse::{Assignment, State};

use super::{WarehousePage, bin_links, confirm_empty, move_form, sku_link, why_waiting};
use crate::console::pages::{ROWS, Shown};
use crate::console::parts::{ago, empty, or_dash, pager};
use crate::console::visit::Visit;
use crate::problem::Problem;

pub(in crate::console) async fn waiting(visit: Visit) -> Shown {
    let found = in_state(&visit, State::Waiting).await?;
    Ok(WarehousePage::of(&visit).await?.view("Waiting for a bin", html! {
        div.card {
            @if found.items.is_empty() {
                (empty("Nothing is waiting", "Every active product has a bin."))
            } @else {
                table {
                    thead { tr { th { "Product" } th.wide { "Warehouse" } th.wide { "Since" } @if visit.operates() { th.end { "Give it a bin" } } } }
                    tbody {
                        @for it in &found.items {
                            tr {
                                td { (sku_link(it)) small.quiet { (or_dash(it.reason.map(why_waiting))) } }
                                td.wide { (it.warehouse) }
                                td.wide { (ago(it.since, visit.now)) }
                                @if visit.operates() { td.end { (move_form(it)) } }
                            }
                        }
                    }
                }
            }
        }
        (pager(&visit, found.next.as_deref()))
    }))
}

pub(in crate::console) async fn draining(visit: Visit) -> Shown {
    let found = in_state(&visit, State::Draining).await?;
    Ok(WarehousePage::of(&visit).await?.view("Bins to empty", html! {
        div.card {
            @if found.items.is_empty() {
                (empty("No bin to empty", "When the catalogue withdraws a product, its bins appear here in walking order."))
            } @else {
                table {
                    thead { tr {
                        th { "Bins, in walking order" } th { "Product" } th.wide { "Warehouse" } th.wide { "Withdrawn" }
                        @if visit.operates() { th { span.unseen { "Actions" } } }
                    } }
                    tbody {
                        @for it in &found.items {
                            tr {
                                td { (bin_links(it)) }
                                td { (sku_link(it)) }
                                td.wide { (it.warehouse) }
                                td.wide { (ago(it.since, visit.now)) }
                                @if visit.operates() { td.end { (confirm_empty(it)) } }
                            }
                        }
                    }
                }
            }
        }
        (pager(&visit, found.next.as_deref()))
    }))
}

async fn in_state(visit: &Visit, state: State) -> Result<FeedPage<Assignment>, Problem> {
    visit.call(ListAssignments { state: vec![state], paging: visit.paging(ROWS), ..visit.request()? }).await
}
