//! Guarantees 2 and 3, and which read, if any, each written listing is to be judged by.

use std::collections::BTreeMap;

use bytes::Bytes;

use super::calls::{Call, Finding, Operation};
use super::listing::{Known, Listing, Read};
use super::messages::Notice;
use super::owners::{Owners, Term};
use super::{Key, ProcessId, Sight, Sights, Verdict, count, guarantee, items};
use crate::journal::{ListingRow, Row, SnapshotRow};

#[derive(Default)]
pub(super) struct Listings {
    pub(super) all: BTreeMap<Key, Listing>,
    reads: BTreeMap<(ProcessId, Key), Read>,
    stock_reads: BTreeMap<(ProcessId, Key), Read>,
    last_serial: u64,
    /// What the next commit must add to each generation.
    raised: BTreeMap<Key, u64>,
}

/// What one commit wrote of one listing.
#[derive(Default)]
struct Written<'a> {
    row: Option<&'a ListingRow>,
    snapshot: Option<&'a SnapshotRow>,
    is_removed: bool,
}

/// A listing before and after a commit that saved a read of it, or of its stock.
pub(super) type Change = (Key, Known, Known);

impl Listings {
    fn generation(&self, key: &Key) -> u64 {
        self.all.get(key).map_or(0, |listing| listing.row.generation)
    }

    pub(super) fn start_read(
        &mut self,
        process: ProcessId,
        call: &Call,
        now: i64,
        owners: &Owners,
    ) -> Verdict {
        self.last_serial += 1;
        for key in &call.keys {
            let read = Read {
                serial: self.last_serial,
                left_at: now,
                generation: self.generation(key),
                term: owners.term(process, &key.0),
                is_shared: call.is_shared,
                finding: Finding::Awaited,
            };
            let earlier = self.reads_by(call).insert((process, key.clone()), read);
            let is_alone = earlier.is_none_or(|read| read.finding != Finding::Awaited);
            guarantee!(5, is_alone, "p{process} has two reads of {key:?} in flight");
        }
        Ok(())
    }

    /// The process's latest read of the key, unless a commit has used it.
    pub(super) fn read_by(&self, process: ProcessId, key: &Key) -> Option<&Read> {
        self.reads.get(&(process, key.clone()))
    }

    fn reads_by(&mut self, call: &Call) -> &mut BTreeMap<(ProcessId, Key), Read> {
        if call.operation == Operation::Inventory { &mut self.stock_reads } else { &mut self.reads }
    }

    pub(super) fn end_read(
        &mut self,
        process: ProcessId,
        call: &Call,
        answer: Option<(u16, Bytes)>,
        owners: &Owners,
        sights: &mut Sights,
    ) {
        let (status, body) = answer.filter(|_| call.is_read()).unwrap_or_default();
        let body = serde_json::from_slice(&body).unwrap_or_default();
        for key in &call.keys {
            let finding = call.finding(key, status, &body);
            let lost = match (&finding, self.all.get(key)) {
                (Finding::Item(item), Some(listing)) => Some(items::lost_parts(&listing.known.item, item)),
                _ => None,
            };
            let Some(read) = self.reads_by(call).get_mut(&(process, key.clone())) else { continue };
            if finding == Finding::Nothing {
                count(sights, Sight::FailedRead);
            } else if read.term != owners.term(process, &key.0) {
                count(sights, Sight::DeposedRead);
            }
            read.finding = finding;
            let serial = read.serial;
            if let Some(listing) = self.all.get_mut(key) {
                listing.doubts.extend(lost.map(|parts| (serial, parts)));
            }
        }
    }

    /// The commit that is judged next has stored these notifications.
    pub(super) fn notify(&mut self, notices: &[Notice], sights: &mut Sights) {
        let is_named = |key: &Key| notices.iter().any(|it| it.names_marketplace && it.keys.contains(key));
        let may_exist = |key: &&Key| {
            let row = self.all.get(*key).map(|listing| &listing.row);
            is_named(key) || row.is_some_and(|row| row.state != "not_found" || row.due_at.is_some())
        };
        let mut concerned = Vec::new();
        for Notice { keys, .. } in notices {
            let stores: Vec<_> = keys.iter().filter(may_exist).collect();
            if (1..keys.len()).contains(&stores.len()) {
                count(sights, Sight::StoreLeftOut);
            }
            concerned.extend(if stores.is_empty() { keys.iter().collect() } else { stores });
        }
        for key in concerned {
            *self.raised.entry(key.clone()).or_default() += 1;
            let listing = self.all.entry(key.clone()).or_default();
            listing.named |= is_named(key);
            listing.has_news = true;
        }
    }

    /// The commit that is judged next asks for a read, at `delayed_until` or at once.
    pub(super) fn refresh(&mut self, key: &Key, delayed_until: Option<i64>) {
        *self.raised.entry(key.clone()).or_default() += 1;
        let listing = self.all.entry(key.clone()).or_default();
        listing.refresh_at = listing.refresh_at.max(delayed_until);
    }

    /// A refresh that was timed by the wrong clock may now be served at once.
    pub(super) fn put_clock_back(&mut self) {
        self.all.values_mut().for_each(|listing| listing.refresh_at = None);
    }

    pub(super) fn commit(
        &mut self,
        process: ProcessId,
        rows: &[Row],
        now: i64,
        owners: &Owners,
        sights: &mut Sights,
    ) -> Verdict<Vec<Change>> {
        let mut written: BTreeMap<&Key, Written<'_>> = BTreeMap::new();
        for row in rows {
            match row {
                Row::Listing(key, row) => written.entry(key).or_default().row = Some(row),
                Row::Snapshot(key, row) => written.entry(key).or_default().snapshot = Some(row),
                Row::ListingRemoved(key) => written.entry(key).or_default().is_removed = true,
                _ => {}
            }
        }
        let mut changes = Vec::new();
        for (key, written) in written {
            let term = owners.term(process, &key.0);
            if written.is_removed {
                let listing = self.all.remove(key).unwrap_or_default();
                listing.forget(key, take(&mut self.reads, process, key)?, term)?;
                count(sights, Sight::ForgottenKey);
            } else {
                changes.extend(self.write(process, key, &written, now, term, sights)?);
            }
        }
        guarantee!(2, self.raised.is_empty(), "events were stored without their work: {:?}", self.raised);
        Ok(changes)
    }

    fn write(
        &mut self,
        process: ProcessId,
        key: &Key,
        written: &Written<'_>,
        now: i64,
        term: Option<Term>,
        sights: &mut Sights,
    ) -> Verdict<Option<Change>> {
        let listing = self.all.entry(key.clone()).or_default();
        let old = listing.row.clone();
        let new = written.row.unwrap_or(&old);
        listing.row = new.clone();
        let is = new.generation;
        let should_be = old.generation + self.raised.remove(key).unwrap_or(0);
        guarantee!(
            if is > should_be { 3 } else { 2 },
            is == should_be,
            "{key:?} has generation {is}, not {should_be}"
        );
        guarantee!(2, !new.is_dirty() || new.due_at.is_some(), "{key:?} is dirty, and not due");

        let is_same = (&new.state, new.applied) == (&old.state, old.applied);
        // Such a time says nothing of how old the copy is, so the listing must be read again.
        let is_brought_back = old.verified_at > Some(now)
            && new.verified_at == Some(now)
            && new.due_at.is_some_and(|at| at <= now)
            && written.snapshot.is_none();
        // A read that starts in the very millisecond of that leaves the time as it is.
        let has_answer = |read: &Read| matches!(read.finding, Finding::Item(_) | Finding::Gone);
        let is_read_at_once = old.due_at.is_some()
            && old.due_at <= old.verified_at
            && (new.due_at.is_none() || new.due_at > old.due_at)
            && (new.generation, new.overtaken, &new.error) == (old.generation, 0, &None)
            && self.reads.get(&(process, key.clone())).is_some_and(has_answer);
        let took_read =
            !is_same || is_read_at_once || (new.verified_at != old.verified_at && !is_brought_back);
        if !took_read {
            guarantee!(6, new.due_at.is_some() || old.due_at.is_none(), "{key:?} is no longer due, unread");
            let is_marked = new.error != old.error;
            guarantee!(5, !is_marked || term.is_some(), "p{process} marked {key:?}, and is not its owner");
            if new.overtaken > old.overtaken {
                listing.drop_overtaken(key, take(&mut self.reads, process, key)?, term)?;
                count(sights, Sight::OvertakenRead);
            } else if new.overtaken < old.overtaken {
                listing.start_again(key)?;
            }
            if is_brought_back {
                count(sights, Sight::TimeBroughtBack);
            }
            if written.snapshot.is_none() {
                return Ok(None);
            }
        }

        let before = listing.known.clone();
        if let Some(snapshot) = written.snapshot {
            listing.document = snapshot.document();
            listing.known.facts = snapshot.facts();
        }
        if took_read {
            listing.save(key, &old, take(&mut self.reads, process, key)?, term, sights)?;
        } else {
            listing.save_stock(key, take(&mut self.stock_reads, process, key)?, term)?;
            count(sights, Sight::SavedStock);
        }
        listing.check_stored(key)?;
        Ok(Some((key.clone(), before, listing.known.clone())))
    }
}

/// A read justifies one write.
fn take(reads: &mut BTreeMap<(ProcessId, Key), Read>, process: ProcessId, key: &Key) -> Verdict<Read> {
    let read = reads.remove(&(process, key.clone()));
    read.ok_or_else(|| format!("guarantee 4 is broken: {key:?} was set without a read"))
}
