//! Cuts a stream of one event, a JSON array or JSON Lines into records, in bounded memory.
//!
//! A streaming JSON parser would stop at the first broken event, and lose all that follow. This only
//! counts brackets, and at each line break asks whether the next line can belong to the open record.
//! So a broken event comes out as one record, for the decoder to hold, and its neighbours are whole.

use crate::json::MAX_JSON_BYTES;

/// Stands for the missing end of an array, so that a file cut between two events is noticed.
const CUT_SHORT: &[u8] = b"[ (the input ends before this array does)";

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

/// Takes the stream in pieces of any size, and calls back with each record.
#[derive(Debug, Default)]
pub struct Splitter {
    open: Option<OpenRecord>,
    kept: Vec<u8>,
    line_breaks: u64,
    /// The white space that the present line starts with, and whether anything has followed it.
    indent: usize,
    mid_line: bool,
    in_array: bool,
    /// A record of the present array was broken, and may have swallowed the array's end.
    array_damaged: bool,
}

#[derive(Debug, Default)]
struct OpenRecord {
    line: u64,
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
    pub fn feed(&mut self, mut piece: &[u8], emit: &mut impl FnMut(Record<'_>)) {
        while let Some(&byte) = piece.first() {
            let taken = match &mut self.open {
                Some(open) if open.in_string && !open.escaped && !ends_plain_text(byte) => {
                    let run = piece.iter().position(|&byte| ends_plain_text(byte)).unwrap_or(piece.len());
                    open.take(&piece[..run], &mut self.kept);
                    run
                }
                _ => {
                    self.step(byte, emit);
                    self.advance(byte);
                    1
                }
            };
            piece = &piece[taken..];
        }
    }

    /// Ends the stream.
    pub fn finish(mut self, emit: &mut impl FnMut(Record<'_>)) {
        self.close(emit);
        if self.in_array && !self.array_damaged {
            emit(Record { line: self.line_breaks + 1, ..Record::whole(CUT_SHORT) });
        }
    }

    fn advance(&mut self, byte: u8) {
        match byte {
            b'\n' => (self.line_breaks, self.indent, self.mid_line) = (self.line_breaks + 1, 0, false),
            b' ' | b'\t' | b'\r' => self.indent += usize::from(!self.mid_line),
            _ => self.mid_line = true,
        }
    }

    fn step(&mut self, byte: u8, emit: &mut impl FnMut(Record<'_>)) {
        self.recover_from_stray_quote(byte, emit);
        let indent = (!self.mid_line).then_some(self.indent);
        if self.open.as_ref().is_some_and(|open| open.ends_before(byte, indent, self.in_array)) {
            self.close(emit);
        }
        let open = match (&mut self.open, byte) {
            (Some(open), _) => open,
            (None, b' ' | b'\t' | b'\r' | b'\n' | b',') => return,
            (None, b'[') if !self.in_array => return (self.in_array, self.array_damaged) = (true, false),
            (None, b']') if self.in_array => return self.in_array = false,
            (None, _) => self.open.insert(OpenRecord {
                line: self.line_breaks + 1,
                bare: !matches!(byte, b'{' | b'['),
                margin: self.indent,
                ..OpenRecord::default()
            }),
        };
        open.take(&[byte], &mut self.kept);
        open.track(byte);
        if open.depth == 0 && !open.bare {
            self.close(emit);
        } else if self.kept == BYTE_ORDER_MARK {
            self.open = None;
            self.kept.clear();
        }
    }

    /// An array on one line has no line breaks to recover at. After a stray quote strings and structure
    /// change places, so the next event shows as a string that ends in `},{` and runs into a letter.
    fn recover_from_stray_quote(&mut self, byte: u8, emit: &mut impl FnMut(Record<'_>)) {
        let Some(open) = self.open.as_mut().filter(|open| open.last == b'"' && !open.in_string) else {
            return;
        };
        if !self.in_array || !byte.is_ascii_alphabetic() {
            return;
        }
        let before_next = |kept: &[u8]| {
            let rest = kept.strip_suffix(b"\"")?.trim_ascii_end().strip_suffix(b"{")?;
            let broken = rest.trim_ascii_end().strip_suffix(b",")?.trim_ascii_end();
            broken.ends_with(b"}").then_some(broken.len())
        };
        if let Some(length) = before_next(&self.kept).filter(|_| open.taken == self.kept.len()) {
            open.length = length;
            self.close(emit);
            self.feed(b"{\"", emit);
        }
    }

    fn close(&mut self, emit: &mut impl FnMut(Record<'_>)) {
        let Some(open) = self.open.take() else { return };
        self.array_damaged |= open.depth > 0 || open.bare;
        self.kept.truncate(open.length);
        emit(Record { bytes: &self.kept, length: open.length, line: open.line });
        self.kept.clear();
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
        if self.bare {
            return byte == b'\n' || (in_array && !self.in_string && matches!(byte, b',' | b']'));
        }
        // No object has `,{` in it: this one lacks its end, and the array's next event is starting.
        if in_array && !self.in_string && (self.last, byte) == (b',', b'{') && self.arrays & 1 == 0 {
            return true;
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
