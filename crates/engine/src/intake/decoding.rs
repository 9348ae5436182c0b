//! Turns a body or a stream into events.
//!
//! Nothing here that other modules call is generic, so the loop over the bytes is compiled and optimised in
//! this crate, whichever crate supplies the input.

use std::io::{self, Read};
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use tokio::sync::mpsc;
use tokio::task::{JoinHandle, spawn_blocking};
use trueshelf_core::event::{MessageKind, Record, Splitter, Verdict, catalog, decode};
use trueshelf_store::Store;

use crate::Settings;

/// How much input is read at a time.
pub(super) const PIECE_BYTES: usize = 64 << 10;
/// The decoder hands over a chunk for each piece of input, or sooner at this many events, and runs at most
/// this many chunks ahead. Together they bound both memory and the size of a transaction.
const CHUNK_EVENTS: usize = 128;
pub(super) const CHUNKS_AHEAD: usize = 128;

/// Decoded events, each with the line that it starts on.
type Chunk<T> = Vec<(u64, T)>;

pub(super) enum Decoded {
    Notification(Verdict),
    Catalog(catalog::Message),
}

pub(super) struct Decoder {
    pub(super) carries: MessageKind,
    pub(super) settings: Arc<Settings>,
    pub(super) store: Store,
}

impl Decoder {
    /// Decodes a whole body on this thread.
    pub(super) fn decode_body(&self, body: &[u8]) -> io::Result<Vec<Decoded>> {
        let mut events = Vec::new();
        let keep = |chunk: Chunk<Decoded>| {
            events.extend(chunk.into_iter().map(|(_, event)| event));
            true
        };
        decode_stream(body, body.len(), |record| self.decode(record), keep)?;
        Ok(events)
    }

    /// Decodes on another thread, until the input ends or the channel is closed.
    pub(super) fn spawn(
        self,
        input: Box<dyn Read + Send>,
        chunks: mpsc::Sender<Chunk<Decoded>>,
    ) -> JoinHandle<io::Result<()>> {
        let deliver = move |chunk| chunks.blocking_send(chunk).is_ok();
        spawn_blocking(move || decode_stream(input, PIECE_BYTES, |record| self.decode(record), deliver))
    }

    fn decode(&self, record: Record<'_>) -> Decoded {
        match self.carries {
            MessageKind::Listings => Decoded::Notification(decode(record, &self.settings.scope)),
            MessageKind::Catalog => Decoded::Catalog(catalog::decode(record, None, self.store.now())),
        }
    }
}

/// Only a body that starts with an array can have a broken one.
pub(super) fn check_arrays(body: &[u8]) -> io::Result<()> {
    let first = body.iter().find(|byte| byte.is_ascii_graphic());
    if first == Some(&b'[') { decode_stream(body, PIECE_BYTES, |_| (), |_| true) } else { Ok(()) }
}

/// Decodes until the input ends, an array in it breaks, or `deliver` says that no one is listening.
fn decode_stream<T>(
    mut input: impl Read,
    piece_bytes: usize,
    decode: impl Fn(Record<'_>) -> T,
    mut deliver: impl FnMut(Chunk<T>) -> bool,
) -> io::Result<()> {
    // Bytes that aren't UTF-8 must reach the decoder as they are, to be held rather than repaired. That
    // goes for junk that starts like UTF-16 too: real JSON starts in ASCII, and so has a zero byte.
    let mut start = Vec::new();
    input.by_ref().take(4).read_to_end(&mut start)?;
    let mut decoding = DecodeReaderBytesBuilder::new();
    decoding.utf8_passthru(true).strip_bom(true).bom_sniffing(start.contains(&0));
    let mut input = decoding.build(start.as_slice().chain(input));
    let mut splitter = Splitter::default();
    let mut piece = vec![0; piece_bytes.max(16)];
    let mut chunk = Chunk::new();
    let mut wanted = true;
    while wanted {
        let length = match input.read(&mut piece) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            result => result?,
        };
        let mut emit = |record: Record<'_>| {
            chunk.push((record.line, decode(record)));
            if chunk.len() == CHUNK_EVENTS {
                wanted &= deliver(std::mem::take(&mut chunk));
            }
        };
        let split = match length {
            0 => std::mem::take(&mut splitter).finish(&mut emit),
            _ => splitter.feed(&piece[..length], &mut emit),
        };
        wanted &= deliver(std::mem::take(&mut chunk)) && length > 0;
        split.map_err(|broken| io::Error::new(io::ErrorKind::InvalidData, broken))?;
    }
    Ok(())
}
