//! Guarantee 10: each commit tells exactly what it changed, and a reader misses none of it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value;
use trueshelf_store::ChangePage;

use super::listings::Known;
use super::{Key, Verdict, guarantee};
use crate::journal::{AssignmentRow, Row};

#[derive(Default)]
pub(super) struct Feed {
    /// The type and data of every entry that there has been.
    entries: Vec<(String, String)>,
    /// The last that retention has removed.
    expired: usize,
}

#[derive(Deserialize)]
struct ListingEntry {
    seller_id: String,
    marketplace_id: String,
    sku: String,
    after: ListingAfter,
}

#[derive(Deserialize)]
struct ListingAfter {
    state: String,
    quantity: Value,
}

#[derive(Deserialize)]
struct AssignmentEntry {
    after: AssignmentRow,
}

impl Feed {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn commit(
        &mut self,
        rows: &[Row],
        read: Vec<(Key, Known, Known)>,
        moved: Vec<AssignmentRow>,
    ) -> Verdict {
        let mut listings: BTreeMap<Key, Vec<(&str, ListingAfter)>> = BTreeMap::new();
        let (mut assignments, mut untold_held) = (BTreeMap::new(), 0);
        for row in rows {
            match row {
                Row::ChangeExpired { sequence } => self.expired = self.expired.max(*sequence),
                Row::Held { .. } => untold_held += 1,
                Row::Change { sequence, kind, data } => {
                    self.entries.push((kind.clone(), data.clone()));
                    guarantee!(10, *sequence == self.len(), "entry {} is numbered {sequence}", self.len());
                    if let Some(kind) = kind.strip_prefix("listing.") {
                        let ListingEntry { seller_id, marketplace_id, sku, after } = parse(data)?;
                        listings.entry((seller_id, marketplace_id, sku)).or_default().push((kind, after));
                    } else if kind == "assignment.changed" {
                        let AssignmentEntry { after } = parse(data)?;
                        assignments.insert((after.warehouse.clone(), after.sku.clone()), after);
                    } else if kind == "event.held" {
                        untold_held -= 1;
                    }
                }
                _ => {}
            }
        }
        guarantee!(10, untold_held == 0, "the feed is out by {untold_held} held messages");
        for row in moved {
            let told = assignments.get(&(row.warehouse.clone(), row.sku.clone()));
            guarantee!(10, told == Some(&row), "{row:?} is told as {told:?}");
        }
        for (key, before, after) in read {
            let (told, mut expected) =
                (listings.remove(&key).unwrap_or_default(), differences(&before, &after));
            let mut kinds: Vec<_> = told.iter().map(|(kind, _)| *kind).collect();
            kinds.sort_unstable();
            expected.sort_unstable();
            guarantee!(10, kinds == expected, "{key:?} is told as {kinds:?}, and not {expected:?}");
            let is_true = |it: &ListingAfter| it.state == after.state && it.quantity == *quantity(&after);
            guarantee!(10, told.iter().all(|(_, it)| is_true(it)), "{key:?} is not as its entry says");
        }
        guarantee!(10, listings.is_empty(), "{:?} didn't change in this commit", listings.keys());
        Ok(())
    }

    pub(super) fn page(&self, position: usize, page: &ChangePage) -> Verdict {
        let (given, ahead) =
            (page.items.iter().map(|it| (&*it.kind, it.data.get())), &self.entries[position..]);
        let wanted = ahead.iter().take(if page.more { page.items.len() } else { ahead.len() });
        let is_whole = given.eq(wanted.map(|(kind, data)| (kind.as_str(), data.as_str())));
        guarantee!(10, is_whole, "a reader wasn't given the entries after {position}");
        Ok(())
    }

    pub(super) fn gone(&self, position: usize) -> Verdict {
        guarantee!(
            10,
            self.expired > position,
            "a reader at {position} was turned away, and had missed nothing"
        );
        Ok(())
    }
}

fn parse<'a, T: Deserialize<'a>>(data: &'a str) -> Verdict<T> {
    serde_json::from_str(data).map_err(|error| format!("guarantee 10 is broken: {error} in {data}"))
}

fn quantity(listing: &Known) -> &Value {
    &listing.item["fulfillmentAvailability"][0]["quantity"]
}

/// The types of entry that a read calls for.
fn differences(before: &Known, after: &Known) -> Vec<&'static str> {
    if before.state == "unknown" {
        return vec!["discovered"];
    }
    let differs = |pointer| before.item.pointer(pointer) != after.item.pointer(pointer);
    let codes = |listing: &Known| -> BTreeSet<String> {
        listing.item["issues"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|issue| issue["code"].to_string())
            .collect()
    };
    let kinds = [
        ("state_changed", usize::from(before.state != after.state || differs("/summaries/0/status"))),
        ("issue_opened", codes(after).difference(&codes(before)).count()),
        ("issue_resolved", codes(before).difference(&codes(after)).count()),
        ("price_changed", differs("/offers").into()),
        ("quantity_changed", (quantity(before) != quantity(after)).into()),
        ("content_changed", (differs("/attributes") || differs("/summaries/0/asin")).into()),
    ];
    kinds.into_iter().flat_map(|(kind, times)| vec![kind; times]).collect()
}
