//! One report, whose status follows from its age.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};
use tokio::time::Instant;

use super::call::Call;
use super::report_file::{Document, ReportOutcome};
use crate::marketplace::Region;

pub(super) const ALL_LISTINGS: &str = "GET_MERCHANT_LISTINGS_ALL_DATA";
pub(super) const STATUSES: &[&str] = &["IN_QUEUE", "IN_PROGRESS", "DONE", "CANCELLED", "FATAL"];
const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 60 * 60);

pub(super) struct Report {
    pub(super) id: String,
    pub(super) document_id: String,
    pub(super) seller: String,
    pub(super) region: Option<Region>,
    /// All that were asked for. The document is about the first.
    pub(super) marketplaces: Vec<String>,
    pub(super) created: Timestamp,
    pub(super) asked: Instant,
    /// Earlier than `asked` if the rows are another report's.
    pub(super) rows_taken: Instant,
    pub(super) document: Document,
}

impl Report {
    pub(super) fn is_visible_to(&self, call: &Call) -> bool {
        self.seller == call.seller
            && self.region.is_none_or(|region| call.reaches(region))
            && self.asked.elapsed() < KEPT_FOR
    }

    pub(super) fn status(&self) -> &'static str {
        match (self.has_started(), self.has_ended(), self.document.plan.outcome) {
            (false, ..) => "IN_QUEUE",
            (_, false, _) => "IN_PROGRESS",
            (.., ReportOutcome::Done) => "DONE",
            (.., ReportOutcome::Cancelled) => "CANCELLED",
            (.., ReportOutcome::Fatal) => "FATAL",
        }
    }

    pub(super) fn has_document(&self) -> bool {
        self.has_ended() && self.document.plan.outcome != ReportOutcome::Cancelled
    }

    pub(super) fn render(&self) -> Value {
        // Unlike the other APIs, this one writes whole seconds and an offset.
        let after = |wait: Duration| (self.created + wait).strftime("%FT%T+00:00").to_string();
        let mut report = json!({
            "reportId": self.id,
            "reportType": ALL_LISTINGS,
            "marketplaceIds": self.marketplaces,
            "processingStatus": self.status(),
            "createdTime": after(Duration::ZERO),
            "dataStartTime": after(Duration::ZERO),
            "dataEndTime": after(Duration::ZERO),
        });
        if self.has_started() {
            report["processingStartTime"] = after(self.document.plan.queued_for).into();
        }
        if self.has_ended() {
            report["processingEndTime"] = after(self.duration()).into();
        }
        if self.has_document() {
            report["reportDocumentId"] = self.document_id.as_str().into();
        }
        report
    }

    fn duration(&self) -> Duration {
        self.document.plan.queued_for.saturating_add(self.document.plan.in_progress_for)
    }

    fn has_started(&self) -> bool {
        self.asked.elapsed() >= self.document.plan.queued_for
    }

    fn has_ended(&self) -> bool {
        self.asked.elapsed() >= self.duration()
    }
}
