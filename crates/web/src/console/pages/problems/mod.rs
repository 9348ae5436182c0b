//! What is wrong with listings: one list by time, the mutes, the report, and a listing's own problems.

pub(in crate::console) mod list;
pub(in crate::console) mod mutes;
pub(in crate::console) mod report;

use std::time::Duration;

use jiff::Timestamp;
use maud::{Markup, html};
use trueshelf_app::Paging;
use trueshelf_app::problems::{ListOpenProblems, ListProblems, ProblemFilter};
use trueshelf_core::ListingKey;
use trueshelf_core::problem::{Problem as ListingProblem, ProblemKind};
use trueshelf_core::words::span;

use super::listings::key_params;
use crate::console::links::link;
use crate::console::parts::{Tone, ago, badge, card, date, heading, number, tabs};
use crate::console::visit::Visit;
use crate::problem::Problem;

const CLOSED_SHOWN: usize = 5;

fn top(visit: &Visit, about: &str, actions: Markup) -> Markup {
    let kept = ["seller", "marketplace"].map(|name| (name, visit.param(name)));
    let tab = |(name, path): (&str, &str)| (html! { (name) }, link(path, kept), visit.path == path);
    let pages = [("List", "/problems"), ("Report", "/problems/report"), ("Muted SKUs", "/problems/mutes")];
    html! { (heading("Problems", about, actions)) (tabs("Problems", "tabs", pages.map(tab))) }
}

/// The card for a listing's page: its open problems with what to do about each, and the latest that closed.
pub(super) async fn of_listing(visit: &Visit, key: &ListingKey) -> Result<Markup, Problem> {
    let open = visit.call(ListOpenProblems(key.clone())).await?;
    let filter = ProblemFilter { open: Some(false), ..ProblemFilter::of_listing(key.clone()) };
    let closed = visit.call(ListProblems { filter, paging: Paging::first(CLOSED_SHOWN) }).await?;
    if open.is_empty() && closed.items.is_empty() {
        return Ok(html! {});
    }
    let all = link("/problems", key_params(key).into_iter().chain([("show", "all")]));
    let aside = html! { div.actions { @if let Some(problem) = open.first() { (amazon_links(problem)) } } };
    Ok(card(
        "Problems",
        aside,
        html! {
            ul.items {
                @for problem in &open {
                    li.problem {
                        div {
                            p { (kind_badge(problem)) " " (cause(problem)) }
                            p.quiet { "Found " (date(problem.opened_at)) ". " (lasted(problem, visit.now)) "." }
                            @if let Some(mute) = &problem.mute { p.quiet { (mutes::described(mute)) } } @else { p { (problem.advice) } }
                        }
                        (mutes::control(visit, problem))
                    }
                }
                @for problem in &closed.items {
                    li { p.quiet { (kind_badge(problem)) " " (lasted(problem, visit.now)) ", until " (ago(problem.closed_at, visit.now)) } }
                }
                @if closed.next.is_some() { li { a href=(all) { "See all " (number(closed.total + open.len() as u64)) } } }
            }
        },
    ))
}

fn amazon_links(problem: &ListingProblem) -> Markup {
    let links = [("Seller Central", &problem.seller_central_url), ("On Amazon", &problem.product_url)];
    html! {
        @for (text, url) in links { @if let Some(url) = url { a href=(url) target="_blank" rel="noreferrer" { (text) " ↗" } " " } }
    }
}

fn kind_badge(problem: &ListingProblem) -> Markup {
    badge(if problem.needs_attention { kind_tone(problem.kind) } else { Tone::Plain }, problem.kind.title())
}

/// What the detail adds to the badge beside it.
fn cause(ListingProblem { kind, detail, .. }: &ListingProblem) -> &str {
    match detail.strip_prefix(kind.title()) {
        Some("") => "",
        rest => rest.and_then(|rest| rest.strip_prefix(": ")).unwrap_or(detail),
    }
}

/// Red is for what the seller didn't bring about.
pub(super) fn kind_tone(kind: ProblemKind) -> Tone {
    if kind <= ProblemKind::Unexplained { Tone::Bad } else { Tone::Warn }
}

fn lasted(problem: &ListingProblem, now: Timestamp) -> String {
    let length = Duration::try_from(problem.closed_at.unwrap_or(now).duration_since(problem.opened_at));
    let verb = if problem.closed_at.is_some() { "Lasted" } else { "Open for" };
    format!(
        "{verb} {}{}",
        if problem.preexisting { "at least " } else { "" },
        span(length.unwrap_or_default())
    )
}
