//! Small arrivals that wait together are stored as one.
//!
//! Most of what a single event costs is the same for hundreds: the statements, the seller's totals and
//! the sync. Nothing waits for company, so a lone arrival is stored at once.

use parking_lot::Mutex;
use tokio::sync::oneshot;
use trueshelf_store::{Arrival, Outcome, Result, Store};

/// A larger arrival gains nothing, and would keep the small ones waiting.
const SMALL: usize = 64;
const MAX_MERGED: usize = 256;

#[derive(Default)]
pub(crate) struct Merger {
    waiting: Mutex<Vec<Waiting>>,
    /// Whoever holds this stores for all.
    turn: tokio::sync::Mutex<()>,
}

struct Waiting {
    arrival: Arrival,
    reply: oneshot::Sender<Result<Vec<Outcome>>>,
}

impl Merger {
    pub(super) async fn ingest(&self, store: &Store, arrival: Arrival) -> Result<Vec<Outcome>> {
        if arrival.verdicts.len() > SMALL {
            return store.ingest(arrival).await;
        }
        let (reply, mut answer) = oneshot::channel();
        let copy = Arrival { origin: arrival.origin.clone(), verdicts: arrival.verdicts.clone() };
        self.waiting.lock().push(Waiting { arrival: copy, reply });
        let answered = loop {
            tokio::select! {
                biased;
                answered = &mut answer => break answered,
                _turn = self.turn.lock() => store_as_one(store, self.take_oldest()).await,
            }
        };
        match answered {
            Ok(outcomes) => outcomes,
            // The merged write failed, perhaps for another's sake, or its caller gave up on it.
            Err(_) => store.ingest(arrival).await,
        }
    }

    /// Only of one origin, which a held message must name.
    fn take_oldest(&self) -> Vec<Waiting> {
        let mut waiting = self.waiting.lock();
        waiting.retain(|it| !it.reply.is_closed());
        let origin = waiting.first().map(|it| it.arrival.origin.clone());
        waiting.extract_if(.., |it| Some(&it.arrival.origin) == origin.as_ref()).take(MAX_MERGED).collect()
    }
}

async fn store_as_one(store: &Store, group: Vec<Waiting>) {
    let mut merged = Arrival { origin: String::new(), verdicts: Vec::new() };
    let mut replies = Vec::new();
    for Waiting { arrival, reply } in group {
        replies.push((reply, arrival.verdicts.len()));
        merged.origin = arrival.origin;
        merged.verdicts.extend(arrival.verdicts);
    }
    if replies.is_empty() {
        return;
    }
    match store.ingest(merged).await {
        Ok(outcomes) => {
            let mut outcomes = outcomes.into_iter();
            for (reply, count) in replies {
                let _ = reply.send(Ok(outcomes.by_ref().take(count).collect()));
            }
        }
        Err(error) if replies.len() == 1 => drop(replies.remove(0).0.send(Err(error))),
        // Dropping the replies has each try alone.
        Err(_) => {}
    }
}
