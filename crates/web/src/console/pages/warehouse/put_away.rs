//! What was given a bin and is not yet in it. A worker scans the product, walks to its bin, and scans that.

use maud::{Markup, html};
use trueshelf_app::warehouse::{ListPutAway, LookUp};
use trueshelf_core::warehouse::{Assignment, Bin, Blocked, ChangedAssignments, SkuMatch, State};

use super::WarehousePage;
use super::parts::{about, bin_link, blocked, move_form, scan_field, sku_link, whereabouts};
use crate::console::pages::{ROWS, Shown};
use crate::console::parts::{ago, card, empty, pager};
use crate::console::visit::{Done, Visit};

pub(super) async fn show(visit: Visit) -> Shown {
    let list = visit.call(ListPutAway { paging: visit.paging(ROWS), ..visit.request()? }).await?;
    let request: LookUp = visit.request()?;
    let is_scanned = !request.names_nothing();
    let mut found = if is_scanned { visit.call(request).await?.skus } else { Vec::new() };
    found.retain(SkuMatch::is_named);
    let pending: Vec<_> = found.iter().flat_map(pending).collect();
    let awaits_bin = visit.operates() && matches!(pending[..], [(_, bin)] if takes_goods(bin));

    Ok(WarehousePage::of(&visit).await?.view("Put away", html! {
        @for (it, bin) in &pending { (destination(&visit, it, bin, awaits_bin)) }
        form.filters.scan role="search" {
            input type="hidden" name="warehouse" value=(visit.param("warehouse"));
            (scan_field("q", if awaits_bin { "Or scan another product" } else { "Scan a product" }, None, !awaits_bin))
            button.primary[!awaits_bin] { "Find" }
        }
        @if is_scanned && pending.is_empty() { (nothing_to_do(&found)) }
        (card("To put away, in walking order", html! {}, html! {
            @if list.items.is_empty() { (empty("Nothing to put away", "A product appears here when it is given a bin.")) }
            ul.items {
                @for it in &list.items {
                    li.place {
                        div { p.spot { @if let Some(bin) = &it.bin { (bin_link(&it.warehouse, bin)) } (sku_link(&it.warehouse, &it.sku)) } }
                        small.quiet { b { (it.warehouse) } ", " (ago(it.since, visit.now)) }
                    }
                }
            }
        }))
        (pager(&visit, list.next.as_deref()))
    }))
}

pub(super) fn confirmed(changed: ChangedAssignments) -> Done {
    Done::well(match changed.assignments.first() {
        Some(it) => format!("Put away: {} is {}.", it.sku, whereabouts(it)),
        None => "That was already put away.".to_owned(),
    })
}

/// The assignments that are to be put away, each with its home.
fn pending(found: &SkuMatch) -> impl Iterator<Item = (&Assignment, &Bin)> {
    let pending = found.assignments.iter().filter(|it| it.to_put_away && it.state == State::Assigned);
    pending.filter_map(|it| {
        Some((
            it,
            found
                .bins
                .iter()
                .find(|bin| bin.warehouse == it.warehouse && it.bin.as_ref() == Some(&bin.code))?,
        ))
    })
}

fn takes_goods(bin: &Bin) -> bool {
    !matches!(bin.blocked, Some(Blocked::In | Blocked::Both))
}

fn destination(visit: &Visit, it: &Assignment, bin: &Bin, focus: bool) -> Markup {
    card(
        html! { "Take " (sku_link(&it.warehouse, &it.sku)) " to" },
        html! { b { (it.warehouse) } },
        html! {
            div.stack.padded.scan {
                p.where {
                    (bin_link(&it.warehouse, &bin.code))
                    @if let Some(zone) = &bin.zone { span.quiet { (zone) } }
                    @if let Some(badge) = blocked(bin) { (badge) }
                }
                @if visit.operates() && takes_goods(bin) {
                    (about(it, "/warehouse/put-away", &[], html! {
                        (scan_field("bin", "Scan the bin", None, focus)) button.primary { "Confirm" }
                    }))
                } @else if visit.operates() {
                    p { "Put it in another bin, and say which." }
                    (move_form(it, Some(&bin.code)))
                }
            }
        },
    )
}

fn nothing_to_do(found: &[SkuMatch]) -> Markup {
    html! {
        @if found.is_empty() { p.notice.bad role="alert" { "No product has that code. Scan the product first, and then its bin." } }
        @for SkuMatch { sku, assignments, .. } in found {
            p.notice.plain {
                span.id { (sku) } " has nothing to put away."
                @for it in assignments { " In " (it.warehouse) " it is " (whereabouts(it)) "." }
            }
        }
    }
}
