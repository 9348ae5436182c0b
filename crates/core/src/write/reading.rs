use jiff::Timestamp;

use super::Want;
use super::compare::{Comparison, Shows, compare};
use crate::ListingKey;
use crate::listing::{Document, Issue, Snapshot, State};

/// A good read of a listing.
pub struct Reading {
    pub(super) started_at: Timestamp,
    /// It is none for a 404.
    pub(super) found: Option<Document>,
    pub(super) issues: Vec<Issue>,
    /// Why it can't be bought.
    pub(super) reason: Option<String>,
    /// Amazon says 404 to many of the seller's listings that no one is known to have deleted.
    pub is_in_a_wave: bool,
}

/// The last read before a write.
pub type Baseline = Reading;

impl Reading {
    /// The read that began at `started_at`, and left `snapshot`. One that was never read counts as not found.
    pub fn new(key: &ListingKey, snapshot: &Snapshot, started_at: Timestamp) -> Self {
        let found = snapshot.stored_document(key).filter(|_| snapshot.state != State::NotFound);
        let issues = found.as_ref().map(|_| snapshot.facts.issues().to_vec()).unwrap_or_default();
        let reason = found.as_ref().and(snapshot.facts.reason.clone());
        Self { started_at, found, issues, reason, is_in_a_wave: false }
    }

    pub(super) fn compare(&self, want: &Want) -> Comparison {
        let comparison = compare(want, self.found.as_ref(), self.started_at);
        if self.found.is_some() || !self.is_in_a_wave {
            return comparison;
        }
        let why =
            "Amazon says that it has no such listing, as it suddenly does of many that were not deleted";
        Comparison { shows: Shows::CantTell, why: why.to_owned(), ..comparison }
    }
}
