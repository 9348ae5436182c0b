//! How the warehouse's pages show SKUs and bins, and the forms of daily work.
//!
//! Each form names the version of what is on the page, so that it can't act on anything newer.

use maud::{Markup, html};
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{
    Assignment, Bin, BinCode, Blocked, PastRelease, State, WaitReason, WarehouseId,
};
use trueshelf_core::words::listed;

use crate::console::links::link;
use crate::console::parts::{Tone, ask_first, badge, post};

/// Such as `in A-1, B-7`.
pub(super) fn whereabouts(it: &Assignment) -> String {
    match it.state {
        State::Assigned if it.to_put_away => format!("to be put away in {}", listed(it.bins())),
        State::Assigned => format!("in {}", listed(it.bins())),
        State::Draining => format!("to be emptied from {}", listed(it.bins())),
        State::Waiting => "waiting for a bin".to_owned(),
        State::Released => "out of the warehouse".to_owned(),
    }
}

pub(super) fn why_waiting(reason: WaitReason) -> &'static str {
    match reason {
        WaitReason::UnknownWarehouse => {
            "No warehouse has this name: import its bins, or give one this id in Settings"
        }
        WaitReason::CountryNotServed => "This warehouse doesn't serve the product's country: see Settings",
        WaitReason::ManualMode => "Bins are chosen by hand here",
        WaitReason::UnknownClass => "Its storage class isn't known: open it to set one",
        WaitReason::NoBinOfClass => "No bin is of its storage class",
        WaitReason::NoFreeBin => "No bin is free: empty some, or import more",
    }
}

pub(super) fn blocked(bin: &Bin) -> Option<Markup> {
    let words = match bin.blocked? {
        Blocked::In => "Blocked: put nothing in",
        Blocked::Out => "Blocked: don't pick",
        Blocked::Both => "Blocked",
    };
    Some(badge(Tone::Bad, words))
}

pub(super) fn sku_link(warehouse: &WarehouseId, sku: &Sku) -> Markup {
    html! { a.id href=(link("/warehouse/lookup", [("sku", sku.as_str()), ("warehouse", warehouse.as_str())])) { (sku) } }
}

pub(super) fn bin_link(warehouse: &WarehouseId, bin: &BinCode) -> Markup {
    html! { a.id.bin href=(bin_href(warehouse, bin)) { (bin) } }
}

pub(super) fn bin_href(warehouse: &WarehouseId, bin: &BinCode) -> String {
    link("/warehouse/lookup", [("bin", bin.as_str()), ("warehouse", warehouse.as_str())])
}

/// A form about an assignment as it is on the page.
pub(super) fn about(it: &Assignment, path: &str, more: &[(&str, &str)], controls: Markup) -> Markup {
    let version = it.version.to_string();
    let named = [("warehouse", it.warehouse.as_str()), ("sku", it.sku.as_str()), ("version", &version)];
    post(path, &[&named, more].concat(), controls)
}

pub(super) fn bin_field(name: &str, label: String) -> Markup {
    html! { input.id name=(name) aria-label=(label) placeholder="Bin" size="8" autocomplete="off" autocapitalize="off" required; }
}

/// Moves the goods in one of its bins, or gives it its first.
pub(super) fn move_form(it: &Assignment, from: Option<&BinCode>) -> Markup {
    let (label, text) = match from {
        Some(bin) if it.bin.as_ref() != from => {
            (format!("New bin for the overstock of {} in {bin}", it.sku), "Move")
        }
        Some(_) => (format!("New bin for {}", it.sku), "Move"),
        None => (format!("Bin for {}", it.sku), "Give it"),
    };
    let from = from.map(|bin| ("from", bin.as_str()));
    about(it, "/warehouse/move", from.as_slice(), html! { (bin_field("to", label)) button { (text) } })
}

pub(super) fn confirm_empty(it: &Assignment, bin: &BinCode) -> Markup {
    let button =
        html! { button aria-label={ "Confirm empty: " (bin) " in " (it.warehouse) } { "Confirm empty" } };
    about(it, "/warehouse/release", &[("bin", bin.as_str())], button)
}

pub(super) fn undo(PastRelease { entry, before, freed, version }: &PastRelease) -> Markup {
    let question = html! {
        "Are there still goods of " span.id { (before.sku) } " in " span.id { (listed(freed)) } " in " (before.warehouse) "? "
        "A product that has been given that place, and is not yet put away, will lose it."
    };
    let now = Assignment { version: *version, ..before.clone() };
    let form = about(&now, "/warehouse/undo-release", &[], html! { button.primary { "Yes, undo" } });
    ask_first(&format!("undo-{}", entry.id), "Undo", question, form)
}

/// The field that a scanner types into. Of a page's fields, one has the `focus`.
pub(super) fn scan_field(name: &str, label: &str, value: Option<&str>, focus: bool) -> Markup {
    html! {
        input type="search" name=(name) value=[value] placeholder=(label) aria-label=(label) required
            autocomplete="off" autocapitalize="off" spellcheck="false" enterkeyhint="go"
            autofocus[focus] data-search[focus] data-scan[focus];
    }
}
