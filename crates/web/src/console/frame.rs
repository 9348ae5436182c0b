//! What is around every page.

use axum::response::{IntoResponse, Response};
use maud::{DOCTYPE, Markup, html};
use trueshelf_app::{Access, Caller};

use super::parts::prose;
use super::visit::{Done, Section, View};
use crate::problem::Problem;

/// Each with its name, its first page and the outline of its icon.
const SECTIONS: [(Section, &str, &str, &str); 13] = [
    (Section::Overview, "Overview", "/", "M1.5 8.5h3l2-5.5 3 10 2-4.5h3"),
    (Section::Problems, "Problems", "/problems", "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5h.01"),
    (Section::Listings, "Listings", "/listings", "M2 2h5.5L14 8.5 8.5 14 2 7.5zM5 5h.01"),
    (Section::Writes, "Writes", "/writes", "M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8zM9.5 4.2l2.3 2.3"),
    (Section::Held, "Held messages", "/held", "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14"),
    (Section::Warehouse, "Warehouse", "/warehouse", "M2 14V5.5L8 2l6 3.5V14M5 14V8h6v6M5 11h6"),
    (Section::Clients, "Clients", "/clients", "M2 5h12v8.5H2zM5.5 5V2.5h5V5M2 9h12"),
    (
        Section::Sellers,
        "Sellers",
        "/sellers",
        "M8 8a2.75 2.75 0 100-5.5A2.75 2.75 0 008 8zM2.5 14c.5-2.5 2.7-3.5 5.5-3.5s5 1 5.5 3.5",
    ),
    (Section::Sweeps, "Sweeps", "/sweeps", "M13.5 8A5.5 5.5 0 1112 4.2M12.5 1.5v3h-3"),
    (Section::Destinations, "Destinations", "/destinations", "M14 2L2 6.5l5 2.5 2.5 5zM14 2L7 9"),
    (Section::Nodes, "Nodes", "/nodes", "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.01M4.5 11.25h.01"),
    (Section::Tokens, "Tokens", "/tokens", "M5 13.5a3 3 0 100-6 3 3 0 000 6zM7.2 8.3L13 2.5M11 4.5l2 2"),
    (Section::Audit, "Audit trail", "/audit", "M3 2h10v12H3zM5.5 5.5h5M5.5 8h5M5.5 10.5h3"),
];

/// The menu leaves out what would be refused, or could only be empty.
fn is_offered(section: Section, Caller { role, scope, .. }: &Caller) -> bool {
    let has_sellers = scope.sellers().is_none_or(|sellers| !sellers.is_empty());
    match section {
        Section::Overview | Section::Clients => true,
        Section::Problems
        | Section::Listings
        | Section::Writes
        | Section::Held
        | Section::Sellers
        | Section::Sweeps => has_sellers,
        Section::Warehouse => scope.warehouses().is_none_or(|warehouses| !warehouses.is_empty()),
        Section::Destinations | Section::Nodes => scope.is_everything(),
        Section::Tokens => scope.is_everything() && role.allows(Access::Administer),
        Section::Audit => role.allows(Access::Administer),
    }
}

/// Where switching to another client leads: the section's first page, unless the section is no client's.
pub(super) fn page_for_any_client(section: Option<Section>) -> &'static str {
    let section =
        section.filter(|it| !matches!(it, Section::Destinations | Section::Nodes | Section::Tokens));
    SECTIONS.iter().find(|(it, ..)| Some(*it) == section).map_or("/", |(_, _, path, _)| path)
}

pub(super) fn page(caller: Option<&Caller>, view: &View, notice: Option<&Done>) -> Markup {
    let sections =
        SECTIONS.into_iter().filter(|(it, ..)| caller.is_none_or(|caller| is_offered(*it, caller)));
    document(
        &view.title,
        html! {
            a.skip href="#main" { "Skip to the page" }
            div.shell {
                header.side {
                    a.brand href="/" { (brand()) }
                    nav aria-label="Sections" {
                        @for (section, name, path, outline) in sections {
                            a href=(path) aria-current=[(view.section == Some(section)).then_some("page")] {
                                svg.icon viewBox="0 0 16 16" aria-hidden="true" { path d=(outline) {} }
                                (name)
                            }
                        }
                    }
                    @if let Some(Caller { name, role, .. }) = caller {
                        form.who method="post" action="/sign-out" {
                            span { b { (name) } " " span.quiet { (role) } }
                            button.plain { "Sign out" }
                        }
                    }
                }
                main #main tabindex="-1" {
                    @if let Some(Done { went_well, message }) = notice {
                        p.notice.good[*went_well].bad[!went_well] role=(if *went_well { "status" } else { "alert" }) {
                            (prose(message))
                        }
                    }
                    (view.body)
                    p.zone-note.quiet { "Times are in " span data-zone { "UTC" } "." }
                }
            }
        },
    )
}

/// A page with no way around the console, for someone who hasn't been let in.
pub(super) fn alone(title: &str, body: Markup) -> Markup {
    document(title, html! { main.alone { p.brand { (brand()) } div.card.padded { (body) } } })
}

pub(super) fn problem(caller: Option<&Caller>, problem: &Problem) -> Response {
    let title = problem.status.canonical_reason().unwrap_or_default();
    let body = html! {
        div.empty { h1 { (title) } p { (prose(&sentence(&problem.detail))) } a.button href="/" { "Go to the overview" } }
    };
    let page = match caller {
        Some(_) => page(caller, &View { section: None, title: title.to_owned(), body }, None),
        None => alone(title, body),
    };
    (problem.status, page).into_response()
}

/// Errors are worded to follow a colon. One may start with a SKU, whose case must stay.
pub(super) fn sentence(clause: &str) -> String {
    format!("That didn't work: {}.", clause.trim_end_matches('.'))
}

fn brand() -> Markup {
    html! { img src="/assets/icon.svg" alt="" width="22" height="22"; "trueshelf" }
}

fn document(title: &str, body: Markup) -> Markup {
    let version = env!("CARGO_PKG_VERSION");
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · trueshelf" }
                link rel="icon" href="/assets/icon.svg";
                link rel="stylesheet" href={ "/assets/console.css?" (version) };
                script type="module" src={ "/assets/console.js?" (version) } {}
            }
            body { (body) }
        }
    }
}
