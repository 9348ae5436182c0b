//! One message: as it is sent, as a queue keeps it, and as it is delivered.

use std::collections::BTreeMap;

use jiff::Timestamp;

/// A typed value that travels beside a message's body.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MessageAttribute {
    /// `String` or `Number`, perhaps with a suffix such as `.json`.
    pub data_type: String,
    pub value: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct OutgoingMessage {
    pub body: String,
    /// Required by a FIFO queue. A standard queue only hands it on.
    pub group_id: Option<String>,
    /// FIFO only, and required unless the queue deduplicates by content.
    pub deduplication_id: Option<String>,
    /// At most 10, by name.
    pub attributes: BTreeMap<String, MessageAttribute>,
}

impl OutgoingMessage {
    /// A message with nothing but a body.
    pub fn new(body: impl Into<String>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }

    pub fn in_group(self, group: impl Into<String>) -> Self {
        Self { group_id: Some(group.into()), ..self }
    }

    pub fn deduplicated_by(self, id: impl Into<String>) -> Self {
        Self { deduplication_id: Some(id.into()), ..self }
    }

    /// With one more attribute, of type `String`.
    pub fn with_attribute(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.attributes
            .insert(name.into(), MessageAttribute { data_type: "String".into(), value: value.into() });
        self
    }
}

/// The answer to a send. A repeat that a FIFO queue drops gets the original's answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SentMessage {
    /// The id that its deliveries carry.
    pub message_id: String,
    /// FIFO only.
    pub sequence_number: Option<u128>,
}

/// One receipt of a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    /// The same on every delivery of the message, also from a dead-letter queue.
    pub message_id: String,
    /// New on every delivery. Only the newest has any effect.
    pub receipt: String,
    pub body: String,
    /// How often it has been delivered, this time and earlier queues included.
    pub receive_count: u32,
    /// When it was sent, or moved to a FIFO dead-letter queue.
    pub sent_at: Timestamp,
    pub first_received_at: Timestamp,
    /// The ARN of the queue that gave up on it, if one did.
    pub dead_letter_source: Option<String>,
    /// The group that it was sent in. A standard queue's messages can have one too.
    pub group_id: Option<String>,
    /// FIFO only. A move to another queue replaces it with the message id.
    pub deduplication_id: Option<String>,
    /// FIFO only. It rises with gaps, and never fits in 64 bits.
    pub sequence_number: Option<u128>,
    pub attributes: BTreeMap<String, MessageAttribute>,
}

/// A message's place in the order of arrival. Originals have even ones, and a duplicate has the next.
pub(super) type Slot = u64;

#[derive(Clone)]
pub(super) struct Message {
    pub(super) id: String,
    pub(super) content: OutgoingMessage,
    pub(super) sequence_number: Option<u128>,
    pub(super) sent_at: Timestamp,
    pub(super) receive_count: u32,
    pub(super) dead_letter_source: Option<String>,
    first_received_at: Option<Timestamp>,
}

impl Message {
    pub(super) fn new(id: String, content: OutgoingMessage, sent_at: Timestamp) -> Self {
        Self {
            id,
            content,
            sequence_number: None,
            sent_at,
            receive_count: 0,
            dead_letter_source: None,
            first_received_at: None,
        }
    }

    pub(super) fn delivery(&mut self, receipt: String, now: Timestamp) -> Delivery {
        let OutgoingMessage { body, group_id, deduplication_id, attributes } = self.content.clone();
        Delivery {
            message_id: self.id.clone(),
            receipt,
            body,
            receive_count: self.receive_count,
            sent_at: self.sent_at,
            first_received_at: *self.first_received_at.get_or_insert(now),
            dead_letter_source: self.dead_letter_source.clone(),
            group_id,
            deduplication_id,
            sequence_number: self.sequence_number,
            attributes,
        }
    }
}
