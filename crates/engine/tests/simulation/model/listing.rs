//! Guarantees 4, 5 and 6 for one listing: when a read may be saved or dropped, and what must then follow.

use std::collections::BTreeSet;

use serde_json::Value;

use super::calls::{Finding, Units};
use super::owners::Term;
use super::{Key, Sight, Sights, Verdict, count, guarantee, items};
use crate::journal::ListingRow;
use crate::stage::{FIRST_FOLLOW_UP, LAST_FOLLOW_UP};

/// How many reads in a row are dropped before an overtaken one is saved.
const MOST_DROPPED: u32 = 3;

/// A process's latest read of a key, and how things stood when its call left.
pub(super) struct Read {
    /// Counts all reads in the order of their calls.
    pub(super) serial: u64,
    /// By the database's clock.
    pub(super) left_at: i64,
    /// Its ticket was taken a little earlier, and so has this generation or a lower one.
    pub(super) generation: u64,
    pub(super) term: Option<Term>,
    pub(super) is_shared: bool,
    pub(super) finding: Finding,
}

impl Read {
    fn check_owner(&self, key: &Key, now: Option<Term>) -> Verdict {
        let then = self.term;
        guarantee!(
            5,
            now.is_some() && now == then,
            "a deposed owner saved {key:?}: read in {then:?}, saved in {now:?}"
        );
        Ok(())
    }
}

/// A listing as Amazon's accepted answers have it.
#[derive(Clone)]
pub(super) struct Known {
    pub(super) state: &'static str,
    /// Null until one is found.
    pub(super) item: Value,
    pub(super) stock: Option<Units>,
    /// As stored, less the time at which the stock was read.
    pub(super) facts: Value,
}

impl Default for Known {
    fn default() -> Self {
        Self { state: "unknown", item: Value::Null, stock: None, facts: Value::Null }
    }
}

impl Known {
    pub(super) fn exists(&self) -> bool {
        !matches!(self.state, "unknown" | "not_found")
    }

    pub(super) fn wants_stock(&self) -> bool {
        self.exists() && self.state != "buyable" && items::is_fba(&self.item)
    }
}

#[derive(Default)]
pub(super) struct Listing {
    pub(super) row: ListingRow,
    pub(super) known: Known,
    /// As stored.
    pub(super) document: Value,
    /// A notification has named it with its marketplace.
    pub(super) named: bool,
    /// A notification has come since a read last left it clean.
    pub(super) has_news: bool,
    /// The time of its last delayed refresh, by the database's clock.
    pub(super) refresh_at: Option<i64>,
    /// What each answer since the last saved one lacked, by the serial of its read.
    pub(super) doubts: Vec<(u64, BTreeSet<&'static str>)>,
    /// Reads overtaken in a row, and the generation when the last read was saved or dropped.
    overtaken: u32,
    judged_at: u64,
    last_saved: u64,
}

impl Listing {
    /// Amazon has neither shown it nor named it.
    pub(super) fn is_presumed(&self) -> bool {
        self.known.item.is_null() && !self.named
    }

    /// Judges a commit that has set this listing's state from `read`. Its row was `old`.
    pub(super) fn save(
        &mut self,
        key: &Key,
        old: &ListingRow,
        read: Read,
        term: Option<Term>,
        sights: &mut Sights,
    ) -> Verdict {
        read.check_owner(key, term)?;
        let is_newest = read.serial > self.last_saved && self.row.applied >= old.applied;
        guarantee!(5, is_newest, "an older read of {key:?} replaced a newer");
        self.last_saved = read.serial;
        let is_overtaken = self.check_generations(key, &read)?;

        if read.is_shared {
            count(sights, Sight::SavedSharedRead);
        }

        let state_before = self.known.state;
        match read.finding {
            Finding::Item(item) => {
                self.check_doubts(key, read.serial, &item, sights)?;
                self.known.state = items::state(&item);
                self.known.item = item;
            }
            Finding::Gone => {
                guarantee!(7, !self.is_presumed(), "{key:?} is listed, and was never shown or named");
                self.known.state = "not_found";
            }
            _ => return Err(format!("guarantee 6 is broken: {key:?} was set by a failed or doubtful read")),
        }
        self.doubts.clear();
        self.known.stock = self.known.stock.filter(|_| self.known.wants_stock());
        let awaits_stock = self.row.stock_due_at.is_some();
        guarantee!(
            9,
            awaits_stock == self.known.wants_stock(),
            "the stock of {key:?} is due: {awaits_stock}"
        );

        count(sights, if is_overtaken { Sight::SavedOvertakenRead } else { Sight::SavedRead });
        if is_overtaken { Ok(()) } else { self.check_follow_ups(key, state_before, sights) }
    }

    /// Says whether the read was overtaken.
    fn check_generations(&mut self, key: &Key, read: &Read) -> Verdict<bool> {
        let ListingRow { generation, applied, .. } = self.row;
        let asked = read.generation;
        guarantee!(
            5,
            applied <= asked,
            "an overtaken read of {key:?} at {asked} passed for one at {applied}"
        );
        let is_overtaken = applied < generation;
        let dropped = self.overtaken;
        guarantee!(
            5,
            !is_overtaken || dropped >= MOST_DROPPED,
            "an overtaken read of {key:?} was saved, after only {dropped} in a row"
        );
        self.overtaken = if is_overtaken { dropped + 1 } else { 0 };
        self.judged_at = generation;
        Ok(is_overtaken)
    }

    fn check_doubts(&self, key: &Key, serial: u64, item: &Value, sights: &mut Sights) -> Verdict {
        if !self.known.exists() {
            return Ok(());
        }
        for part in items::lost_parts(&self.known.item, item) {
            let is_second =
                self.doubts.iter().any(|(other, parts)| *other != serial && parts.contains(&part));
            guarantee!(6, is_second, "{key:?} lost its {part} on the word of one answer");
            count(sights, Sight::ConfirmedLack);
        }
        Ok(())
    }

    fn check_follow_ups(&mut self, key: &Key, state_before: &str, sights: &mut Sights) -> Verdict {
        let row = &self.row;
        let next_read_in = row.due_at.zip(row.verified_at).map(|(due, read)| u128::from(due.abs_diff(read)));
        let is_checked_within = |delay| next_read_in.is_some_and(|it| it <= delay);
        let is_loss = match (state_before, self.known.state) {
            ("unknown" | "not_found", _) => false,
            ("buyable", now) => now != "buyable",
            (_, now) => now == "not_found",
        };
        if is_loss && !self.has_news {
            let is_checked = row.unconfirmed && is_checked_within(FIRST_FOLLOW_UP.as_millis());
            guarantee!(9, is_checked, "{key:?} was lost unannounced, and is left as {row:?}");
            count(sights, Sight::UnannouncedLoss);
        }
        if row.in_wave {
            // A deletion that was announced is not in doubt, though it is read again with the rest.
            let is_marked = row.unconfirmed || row.state == "not_found";
            let is_checked = is_marked && is_checked_within(LAST_FOLLOW_UP.as_millis());
            guarantee!(9, is_checked, "{key:?} is in a wave, and is left as {row:?}");
            count(sights, Sight::ReadInWave);
        }
        self.has_news &= row.unconfirmed;
        Ok(())
    }

    /// Judges a commit that has dropped `read` as overtaken.
    pub(super) fn drop_overtaken(&mut self, key: &Key, read: Read, term: Option<Term>) -> Verdict {
        read.check_owner(key, term)?;
        guarantee!(5, self.row.generation > self.judged_at, "nothing overtook the dropped read of {key:?}");
        let dropped = self.overtaken;
        let found_no_listing = read.finding == Finding::Gone && self.is_presumed();
        guarantee!(
            5,
            dropped < MOST_DROPPED || found_no_listing,
            "{key:?} keeps an old copy after {dropped} overtaken reads"
        );
        self.overtaken += 1;
        self.judged_at = self.row.generation;
        Ok(())
    }

    /// A read that nothing overtook found no listing, and the key stays only for a delayed refresh.
    pub(super) fn start_again(&mut self, key: &Key) -> Verdict {
        guarantee!(5, self.is_presumed(), "the overtaken reads of {key:?} are no longer counted");
        self.overtaken = 0;
        Ok(())
    }

    /// Judges a commit that has removed its row after `read`.
    pub(super) fn forget(&self, key: &Key, read: Read, term: Option<Term>) -> Verdict {
        guarantee!(1, self.is_presumed(), "{key:?} was removed, and Amazon has shown or named it");
        guarantee!(6, read.finding == Finding::Gone, "{key:?} was forgotten after {:?}", read.finding);
        read.check_owner(key, term)?;
        guarantee!(5, read.generation == self.row.generation, "an overtaken read had {key:?} forgotten");
        guarantee!(2, self.refresh_at <= Some(read.left_at), "{key:?} was forgotten before its refresh");
        Ok(())
    }

    /// Judges a commit that has rewritten its snapshot from a `read` of its stock.
    pub(super) fn save_stock(&mut self, key: &Key, read: Read, term: Option<Term>) -> Verdict {
        read.check_owner(key, term)?;
        let Finding::Stock(units) = read.finding else {
            return Err(format!("guarantee 6 is broken: the stock of {key:?} was set by a failed read"));
        };
        guarantee!(4, self.known.wants_stock(), "{key:?} was given stock that explains nothing");
        self.known.stock = units;
        Ok(())
    }

    /// Whether what is stored is what the accepted answers said.
    pub(super) fn check_stored(&self, key: &Key) -> Verdict {
        let Known { state, item, stock, facts } = &self.known;
        guarantee!(
            4,
            self.row.state == *state && self.document == *item,
            "{key:?} is not what its read found"
        );
        let units = ["fulfillable", "inbound", "reserved", "unfulfillable"]
            .map(|count| facts["fba_stock"][count].as_u64());
        let is_as_read = items::amount(&facts["price"]) == items::price(item)
            && facts["quantity"].as_i64() == items::quantity(item)
            && units == stock.map_or([None; 4], |stock| stock.map(Some))
            && facts["reason_code"].is_null() == (*state == "buyable");
        guarantee!(4, is_as_read, "{key:?} has {facts}, from {item} and {stock:?}");
        Ok(())
    }
}
