//! Problems in one list, the latest first. Every filter is in the address, so a link or Back gives the same list.

use axum::response::Response;
use maud::{Markup, html};
use strum::VariantArray;
use trueshelf_app::Error;
use trueshelf_app::problems::{ExportProblems, ListProblems, ProblemFilter, ProblemPage};
use trueshelf_app::status::ShowConfigured;
use trueshelf_core::problem::{Problem as ListingProblem, ProblemKind};
use trueshelf_core::words::shortened;

use super::{amazon_links, cause, kind_badge, lasted, mutes, top};
use crate::console::frame;
use crate::console::links::link;
use crate::console::pages::listings::{href, stores};
use crate::console::pages::{ROWS, Shown};
use crate::console::parts::{date, empty, filter_buttons, number, other_filters, pager, prose, select};
use crate::console::visit::{Section, View, Visit};
use crate::download::Download;
use crate::params::Params;
use crate::problem::Problem;

const FILTERS_WITH_A_CONTROL: [&str; 8] =
    ["show", "since", "kind", "seller", "marketplace", "channel", "issue_code", "sku"];
const SHOW: [(&str, &str); 4] =
    [("open", "All open"), ("muted", "Muted"), ("closed", "Closed"), ("all", "Open or closed")];
const SINCE: [(&str, &str); 4] = [
    ("1h", "In the last hour"),
    ("24h", "In the last 24 hours"),
    ("7d", "In the last 7 days"),
    ("30d", "In the last 30 days"),
];
const CHANNELS: [(&str, &str); 2] = [("amazon", "Shipped by Amazon"), ("seller", "Shipped by the seller")];

/// The API's filter for an address. One menu, `show`, stands for three of its parameters.
fn filter(query: &Params) -> Result<ProblemFilter, Problem> {
    let filter: ProblemFilter = query.clone().without("after").without("show").parse()?;
    Ok(match query.text("show") {
        "" if filter.open.is_some() || filter.muted.is_some() => filter,
        "" => ProblemFilter { needs_attention: true, ..filter },
        "open" => ProblemFilter { open: Some(true), ..filter },
        "muted" => ProblemFilter { open: Some(true), muted: Some(true), ..filter },
        "closed" => ProblemFilter { open: Some(false), ..filter },
        "all" => filter,
        _ => return Err(Problem::bad_request("`show`: expected open, muted, closed or all")),
    })
}

pub(in crate::console) async fn show(visit: Visit) -> Shown {
    let request = ListProblems { filter: filter(&visit.query)?, paging: visit.paging(ROWS) };
    // The form's own choices can match nothing together, and must stay in view to be changed.
    let found = match visit.app.call(&visit.caller, request).await {
        Ok(page) => Ok(page),
        Err(Error::Invalid(problem)) => Err(frame::sentence(&problem)),
        Err(error) => return Err(error.into()),
    };
    let configured = visit.call(ShowConfigured).await?;
    let options = |options: &'static [(&'static str, &'static str)]| {
        options.iter().map(|(value, text)| (*value, (*text).to_owned()))
    };
    let kinds = ProblemKind::VARIANTS.iter().map(|kind| (kind.into(), kind.title().to_owned()));
    let export =
        html! { a.button href=(link("/problems/export", visit.filters())) download { "Export CSV" } };

    Ok(View::new(
        Section::Problems,
        "Problems",
        html! {
            (top(&visit, "What is wrong with listings, the latest first.", export))
            // After Back, a browser would otherwise put back the choice that led away from this list.
            form.filters role="search" autocomplete="off" {
                (select(&visit, "show", "Need attention", options(&SHOW)))
                (select(&visit, "since", "Since any time", options(&SINCE)))
                (select(&visit, "kind", "Any kind", kinds))
                (stores(&visit, &configured, true))
                (select(&visit, "channel", "Any channel", options(&CHANNELS)))
                input name="issue_code" value=(visit.param("issue_code")) size="9" placeholder="Issue code" aria-label="Issue code";
                input name="sku" value=(visit.param("sku")) size="14" placeholder="Exact SKU" aria-label="SKU" data-search;
                (other_filters(&visit, &FILTERS_WITH_A_CONTROL))
                (filter_buttons(&visit, &FILTERS_WITH_A_CONTROL, "Filter"))
            }
            div.card {
                @match &found {
                    Ok(page) if !page.items.is_empty() => (table(&visit, page)),
                    Ok(_) if visit.is_filtered() => (empty("No problem matches", "Clear a filter, or look further back.")),
                    Ok(_) => (empty("Nothing needs attention", "A problem appears here as soon as a read finds it.")),
                    Err(refusal) => (empty("No problem matches", prose(refusal))),
                }
            }
            (pager(&visit, found.as_ref().ok().and_then(|page| page.next.as_deref())))
        },
    ))
}

pub(in crate::console) async fn export(visit: Visit) -> Result<Response, Problem> {
    visit.call(ExportProblems { format: None, filter: filter(&visit.query)? }).await?.send().await
}

fn table(visit: &Visit, page: &ProblemPage) -> Markup {
    html! {
        div.card-head {
            h2 data-total { @if !page.total_is_exact { "Over " } (number(page.total)) " problem" @if page.total != 1 { "s" } }
        }
        table.problems {
            thead { tr { th { "Listing" } th { "Problem" } th { "Since" } th { span.unseen { "Actions" } } } }
            tbody { @for problem in &page.items { (row(visit, problem)) } }
        }
    }
}

fn row(visit: &Visit, problem: &ListingProblem) -> Markup {
    let key = &problem.key;
    html! {
        tr {
            td {
                a.id href=(href(key)) { (key.sku) }
                @if let Some(title) = &problem.title { small.quiet { (shortened(title, 60)) } }
                small.quiet { (key.marketplace_id.label()) " · " (key.seller_id) }
            }
            td {
                (kind_badge(problem))
                " " (shortened(cause(problem), 200))
                @if let Some(mute) = &problem.mute { small.quiet { (mutes::described(mute)) } }
                @if problem.needs_attention { small.quiet { (problem.advice) " " (amazon_links(problem)) } }
            }
            td { (date(problem.opened_at)) small.quiet { (lasted(problem, visit.now)) } }
            td { (mutes::control(visit, problem)) }
        }
    }
}
