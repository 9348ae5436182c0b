//! The bytes of a report.

mod columns;
mod plan;

use std::io::Write;
use std::sync::Arc;

use encoding_rs::{Encoding, SHIFT_JIS, WINDOWS_1252};
use flate2::Compression;
use flate2::write::GzEncoder;

pub use self::plan::{ByteOrderMark, Charset, ReportLayout, ReportOutcome, ReportPlan};
use super::record::Record;
use crate::marketplace::Marketplace;

const FAILURE: &str = r#"{"errorDetails":"The report could not be generated. Please try again."}"#;

/// What a file is written from. Writing is left until the download, outside the simulator's lock.
#[derive(Clone)]
pub(super) struct Document {
    pub(super) plan: ReportPlan,
    pub(super) marketplace: String,
    pub(super) rows: Arc<[Arc<Record>]>,
}

impl Document {
    pub(super) fn content_type(&self) -> String {
        let label = match self.plan.charset {
            Charset::Utf8 => "UTF-8",
            Charset::Cp1252 => "Cp1252",
            Charset::Windows31j => "Windows-31J",
        };
        self.plan.content_type.clone().unwrap_or_else(|| format!("text/plain; charset={label}"))
    }

    /// As it is downloaded.
    pub(super) fn stored_bytes(&self) -> Vec<u8> {
        let mut bytes = if self.plan.gzip { gzip(&self.plain_bytes()) } else { self.plain_bytes() };
        if self.plan.truncated {
            bytes.truncate(bytes.len() / 2);
        }
        bytes
    }

    pub(super) fn plain_bytes(&self) -> Vec<u8> {
        match (&self.plan.content, self.plan.outcome, self.plan.charset) {
            (Some(content), ..) => content.clone(),
            (_, ReportOutcome::Fatal, _) => FAILURE.into(),
            (.., Charset::Utf8) => self.text(self.plan.byte_order_mark).into_bytes(),
            (.., Charset::Cp1252) => encode(&self.text(ByteOrderMark::Absent), WINDOWS_1252),
            (.., Charset::Windows31j) => encode(&self.text(ByteOrderMark::Absent), SHIFT_JIS),
        }
    }

    fn text(&self, marks: ByteOrderMark) -> String {
        let columns = columns::of(self.plan.layout);
        let store = Marketplace::like(&self.marketplace);
        let header = columns.iter().map(|column| column.header).collect::<Vec<_>>().join("\t");
        let rows = self.rows.iter().take(self.plan.most_rows.unwrap_or(usize::MAX)).map(|record| {
            columns.iter().map(|column| column.value(record, store)).collect::<Vec<_>>().join("\t")
        });
        let mut text = String::new();
        for line in std::iter::once(header).chain(rows) {
            if marks == ByteOrderMark::OnEveryLine || (marks == ByteOrderMark::AtStart && text.is_empty()) {
                text.push('\u{FEFF}');
            }
            text.push_str(&line);
            text.push_str(if self.plan.crlf { "\r\n" } else { "\n" });
        }
        text
    }
}

fn encode(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    // The library would write what it can't encode as `&#…;`, where Amazon writes `?`.
    let fits = |each: char| each.is_ascii() || !encoding.encode(each.encode_utf8(&mut [0; 4])).2;
    let lossy: String = text.chars().map(|each| if fits(each) { each } else { '?' }).collect();
    encoding.encode(&lossy).0.into_owned()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("writing to memory should not fail")
}
