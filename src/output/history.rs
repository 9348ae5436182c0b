//! A SKU's history, a line for each entry.

use serde::Deserialize;
use serde_json::Value;
use trueshelf_core::warehouse::{Assignment, HistoryEntry, Snapshot};
use trueshelf_core::words::listed;

use super::{or_blank, register, shortened, table};

pub(crate) fn list(entries: &[HistoryEntry]) -> String {
    let row = |entry: &HistoryEntry| {
        let id = or_blank(entry.message_id.as_ref().map(|id| format!(" {}", shortened(id, 36))));
        let cause = entry.cause.replace('_', " ") + &id;
        [entry.at.strftime("%Y-%m-%d %H:%M:%S").to_string(), entry.actor.clone(), cause, what(entry)]
    };
    table(["WHEN (UTC)", "WHO", "HOW", "WHAT"], entries.iter().map(row), "Nothing has happened to this SKU.")
}

fn what(HistoryEntry { subject, before, after, .. }: &HistoryEntry) -> String {
    match (subject.as_str(), Snapshot::deserialize(after)) {
        ("assignment", _) => format!("{}: {}", or_blank(after["warehouse"].as_str()), step(before, after)),
        ("product", Ok(said)) => {
            format!("catalogue {}: {}", or_blank(after["country"].as_str()), snapshot(&said))
        }
        _ => format!(
            "{subject}: {} -> {}",
            before.as_str().unwrap_or("unknown"),
            after.as_str().unwrap_or("unknown")
        ),
    }
}

/// From one assignment, if any, to the next.
fn step(before: &Value, after: &Value) -> String {
    let sides = [before, after].into_iter().filter_map(|side| Assignment::deserialize(side).ok());
    sides.map(|side| register::standing(&side)).collect::<Vec<_>>().join(" -> ")
}

pub(super) fn snapshot(Snapshot { active, published, warehouses, barcode }: &Snapshot) -> String {
    let status =
        format!("{}active, {}published", if *active { "" } else { "in" }, if *published { "" } else { "un" });
    let warehouses =
        if warehouses.is_empty() { "no warehouse".to_owned() } else { shortened(&listed(warehouses), 60) };
    let barcode = (!barcode.is_empty()).then(|| format!(", barcode {}", shortened(barcode, 30)));
    format!("{status}, in {warehouses}{}", or_blank(barcode))
}
