//! `/metrics`: what this process has counted, and how the database stands.
//!
//! No label is a seller, SKU or warehouse, so the number of series doesn't grow with the data.

use std::sync::LazyLock;
use std::time::Duration;

use axum::extract::{MatchedPath, Request};
use axum::middleware::Next;
use axum::response::Response;
use prometheus::{
    GaugeVec, HistogramVec, IntCounterVec, Opts, Registry, TextEncoder, register_histogram_vec,
    register_int_counter_vec,
};
use strum::VariantNames;
use tokio::time::{Instant, timeout};
use trueshelf_app::status::{Configured, ShowConfigured, ShowInstallation, Status};
use trueshelf_app::writes::CountRecentWrites;
use trueshelf_app::{App, Caller};
use trueshelf_core::alert::AlertKind;
use trueshelf_core::event::HeldReason;
use trueshelf_core::problem::ProblemKind;
use trueshelf_core::write::{Times, Verdict, WriteCount, WriteKind, WriteSummary};

const WRITES_OF_LAST: Duration = Duration::from_hours(1);
const LOOK_WITHIN: Duration = Duration::from_secs(5);

static REQUESTS: LazyLock<IntCounterVec> = LazyLock::new(|| {
    register_int_counter_vec!("trueshelf_http_requests_total", "Requests answered.", &["route", "status"])
        .expect("it is valid")
});
static DURATIONS: LazyLock<HistogramVec> = LazyLock::new(|| {
    let buckets = vec![0.005, 0.025, 0.1, 0.5, 2.5, 10.0];
    register_histogram_vec!(
        "trueshelf_http_request_seconds",
        "How long an answer took to start.",
        &["route"],
        buckets
    )
    .expect("it is valid")
});

pub(crate) async fn observe(request: Request, next: Next) -> Response {
    let route = request.extensions().get::<MatchedPath>().cloned();
    let started = Instant::now();
    let response = next.run(request).await;
    let route = route.as_ref().map_or("unknown", MatchedPath::as_str);
    REQUESTS.with_label_values(&[route, response.status().as_str()]).inc();
    DURATIONS.with_label_values(&[route]).observe(started.elapsed().as_secs_f64());
    response
}

/// Answers with the database down too, which is when it is needed most.
pub(crate) async fn text(app: &App, caller: &Caller) -> String {
    let status = timeout(LOOK_WITHIN, app.call(caller, ShowInstallation)).await.ok().and_then(Result::ok);
    let is_up = status.is_some() && app.took_last_write();
    let gauges = Gauges::default();
    gauges.one("database_up", "Whether the database answers, and took the last write.", is_up.into());
    gauges.by("version", "build_info", "The release that runs here.", [(env!("CARGO_PKG_VERSION"), 1)]);
    if let Some((status, configured)) = status.zip(app.call(caller, ShowConfigured).await.ok()) {
        gauges.of_listings(&status, &configured);
        gauges.of_upkeep(&status, &configured);
        if let Ok(Ok(counts)) =
            timeout(LOOK_WITHIN, app.call(caller, CountRecentWrites(WRITES_OF_LAST))).await
        {
            gauges.of_writes(&counts);
        }
    }
    let families = [prometheus::gather(), gauges.0.gather()].concat();
    TextEncoder::new().encode_to_string(&families).expect("every family has a name and a sample")
}

#[derive(Default)]
struct Gauges(Registry);

impl Gauges {
    fn of_listings(&self, status: &Status, configured: &Configured) {
        self.by(
            "state",
            "listings",
            "Listings in each state.",
            status.states.iter().map(|(it, count)| (it, *count)),
        );
        self.by(
            "freshness",
            "listings_by_freshness",
            "Listings by how far they can be trusted.",
            status.freshness.each(),
        );
        let kinds =
            <ProblemKind as strum::VariantArray>::VARIANTS.iter().filter(|kind| kind.needs_attention());
        let problems = kinds.map(|kind| (kind, status.problems.kinds.get(kind).copied().unwrap_or(0)));
        self.by("kind", "problems", "Open problems that need attention.", problems);
        self.one("due_listings", "Listings that wait to be read.", status.due as f64);
        let waited = status.oldest_due_at.map_or(0.0, |at| status.at.duration_since(at).as_secs_f64());
        self.one("oldest_due_seconds", "How long the first of those has waited.", waited);
        self.one(
            "catch_up_seconds",
            "How long the quota needs to read them all.",
            status.catch_up_seconds as f64,
        );

        let missed: u64 =
            status.sellers.iter().map(|seller| seller.status.notifications.missed_changes).sum();
        self.one("missed_changes", "Changes that only a sweep found.", missed as f64);
        let sellers =
            |name| (name, status.sellers.iter().filter(|it| it.credentials() == name).count() as u64);
        self.by(
            "credentials",
            "sellers",
            "Sellers by what Amazon makes of them.",
            ["ok", "untried", "refused", "paused"].map(sellers),
        );
        self.one(
            "amazon_allowed_calls_per_second",
            "The quota of each kind of read, for all sellers.",
            configured.allowed_rate.unwrap_or(0.0),
        );
    }

    fn of_writes(&self, counts: &[WriteCount]) {
        let summary = WriteSummary::of(counts);
        self.one("pending_writes", "Write checks with no verdict yet.", summary.pending() as f64);
        let settled = summary.verdicts.iter().filter(|(verdict, _)| **verdict != Verdict::Pending);
        let settled = settled.map(|(verdict, count)| (verdict, *count));
        self.by("verdict", "settled_writes", "Write checks that got each verdict in the last hour.", settled);
        self.one("undone_writes", "Writes found undone in the last hour.", summary.undone as f64);
        let help = "From a write's acceptance to the read that showed it, over the last hour.";
        let family = self.family("write_live_seconds", help, &["kind", "percentile"]);
        let times = Times::by(counts, |it| it.kind);
        for kind in <WriteKind as strum::VariantArray>::VARIANTS {
            for percent in [50, 90, 100] {
                // As Prometheus's own summaries have it, where nothing was seen.
                let seconds = times.get(kind).map_or(f64::NAN, |times| times.percentile(percent) as f64);
                family.with_label_values(&[kind.into(), percent.to_string().as_str()]).set(seconds);
            }
        }
    }

    fn of_upkeep(&self, status: &Status, configured: &Configured) {
        let alerts = |kind| (kind, status.alerts.iter().filter(|it| it.alert.kind == kind).count() as u64);
        self.by("kind", "alerts", "Alerts that stand.", AlertKind::VARIANTS.iter().copied().map(alerts));
        let held = |reason: &'static str| {
            (reason, reason.parse().ok().and_then(|it| status.held_reasons.get(&it).copied()).unwrap_or(0))
        };
        self.by(
            "reason",
            "held_messages",
            "Messages that wait for an operator.",
            HeldReason::VARIANTS.iter().copied().map(held),
        );
        self.by(
            "state",
            "assignments",
            "SKUs of all warehouses in each state.",
            status.catalog.assignments.each(),
        );

        let destinations =
            || status.destinations.iter().filter(|it| configured.destinations.contains(&it.name));
        let behind = destinations().map(|it| (&it.name, it.behind));
        self.by(
            "destination",
            "destination_behind",
            "Entries of the feed past a destination's cursor.",
            behind,
        );
        let failing = destinations().map(|it| (&it.name, it.failing.is_some().into()));
        self.by("destination", "destination_failing", "Whether its last attempt failed.", failing);

        self.one("nodes", "Live services.", status.nodes.iter().filter(|node| node.service).count() as f64);
        let troubled =
            status.nodes.iter().flat_map(|node| &node.queues).filter(|queue| queue.problem.is_some());
        self.one("failing_consumers", "Consumers of a queue that report a problem.", troubled.count() as f64);
    }

    fn one(&self, name: &str, help: &str, value: f64) {
        self.family(name, help, &[]).with_label_values::<&str>(&[]).set(value);
    }

    fn by(
        &self,
        label: &str,
        name: &str,
        help: &str,
        values: impl IntoIterator<Item = (impl ToString, u64)>,
    ) {
        let family = self.family(name, help, &[label]);
        for (of, value) in values {
            family.with_label_values(&[of.to_string()]).set(value as f64);
        }
    }

    fn family(&self, name: &str, help: &str, labels: &[&str]) -> GaugeVec {
        let family =
            GaugeVec::new(Opts::new(name, help).namespace("trueshelf"), labels).expect("it is valid");
        self.0.register(Box::new(family.clone())).expect("each has a name of its own");
        family
    }
}
