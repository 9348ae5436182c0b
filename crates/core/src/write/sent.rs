//! One write, as its sender tells of it.

use std::time::Duration;

use jiff::Timestamp;

use super::Want;
use crate::listing::Issue;
use crate::{MarketplaceId, SellerId, Sku};

text_id!(
    /// The sender's name for a write, which no other write of that seller has.
    WriteId, "id", 256
);
text_id!(
    /// The sender's name for writes that belong together, such as one run of a repricer.
    BatchName, "batch", 256
);

/// What every form of input comes to. Whatever it leaves out is taken from the request, or has a default.
#[derive(Debug, Clone, PartialEq)]
pub struct Sent {
    pub sku: Sku,
    /// It has at least one, unless Amazon refused the write.
    pub wants: Vec<Want>,
    pub id: Option<WriteId>,
    pub batch: Option<BatchName>,
    pub seller: Option<SellerId>,
    pub marketplace: Option<MarketplaceId>,
    pub accepted_at: Option<Timestamp>,
    /// How long after `accepted_at` it must have shown.
    pub deadline: Option<Duration>,
    /// With none, Amazon is taken to have accepted it.
    pub answer: Option<Answer>,
}

impl Sent {
    pub fn new(sku: Sku, wants: Vec<Want>) -> Self {
        Self {
            sku,
            wants,
            id: None,
            batch: None,
            seller: None,
            marketplace: None,
            accepted_at: None,
            deadline: None,
            answer: None,
        }
    }
}

/// What Amazon said to a write, at once or in a feed's processing report.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer {
    /// It is false for `INVALID`, and for a feed's message that has an error.
    pub is_accepted: bool,
    /// The `submissionId`, or the feed's id. Only Amazon's support can look it up.
    pub submission_id: Option<String>,
    pub issues: Vec<Issue>,
}
