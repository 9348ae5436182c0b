//! What Amazon doesn't document, and what one installation has seen of it, in a form that its user can send to us.
//!
//! [`Findings`] takes only `&'static str`, which is to say words that are in this program. So no text of a seller's,
//! a user's or Amazon's can get into it, whatever a later rule counts. Filtering such text out afterwards was rejected,
//! since a filter fails open.

mod listings;
mod notifications;
mod odd_sku;
mod question;
mod shortcuts;
mod writes;

use std::collections::BTreeMap;

pub use notifications::Notifications;
pub use odd_sku::OddSku;
pub use question::Question;
pub use writes::{Around, needs_documents};

use crate::{ListingKey, Storefront};

/// For each kind of case, how often it turned out each way.
pub type Counts = BTreeMap<String, BTreeMap<&'static str, u64>>;

#[derive(Debug, Default, PartialEq)]
pub struct Findings(BTreeMap<Question, Counts>);

impl Findings {
    /// Counts one case, which is named by one or more phrases.
    pub fn count(&mut self, question: Question, case: &[&'static str], outcome: &'static str) {
        self.add(question, case, outcome, 1);
    }

    pub fn add(&mut self, question: Question, case: &[&'static str], outcome: &'static str, times: u64) {
        if times > 0 {
            let outcomes = self.0.entry(question).or_default().entry(case.join(", ")).or_default();
            *outcomes.entry(outcome).or_default() += times;
        }
    }

    pub fn of(&self, question: Question) -> Counts {
        self.0.get(&question).cloned().unwrap_or_default()
    }
}

/// What samples of the database show.
#[derive(Debug, Default)]
pub struct Stored {
    pub findings: Findings,
    /// How many records of each kind were looked at.
    pub sampled: BTreeMap<&'static str, u64>,
    /// Listings to ask Amazon about. These, and the storefronts below, are a seller's data.
    pub odd_skus: Vec<(OddSku, ListingKey)>,
    /// Where Amazon is known to ship a listing.
    pub with_fba: Vec<Storefront>,
}
