//! What reads have established about a listing, and what the next one makes of it.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use super::document::lost_essentials;
use super::explain::explained_facts;
use super::{Document, Facts, FbaStock, InventoryRow, Observation, State};
use crate::ListingKey;

/// All that reads have established about a listing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Snapshot {
    /// What the last accepted read found.
    pub state: State,
    /// Since when it has been as it is.
    pub since: Since,
    /// A number that rises with each of its changes in the feed.
    pub version: u64,
    /// What people ask of a listing.
    pub facts: Facts,
    /// Amazon's item as last read.
    pub document: Option<Arc<Value>>,
}

// The feed's entries from release 0.1.0 have only `state_since`, so the schema doesn't require the others.
/// The first read that found each thing that is so now. The change itself was some time before.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Since {
    /// The first read that found this state.
    #[serde(rename = "state_since")]
    #[schemars(with = "Option<crate::schema::Time>")]
    pub state: Option<Timestamp>,
    /// The first read that found it unbuyable, whatever the reason was then.
    #[serde(rename = "unbuyable_since")]
    #[schemars(with = "Option<crate::schema::Time>")]
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub unbuyable: Option<Timestamp>,
    /// The first read that found this `reason_code`.
    #[serde(rename = "reason_since")]
    #[schemars(with = "Option<crate::schema::Time>")]
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Timestamp>,
    /// The first read that found it hidden from search.
    #[serde(rename = "hidden_since")]
    #[schemars(with = "Option<crate::schema::Time>")]
    #[schemars(skip_serializing_if = "Option::is_none")]
    pub hidden: Option<Timestamp>,
}

impl Snapshot {
    /// The snapshot once `observation`, read at `at`, is accepted. Its version is still this one's.
    pub fn after(&self, observation: &Observation, at: Timestamp) -> Self {
        match observation {
            Observation::Found(document) => {
                let facts = explained_facts(document, &self.facts, at);
                self.followed_by(document.state(), facts, Some(document.json.clone()), at)
            }
            Observation::NotFound => {
                self.followed_by(State::NotFound, self.facts.clone().once_gone(), self.document.clone(), at)
            }
        }
    }

    /// What `observation` lacks that a listing can't, and that the last read had. It names every such part,
    /// so that two answers agree only if they lack the same.
    pub fn newly_missing(&self, observation: &Observation) -> Option<String> {
        let Observation::Found(document) = observation else { return None };
        let before = self.document.as_ref().filter(|_| self.state != State::NotFound)?;
        let parts = lost_essentials(before, document.json());
        (!parts.is_empty()).then(|| parts.join(" or "))
    }

    /// Whether its stock at Amazon could tell why it can't be bought.
    pub fn wants_fba_stock(&self) -> bool {
        self.facts.wants_fba_stock(self.state)
    }

    /// The snapshot once Amazon's inventory has given `rows`. With none, the stock is unknown. They complete the
    /// read of the listing at `verified_at`, so a reason that they give dates from then.
    pub fn with_inventory(&self, key: &ListingKey, rows: &[InventoryRow], verified_at: Timestamp) -> Self {
        let Some(document) = self.stored_document(key).filter(|_| self.wants_fba_stock()) else {
            return self.clone();
        };
        let fn_sku = document.item.summaries.first().and_then(|summary| summary.fn_sku.as_deref());
        let earlier = Facts { fba_stock: FbaStock::among(rows, fn_sku), ..self.facts.clone() };
        let facts = explained_facts(&document, &earlier, verified_at);
        self.followed_by(self.state, facts, self.document.clone(), verified_at)
    }

    /// The facts that today's rules draw from the stored document, which was read at `verified_at`.
    pub fn recomputed_facts(&self, key: &ListingKey, verified_at: Timestamp) -> Facts {
        let Some(document) = self.stored_document(key) else { return self.facts.clone() };
        let facts = explained_facts(&document, &self.facts, verified_at);
        if self.state == State::NotFound { facts.once_gone() } else { facts }
    }

    /// Whether it exists, and shoppers can't find it.
    pub fn is_hidden(&self) -> bool {
        is_hidden(self.state, &self.facts)
    }

    pub(crate) fn stored_document(&self, key: &ListingKey) -> Option<Document> {
        Document::sharing(key, self.document.clone()?).ok()
    }

    fn followed_by(&self, state: State, facts: Facts, document: Option<Arc<Value>>, at: Timestamp) -> Self {
        // A time after this read is from a clock that was wrong.
        let since = |earlier: Option<Timestamp>| earlier.map_or(at, |earlier| earlier.min(at));
        let same_reason = facts.reason_code == self.facts.reason_code;
        let since = Since {
            state: Some(since(self.since.state.filter(|_| state == self.state))),
            unbuyable: facts.reason_code.map(|_| since(self.since.unbuyable)),
            reason: facts.reason_code.map(|_| since(self.since.reason.filter(|_| same_reason))),
            hidden: is_hidden(state, &facts).then(|| since(self.since.hidden)),
        };
        Self { state, since, version: self.version, facts, document }
    }
}

fn is_hidden(state: State, facts: &Facts) -> bool {
    facts.discoverable == Some(false) && state != State::NotFound
}
