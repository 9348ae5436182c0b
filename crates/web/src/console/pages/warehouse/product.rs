//! A SKU's card: where it is in each warehouse, and all that can be done with it.

use std::collections::BTreeSet;

use maud::{Markup, html};
use trueshelf_app::warehouse::ShowLastRelease;
use trueshelf_core::warehouse::{
    Assignment, Bin, BinWithOccupants, MatchedBy, PastRelease, Product, SkuMatch, State, WaitReason,
};
use trueshelf_core::words::listed;

use super::parts::{about, bin_field, bin_link, blocked, confirm_empty, move_form, undo, why_waiting};
use super::{WarehousePage, history};
use crate::console::links::link;
use crate::console::parts::{Tone, ago, badge, card, facts, label, or_dash, post};
use crate::console::visit::Visit;
use crate::problem::Problem;

/// If the SKU was found by one of `scanned`, only that bin has buttons.
pub(super) async fn show(
    page: &WarehousePage<'_>,
    found @ SkuMatch { sku, matched, products, assignments, bins, .. }: &SkuMatch,
    scanned: &[BinWithOccupants],
    with_history: bool,
) -> Result<Markup, Problem> {
    let visit = page.visit;
    let by_bin = *matched == MatchedBy::Bin;
    let is_meant = |bin: &&Bin| !by_bin || scanned.iter().any(|it| it.bin.key() == bin.key());
    let mut places = Vec::new();
    for it in assignments {
        let meant: Vec<_> =
            bins.iter().filter(|bin| bin.warehouse == it.warehouse).filter(is_meant).collect();
        let release = match with_history && !by_bin && visit.operates() {
            true => visit.call(ShowLastRelease(it.warehouse.clone(), sku.clone())).await?,
            false => None,
        };
        places.extend((!by_bin || !meant.is_empty()).then(|| place(visit, it, &meant, by_bin, release)));
    }
    let title = html! {
        a.id href=(link("/warehouse/lookup", [("sku", sku.as_str()), ("warehouse", visit.param("warehouse"))])) { (sku) }
        @if *matched != MatchedBy::Sku { " " span.quiet { "by " (label(matched).to_lowercase().replace("sku", "SKU")) } }
    };
    let links = html! {
        div.actions {
            a href=(link(history::PATH, [("sku", sku.as_str()), ("warehouse", visit.param("warehouse"))])) { "History" }
            a href=(link("/listings", [("search", sku.as_str())])) { "Its listings" }
        }
    };
    Ok(card(
        title,
        links,
        html! {
            @if places.is_empty() { p.lede { "No warehouse here has been asked to hold it." } }
            ul.items { @for place in places { (place) } }
            (facts(products.iter().map(catalogue).map(|said| ("Catalogue", said)).chain([("Storage class", class(page, found))])))
        },
    ))
}

fn place(
    visit: &Visit,
    it: &Assignment,
    bins: &[&Bin],
    by_bin: bool,
    release: Option<PastRelease>,
) -> Markup {
    let others = || it.bins().filter(|code| bins.iter().all(|bin| bin.code != **code));
    html! {
        li.stack {
            p.quiet {
                b { (it.warehouse) } ", since " (ago(it.since, visit.now))
                @if let Some(reason) = it.reason { ". " (why_waiting(reason)) }
                @if others().next().is_some() { ". Also in " span.id { (listed(others())) } }
            }
            @for bin in bins { (in_bin(visit, it, bin)) }
            @if it.bin.is_none() {
                div.place {
                    p.where { (badge(if it.state == State::Waiting { Tone::Busy } else { Tone::Plain }, label(it.state))) }
                    @if visit.operates() && can_be_given_a_bin(it) { (move_form(it, None)) }
                }
            }
            @if let Some(release) = release {
                div.place {
                    p.quiet { span.id { (listed(&release.freed)) } " was confirmed empty by " (release.entry.actor) ", " (ago(release.entry.at, visit.now)) }
                    div { (undo(&release)) }
                }
            }
            @if visit.operates() && it.bin.is_some() && !by_bin { (more(it)) }
        }
    }
}

pub(super) fn can_be_given_a_bin(it: &Assignment) -> bool {
    it.reason
        .is_some_and(|reason| !matches!(reason, WaitReason::UnknownWarehouse | WaitReason::CountryNotServed))
}

fn in_bin(visit: &Visit, it: &Assignment, bin: &Bin) -> Markup {
    let is_home = it.bin.as_ref() == Some(&bin.code);
    let put_away = link("/warehouse/put-away", [("warehouse", it.warehouse.as_str())]);
    html! {
        div.place {
            div {
                p.where {
                    (bin_link(&it.warehouse, &bin.code))
                    @if let Some(badge) = blocked(bin) { (badge) }
                    @if !is_home { (badge(Tone::Plain, "Overstock")) }
                    @if it.state == State::Draining {
                        (badge(Tone::Warn, "To empty"))
                    } @else if is_home && it.to_put_away {
                        (badge(Tone::Busy, "To put away"))
                    } @else if is_home && bin.blocked.is_none() {
                        (badge(Tone::Good, "Assigned"))
                    }
                }
                @if let Some(reason) = &bin.block_reason { p.quiet { (reason) } }
                @if is_home && it.to_put_away && it.state == State::Assigned {
                    p.quiet { "No one has confirmed that it is there: see " a href=(put_away) { "Put away" } "." }
                }
            }
            @if visit.operates() {
                div.actions {
                    (move_form(it, Some(&bin.code)))
                    @if it.state == State::Draining || !is_home { (confirm_empty(it, &bin.code)) }
                }
            }
        }
    }
}

fn more(it: &Assignment) -> Markup {
    html! {
        details {
            summary { "Add overstock, or swap" }
            div.actions.more {
                (about(it, "/warehouse/add-bin", &[], html! {
                    (bin_field("bin", format!("Overstock bin for {}", it.sku))) button { "Add overstock bin" }
                }))
                form.inline action="/warehouse/swap" {
                    input type="hidden" name="warehouse" value=(it.warehouse);
                    input type="hidden" name="sku" value=(it.sku);
                    input type="hidden" name="version" value=(it.version);
                    input.id name="with" aria-label={ "Product or bin to swap " (it.sku) " with" } placeholder="Product or bin"
                        autocomplete="off" autocapitalize="off" required;
                    button { "Swap…" }
                }
            }
        }
    }
}

fn class(page: &WarehousePage<'_>, SkuMatch { sku, class, .. }: &SkuMatch) -> Markup {
    if !(page.visit.operates() && page.visit.sees_everything()) {
        return or_dash(class.as_ref().map(ToString::to_string));
    }
    let classes: BTreeSet<_> =
        page.warehouses.iter().flat_map(|it| &it.warehouse.classes).chain(class).collect();
    let seen = class.as_ref().map_or("unknown", |class| class.as_str());
    post(
        "/warehouse/class",
        &[("sku", sku.as_str()), ("from", seen)],
        html! {
            select name="class" aria-label={ "Storage class of " (sku) } {
                option value="unknown" { "Not known" }
                @for it in classes { option value=(it) selected[Some(it) == class.as_ref()] { (it) } }
            }
            button { "Set" }
        },
    )
}

fn catalogue(Product { key, snapshot, .. }: &Product) -> Markup {
    html! {
        (key.country) ": " @if snapshot.active { "active" } @else { "withdrawn" }
        @if !snapshot.barcode.is_empty() { small.id.quiet { (snapshot.barcode) } }
    }
}
