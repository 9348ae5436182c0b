//! The `data` of each type of change.
//!
//! A feed keeps the entries that earlier releases wrote, so a field that is added later must be optional in the schema.

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ChangeType;
use crate::alert::ActiveAlert;
use crate::database::Restored;
use crate::event::HeldReason;
use crate::listing::{Cause, Issue, Listing};
use crate::problem::Problem;
use crate::warehouse::{Assignment, WarehouseId};
use crate::write::WriteCheck;
use crate::{ListingKey, SellerId, Sku};

impl ChangeType {
    /// A reference to the schema of this type's `data`.
    pub fn data_schema(self, generator: &mut SchemaGenerator) -> Schema {
        match self {
            Self::Discovered | Self::StateChanged | Self::PriceChanged | Self::QuantityChanged => {
                generator.subschema_for::<ListingChange<'_, NoDetail>>()
            }
            Self::IssueOpened | Self::IssueResolved => {
                generator.subschema_for::<ListingChange<'_, IssueDetail>>()
            }
            Self::ContentChanged => generator.subschema_for::<ListingChange<'_, Content>>(),
            Self::ProblemOpened | Self::ProblemClosed => generator.subschema_for::<Problem>(),
            Self::WriteSettled | Self::WriteUndone => generator.subschema_for::<WriteCheck>(),
            Self::AssignmentChanged => generator.subschema_for::<AssignmentChange<'_>>(),
            Self::EventHeld => generator.subschema_for::<EventHeld<'_>>(),
            Self::AlertRaised | Self::AlertCleared => generator.subschema_for::<ActiveAlert>(),
            Self::SellerPurged => generator.subschema_for::<SellerPurged<'_>>(),
            Self::FeedReset => generator.subschema_for::<Restored>(),
        }
    }
}

/// A read found a listing changed.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "{D}")]
pub struct ListingChange<'a, D> {
    #[serde(flatten)]
    pub key: &'a ListingKey,
    /// The listing's version with this change.
    pub version: u64,
    /// Why the listing was read.
    pub cause: Cause,
    #[serde(flatten)]
    pub detail: &'a D,
    /// The listing before the read.
    pub before: &'a Listing,
    /// The listing after the read.
    pub after: &'a Listing,
}

/// The fields that only some types of listing change have. Each variant's type names the whole change's schema.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Detail {
    None(NoDetail),
    Issue(IssueDetail),
    Content(Content),
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "ListingChange")]
pub struct NoDetail {}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "ListingIssueChange")]
pub struct IssueDetail {
    /// The issue that was opened or resolved.
    pub issue: Issue,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(rename = "ListingContentChange")]
pub struct Content {
    /// The names of Amazon's attributes that differ.
    pub attributes: Vec<String>,
    /// The listing's fields and the document's datasets that differ in a way that no other change reports.
    pub fields: Vec<&'static str>,
    /// Each attribute that differs, with its values on either side of the read.
    #[schemars(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
}

/// One of Amazon's attributes, before and after it changed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    /// The attribute's name, such as `bullet_point`.
    pub attribute: String,
    /// Its values as Amazon gave them before. It is null if the listing lacked the attribute.
    pub before: Value,
    /// Its values as Amazon gave them after. It is null if the attribute was removed.
    pub after: Value,
}

/// A SKU's state or bins in a warehouse changed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AssignmentChange<'a> {
    pub warehouse: &'a WarehouseId,
    pub sku: &'a Sku,
    /// The assignment's version with this change.
    pub version: u64,
    /// The user, token or queue that made the change.
    pub actor: &'a str,
    /// What made the change, such as `import`.
    pub cause: &'a str,
    /// The id of the catalogue event that made the change, if there was one and it had an id.
    pub message_id: Option<&'a str>,
    /// The assignment before the change. It is null if the warehouse never had the SKU.
    pub before: Option<&'a Assignment>,
    /// The assignment after the change.
    pub after: &'a Assignment,
}

/// A message couldn't be taken in, and is now kept for an operator.
#[derive(Debug, Serialize, JsonSchema)]
pub struct EventHeld<'a> {
    /// What exactly is wrong with the message.
    pub detail: &'a str,
    /// The number by which to retry or discard it.
    pub id: u64,
    /// The queue, route or file by which it came.
    pub origin: &'a str,
    pub reason: HeldReason,
    /// The seller that it names, if it could be read that far.
    pub seller_id: Option<&'a SellerId>,
}

/// All that was stored about a seller was erased.
#[derive(Debug, Serialize, JsonSchema)]
pub struct SellerPurged<'a> {
    /// The user or token that erased it.
    pub actor: &'a str,
    pub seller_id: &'a SellerId,
}

/// An operator sent a `destination.test` to one destination. It is never in the feed.
#[derive(Debug, Serialize, JsonSchema)]
pub struct DestinationTest<'a> {
    /// The user or token that sent it.
    pub actor: &'a str,
    /// The destination's name in the configuration.
    pub destination: &'a str,
}
