//! Cuts a stream of one event, a JSON array or JSON Lines into records, in bounded memory.
//!
//! A streaming JSON parser would stop at the first broken line, and lose all that follow. This only counts
//! brackets, and at each line break asks whether the next line can belong to the open record. So a broken
//! line comes out as one record, for the decoder to hold, and its neighbours are whole.
//!
//! An array has no such landmarks, and a guess could bury good events in a broken one. So it is not repaired.

use serde::de::IgnoredAny;

use crate::json::MAX_JSON_BYTES;

/// Windows tools start UTF-8 text with this.
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// One message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Record<'a> {
    /// Its bytes, or only the first of them if it is over the size limit.
    pub bytes: &'a [u8],
    /// Its whole length.
    pub length: usize,
    /// The line that it starts on, from 1.
    pub line: u64,
}

impl<'a> Record<'a> {
    /// A message that arrived by itself.
    pub fn whole(bytes: &'a [u8]) -> Self {
        let bytes = bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes).trim_ascii();
        Self { bytes, length: bytes.len(), line: 1 }
    }
}

/// Where an array stops being JSON. No record from there on is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the JSON array is broken or cut short at line {line}, byte {byte}")]
pub struct BrokenArray {
    /// The line on which the fault is, or the event that has it starts; from 1.
    pub line: u64,
    /// How many bytes of the stream come before that.
    pub byte: u64,
}

/// What lies around the open record, or the next.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum Within {
    /// Nothing but whole arrays has come yet.
    #[default]
    Nothing,
    /// Events stand alone, and a bracket opens only a broken line.
    Lines,
    ArrayStart,
    ArrayAfterEvent,
    ArrayAfterComma,
}

/// Takes the stream in pieces of any size, and calls back with each record.
#[derive(Debug, Default)]
pub struct Splitter {
    open: Option<OpenRecord>,
    kept: Vec<u8>,
    line_breaks: u64,
    /// The white space that the present line starts with, and whether anything has followed it.
    indent: usize,
    mid_line: bool,
    bytes: u64,
    within: Within,
}

#[derive(Debug, Default)]
struct OpenRecord {
    line: u64,
    /// The bytes of the stream before it.
    offset: u64,
    /// Bytes taken so far, and how many of them come before any trailing white space.
    taken: usize,
    length: usize,
    depth: usize,
    /// One bit for each of the innermost open brackets: set for an array.
    arrays: u128,
    in_string: bool,
    escaped: bool,
    /// The last byte that wasn't white space.
    last: u8,
    /// It doesn't start with a bracket, so it can only be junk.
    bare: bool,
    /// Its first line is a lone brace, as in indented JSON.
    pretty: bool,
    /// The indent of its first line.
    margin: usize,
}

impl Splitter {
    /// Reads the next piece of the stream.
    pub fn feed(&mut self, mut piece: &[u8], emit: &mut impl FnMut(Record<'_>)) -> Result<(), BrokenArray> {
        while let Some(&byte) = piece.first() {
            let taken = match &mut self.open {
                Some(open) if open.in_string && !open.escaped && !ends_plain_text(byte) => {
                    let run = piece.iter().position(|&byte| ends_plain_text(byte)).unwrap_or(piece.len());
                    open.take(&piece[..run], &mut self.kept);
                    run
                }
                _ => {
                    self.step(byte, emit)?;
                    self.advance(byte);
                    1
                }
            };
            piece = &piece[taken..];
            self.bytes += taken as u64;
        }
        Ok(())
    }

    pub fn finish(mut self, emit: &mut impl FnMut(Record<'_>)) -> Result<(), BrokenArray> {
        if self.in_array() { Err(self.broken()) } else { self.close(emit) }
    }

    fn in_array(&self) -> bool {
        !matches!(self.within, Within::Nothing | Within::Lines)
    }

    fn broken(&self) -> BrokenArray {
        let here = BrokenArray { line: self.line_breaks + 1, byte: self.bytes };
        self.open.as_ref().map_or(here, |open| BrokenArray { line: open.line, byte: open.offset })
    }

    fn advance(&mut self, byte: u8) {
        match byte {
            b'\n' => {
                self.line_breaks += 1;
                self.indent = 0;
                self.mid_line = false;
            }
            b' ' | b'\t' | b'\r' => self.indent += usize::from(!self.mid_line),
            _ => self.mid_line = true,
        }
    }

    fn step(&mut self, byte: u8, emit: &mut impl FnMut(Record<'_>)) -> Result<(), BrokenArray> {
        let indent = (!self.mid_line).then_some(self.indent);
        if self.open.as_ref().is_some_and(|open| open.ends_before(byte, indent, self.in_array())) {
            self.close(emit)?;
        }
        if self.open.is_none() && self.takes_as_punctuation(byte)? {
            return Ok(());
        }
        let open = self.open.get_or_insert_with(|| OpenRecord {
            line: self.line_breaks + 1,
            offset: self.bytes,
            bare: !matches!(byte, b'{' | b'['),
            margin: self.indent,
            ..OpenRecord::default()
        });
        open.take(&[byte], &mut self.kept);
        open.track(byte);
        if open.depth == 0 && !open.bare {
            self.close(emit)?;
        } else if self.kept == BYTE_ORDER_MARK {
            self.open = None;
            self.kept.clear();
        }
        Ok(())
    }

    /// For a byte between records. Any that this doesn't take starts the next.
    fn takes_as_punctuation(&mut self, byte: u8) -> Result<bool, BrokenArray> {
        self.within = match (self.within, byte) {
            (_, b' ' | b'\t' | b'\r' | b'\n') | (Within::Nothing | Within::Lines, b',') => self.within,
            (Within::Nothing, b'[') => Within::ArrayStart,
            (Within::ArrayStart | Within::ArrayAfterEvent, b']') => Within::Nothing,
            (Within::ArrayAfterEvent, b',') => Within::ArrayAfterComma,
            (Within::ArrayAfterEvent, _) | (Within::ArrayStart | Within::ArrayAfterComma, b',' | b']') => {
                return Err(self.broken());
            }
            _ => return Ok(false),
        };
        Ok(true)
    }

    fn close(&mut self, emit: &mut impl FnMut(Record<'_>)) -> Result<(), BrokenArray> {
        let broken = self.broken();
        let Some(open) = self.open.take() else { return Ok(()) };
        self.kept.truncate(open.length);
        // Only the start of an oversized event is kept, and it is held for its size.
        let is_json =
            || open.length > MAX_JSON_BYTES || serde_json::from_slice::<IgnoredAny>(&self.kept).is_ok();
        self.within = match self.in_array() {
            true if is_json() => Within::ArrayAfterEvent,
            true => return Err(broken),
            false => Within::Lines,
        };
        emit(Record { bytes: &self.kept, length: open.length, line: open.line });
        self.kept.clear();
        Ok(())
    }
}

fn ends_plain_text(byte: u8) -> bool {
    matches!(byte, b'"' | b'\\' | b'\n')
}

impl OpenRecord {
    fn take(&mut self, bytes: &[u8], kept: &mut Vec<u8>) {
        let visible = bytes.trim_ascii_end().len();
        if visible > 0 || self.taken == 0 {
            self.length = self.taken + visible.max(1);
        }
        self.taken += bytes.len();
        kept.extend_from_slice(&bytes[..bytes.len().min(MAX_JSON_BYTES - kept.len())]);
    }

    fn track(&mut self, byte: u8) {
        let escaped = std::mem::take(&mut self.escaped);
        match byte {
            // JSON has no line break inside a string: one there means that the string was cut.
            b'\n' => {
                self.in_string = false;
                self.pretty |= self.length == 1 && self.last == b'{';
                return;
            }
            b' ' | b'\t' | b'\r' => return,
            b'"' if !escaped => self.in_string = !self.in_string,
            b'\\' if self.in_string => self.escaped = !escaped,
            _ if self.in_string || self.bare => {}
            b'{' | b'[' => {
                self.depth += 1;
                self.arrays = self.arrays << 1 | u128::from(byte == b'[');
            }
            b'}' | b']' => {
                self.depth -= 1;
                self.arrays >>= 1;
            }
            _ => {}
        }
        self.last = byte;
    }

    /// `indent` is given only if nothing but white space comes before `byte` on its line.
    fn ends_before(&self, byte: u8, indent: Option<usize>, in_array: bool) -> bool {
        if in_array {
            return self.bare && !self.in_string && matches!(byte, b',' | b']');
        }
        if self.bare {
            return byte == b'\n';
        }
        let Some(indent) = indent else { return false };
        let indented = indent > self.margin;
        let awaits_value = matches!(self.last, b':' | b'[') || (self.last == b',' && self.arrays & 1 == 1);
        let continues = match byte {
            b' ' | b'\t' | b'\r' | b'\n' | b'"' | b'}' | b']' | b',' | b':' => true,
            b'{' | b'[' => awaits_value && (indented || self.pretty),
            _ => indented || (awaits_value && self.pretty),
        };
        !continues
    }
}
