//! Where Amazon and the warehouse disagree.

use maud::html;
use trueshelf_app::warehouse::ListMismatches;
use trueshelf_core::warehouse::{Check, Priority};
use trueshelf_core::words::listed;

use super::WarehousePage;
use crate::console::links::link;
use crate::console::pages::{ROWS, Shown, listings};
use crate::console::parts::{Tone, ago, badge, chips, empty, number, pager};
use crate::console::visit::Visit;

pub(super) async fn show(visit: Visit) -> Shown {
    // The tabs carry the chosen warehouse along, and a mismatch isn't about one.
    let request =
        ListMismatches { paging: visit.paging(ROWS), ..visit.query.clone().without("warehouse").take()? };
    let report = visit.call(request).await?;
    let choices =
        report.counts.iter().map(|(check, count)| (check.to_string(), name(*check).to_owned(), *count));
    let choices =
        [(String::new(), "All".to_owned(), report.counts.values().sum())].into_iter().chain(choices);
    Ok(WarehousePage::of(&visit).await?.view("Mismatches", html! {
        @if !report.not_compared.is_empty() {
            p.notice.warn {
                "Not compared: " (listed(report.not_compared.iter().take(10))) ". "
                "Whoever runs trueshelf can say, in its configuration, which warehouses serve each marketplace."
            }
        }
        @if !report.counts.is_empty() { div.filters { (chips(&visit, "check", choices)) } }
        div.card {
            @if report.items.is_empty() {
                (empty("No mismatch", "A listing appears here if it sells with nothing to pick, or has a bin and can't be bought."))
            } @else {
                table.fixed {
                    thead { tr { th.third { "Listing" } th { "What to check" } th.wide.short { "Store" } th.wide.short { "Product" } } }
                    tbody {
                        @for it in &report.items {
                            tr {
                                td { a.id href=(listings::href(&it.listing)) { (it.listing.sku) } small.quiet { "read " (ago(it.verified_at, visit.now)) } }
                                td {
                                    (badge(if it.priority == Priority::High { Tone::Bad } else { Tone::Plain }, name(it.check)))
                                    small.quiet { (it.detail) }
                                }
                                td.wide { (listings::store(&it.listing)) }
                                td.wide { a href=(link("/warehouse/lookup", [("sku", it.product_sku.as_str())])) { "Look up" } }
                            }
                        }
                    }
                }
            }
        }
        (pager(&visit, report.next.as_deref()))
        p.quiet {
            (number(report.agreeing)) " agree, " (number(report.too_recent)) " changed too lately to judge, "
            (number(report.unknown)) " aren't known well enough, and Amazon ships " (number(report.fulfilled_by_amazon)) "."
        }
    }))
}

fn name(check: Check) -> &'static str {
    match check {
        Check::SellingWithdrawn => "Selling, but withdrawn",
        Check::NowhereToPick => "Selling, with no bin",
        Check::CannotBeBought => "In a bin, not selling",
        Check::NoProduct => "Not in the catalogue",
    }
}
