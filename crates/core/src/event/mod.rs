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
mod kind;
mod named_sku;
mod normalised;
mod notification;
mod scope;
mod secret;
mod split;

pub use digest::Digest;
pub use held::{Held, HeldMessage, HeldReason};
pub use kind::{Definition, MessageKind, NotificationKind, SUBSCRIPTIONS};
pub use named_sku::named_sku;
pub(crate) use named_sku::with_bare_event;
pub use notification::{Event, Form, Identity, MAX_CLOCK_SKEW};
pub use scope::{MissingMarketplace, OtherMarketplaces, PARTNER_SOURCE, Scope, SellerScope};
pub use split::{BrokenArray, Record, Splitter};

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

/// Decides what to do with one message.
pub fn decode(record: Record<'_>, scope: &Scope) -> Verdict {
    if secret::carries_secret(record.bytes) {
        return Verdict::Hold(Held::secret(record));
    }
    match fields::text_of(record).and_then(|text| envelope::open(text, scope)) {
        Ok(Some(event)) => Verdict::Accept(event),
        Ok(None) => Verdict::Ignore,
        Err(rejection) => Verdict::Hold(rejection.hold(record)),
    }
}
