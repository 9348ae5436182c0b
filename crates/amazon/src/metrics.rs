//! Each call to Amazon, for the log and for Prometheus.

use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use http::Response;
use prometheus::{HistogramVec, IntCounterVec, register_histogram_vec, register_int_counter_vec};
use trueshelf_core::SellerId;

use crate::Operation;
use crate::error::request_id;

static CALLS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("trueshelf_amazon_calls_total", "Calls to Amazon.", &["operation", "outcome"])
        .expect("it is valid")
});
static DURATIONS: LazyLock<HistogramVec> = LazyLock::new(|| {
    register_histogram_vec!(
        "trueshelf_amazon_call_seconds",
        "How long Amazon took to answer.",
        &["operation"]
    )
    .expect("it is valid")
});

pub(crate) fn record_call(
    seller: &SellerId,
    operation: Operation,
    response: Option<&Response<Bytes>>,
    took: Duration,
) {
    let status = response.map(|response| response.status().as_u16());
    let outcome = match status {
        Some(200..300) => "ok",
        Some(404) => "not_found",
        Some(429) => "throttled",
        Some(401 | 403) => "denied",
        Some(_) => "failed",
        None => "no_answer",
    };
    let operation = <&str>::from(operation);
    CALLS.with_label_values(&[operation, outcome]).inc();
    DURATIONS.with_label_values(&[operation]).observe(took.as_secs_f64());

    let amazon_request_id = response.and_then(request_id);
    let seller = seller.as_str();
    let elapsed_ms = took.as_millis() as u64;
    if matches!(outcome, "ok" | "not_found") {
        tracing::debug!(seller, operation, status, amazon_request_id, elapsed_ms, "Amazon answered");
    } else {
        tracing::info!(
            seller,
            operation,
            status,
            amazon_request_id,
            elapsed_ms,
            outcome,
            "a call to Amazon failed"
        );
    }
}
