//! One seller's report, with a bar for each day.

use std::collections::BTreeSet;

use axum::response::Response;
use maud::{Markup, html};
use trueshelf_app::problems::{ExportReport, ShowReport, WhichReport};
use trueshelf_app::status::{Configured, ShowConfigured};
use trueshelf_core::problem::{DayTotals, ListingHours, Report, ReportedProblem};
use trueshelf_core::words::{self, listed, shortened};
use trueshelf_core::{ListingKey, MarketplaceId, Sku};

use super::{cause, kind_badge, top};
use crate::console::chart::{self, Day};
use crate::console::frame;
use crate::console::links::link;
use crate::console::pages::Shown;
use crate::console::pages::listings::href;
use crate::console::parts::{card, date, empty, number, prose, select, tabs, tile};
use crate::console::visit::{Section, View, Visit};
use crate::download::Download;
use crate::problem::Problem;

const SHOWN_OF_EACH_LIST: usize = 15;
const PERIODS: [(&str, &str); 5] = [
    ("yesterday", "Yesterday"),
    ("", "7 days"),
    ("last_week", "Last week"),
    ("this_month", "This month"),
    ("last_month", "Last month"),
];

pub(in crate::console) async fn show(visit: Visit) -> Shown {
    let configured = visit.call(ShowConfigured).await?;
    let first_seller = configured.storefronts.first().map(|it| it.seller_id.clone());
    let seller = match visit.param("seller") {
        "" => words::or_blank(first_seller.as_ref()),
        named => named.to_owned(),
    };
    let asked = async {
        let which: WhichReport = visit.query.clone().parse()?;
        let which = WhichReport { seller: which.seller.or(first_seller), ..which };
        visit.call(ShowReport { which, limit: Some(SHOWN_OF_EACH_LIST) }).await
    };
    // A mistyped time zone or period must stay in view to be changed.
    let report = match asked.await {
        Err(problem) if problem.status.is_server_error() => return Err(problem),
        report => report.map_err(|problem| frame::sentence(&problem.detail)),
    };
    let export = |text: &str, more: (&str, &str)| {
        let given = visit.query.pairs().filter(|(name, _)| *name != "seller");
        html! { a.button href=(link("/problems/report/export", given.chain([("seller", &*seller), more]))) download { (text) } }
    };
    let exports = html! {
        @if report.is_ok() { (export("Problems CSV", ("table", "problems"))) (export("Hours CSV", ("table", "hours"))) (export("XLSX", ("format", "xlsx"))) }
    };
    Ok(View::new(
        Section::Problems,
        "Report",
        html! {
            (top(&visit, "What broke, what was fixed, and what it cost in hours.", exports))
            (choices(&visit, &configured, &seller, report.as_ref().ok()))
            @match &report {
                Ok(report) => (body(report)),
                Err(refusal) => div.card { (empty("No report", prose(refusal))) },
            }
        },
    ))
}

pub(in crate::console) async fn export(visit: Visit) -> Result<Response, Problem> {
    visit.call(visit.query.clone().parse::<ExportReport>()?).await?.send().await
}

fn choices(
    visit: &Visit,
    Configured { storefronts, .. }: &Configured,
    seller: &str,
    report: Option<&Report>,
) -> Markup {
    let sellers: BTreeSet<_> = storefronts.iter().map(|it| it.seller_id.as_str()).chain([seller]).collect();
    let own = storefronts.iter().filter(|it| it.seller_id.as_str() == seller);
    let marketplaces: Vec<_> = own.map(|it| it.marketplace_id.label()).collect();
    let [since, until] = match report.map(Report::dates) {
        Some((first, last)) => [first, last].map(|date| date.to_string()),
        None => ["since", "until"].map(|name| visit.param(name).to_owned()),
    };
    let is_named = visit.param("since").is_empty() && visit.param("until").is_empty();
    let period = |(value, text): (&str, &str)| {
        let kept = visit.query.pairs().filter(|(name, _)| !["period", "since", "until"].contains(name));
        (
            html! { (text) },
            link(&visit.path, kept.chain([("period", value)])),
            is_named && visit.param("period") == value,
        )
    };
    html! {
        (tabs("Period", "chips", PERIODS.map(period)))
        form.filters autocomplete="off" {
            @if sellers.len() > 1 {
                select name="seller" aria-label="Seller" data-submit { @for id in sellers { option selected[id == seller] { (id) } } }
            } @else {
                input type="hidden" name="seller" value=(seller);
            }
            @if marketplaces.len() > 1 || !visit.param("marketplace").is_empty() {
                (select(visit, "marketplace", "Every marketplace", marketplaces.into_iter().map(|code| (code, code.to_owned()))))
            }
            input type="date" name="since" value=(since) aria-label="First day";
            input type="date" name="until" value=(until) aria-label="Last day";
            input name="time_zone" value=(visit.param("time_zone")) placeholder="UTC" aria-label="Time zone" data-zone="reload";
            label.check { input type="checkbox" name="without_muted" value="true" checked[visit.param("without_muted") == "true"]; "Without muted" }
            button { "Show" }
        }
    }
}

fn body(report: &Report) -> Markup {
    let totals = &report.totals;
    let muted = if totals.muted > 0 {
        format!("{} muted", number(totals.muted))
    } else {
        "at the period's end".to_owned()
    };
    let each_day = |values: fn(&DayTotals) -> Vec<f64>| -> Vec<_> {
        report
            .days
            .iter()
            .map(|day| Day { date: day.date, values: values(day), is_marked: day.unread_hours > 0.0 })
            .collect()
    };
    let marked = "Some listings couldn't be read";
    html! {
        div.tiles {
            (tile("Broke", number(totals.broke), "problems opened", "#broke"))
            (tile("Fixed", number(totals.fixed), "problems closed", "#fixed"))
            (tile("Still open", number(totals.still_open), muted, "#still-open"))
            (tile("Hours unbuyable", hours(totals.unbuyable_hours), format!("over {}", words::counted(totals.listings_unbuyable, "listing")), "#hours"))
        }
        p.quiet {
            "Days are those of " (report.time_zone) ". " (report.note)
            @if let Some(at) = report.recorded_since { " Problems that closed before " (date(at)) " are not on record." }
        }
        div.columns {
            (chart::days("Hours unbuyable, each day", &["Hours"], marked, &each_day(|day| vec![day.unbuyable_hours])))
            (chart::days("Problems, each day", &["Broke", "Fixed"], marked, &each_day(|day| vec![day.broke as f64, day.fixed as f64])))
        }
        @if !report.kinds.is_empty() { (card("By kind", html! {}, kinds(report))) }
        @if !report.unread.is_empty() { (part("unread", "Couldn't be read", report.unread.len(), totals.unread_periods, unread(report))) }
        (part("still-open", "Still open", report.still_open.len(), totals.still_open, problems(&report.still_open)))
        (part("hours", "Hours unbuyable", report.listings.len(), totals.listings_unbuyable, listings(report)))
        (part("broke", "Broke", report.broke.len(), totals.broke, problems(&report.broke)))
        (part("fixed", "Fixed", report.fixed.len(), totals.fixed, problems(&report.fixed)))
    }
}

fn part(id: &str, title: &str, shown: usize, total: u64, table: Markup) -> Markup {
    let aside = html! { @if total > shown as u64 { span.quiet { "The first " (shown) ". The files have them all." } } };
    let body = html! { @if total == 0 { p.lede { "None." } } @else { (table) } };
    html! { div id=(id) { (card(html! { (title) " " span.count { (number(total)) } }, aside, body)) } }
}

fn kinds(report: &Report) -> Markup {
    html! {
        table {
            thead { tr { th { "Kind" } th.figure { "Broke" } th.figure { "Fixed" } th.figure { "Open" } th.figure { "Hours" } } }
            tbody {
                @for it in &report.kinds {
                    tr {
                        td { (it.kind.title()) }
                        @for count in [it.broke, it.fixed, it.still_open] { td.figure { (number(count)) } }
                        td.figure { @if it.kind.stops_sales() { (hours(it.unbuyable_hours)) } @else { span.quiet { "–" } } }
                    }
                }
            }
        }
    }
}

fn problems(problems: &[ReportedProblem]) -> Markup {
    html! {
        table.problems {
            thead { tr { th { "Listing" } th { "Problem" } th { "Since" } th.figure { "Lasted" } } }
            tbody {
                @for ReportedProblem { problem, lasted_hours, unread_hours, .. } in problems {
                    tr {
                        td { (name(&problem.key)) }
                        td {
                            (kind_badge(problem)) @if problem.muted { " " span.quiet { "Muted" } }
                            small.quiet { (shortened(cause(problem), 160)) }
                        }
                        td { (date(problem.opened_at)) @if problem.preexisting { small.quiet { "or before" } } }
                        td.figure { (hours(*lasted_hours)) " h" (not_read(*unread_hours)) }
                    }
                }
            }
        }
    }
}

fn listings(report: &Report) -> Markup {
    let key = |marketplace: &MarketplaceId, sku: &Sku| ListingKey {
        seller_id: report.seller_id.clone(),
        marketplace_id: marketplace.clone(),
        sku: sku.clone(),
    };
    html! {
        table {
            thead { tr { th { "Listing" } th { "Causes" } th.figure { "Hours" } } }
            tbody {
                @for ListingHours { marketplace_id, sku, unbuyable_hours, unread_hours, causes } in &report.listings {
                    tr {
                        td { (name(&key(marketplace_id, sku))) }
                        td { (listed(causes.iter().map(|cause| format!("{} {} h", cause.kind.title(), hours(cause.hours))))) }
                        td.figure { (hours(*unbuyable_hours)) (not_read(*unread_hours)) }
                    }
                }
            }
        }
    }
}

fn unread(report: &Report) -> Markup {
    html! {
        p.lede { "A problem that began or ended in one of these periods is dated by the first read after it." }
        ul.items {
            @for period in &report.unread {
                li {
                    p { b { (period.subject()) } ", from " (date(period.since)) @if let Some(until) = period.until { " to " (date(until)) } @else { " until now" } }
                    p.quiet { (shortened(&period.why, 200)) }
                }
            }
        }
    }
}

fn name(key: &ListingKey) -> Markup {
    html! { a.id href=(href(key)) { (key.sku) } small.quiet { (key.marketplace_id.label()) } }
}

fn not_read(unread_hours: f64) -> Markup {
    html! { @if unread_hours > 0.0 { small { a href="#unread" { (hours(unread_hours)) " h unread" } } } }
}

fn hours(hours: f64) -> String {
    if hours < 100.0 { words::hours(hours) } else { number(hours.round() as u64) }
}
