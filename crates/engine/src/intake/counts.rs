//! A tally of outcomes, for answers, logs and metrics.

use serde::Serialize;
use trueshelf_store::Outcome;

/// How many messages came to each outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Counts {
    /// Messages that were new, and are now stored.
    pub accepted: u64,
    /// Messages that were already stored.
    pub duplicate: u64,
    /// Messages that are held for an operator.
    pub held: u64,
    /// Messages of a kind that the configuration ignores.
    pub ignored: u64,
}

impl Counts {
    pub fn add(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Accepted => self.accepted += 1,
            Outcome::Duplicate => self.duplicate += 1,
            Outcome::Held { .. } => self.held += 1,
            Outcome::Ignored => self.ignored += 1,
        }
    }

    pub fn total(&self) -> u64 {
        self.accepted + self.duplicate + self.held + self.ignored
    }
}
