//! Answers that are files.

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tokio_util::io::ReaderStream;
use trueshelf_app::database::BackupFile;
use trueshelf_app::listing_files::{ListingExport, ListingFormat};
use trueshelf_app::problems::ProblemFile;
use trueshelf_app::warehouse::Spreadsheet;
use trueshelf_core::sheet::Format;

use crate::problem::{Problem, log_broken_off};

const CSV: &str = "text/csv; charset=utf-8";
const JSON_LINES: &str = "application/x-ndjson";
pub(crate) const BYTES: &str = "application/octet-stream";
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

pub(crate) trait Download {
    const MEDIA_TYPES: &[&str];

    fn send(self) -> impl Future<Output = Result<Response, Problem>> + Send;
}

impl Download for ListingExport {
    const MEDIA_TYPES: &[&str] = &["text/csv", JSON_LINES];

    /// A failure after the first part breaks off the answer, so a short file is never taken for a whole one.
    async fn send(mut self) -> Result<Response, Problem> {
        let name = format!("listings.{}", self.format);
        let media_type = match self.format {
            ListingFormat::Csv => CSV,
            ListingFormat::Jsonl => JSON_LINES,
        };
        let first = [self.byte_order_mark(), &self.next_part().await?.unwrap_or_default()].concat();
        let rest = stream::try_unfold(self, |mut export| async move {
            let part = export.next_part().await.inspect_err(log_broken_off)?;
            Ok::<_, trueshelf_app::Error>(part.map(|part| (part, export)))
        });
        Ok(attachment(&name, media_type, Body::from_stream(stream::iter([Ok(first)]).chain(rest))))
    }
}

impl Download for Spreadsheet {
    const MEDIA_TYPES: &[&str] = &["text/csv", XLSX];

    async fn send(self) -> Result<Response, Problem> {
        Ok(sheet(self.kind, self.format, self.bytes))
    }
}

impl Download for ProblemFile {
    const MEDIA_TYPES: &[&str] = &["text/csv", XLSX];

    async fn send(self) -> Result<Response, Problem> {
        Ok(sheet(self.name, self.format, self.bytes))
    }
}

impl Download for BackupFile {
    const MEDIA_TYPES: &[&str] = &[BYTES];

    async fn send(self) -> Result<Response, Problem> {
        let body =
            Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(self.file), 1 << 16));
        Ok(([(CONTENT_LENGTH, self.bytes)], attachment("trueshelf-backup.db", BYTES, body)).into_response())
    }
}

fn sheet(name: impl std::fmt::Display, format: Format, bytes: Vec<u8>) -> Response {
    let media_type = match format {
        Format::Csv => CSV,
        Format::Xlsx => XLSX,
    };
    attachment(&format!("{name}.{format}"), media_type, bytes.into())
}

/// `name` is ours, and never a user's text.
fn attachment(name: &str, media_type: &str, body: Body) -> Response {
    let disposition = format!("attachment; filename=\"{name}\"");
    ([(CONTENT_TYPE, media_type), (CONTENT_DISPOSITION, &disposition)], body).into_response()
}
