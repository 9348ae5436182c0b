//! A warehouse's settings, and removing one. Each form sends one setting, and so undoes no one's change to another.

use maud::{Markup, html};
use trueshelf_app::Access;
use trueshelf_core::warehouse::{Mode, Warehouse, WarehouseStatus};
use trueshelf_core::words::{counted, listed};

use super::WarehousePage;
use crate::console::pages::Shown;
use crate::console::parts::{Tone, ask_first, badge, card, empty, post};
use crate::console::visit::Visit;

pub(super) async fn show(visit: Visit) -> Shown {
    let page = WarehousePage::of(&visit).await?;
    Ok(page.view("Settings", html! {
        @if page.chosen().next().is_none() {
            div.card { (empty("No warehouse here", html! { a href="/warehouse/files" { "Import a spreadsheet of bins" } " to make one." })) }
        }
        @for (index, status) in page.chosen().enumerate() { (settings(&visit, status, index)) }
    }))
}

fn settings(
    visit: &Visit,
    status @ WarehouseStatus { warehouse, .. }: &WarehouseStatus,
    index: usize,
) -> Markup {
    let Warehouse { name, event_id, countries, default_class, classes, .. } = warehouse;
    let setting = |title: &str, about: &str, now: &str, is_offered: bool, field: Markup| {
        html! {
            li.place {
                div { b { (title) } small.quiet { (about) } }
                @if visit.operates() && is_offered {
                    (post("/warehouse/set", &[("warehouse", name.as_str())], html! { (field) button aria-label={ "Save: " (title) } { "Save" } }))
                } @else { (now) }
            }
        }
    };
    let countries = if countries.is_empty() { "*".to_owned() } else { listed(countries) };
    let choices = classes.iter().chain(default_class.as_ref().filter(|class| !classes.contains(class)));
    card(
        html! { (name) " " (mode(warehouse.mode)) },
        switch_mode(visit, warehouse, &format!("mode-{index}")),
        html! {
            ul.items {
                (setting(
                    "Default class",
                    "The storage class to assume for a product that has none.",
                    default_class.as_ref().map_or("None", |class| class.as_str()),
                    true,
                    html! {
                        select name="default_class" aria-label={ "Default class of " (name) } {
                            option value="unknown" { "None" }
                            @for class in choices { option value=(class) selected[Some(class) == default_class.as_ref()] { (class) } }
                        }
                    },
                ))
                (setting(
                    "Id in the catalogue",
                    "What the catalogue's events call this warehouse. Products that are listed under the old id will be withdrawn.",
                    event_id.as_str(),
                    visit.sees_everything(),
                    html! { input.id name="event_id" value=(event_id) aria-label={ "Id of " (name) " in the catalogue" } required; },
                ))
                (setting(
                    "Countries",
                    "The catalogues that it serves, with commas between them. A star is every country.",
                    &countries,
                    visit.sees_everything(),
                    html! { input.id name="countries" value=(countries) aria-label={ "Countries of " (name) } required; },
                ))
                @if visit.operates() && visit.sees_everything() { (removal(visit, status, &format!("remove-{index}"))) }
            }
        },
    )
}

fn removal(
    visit: &Visit,
    WarehouseStatus { warehouse, bins, assignments, .. }: &WarehouseStatus,
    id: &str,
) -> Markup {
    let holding = assignments.assigned + assignments.draining;
    let question = html! {
        "Remove " b { (warehouse.name) } " and its " (counted(*bins, "bin")) "? This can't be undone."
        @if holding > 0 { " It forgets the bins of " b { (counted(holding, "product")) } "." }
    };
    let named = [("warehouse", warehouse.name.as_str()), ("holding", &holding.to_string())];
    let form = post("/warehouse/remove", &named, html! { button.danger { "Remove for good" } });
    let is_allowed = holding == 0 || visit.may(Access::Administer);
    html! {
        li.place {
            div {
                b { "Remove this warehouse" }
                small.quiet { "For one that was made by mistake." @if !is_allowed { " It has products in its bins, so only an administrator can." } }
            }
            @if is_allowed { (ask_first(id, "Remove", question, form)) }
        }
    }
}

pub(super) fn mode(mode: Mode) -> Markup {
    match mode {
        Mode::Auto => badge(Tone::Good, "Hands out bins"),
        Mode::Manual => badge(Tone::Warn, "Bins chosen by hand"),
    }
}

fn switch_mode(visit: &Visit, warehouse: &Warehouse, id: &str) -> Markup {
    let (to, text, question) = match warehouse.mode {
        Mode::Auto => {
            ("manual", "Choose bins by hand", "New products will wait until someone gives each a bin.")
        }
        Mode::Manual => (
            "auto",
            "Hand out bins",
            "Every bin that is free here must really be empty: what waits gets one at once.",
        ),
    };
    let form = post(
        "/warehouse/set",
        &[("warehouse", warehouse.name.as_str()), ("mode", to)],
        html! { button.primary { "Switch" } },
    );
    html! { @if visit.operates() { (ask_first(id, text, question, form)) } }
}
