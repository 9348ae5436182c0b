//! The entries of the change feed.

mod data;
mod differences;
mod kind;

use std::borrow::Cow;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;
use strum::VariantArray;

pub use crate::cursor::{FeedCursor, InvalidCursor};
pub use data::{
    AssignmentChange, Content, DestinationTest, Detail, Edit, EventHeld, IssueDetail, ListingChange,
    NoDetail, SellerPurged,
};
pub use differences::{Difference, differences, edits_between};
pub use kind::ChangeType;

use crate::listing::Step;
use crate::problem::Problem;
use crate::words::ChangeSummary;

/// One entry of the change feed.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// The entry's place in the feed.
    pub cursor: FeedCursor,
    /// The type of change, such as `listing.state_changed`.
    #[serde(rename = "type")]
    pub kind: String,
    /// When the change was recorded.
    pub at: Timestamp,
    /// What changed. Its shape depends on the type.
    pub data: Box<RawValue>,
}

impl Change {
    pub fn summary(&self) -> ChangeSummary {
        ChangeSummary::of(&self.kind, self.data.get())
    }

    /// The problem that opened or closed, if that is what this is.
    pub fn problem(&self) -> Option<Problem> {
        self.kind.starts_with("problem.").then(|| serde_json::from_str(self.data.get()).ok())?
    }
}

/// One shape for each type of change, so that a generated client knows `data` by `type`.
impl JsonSchema for Change {
    fn schema_name() -> Cow<'static, str> {
        "Change".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut shapes = Vec::new();
        for &kind in ChangeType::VARIANTS {
            let name: &str = kind.into();
            shapes.push(json!({
                "title": format!("{name} entry"),
                "type": "object",
                "properties": {
                    "type": {"type": "string", "const": name},
                    "cursor": {"type": "string", "description": "The entry's place in the feed."},
                    "at": {"type": "string", "format": "date-time", "description": "When the change was recorded."},
                    "data": kind.data_schema(generator),
                },
                "required": ["type", "cursor", "at", "data"],
            }));
        }
        json_schema!({"description": "One entry of the change feed.", "oneOf": shapes})
    }
}

/// A page of what has happened to one listing. Both lists are newest first.
#[derive(Debug, Clone)]
pub struct Timeline {
    /// Its events and reads, of which only the latest are kept.
    pub steps: Vec<(Timestamp, Step)>,
    /// What those reads found.
    pub changes: Vec<Change>,
    /// The cursor of the older page, if there is one.
    pub next: Option<String>,
}
