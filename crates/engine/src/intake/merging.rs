//! Small arrivals that wait together are stored as one.
//!
//! Most of what a single event costs is the same for hundreds: the statements, the seller's totals and
//! the sync. Nothing waits for company, so a lone arrival is stored at once.
//!
//! The callers take turns to drive the write. If one gives up, the next drives the same write to its end:
//! writing again would find the events stored, and count them as duplicates of themselves.

use std::pin::Pin;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use trueshelf_store::{Arrival, Error, Outcome, Result, Store};

/// A larger arrival gains nothing, and would keep the small ones waiting.
const SMALL: usize = 64;
const MAX_MERGED: usize = 256;

#[derive(Default)]
pub(crate) struct Merger {
    waiting: Mutex<Vec<(Arrival, oneshot::Sender<Reply>)>>,
    current: tokio::sync::Mutex<Option<Write>>,
}

enum Reply {
    Final(Result<Vec<Outcome>>),
    /// The write failed, perhaps because of another caller's events.
    SharedFailure(Error),
}

struct Write {
    storing: Pin<Box<dyn Future<Output = Result<Vec<Outcome>>> + Send>>,
    /// Each caller, and how many of the outcomes are its own.
    callers: Vec<(oneshot::Sender<Reply>, usize)>,
}

impl Merger {
    pub(super) async fn ingest(&self, store: &Store, arrival: Arrival) -> Result<Vec<Outcome>> {
        // A merged write runs on whichever caller's handle, so it can have no scope.
        if arrival.verdicts.len() > SMALL || !store.scope().is_everything() {
            return store.ingest(arrival).await;
        }
        // Declared first, so that it is dropped after `answer`.
        let _on_leaving = CancelIfUnwanted(self);
        let (reply, mut answer) = oneshot::channel();
        let copy = Arrival { origin: arrival.origin.clone(), verdicts: arrival.verdicts.clone() };
        self.waiting.lock().push((copy, reply));
        let reply = loop {
            let mut current = tokio::select! {
                biased;
                reply = &mut answer => break reply.expect("a write is dropped only once no caller waits"),
                current = self.current.lock() => current,
            };
            // On another thread, the answer may have come between the two looks.
            if let Ok(reply) = answer.try_recv() {
                break reply;
            }
            current.take_if(|write| write.is_unwanted());
            let result = current.get_or_insert_with(|| self.start_write(store)).storing.as_mut().await;
            current.take().expect("it was just awaited").answer(result);
        };
        match reply {
            Reply::Final(result) => result,
            Reply::SharedFailure(error) => {
                let outcomes = store.ingest(arrival).await?;
                // A commit can happen and still be reported as failed, so a duplicate may be our own event.
                if outcomes.contains(&Outcome::Duplicate) { Err(error) } else { Ok(outcomes) }
            }
        }
    }

    /// Merges the oldest arrivals of one origin, which a held message must name.
    fn start_write(&self, store: &Store) -> Write {
        let mut waiting = self.waiting.lock();
        waiting.retain(|(_, reply)| !reply.is_closed());
        let origin = waiting.first().map(|(arrival, _)| arrival.origin.clone()).unwrap_or_default();
        let mut verdicts = Vec::new();
        let mut callers = Vec::new();
        for (arrival, reply) in waiting.extract_if(.., |(it, _)| it.origin == origin).take(MAX_MERGED) {
            callers.push((reply, arrival.verdicts.len()));
            verdicts.extend(arrival.verdicts);
        }
        let store = store.clone();
        Write { storing: Box::pin(async move { store.ingest(Arrival { origin, verdicts }).await }), callers }
    }
}

impl Write {
    fn is_unwanted(&self) -> bool {
        self.callers.iter().all(|(reply, _)| reply.is_closed())
    }

    fn answer(self, result: Result<Vec<Outcome>>) {
        let is_shared = self.callers.len() > 1;
        let mut result = result.map(Vec::into_iter);
        for (reply, count) in self.callers {
            // Its caller may have given up.
            let _ = reply.send(match &mut result {
                Ok(outcomes) => Reply::Final(Ok(outcomes.take(count).collect())),
                Err(error) if is_shared => Reply::SharedFailure(error.clone()),
                Err(error) => Reply::Final(Err(error.clone())),
            });
        }
    }
}

/// A write that no one drives would keep its place in the database's queue until the next arrival.
struct CancelIfUnwanted<'a>(&'a Merger);

impl Drop for CancelIfUnwanted<'_> {
    fn drop(&mut self) {
        if let Ok(mut current) = self.0.current.try_lock() {
            current.take_if(|write| write.is_unwanted());
        }
    }
}
