//! Spreadsheets out.

use axum::response::Response;
use maud::{Markup, html};
use strum::VariantArray;
use trueshelf_app::warehouse::{ExportAliases, ExportAssignments, ExportBins, ExportClasses, ExportProducts};
use trueshelf_core::warehouse::FileKind;

use crate::console::links::link;
use crate::console::parts::{card, label};
use crate::console::visit::Visit;
use crate::download::Download;
use crate::problem::Problem;

pub(super) fn choices(visit: &Visit) -> Markup {
    card(
        "Export",
        html! {},
        html! {
            p.lede { "Edit one and import it again: only the rows that you changed take effect. Excel keeps leading zeros; CSV is for programs." }
            ul.items {
                @for kind in FileKind::VARIANTS.iter().filter(|kind| visit.sees_everything() || !kind.is_of_catalogue()) {
                    @let warehouse = if kind.is_of_catalogue() { "" } else { visit.param("warehouse") };
                    @let kind = kind.to_string();
                    li.place {
                        (label(&kind))
                        div.actions {
                            @for (format, name) in [("xlsx", "Excel"), ("csv", "CSV")] {
                                a.button href=(link("/warehouse/export", [("kind", &*kind), ("format", format), ("warehouse", warehouse)])) aria-label={ (label(&kind)) " as " (name) } download { (name) }
                            }
                        }
                    }
                }
            }
        },
    )
}

pub(super) async fn download(visit: Visit) -> Result<Response, Problem> {
    let kind =
        visit.param("kind").parse().map_err(|_| Problem::bad_request("`kind` is no kind of export"))?;
    let query = visit.query.clone().without("kind");
    let spreadsheet = match kind {
        FileKind::Bins => visit.call(query.parse::<ExportBins>()?).await,
        FileKind::Assignments => visit.call(query.parse::<ExportAssignments>()?).await,
        FileKind::Products => visit.call(query.parse::<ExportProducts>()?).await,
        FileKind::Classes => visit.call(query.parse::<ExportClasses>()?).await,
        FileKind::Aliases => visit.call(query.parse::<ExportAliases>()?).await,
    };
    spreadsheet?.send().await
}
