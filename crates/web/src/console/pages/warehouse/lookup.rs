//! Finding a SKU, a barcode or a bin. A scanner types the code and presses Enter, so the field keeps the focus.

use maud::{Markup, html};
use trueshelf_app::warehouse::LookUp;
use trueshelf_core::warehouse::{
    Assignment, BinWithOccupants, LookupResult, MatchedBy, Product, SkuMatch, State,
};

use super::{WarehousePage, bin_links, confirm_empty, move_form, state, why_waiting};
use crate::console::links::link;
use crate::console::pages::Shown;
use crate::console::parts::{Tone, ago, badge, button, card, empty, facts, label, or_dash, post};
use crate::console::visit::Visit;

pub(in crate::console) async fn show(visit: Visit) -> Shown {
    let request: LookUp = visit.request()?;
    let found = if request.names_nothing() { None } else { Some(visit.call(request).await?) };
    let typed = ["q", "sku", "bin"].map(|name| visit.param(name)).into_iter().find(|text| !text.is_empty());
    Ok(WarehousePage::of(&visit).await?.view("Look up", html! {
        form.filters.scan role="search" {
            input type="hidden" name="warehouse" value=(visit.param("warehouse"));
            input type="search" name="q" value=[typed] placeholder="Scan or type a barcode, SKU or bin" aria-label="Barcode, SKU or bin"
                autocomplete="off" autocapitalize="off" spellcheck="false" enterkeyhint="search" autofocus data-search data-scan;
            button.primary { "Find" }
        }
        @match &found {
            None => div.card { (empty("Ready to scan", "Any scanner that types works here, and each scan replaces the last.")) },
            Some(LookupResult { skus, bins, hint }) if skus.is_empty() && bins.is_empty() => {
                div.card { (empty("Nothing has that code", hint.as_ref().map_or("It is no SKU, barcode or bin that we know.".to_owned(), |hint| format!("Note: {hint}.")))) }
            }
            Some(LookupResult { skus, bins, .. }) => {
                @for it in bins { (bin(&visit, it)) }
                @for it in skus { (product(&visit, it)) }
            }
        }
    }))
}

fn bin(visit: &Visit, BinWithOccupants { bin, .. }: &BinWithOccupants) -> Markup {
    let named = [("warehouse", bin.warehouse.as_str()), ("bin", bin.code.as_str())];
    let action = html! {
        @if visit.operates() && bin.blocked.is_some() {
            (button("/warehouse/unblock", &named, "Unblock"))
        } @else if visit.operates() && !bin.retired {
            (post("/warehouse/block", &named, html! { input name="reason" aria-label="Why to block it" placeholder="Why" size="12"; button { "Block" } }))
        }
    };
    let title = html! {
        "Bin " span.id { (bin.code) } " "
        @if bin.retired { (badge(Tone::Plain, "Retired")) } @else if bin.blocked.is_some() { (badge(Tone::Bad, "Blocked")) }
    };
    card(
        title,
        action,
        html! {
            @if let Some(reason) = &bin.block_reason { p.lede { (reason) } }
            (facts([
                ("Warehouse", html! { (bin.warehouse) }),
                ("Zone", or_dash(bin.zone.as_ref())),
                ("Storage class", html! { (bin.class) }),
                ("Products", html! { (bin.occupants) " of " (bin.max_skus) }),
            ]))
        },
    )
}

fn product(visit: &Visit, SkuMatch { sku, matched, class, products, assignments }: &SkuMatch) -> Markup {
    let title = html! { span.id { (sku) } @if *matched != MatchedBy::Sku { " " span.quiet { "by " (label(matched).to_lowercase()) } } };
    let class = html! {
        @if visit.operates() {
            (post("/warehouse/class", &[("sku", sku.as_str())], html! {
                input name="class" value=[class.as_ref()] aria-label={ "Storage class of " (sku) } placeholder="unknown" size="10" required;
                button { "Set" }
            }))
        } @else { (or_dash(class.as_ref().map(ToString::to_string))) }
    };
    card(
        title,
        html! { a href=(link("/listings", [("search", sku.as_str())])) { "Its listings" } },
        html! {
            @if assignments.is_empty() { p.lede { "No warehouse has been asked to hold it." } }
            ul.items { @for it in assignments { (place(visit, it)) } }
            (facts(products.iter().map(catalogue).map(|said| ("Catalogue", said)).chain([("Storage class", class)])))
        },
    )
}

fn place(visit: &Visit, it: &Assignment) -> Markup {
    html! {
        li.place {
            div {
                p.where { (bin_links(it)) (state(it.state)) }
                p.quiet { (it.warehouse) ", since " (ago(it.since, visit.now)) @if let Some(reason) = it.reason { ". " (why_waiting(reason)) } }
            }
            @if visit.operates() {
                div.actions {
                    @if it.state != State::Released { (move_form(it)) }
                    @if it.state == State::Draining { (confirm_empty(it)) }
                }
            }
        }
    }
}

fn catalogue(Product { key, snapshot, .. }: &Product) -> Markup {
    html! {
        (key.country) ": " @if snapshot.active { "active" } @else { "withdrawn" }
        @if !snapshot.barcode.is_empty() { small.id.quiet { (snapshot.barcode) } }
    }
}
