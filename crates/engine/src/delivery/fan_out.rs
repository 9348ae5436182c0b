//! Sends a page of changes, several records at a time and each record's in order.
//!
//! One at a time, a receiver 100 ms away would take ten changes a second, and a sweep makes a hundred.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::Instant;
use trueshelf_core::change::{Change, FeedCursor};
use trueshelf_store::ChangePage;

use super::receiver::{Receiver, SendError, message_id, record_of};

const MAX_IN_FLIGHT: usize = 8;
/// After this many failures in a row it is the receiver that fails, and not one change.
const GIVE_UP_AFTER: u32 = 3;
/// No change is started later than this, so that progress is saved and an operator is heard.
const LONGEST_ROUND: Duration = Duration::from_secs(1);

/// What came of one round of sending.
pub(super) struct SendResult {
    pub(super) reached: FeedCursor,
    pub(super) delivered: u64,
    /// The error, and the change that it keeps the place from passing.
    pub(super) failure: Option<(SendError, Option<FeedCursor>)>,
}

impl SendResult {
    pub(super) fn at(reached: FeedCursor) -> Self {
        Self { reached, delivered: 0, failure: None }
    }
}

#[derive(Default)]
pub(super) struct FanOut {
    /// Changes that were taken while an earlier one was not. A restart forgets them, and sends them again.
    taken_early: BTreeSet<FeedCursor>,
    /// Until the receiver takes something, it gets one request at a time.
    answering: bool,
}

impl FanOut {
    pub(super) async fn send(
        &mut self,
        receiver: &Arc<Receiver>,
        after: FeedCursor,
        replays: u64,
        page: ChangePage,
    ) -> SendResult {
        let unsent = page.items.iter().filter(|change| !self.taken_early.contains(&change.cursor));
        let mut line: Vec<_> = unsent.map(|change| (record_of(change), change)).collect();
        let mut in_flight = JoinSet::new();
        let mut failed = BTreeMap::new();
        // The records with a change in flight, or with one that has failed.
        let mut busy = BTreeSet::new();
        let mut sent = SendResult::at(after);
        let mut in_a_row = 0;
        let mut retry_after = None;
        let mut is_gone = false;
        let started = Instant::now();
        loop {
            let may_start = in_a_row < GIVE_UP_AFTER
                && retry_after.is_none()
                && !is_gone
                && started.elapsed() < LONGEST_ROUND;
            while may_start
                && in_flight.len() < if self.answering { MAX_IN_FLIGHT } else { 1 }
                && let Some(index) = next_in(&line, &busy)
            {
                let (record, change) = line.remove(index);
                busy.insert(record.clone());
                let receiver = receiver.clone();
                let change = change.clone();
                in_flight.spawn(async move {
                    let result = receiver.send(&change, &message_id(&change), replays).await;
                    (record, change.cursor, result)
                });
            }
            let Some(ended) = in_flight.join_next().await else { break };
            let (record, cursor, result) = ended.expect("a delivery panicked");
            self.answering = result.is_ok();
            match result {
                Ok(()) => {
                    busy.remove(&record);
                    self.taken_early.insert(cursor);
                    sent.delivered += 1;
                    in_a_row = 0;
                }
                Err(failure) => {
                    retry_after = retry_after.max(failure.retry_after);
                    is_gone |= failure.is_gone;
                    in_a_row += 1;
                    failed.insert(cursor, failure);
                }
            }
        }

        let cursors = || page.items.iter().map(|change| change.cursor);
        let first_left = cursors().find(|cursor| !self.taken_early.contains(cursor));
        sent.reached = match first_left {
            Some(left) => cursors().rfind(|cursor| *cursor < left).unwrap_or(after),
            None => page.next,
        };
        self.taken_early.retain(|cursor| *cursor > sent.reached);
        // A 410 is the last word, whichever change it answers.
        let worst = failed.into_iter().min_by_key(|(cursor, failure)| (!failure.is_gone, *cursor));
        sent.failure = worst.map(|(cursor, failure)| {
            (SendError { retry_after, ..failure }, first_left.filter(|left| *left == cursor))
        });
        sent
    }
}

/// The first change that can start. One with no record waits for all before it, and holds up all after it.
fn next_in(line: &[(Option<String>, &Change)], busy: &BTreeSet<Option<String>>) -> Option<usize> {
    if busy.is_empty() || busy.contains(&None) {
        return (busy.is_empty() && !line.is_empty()).then_some(0);
    }
    line.iter().take_while(|(record, _)| record.is_some()).position(|(record, _)| !busy.contains(record))
}
