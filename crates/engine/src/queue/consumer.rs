//! Receive, commit, and only then delete.
//!
//! No message is ever failed by letting it come again: a bad one is held and deleted, and while the
//! database is down nothing is received and what is in hand stays hidden. Either would otherwise run up
//! receive counts, and drain good messages into the dead-letter queue.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use trueshelf_core::chain;
use trueshelf_core::event::{HeldReason, Record, Splitter};
use trueshelf_store::{Outcome, QueueReport};

use super::{Entry, Message, QueueError, QueueSource};
use crate::Engine;

/// Shorter than SQS allows, because shutdown waits for it: an abandoned poll can still take messages.
const POLL_WAIT: Duration = Duration::from_secs(5);
/// At shutdown, what wasn't stored must outwait the other open polls, or each would receive it in turn.
const GIVE_BACK_AFTER: Duration = Duration::from_secs(POLL_WAIT.as_secs() + 1);
const HIDE_FOR: Duration = Duration::from_secs(30);
const EXTEND_EVERY: Duration = Duration::from_secs(10);
/// How long past its own wait any call may take.
const CALL_TIMEOUT: Duration = Duration::from_secs(8);
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(10);
const COMMIT_RETRY: Duration = Duration::from_secs(1);
const DELETE_ATTEMPTS: u32 = 3;

pub(crate) struct Consumer {
    engine: Engine,
    source: QueueSource,
    /// How many pollers hold messages that they have failed to commit.
    stuck: watch::Sender<usize>,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    report: QueueReport,
    /// One for each [`Stage`], since a queue can be polled well while nothing can be deleted from it.
    problems: [Option<String>; 3],
}

#[derive(Clone, Copy)]
enum Stage {
    Receive,
    Commit,
    Delete,
}

impl Consumer {
    pub(crate) fn new(engine: Engine, source: QueueSource) -> Arc<Self> {
        Arc::new(Self { engine, source, stuck: watch::Sender::new(0), health: Mutex::default() })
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
        let received = limited(POLL_WAIT, self.source.queue.receive(POLL_WAIT, HIDE_FOR)).await;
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
        let committed = tokio::select! {
            biased;
            committed = self.commit(&messages, stop) => committed,
            never = self.keep_hidden(&receipts) => match never {},
        };
        match committed {
            Some(finished) => self.delete(finished, stop).await,
            None => self.hide(&receipts, GIVE_BACK_AFTER).await,
        }
        Ok(())
    }

    /// Tries until the messages are stored, and gives the receipts to delete; none if stopped first.
    async fn commit(&self, messages: &[Message], stop: &CancellationToken) -> Option<Vec<String>> {
        let events: Vec<_> = messages.iter().map(|message| events_in(&message.body)).collect();
        let mut stuck = false;
        let outcomes = loop {
            let records = events.iter().flatten().map(|bytes| Record::whole(bytes));
            let result = self.engine.ingest_records(&self.source.name, records).await;
            self.note(
                Stage::Commit,
                result.as_ref().err().map(|error| format!("can't store: {}", chain(error))),
            );
            if let Ok(outcomes) = result {
                break Some(outcomes);
            }
            if !std::mem::replace(&mut stuck, true) {
                self.stuck.send_modify(|count| *count += 1);
            }
            if stop.run_until_cancelled(sleep(COMMIT_RETRY)).await.is_none() {
                break None;
            }
        };
        if stuck {
            self.stuck.send_modify(|count| *count -= 1);
        }

        // A secret's bytes weren't stored, so its message stays for whoever needs them.
        let is_secret =
            |outcome: &Outcome| matches!(outcome, Outcome::Held { reason: HeldReason::Secret, .. });
        let mut outcomes = outcomes?.into_iter();
        let finished = messages
            .iter()
            .zip(&events)
            .filter(|(_, events)| outcomes.by_ref().take(events.len()).filter(is_secret).count() == 0);
        Some(finished.map(|(message, _)| message.receipt.clone()).collect())
    }

    async fn keep_hidden(&self, receipts: &[String]) -> std::convert::Infallible {
        loop {
            sleep(EXTEND_EVERY).await;
            self.hide(receipts, HIDE_FOR).await;
        }
    }

    /// A failure costs only a redelivery, which is then a duplicate.
    async fn hide(&self, receipts: &[String], hide_for: Duration) {
        if let Err(error) = limited(Duration::ZERO, self.source.queue.hide(receipts, hide_for)).await {
            tracing::warn!(queue = self.source.name, "can't change visibility: {error}");
        }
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
    fn note(&self, stage: Stage, problem: Option<String>) {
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
async fn limited<T>(
    wait: Duration,
    call: impl Future<Output = Result<T, QueueError>>,
) -> Result<T, QueueError> {
    let limit = wait + CALL_TIMEOUT;
    timeout(limit, call).await.unwrap_or_else(|_| Err(QueueError(format!("no answer within {limit:?}"))))
}

/// A message is one event, unless it is an array of them, as from a Pipe. Never empty.
fn events_in(body: &str) -> Vec<Vec<u8>> {
    let body = body.trim_start_matches('\u{FEFF}');
    let mut events = Vec::new();
    if body.trim_start().starts_with('[') {
        let (mut splitter, mut keep) =
            (Splitter::default(), |record: Record<'_>| events.push(record.bytes.to_vec()));
        splitter.feed(body.as_bytes(), &mut keep);
        splitter.finish(&mut keep);
    }
    if events.is_empty() {
        events.push(body.into());
    }
    events
}
