//! The bin register in plain words.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use trueshelf_core::warehouse::{
    Assignment, BinWithOccupants, ChangedAssignments, Edit, Finding, ImportReport, LookupResult, Product,
    SkuMatch, State, StateCounts, WaitReason, WarehouseId, WarehouseStatus,
};
use trueshelf_core::words::listed;

use super::{ago, counted, fields, or_blank, plain, shortened, table};

const CHANGED_SHOWN: usize = 20;

pub(crate) fn warehouses(warehouses: &[WarehouseStatus], unknown: &BTreeMap<WarehouseId, u64>) -> String {
    let row = |WarehouseStatus { warehouse, bins, open_bins, assignments, .. }: &WarehouseStatus| {
        let countries =
            if warehouse.countries.is_empty() { "all".to_owned() } else { listed(&warehouse.countries) };
        let assumed = warehouse.default_class.as_ref().map(|class| format!(" (default {class})"));
        [
            warehouse.name.to_string(),
            warehouse.mode.to_string(),
            warehouse.event_id.to_string(),
            countries,
            listed(&warehouse.classes) + &or_blank(assumed),
            bins.to_string(),
            open_bins.to_string(),
            assignments.assigned.to_string(),
            assignments.waiting.to_string(),
            assignments.draining.to_string(),
        ]
    };
    let header = [
        "WAREHOUSE",
        "MODE",
        "EVENT ID",
        "COUNTRIES",
        "CLASSES",
        "BINS",
        "OPEN",
        "ASSIGNED",
        "WAITING",
        "DRAINING",
    ];
    let unknown = unknown.iter().map(|(id, count)| {
        "\n".to_owned()
            + &plain(&format!("Waiting under {id}, which is no warehouse: {}.", counted(*count, "SKU")))
    });
    table(header, warehouses.iter().map(row), "No warehouses: `trueshelf bins import FILE` makes them.")
        + &unknown.collect::<String>()
}

pub(crate) fn bins(bins: &[BinWithOccupants]) -> String {
    let row = |BinWithOccupants { bin, skus }: &BinWithOccupants| {
        let reason = or_blank(bin.block_reason.as_ref().map(|reason| format!(" ({reason})")));
        let blocked = bin.blocked.map(|blocked| format!("blocked {blocked}{reason}"));
        let others = [(bin.retired, "retired"), (!bin.auto, "by hand only")]
            .map(|(so, word)| so.then(|| word.to_owned()));
        [
            bin.warehouse.to_string(),
            bin.code.to_string(),
            or_blank(bin.zone.as_ref()),
            bin.class.to_string(),
            format!("{}/{}", bin.occupants, bin.max_skus),
            shortened(&listed(skus), 60),
            listed(blocked.into_iter().chain(others.into_iter().flatten())),
        ]
    };
    table(["WAREHOUSE", "BIN", "ZONE", "CLASS", "USED", "SKUS", "NOTE"], bins.iter().map(row), "No bins.")
}

fn also(Assignment { extra_bins, .. }: &Assignment) -> String {
    if extra_bins.is_empty() { String::new() } else { format!(" (also {})", listed(extra_bins)) }
}

pub(crate) fn assignments(assignments: &[Assignment], now: Timestamp) -> String {
    let row = |it: &Assignment| {
        let warehouse = it.warehouse.to_string();
        let bin = or_blank(it.bin.as_ref()) + &also(it);
        [warehouse, bin, it.sku.to_string(), it.state.to_string(), ago(it.since, now), or_blank(it.reason)]
    };
    let header = ["WAREHOUSE", "BIN", "SKU", "STATE", "SINCE", "REASON"];
    table(header, assignments.iter().map(row), "No assignments.") + &advice(assignments)
}

fn advice(assignments: &[Assignment]) -> String {
    let reasons: BTreeSet<_> = assignments.iter().filter_map(|assignment| assignment.reason).collect();
    let mut lines: Vec<_> = reasons.iter().map(|reason| format!("{reason}: {}.", remedy(*reason))).collect();
    if assignments.iter().any(|assignment| assignment.state == State::Draining) {
        lines.push("draining: once its bins are empty, say so with `assignments release`.".to_owned());
    }
    if lines.is_empty() { String::new() } else { format!("\n\n{}", lines.join("\n")) }
}

fn remedy(reason: WaitReason) -> &'static str {
    match reason {
        WaitReason::UnknownWarehouse => {
            "import that warehouse's bins, or give one this id with `warehouses set --event-id`"
        }
        WaitReason::CountryNotServed => "add the country with `warehouses set --countries`",
        WaitReason::ManualMode => "choose a bin with `assignments move`, or turn on `warehouses set --auto`",
        WaitReason::UnknownClass => {
            "give it one with `classes set`, or name a `warehouses set --default-class`"
        }
        WaitReason::NoBinOfClass => "import bins of its class, or correct it with `classes set`",
        WaitReason::NoFreeBin => "release what is draining, or import more bins",
    }
}

pub(crate) fn to_put_away(assignments: &[Assignment], now: Timestamp) -> String {
    let row = |it: &Assignment| {
        [it.warehouse.to_string(), or_blank(it.bin.as_ref()), it.sku.to_string(), ago(it.since, now)]
    };
    table(["WAREHOUSE", "BIN", "SKU", "SINCE"], assignments.iter().map(row), "Nothing is to be put away.")
}

/// Each state that has any, with its count.
pub(crate) fn by_state(tally: StateCounts) -> impl Iterator<Item = (State, u64)> {
    tally.each().into_iter().filter(|(_, count)| *count > 0)
}

/// None if nothing changed.
pub(crate) fn changed(ChangedAssignments { counts, assignments }: &ChangedAssignments) -> Option<String> {
    let row = |it: &Assignment| [it.warehouse.to_string(), it.sku.to_string(), it.standing()];
    let shown = table(["WAREHOUSE", "SKU", "NOW"], assignments.iter().take(CHANGED_SHOWN).map(row), "");
    let all = listed(by_state(*counts).map(|(state, count)| format!("{count} {state}")));
    match counts.total().checked_sub(CHANGED_SHOWN as u64) {
        Some(more @ 1..) => Some(format!("{shown}\nand {more} more; in all {all}")),
        _ => (!assignments.is_empty()).then_some(shown),
    }
}

pub(crate) fn imported(report: &ImportReport) -> String {
    let ImportReport { rows, created, updated, unchanged, held, .. } = report;
    let mut summary =
        format!("{}: {created} new, {updated} changed, {unchanged} unchanged", counted(*rows, "row"));
    summary += &match held {
        0 => ".".to_owned(),
        _ if report.dry_run => format!(", {held} to be held as older than what is stored."),
        _ => format!(", {held} held as older than what is stored (see `trueshelf held list`)."),
    };
    let notes = report.notes.iter().map(|note| format!("\n{}", plain(note)));
    let mut parts = vec![summary + &notes.collect::<String>()];
    parts.extend((report.dry_run && !report.edits.is_empty()).then(|| edits(&report.edits)));
    parts.extend(changed(&report.changed));
    parts.extend(report.dry_run.then(|| {
        format!(
            "That was a dry run: nothing was stored. To make just these edits, add --previewed {}.",
            report.digest
        )
    }));
    parts.join("\n\n")
}

fn edits(edits: &[Edit]) -> String {
    let row = |Edit { row, what, from, to }: &Edit| {
        [or_blank(*row), what.clone(), or_blank(from.as_ref()), or_blank(to.as_ref())]
    };
    let shown = table(["ROW", "WHAT", "FROM", "TO"], edits.iter().take(CHANGED_SHOWN).map(row), "");
    if edits.len() > CHANGED_SHOWN { shown + "\nand more" } else { shown }
}

pub(crate) fn products(products: &[Product], now: Timestamp) -> String {
    let row = |Product { key, snapshot, as_of, .. }: &Product| {
        let [active, published] =
            [snapshot.active, snapshot.published].map(|so| if so { "yes" } else { "no" }.to_owned());
        let warehouses = shortened(&listed(&snapshot.warehouses), 60);
        let barcode = shortened(&snapshot.barcode, 30);
        [
            key.sku.to_string(),
            key.country.to_string(),
            active,
            published,
            warehouses,
            barcode,
            ago(*as_of, now),
        ]
    };
    let header = ["SKU", "COUNTRY", "ACTIVE", "PUBLISHED", "WAREHOUSES", "BARCODE", "AS OF"];
    table(header, products.iter().map(row), "No products.")
}

pub(crate) fn findings(findings: &[Finding]) -> String {
    let row = |Finding { warehouse, kind, sku, bin, detail }: &Finding| {
        [
            warehouse.to_string(),
            kind.to_string(),
            or_blank(sku.as_ref()),
            or_blank(bin.as_ref()),
            detail.clone(),
        ]
    };
    table(["WAREHOUSE", "KIND", "SKU", "BIN", "DETAIL"], findings.iter().map(row), "Nothing is odd.")
}

pub(crate) fn found(found: &LookupResult, now: Timestamp) -> String {
    let mut parts: Vec<_> = (!found.bins.is_empty()).then(|| bins(&found.bins)).into_iter().collect();
    parts.extend(found.skus.iter().map(|it| matched(it, now)));
    if parts.is_empty() {
        return plain(&format!(
            "Nothing was found{}.",
            or_blank(found.hint.as_ref().map(|hint| format!("; {hint}")))
        ));
    }
    parts.join("\n\n")
}

fn matched(
    SkuMatch { sku, matched, class, products, assignments, bins }: &SkuMatch,
    now: Timestamp,
) -> String {
    let mut rows = vec![("SKU", format!("{sku}, found by {}", matched.to_string().replace('_', " ")))];
    rows.extend(class.as_ref().map(|class| ("Class", class.to_string())));
    rows.extend(assignments.iter().map(|it| {
        let pending = if it.to_put_away { ", not yet put away" } else { "" };
        ("Warehouse", format!("{}: {}, since {}{pending}", it.warehouse, it.standing(), ago(it.since, now)))
    }));
    rows.extend(bins.iter().filter(|bin| bin.blocked.is_some()).map(|bin| {
        let reason = or_blank(bin.block_reason.as_ref().map(|reason| format!(" ({reason})")));
        ("Blocked", format!("{}: {}, {}{reason}", bin.warehouse, bin.code, or_blank(bin.blocked)))
    }));
    rows.extend(products.iter().map(|it| ("Catalogue", format!("{}: {}", it.key.country, it.snapshot))));
    fields(rows)
}
