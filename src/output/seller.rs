//! One seller in plain words: what its notifications missed, and what its sweeps found.

use std::time::Duration;

use jiff::Timestamp;
use trueshelf_app::sellers::Seller;
use trueshelf_core::sweep::SweepStatus;
use trueshelf_core::words::listed;

use super::{ago, counted, fields, or_blank, plain, span, table};

pub(crate) fn show(
    Seller { seller_id, marketplaces, status, paused, renew_by, .. }: &Seller,
    now: Timestamp,
) -> String {
    let stream = &status.notifications;
    let by_type =
        listed(stream.last_event_by_type.iter().map(|(kind, at)| format!("{kind} {}", ago(*at, now))));
    let delay = |millis: Option<u64>, what: &str| match millis {
        None => "not measured in the last day".to_owned(),
        Some(millis @ ..10_000) => format!("{millis} ms {what}"),
        Some(millis) => format!("{} {what}", span(Duration::from_millis(millis))),
    };
    let pause = if *paused { ", paused" } else { "" };
    let facts = fields([
        ("Seller", format!("{seller_id} in {}{pause}", listed(marketplaces.iter().map(|id| id.label())))),
        ("Renew by", renew_by.map_or("not known".to_owned(), |at| at.strftime("%Y-%m-%d").to_string())),
        (
            "Listings",
            format!("{}; {} due, {} failing", status.listings, status.backlog.due, status.backlog.failing),
        ),
        (
            "Last event",
            status.last_event_at.map_or("never".to_owned(), |at| format!("{} ({by_type})", ago(at, now))),
        ),
        ("Never announced", format!("{} that only a sweep found", counted(stream.missed_changes, "change"))),
        ("Announced late", format!("{} that a sweep found first", counted(stream.late_changes, "change"))),
        ("Amazon's delay", delay(stream.amazon_delay_ms, "from a change to its notification")),
        ("Queue's delay", delay(stream.queue_delay_ms, "from there to the inbox")),
        ("Our delay", delay(stream.read_delay_ms, "from there to a saved read")),
    ]);
    let row = |SweepStatus { marketplace_id, kind, sweep }: &SweepStatus| {
        let store = marketplace_id.label().to_owned();
        let note = or_blank(sweep.error.as_ref().or(sweep.note.as_ref()));
        let ended = match (sweep.started_at, sweep.ended_at) {
            (_, Some(at)) => {
                format!("{} {}", if sweep.error.is_some() { "FAILED" } else { "ended" }, ago(at, now))
            }
            (Some(at), None) => format!("started {}", ago(at, now)),
            (None, None) => "asked for".to_owned(),
        };
        [store, kind.to_string(), ended, sweep.listed.to_string(), sweep.made_due.to_string(), note]
    };
    let header = ["STORE", "SWEEP", "LAST RUN", "FOUND", "MADE DUE", "NOTE"];
    let shortcuts = status.accounts.iter().flat_map(|account| {
        account
            .shortcuts
            .iter()
            .map(|shortcut| format!("In {}, {}.\n", account.region, plain(&shortcut.to_string())))
    });
    format!(
        "{facts}\n\n{}\n{}",
        shortcuts.collect::<String>(),
        table(header, status.sweeps.iter().map(row), "No sweep has run.")
    )
}
