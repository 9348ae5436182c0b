//! A report as a Slack message.

use std::time::Duration;

use trueshelf_core::MarketplaceId;
use trueshelf_core::problem::{KindTotals, Report, ReportedProblem};
use trueshelf_core::words::{counted, span};

use super::{Line, Message, Page};

const OPEN_SHOWN: usize = 10;

pub(in crate::delivery) fn report_message(report: &Report, marketplaces: &[MarketplaceId]) -> Message {
    let Report { seller_id, time_zone, totals, .. } = report;
    let (first, last) = report.dates();
    let days = if first == last { first.to_string() } else { format!("{first} to {last}") };
    let stores = marketplaces.iter().map(MarketplaceId::label).collect::<Vec<_>>().join(",");
    let place = if stores.is_empty() { seller_id.to_string() } else { format!("{seller_id} in {stores}") };
    let paragraph = |text: String| ("", Line::plain(text));

    let mut lines = vec![
        paragraph(format!("Report for {place}, {days} ({time_zone})")),
        paragraph(format!(
            "{} broke, {} fixed, {} still open. {} couldn't be bought, for {:.1} hours in all.",
            totals.broke,
            totals.fixed,
            totals.still_open,
            counted(totals.listings_unbuyable, "listing"),
            totals.unbuyable_hours
        )),
    ];
    lines.extend(report.kinds.iter().map(|kind| ("• ", of_kind(kind))));
    let open: Vec<_> = report.still_open.iter().take(OPEN_SHOWN).map(|it| ("• ", still_open(it))).collect();
    let hidden = totals.still_open.saturating_sub(open.len() as u64);
    lines.extend((!open.is_empty()).then(|| paragraph("Still open at the end, the worst first:".to_owned())));
    lines.extend(open);
    lines.extend((hidden > 0).then(|| paragraph(format!("…and {hidden} more"))));
    if totals.unread_periods > 0 {
        let periods = counted(totals.unread_periods, "period");
        lines.push(paragraph(format!(
            "Listings couldn't be read in {periods}, whose hours are only presumed."
        )));
    }
    lines.push(paragraph(report.note.to_owned()));

    let mut query = vec![
        ("seller", seller_id.to_string()),
        ("since", first.to_string()),
        ("until", last.to_string()),
        ("time_zone", time_zone.clone()),
    ];
    query.extend((!stores.is_empty()).then_some(("marketplace", stores)));
    Message { lines, page: Page { path: "/problems/report", query } }
}

fn of_kind(KindTotals { kind, broke, fixed, still_open, unbuyable_hours }: &KindTotals) -> Line {
    let hours =
        if kind.stops_sales() { format!(", {unbuyable_hours:.1} hours unbuyable") } else { String::new() };
    Line::plain(format!("{}: {broke} broke, {fixed} fixed, {still_open} still open{hours}", kind.title()))
}

fn still_open(ReportedProblem { problem, lasted_hours, .. }: &ReportedProblem) -> Line {
    let lasted = span(Duration::try_from_secs_f64(lasted_hours * 3600.0).unwrap_or_default());
    Line::about(problem.key.clone(), &format!("For {lasted}: {}", problem.detail))
}
