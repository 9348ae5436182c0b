//! What is odd in a warehouse.

use maud::html;
use strum::VariantArray;
use trueshelf_app::warehouse::CheckWarehouses;
use trueshelf_core::warehouse::{Finding, FindingKind};

use super::WarehousePage;
use super::parts::{bin_link, sku_link};
use crate::console::pages::{ROWS, Shown};
use crate::console::parts::{Tone, badge, card, empty, pager, select};
use crate::console::visit::Visit;

pub(super) async fn show(visit: Visit) -> Shown {
    let page = WarehousePage::of(&visit).await?;
    let request = CheckWarehouses { paging: visit.paging(ROWS), ..visit.request()? };
    let (findings, next) = match page.chosen().next() {
        Some(_) => visit.call(request).await.map(|found| (found.items, found.next))?,
        None => (Vec::new(), None),
    };
    let kinds: Vec<_> =
        FindingKind::VARIANTS.iter().map(|kind| (kind.to_string(), described(*kind).0)).collect();
    let filter = html! {
        form.inline {
            input type="hidden" name="warehouse" value=(visit.param("warehouse"));
            (select(&visit, "kind", "Every kind", kinds.iter().map(|(kind, name)| (kind.as_str(), (*name).to_owned()))))
            noscript { button { "Show" } }
        }
    };
    Ok(page.view("Check", html! {
        (card("Worth a look", filter, html! {
            @if findings.is_empty() { (empty("Nothing is odd", "Goods in a blocked bin or the wrong class, and doubtful codes, appear here.")) }
            ul.items {
                @for Finding { warehouse, kind, sku, bin, detail } in &findings {
                    @let (name, advice) = described(*kind);
                    li {
                        p.spot {
                            (badge(if *kind <= FindingKind::BlockedBin { Tone::Bad } else { Tone::Warn }, name))
                            @if let Some(bin) = bin { (bin_link(warehouse, bin)) }
                            @if let Some(sku) = sku { (sku_link(warehouse, sku)) }
                        }
                        small.quiet { b { (warehouse) } ": " (detail) ". " (advice) }
                    }
                }
            }
        }))
        (pager(&visit, next.as_deref()))
    }))
}

/// Its name, and what to do about it.
fn described(kind: FindingKind) -> (&'static str, &'static str) {
    match kind {
        FindingKind::WrongClass => ("Wrong class", "Move it, or correct its class."),
        FindingKind::BlockedBin => ("In a blocked bin", "Move it, or unblock the bin."),
        FindingKind::SharedBarcode => ("Shared barcode", "Correct it in the catalogue."),
        FindingKind::BadBarcode => ("Doubtful barcode", "Correct it in the catalogue."),
        FindingKind::NoSnapshot => ("Not in the catalogue", "Check its spelling, or import the catalogue."),
        FindingKind::SimilarSkus => ("Similar SKUs", "One may be a mistake."),
        FindingKind::SimilarBins => ("Similar bins", "If one is a mistake, retire it."),
    }
}
