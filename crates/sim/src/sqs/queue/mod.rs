//! A queue's calls, with their waits and faults. The HTTP routes are a thin layer over these.

mod send;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};

use super::attributes::{REDRIVE, redrive_policy, with_defaults};
use super::batch::check_size;
use super::faults::Faults;
use super::fifo::{self, Recent};
use super::limits::{LARGEST_BATCH, LONGEST_HIDING, LONGEST_POLL};
use super::messages::Messages;
use super::{Delivery, Depth, EntryResult, SentMessage, SqsAction, SqsEffect, SqsError, SqsOptions};
use crate::accounts::{AWS_ACCOUNT_ID, AWS_REGION};
use crate::clock::{Clock, pause};
use crate::ids::Ids;

/// What has been asked of a queue. Calls count when they arrive, whatever their answer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct QueueStats {
    /// Messages that the queue has taken, each counted once.
    pub sent: u64,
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

/// A queue: FIFO if its name ends in `.fifo`, and otherwise standard. Clones share it.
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
    /// By deduplication id, and by group too if that is the queue's scope.
    sends: Recent<(Option<String>, String), SentMessage>,
    /// By receive attempt id.
    attempts: Recent<String, Vec<Delivery>>,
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
            sends: Recent::new(),
            attempts: Recent::new(),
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

    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// Whether its name ends in `.fifo`.
    pub fn is_fifo(&self) -> bool {
        self.0.name.ends_with(fifo::SUFFIX)
    }

    /// What `GetQueueAttributes` answers for `All`.
    pub fn attributes(&self) -> BTreeMap<String, String> {
        let given = self.0.state.lock().attributes.clone();
        let mut attributes = with_defaults(given, self.is_fifo());
        let depth = self.depth();
        attributes.insert("QueueArn".into(), self.arn());
        attributes.insert("ApproximateNumberOfMessages".into(), depth.visible.to_string());
        attributes.insert("ApproximateNumberOfMessagesNotVisible".into(), depth.hidden.to_string());
        if let Some((dead_letters, max_receives)) = self.redrive() {
            attributes.insert(REDRIVE.into(), redrive_policy(&dead_letters.arn(), max_receives));
        }
        attributes
    }

    /// How many messages it has now.
    pub fn depth(&self) -> Depth {
        self.0.state.lock().messages.depth()
    }

    /// Ends every visibility timeout now, as if it had been waited out.
    pub fn time_out_all(&self) {
        self.0.state.lock().messages.time_out_all();
        self.0.changed.notify_waiters();
    }

    /// Makes a receive move a message to `dead_letters` once it has been delivered `max_receives` times.
    ///
    /// # Panics
    ///
    /// If only one of the two is FIFO.
    pub fn redrive_to(&self, dead_letters: &SqsQueue, max_receives: u32) {
        assert_eq!(
            self.is_fifo(),
            dead_letters.is_fifo(),
            "a dead-letter queue must be of its source's type"
        );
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
        self.receive_attempt(None, max, wait, visibility).await
    }

    /// [`receive`](Self::receive) with a `ReceiveRequestAttemptId`. A FIFO queue answers a repeat within five
    /// minutes with the same messages and receipts, unless one was deleted or had its visibility changed.
    pub async fn receive_attempt(
        &self,
        attempt_id: Option<&str>,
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
            let attempt_id = attempt_id.filter(|_| self.is_fifo()).map(str::to_owned);
            if let Some(repeated) = attempt_id.as_ref().and_then(|id| self.repeat(id, visibility)) {
                return Ok(repeated);
            }
            let deliveries = self.poll(max, Instant::now() + wait, visibility).await;
            if let Some(id) = attempt_id.filter(|_| !deliveries.is_empty()) {
                self.0.state.lock().attempts.insert(id, deliveries.clone());
            }
            Ok(deliveries)
        })
        .await
    }

    /// Deletes by 1 to 10 receipts, with a result for each. On a standard queue a superseded one
    /// succeeds and deletes nothing. On a FIFO queue an expired one fails.
    pub async fn delete(&self, receipts: &[String]) -> Result<Vec<EntryResult>, SqsError> {
        self.batch(SqsAction::Delete, receipts, |state, receipt| {
            state.stats.deleted += u64::from(state.messages.delete(receipt)?);
            if self.is_fifo() {
                // It may have unlocked a group.
                self.0.changed.notify_waiters();
            }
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

    pub(super) fn redrive(&self) -> Option<(SqsQueue, u32)> {
        self.0.state.lock().redrive.clone()
    }

    pub(super) fn set_given_attributes(&self, attributes: BTreeMap<String, String>) {
        self.0.state.lock().attributes = attributes;
    }

    fn repeat(&self, attempt_id: &String, visibility: Duration) -> Option<Vec<Delivery>> {
        let mut state = self.0.state.lock();
        let deliveries = state.attempts.get(attempt_id)?.clone();
        state.messages.renew(&deliveries, visibility).then(|| {
            state.stats.deliveries += deliveries.len() as u64;
            self.0.changed.notify_waiters();
            deliveries
        })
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
            state.faults.trigger(action)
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
                dead_letters.accept_dead_letter(message, self.arn());
            }
        }
        taken.deliveries
    }
}
