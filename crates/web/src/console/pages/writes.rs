//! Write checks: the list with its summary, one check with its evidence, and a listing's own.

use std::time::Duration;

use maud::{Markup, html};
use strum::VariantNames;
use trueshelf_app::status::ShowConfigured;
use trueshelf_app::writes::{ListWrites, ShowWrite, SummariseWrites, Summarised, WriteFilter};
use trueshelf_app::{Error, Paging};
use trueshelf_core::ListingKey;
use trueshelf_core::words::{shortened, span};
use trueshelf_core::write::{Evidence, FieldCheck, TimeToLive, Verdict, WriteCheck, WriteKind};

use super::listings::{self, key_params, stores};
use super::{ROWS, Shown};
use crate::console::frame;
use crate::console::links::link;
use crate::console::parts::{
    Tone, ago, badge, card, chips, date, empty, facts, filter_buttons, heading, label, number, or_dash,
    pager, prose, select,
};
use crate::console::visit::{Section, View, Visit};
use crate::problem::Problem;

const SHOWN_WITH_A_LISTING: usize = 5;
const FILTERS_WITH_A_CONTROL: [&str; 6] = ["since", "kind", "seller", "marketplace", "batch", "sku"];
const SINCE: [(&str, &str); 3] =
    [("1h", "In the last hour"), ("7d", "In the last 7 days"), ("30d", "In the last 30 days")];

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let mut filter: WriteFilter = visit.query.clone().without("after").parse()?;
    let is_recent = filter.batch.is_none() && filter.sku.is_none();
    // The list is of the same time as the counts above it.
    filter.since = filter.since.or_else(|| is_recent.then(|| "24h".parse().ok()).flatten());
    let summarising = SummariseWrites { filter: WriteFilter { verdict: Vec::new(), ..filter.clone() } };
    // The form's own choices can match nothing together, and must stay in view to be changed.
    let found = match visit.app.call(&visit.caller, summarising).await {
        Ok(summary) => Ok((summary, visit.call(ListWrites { filter, paging: visit.paging(ROWS) }).await?)),
        Err(Error::Invalid(problem) | Error::NotFound(problem)) => Err(frame::sentence(&problem)),
        Err(error) => return Err(error.into()),
    };
    let configured = visit.call(ShowConfigured).await?;
    let any_time = if is_recent { "In the last 24 hours" } else { "Since any time" };

    Ok(View::new(
        Section::Writes,
        "Writes",
        html! {
            (heading("Writes", "What your software sent to Amazon, and whether it took effect.", html! {}))
            form.filters role="search" autocomplete="off" {
                (select(&visit, "since", any_time, SINCE.map(|(value, text)| (value, text.to_owned()))))
                (select(&visit, "kind", "Any kind", WriteKind::VARIANTS.iter().map(|kind| (*kind, label(kind)))))
                (stores(&visit, &configured, true))
                input name="batch" value=(visit.param("batch")) size="14" placeholder="Batch" aria-label="Batch";
                input name="sku" value=(visit.param("sku")) size="14" placeholder="Exact SKU" aria-label="SKU" data-search;
                (filter_buttons(&visit, &FILTERS_WITH_A_CONTROL, "Filter"))
                @if let Ok((summary, _)) = &found { (verdicts(&visit, summary)) }
            }
            div.card {
                @match &found {
                    Ok((_, page)) if !page.items.is_empty() => (table(&visit, &page.items)),
                    Ok(_) if visit.is_filtered() => (empty("No write matches", "Clear a filter, or look further back.")),
                    Ok(_) => (empty("No write was checked lately", prose("Tell trueshelf what you sent, with `POST /v1/writes` or `trueshelf writes check FILE`."))),
                    Err(refusal) => (empty("No write matches", prose(refusal))),
                }
            }
            @if let Ok((Summarised { summary, .. }, page)) = &found {
                (pager(&visit, page.next.as_deref()))
                @if !summary.time_to_live.is_empty() { (times(&summary.time_to_live)) }
            }
        },
    ))
}

fn verdicts(visit: &Visit, Summarised { summary, .. }: &Summarised) -> Markup {
    let each = summary.verdicts.iter().map(|(it, count)| (it.to_string(), label(it), *count));
    let present = each.filter(|(value, _, count)| *count > 0 || visit.param("verdict") == value);
    chips(visit, "verdict", [(String::new(), "All".to_owned(), summary.total)].into_iter().chain(present))
}

fn table(visit: &Visit, checks: &[WriteCheck]) -> Markup {
    html! {
        table.problems {
            thead { tr { th { "Write" } th { "Verdict" } th { "Accepted" } th.short { "Batch" } } }
            tbody {
                @for check in checks {
                    tr {
                        td {
                            a.id href=(href(check)) { (check.key.sku) }
                            small { (shortened(&check.wanted(), 80)) }
                            small.quiet { (check.key.marketplace_id.label()) " · " (check.key.seller_id) }
                        }
                        td { (verdict_badge(check)) " " (shortened(&check.detail, 200)) }
                        td { (date(check.accepted_at)) small.quiet { (trueshelf_core::words::ago(check.accepted_at, visit.now)) } }
                        td { (batch(check, 24)) }
                    }
                }
            }
        }
    }
}

fn times(times: &[TimeToLive]) -> Markup {
    let seconds = |seconds| span(Duration::from_secs(seconds));
    let body = html! {
        table {
            thead { tr { th { "Writes" } th { "Half within" } th { "9 in 10 within" } th.wide { "Longest" } } }
            tbody {
                @for it in times {
                    tr {
                        td { (label(it.kind)) " · " (number(it.count)) small.quiet { (it.seller_id) } }
                        td { (seconds(it.median_seconds)) }
                        td { (seconds(it.p90_seconds)) }
                        td.wide { (seconds(it.longest_seconds)) }
                    }
                }
            }
        }
    };
    card("Time until a read showed them", html! {}, body)
}

pub(in crate::console) async fn show(visit: Visit) -> Shown {
    let check = visit.call(visit.request::<ShowWrite>()?).await?;
    let key = &check.key;
    let about = html! { span.id { (check.id) } " · " (key.marketplace_id.label()) " · " (key.seller_id) };
    let when = |at: Option<_>| or_dash(at.map(|at| ago(at, visit.now)));
    let is_listed =
        check.fields.iter().any(|field| field.last.as_ref().is_some_and(Evidence::is_of_a_listing));
    let actions = html! { @if is_listed { a.button href=(listings::href(key)) { "See the listing" } } };
    let rows = [
        ("Accepted", when(Some(check.accepted_at))),
        ("Deadline", when(Some(check.deadline_at))),
        ("First seen", when(check.live_at)),
        ("Settled", when(check.settled_at)),
        ("Batch", batch(&check, usize::MAX)),
        ("Amazon's submission id", or_dash(check.submission_id.as_ref())),
        ("Asked by", html! { (check.actor) }),
    ];
    Ok(View::new(
        Section::Writes,
        format!("Write to {}", key.sku),
        html! {
            a.back href="/writes" { "Writes" }
            (heading(html! { "Write to " (key.sku) }, about, actions))
            (card("Verdict", verdict_badge(&check), html! { p.lede { (check.detail) } (facts(rows)) }))
            @for field in &check.fields { (evidence(field, check.fields.len() > 1)) }
        },
    ))
}

fn evidence(field: &FieldCheck, is_one_of_several: bool) -> Markup {
    let body = html! {
        @if is_one_of_several { p.lede { (field.detail) } }
        table {
            thead { tr { th { "Read" } th { "Submitted" } th { "Live" } } }
            tbody {
                @for (name, read) in [("Before the write", &field.before), ("After it", &field.last)] {
                    tr {
                        @if let Some(read) = read {
                            td { (name) small.quiet { (date(read.read_at)) } }
                            td { (Evidence::words(&read.submitted)) }
                            td { (Evidence::words(&read.live)) }
                        } @else {
                            td { (name) } td.quiet colspan="2" { "No read" }
                        }
                    }
                }
            }
        }
    };
    card(format!("Wanted: {}", field.wanted), badge(tone(field.verdict), label(field.verdict)), body)
}

/// The card for a listing's page: its latest writes.
pub(super) async fn of_listing(visit: &Visit, key: &ListingKey) -> Result<Markup, Problem> {
    let filter = WriteFilter::of_listing(key.clone());
    let page = visit.call(ListWrites { filter, paging: Paging::first(SHOWN_WITH_A_LISTING) }).await?;
    let body = html! {
        ul.items {
            @for check in &page.items {
                li { div {
                    p { (verdict_badge(check)) " " a href=(href(check)) { (shortened(&check.wanted(), 80)) } }
                    p.quiet { "Accepted " (ago(check.accepted_at, visit.now)) }
                } }
            }
            @if page.next.is_some() { li { a href=(link("/writes", key_params(key))) { "See all" } } }
        }
    };
    Ok(html! { @if !page.items.is_empty() { (card("Writes", html! {}, body)) } })
}

fn href(check: &WriteCheck) -> String {
    link("/writes/show", [("id", check.id.as_str()), ("seller", check.key.seller_id.as_str())])
}

fn batch(check: &WriteCheck, longest: usize) -> Markup {
    let name = check.batch.as_ref().map(|batch| batch.as_str());
    or_dash(
        name.map(|name| html! { a href=(link("/writes", [("batch", name)])) { (shortened(name, longest)) } }),
    )
}

fn verdict_badge(check: &WriteCheck) -> Markup {
    match check.undone_at {
        Some(_) => badge(Tone::Bad, "Undone"),
        None => badge(tone(check.verdict), label(check.verdict)),
    }
}

fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Live | Verdict::Recorded => Tone::Good,
        Verdict::Pending => Tone::Busy,
        Verdict::Unclear => Tone::Warn,
        Verdict::Rejected | Verdict::NeverShowed => Tone::Bad,
        Verdict::Superseded => Tone::Plain,
    }
}
