//! The messages of one queue: which are visible, which are hidden, and whose receipt is current.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use tokio::time::Instant;

use super::SqsOptions;
use crate::ids::digest;

/// The longest that one receipt can keep a message hidden, however often it is extended.
pub(super) const LONGEST_HIDING: Duration = Duration::from_secs(12 * 60 * 60);

/// One receipt of a message.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Delivery {
    /// The same on every delivery of the message.
    pub message_id: String,
    /// New on every delivery. Only the newest has any effect.
    pub receipt: String,
    /// What was sent.
    pub body: String,
    /// How often it has been delivered, this time and earlier queues included.
    pub receive_count: u32,
    /// When it was sent.
    pub sent_at: Timestamp,
    /// When it was first delivered.
    pub first_received_at: Timestamp,
    /// The ARN of the queue that gave up on it, if one did.
    pub dead_letter_source: Option<String>,
}

/// How many messages a queue has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Depth {
    /// Ready to be received.
    pub visible: usize,
    /// Received, and neither deleted nor timed out.
    pub hidden: usize,
}

impl Depth {
    /// Visible and hidden together.
    pub fn total(&self) -> usize {
        self.visible + self.hidden
    }
}

/// What a batch call says about one of its entries.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EntryResult {
    /// Listed as successful.
    Ok,
    /// Listed as failed.
    Failed {
        /// The error code.
        code: String,
        /// Whether the failure is blamed on the caller.
        sender_fault: bool,
    },
    /// In neither list.
    Unlisted,
}

impl EntryResult {
    pub(super) fn refused(code: &str) -> Self {
        Self::Failed { code: code.to_owned(), sender_fault: true }
    }
}

#[derive(Clone)]
pub(super) struct Message {
    id: String,
    body: String,
    sent_at: Timestamp,
    first_received_at: Option<Timestamp>,
    receive_count: u32,
    dead_letter_source: Option<String>,
    lease: Option<Lease>,
}

impl Message {
    pub(super) fn new(id: String, body: String, sent_at: Timestamp) -> Self {
        Self {
            id,
            body,
            sent_at,
            first_received_at: None,
            receive_count: 0,
            dead_letter_source: None,
            lease: None,
        }
    }

    pub(super) fn dead_lettered_by(self, arn: String) -> Self {
        Self { dead_letter_source: Some(arn), lease: None, ..self }
    }
}

/// The latest receipt of a message. It stays current after it has timed out, until the next one.
#[derive(Clone, Copy)]
struct Lease {
    since: Instant,
    until: Instant,
}

/// The outcome of one look at the queue.
#[derive(Default)]
pub(super) struct Taken {
    pub(super) deliveries: Vec<Delivery>,
    /// Removed for having been received too often.
    pub(super) exhausted: Vec<Message>,
}

/// A message's place in the order of arrival. Originals have even ones, and a duplicate has the next.
type Slot = u64;

pub(super) struct Messages {
    slots: BTreeMap<Slot, Message>,
    /// Every slot is in exactly one of `visible` and `hidden`.
    visible: BTreeSet<Slot>,
    hidden: BTreeSet<(Instant, Slot)>,
    next_slot: Slot,
    /// Tells this queue's receipts from another's.
    receipt_prefix: String,
    duplicate_chance: f64,
    reorder: bool,
    dice: Rng,
}

impl Messages {
    pub(super) fn new(queue: &str, options: &SqsOptions) -> Self {
        Self {
            slots: BTreeMap::new(),
            visible: BTreeSet::new(),
            hidden: BTreeSet::new(),
            next_slot: 0,
            receipt_prefix: format!("AQEB{:032x}/", digest(queue)),
            duplicate_chance: options.duplicate_chance,
            reorder: options.reorder,
            dice: Rng::with_seed(options.seed ^ digest(queue) as u64),
        }
    }

    pub(super) fn push(&mut self, message: Message) {
        self.insert(self.next_slot, message);
        self.next_slot += 2;
    }

    pub(super) fn depth(&mut self) -> Depth {
        self.reveal_expired();
        Depth { visible: self.visible.len(), hidden: self.hidden.len() }
    }

    pub(super) fn next_expiry(&self) -> Option<Instant> {
        self.hidden.first().map(|&(until, _)| until)
    }

    pub(super) fn take(
        &mut self,
        max: usize,
        visibility: Duration,
        max_receives: Option<u32>,
        wall_time: Timestamp,
    ) -> Taken {
        self.reveal_expired();
        let mut taken = Taken::default();
        while taken.deliveries.len() < max
            && let Some(slot) = self.choose()
            && let Some(message) = self.remove(slot)
        {
            if max_receives.is_some_and(|most| message.receive_count >= most) {
                taken.exhausted.push(message);
                continue;
            }
            let is_fresh_original = message.receive_count == 0 && slot % 2 == 0;
            if is_fresh_original && self.dice.f64() < self.duplicate_chance {
                self.insert(slot + 1, message.clone());
            }
            taken.deliveries.push(self.deliver(slot, message, visibility, wall_time));
        }
        taken
    }

    /// Whether a message went. A receipt that has been superseded or used is no error, and deletes nothing.
    pub(super) fn delete(&mut self, receipt: &str) -> Result<bool, EntryResult> {
        Ok(self.leased_by(receipt)?.and_then(|(slot, _)| self.remove(slot)).is_some())
    }

    pub(super) fn change_visibility(&mut self, receipt: &str, timeout: Duration) -> Result<(), EntryResult> {
        let invalid = || EntryResult::refused("InvalidParameterValue");
        let (slot, lease) = self.leased_by(receipt)?.ok_or_else(invalid)?;
        if lease.since.elapsed().saturating_add(timeout) > LONGEST_HIDING {
            return Err(invalid());
        }
        let message = self.remove(slot).ok_or_else(invalid)?;
        self.insert(
            slot,
            Message { lease: Some(Lease { until: Instant::now() + timeout, ..lease }), ..message },
        );
        Ok(())
    }

    fn deliver(
        &mut self,
        slot: Slot,
        mut message: Message,
        visibility: Duration,
        wall_time: Timestamp,
    ) -> Delivery {
        let now = Instant::now();
        message.lease = Some(Lease { since: now, until: now + visibility });
        message.receive_count += 1;
        let delivery = Delivery {
            message_id: message.id.clone(),
            receipt: format!("{}{slot}+{}", self.receipt_prefix, message.receive_count),
            body: message.body.clone(),
            receive_count: message.receive_count,
            sent_at: message.sent_at,
            first_received_at: *message.first_received_at.get_or_insert(wall_time),
            dead_letter_source: message.dead_letter_source.clone(),
        };
        self.insert(slot, message);
        delivery
    }

    /// The message whose current receipt this is. It fails if the text is no receipt of this queue at all.
    fn leased_by(&self, receipt: &str) -> Result<Option<(Slot, Lease)>, EntryResult> {
        let parse = || {
            let (slot, count) = receipt.strip_prefix(&self.receipt_prefix)?.split_once('+')?;
            Some((slot.parse::<Slot>().ok()?, count.parse::<u32>().ok()?))
        };
        let (slot, count) = parse().ok_or_else(|| EntryResult::refused("ReceiptHandleIsInvalid"))?;
        let message = self.slots.get(&slot).filter(|message| message.receive_count == count);
        Ok(message.and_then(|message| Some((slot, message.lease?))))
    }

    fn choose(&mut self) -> Option<Slot> {
        let (&oldest, &newest) = (self.visible.first()?, self.visible.last()?);
        let from = if self.reorder { self.dice.u64(oldest..=newest) } else { oldest };
        self.visible.range(from..).next().copied()
    }

    fn reveal_expired(&mut self) {
        let now = Instant::now();
        while let Some(&(until, slot)) = self.hidden.first()
            && until <= now
        {
            self.hidden.pop_first();
            self.visible.insert(slot);
        }
    }

    fn insert(&mut self, slot: Slot, message: Message) {
        match message.lease {
            Some(lease) => self.hidden.insert((lease.until, slot)),
            None => self.visible.insert(slot),
        };
        self.slots.insert(slot, message);
    }

    fn remove(&mut self, slot: Slot) -> Option<Message> {
        let message = self.slots.remove(&slot)?;
        self.visible.remove(&slot);
        if let Some(lease) = message.lease {
            self.hidden.remove(&(lease.until, slot));
        }
        Some(message)
    }
}
