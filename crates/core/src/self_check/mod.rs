//! What one account's reads have shown of the two shortcuts that no recorded answer of Amazon's confirms.
//!
//! A **sample** is one listing of a shortcut's answer, which is then read again by a plain get for its store alone.
//! No answer of a shortcut is saved until samples of every [`Kind`] of listing in it have agreed. From then on a
//! small share of calls goes on sampling.

mod compare;
mod kind;
mod status;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use compare::differing_parts;
pub use kind::{Background, Kind, Position, kinds};
pub use status::{ShortcutState, ShortcutStatus};

/// Each call of a routine sample is earned by this many others, which keeps them under 2%.
const CALLS_PER_SAMPLE: i64 = 60;
/// A shortcut that was switched off is then tested from the start, since Amazon may have mended it.
pub const RETRY_AFTER: Duration = Duration::from_hours(7 * 24);

/// A way to read more listings in a call than one.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Shortcut {
    /// A search in place of a get for each SKU.
    Search,
    /// One call for several stores.
    SeveralStores,
}

/// A form of call that takes a shortcut. Amazon could get each wrong in its own way.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Route {
    /// A search in one store.
    Search,
    /// A search in several.
    SharedSearch,
    /// A get in several.
    SharedGet,
}

impl Route {
    pub fn takes(self, shortcut: Shortcut) -> bool {
        match shortcut {
            Shortcut::Search => self != Self::SharedGet,
            Shortcut::SeveralStores => self != Self::Search,
        }
    }

    pub fn is_shared(self) -> bool {
        self.takes(Shortcut::SeveralStores)
    }
}

/// Something that Amazon did which is no fault, and which its guides leave open.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sighting {
    /// A get for several stores was answered with only some of them.
    SharedGetPartlyAnswered,
    /// Such a get was answered with 404.
    SharedGetNotFound,
    /// A call for several stores was rejected.
    SharedCallRejected,
    /// A store had a summary in a shared answer, and yet its parts couldn't be told from the others'.
    StoreNotPlaced,
    /// A search in one store showed a listing that has no summary.
    SearchedWithoutSummary,
    /// A search in one store left out a SKU, which may or may not exist.
    LeftOutOfSearch,
    /// A sample differed from its get, and further reads didn't bear that out.
    DifferedOnce,
}

/// Why and when a shortcut was switched off.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Disabled {
    pub at: Timestamp,
    /// For an operator. It names a listing.
    pub evidence: String,
    /// Whether what it read has yet to be made due again.
    pub needs_repair: bool,
}

/// All that is known of one account's shortcuts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SelfChecks {
    /// How many samples of each kind have agreed with a plain get.
    pub agreed: BTreeMap<Route, BTreeMap<Kind, u64>>,
    /// When each route's first samples had all agreed.
    pub confirmed: BTreeMap<Route, Timestamp>,
    pub disabled: BTreeMap<Shortcut, Disabled>,
    pub seen: BTreeMap<Sighting, u64>,
    /// Calls made, less [`CALLS_PER_SAMPLE`] for each call of a routine sample.
    credit: i64,
}

impl SelfChecks {
    pub fn is_disabled(&self, route: Route) -> bool {
        self.disabled.keys().any(|shortcut| route.takes(*shortcut))
    }

    pub fn is_confirmed(&self, route: Route) -> bool {
        self.confirmed.contains_key(&route)
    }

    pub fn agreements(&self, route: Route, kind: Kind) -> u64 {
        self.agreed.get(&route).and_then(|kinds| kinds.get(&kind)).copied().unwrap_or(0)
    }

    /// Whether a listing of this kind must be sampled before the route is believed about it.
    pub fn wants_sample(&self, route: Route, kind: Kind) -> bool {
        self.agreements(route, kind) < kind.samples_needed(|other| self.agreements(route, other) > 0)
    }

    /// Whether what the route says of a listing of these kinds may be saved.
    pub fn trusts(&self, route: Route, kinds: &BTreeSet<Kind>) -> bool {
        self.is_confirmed(route) && !kinds.iter().any(|kind| self.wants_sample(route, *kind))
    }

    pub fn agree(&mut self, route: Route, kinds: &BTreeSet<Kind>) {
        for route in self.still_on(route) {
            let agreed = self.agreed.entry(route).or_default();
            kinds.iter().for_each(|kind| *agreed.entry(*kind).or_default() += 1);
        }
    }

    pub fn confirm(&mut self, route: Route, now: Timestamp) {
        for route in self.still_on(route) {
            self.confirmed.entry(route).or_insert(now);
        }
    }

    /// The routes that a sample of this one speaks for. A shared search that is right is also a search that is.
    fn still_on(&self, route: Route) -> Vec<Route> {
        let implied = (route == Route::SharedSearch).then_some(Route::Search);
        [route].into_iter().chain(implied).filter(|route| !self.is_disabled(*route)).collect()
    }

    pub fn see(&mut self, sighting: Sighting, times: usize) {
        if times > 0 {
            *self.seen.entry(sighting).or_default() += times as u64;
        }
    }

    /// A call has read listings. Little is saved up, so that samples stay spread out.
    pub fn earn(&mut self) {
        self.credit = (self.credit + 1).min(3 * CALLS_PER_SAMPLE);
    }

    /// One sample is kept in reserve for a listing that looks wrong.
    pub fn can_afford_sample(&self, is_suspect: bool) -> bool {
        self.credit >= if is_suspect { CALLS_PER_SAMPLE } else { 2 * CALLS_PER_SAMPLE }
    }

    /// A sample that needed further reads leaves a debt, which the next one waits for.
    pub fn spend(&mut self, calls: u32) {
        self.credit -= i64::from(calls) * CALLS_PER_SAMPLE;
    }

    pub fn disable(
        &mut self,
        shortcut: Shortcut,
        evidence: String,
        gave_wrong_answers: bool,
        now: Timestamp,
    ) {
        // Searches may have been saved while the checks were turned off.
        let was_believed = shortcut == Shortcut::Search || self.confirmed.keys().any(|it| it.takes(shortcut));
        let needs_repair = gave_wrong_answers && was_believed;
        self.disabled.entry(shortcut).or_insert(Disabled { at: now, evidence, needs_repair });
        self.agreed.retain(|route, _| !route.takes(shortcut));
        self.confirmed.retain(|route, _| !route.takes(shortcut));
    }

    pub fn next_repair(&self) -> Option<Shortcut> {
        self.disabled.iter().find(|(_, it)| it.needs_repair).map(|(shortcut, _)| *shortcut)
    }

    pub fn repaired(&mut self, shortcut: Shortcut) {
        self.disabled.entry(shortcut).and_modify(|it| it.needs_repair = false);
    }

    /// Says whether any shortcut is to be tested anew. A time far ahead is from a clock that was wrong.
    pub fn retry_disabled(&mut self, now: Timestamp) -> bool {
        let before = self.disabled.len();
        self.disabled
            .retain(|_, it| it.needs_repair || now.duration_since(it.at).unsigned_abs() < RETRY_AFTER);
        self.disabled.len() < before
    }
}
