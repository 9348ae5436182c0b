//! Receive, commit, and only then delete.
//!
//! A bad message is held and deleted; only one that has a secret, or that can't be stored, comes again.
//! While the database is down nothing is received, and what is in hand stays hidden. Either would otherwise
//! run up receive counts, and drain good messages into the dead-letter queue.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_core::node::QueueReport;

use super::storing::{Failure, Stored, Storing};
use super::{BATCH, Entry, QueueError, QueueSource};
use crate::Engine;

/// Shorter than SQS allows, because shutdown waits for it: an abandoned poll can still take messages.
const POLL_WAIT: Duration = Duration::from_secs(5);
/// At shutdown, what wasn't stored must outwait the other open polls, or each would receive it in turn.
const GIVE_BACK_AFTER: Duration = Duration::from_secs(POLL_WAIT.as_secs() + 1);
pub(super) const HIDE_FOR: Duration = Duration::from_secs(30);
const EXTEND_EVERY: Duration = Duration::from_secs(10);
/// Soon enough for many tries before a message shows, after which a FIFO queue refuses its receipt.
const EXTEND_AGAIN_AFTER: Duration = Duration::from_secs(2);
/// How long past its own wait any call may take.
const CALL_TIMEOUT: Duration = Duration::from_secs(8);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
/// Long enough for a message that failed to come again.
const BACK_WITHIN: Duration = Duration::from_secs(HIDE_FOR.as_secs() + 15);
const DELETE_ATTEMPTS: u32 = 3;

pub(crate) struct Consumer {
    pub(super) engine: Engine,
    pub(super) source: QueueSource,
    /// How many pollers hold messages that they have failed to commit.
    pub(super) stuck: watch::Sender<usize>,
    /// When a message last failed by itself, and whether it had a group. If so, messages are received one
    /// at a time while it may come again: those behind it would otherwise be received with it each time,
    /// and follow it into the dead-letter queue untried.
    last_failure: Mutex<Option<(Instant, bool)>>,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    report: QueueReport,
    /// One for each [`Stage`], since a queue can be polled well while nothing can be deleted from it.
    problems: [Option<String>; 4],
}

#[derive(Clone, Copy)]
pub(super) enum Stage {
    Receive,
    Commit,
    Message,
    Delete,
}

impl Consumer {
    pub(crate) fn new(engine: Engine, source: QueueSource) -> Arc<Self> {
        Arc::new(Self {
            engine,
            source,
            stuck: watch::Sender::new(0),
            last_failure: Mutex::default(),
            health: Mutex::default(),
        })
    }

    pub(crate) fn pollers(&self) -> usize {
        self.source.pollers
    }

    pub(crate) fn report(&self) -> QueueReport {
        let health = self.health.lock();
        let problem = health.problems.iter().flatten().next().cloned();
        QueueReport { queue: self.source.name.clone(), problem, ..health.report.clone() }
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
        let _ = self.stuck.subscribe().wait_for(|stuck| *stuck == 0).await;
        let _ = self.engine.store.writable().wait_for(|writable| *writable).await;
    }

    /// One poll, and all that follows from it.
    async fn pass(&self, stop: &CancellationToken) -> Result<(), QueueError> {
        let recent_failure = self.last_failure.lock().filter(|(at, _)| at.elapsed() < BACK_WITHIN);
        if recent_failure.is_none() {
            self.note(Stage::Message, None);
        }
        let most = if recent_failure.is_some_and(|(_, in_group)| in_group) { 1 } else { BATCH };
        let received = limited(POLL_WAIT, self.source.queue.receive(most, POLL_WAIT, HIDE_FOR)).await;
        self.note(Stage::Receive, received.as_ref().err().map(|error| format!("can't receive: {error}")));
        let messages = received?;
        {
            let report = &mut self.health.lock().report;
            report.last_poll_at = Some(self.engine.store.now());
            report.received += messages.len() as u64;
        }
        if messages.is_empty() {
            return Ok(());
        }

        let receipts: Vec<_> = messages.iter().map(|message| message.receipt.clone()).collect();
        let stored = tokio::select! {
            biased;
            stored = Storing::new(self, stop).store(&messages) => stored,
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
            self.note(Stage::Message, Some(format!("a message can't be stored{effect}: {cause}")));
        }
        self.delete(finished, stop).await;
        Ok(())
    }

    async fn keep_hidden(&self, receipts: &[String]) -> std::convert::Infallible {
        let mut failures = 0;
        loop {
            // By the time that it has tried for as long as they stay hidden, there is no more hurry.
            let in_haste = failures > 0 && EXTEND_AGAIN_AFTER * failures < HIDE_FOR;
            sleep(if in_haste { EXTEND_AGAIN_AFTER } else { EXTEND_EVERY }).await;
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
        let entries = limited(Duration::ZERO, self.source.queue.hide(receipts, hide_for)).await?;
        entries.into_iter().try_for_each(|entry| match entry {
            Entry::Done => Ok(()),
            Entry::Failed(cause) | Entry::Refused(cause) => Err(QueueError(cause)),
        })
    }

    async fn delete(&self, mut receipts: Vec<String>, stop: &CancellationToken) {
        let (mut deleted, mut problem) = (0, None);
        let wanted = receipts.len() as u64;
        for attempt in 0..DELETE_ATTEMPTS {
            if receipts.is_empty() {
                break;
            }
            // A shutdown waits for no retry: what is left comes again, as a duplicate.
            if attempt > 0 && stop.run_until_cancelled(sleep(FIRST_BACKOFF * attempt)).await.is_none() {
                break;
            }
            let entries = limited(Duration::ZERO, self.source.queue.delete(&receipts)).await;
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
            self.note(Stage::Delete, problem.map(|cause| format!("can't delete stored messages: {cause}")));
        }
        let report = &mut self.health.lock().report;
        report.deleted += deleted;
        report.delete_failures += wanted - deleted;
    }

    /// Records how a stage went, and logs only when that changes.
    pub(super) fn note(&self, stage: Stage, problem: Option<String>) {
        let known = &mut self.health.lock().problems[stage as usize];
        match (&known, &problem) {
            (None, Some(problem)) => tracing::error!(queue = self.source.name, "{problem}"),
            (Some(old), None) => tracing::info!(queue = self.source.name, "no longer true: {old}"),
            _ => {}
        }
        *known = problem;
    }
}

/// A connection can stay open and say nothing, whatever the wait that was asked for.
pub(super) async fn limited<T>(
    wait: Duration,
    call: impl Future<Output = Result<T, QueueError>>,
) -> Result<T, QueueError> {
    let limit = wait + CALL_TIMEOUT;
    timeout(limit, call).await.unwrap_or_else(|_| Err(QueueError(format!("no answer within {limit:?}"))))
}
