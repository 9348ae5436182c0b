//! Messages kept for an operator, and why.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Digest, Event, MessageKind, Record};
use crate::{InvalidId, MAX_JSON_BYTES, SellerId, Sku, quoted};

/// How much of an oversized message is kept: enough to see what it was.
const KEPT_OF_TOO_LARGE: usize = 64 << 10;

/// Why a message was held.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
    schemars::JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HeldReason {
    /// It isn't JSON, or lacks what routes it.
    Malformed,
    /// It is over the size limit.
    TooLarge,
    /// Its identity is already stored with other content.
    Conflict,
    /// Its source, application, seller or subscription isn't a configured one.
    Untrusted,
    /// Its marketplace isn't one of the seller's.
    OutOfScope,
    /// It names no marketplace, and the configuration doesn't supply one.
    MissingMarketplace,
    /// Its type or version isn't one that trueshelf reads.
    UnsupportedType,
    /// It carries a credential.
    Secret,
    /// It is a product's snapshot from before the one that is stored.
    PossiblyStale,
}

impl HeldReason {
    /// What an operator can do about it.
    pub fn advice(self) -> &'static str {
        match self {
            Self::Malformed => "Fix whatever sent it, and send it again.",
            Self::TooLarge => "No notification is this large: check what sent it. Only its start was kept.",
            Self::Conflict => {
                "What was stored first stands. If this may be news, `held refresh` reads its listing, and \
                 `held retry --force` applies a catalogue event. Else `held discard` it."
            }
            Self::Untrusted => {
                "If it is yours, add its sender to the configuration: a reload then takes it in."
            }
            Self::OutOfScope => {
                "Add the marketplace to the seller's `marketplaces`, or set `other_marketplaces = \"ignore\"`."
            }
            Self::MissingMarketplace => {
                "Set the seller's `missing_marketplace`, or name one with `held retry --marketplace`."
            }
            Self::UnsupportedType => {
                "Have its sender stop, or discard it. One of Amazon's types can be listed in `ignore_types`."
            }
            Self::Secret => "Its bytes were not stored. If it came from a queue, it is still there.",
            Self::PossiblyStale => {
                "The stored snapshot stands. If this one is right, `held retry --force` applies it."
            }
        }
    }
}

/// A message that couldn't be taken in, and is kept for an operator.
#[derive(Debug, Clone, PartialEq, Serialize, schemars::JsonSchema)]
pub struct HeldMessage {
    /// The number by which to retry or discard it.
    pub id: u64,
    pub reason: HeldReason,
    /// What exactly is wrong with it.
    pub detail: String,
    /// The seller that it names, if it could be read that far.
    pub seller_id: Option<SellerId>,
    /// The SKU that it names, if it could be read that far.
    pub sku: Option<Sku>,
    /// The queue, route or file by which it first came.
    pub origin: String,
    /// How many times it came.
    pub count: u64,
    /// When it first came.
    #[schemars(with = "crate::schema::Time")]
    pub first_at: Timestamp,
    /// When it last came.
    #[schemars(with = "crate::schema::Time")]
    pub last_at: Timestamp,
    /// Whether it came as a listing's notification or as a catalogue event.
    pub carries: MessageKind,
    /// When it was dealt with. It is null while the message is held.
    #[schemars(with = "Option<crate::schema::Time>")]
    pub resolved_at: Option<Timestamp>,
    /// How it was dealt with: `retried`, `forced`, `refreshed` or `discarded`.
    pub resolution: Option<String>,
    /// The user or token that dealt with it.
    pub resolved_by: Option<String>,
    /// Its text, with U+FFFD for whatever isn't UTF-8. It is null if the message holds a secret.
    pub body: Option<String>,
    /// Its exact bytes in hexadecimal. They are given only where `body` can't give them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body_hex: Option<String>,
}

/// A message to keep.
#[derive(Debug, Clone, PartialEq)]
pub struct Held {
    /// Equal for two deliveries of one message, which then share a row.
    pub digest: Digest,
    pub reason: HeldReason,
    pub detail: String,
    /// The seller that it names, if it could be read that far.
    pub seller_id: Option<SellerId>,
    /// Its bytes: cut short if too large, and absent if they hold a secret.
    pub body: Option<Vec<u8>>,
}

impl Held {
    /// An event whose identity is already stored with other content.
    pub fn conflict(event: &Event) -> Self {
        let id = quoted(&event.identity.notification_id);
        Self {
            digest: Digest::of([b"conflict".as_slice(), &event.identity.digest().0, &event.fingerprint.0]),
            reason: HeldReason::Conflict,
            detail: format!("notification {id} is already stored with other content"),
            seller_id: Some(event.seller_id.clone()),
            body: Some(event.body.clone()),
        }
    }

    pub(super) fn secret(record: Record<'_>) -> Self {
        let rejection = Rejection::new(HeldReason::Secret, "the message carries a credential");
        Self { body: None, ..rejection.hold(record) }
    }
}

/// A reason to hold a message, with whatever was learned of the message on the way.
#[derive(Debug)]
pub(super) struct Rejection {
    reason: HeldReason,
    detail: String,
    seller_id: Option<SellerId>,
    fingerprint: Option<Digest>,
}

impl Rejection {
    pub(super) fn new(reason: HeldReason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), seller_id: None, fingerprint: None }
    }

    pub(super) fn malformed(detail: impl Into<String>) -> Self {
        Self::new(HeldReason::Malformed, detail)
    }

    pub(super) fn untrusted(detail: impl Into<String>) -> Self {
        Self::new(HeldReason::Untrusted, detail)
    }

    /// Names the notification, so that it is one held message in whichever envelope it comes.
    pub(super) fn about(self, seller_id: Option<SellerId>, fingerprint: Digest) -> Self {
        Self { seller_id, fingerprint: Some(fingerprint), ..self }
    }

    pub(super) fn hold(self, record: Record<'_>) -> Held {
        let Self { reason, detail, seller_id, fingerprint } = self;
        let name = <&str>::from(reason).as_bytes();
        // A stream gives no more than this of an oversized message.
        let start = record.bytes.get(..MAX_JSON_BYTES).unwrap_or(record.bytes);
        let digest = match fingerprint {
            Some(fingerprint) => Digest::of([name, &fingerprint.0]),
            None => Digest::of([name, start, &(record.length as u64).to_le_bytes()]),
        };
        let kept = if reason == HeldReason::TooLarge { KEPT_OF_TOO_LARGE } else { usize::MAX };
        let body = record.bytes.get(..kept).unwrap_or(record.bytes).to_vec();
        Held { digest, reason, detail, seller_id, body: Some(body) }
    }
}

impl From<InvalidId> for Rejection {
    fn from(error: InvalidId) -> Self {
        Self::malformed(error.to_string())
    }
}
