//! A SKU's or a bin's history, a line for each entry.

use trueshelf_core::warehouse::HistoryEntry;

use super::{date_and_time, or_blank, shortened, table};

pub(crate) fn of_sku(entries: &[HistoryEntry]) -> String {
    list(
        entries,
        |entry| entry.warehouse.as_ref().map(ToString::to_string),
        "Nothing has happened to this SKU.",
    )
}

pub(crate) fn of_bin(entries: &[HistoryEntry]) -> String {
    list(entries, |entry| entry.sku.as_ref().map(ToString::to_string), "Nothing has happened to this bin.")
}

/// `about` gives what goes before an entry's words, if anything.
fn list(entries: &[HistoryEntry], about: fn(&HistoryEntry) -> Option<String>, if_empty: &str) -> String {
    let row = |entry: &HistoryEntry| {
        let id = or_blank(entry.message_id.as_ref().map(|id| format!(" {}", shortened(id, 36))));
        let cause = entry.cause.replace('_', " ") + &id;
        let what = or_blank(about(entry).map(|about| about + ": ")) + &entry.what();
        [date_and_time(entry.at), entry.actor.clone(), cause, what]
    };
    table(["WHEN (UTC)", "WHO", "HOW", "WHAT"], entries.iter().map(row), if_empty)
}
