//! How a report turns out.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

/// How a report is processed and written. The default is a whole, English, gzipped file, ready after a second.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ReportPlan {
    /// How long it is `IN_QUEUE`. Default: half a second.
    #[serde(rename = "queued_ms", deserialize_with = "milliseconds")]
    pub queued_for: Duration,
    /// How long it is then `IN_PROGRESS`. Default: half a second.
    #[serde(rename = "in_progress_ms", deserialize_with = "milliseconds")]
    pub in_progress_for: Duration,
    pub outcome: ReportOutcome,
    /// It repeats the rows of an earlier report if they are younger than this. Default: no time.
    #[serde(rename = "cached_ms", deserialize_with = "milliseconds")]
    pub cached_for: Duration,
    /// It has at most this many rows, and gives no sign of the rest.
    pub most_rows: Option<usize>,
    /// The header, and the columns under it.
    pub layout: ReportLayout,
    /// The true encoding. A character that it lacks becomes `?`.
    pub charset: Charset,
    /// Where a UTF-8 file has byte-order marks. Other charsets have none.
    pub byte_order_mark: ByteOrderMark,
    /// Whether lines end in CRLF. Default: false.
    pub crlf: bool,
    /// Replaces the file, before compression.
    #[serde(deserialize_with = "text_bytes")]
    pub content: Option<Vec<u8>>,
    /// Replaces the true `Content-Type`, such as `text/plain; charset=UTF-8`.
    pub content_type: Option<String>,
    /// Whether it is compressed. Default: true.
    pub gzip: bool,
    /// Whether the second half of its bytes is missing, after compression, though the download ends normally.
    pub truncated: bool,
}

impl Default for ReportPlan {
    fn default() -> Self {
        Self {
            queued_for: Duration::from_millis(500),
            in_progress_for: Duration::from_millis(500),
            outcome: ReportOutcome::Done,
            cached_for: Duration::ZERO,
            most_rows: None,
            layout: ReportLayout::English,
            charset: Charset::Utf8,
            byte_order_mark: ByteOrderMark::AtStart,
            crlf: false,
            content: None,
            content_type: None,
            gzip: true,
            truncated: false,
        }
    }
}

/// The last `processingStatus` of a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportOutcome {
    /// With the listings as its document.
    Done,
    /// With no document.
    Cancelled,
    /// With a document that explains the failure.
    Fatal,
}

/// The header of a report.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReportLayout {
    /// The 29 documented columns, with `seller-sku` fourth.
    English,
    /// The SKU is `Händler-SKU`.
    German,
    /// The SKU is `sku-vendeur`.
    French,
    /// The SKU is `SKU venditore`.
    Italian,
    /// The SKU is `SKU del vendedor`.
    Spanish,
    /// The SKU is `出品者SKU`.
    Japanese,
    /// The SKU is `卖家 SKU`.
    Chinese,
    /// The SKU is `seller-sku (satıcı sku)`.
    Turkish,
    /// `Deprecated column`, `seller-sku`, `Deprecated column` and `fulfilment-channel`.
    Deprecated,
    /// English, with no SKU column.
    WithoutSku,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Charset {
    /// Declared as `UTF-8`.
    Utf8,
    /// Declared as `Cp1252`.
    Cp1252,
    /// Declared as `Windows-31J`.
    Windows31j,
}

/// Where a report has byte-order marks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ByteOrderMark {
    Absent,
    /// Before the header.
    AtStart,
    OnEveryLine,
}

fn milliseconds<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    u32::deserialize(input).map(|millis| Duration::from_millis(millis.into()))
}

fn text_bytes<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Vec<u8>>, D::Error> {
    Ok(Option::<String>::deserialize(input)?.map(String::into_bytes))
}
