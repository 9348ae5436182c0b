//! A picture of the bins, by zone and by how full they are.

use std::collections::{BTreeMap, BTreeSet};

use maud::{Markup, html};
use trueshelf_app::Paging;
use trueshelf_app::warehouse::{ListAssignments, ListBins, ListZones};
use trueshelf_core::Sku;
use trueshelf_core::warehouse::{BinWithOccupants, State, WarehouseId, WarehouseStatus, Zone};
use trueshelf_core::words::{counted, listed, shortened};

use super::WarehousePage;
use super::parts::bin_href;
use super::settings::mode;
use crate::console::links::link;
use crate::console::pages::Shown;
use crate::console::parts::{card, empty, number, pager, tile};
use crate::console::visit::Visit;
use crate::problem::Problem;

const BINS_SHOWN: usize = 1000;

/// Each look of a bin, by its class in the style sheet.
const LEGEND: [(&str, &str); 5] =
    [("free", "Free"), ("part", "Has room"), ("full", "Full"), ("drain", "To empty"), ("blocked", "Blocked")];

pub(super) async fn show(visit: Visit) -> Shown {
    let page = WarehousePage::of(&visit).await?;
    let body = match page.chosen().collect::<Vec<_>>()[..] {
        [] if page.chosen_unknown().next().is_some() => html! {},
        [] if !page.warehouses.is_empty() => html! {
            div.card { (empty("No warehouse has that name", html! { a href="/warehouse" { "See them all" } "." })) }
        },
        [] => html! {
            div.card { (empty("No warehouse yet", html! { a href="/warehouse/files" { "Import a spreadsheet of bins" } " to make one." })) }
        },
        [only] => picture(&visit, only).await?,
        ref several => html! {
            div.tiles {
                @for WarehouseStatus { warehouse, bins, open_bins, assignments, .. } in several {
                    @let note = format!("{} open, {} waiting", number(*open_bins), number(assignments.waiting));
                    (tile(warehouse.name.as_str(), format!("{} bins", number(*bins)), note, &visit.here_with("warehouse", warehouse.name.as_str())))
                }
            }
        },
    };
    Ok(page.view("Warehouse", html! { (unknown(&page)) (body) }))
}

fn unknown(page: &WarehousePage<'_>) -> Markup {
    let waiting = page.chosen_unknown().map(|(_, count)| count).sum();
    html! {
        @if waiting > 0 {
            p.notice.warn {
                "Waiting for a warehouse that doesn't exist: " a href=(link("/warehouse/waiting", [("warehouse", page.visit.param("warehouse"))])) { (counted(waiting, "product")) }
                ", under " (shortened(&listed(page.chosen_unknown().map(|(name, _)| name)), 200)) ". "
                a href="/warehouse/files" { "Import its bins" } ", or give a warehouse that id in " a href="/warehouse/settings" { "Settings" } "."
            }
        }
    }
}

async fn picture(visit: &Visit, status: &WarehouseStatus) -> Result<Markup, Problem> {
    let name = &status.warehouse.name;
    let bins =
        ListBins { warehouse: Some(name.clone()), paging: visit.paging(BINS_SHOWN), ..visit.request()? };
    let bins = visit.call(bins).await?;
    let zones = visit.call(ListZones(name.clone())).await?;
    let draining = draining(visit, name).await?;
    let mut by_zone = BTreeMap::<_, Vec<_>>::new();
    for it in bins.items.iter().filter(|it| !it.bin.retired) {
        by_zone.entry(&it.bin.zone).or_default().push(it);
    }
    let taken = zones.iter().map(|zone| zone.taken).sum();
    let places = zones.iter().map(|zone| zone.places).sum();
    let here = |path| link(path, [("warehouse", name.as_str())]);

    Ok(html! {
        div.tiles {
            (tile("Occupied", format!("{}%", percent(taken, places)), format!("{} of {} places", number(taken), number(places)), &here("/warehouse")))
            (tile("Open bins", number(status.open_bins), format!("of {}", number(status.bins)), &here("/warehouse")))
            (tile("To put away", number(status.to_put_away), "products", &here("/warehouse/put-away")))
            (tile("Waiting for a bin", number(status.assignments.waiting), "products", &here("/warehouse/waiting")))
            (tile("To empty", number(status.assignments.draining), "withdrawn products", &here("/warehouse/draining")))
        }
        (card(html! { (name) " " (mode(status.warehouse.mode)) }, html! { @if !visit.param("zone").is_empty() { a href=(here("/warehouse")) { "Every zone" } } }, html! {
            ul.legend { @for (look, meaning) in LEGEND { li { span class={ "cell " (look) } {} (meaning) } } }
            @for zone in &zones {
                div.zone { (zone_label(visit, zone)) (cells(visit, zone, by_zone.get(&zone.name).map_or(&[], Vec::as_slice), &draining)) }
            }
        }))
        (pager(visit, bins.next.as_deref()))
    })
}

async fn draining(visit: &Visit, warehouse: &WarehouseId) -> Result<BTreeSet<Sku>, Problem> {
    let mut skus = BTreeSet::new();
    let mut after = None;
    loop {
        let request = ListAssignments {
            warehouse: Some(warehouse.clone()),
            state: vec![State::Draining],
            paging: Paging { after, ..Paging::LARGEST },
            ..ListAssignments::default()
        };
        let page = visit.call(request).await?;
        skus.extend(page.items.into_iter().map(|it| it.sku));
        after = page.next;
        if after.is_none() {
            return Ok(skus);
        }
    }
}

fn zone_label(visit: &Visit, Zone { name, bins, places, taken }: &Zone) -> Markup {
    html! {
        div {
            h3 { @if let Some(name) = name { a href=(visit.here_with("zone", name)) { (name) } } @else { "No zone" } }
            small.quiet { (counted(*bins, "bin")) ", " (percent(*taken, *places)) "% full" }
        }
    }
}

/// A zone whose bins are on other pages says so, since a blank would pass for free bins.
fn cells(visit: &Visit, zone: &Zone, shown: &[&BinWithOccupants], draining: &BTreeSet<Sku>) -> Markup {
    let width = match shown.iter().map(|it| it.bin.code.as_str().chars().count()).max().unwrap_or(0) {
        ..=6 => "short",
        7..=10 => "middling",
        11..=16 => "long",
        _ => "longest",
    };
    let elsewhere = zone.bins.saturating_sub(shown.len() as u64);
    html! {
        div.stack {
            @if !shown.is_empty() { div class={ "cells " (width) } data-grid { @for it in shown { (cell(it, draining)) } } }
            @if elsewhere > 0 {
                p.quiet {
                    (number(elsewhere)) " of its bins " @if elsewhere == 1 { "is" } @else { "are" } " not on this page. "
                    @if let Some(name) = zone.name.as_ref().filter(|name| *name != visit.param("zone")) {
                        a href=(visit.here_with("zone", name)) { "Show only this zone" }
                    }
                }
            }
        }
    }
}

fn cell(BinWithOccupants { bin, skus }: &BinWithOccupants, draining: &BTreeSet<Sku>) -> Markup {
    let (look, meaning) = LEGEND[match bin.occupants {
        _ if bin.blocked.is_some() => 4,
        _ if !skus.is_disjoint(draining) => 3,
        0 => 0,
        some if some < bin.max_skus => 1,
        _ => 2,
    }];
    let told = format!("{}: {meaning}. {}", bin.code, shortened(&listed(skus), 80));
    html! { a.id href=(bin_href(&bin.warehouse, &bin.code)) title=(told) aria-label=(told) { span class={ "cell " (look) } {} (bin.code) } }
}

fn percent(part: u64, whole: u64) -> u64 {
    (part * 100).checked_div(whole).unwrap_or(0)
}
