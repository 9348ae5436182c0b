//! Swapping two SKUs' homes, which first shows both, so that the form can name the version of each.

use maud::{Markup, html};
use trueshelf_app::warehouse::LookUp;
use trueshelf_core::warehouse::{Assignment, MatchedBy};

use super::WarehousePage;
use super::parts::{about, bin_link, sku_link, whereabouts};
use crate::console::pages::Shown;
use crate::console::parts::{card, empty};
use crate::console::visit::Visit;
use crate::problem::Problem;

pub(super) async fn show(visit: Visit) -> Shown {
    let this: LookUp = visit.request()?;
    let text = Some(visit.param("with").to_owned());
    let other = LookUp { q: text, sku: None, barcode: None, bin: None, warehouse: this.warehouse.clone() };
    let body = match housed(&visit, this).await?.first() {
        None => empty("Nothing to swap", "That product has no bin here."),
        // As once the swap is done, when offering it again would undo it.
        Some(this) if this.version.to_string() != visit.param("version") => {
            html! { p.lede { (sku_link(&this.warehouse, &this.sku)) " is now " (whereabouts(this)) "." } }
        }
        Some(this) => choices(&visit, this, housed(&visit, other).await?),
    };
    Ok(WarehousePage::of(&visit).await?.view("Swap", card("Swap two products", html! {}, body)))
}

/// The assignments with a home that a look-up finds.
async fn housed(visit: &Visit, request: LookUp) -> Result<Vec<Assignment>, Problem> {
    let found = visit.call(request).await?.skus.into_iter().filter(|it| it.matched != MatchedBy::PartOfSku);
    Ok(found.flat_map(|it| it.assignments).filter(|it| it.bin.is_some()).collect())
}

fn choices(visit: &Visit, this: &Assignment, mut others: Vec<Assignment>) -> Markup {
    others.retain(|other| other.warehouse == this.warehouse && other.bin != this.bin);
    let goes = |it: &Assignment, to: &Assignment| {
        html! {
            p {
                (sku_link(&it.warehouse, &it.sku)) " from " @if let Some(bin) = &it.bin { (bin_link(&it.warehouse, bin)) }
                " to " @if let Some(bin) = &to.bin { (bin_link(&it.warehouse, bin)) }
            }
        }
    };
    html! {
        @if others.is_empty() {
            (empty("Nothing to swap with", html! {
                "No product in another bin has that code. Go back to " (sku_link(&this.warehouse, &this.sku)) "."
            }))
        }
        ul.items {
            @for other in &others {
                li.place {
                    div { (goes(this, other)) (goes(other, this)) small.quiet { (this.warehouse) } }
                    @if visit.operates() {
                        @let with = [("with", other.sku.as_str()), ("with_version", &other.version.to_string())];
                        (about(this, "/warehouse/swap", &with, html! { button.primary { "They are swapped" } }))
                    }
                }
            }
        }
    }
}
