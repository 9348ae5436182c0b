//! `status` and `sellers list` in plain words.

use std::fmt::Display;
use std::time::Duration;

use jiff::Timestamp;
use trueshelf_app::sellers::Seller;
use trueshelf_app::status::Status;
use trueshelf_core::alert::{ActiveAlert, AlertKind};
use trueshelf_core::node::{FailingTask, NodeStatus, QueueReport};
use trueshelf_core::problem::ProblemCounts;
use trueshelf_core::sweep::{SweepKind, SweepStatus};
use trueshelf_core::words::listed;
use trueshelf_core::{AccountStatus, Obstacle};

use super::{ago, ago_or_never, counted, fields, plain, register, span, table};

/// A status that isn't `of_everything` has no nodes, and so can't tell whether a service runs.
pub(crate) fn overview(status: &Status, of_everything: bool) -> String {
    let last_event = status
        .sellers
        .iter()
        .filter_map(|seller| seller.status.last_event_at)
        .max()
        .max(status.catalog.last_event_at);
    let last_event = last_event.map(|at| format!(", the last {}", ago(at, status.at))).unwrap_or_default();

    let mut rows = Vec::from_iter(of_everything.then(|| ("Service", service(status))));
    rows.extend([
        (
            "Alerts",
            if status.alerts.is_empty() {
                "none".to_owned()
            } else {
                format!("{}, below", status.alerts.len())
            },
        ),
        ("Events", format!("{} stored{last_event}", status.inbox)),
        ("Listings", breakdown(status.states.iter().map(|(state, count)| (state, *count)))),
        ("Problems", problems(&status.problems)),
        ("Freshness", breakdown(status.freshness.each())),
        ("Backlog", backlog(status)),
        ("Held", breakdown(status.held_reasons.iter().map(|(reason, count)| (reason, *count)))),
        ("Sellers", breakdown_of_sellers(&status.sellers)),
    ]);
    rows.extend((!status.sellers.is_empty()).then(|| ("Sweeps", sweeps(status))));
    if status.catalog.warehouses + status.catalog.events > 0 {
        rows.push(("Warehouses", status.catalog.warehouses.to_string()));
        rows.push(("Assignments", breakdown(register::by_state(status.catalog.assignments))));
        rows.extend(
            status
                .catalog
                .jobs
                .iter()
                .map(|job| ("Under way", format!("{job}, with {} left", counted(job.steps_left, "step")))),
        );
    }
    for it in &status.destinations {
        rows.push(("Destination", format!("{}: {}, {} delivered", it.name, it.condition(), it.delivered)));
    }
    if status.contended > 0 {
        let listings = counted(status.contended, "listing");
        rows.push(("Contended", format!("{listings}, changing faster than a read can end:")));
        rows.extend(status.contended_listings.iter().map(|key| ("", key.to_string())));
    }
    for node in &status.nodes {
        rows.push(("Node", describe(node, status.at)));
        rows.push(("  reads", owned_by(node, &status.sellers)));
        rows.extend(node.queues.iter().map(|report| ("  consumes", queue(report, status.at))));
        let failing =
            |it: &FailingTask| format!("{}, first {}: {}", it.task, ago(it.since, status.at), it.error);
        rows.extend(node.failing_tasks.iter().map(|task| ("  FAILS AT", failing(task))));
    }
    fields(rows)
        + &obstacles(&status.sellers)
        + &status.alerts.iter().filter_map(|it| alert(it, status.at)).collect::<String>()
}

/// Refused credentials are told as they stand now, which needs no service.
fn alert(ActiveAlert { alert, raised_at }: &ActiveAlert, now: Timestamp) -> Option<String> {
    let problem = plain(&format!("ALERT, raised {}: {}", ago(*raised_at, now), alert.problem));
    (alert.kind != <&str>::from(AlertKind::CredentialsRefused))
        .then(|| format!("\n\n{problem}.\n{}.", plain(&alert.fix)))
}

fn problems(counts: &ProblemCounts) -> String {
    let muted = if counts.muted > 0 { format!("; {} more muted", counts.muted) } else { String::new() };
    breakdown(counts.kinds.iter().map(|(kind, count)| (kind, *count))) + &muted
}

fn sweeps(status: &Status) -> String {
    let sweeps = || status.sellers.iter().flat_map(|seller| &seller.status.sweeps);
    let discoveries = || sweeps().filter(|it| it.kind == SweepKind::Discovery).map(|it| &it.sweep);
    // A storefront that was never swept has no row.
    let last_listed = |seller: &Seller, store| {
        let is_it = |it: &&SweepStatus| it.kind == SweepKind::Discovery && it.marketplace_id == store;
        seller.status.sweeps.iter().find(is_it)?.sweep.succeeded_at
    };
    let storefronts =
        status.sellers.iter().flat_map(|seller| seller.marketplaces.iter().map(move |id| (seller, id)));
    let all_listed =
        match storefronts.map(|(seller, store)| last_listed(seller, store.clone())).min().flatten() {
            Some(at) => format!("every SKU listed {}", ago(at, status.at)),
            None if discoveries().any(|sweep| sweep.ended_at.is_none()) => "listing SKUs".to_owned(),
            None => "not every SKU listed yet".to_owned(),
        };
    let failing = sweeps().filter(|it| it.sweep.error.is_some()).count();
    let failing =
        if failing > 0 { format!("; {failing} failing, as `sellers show` tells") } else { String::new() };
    let missed = status.sellers.iter().map(|seller| seller.status.notifications.missed_changes).sum();
    format!("{all_listed}; {} that no notification told{failing}", counted(missed, "change"))
}

pub(crate) fn sellers(sellers: &[Seller], now: Timestamp) -> String {
    let row = |seller: &Seller| {
        let status = &seller.status;
        let stores = seller.marketplaces.iter().map(|id| id.label());
        let calls =
            |count: fn(&AccountStatus) -> u64| status.accounts.iter().map(count).sum::<u64>().to_string();
        [
            seller.seller_id.to_string(),
            stores.collect::<Vec<_>>().join(","),
            seller.credentials().to_owned(),
            status.owner.as_ref().map_or("none".to_owned(), ToString::to_string),
            ago_or_never(status.last_event_at, now),
            status.notifications.missed_changes.to_string(),
            status.listings.to_string(),
            status.backlog.due.to_string(),
            status.backlog.failing.to_string(),
            calls(|account| account.calls.gets),
            calls(|account| account.calls.searches),
            calls(|account| account.calls.throttled),
        ]
    };
    let header = [
        "SELLER",
        "STORES",
        "CREDENTIALS",
        "NODE",
        "LAST EVENT",
        "MISSED",
        "LISTINGS",
        "DUE",
        "FAILING",
        "GETS",
        "SEARCHES",
        "THROTTLED",
    ];
    table(header, sellers.iter().map(row), "No sellers are configured.") + &obstacles(sellers)
}

fn service(status: &Status) -> String {
    match status.nodes.iter().filter(|node| node.service).count() {
        0 => "not running".to_owned(),
        1 => "running".to_owned(),
        nodes => format!("running on {nodes} nodes"),
    }
}

fn describe(node: &NodeStatus, now: Timestamp) -> String {
    let NodeStatus { id, host, pid, version, .. } = node;
    let kind = if node.service { "" } else { "a command, " };
    format!("{id}: {kind}process {pid} on {host}, version {version}, started {}", ago(node.started_at, now))
}

fn owned_by(node: &NodeStatus, sellers: &[Seller]) -> String {
    const NAMED: usize = 5;
    let owned = sellers.iter().filter(|seller| seller.status.owner.as_ref() == Some(&node.id));
    let names: Vec<_> = owned.map(|seller| seller.seller_id.as_str()).collect();
    match names.len() {
        0 => "no seller".to_owned(),
        1..=NAMED => names.join(", "),
        all => format!("{} and {} more, as `sellers list` shows", names[..NAMED].join(", "), all - NAMED),
    }
}

fn backlog(status: &Status) -> String {
    let Some(oldest) = status.oldest_due_at else { return "none".to_owned() };
    let waited = span(status.at.duration_since(oldest).unsigned_abs());
    let obstacles =
        status.obstacles().map(|(seller, obstacle)| format!("{} {}", obstacle.verb(), seller.seller_id));
    let outlook = match listed(obstacles) {
        obstacles if !obstacles.is_empty() => format!("Amazon {obstacles}, as told below"),
        _ if status.due == 0 => {
            return format!("none due now, but a listing has gone {waited} without a good read");
        }
        _ => format!("about {} to catch up", span(Duration::from_secs(status.catch_up_seconds))),
    };
    format!("{} due, the oldest for {waited}; {outlook}", status.due)
}

fn queue(report: &QueueReport, now: Timestamp) -> String {
    let polled = report
        .last_poll_at
        .map_or("no poll has ended yet".to_owned(), |at| format!("polled {}", ago(at, now)));
    let problem = report.problem.as_ref().map(|problem| format!("; {problem}")).unwrap_or_default();
    format!("{}: {} received, {polled}{problem}", report.queue, report.received)
}

/// Such as `12: 10 buyable, 2 not buyable`.
fn breakdown(parts: impl IntoIterator<Item = (impl Display, u64)>) -> String {
    let parts: Vec<_> = parts.into_iter().filter(|(_, count)| *count > 0).collect();
    let words: Vec<_> =
        parts.iter().map(|(name, count)| format!("{count} {name}").replace('_', " ")).collect();
    match words.as_slice() {
        [] => "none".to_owned(),
        [only] => only.clone(),
        _ => format!("{}: {}", parts.iter().map(|(_, count)| count).sum::<u64>(), words.join(", ")),
    }
}

fn breakdown_of_sellers(sellers: &[Seller]) -> String {
    let count = |name| sellers.iter().filter(|seller| seller.credentials() == name).count() as u64;
    breakdown(["ok", "untried", "refused", "paused", "not configured"].map(|name| (name, count(name))))
}

fn obstacles(sellers: &[Seller]) -> String {
    let configured = sellers.iter().filter(|seller| !seller.marketplaces.is_empty());
    let accounts =
        configured.flat_map(|seller| seller.status.accounts.iter().map(move |account| (seller, account)));
    let lines = accounts.filter_map(|(seller, account)| {
        let whose = format!("Seller {} ({})", seller.seller_id, account.region);
        Some(match account.obstacle()? {
            Obstacle::Refused(it) => {
                format!("\n\n{}.\n{}.", plain(&format!("{whose}: {}", it.problem)), it.fix)
            }
            throttled @ Obstacle::Throttled => format!("\n\n{}.", plain(&format!("{whose}: {throttled}"))),
        })
    });
    lines.collect()
}
