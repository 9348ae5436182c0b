//! Catalogue events: each is a whole snapshot of one product in one country.
//!
//! A missing or mistyped status is never read as "inactive" or "in no warehouse": that would empty bins.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::envelope::{MAX_WRAPPERS, wrapped};
use super::fields::{identity_part, parse, text_of};
use super::held::Rejection;
use super::secret::carries_secret;
use super::{Digest, Held, HeldReason, MAX_CLOCK_SKEW, Record};
use crate::json::Json;
use crate::quoted;
use crate::warehouse::{MAX_WAREHOUSES, Product, ProductKey, Snapshot, WarehouseId};

/// What is known of a message apart from what it says of its product.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MessageMetadata {
    /// Equal for two deliveries of one message. Without it, each delivery is a new message.
    pub id: Option<String>,
    /// When it was sent.
    pub sent_at: Option<Timestamp>,
    /// Where that isn't known, `sent_at` is the earliest that it can be, and this the latest.
    pub sent_by: Option<Timestamp>,
    /// Its FIFO queue and group, within which the order of delivery is the order of sending.
    pub group: Option<String>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Message {
    pub metadata: MessageMetadata,
    /// What it says, or why that can't be known.
    pub content: Result<Event, Held>,
}

/// The `type` of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
pub enum Kind {
    /// The catalogue has a new product.
    #[strum(serialize = "PRODUCT_NEW")]
    New,
    /// A product has changed.
    #[strum(serialize = "PRODUCT_CHANGED")]
    Changed,
}

/// A well-formed event.
#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    pub kind: Kind,
    pub key: ProductKey,
    /// All that it says of the product.
    pub snapshot: Snapshot,
    /// The event as JSON, with no wrapper.
    pub body: Vec<u8>,
}

/// What became of a message. Each is final: only a technical error leaves one to come again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Fate {
    /// Its snapshot is now the product's.
    Applied,
    /// It had come before.
    Redelivered,
    /// It is older than the product's snapshot, and says the same.
    Superseded,
    /// It is older than the product's snapshot, and differs.
    Stale,
    /// It announces a known product, as it is.
    Repeated,
    /// It announces a known product, and differs.
    AlreadyExists,
    /// Another message has its id.
    IdTaken,
    /// It is of another type.
    Unprocessable,
    /// It can't be read.
    Malformed,
}

impl Fate {
    /// The name under which it is logged, if it is a business error.
    pub fn error(self) -> Option<&'static str> {
        match self {
            Self::Applied | Self::Redelivered | Self::Superseded => None,
            Self::Stale => Some("StaleSnapshotError"),
            Self::Repeated | Self::AlreadyExists => Some("AlreadyExistsAssignmentError"),
            Self::IdTaken => Some("MessageIdConflictError"),
            Self::Unprocessable => Some("UnprocessableEventTypeError"),
            Self::Malformed => Some("MalformedMessageError"),
        }
    }

    /// Why a well-formed event with this fate is held, if it is.
    pub fn objection(self) -> Option<(HeldReason, &'static str)> {
        match self {
            Self::Stale => Some((HeldReason::PossiblyStale, "a later snapshot is already stored")),
            Self::AlreadyExists => Some((
                HeldReason::Conflict,
                "PRODUCT_NEW for a product that is already known, with other content",
            )),
            Self::IdTaken => Some((HeldReason::Conflict, "its id is already stored with other content")),
            _ => None,
        }
    }
}

impl Event {
    /// What becomes of it, given the `stored` product.
    pub fn fate(&self, stored: Option<&Product>, as_of: Timestamp, group: Option<&str>) -> Fate {
        let Some(stored) = stored else { return Fate::Applied };
        if self.kind == Kind::New && stored.announced {
            return if stored.snapshot == self.snapshot { Fate::Repeated } else { Fate::AlreadyExists };
        }
        // Within one FIFO group the queue's order decides, since its timestamps can run backwards.
        if as_of >= stored.as_of || (group.is_some() && group == stored.group.as_deref()) {
            Fate::Applied
        } else if self.snapshot == stored.snapshot {
            Fate::Superseded
        } else {
            Fate::Stale
        }
    }

    /// The event that would say that a product is as `snapshot` has it.
    pub fn changed(key: ProductKey, snapshot: Snapshot) -> Self {
        let Snapshot { active, published, warehouses, barcode } = &snapshot;
        let status = json!({"published": published, "active": active, "activeWarehouses": warehouses});
        let data = json!({"sku": key.sku, "country": key.country, "barcode": barcode, "statusInfo": status});
        let body = json!({"type": <&str>::from(Kind::Changed), "data": data}).to_string().into();
        Self { kind: Kind::Changed, key, snapshot, body }
    }

    /// The content in canonical form, to tell a redelivery from another message under the same id.
    pub fn fingerprint(&self) -> Digest {
        let Snapshot { active, published, warehouses, barcode } = &self.snapshot;
        let flags = [u8::from(*active), u8::from(*published)];
        let texts = [self.kind.into(), self.key.country.as_str(), self.key.sku.as_str(), barcode];
        let texts = texts.into_iter().chain(warehouses.iter().map(WarehouseId::as_str));
        Digest::of(texts.map(str::as_bytes).chain([flags.as_slice()]))
    }

    /// Keeps the event for an operator instead of applying it.
    pub fn hold(&self, metadata: &MessageMetadata, reason: HeldReason, problem: &str) -> Held {
        let sent_at = metadata.sent_at.map(|at| at.to_string()).unwrap_or_default();
        let marks = ["catalog", reason.into(), metadata.id.as_deref().unwrap_or(&sent_at)];
        Held {
            digest: Digest::of(marks.map(str::as_bytes).into_iter().chain([self.fingerprint().0.as_slice()])),
            reason,
            detail: format!("{}: {problem}", self.key),
            seller_id: None,
            body: Some(self.body.clone()),
        }
    }
}

/// Reads one message. A queue's own `metadata` stands in place of any `id` and `sent_at` in the body.
pub fn decode(record: Record<'_>, metadata: Option<MessageMetadata>, now: Timestamp) -> Message {
    let mut reader = Reader { now, has_metadata: metadata.is_some(), metadata: metadata.unwrap_or_default() };
    let content = if carries_secret(record.bytes) {
        Err(Held::secret(record))
    } else {
        let event = text_of(record).and_then(parse).and_then(|json| reader.open(&json, MAX_WRAPPERS));
        event.map_err(|rejection| rejection.hold(record))
    };
    // The same bytes sent as a listing's notification are another held message.
    let apart = |held: Held| Held { digest: Digest::of([b"catalog".as_slice(), &held.digest.0]), ..held };
    Message { metadata: reader.metadata, content: content.map_err(apart) }
}

struct Reader {
    now: Timestamp,
    metadata: MessageMetadata,
    has_metadata: bool,
}

impl Reader {
    fn open(&mut self, json: &Json<'_>, wrappers_left: usize) -> Result<Event, Rejection> {
        let inner = match json.hint("data") {
            Some(_) => None,
            None => wrapped(json)?.or(json.hint("detail")),
        };
        let Some(inner) = inner else {
            self.read_metadata(json)?;
            return event(json);
        };
        self.read_pipes_metadata(json)?;
        match (inner, wrappers_left.checked_sub(1)) {
            (Json::String(text), Some(left)) => self.open(&parse(text)?, left),
            (inner, Some(left)) => self.open(inner, left),
            (_, None) => Err(Rejection::malformed("the event is inside too many wrappers")),
        }
    }

    /// A Pipes record is a queue's message, sent on.
    fn read_pipes_metadata(&mut self, json: &Json<'_>) -> Result<(), Rejection> {
        if self.has_metadata || json.hint("body").is_none() {
            return Ok(());
        }
        let millis = json.hint("attributes").and_then(|it| it.hint("SentTimestamp")?.as_str()?.parse().ok());
        self.metadata.sent_at = millis.and_then(|millis| Timestamp::from_millisecond(millis).ok());
        self.metadata.id = json.optional_text("messageId")?.map(|id| identity_part("id", id)).transpose()?;
        self.has_metadata = self.metadata.id.is_some();
        self.check_time()
    }

    fn read_metadata(&mut self, json: &Json<'_>) -> Result<(), Rejection> {
        if self.has_metadata {
            return Ok(());
        }
        self.metadata.id = json.optional_text("id")?.map(|id| identity_part("id", id)).transpose()?;
        // Stored times end at the millisecond, and one must not look older than its own stored copy.
        let time = |text: &str| Timestamp::from_millisecond(text.parse::<Timestamp>()?.as_millisecond());
        let invalid =
            || Rejection::malformed("`sent_at` must be a time with its offset, such as 2026-09-16T10:00:00Z");
        let sent_at = json.optional_text("sent_at").map_err(|_| invalid())?;
        self.metadata.sent_at = sent_at.map(time).transpose().map_err(|_| invalid())?;
        self.check_time()
    }

    fn check_time(&self) -> Result<(), Rejection> {
        match self.metadata.sent_at.filter(|at| *at > self.now + MAX_CLOCK_SKEW) {
            Some(at) => Err(Rejection::malformed(format!("`sent_at` is {at}, which is in the future"))),
            None => Ok(()),
        }
    }
}

fn event(json: &Json<'_>) -> Result<Event, Rejection> {
    let name = json.text("type")?;
    let kind = name.parse().map_err(|_| {
        let detail = format!("`type` {} is neither PRODUCT_NEW nor PRODUCT_CHANGED", quoted(name));
        Rejection::new(HeldReason::UnsupportedType, detail)
    })?;
    let data = json.object("data")?;
    let key = ProductKey { sku: data.text("sku")?.parse()?, country: data.text("country")?.parse()? };
    let status = data.object("statusInfo")?;
    let snapshot = Snapshot {
        active: flag(status, "active")?,
        published: flag(status, "published")?,
        warehouses: warehouses(status)?,
        barcode: data.optional_text("barcode")?.unwrap_or_default().to_owned(),
    };
    Ok(Event { kind, key, snapshot, body: json.to_bytes() })
}

fn flag(status: &Json<'_>, name: &str) -> Result<bool, Rejection> {
    match status.field(name)? {
        Some(Json::Bool(value)) => Ok(*value),
        Some(_) => Err(Rejection::malformed(format!("`{name}` must be true or false"))),
        None => Err(Rejection::malformed(format!("`{name}` is missing"))),
    }
}

fn warehouses(status: &Json<'_>) -> Result<BTreeSet<WarehouseId>, Rejection> {
    let not_a_list = || Rejection::malformed("`activeWarehouses` must be an array of strings");
    let ids: BTreeSet<_> = match status.field("activeWarehouses")? {
        Some(Json::Array(ids)) => ids
            .iter()
            .map(|id| Ok(id.as_str().ok_or_else(not_a_list)?.parse()?))
            .collect::<Result<_, Rejection>>()?,
        Some(_) => return Err(not_a_list()),
        None => return Err(Rejection::malformed("`activeWarehouses` is missing")),
    };
    if ids.len() > MAX_WAREHOUSES {
        let detail = format!("the event lists {} warehouses; the limit is {MAX_WAREHOUSES}", ids.len());
        return Err(Rejection::new(HeldReason::TooLarge, detail));
    }
    Ok(ids)
}
