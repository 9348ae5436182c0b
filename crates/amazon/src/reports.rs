//! The all-listings report, which is read as it arrives and kept nowhere.

use std::sync::Arc;

use bytes::Bytes;
use http::Request;
use http::header::CONTENT_TYPE;
use http_body_util::BodyExt;
use serde::Deserialize;
use serde_json::json;
use trueshelf_core::sku_list::{ReportEncoding, ReportReader, Skus};
use trueshelf_core::{MarketplaceId, Sku};

use crate::error::{doubtful, for_log};
use crate::listings::encoded;
use crate::transport::{BodyStream, with_timeout};
use crate::{Account, CallError, Operation};

const REPORTS: &str = "/reports/2021-06-30";
const ALL_LISTINGS: &str = "GET_MERCHANT_LISTINGS_ALL_DATA";
/// Compressed text can be a thousand times its size, so it is unpacked in small pieces.
const PIECE_BYTES: usize = 4 << 10;

/// How far Amazon is with a report.
#[derive(Debug, Clone, PartialEq)]
pub enum ReportStatus {
    /// Queued, or being made.
    Pending,
    /// Ready, as this document.
    Done(String),
    /// It will never be ready, for this reason.
    Failed(String),
}

impl Account {
    /// Orders the list of one store's listings, and gives the report's id. Asked for several, Amazon gives any one.
    pub async fn order_report(self: &Arc<Self>, marketplace: &MarketplaceId) -> Result<String, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Ordered {
            report_id: String,
        }

        let options = json!({"preferredReportDocumentLocale": "en_US"});
        let order =
            json!({"reportType": ALL_LISTINGS, "marketplaceIds": [marketplace], "reportOptions": options});
        let ordered = self
            .call_json::<Ordered>(Operation::CreateReport, &format!("{REPORTS}/reports"), Some(&order))
            .await?;
        ordered.map(|ordered| ordered.report_id).ok_or_else(|| doubtful("it names no report"))
    }

    /// Asks how far a report is.
    pub async fn report_status(self: &Arc<Self>, id: &str) -> Result<ReportStatus, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Report {
            processing_status: String,
            report_document_id: Option<String>,
        }

        let path = format!("{REPORTS}/reports/{}", encoded(id));
        let Some(report) = self.call_json::<Report>(Operation::GetReport, &path, None).await? else {
            return Ok(ReportStatus::Failed("Amazon no longer has the report".to_owned()));
        };
        // A fatal report's document explains the failure, and is no list.
        Ok(match (report.processing_status.as_str(), report.report_document_id) {
            ("IN_QUEUE" | "IN_PROGRESS", _) => ReportStatus::Pending,
            ("DONE", Some(document)) => ReportStatus::Done(document),
            (status, _) => ReportStatus::Failed(format!("Amazon ended the report as {}", for_log(status))),
        })
    }

    /// Checks that the seller's authorisation covers the report, without ordering one.
    pub async fn check_reports(self: &Arc<Self>) -> Result<(), CallError> {
        let path = format!("{REPORTS}/reports?reportTypes={ALL_LISTINGS}&pageSize=1");
        self.call_json::<serde::de::IgnoredAny>(Operation::GetReports, &path, None).await.map(drop)
    }

    /// Starts to download a finished report of `marketplace`.
    pub async fn download(
        self: &Arc<Self>,
        document: &str,
        marketplace: &MarketplaceId,
    ) -> Result<Download, CallError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Document {
            url: String,
            compression_algorithm: Option<String>,
        }

        let path = format!("{REPORTS}/documents/{}", encoded(document));
        let document = self.call_json::<Document>(Operation::GetReportDocument, &path, None).await?;
        let document = document.ok_or_else(|| doubtful("the report's document is gone"))?;
        // The URL is signed, and its host is not to be sent our token.
        let request = Request::get(document.url)
            .body(Bytes::new())
            .map_err(|_| doubtful("the report's URL is invalid"))?;
        let response = with_timeout(self.client.transport.open(request)).await.map_err(interrupted)?;
        if !response.status().is_success() {
            return Err(interrupted(format_args!("the file store answered {}", response.status())));
        }
        let media_type = response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let charset =
            media_type.and_then(|value| Some(value.to_lowercase().split_once("charset=")?.1.to_owned()));
        let gzip = document.compression_algorithm.as_deref() == Some("GZIP");
        let reader = ReportReader::new(gzip, charset.as_deref(), marketplace);
        Ok(Download {
            body: response.into_body(),
            unread: Bytes::new(),
            encoding: reader.encoding(),
            reader: Some(reader),
            skipped: 0,
        })
    }
}

fn interrupted(cause: impl std::fmt::Display) -> CallError {
    CallError::Unavailable(format!("the report couldn't be downloaded: {cause}"))
}

/// A report that is being downloaded and parsed.
pub struct Download {
    body: BodyStream,
    unread: Bytes,
    reader: Option<ReportReader>,
    /// Once it has ended, how many rows had no SKU that could be trusted.
    pub skipped: usize,
    /// Once it has ended, how it was encoded.
    pub encoding: ReportEncoding,
}

impl Download {
    /// About `count` more SKUs, or fewer at the end, and then none.
    pub async fn next_skus(&mut self, count: usize) -> Result<Option<Vec<Sku>>, CallError> {
        let unreadable = |problem| CallError::Rejected(format!("the report can't be read: {problem}"));
        let Some(mut reader) = self.reader.take() else { return Ok(None) };
        while reader.waiting() < count {
            if !self.unread.is_empty() {
                reader.feed(&self.unread.split_to(PIECE_BYTES.min(self.unread.len()))).map_err(unreadable)?;
            } else if let Some(frame) =
                with_timeout(async { self.body.frame().await.transpose() }).await.map_err(interrupted)?
            {
                self.unread = frame.into_data().unwrap_or_default();
            } else {
                let Skus { skus, skipped_rows } = reader.finish().map_err(unreadable)?;
                self.skipped = skipped_rows.len();
                self.encoding = reader.encoding();
                return Ok(Some(skus));
            }
        }
        Ok(Some(self.reader.insert(reader).take_skus()))
    }
}
