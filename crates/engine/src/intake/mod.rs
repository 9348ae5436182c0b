//! The one path by which events come in, from a queue, a request or a file: decode, then commit.

mod counts;
mod decoding;
mod merging;

use std::io::{self, Read};

use tokio::sync::mpsc;
use tokio::time::Instant;
use trueshelf_core::event::{MessageKind, Record, Verdict, catalog, decode};
use trueshelf_core::warehouse::EventResult;
use trueshelf_store::{Arrival, CatalogArrival, Outcome};

pub use self::counts::Counts;
use self::decoding::{CHUNKS_AHEAD, Decoded, Decoder, PIECE_BYTES, check_arrays};
pub(crate) use self::merging::SmallArrival;
use crate::{Engine, metrics};

/// Catalogue events are stored under one lock, which a long file must not keep from the queues.
const CATALOG_CHUNKS: usize = 8;

/// Where events come from.
#[derive(Debug, Clone)]
pub struct Source {
    pub carries: MessageKind,
    /// The queue, route or file.
    pub origin: String,
    /// Who is recorded as having done what they do.
    pub actor: String,
}

/// Why a stream wasn't taken in to its end. What was reported before this is stored.
#[derive(Debug, thiserror::Error)]
pub enum IntakeError {
    #[error("can't read the input")]
    Input(#[source] io::Error),
    #[error(transparent)]
    Store(#[from] trueshelf_store::Error),
}

impl Engine {
    /// Takes in notifications that arrived apart from each other.
    pub async fn ingest_records<'a>(
        &self,
        origin: &str,
        records: impl IntoIterator<Item = Record<'a>>,
    ) -> trueshelf_store::Result<Vec<Outcome>> {
        self.load_roster_if_ignoring().await?;
        let settings = self.settings();
        let verdicts = records.into_iter().map(|record| decode(record, &settings.scope)).collect();
        self.commit_notifications(origin, verdicts).await
    }

    /// Takes in one event, an array or JSON Lines that is already in memory.
    pub async fn ingest_body<B>(&self, source: &Source, body: B) -> Result<Counts, IntakeError>
    where
        B: AsRef<[u8]> + Send + 'static,
    {
        let mut counts = Counts::default();
        let is_large = body.as_ref().len() > PIECE_BYTES;
        if is_large && self.store.scope().is_everything() {
            // It is stored in several commits, and a broken array must be refused before the first.
            let checking = tokio::task::spawn_blocking(move || check_arrays(body.as_ref()).map(|()| body));
            let body = checking.await.map_err(io::Error::other).flatten().map_err(IntakeError::Input)?;
            self.ingest_stream(source, io::Cursor::new(body), |_, outcome| counts.add(outcome)).await?;
            return Ok(counts);
        }
        self.load_roster_if_ignoring().await?;
        // Under a scope any body is one commit, since one event from outside refuses them all.
        let decoder = self.decoder(source.carries);
        let decode = move || decoder.decode_body(body.as_ref());
        // Handing a small body to another thread would cost more than decoding it.
        let events = match is_large {
            true => tokio::task::spawn_blocking(decode).await.map_err(io::Error::other).flatten(),
            false => decode(),
        };
        let events = events.map_err(IntakeError::Input)?;
        self.commit(source, events).await?.iter().for_each(|outcome| counts.add(outcome));
        Ok(counts)
    }

    /// Takes in one event, an array or JSON Lines of any length. `report` gets each event's line and
    /// outcome, once it is stored.
    pub async fn ingest_stream(
        &self,
        source: &Source,
        input: impl Read + Send + 'static,
        mut report: impl FnMut(u64, &Outcome),
    ) -> Result<(), IntakeError> {
        self.load_roster_if_ignoring().await?;
        let (sender, mut receiver) = mpsc::channel(CHUNKS_AHEAD);
        let decoding = self.decoder(source.carries).spawn(Box::new(input), sender);
        // Each commit takes whatever was decoded during the last, so a trickle isn't kept waiting.
        let mut chunks = Vec::new();
        let most = if source.carries == MessageKind::Catalog { CATALOG_CHUNKS } else { CHUNKS_AHEAD };
        while receiver.recv_many(&mut chunks, most).await > 0 {
            let (lines, events): (Vec<_>, _) = chunks.drain(..).flatten().unzip();
            if lines.is_empty() {
                continue;
            }
            let outcomes = self.commit(source, events).await?;
            lines.into_iter().zip(&outcomes).for_each(|(line, outcome)| report(line, outcome));
        }
        decoding.await.map_err(io::Error::other).flatten().map_err(IntakeError::Input)
    }

    fn decoder(&self, carries: MessageKind) -> Decoder {
        Decoder { carries, settings: self.settings(), store: self.store.clone() }
    }

    async fn commit(&self, source: &Source, events: Vec<Decoded>) -> trueshelf_store::Result<Vec<Outcome>> {
        let mut verdicts = Vec::new();
        let mut messages = Vec::new();
        events.into_iter().for_each(|event| match event {
            Decoded::Notification(verdict) => verdicts.push(verdict),
            Decoded::Catalog(message) => messages.push(message),
        });
        match source.carries {
            MessageKind::Listings => self.commit_notifications(&source.origin, verdicts).await,
            MessageKind::Catalog => self.commit_catalog(source, messages).await,
        }
    }

    pub(crate) async fn commit_catalog(
        &self,
        Source { origin, actor, .. }: &Source,
        messages: Vec<catalog::Message>,
    ) -> trueshelf_store::Result<Vec<Outcome>> {
        let started = Instant::now();
        let arrival = CatalogArrival { origin: origin.clone(), actor: actor.clone(), messages };
        let receipts = self.store.ingest_catalog(arrival).await?;
        let mut counts = Counts::default();
        let mut assignments = 0;
        let outcomes: Vec<_> = receipts.iter().map(Outcome::from).collect();
        for (EventResult { fate, id, product, changed, .. }, outcome) in receipts.iter().zip(&outcomes) {
            counts.add(outcome);
            assignments += changed.total();
            let Some(error) = fate.error() else { continue };
            let (sku, country) = product.as_ref().map(|key| (key.sku.as_str(), key.country.as_str())).unzip();
            match outcome {
                Outcome::Held { reason, detail } => {
                    tracing::warn!(origin, id, sku, country, "{error}: {detail}; held as {reason}")
                }
                _ => tracing::warn!(
                    origin,
                    id,
                    sku,
                    country,
                    "{error}: the product is already known, as it is"
                ),
            }
        }
        metrics::count_commit(MessageKind::Catalog, counts, started.elapsed());
        let Counts { accepted, duplicate, held, .. } = counts;
        let elapsed_ms = started.elapsed().as_millis();
        tracing::info!(
            origin,
            accepted,
            duplicate,
            held,
            assignments,
            elapsed_ms,
            "catalogue events processed"
        );
        Ok(outcomes)
    }

    pub(crate) async fn commit_notifications(
        &self,
        origin: &str,
        mut verdicts: Vec<Verdict>,
    ) -> trueshelf_store::Result<Vec<Outcome>> {
        Box::pin(self.reconsider(&mut verdicts)).await?;
        let started = Instant::now();
        let mut counts = Counts::default();
        let arrival = Arrival { origin: origin.to_owned(), verdicts };
        // Boxed, or its callers' futures nest past the compiler's limit in a release build.
        let outcomes = Box::pin(self.store_arrival(arrival)).await?;
        outcomes.iter().for_each(|outcome| counts.add(outcome));
        metrics::count_commit(MessageKind::Listings, counts, started.elapsed());
        let mut held = outcomes.iter().filter_map(|outcome| match outcome {
            Outcome::Held { reason, detail } => Some((reason, detail)),
            _ => None,
        });
        if let Some((reason, detail)) = held.next() {
            tracing::warn!(origin, %reason, others = held.count(), "a message was held: {detail}");
        }
        Ok(outcomes)
    }
}
