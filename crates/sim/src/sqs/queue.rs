//! A queue's calls, with their waits and faults. The HTTP routes are a thin layer over these.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::batch::{LARGEST_BATCH, check_size};
use super::faults::Faults;
use super::messages::{LONGEST_HIDING, Message, Messages};
use super::{Delivery, Depth, EntryResult, SqsAction, SqsEffect, SqsError, SqsOptions};
use crate::accounts::{AWS_ACCOUNT_ID, AWS_REGION};
use crate::clock::{Clock, pause};
use crate::ids::Ids;

pub(super) const LONGEST_POLL: Duration = Duration::from_secs(20);

/// What has been asked of a queue. Calls count when they arrive, whatever their answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct QueueStats {
    /// Receive calls.
    pub receives: u64,
    /// Messages handed out, repeats included.
    pub deliveries: u64,
    /// Delete calls, single or batch.
    pub delete_calls: u64,
    /// Messages that deletes removed, duplicates included.
    pub deleted: u64,
    /// Calls to change visibility, single or batch.
    pub visibility_calls: u64,
}

/// A standard queue. Clones share it.
#[derive(Clone)]
pub struct SqsQueue(Arc<Shared>);

struct Shared {
    name: String,
    clock: Clock,
    latency: Duration,
    state: Mutex<State>,
    /// Wakes long polls when a message may be due sooner than they expect.
    changed: Notify,
}

struct State {
    messages: Messages,
    ids: Ids,
    redrive: Option<(SqsQueue, u32)>,
    attributes: BTreeMap<String, String>,
    faults: Faults,
    stats: QueueStats,
}

impl fmt::Debug for SqsQueue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("SqsQueue").field(&self.0.name).finish()
    }
}

impl SqsQueue {
    pub(super) fn new(name: &str, options: &SqsOptions, clock: Clock) -> Self {
        let state = Mutex::new(State {
            messages: Messages::new(name, options),
            ids: Ids::new(name, options.seed, options.start),
            redrive: None,
            attributes: BTreeMap::new(),
            faults: Faults::default(),
            stats: QueueStats::default(),
        });
        Self(Arc::new(Shared {
            name: name.into(),
            clock,
            latency: options.latency,
            state,
            changed: Notify::new(),
        }))
    }

    /// Its ARN, in us-east-1.
    pub fn arn(&self) -> String {
        format!("arn:aws:sqs:{AWS_REGION}:{AWS_ACCOUNT_ID}:{}", self.0.name)
    }

    /// Adds a message at once, with no check of its size or characters.
    pub fn send(&self, body: impl Into<String>) {
        self.enqueue(body.into());
    }

    /// How many messages it has now.
    pub fn depth(&self) -> Depth {
        self.0.state.lock().messages.depth()
    }

    /// Makes a receive move a message to `dead_letters` once it has been delivered `max_receives` times.
    pub fn redrive_to(&self, dead_letters: &SqsQueue, max_receives: u32) {
        self.0.state.lock().redrive = Some((dead_letters.clone(), max_receives));
    }

    /// What has been asked of it so far.
    pub fn stats(&self) -> QueueStats {
        self.0.state.lock().stats
    }

    /// Strikes the next `times` calls of `action`, or all until cleared. A call meets only the oldest fault.
    pub fn fault(&self, action: SqsAction, effect: SqsEffect, times: Option<u32>) {
        self.0.state.lock().faults.add(action, effect, times);
    }

    /// Removes every fault. A call that already hangs stays hung.
    pub fn clear_faults(&self) {
        self.0.state.lock().faults.clear();
    }

    /// Takes 1 to `max` (at most 10) messages and hides them for `visibility` (at most 12 hours), or gives
    /// none after `wait` (at most 20 seconds).
    pub async fn receive(
        &self,
        max: usize,
        wait: Duration,
        visibility: Duration,
    ) -> Result<Vec<Delivery>, SqsError> {
        self.with_latency(async {
            self.arrive(SqsAction::Receive).await?;
            for (in_range, name) in [
                ((1..=LARGEST_BATCH).contains(&max), "MaxNumberOfMessages"),
                (wait <= LONGEST_POLL, "WaitTimeSeconds"),
                (visibility <= LONGEST_HIDING, "VisibilityTimeout"),
            ] {
                if !in_range {
                    return Err(SqsError::invalid_parameter(format!("The value of {name} is out of range.")));
                }
            }
            Ok(self.poll(max, Instant::now() + wait, visibility).await)
        })
        .await
    }

    /// Deletes by 1 to 10 receipts, with a result for each. A superseded one succeeds and deletes nothing.
    pub async fn delete(&self, receipts: &[String]) -> Result<Vec<EntryResult>, SqsError> {
        self.batch(SqsAction::Delete, receipts, |state, receipt| {
            state.stats.deleted += u64::from(state.messages.delete(receipt)?);
            Ok(())
        })
        .await
    }

    /// Hides the messages of 1 to 10 receipts for `timeout` from now, with a result for each.
    pub async fn change_visibility(
        &self,
        receipts: &[String],
        timeout: Duration,
    ) -> Result<Vec<EntryResult>, SqsError> {
        let changes: Vec<_> = receipts.iter().map(|receipt| (receipt.as_str(), timeout)).collect();
        self.change_each(&changes).await
    }

    pub(super) async fn change_each(
        &self,
        changes: &[(&str, Duration)],
    ) -> Result<Vec<EntryResult>, SqsError> {
        self.batch(SqsAction::ChangeVisibility, changes, |state, &(receipt, timeout)| {
            state.messages.change_visibility(receipt, timeout)?;
            self.0.changed.notify_waiters();
            Ok(())
        })
        .await
    }

    /// Returns the message's id.
    pub(super) fn enqueue(&self, body: String) -> String {
        let id = self.0.state.lock().ids.uuid();
        self.push(Message::new(id.clone(), body, self.0.clock.now()));
        id
    }

    pub(super) fn redrive(&self) -> Option<(SqsQueue, u32)> {
        self.0.state.lock().redrive.clone()
    }

    /// The attributes that it was created with.
    pub(super) fn given_attributes(&self) -> BTreeMap<String, String> {
        self.0.state.lock().attributes.clone()
    }

    pub(super) fn set_given_attributes(&self, attributes: BTreeMap<String, String>) {
        self.0.state.lock().attributes = attributes;
    }

    fn push(&self, message: Message) {
        self.0.state.lock().messages.push(message);
        self.0.changed.notify_waiters();
    }

    async fn with_latency<T>(&self, call: impl Future<Output = T>) -> T {
        let answer = call.await;
        pause(self.0.latency).await;
        answer
    }

    /// Counts a call and plays its fault. Returns what a fault makes of each entry, if one does.
    async fn arrive(&self, action: SqsAction) -> Result<Option<EntryResult>, SqsError> {
        let effect = {
            let mut state = self.0.state.lock();
            match action {
                SqsAction::Receive => state.stats.receives += 1,
                SqsAction::Delete => state.stats.delete_calls += 1,
                SqsAction::ChangeVisibility => state.stats.visibility_calls += 1,
            }
            state.faults.strike(action)
        };
        match effect {
            None => Ok(None),
            Some(SqsEffect::Hang) => std::future::pending().await,
            Some(SqsEffect::Error { status, code }) => {
                Err(SqsError { code, message: "The simulator was told to fail this call.".into(), status })
            }
            Some(SqsEffect::FailEntries { sender_fault }) => {
                let code = if sender_fault { "ReceiptHandleIsInvalid" } else { "InternalError" };
                Ok(Some(EntryResult::Failed { code: code.into(), sender_fault }))
            }
            Some(SqsEffect::OmitEntries) => Ok(Some(EntryResult::Unlisted)),
        }
    }

    async fn batch<T>(
        &self,
        action: SqsAction,
        entries: &[T],
        apply: impl Fn(&mut State, &T) -> Result<(), EntryResult>,
    ) -> Result<Vec<EntryResult>, SqsError> {
        self.with_latency(async {
            let forced = self.arrive(action).await?;
            check_size(entries.len())?;
            if let Some(result) = forced {
                return Ok(vec![result; entries.len()]);
            }
            let mut state = self.0.state.lock();
            Ok(entries
                .iter()
                .map(|entry| apply(&mut state, entry).err().unwrap_or(EntryResult::Ok))
                .collect())
        })
        .await
    }

    async fn poll(&self, max: usize, deadline: Instant, visibility: Duration) -> Vec<Delivery> {
        loop {
            // Made before the look, so that a send just after it is not missed.
            let changed = self.0.changed.notified();
            let deliveries = self.take(max, visibility);
            if !deliveries.is_empty() || Instant::now() >= deadline {
                return deliveries;
            }
            let expiry = self.0.state.lock().messages.next_expiry();
            // Woken or timed out, the next step is to look again.
            let _ = timeout_at(expiry.map_or(deadline, |expiry| expiry.min(deadline)), changed).await;
        }
    }

    fn take(&self, max: usize, visibility: Duration) -> Vec<Delivery> {
        let (dead_letters, max_receives) = self.redrive().unzip();
        let taken = {
            let mut state = self.0.state.lock();
            let taken = state.messages.take(max, visibility, max_receives, self.0.clock.now());
            state.stats.deliveries += taken.deliveries.len() as u64;
            taken
        };
        // Outside the lock, since two queues may redrive to each other.
        if let Some(dead_letters) = dead_letters {
            for message in taken.exhausted {
                dead_letters.push(message.dead_lettered_by(self.arn()));
            }
        }
        taken.deliveries
    }
}
