//! A notification that was understood and is trusted.

use std::time::Duration;

use jiff::Timestamp;

use super::{Digest, NotificationKind};
use crate::listing::Claim;
use crate::{MarketplaceId, SellerId, Sku};

/// A time further ahead than this is not believed: it would outrank every event until then.
pub const MAX_CLOCK_SKEW: Duration = Duration::from_hours(1);

/// A trusted notification.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// What makes a second delivery the same notification.
    pub identity: Identity,
    /// The content in canonical form, to tell a duplicate from a conflict.
    pub fingerprint: Digest,
    pub kind: NotificationKind,
    pub seller_id: SellerId,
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
