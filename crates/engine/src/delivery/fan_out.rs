//! Sends a page of changes, several records at a time and each record's in order.
//!
//! One at a time, a receiver 100 ms away would take ten changes a second, and a sweep makes a hundred.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use tokio::task::JoinSet;
use tokio::time::Instant;
use trueshelf_core::change::{Change, FeedCursor};
use trueshelf_store::{ChangePage, DestinationLease};

use super::follower::Spell;
use super::receiver::Receiver;

const MAX_IN_FLIGHT: usize = 8;
/// After this many failures in a row it is the receiver that fails, and not one change.
const GIVE_UP_AFTER: u32 = 3;
/// No change is started later than this, so that progress is saved and an operator is heard.
const LONGEST_SPELL: Duration = Duration::from_secs(1);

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
        place: DestinationLease,
        page: ChangePage,
    ) -> Spell {
        let unsent = page.items.iter().filter(|change| !self.taken_early.contains(&change.cursor));
        let mut line: Vec<_> = unsent.map(|change| (record_of(change), change)).collect();
        let (mut in_flight, mut failed) = (JoinSet::new(), BTreeMap::new());
        // The records with a change in flight, or with one that has failed.
        let mut busy = BTreeSet::new();
        let (mut spell, mut in_a_row, started) = (Spell::at(place.cursor), 0, Instant::now());
        loop {
            let may_start =
                in_a_row < GIVE_UP_AFTER && spell.retry_after.is_none() && started.elapsed() < LONGEST_SPELL;
            while may_start
                && in_flight.len() < if self.answering { MAX_IN_FLIGHT } else { 1 }
                && let Some(index) = next_in(&line, &busy)
            {
                let (record, change) = line.remove(index);
                busy.insert(record.clone());
                let (receiver, change) = (receiver.clone(), change.clone());
                in_flight.spawn(async move {
                    let result =
                        receiver.send(&change, &format!("msg_{}", change.cursor), place.replays).await;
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
                    (spell.delivered, in_a_row) = (spell.delivered + 1, 0);
                }
                Err(rebuff) => {
                    (spell.retry_after, in_a_row) = (spell.retry_after.max(rebuff.retry_after), in_a_row + 1);
                    failed.insert(cursor, rebuff.error);
                }
            }
        }

        let cursors = || page.items.iter().map(|change| change.cursor);
        let first_left = cursors().find(|cursor| !self.taken_early.contains(cursor));
        spell.reached = match first_left {
            Some(left) => cursors().rfind(|cursor| *cursor < left).unwrap_or(place.cursor),
            None => page.next,
        };
        self.taken_early.retain(|cursor| *cursor > spell.reached);
        spell.failure =
            failed.pop_first().map(|(cursor, error)| (error, first_left.filter(|left| *left == cursor)));
        spell
    }
}

/// The first change that can start. One with no record waits for all before it, and holds up all after it.
fn next_in(line: &[(Option<String>, &Change)], busy: &BTreeSet<Option<String>>) -> Option<usize> {
    if busy.is_empty() || busy.contains(&None) {
        return (busy.is_empty() && !line.is_empty()).then_some(0);
    }
    line.iter().take_while(|(record, _)| record.is_some()).position(|(record, _)| !busy.contains(record))
}

/// The listing, assignment, alert or held message that a change is about. A purge or a reset is about many.
pub(super) fn record_of(change: &Change) -> Option<String> {
    #[derive(Deserialize)]
    struct Key {
        seller_id: Option<String>,
        marketplace_id: Option<String>,
        warehouse: Option<String>,
        sku: Option<String>,
        kind: Option<String>,
        subject: Option<String>,
        id: Option<u64>,
    }
    let Key { seller_id, marketplace_id, warehouse, sku, kind, subject, id } =
        serde_json::from_str(change.data.get()).ok()?;
    let names_one = sku.is_some() || kind.is_some() || id.is_some();
    names_one.then(|| {
        serde_json::json!([seller_id, marketplace_id, warehouse, sku, kind, subject, id]).to_string()
    })
}
