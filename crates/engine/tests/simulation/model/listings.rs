//! Guarantees 2, 4, 5, 6 and 9: what may change a listing, and to what.

use std::collections::BTreeMap;
use std::fmt;

use bytes::Bytes;
use serde_json::Value;
use trueshelf_sim::Amazon;
use url::form_urlencoded;

use super::owners::{Owners, Term};
use super::{Key, ProcessId, Sight, Sights, Verdict, count, guarantee};
use crate::journal::{ListingRow, Row};

/// A call to Amazon, as its URL describes it.
pub(crate) struct Call {
    pub(super) operation: &'static str,
    /// Only for a get or a search.
    pub(super) seller: Option<String>,
    /// The listings that it reads. A sweep's search names none.
    pub(crate) keys: Vec<Key>,
}

impl Call {
    pub(crate) fn to(uri: &http::Uri) -> Self {
        let Some(path) = uri.path().strip_prefix("/listings/2021-08-01/items/") else {
            return Self { operation: "another operation", seller: None, keys: Vec::new() };
        };
        let query: BTreeMap<_, _> = form_urlencoded::parse(uri.query().unwrap().as_bytes()).collect();
        let (operation, seller, skus): (_, _, Vec<String>) = match path.split_once('/') {
            Some((seller, sku)) => {
                ("get", seller, form_urlencoded::parse(sku.as_bytes()).map(|(sku, _)| sku.into()).collect())
            }
            None => {
                let skus = query.get("identifiers").into_iter().flat_map(|skus| skus.split(','));
                ("search", path, skus.map(str::to_owned).collect())
            }
        };
        let key = |sku| (seller.to_owned(), query["marketplaceIds"].to_string(), sku);
        Self { operation, seller: Some(seller.into()), keys: skus.into_iter().map(key).collect() }
    }

    /// What an answer says of one key, beyond doubt.
    fn finding(&self, sku: &str, status: u16, body: &Value) -> Finding {
        let item = match (self.operation, status) {
            ("get", 404) if body.to_string().contains(&format!("SKU '{sku}' not found")) => {
                return Finding::Gone;
            }
            ("get", 200) => Some(body).filter(|item| item["sku"] == sku),
            ("search", 200) => body["items"].as_array().into_iter().flatten().find(|item| item["sku"] == sku),
            _ => None,
        };
        item.cloned().map_or(Finding::Nothing, Finding::Item)
    }
}

impl fmt::Display for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?}", self.operation, self.keys)
    }
}

#[derive(Debug, PartialEq)]
enum Finding {
    Awaited,
    Nothing,
    Gone,
    Item(Value),
}

/// A process's latest read of a key, and how things stood when Amazon answered it.
struct Read {
    generation: u64,
    term: Option<Term>,
    finding: Finding,
}

/// A listing as Amazon's accepted answers have it.
#[derive(Clone)]
pub(super) struct Known {
    pub(super) state: &'static str,
    /// Null until one is found.
    pub(super) item: Value,
}

struct Listing {
    row: ListingRow,
    known: Known,
    /// As stored.
    document: Value,
}

impl Default for Listing {
    fn default() -> Self {
        let state = "unknown";
        let row = ListingRow {
            state: state.into(),
            generation: 0,
            applied: 0,
            verified_at: None,
            due_at: None,
            error: None,
        };
        Self { row, known: Known { state, item: Value::Null }, document: Value::Null }
    }
}

#[derive(Default)]
pub(super) struct Listings {
    listings: BTreeMap<Key, Listing>,
    reads: BTreeMap<(ProcessId, Key), Read>,
}

impl Listings {
    fn generation(&self, key: &Key) -> u64 {
        self.listings.get(key).map_or(0, |listing| listing.row.generation)
    }

    pub(super) fn start_read(&mut self, process: ProcessId, call: &Call, owners: &Owners) -> Verdict {
        for key in &call.keys {
            let (generation, term) = (self.generation(key), owners.term(process, &key.0));
            let earlier = self
                .reads
                .insert((process, key.clone()), Read { generation, term, finding: Finding::Awaited });
            let is_alone = earlier.is_none_or(|read| read.finding != Finding::Awaited);
            guarantee!(5, is_alone, "p{process} has two reads of {key:?} in flight");
        }
        Ok(())
    }

    pub(super) fn end_read(
        &mut self,
        process: ProcessId,
        call: &Call,
        answer: Option<(u16, Bytes)>,
        owners: &Owners,
        sights: &mut Sights,
    ) {
        let (status, body) = answer.filter(|_| !call.keys.is_empty()).unwrap_or_default();
        let body = serde_json::from_slice(&body).unwrap_or_default();
        for key in &call.keys {
            let generation = self.generation(key);
            let Some(read) = self.reads.get_mut(&(process, key.clone())) else { continue };
            read.finding = call.finding(&key.2, status, &body);
            if read.finding == Finding::Nothing {
                count(sights, Sight::FailedRead);
            } else if read.term != owners.term(process, &key.0) {
                count(sights, Sight::DeposedRead);
            } else if read.generation != generation {
                count(sights, Sight::OvertakenRead);
            }
        }
    }

    /// `raised` is what the commit must add to each generation. Gives each listing that took a read, as it was
    /// before and as it is now.
    pub(super) fn commit(
        &mut self,
        process: ProcessId,
        rows: &[Row],
        mut raised: BTreeMap<Key, u64>,
        owners: &Owners,
        sights: &mut Sights,
    ) -> Verdict<Vec<(Key, Known, Known)>> {
        let mut written: BTreeMap<&Key, (Option<&ListingRow>, Option<&Option<String>>)> = BTreeMap::new();
        for row in rows {
            match row {
                Row::Listing(key, row) => written.entry(key).or_default().0 = Some(row),
                Row::Snapshot(key, document) => written.entry(key).or_default().1 = Some(document),
                _ => {}
            }
        }
        let mut changed = Vec::new();
        for (key, (row, document)) in written {
            let listing = self.listings.entry(key.clone()).or_default();
            let (old, new) = (listing.row.clone(), row.unwrap_or(&listing.row).clone());
            let (rise, term) = (raised.remove(key).unwrap_or(0), owners.term(process, &key.0));
            let (is, should_be) = (new.generation, old.generation + rise);
            guarantee!(
                if is > should_be { 3 } else { 2 },
                is == should_be,
                "{key:?} has generation {is}, not {should_be}"
            );
            let is_clean = new.verified_at.is_some() && new.applied == new.generation;
            guarantee!(2, is_clean || new.due_at.is_some(), "{key:?} is dirty, and not due");

            let took_read = document.is_some()
                || (&new.state, new.applied, new.verified_at) != (&old.state, old.applied, old.verified_at);
            if let Some(document) = document {
                listing.document =
                    document.as_ref().map_or(Value::Null, |text| serde_json::from_str(text).unwrap());
            }
            listing.row = new.clone();
            if took_read {
                let before = listing.known.clone();
                listing.accept(key, self.reads.remove(&(process, key.clone())), term)?;
                changed.push((key.clone(), before, listing.known.clone()));
                count(sights, Sight::SavedRead);
            } else {
                guarantee!(
                    6,
                    new.due_at.is_some() || old.due_at.is_none(),
                    "{key:?} is no longer due, unread"
                );
                let is_marked = new.error != old.error;
                guarantee!(
                    5,
                    !is_marked || term.is_some(),
                    "p{process} marked {key:?}, and is not its owner"
                );
            }
        }
        guarantee!(2, raised.is_empty(), "events were stored without their work: {raised:?}");
        Ok(changed)
    }

    pub(super) fn any_is_dirty(&self) -> bool {
        self.listings.values().any(|Listing { row, .. }| row.generation > row.applied)
    }

    pub(super) fn compare(&self, amazon: &Amazon) -> Verdict {
        for key in amazon.keys() {
            guarantee!(9, self.listings.contains_key(&key), "{key:?} was never discovered");
        }
        for (key, Listing { row, document, .. }) in &self.listings {
            let (truth, is_gone) = (amazon.item(&key.0, &key.1, &key.2), row.state == "not_found");
            let copy = Some(document).filter(|_| !is_gone);
            guarantee!(
                9,
                copy == truth.as_ref(),
                "{key:?} is {row:?} with {copy:?}, and Amazon has {truth:?}"
            );
        }
        Ok(())
    }
}

impl Listing {
    /// Judges a commit that has set this listing's state, by a process whose latest read of it is `read`.
    fn accept(&mut self, key: &Key, read: Option<Read>, term: Option<Term>) -> Verdict {
        let read = read.ok_or_else(|| format!("guarantee 4 is broken: {key:?} was set without a read"))?;
        match read.finding {
            Finding::Item(item) => self.known = Known { state: state_of(&item), item },
            Finding::Gone => self.known.state = "not_found",
            _ => return Err(format!("guarantee 6 is broken: {key:?} was set by a failed or doubtful read")),
        }
        let (then, now) = (read.term, term);
        guarantee!(
            5,
            now.is_some() && now == then,
            "a deposed owner saved {key:?}: read in {then:?}, saved in {now:?}"
        );
        let (then, now) = (read.generation, self.row.generation);
        guarantee!(5, now == then, "an overtaken read of {key:?} was saved: generation {then} is now {now}");
        let is_as_read = self.row.state == self.known.state && self.document == self.known.item;
        guarantee!(4, is_as_read, "{key:?} is not what its read found");
        Ok(())
    }
}

fn state_of(item: &Value) -> &'static str {
    match item["summaries"][0]["status"].as_array() {
        None => "incomplete",
        Some(status) if status.contains(&"BUYABLE".into()) => "buyable",
        Some(_) => "not_buyable",
    }
}
