//! Guarantee 10: each commit tells exactly what it changed, and a reader misses none of it.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;
use tokio::time::Instant;
use trueshelf_store::ChangePage;

use super::clock::Clock;
use super::listing::Known;
use super::listings::Change;
use super::{Key, Sight, Sights, Verdict, count, guarantee, items};
use crate::journal::{AssignmentRow, Row, without_read_time};

#[derive(Default)]
pub(super) struct Feed {
    /// The type and data of every entry that there has been.
    entries: Vec<(String, String)>,
    /// When each was written, in true time.
    times: Vec<Instant>,
    pub(super) kept_for: Duration,
    /// The last that retention has removed.
    expired: usize,
}

#[derive(Deserialize)]
struct ListingEntry {
    seller_id: String,
    marketplace_id: String,
    sku: String,
    after: Value,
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
        read: Vec<Change>,
        moved: Vec<AssignmentRow>,
        clock: &Clock,
        sights: &mut Sights,
    ) -> Verdict {
        let mut listings: BTreeMap<Key, Vec<(&str, Value)>> = BTreeMap::new();
        let (mut assignments, mut untold_held) = (BTreeMap::new(), 0);
        for row in rows {
            match row {
                Row::ChangeExpired { sequence } => {
                    let age = self.times[sequence - 1].elapsed();
                    let is_old = age + clock.retention_error() >= self.kept_for;
                    guarantee!(10, is_old, "entry {sequence} was removed after {age:?}");
                    self.expired = self.expired.max(*sequence);
                }
                Row::Held { .. } => untold_held += 1,
                Row::Change { sequence, kind, data } => {
                    self.entries.push((kind.clone(), data.clone()));
                    self.times.push(Instant::now());
                    guarantee!(10, *sequence == self.len(), "entry {} is numbered {sequence}", self.len());
                    if let Some(kind) = kind.strip_prefix("listing.") {
                        let ListingEntry { seller_id, marketplace_id, sku, after } = parse(data)?;
                        let after = without_read_time(after);
                        listings.entry((seller_id, marketplace_id, sku)).or_default().push((kind, after));
                    } else if kind == "assignment.changed" {
                        let AssignmentEntry { after } = parse(data)?;
                        assignments.insert((after.warehouse.clone(), after.sku.clone()), after);
                    } else if kind == "event.held" {
                        untold_held -= 1;
                    } else if kind == "alert.raised" && data.contains("_wave") {
                        count(sights, Sight::Wave);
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
            let told = listings.remove(&key).unwrap_or_default();
            let mut expected = differences(&before, &after);
            let mut kinds: Vec<_> = told.iter().map(|(kind, _)| *kind).collect();
            kinds.sort_unstable();
            expected.sort_unstable();
            guarantee!(10, kinds == expected, "{key:?} is told as {kinds:?}, and not {expected:?}");
            if told.is_empty() && before.item != after.item {
                count(sights, Sight::SameFactsRespelled);
            }
            let facts = after.facts.as_object().unwrap();
            let is_true =
                |it: &Value| it["state"] == after.state && facts.iter().all(|(name, fact)| it[name] == *fact);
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

/// The types of entry that a read calls for.
fn differences(before: &Known, after: &Known) -> Vec<&'static str> {
    if before.state == "unknown" {
        return vec!["discovered"];
    }
    let status = |it: &Known| (it.state, items::has_status(&it.item, "DISCOVERABLE"));
    let old_issues = items::issues(&before.item);
    let new_issues = items::issues(&after.item);
    let kinds = [
        ("state_changed", usize::from(status(before) != status(after))),
        ("issue_opened", new_issues.keys().filter(|it| !old_issues.contains_key(*it)).count()),
        ("issue_resolved", old_issues.keys().filter(|it| !new_issues.contains_key(*it)).count()),
        ("price_changed", (!items::have_same_price(&before.item, &after.item)).into()),
        ("quantity_changed", (items::quantity(&before.item) != items::quantity(&after.item)).into()),
    ];
    let mut kinds: Vec<_> = kinds.into_iter().flat_map(|(kind, times)| vec![kind; times]).collect();
    let is_reworded = old_issues.iter().any(|(id, old)| new_issues.get(id).is_some_and(|new| new != old));
    // Stock at Amazon and the calendar change facts too, and any entry carries them all.
    let has_untold_facts = kinds.is_empty() && before.facts != after.facts;
    if items::differ_in_content(&before.item, &after.item) || is_reworded || has_untold_facts {
        kinds.push("content_changed");
    }
    kinds
}
