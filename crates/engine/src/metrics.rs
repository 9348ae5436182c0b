//! What this process has done, for Prometheus. Every label has a fixed or a configured set of values.

use std::sync::LazyLock;
use std::time::Duration;

use prometheus::{
    Histogram, HistogramVec, IntCounterVec, register_histogram, register_histogram_vec,
    register_int_counter_vec,
};
use trueshelf_core::event::MessageKind;

use crate::Counts;

struct Metrics {
    events: IntCounterVec,
    commits: HistogramVec,
    verify: Histogram,
    deliveries: IntCounterVec,
}

static METRICS: LazyLock<Metrics> = LazyLock::new(|| register().expect("each is valid, and registered once"));

fn register() -> prometheus::Result<Metrics> {
    Ok(Metrics {
        events: register_int_counter_vec!(
            "trueshelf_events_total",
            "Events taken in, by what became of them.",
            &["carries", "outcome"]
        )?,
        commits: register_histogram_vec!(
            "trueshelf_intake_seconds",
            "How long a batch of events took to be stored durably.",
            &["carries"]
        )?,
        verify: register_histogram!(
            "trueshelf_time_to_verify_seconds",
            "From an event's making a listing due to its read's being saved.",
            vec![0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 300.0, 900.0, 3600.0]
        )?,
        deliveries: register_int_counter_vec!(
            "trueshelf_deliveries_total",
            "Attempts to deliver to a destination.",
            &["destination", "outcome"]
        )?,
    })
}

/// A series that first appears at 1 has no rate, so the first event of a kind would go unseen.
pub(crate) fn start_at_zero() {
    [MessageKind::Listings, MessageKind::Catalog]
        .into_iter()
        .for_each(|carries| count_events(carries, Counts::default()));
}

pub(crate) fn count_commit(carries: MessageKind, counts: Counts, took: Duration) {
    count_events(carries, counts);
    METRICS.commits.with_label_values(&[<&str>::from(carries)]).observe(took.as_secs_f64());
}

fn count_events(carries: MessageKind, Counts { accepted, duplicate, held, ignored }: Counts) {
    for (outcome, count) in
        [("accepted", accepted), ("duplicate", duplicate), ("held", held), ("ignored", ignored)]
    {
        METRICS.events.with_label_values(&[carries.into(), outcome]).inc_by(count);
    }
}

pub(crate) fn count_verified(waited: Duration) {
    METRICS.verify.observe(waited.as_secs_f64());
}

pub(crate) fn count_delivery(destination: &str, taken: bool) {
    METRICS.deliveries.with_label_values(&[destination, if taken { "taken" } else { "failed" }]).inc();
}
