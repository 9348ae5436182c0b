//! A report in plain words.

use jiff::Timestamp;
use trueshelf_core::problem::{KindTotals, ListingHours, Report, ReportedProblem, UnreadPeriod};
use trueshelf_core::words::{hours, listed};

use super::{counted, fields, or_blank, plain, shortened, table};

const DETAIL_WIDTH: usize = 70;

pub(crate) fn show(report: &Report) -> String {
    let Report { seller_id, time_zone, totals, .. } = report;
    let (first, last) = report.dates();
    let muted = or_blank((totals.muted > 0).then(|| format!("; {} muted", totals.muted)));
    let mut parts = vec![
        plain(&format!("{seller_id}, {first} to {last}, in {time_zone}")),
        fields([
            ("Broke", totals.broke.to_string()),
            ("Fixed", totals.fixed.to_string()),
            ("Still open", format!("{}{muted}", totals.still_open)),
            (
                "Unbuyable",
                format!(
                    "{} hours, over {}",
                    hours(totals.unbuyable_hours),
                    counted(totals.listings_unbuyable, "listing")
                ),
            ),
        ]),
        table(["KIND", "BROKE", "FIXED", "STILL OPEN", "HOURS UNBUYABLE"], report.kinds.iter().map(kind), ""),
    ];
    for (title, problems, total) in [
        ("Still open", &report.still_open, totals.still_open),
        ("Broke", &report.broke, totals.broke),
        ("Fixed", &report.fixed, totals.fixed),
    ] {
        let rows = problems.iter().map(|it| problem(it, report));
        let rows = table(["STORE", "SKU", "KIND", "OPENED", "HOURS", "DETAIL"], rows, "");
        parts.push(section(title, problems.len(), total, rows));
    }
    let rows = table(["STORE", "SKU", "HOURS", "CAUSES"], report.listings.iter().map(listing), "");
    parts.push(section("Hours unbuyable", report.listings.len(), totals.listings_unbuyable, rows));
    let rows = table(["WHAT", "FROM", "TO", "WHY"], report.unread.iter().map(|it| unread(it, report)), "");
    parts.push(section(
        "Couldn't be read (hours marked * include some of this)",
        report.unread.len(),
        totals.unread_periods,
        rows,
    ));

    parts.push(report.note.to_owned());
    parts.extend(
        report
            .recorded_since
            .map(|at| format!("Problems that closed before {} are not on record.", local(at, report))),
    );
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn section(title: &str, shown: usize, total: u64, rows: String) -> String {
    match total {
        0 => String::new(),
        _ if shown as u64 == total => format!("{title}:\n{rows}"),
        _ => format!("{title}, the first {shown} of {total}:\n{rows}"),
    }
}

fn kind(totals: &KindTotals) -> [String; 5] {
    let lost = or_blank(totals.kind.stops_sales().then(|| hours(totals.unbuyable_hours)));
    [
        totals.kind.to_string(),
        totals.broke.to_string(),
        totals.fixed.to_string(),
        totals.still_open.to_string(),
        lost,
    ]
}

fn problem(
    ReportedProblem { problem, lasted_hours, unread_hours, .. }: &ReportedProblem,
    report: &Report,
) -> [String; 6] {
    [
        problem.key.marketplace_id.label().to_owned(),
        problem.key.sku.to_string(),
        format!("{}{}", problem.kind, if problem.muted { " (muted)" } else { "" }),
        format!(
            "{}{}",
            local(problem.opened_at, report),
            if problem.preexisting { " or before" } else { "" }
        ),
        marked(*lasted_hours, *unread_hours),
        shortened(&problem.detail, DETAIL_WIDTH),
    ]
}

fn listing(listing: &ListingHours) -> [String; 4] {
    [
        listing.marketplace_id.label().to_owned(),
        listing.sku.to_string(),
        marked(listing.unbuyable_hours, listing.unread_hours),
        listed(listing.causes.iter().map(|cause| format!("{} {}", cause.kind, hours(cause.hours)))),
    ]
}

fn unread(period: &UnreadPeriod, report: &Report) -> [String; 4] {
    let until = period.until.map_or("now".to_owned(), |at| local(at, report));
    [period.subject(), local(period.since, report), until, shortened(&period.why, DETAIL_WIDTH)]
}

fn marked(total: f64, unread: f64) -> String {
    format!("{}{}", hours(total), if unread > 0.0 { "*" } else { "" })
}

fn local(at: Timestamp, report: &Report) -> String {
    report.zone.to_datetime(at).strftime("%Y-%m-%d %H:%M").to_string()
}
