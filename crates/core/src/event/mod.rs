//! From a message's bytes to a verdict: accept it, hold it, or ignore it.
//!
//! Nothing is guessed. A message that can't be understood or attributed is held with its reason,
//! never dropped and never given a default marketplace. Amazon's own schemas are not used to
//! validate: they reject Amazon's own traffic.

mod amazon;
pub mod catalog;
mod digest;
mod envelope;
mod fields;
mod held;
mod normalised;
mod scope;
mod secret;
mod split;

use std::time::Duration;

use jiff::Timestamp;

pub use amazon::SUBSCRIPTIONS;
pub use digest::Digest;
pub use held::{Held, HeldMessage, HeldReason};
pub use scope::{MissingMarketplace, OtherMarketplaces, PARTNER_SOURCE, Scope, SellerScope};
pub use split::{BrokenArray, Record, Splitter};

use crate::json::{Json, MAX_JSON_BYTES};
use crate::listing::Claim;
use crate::{MarketplaceId, SellerId, Sku};
use held::Objection;

/// A time further ahead than this is not believed: it would outrank every event until then.
pub const MAX_CLOCK_SKEW: Duration = Duration::from_hours(1);

/// What a queue, a request or a file holds.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MessageKind {
    /// Amazon's notifications.
    #[default]
    Listings,
    /// Catalogue events.
    Catalog,
}

/// What to do with a message.
#[derive(Debug, Clone, PartialEq)]
pub enum Verdict {
    /// Store it in the inbox, and make its listings due.
    Accept(Event),
    /// Keep it for an operator.
    Hold(Held),
    /// It is of a kind that the user chose to ignore.
    Ignore,
}

/// A trusted notification.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// What makes a second delivery the same notification.
    pub identity: Identity,
    /// The content in canonical form, to tell a duplicate from a conflict.
    pub fingerprint: Digest,
    /// What it announces.
    pub kind: Kind,
    /// Whose listing.
    pub seller_id: SellerId,
    /// Which listing.
    pub sku: Sku,
    /// The stores that it may concern. Never empty, and without repeats.
    pub marketplace_ids: Vec<MarketplaceId>,
    /// Whether the sender named the store. If not, the stores are presumed, and may have no such listing.
    pub names_marketplace: bool,
    /// When the sender says it happened, if that could be read.
    pub event_time: Option<Timestamp>,
    /// When Amazon says it sent it, if that could be read.
    pub publish_time: Option<Timestamp>,
    /// What it says of the listing. This decides on follow-up reads, and never sets state.
    pub claim: Option<Claim>,
    /// The notification as JSON, with no envelope.
    pub body: Vec<u8>,
}

/// The sender's own identity for a notification: no envelope id, message id or receipt handle.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Identity {
    /// Keeps normalised records apart from Amazon's, whatever source they name.
    pub form: Form,
    /// The application for Amazon's forms, so that the route of delivery doesn't matter.
    pub source: String,
    /// The subscription's id, or empty if the notification names none.
    pub subscription: String,
    /// The notification's id.
    pub notification_id: String,
}

impl Identity {
    /// The identity as a short key.
    pub fn digest(&self) -> Digest {
        let form: &str = self.form.into();
        Digest::of([form, &self.source, &self.subscription, &self.notification_id].map(str::as_bytes))
    }
}

/// Whose format a notification is in.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Form {
    /// Amazon's, bare or wrapped.
    Amazon,
    /// The normalised record that a user's own adapter writes.
    Normalised,
}

/// What a notification announces.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    /// The listing was created or deleted, or its buyability changed.
    Status,
    /// An issue appeared, changed or cleared.
    Issues,
    /// The seller-fulfilled quantity changed.
    Quantity,
}

/// Decides what to do with one message.
pub fn decode(record: Record<'_>, scope: &Scope) -> Verdict {
    if secret::carries_secret(record.bytes) {
        return Verdict::Hold(Held::secret(record));
    }
    match understand(record, scope) {
        Ok(Some(event)) => Verdict::Accept(event),
        Ok(None) => Verdict::Ignore,
        Err(objection) => Verdict::Hold(objection.hold(record)),
    }
}

fn understand(record: Record<'_>, scope: &Scope) -> Result<Option<Event>, Objection> {
    envelope::open(text_of(record)?, scope)
}

fn text_of(record: Record<'_>) -> Result<&str, Objection> {
    if record.length > MAX_JSON_BYTES {
        let detail = format!("the event is {} bytes long; the limit is {MAX_JSON_BYTES}", record.length);
        return Err(Objection::new(HeldReason::TooLarge, detail));
    }
    str::from_utf8(record.bytes).map_err(|error| Objection::malformed(format!("not valid UTF-8: {error}")))
}

fn parse(text: &str) -> Result<Json<'_>, Objection> {
    match Json::parse(text) {
        Ok(object @ Json::Object(_)) => Ok(object),
        Ok(_) => Err(Objection::malformed("an event must be a JSON object")),
        Err(error) => Err(Objection::malformed(format!("not valid JSON: {error}"))),
    }
}
