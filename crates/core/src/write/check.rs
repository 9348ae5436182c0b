//! A write check as the API, the commands and the feed give it.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{BatchName, Verdict, Want, WriteId, WriteKind};
use crate::ListingKey;
use crate::listing::Price;
use crate::schema::Time;
use crate::words::{attribute_text, shortened};

/// One write to one listing, and what became of it.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct WriteCheck {
    /// The sender's name for the write, or one that trueshelf made.
    pub id: WriteId,
    pub batch: Option<BatchName>,
    #[serde(flatten)]
    pub key: ListingKey,
    pub kind: WriteKind,
    pub verdict: Verdict,
    /// Why, in words.
    pub detail: String,
    /// Amazon's `submissionId`, or the feed's id, for a support case.
    pub submission_id: Option<String>,
    /// The user or token that asked for the check.
    pub actor: String,
    /// When Amazon accepted the write. Only reads that began later count.
    #[schemars(with = "Time")]
    pub accepted_at: Timestamp,
    /// When it must have shown.
    #[schemars(with = "Time")]
    pub deadline_at: Timestamp,
    /// When it got this verdict. It is null while it is pending.
    #[schemars(with = "Option<Time>")]
    pub settled_at: Option<Timestamp>,
    /// The first read that found it live or recorded. It took effect some time before.
    #[schemars(with = "Option<Time>")]
    pub live_at: Option<Timestamp>,
    /// The read that found it undone, by no write that trueshelf was told of.
    #[schemars(with = "Option<Time>")]
    pub undone_at: Option<Timestamp>,
    /// Each thing that the write was to bring about, with its evidence.
    pub fields: Vec<FieldCheck>,
}

/// One thing that a write was to bring about.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "WriteField")]
pub struct FieldCheck {
    pub wanted: Want,
    pub verdict: Verdict,
    /// Why, in words.
    pub detail: String,
    /// What the last read before the write found. It is null if there was none, and until the check's first read.
    pub before: Option<Evidence>,
    /// What the read that gave the verdict found or, while it is pending, the latest one.
    pub last: Option<Evidence>,
}

/// What one read found of one field.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "WriteEvidence")]
pub struct Evidence {
    /// The value in Amazon's attributes, which hold what was submitted. It is null if they have none.
    pub submitted: Value,
    /// The value that shoppers get, or for a creation or a deletion the listing's state. It is null if there is none.
    pub live: Value,
    /// When the read began.
    #[schemars(with = "Time")]
    pub read_at: Timestamp,
}

impl Evidence {
    /// Whether it shows that the read found a listing.
    pub fn is_of_a_listing(&self) -> bool {
        !self.submitted.is_null() || !(self.live.is_null() || self.live == "not_found")
    }

    /// A submitted or a live value, on one short line.
    pub fn words(value: &Value) -> String {
        match Price::deserialize(value) {
            Ok(price) if value.is_object() => price.to_string(),
            _ if value.is_null() => "none".to_owned(),
            _ => shortened(&attribute_text(value, false).replace('\n', "; "), 80),
        }
    }
}

impl WriteCheck {
    /// What it wants, such as `price 21.50, quantity 4`.
    pub fn wanted(&self) -> String {
        const NAMED: usize = 3;
        let named = self.fields.iter().take(NAMED).map(|field| field.wanted.to_string());
        let rest = (self.fields.len() > NAMED).then(|| format!("{} more", self.fields.len() - NAMED));
        crate::words::listed(named.chain(rest))
    }
}
