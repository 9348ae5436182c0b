//! Who did what.

use maud::html;
use strum::VariantArray;
use trueshelf_app::audit::ListAudit;
use trueshelf_core::audit::AuditAction;

use super::{ROWS, Shown};
use crate::console::parts::{ago, empty, heading, label, pager, select};
use crate::console::visit::{Section, View, Visit};

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let entries = visit.call(ListAudit { paging: visit.paging(ROWS), ..visit.request()? }).await?;
    let actions = AuditAction::VARIANTS.iter().map(|action| (action.into(), label(action)));
    Ok(View::new(
        Section::Audit,
        "Audit trail",
        html! {
            (heading("Audit trail", "Who did what to sellers, clients, tokens, destinations and held messages.", html! {}))
            form.filters method="get" {
                input type="search" name="subject" value=(visit.param("subject")) aria-label="Exact name" placeholder="A seller, client, token or destination" data-search;
                input type="search" name="by" value=(visit.param("by")) aria-label="Done by" placeholder="Done by";
                (select(&visit, "action", "Any action", actions))
                button { "Filter" }
            }
            div.card {
                @if entries.items.is_empty() {
                    (empty("Nothing is recorded", "Entries are made by commands, the API and this console."))
                } @else {
                    table.fixed {
                        thead { tr { th { "What" } th.wide.short { "By" } th.time { "When" } } }
                        tbody {
                            @for entry in &entries.items {
                                tr {
                                    td {
                                        b { (label(entry.action)) } ": " (entry.subject)
                                        @if let Some(seller) = entry.seller_id.as_ref().filter(|id| id.as_str() != entry.subject) { " of " (seller) }
                                        small.quiet { (entry.detail) }
                                        small.narrow { "By " (entry.actor) }
                                    }
                                    td.wide { (entry.actor) }
                                    td { (ago(entry.at, visit.now)) }
                                }
                            }
                        }
                    }
                }
            }
            (pager(&visit, entries.next.as_deref()))
        },
    ))
}
