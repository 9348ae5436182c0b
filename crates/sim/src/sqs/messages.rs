//! The messages of one queue: which are visible, which are hidden, and whose receipt is current.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::time::Duration;

use fastrand::Rng;
use jiff::Timestamp;
use tokio::time::Instant;

use super::fifo::{self, Groups};
use super::limits::LONGEST_HIDING;
use super::message::{Message, Slot};
use super::{Delivery, SentMessage, SqsOptions};
use crate::ids::digest;

/// How many messages a queue has.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Depth {
    /// Not hidden. In a FIFO queue this counts those that wait behind a hidden one.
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

    fn invalid() -> Self {
        Self::refused("InvalidParameterValue")
    }
}

struct Stored {
    message: Message,
    lease: Option<Lease>,
}

/// The latest receipt of a message. It stays current after it has timed out, until the next one.
#[derive(Clone, Copy)]
struct Lease {
    since: Instant,
    until: Instant,
    was_changed: bool,
}

impl Lease {
    fn has_expired(&self) -> bool {
        self.until <= Instant::now()
    }
}

/// The outcome of one look at the queue.
#[derive(Default)]
pub(super) struct Taken {
    pub(super) deliveries: Vec<Delivery>,
    /// Removed for having been received too often.
    pub(super) exhausted: Vec<Message>,
}

pub(super) struct Messages {
    slots: BTreeMap<Slot, Stored>,
    /// Every slot is in exactly one of `visible` and `hidden`.
    visible: BTreeSet<Slot>,
    hidden: BTreeSet<(Instant, Slot)>,
    next_slot: Slot,
    /// Only a FIFO queue has them.
    groups: Option<Groups>,
    /// FIFO receipts, as slot and receive count, whose message has since been taken again.
    superseded: HashSet<(Slot, u32)>,
    /// Tells this queue's receipts from another's.
    receipt_prefix: String,
    duplicate_chance: f64,
    reorder: bool,
    rng: Rng,
}

impl Messages {
    pub(super) fn new(queue: &str, options: &SqsOptions) -> Self {
        let is_fifo = queue.ends_with(fifo::SUFFIX);
        Self {
            slots: BTreeMap::new(),
            visible: BTreeSet::new(),
            hidden: BTreeSet::new(),
            next_slot: 0,
            groups: is_fifo.then(Groups::default),
            superseded: HashSet::new(),
            receipt_prefix: format!("AQEB{:032x}/", digest(queue)),
            duplicate_chance: if is_fifo { 0.0 } else { options.duplicate_chance },
            reorder: options.reorder,
            rng: Rng::with_seed(options.seed ^ digest(queue) as u64),
        }
    }

    pub(super) fn push(&mut self, mut message: Message) -> SentMessage {
        let slot = self.next_slot;
        self.next_slot += 2;
        message.sequence_number = self.groups.is_some().then(|| fifo::sequence_number(slot));
        if let (Some(groups), Some(group)) = (&mut self.groups, &message.content.group_id) {
            groups.join(group, slot);
        }
        let sent = SentMessage { message_id: message.id.clone(), sequence_number: message.sequence_number };
        self.insert(slot, message);
        sent
    }

    pub(super) fn depth(&mut self) -> Depth {
        self.reveal_expired();
        Depth { visible: self.visible.len(), hidden: self.hidden.len() }
    }

    pub(super) fn time_out_all(&mut self) {
        let now = Instant::now();
        for (_, slot) in self.hidden.clone() {
            if let Some(lease) = self.slots.get(&slot).and_then(|stored| stored.lease) {
                self.hide(slot, Lease { until: now, ..lease });
            }
        }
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
        let mut follower = None;
        while taken.deliveries.len() < max
            && let Some(slot) = follower.or_else(|| self.choose())
            && let Some(Stored { message, lease }) = self.slots.get(&slot)
        {
            follower = self.visible_follower(slot, message);
            let receive_count = message.receive_count;
            if self.groups.is_some() && lease.is_some() {
                self.superseded.insert((slot, receive_count));
            }
            if max_receives.is_some_and(|most| receive_count >= most) {
                taken.exhausted.extend(self.remove(slot));
                continue;
            }
            let is_fresh_original = receive_count == 0 && slot % 2 == 0;
            if is_fresh_original && self.rng.f64() < self.duplicate_chance {
                self.insert(slot + 1, message.clone());
            }
            taken.deliveries.extend(self.deliver(slot, visibility, wall_time));
        }
        taken
    }

    /// Removes every visible message, oldest first.
    pub(super) fn take_all_visible(&mut self) -> Vec<Message> {
        self.reveal_expired();
        std::mem::take(&mut self.visible).into_iter().filter_map(|slot| self.remove(slot)).collect()
    }

    /// Restarts the timeout of earlier deliveries, unless any has been deleted, changed or delivered again.
    pub(super) fn renew(&mut self, deliveries: &[Delivery], visibility: Duration) -> bool {
        let untouched = |delivery: &Delivery| {
            let (slot, count) = self.parse(&delivery.receipt).ok()?;
            self.lease(slot, count).filter(|lease| !lease.was_changed).map(|lease| (slot, lease))
        };
        let Some(leases) = deliveries.iter().map(untouched).collect::<Option<Vec<_>>>() else { return false };
        for (slot, lease) in leases {
            self.hide(slot, Lease { until: Instant::now() + visibility, ..lease });
        }
        true
    }

    /// Whether a message went. A used receipt is no error, and deletes nothing; nor, on a standard queue, is
    /// a superseded one.
    pub(super) fn delete(&mut self, receipt: &str) -> Result<bool, EntryResult> {
        Ok(self.leased_by(receipt)?.and_then(|(slot, _)| self.remove(slot)).is_some())
    }

    pub(super) fn change_visibility(&mut self, receipt: &str, timeout: Duration) -> Result<(), EntryResult> {
        let (slot, lease) = self.leased_by(receipt)?.ok_or_else(EntryResult::invalid)?;
        if lease.since.elapsed().saturating_add(timeout) > LONGEST_HIDING {
            return Err(EntryResult::invalid());
        }
        self.hide(slot, Lease { until: Instant::now() + timeout, was_changed: true, ..lease });
        Ok(())
    }

    fn deliver(&mut self, slot: Slot, visibility: Duration, wall_time: Timestamp) -> Option<Delivery> {
        let now = Instant::now();
        self.hide(slot, Lease { since: now, until: now + visibility, was_changed: false });
        let message = &mut self.slots.get_mut(&slot)?.message;
        message.receive_count += 1;
        let receipt = format!("{}{slot}+{}", self.receipt_prefix, message.receive_count);
        Some(message.delivery(receipt, wall_time))
    }

    /// The message whose current receipt this is. It fails if the text is no receipt of this queue at all, or
    /// an expired one of a FIFO queue.
    fn leased_by(&self, receipt: &str) -> Result<Option<(Slot, Lease)>, EntryResult> {
        let (slot, count) = self.parse(receipt)?;
        let lease = self.lease(slot, count);
        let has_expired =
            lease.map_or_else(|| self.superseded.contains(&(slot, count)), |it| it.has_expired());
        if self.groups.is_some() && has_expired {
            return Err(EntryResult::invalid());
        }
        Ok(lease.map(|lease| (slot, lease)))
    }

    fn parse(&self, receipt: &str) -> Result<(Slot, u32), EntryResult> {
        let parts = receipt.strip_prefix(&self.receipt_prefix).and_then(|rest| rest.split_once('+'));
        parts
            .and_then(|(slot, count)| Some((slot.parse().ok()?, count.parse().ok()?)))
            .ok_or_else(|| EntryResult::refused("ReceiptHandleIsInvalid"))
    }

    fn lease(&self, slot: Slot, receive_count: u32) -> Option<Lease> {
        self.slots.get(&slot).filter(|stored| stored.message.receive_count == receive_count)?.lease
    }

    /// A FIFO group is entered only at its oldest message, so a hidden one withholds all behind it.
    fn choose(&mut self) -> Option<Slot> {
        let &oldest = self.visible.first()?;
        let &newest = self.visible.last()?;
        let from = if self.reorder { self.rng.u64(oldest..=newest) } else { oldest };
        match &self.groups {
            Some(groups) => groups.heads_from(from).find(|head| self.visible.contains(head)),
            None => self.visible.range(from..).next().copied(),
        }
    }

    /// The next message of the same FIFO group, which may share a batch with this one.
    fn visible_follower(&self, slot: Slot, message: &Message) -> Option<Slot> {
        let next = self.groups.as_ref()?.after(message.content.group_id.as_ref()?, slot)?;
        self.visible.contains(&next).then_some(next)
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
        self.visible.insert(slot);
        self.slots.insert(slot, Stored { message, lease: None });
    }

    fn hide(&mut self, slot: Slot, lease: Lease) {
        let Some(stored) = self.slots.get_mut(&slot) else { return };
        if let Some(old) = stored.lease.replace(lease) {
            self.hidden.remove(&(old.until, slot));
        }
        self.visible.remove(&slot);
        self.hidden.insert((lease.until, slot));
    }

    fn remove(&mut self, slot: Slot) -> Option<Message> {
        let Stored { message, lease } = self.slots.remove(&slot)?;
        self.visible.remove(&slot);
        if let Some(lease) = lease {
            self.hidden.remove(&(lease.until, slot));
        }
        if let (Some(groups), Some(group)) = (&mut self.groups, &message.content.group_id) {
            groups.leave(group, slot);
        }
        Some(message)
    }
}
