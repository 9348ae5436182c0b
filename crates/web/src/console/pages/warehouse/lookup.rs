//! Finding a SKU, a barcode or a bin. A scanner types the code and presses Enter, so the field keeps the focus.

use maud::{Markup, html};
use trueshelf_app::warehouse::LookUp;
use trueshelf_core::warehouse::{LookupResult, MatchedBy, SkuMatch};
use trueshelf_core::words::listed;

use super::parts::{scan_field, whereabouts};
use super::{WarehousePage, bin, product};
use crate::console::links::link;
use crate::console::pages::Shown;
use crate::console::parts::{card, empty};
use crate::console::visit::Visit;
use crate::problem::Problem;

/// With more results than this, none shows its history.
const FEW: usize = 5;

pub(super) async fn show(visit: Visit) -> Shown {
    let page = WarehousePage::of(&visit).await?;
    let request: LookUp = visit.request()?;
    let results = match request.names_nothing() {
        true => {
            html! { div.card { (empty("Ready to scan", "Any scanner that types works here, and each scan replaces the last.")) } }
        }
        false => results(&page, visit.call(request).await?).await?,
    };
    let typed = ["q", "sku", "bin"].map(|name| visit.param(name)).into_iter().find(|text| !text.is_empty());
    Ok(page.view(
        "Look up",
        html! {
            form.filters.scan role="search" {
                input type="hidden" name="warehouse" value=(visit.param("warehouse"));
                (scan_field("q", "Barcode, SKU or bin", typed, true))
                button.primary { "Find" }
            }
            (results)
        },
    ))
}

async fn results(
    page: &WarehousePage<'_>,
    LookupResult { skus, bins, hint }: LookupResult,
) -> Result<Markup, Problem> {
    if skus.is_empty() && bins.is_empty() {
        let hint = hint
            .map_or("It is no SKU, barcode or bin that we know.".to_owned(), |hint| format!("Note: {hint}."));
        return Ok(html! { div.card { (empty("Nothing has that code", hint)) } });
    }
    let (parts, whole): (Vec<_>, Vec<_>) = skus.iter().partition(|it| it.matched == MatchedBy::PartOfSku);
    let with_history = bins.len().max(whole.len()) <= FEW;
    Ok(html! {
        @for it in &bins { (bin::show(page.visit, &it.bin, with_history).await?) }
        @for it in whole { (product::show(page, it, &bins, with_history).await?) }
        @if !parts.is_empty() { (containing(page.visit, &parts)) }
    })
}

/// These have no buttons, since none of them is known to be what was meant.
fn containing(visit: &Visit, found: &[&SkuMatch]) -> Markup {
    card(
        "SKUs that have this in them",
        html! {},
        html! {
            ul.items {
                @for SkuMatch { sku, assignments, .. } in found {
                    li {
                        a.id href=(link("/warehouse/lookup", [("sku", sku.as_str()), ("warehouse", visit.param("warehouse"))])) { (sku) }
                        small.quiet { (listed(assignments.iter().map(|it| format!("{}: {}", it.warehouse, whereabouts(it))))) }
                    }
                }
            }
        },
    )
}
