use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use trueshelf_core::event::{Record, Scope};
use trueshelf_core::listing::{Document, Failure, Observation};
use trueshelf_core::node::NodeId;
use trueshelf_engine::{Engine, Settings};
use trueshelf_store::{
    Database, Heartbeat, LONGEST_LEASE, MAX_PAGE, Outcome, PageRequest, Read, ReadBy, ReadOutcome, Saved,
    Store,
};

use super::types::{Answer, Counts, Error, Finished, Ingested, Key, Listing, ReadResult};

/// A shelf runs no task that could renew a lease, so this is also how long a read may take.
const LEASE: Duration = LONGEST_LEASE;

/// A database of events and listings. Clones share it.
#[derive(Clone)]
pub struct Shelf {
    engine: Engine,
    node: NodeId,
    in_flight: Arc<Mutex<BTreeSet<Key>>>,
    /// Held while leases are taken or given up, so that one read's end can't cost another its lease.
    leasing: Arc<tokio::sync::Mutex<()>>,
}

/// The right to finish one read. Dropping it abandons the read, and the listing stays dirty.
#[derive(Debug)]
pub struct Ticket {
    ticket: trueshelf_store::Ticket,
    claim: Claim,
}

impl Ticket {
    /// What to read.
    pub fn key(&self) -> &Key {
        &self.claim.key
    }

    /// The listing's generation when the read began.
    pub fn generation(&self) -> u64 {
        self.ticket.generation.0
    }
}

/// Keeps a key in flight for as long as it lives.
#[derive(Debug)]
struct Claim {
    key: Key,
    in_flight: Arc<Mutex<BTreeSet<Key>>>,
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.in_flight.lock().remove(&self.key);
    }
}

impl Shelf {
    /// Opens a SQLite database, creating it if it is absent.
    pub async fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let database = Database::Sqlite(path.as_ref().to_owned());
        let mut rng = fastrand::Rng::new();
        let store =
            Store::open(&database, Arc::new(Timestamp::now), &mut rng).await.map_err(Error::storage)?;
        let settings =
            Settings { scope: Scope { trust_adapter: true, ..Scope::default() }, ..Settings::default() };
        let engine = Engine::new(store, settings);
        let node = NodeId::random(&mut rng);
        Ok(Self { engine, node, in_flight: Arc::default(), leasing: Arc::default() })
    }

    /// Stores one normalised record, of any seller: your adapter vouches for where it came from.
    ///
    /// Any `Ok` means that the message is durably dealt with, and may be acknowledged. The exception is
    /// one held as `secret`, whose bytes are not stored.
    pub async fn ingest(&self, event: impl AsRef<[u8]>) -> Result<Ingested, Error> {
        let outcomes = self.engine.ingest_records("library", [Record::whole(event.as_ref())]).await;
        Ok(match outcomes.map_err(Error::storage)?.pop() {
            Some(Outcome::Accepted) => Ingested::Accepted,
            Some(Outcome::Duplicate) => Ingested::Duplicate,
            Some(Outcome::Held { reason, detail }) => Ingested::Held { reason: reason.into(), detail },
            Some(Outcome::Ignored) | None => {
                unreachable!("each record has an outcome, and a shelf ignores none")
            }
        })
    }

    /// The listings that were never read or have changed since, in key order.
    pub async fn dirty_keys(&self) -> Result<Vec<Key>, Error> {
        let mut keys = Vec::new();
        let mut after = None;
        loop {
            let page = self
                .store()
                .dirty_keys(PageRequest { after, limit: MAX_PAGE })
                .await
                .map_err(Error::storage)?;
            keys.extend(page.items.into_iter().map(Key));
            after = page.next;
            if after.is_none() {
                return Ok(keys);
            }
        }
    }

    /// Call this just before asking Amazon. Gives no ticket if the listing needs no read.
    ///
    /// The shelf owns the key's seller until its reads are finished, or for 30 seconds after the last
    /// began. Pacing and retries are the caller's.
    pub async fn begin_read(&self, key: &Key) -> Result<Option<Ticket>, Error> {
        if !self.in_flight.lock().insert(key.clone()) {
            return Err(Error::AlreadyReading(key.clone()));
        }
        let claim = Claim { key: key.clone(), in_flight: self.in_flight.clone() };
        match self.ticket(key).await {
            Ok(Some(ticket)) => Ok(Some(Ticket { ticket, claim })),
            nothing => {
                self.end(claim).await;
                nothing.map(|_| None)
            }
        }
    }

    /// Saves a read, unless an event has come since its ticket was taken.
    ///
    /// A result for another key, or an item that is about another SKU or store, over 1 MiB or nested
    /// more than 64 levels deep, is refused with an error and counts as a failed read.
    pub async fn finish_read(
        &self,
        Ticket { ticket, claim }: Ticket,
        result: ReadResult,
    ) -> Result<Finished, Error> {
        let failed = |error| ReadOutcome::Failed { failure: Failure { error, isolate: false }, jitter: 0.0 };
        let checked = match result.answer {
            _ if result.key != claim.key => {
                Err(format!("it is for {}, and its ticket for {}", result.key, claim.key))
            }
            Answer::Found(item) => Document::parse(&ticket.key, &item)
                .map(|document| ReadOutcome::Observed(Observation::Found(document)))
                .map_err(|error| error.to_string()),
            Answer::NotFound => Ok(ReadOutcome::Observed(Observation::NotFound)),
            Answer::Failed(error) => Ok(failed(error)),
        };
        let refusal = checked.as_ref().err().cloned();
        let read = Read { ticket, outcome: checked.unwrap_or_else(failed) };
        let saved = self.store().finish_reads(vec![read], ReadBy::Library).await;
        self.end(claim).await;

        match (saved.map_err(Error::storage)?[0], refusal) {
            (_, Some(refusal)) => Err(Error::ResultRefused(refusal)),
            (Saved::Applied | Saved::Forgotten, _) => Ok(Finished::Applied),
            (Saved::Overtaken | Saved::AppliedButOvertaken, _) => Ok(Finished::Overtaken),
            (Saved::Fenced, _) => Ok(Finished::OwnershipLost),
            (Saved::StillDue, _) => Ok(Finished::Failed),
        }
    }

    /// One listing, if any event has named it.
    pub async fn listing(&self, key: &Key) -> Result<Option<Listing>, Error> {
        let stored = self.store().listing(key.0.clone()).await.map_err(Error::storage)?;
        Ok(stored.map(|stored| Listing {
            state: stored.listing.state.into(),
            freshness: stored.listing.freshness.into(),
            generation: stored.listing.generation.0,
            applied_generation: stored.listing.applied_generation.0,
            document: stored.document.map(|document| document.to_string()),
        }))
    }

    /// How much is stored.
    pub async fn counts(&self) -> Result<Counts, Error> {
        let status = self.engine.status().await.map_err(Error::storage)?;
        Ok(Counts { inbox: status.inbox, listings: status.listings, dirty: status.dirty, held: status.held })
    }

    fn store(&self) -> &Store {
        self.engine.store()
    }

    async fn ticket(&self, key: &Key) -> Result<Option<trueshelf_store::Ticket>, Error> {
        let _leasing = self.leasing.lock().await;
        let sellers: BTreeSet<_> = self.in_flight.lock().iter().map(|key| key.0.seller_id.clone()).collect();
        let beat = Heartbeat {
            node: self.node.clone(),
            is_service: false,
            lease: LEASE,
            reading: sellers.clone(),
            sellers,
            accounts: Vec::new(),
            queues: Vec::new(),
            failing_tasks: Vec::new(),
        };
        let standing = self.store().heartbeat(beat).await.map_err(Error::storage)?;
        let lease =
            standing.leases.get(&key.0.seller_id).ok_or_else(|| Error::OwnedElsewhere(key.clone()))?;
        self.store().ticket(key.0.clone(), lease.fence).await.map_err(Error::storage)
    }

    /// An idle shelf owns nothing, so there is no `close` to forget.
    async fn end(&self, claim: Claim) {
        let _leasing = self.leasing.lock().await;
        drop(claim);
        if self.in_flight.lock().is_empty() {
            // If this fails, the leases simply run out.
            let _ = self.store().leave(self.node.clone(), Vec::new()).await;
        }
    }
}
