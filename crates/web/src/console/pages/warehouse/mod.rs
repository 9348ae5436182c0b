//! What the warehouse's pages share: which warehouse they are about, their tabs, and the forms of daily work.

pub(in crate::console) mod import;
pub(in crate::console) mod lookup;
pub(in crate::console) mod map;
pub(in crate::console) mod mismatches;
pub(in crate::console) mod work;

use axum::Extension;
use maud::{Markup, html};
use trueshelf_core::warehouse::{Assignment, ChangedAssignments, State, WaitReason, WarehouseStatus};
use trueshelf_core::words::{counted, listed};
use trueshelf_store::{MAX_PAGE, PageRequest};

use super::Posted;
use crate::api::actions::{self, Reader};
use crate::console::frame::Section;
use crate::console::parts::{Tone, badge, button, heading, label, link, number, post, select, tabs};
use crate::console::{Done, View, Visit};
use crate::problem::Problem;
use crate::query::Fields;

const CHANGES_TOLD: usize = 3;

/// Every warehouse, and the one that was asked for, if any.
struct Floor<'a> {
    visit: &'a Visit,
    warehouses: Vec<WarehouseStatus>,
}

impl<'a> Floor<'a> {
    async fn of(visit: &'a Visit) -> Result<Self, Problem> {
        let warehouses = visit.store().warehouses(PageRequest { after: None, limit: MAX_PAGE }).await?.items;
        Ok(Self { visit, warehouses })
    }

    fn chosen(&self) -> impl Iterator<Item = &WarehouseStatus> {
        let asked = self.visit.param("warehouse");
        self.warehouses.iter().filter(move |it| asked.is_empty() || it.warehouse.name.as_str() == asked)
    }

    fn view(&self, title: &str, body: Markup) -> View {
        let visit = self.visit;
        let count = |count: fn(&WarehouseStatus) -> u64| Some(self.chosen().map(count).sum());
        let pages = [
            ("Bins", "/warehouse", None),
            ("Look up", "/warehouse/lookup", None),
            ("Waiting", "/warehouse/waiting", count(|it| it.assignments.waiting)),
            ("To empty", "/warehouse/draining", count(|it| it.assignments.draining)),
            ("Mismatches", "/warehouse/mismatches", None),
            ("Files", "/warehouse/files", None),
        ];
        let tab = |(name, path, count): (&str, &str, Option<u64>)| {
            let text =
                html! { (name) @if let Some(count @ 1..) = count { " " span.count { (number(count)) } } };
            (text, link(path, [("warehouse", visit.param("warehouse"))]), visit.path == path)
        };
        let names =
            || self.warehouses.iter().map(|it| (it.warehouse.name.as_str(), it.warehouse.name.to_string()));
        let choice = html! {
            // A mismatch is about a listing, which every warehouse that ships there serves.
            @if self.warehouses.len() > 1 && visit.path != "/warehouse/mismatches" {
                form.inline { (select(visit, "warehouse", "Every warehouse", names())) noscript { button { "Show" } } }
            }
        };
        View::new(
            Section::Warehouse,
            title,
            html! {
                (heading("Warehouse", "Where each product lives, what waits for a bin, and which bins to empty.", choice))
                (tabs("Warehouse", "tabs", pages.map(tab)))
                (body)
            },
        )
    }
}

pub(in crate::console) async fn act(
    visit: Visit,
    Extension(reader): Extension<Reader>,
    Fields(fields): Fields,
) -> Posted {
    let ChangedAssignments { counts, assignments } =
        actions::act(visit.engine(), reader, fields, visit.actor()).await?;
    let told = assignments.iter().take(CHANGES_TOLD).map(|it| format!(" {} is {}.", it.sku, standing(it)));
    let more = match counts.total().saturating_sub(CHANGES_TOLD as u64) {
        0 => String::new(),
        more => format!(" And {} changed.", counted(more, "other")),
    };
    Ok(Done::well(format!("Done.{}{more}", told.collect::<String>())))
}

/// Such as `in A-1, B-7`.
fn standing(it: &Assignment) -> String {
    match it.state {
        State::Assigned => format!("in {}", listed(it.bins())),
        State::Draining => format!("to be emptied from {}", listed(it.bins())),
        State::Waiting => "waiting for a bin".to_owned(),
        State::Released => "out of the warehouse".to_owned(),
    }
}

fn state(state: State) -> Markup {
    match state {
        State::Assigned => badge(Tone::Good, label(state)),
        State::Waiting => badge(Tone::Busy, label(state)),
        State::Draining => badge(Tone::Warn, "To empty"),
        State::Released => badge(Tone::Plain, label(state)),
    }
}

fn why_waiting(reason: WaitReason) -> &'static str {
    match reason {
        WaitReason::UnknownWarehouse => "This warehouse has no bins yet: import them",
        WaitReason::CountryNotServed => "This warehouse doesn't serve the product's country",
        WaitReason::ManualMode => "Bins are chosen by hand here",
        WaitReason::UnknownClass => "Its storage class isn't known: open it to set one",
        WaitReason::NoBinOfClass => "No bin is of its storage class",
        WaitReason::NoFreeBin => "No bin is free: empty some, or import more",
    }
}

fn sku_link(it: &Assignment) -> Markup {
    html! { a.id href=(link("/warehouse/lookup", [("sku", it.sku.as_str()), ("warehouse", it.warehouse.as_str())])) { (it.sku) } }
}

fn bin_links(it: &Assignment) -> Markup {
    html! { @for bin in it.bins() { a.id href=(bin_href(it.warehouse.as_str(), bin.as_str())) { (bin) } " " } }
}

fn bin_href(warehouse: &str, bin: &str) -> String {
    link("/warehouse/lookup", [("bin", bin), ("warehouse", warehouse)])
}

fn named(it: &Assignment) -> [(&'static str, &str); 2] {
    [("warehouse", it.warehouse.as_str()), ("sku", it.sku.as_str())]
}

fn move_form(it: &Assignment) -> Markup {
    post(
        "/warehouse/move",
        &named(it),
        html! {
            input.id name="to" aria-label={ "New bin for " (it.sku) } placeholder="Bin" size="8" autocomplete="off" autocapitalize="off" required;
            button { "Move" }
        },
    )
}

fn confirm_empty(it: &Assignment) -> Markup {
    button("/warehouse/release", &named(it), "Confirm empty")
}
