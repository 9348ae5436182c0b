//! Receive, commit, and only then delete.
//!
//! A bad message is held and deleted; only one that has a secret, or that can't be stored, comes again.
//! While the database is down nothing is received, and what is in hand stays hidden. Either would otherwise
//! run up receive counts, and drain good messages into the dead-letter queue.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;
use trueshelf_core::event::MessageKind;
use trueshelf_core::node::QueueReport;

use super::client::{BATCH, Entry, HIDE_FOR, Queue, QueueError, with_timeout};
use super::health::{QueueHealth, Stage};
use super::storing::{BatchWriter, Failure, Stored};
use crate::Engine;

/// Shorter than SQS allows, because shutdown waits for it: an abandoned poll can still take messages.
const POLL_WAIT: Duration = Duration::from_secs(5);
/// At shutdown, what wasn't stored must outwait the other open polls, or each would receive it in turn.
const GIVE_BACK_AFTER: Duration = Duration::from_secs(POLL_WAIT.as_secs() + 1);
const EXTEND_EVERY: Duration = Duration::from_secs(10);
/// Soon enough for many tries before a message shows, after which a FIFO queue refuses its receipt.
const EXTEND_AGAIN_AFTER: Duration = Duration::from_secs(2);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// Long enough for a message that failed to come again.
const BACK_WITHIN: Duration = Duration::from_secs(HIDE_FOR.as_secs() + 15);
const DELETE_ATTEMPTS: u32 = 3;

pub struct QueueSource {
    /// What to call it in logs and in status.
    pub name: String,
    pub queue: Arc<dyn Queue>,
    pub carries: MessageKind,
    /// How many long polls to keep open.
    pub pollers: usize,
}

pub(crate) struct Consumer {
    engine: Engine,
    source: QueueSource,
    /// When a message last failed by itself, and whether it had a group. If so, messages are received one
    /// at a time while it may come again: those behind it would otherwise be received with it each time,
    /// and follow it into the dead-letter queue untried.
    last_failure: Mutex<Option<(Instant, bool)>>,
    health: QueueHealth,
}

impl Consumer {
    pub(crate) fn new(engine: Engine, source: QueueSource) -> Arc<Self> {
        let health = QueueHealth::new(source.name.clone());
        Arc::new(Self { engine, source, last_failure: Mutex::default(), health })
    }

    pub(crate) fn pollers(&self) -> usize {
        self.source.pollers
    }

    pub(crate) fn report(&self) -> QueueReport {
        self.health.report()
    }

    /// One of the queue's pollers.
    pub(crate) async fn poll(self: Arc<Self>, mut rng: fastrand::Rng, stop: CancellationToken) {
        let mut backoff = FIRST_BACKOFF;
        while stop.run_until_cancelled(self.until_able_to_store()).await.is_some() {
            if self.pass(&stop).await.is_ok() {
                backoff = FIRST_BACKOFF;
            } else {
                stop.run_until_cancelled(sleep(backoff.mul_f64(1.0 + rng.f64()))).await;
                backoff = (backoff * 2).min(LONGEST_BACKOFF);
            }
        }
    }

    async fn until_able_to_store(&self) {
        // Neither fails: this consumer keeps both senders alive.
        let _ = self.health.stuck.subscribe().wait_for(|stuck| *stuck == 0).await;
        let _ = self.engine.store.writable().wait_for(|writable| *writable).await;
    }

    /// One poll, and all that follows from it.
    async fn pass(&self, stop: &CancellationToken) -> Result<(), QueueError> {
        let recent_failure = self.last_failure.lock().filter(|(at, _)| at.elapsed() < BACK_WITHIN);
        if recent_failure.is_none() {
            self.health.note(Stage::Message, None);
        }
        let most = if recent_failure.is_some_and(|(_, in_group)| in_group) { 1 } else { BATCH };
        let received = with_timeout(POLL_WAIT, self.source.queue.receive(most, POLL_WAIT, HIDE_FOR)).await;
        self.health
            .note(Stage::Receive, received.as_ref().err().map(|error| format!("can't receive: {error}")));
        let messages = received?;
        {
            let report = &mut *self.health.totals.lock();
            report.last_poll_at = Some(self.engine.store.now());
            report.received += messages.len() as u64;
        }
        if messages.is_empty() {
            return Ok(());
        }

        let receipts: Vec<_> = messages.iter().map(|message| message.receipt.clone()).collect();
        let writer = BatchWriter::new(&self.engine, self.source.carries, &self.health, stop);
        let stored = tokio::select! {
            biased;
            stored = writer.store(&messages) => stored,
            never = self.keep_hidden(&receipts) => match never {},
        };
        let Some(Stored { finished, failure }) = stored else {
            if let Err(cause) = self.hide(&receipts, GIVE_BACK_AFTER).await {
                tracing::warn!(queue = self.source.name, "can't give messages back early: {cause}");
            }
            return Ok(());
        };
        if let Some(Failure { cause, in_group }) = failure {
            *self.last_failure.lock() = Some((Instant::now(), in_group));
            let effect = if in_group { ", and holds up its group" } else { "" };
            self.health.note(Stage::Message, Some(format!("a message can't be stored{effect}: {cause}")));
        }
        self.delete(finished, stop).await;
        Ok(())
    }

    async fn keep_hidden(&self, receipts: &[String]) -> std::convert::Infallible {
        let mut failures = 0;
        loop {
            // By the time that it has tried for as long as they stay hidden, there is no more hurry.
            let is_urgent = failures > 0 && EXTEND_AGAIN_AFTER * failures < HIDE_FOR;
            sleep(if is_urgent { EXTEND_AGAIN_AFTER } else { EXTEND_EVERY }).await;
            match self.hide(receipts, HIDE_FOR).await {
                Ok(()) => failures = 0,
                Err(cause) => {
                    if failures == 0 {
                        tracing::warn!(queue = self.source.name, "can't keep messages hidden: {cause}");
                    }
                    failures += 1;
                }
            }
        }
    }

    /// Fails if any entry does. That costs a redelivery, which is a duplicate but counts towards the
    /// dead-letter policy.
    async fn hide(&self, receipts: &[String], hide_for: Duration) -> Result<(), QueueError> {
        let entries = with_timeout(Duration::ZERO, self.source.queue.hide(receipts, hide_for)).await?;
        entries.into_iter().try_for_each(|entry| match entry {
            Entry::Done => Ok(()),
            Entry::Failed(cause) | Entry::Refused(cause) => Err(QueueError(cause)),
        })
    }

    async fn delete(&self, mut receipts: Vec<String>, stop: &CancellationToken) {
        let mut deleted = 0;
        let mut problem = None;
        let wanted = receipts.len() as u64;
        for attempt in 0..DELETE_ATTEMPTS {
            if receipts.is_empty() {
                break;
            }
            // A shutdown waits for no retry: what is left comes again, as a duplicate.
            if attempt > 0 && stop.run_until_cancelled(sleep(FIRST_BACKOFF * attempt)).await.is_none() {
                break;
            }
            let entries = with_timeout(Duration::ZERO, self.source.queue.delete(&receipts)).await;
            let entries = entries.unwrap_or_else(|error| vec![Entry::Failed(error.0); receipts.len()]);
            for (receipt, entry) in std::mem::take(&mut receipts).into_iter().zip(entries) {
                match entry {
                    Entry::Done => deleted += 1,
                    Entry::Refused(cause) => problem = Some(cause),
                    Entry::Failed(cause) => {
                        problem = Some(cause);
                        receipts.push(receipt);
                    }
                }
            }
        }
        if wanted > 0 {
            let problem = problem.filter(|_| deleted < wanted);
            self.health
                .note(Stage::Delete, problem.map(|cause| format!("can't delete stored messages: {cause}")));
        }
        let report = &mut *self.health.totals.lock();
        report.deleted += deleted;
        report.delete_failures += wanted - deleted;
    }
}
