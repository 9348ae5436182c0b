//! The one path by which events come in, from a queue, a request or a file: decode, then commit.

mod merging;

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::Serialize;
use tokio::sync::mpsc;
use tokio::time::Instant;
use trueshelf_core::event::{MessageKind, Record, Splitter, Verdict, catalog, decode};
use trueshelf_core::warehouse::EventResult;
use trueshelf_store::{Arrival, CatalogArrival, Outcome};

pub(crate) use self::merging::Merger;
use crate::{Engine, metrics};

const PIECE_BYTES: usize = 64 << 10;
/// The decoder hands over a parcel for each piece of input, or sooner at this many events, and runs at most
/// this many parcels ahead. Together they bound both memory and the size of a transaction.
const PARCEL_EVENTS: usize = 128;
const PARCELS_AHEAD: usize = 128;
/// Catalogue events are stored under one lock, which a long file must not keep from the queues.
const CATALOG_PARCELS: usize = 8;

/// Where events come from.
#[derive(Debug, Clone)]
pub struct Source {
    /// What they are.
    pub carries: MessageKind,
    /// The queue, route or file.
    pub origin: String,
    /// Who is recorded as having done what they do.
    pub actor: String,
}

/// How many messages came to each outcome.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct Counts {
    /// New, and now stored.
    pub accepted: u64,
    /// Already stored.
    pub duplicate: u64,
    /// Kept for an operator.
    pub held: u64,
    /// Of a kind that the user chose to ignore.
    pub ignored: u64,
}

impl Counts {
    /// Counts one more.
    pub fn add(&mut self, outcome: &Outcome) {
        match outcome {
            Outcome::Accepted => self.accepted += 1,
            Outcome::Duplicate => self.duplicate += 1,
            Outcome::Held { .. } => self.held += 1,
            Outcome::Ignored => self.ignored += 1,
        }
    }

    /// All of them.
    pub fn total(&self) -> u64 {
        self.accepted + self.duplicate + self.held + self.ignored
    }
}

/// Why a stream wasn't taken in to its end. What was reported before this is stored.
#[derive(Debug, thiserror::Error)]
pub enum IntakeError {
    /// The input failed.
    #[error("can't read the input")]
    Input(#[source] io::Error),
    /// The database failed.
    #[error(transparent)]
    Store(#[from] trueshelf_store::Error),
}

/// Decoded events, each with the line that it starts on.
type Parcel<T> = Vec<(u64, T)>;

enum Decoded {
    Notification(Verdict),
    Catalog(catalog::Message),
}

impl Engine {
    /// Takes in notifications that arrived apart from each other.
    pub async fn ingest_records<'a>(
        &self,
        origin: &str,
        records: impl IntoIterator<Item = Record<'a>>,
    ) -> trueshelf_store::Result<Vec<Outcome>> {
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
        if body.as_ref().len() > PIECE_BYTES {
            // It is stored in several commits, and a broken array must be refused before the first.
            let checking = tokio::task::spawn_blocking(move || check_arrays(body.as_ref()).map(|()| body));
            let body = checking.await.map_err(io::Error::other).flatten().map_err(IntakeError::Input)?;
            self.ingest_stream(source, io::Cursor::new(body), |_, outcome| counts.add(outcome)).await?;
            return Ok(counts);
        }
        // Handing a small body to another thread would cost more than decoding it.
        let mut events = Vec::new();
        let keep = |parcel: Parcel<Decoded>| {
            events.extend(parcel.into_iter().map(|(_, event)| event));
            true
        };
        decode_stream(body.as_ref(), body.as_ref().len(), self.decoder(source.carries), keep)
            .map_err(IntakeError::Input)?;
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
        let (sender, mut receiver) = mpsc::channel(PARCELS_AHEAD);
        let decoder = self.decoder(source.carries);
        let decoding = tokio::task::spawn_blocking(move || {
            decode_stream(input, PIECE_BYTES, decoder, |parcel| sender.blocking_send(parcel).is_ok())
        });
        // Each commit takes whatever was decoded during the last, so a trickle isn't kept waiting.
        let mut parcels = Vec::new();
        let most = if source.carries == MessageKind::Catalog { CATALOG_PARCELS } else { PARCELS_AHEAD };
        while receiver.recv_many(&mut parcels, most).await > 0 {
            let (lines, events): (Vec<_>, _) = parcels.drain(..).flatten().unzip();
            if lines.is_empty() {
                continue;
            }
            let outcomes = self.commit(source, events).await?;
            lines.into_iter().zip(&outcomes).for_each(|(line, outcome)| report(line, outcome));
        }
        decoding.await.map_err(io::Error::other).flatten().map_err(IntakeError::Input)
    }

    fn decoder(&self, carries: MessageKind) -> impl Fn(Record<'_>) -> Decoded + Send + use<> {
        let (settings, store) = (self.settings(), self.store.clone());
        move |record| match carries {
            MessageKind::Listings => Decoded::Notification(decode(record, &settings.scope)),
            MessageKind::Catalog => Decoded::Catalog(catalog::decode(record, None, store.now())),
        }
    }

    async fn commit(&self, source: &Source, events: Vec<Decoded>) -> trueshelf_store::Result<Vec<Outcome>> {
        let (mut verdicts, mut messages) = (Vec::new(), Vec::new());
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
        let (started, arrival) =
            (Instant::now(), CatalogArrival { origin: origin.clone(), actor: actor.clone(), messages });
        let (receipts, mut counts, mut assignments) =
            (self.store.ingest_catalog(arrival).await?, Counts::default(), 0);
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
        let (Counts { accepted, duplicate, held, .. }, elapsed_ms) = (counts, started.elapsed().as_millis());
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
        verdicts: Vec<Verdict>,
    ) -> trueshelf_store::Result<Vec<Outcome>> {
        let (started, mut counts) = (Instant::now(), Counts::default());
        let arrival = Arrival { origin: origin.to_owned(), verdicts };
        // Boxed, or its callers' futures nest past the compiler's limit in a release build.
        let outcomes = Box::pin(self.merger.ingest(&self.store, arrival)).await?;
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

/// Only a body that starts with an array can have a broken one.
fn check_arrays(body: &[u8]) -> io::Result<()> {
    let first = body.iter().find(|byte| byte.is_ascii_graphic());
    if first == Some(&b'[') { decode_stream(body, PIECE_BYTES, |_| (), |_| true) } else { Ok(()) }
}

/// Decodes until the input ends, an array in it breaks, or `deliver` says that no one is listening.
fn decode_stream<T>(
    mut input: impl Read,
    piece_bytes: usize,
    decode: impl Fn(Record<'_>) -> T,
    mut deliver: impl FnMut(Parcel<T>) -> bool,
) -> io::Result<()> {
    // Bytes that aren't UTF-8 must reach the decoder as they are, to be held rather than repaired. That
    // goes for junk that starts like UTF-16 too: real JSON starts in ASCII, and so has a zero byte.
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    let mut decoding = DecodeReaderBytesBuilder::new();
    decoding.utf8_passthru(true).strip_bom(true).bom_sniffing(start.contains(&0));
    let mut input = decoding.build(start.as_slice().chain(input));
    let (mut splitter, mut piece, mut parcel) =
        (Splitter::default(), vec![0; piece_bytes.max(16)], Parcel::new());
    let mut wanted = true;
    while wanted {
        let length = match input.read(&mut piece) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            result => result?,
        };
        let mut emit = |record: Record<'_>| {
            parcel.push((record.line, decode(record)));
            if parcel.len() == PARCEL_EVENTS {
                wanted &= deliver(std::mem::take(&mut parcel));
            }
        };
        let split = match length {
            0 => std::mem::take(&mut splitter).finish(&mut emit),
            _ => splitter.feed(&piece[..length], &mut emit),
        };
        wanted &= deliver(std::mem::take(&mut parcel)) && length > 0;
        split.map_err(|broken| io::Error::new(io::ErrorKind::InvalidData, broken))?;
    }
    Ok(())
}
