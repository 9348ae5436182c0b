//! How a report was encoded. Amazon's guides and its users disagree on that, so each sweep notes what it met.

use encoding_rs::{Encoding, SHIFT_JIS, UTF_8, WINDOWS_1252};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const BYTE_ORDER_MARK: char = '\u{feff}';

/// How an all-listings report was encoded.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ReportEncoding {
    pub declared: DeclaredCharset,
    /// Whether it began with UTF-8's byte-order mark.
    pub byte_order_mark: bool,
    pub text: ReportText,
}

/// The charset that a report's `Content-Type` named.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeclaredCharset {
    #[default]
    Absent,
    Utf8,
    Windows1252,
    ShiftJis,
    Other,
}

/// What a report's bytes were, apart from byte-order marks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ReportText {
    #[default]
    Ascii,
    Utf8,
    NotUtf8,
}

impl DeclaredCharset {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Absent => "no charset declared",
            Self::Utf8 => "declared as UTF-8",
            Self::Windows1252 => "declared as Windows-1252",
            Self::ShiftJis => "declared as Shift JIS",
            Self::Other => "declared as another charset",
        }
    }
}

impl ReportText {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::Ascii => "only ASCII",
            Self::Utf8 => "UTF-8",
            Self::NotUtf8 => "not UTF-8",
        }
    }
}

/// Watches a report's bytes go by. It has no say in how they are decoded.
#[derive(Default)]
pub(super) struct EncodingWatch {
    pub(super) seen: ReportEncoding,
    has_begun: bool,
    /// The start of a character that the last piece ended in.
    unfinished: Vec<u8>,
}

impl EncodingWatch {
    /// `declared` is what the charset's label stands for, if there was a label.
    pub(super) fn new(declared: Option<Option<&'static Encoding>>) -> Self {
        let declared = match declared {
            None => DeclaredCharset::Absent,
            Some(Some(encoding)) if encoding == UTF_8 => DeclaredCharset::Utf8,
            Some(Some(encoding)) if encoding == WINDOWS_1252 => DeclaredCharset::Windows1252,
            Some(Some(encoding)) if encoding == SHIFT_JIS => DeclaredCharset::ShiftJis,
            Some(_) => DeclaredCharset::Other,
        };
        Self { seen: ReportEncoding { declared, ..ReportEncoding::default() }, ..Self::default() }
    }

    pub(super) fn see(&mut self, piece: &[u8]) {
        if self.seen.text == ReportText::NotUtf8 {
            return;
        }
        self.unfinished.extend_from_slice(piece);
        let text = self.unfinished.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        self.seen.byte_order_mark |= !self.has_begun && text.starts_with(BYTE_ORDER_MARK);
        self.has_begun |= !text.is_empty();
        if self.seen.text == ReportText::Ascii && !text.split(BYTE_ORDER_MARK).all(str::is_ascii) {
            self.seen.text = ReportText::Utf8;
        }
        self.unfinished.drain(..text.len());
        if str::from_utf8(&self.unfinished).is_err_and(|error| error.error_len().is_some()) {
            self.seen.text = ReportText::NotUtf8;
        }
    }
}
