//! Muting and unmuting, and the list of what is muted for whole SKUs.

use maud::{Markup, html};
use serde::Deserialize;
use trueshelf_app::problems::{ListMutes, MuteProblems, ProblemsConcerned, WhichProblems};
use trueshelf_app::values::MuteUntil;
use trueshelf_core::problem::{Mute, MuteEnd, Problem as ListingProblem, SkuMute};
use trueshelf_core::words::counted;

use super::top;
use crate::console::links::link;
use crate::console::pages::listings::key_params;
use crate::console::pages::{Posted, ROWS, Shown};
use crate::console::parts::{button, date, empty, pager};
use crate::console::visit::{Done, Fields, Section, View, Visit};

/// What the form offers to mute.
#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Scope {
    Problem,
    Listing,
    Sku,
}

#[derive(Deserialize)]
struct MuteForm {
    scope: Scope,
    /// It names both the problem and its listing, of which `scope` keeps one.
    request: MuteProblems,
}

pub(in crate::console) async fn mute(visit: Visit, Fields(fields): Fields) -> Posted {
    let MuteForm { scope, mut request } = fields.parse()?;
    if scope == Scope::Problem {
        request.which = WhichProblems { id: request.which.id, ..WhichProblems::default() };
    } else {
        request.which.id = None;
        request.which.marketplace.take_if(|_| scope == Scope::Sku);
        request.until.get_or_insert(MuteUntil(MuteEnd::Unmuted));
    }
    Ok(done("Muted", &visit.call(request).await?))
}

pub(in crate::console) fn unmuted(concerned: ProblemsConcerned) -> Done {
    done("Unmuted", &concerned)
}

fn done(verb: &str, ProblemsConcerned { problems, includes_later }: &ProblemsConcerned) -> Done {
    let later = if *includes_later { ", and the SKU's later ones of that kind" } else { "" };
    Done::well(format!("{verb} {}{later}.", counted(problems.len() as u64, "open problem")))
}

/// The button that mutes or unmutes an open problem, for those who may.
pub(super) fn control(visit: &Visit, problem: &ListingProblem) -> Markup {
    let id = problem.id.to_string();
    let dialog = format!("mute-{id}");
    let key = &problem.key;
    html! {
        @if !visit.operates() || problem.closed_at.is_some() {
        } @else if problem.muted {
            (button("/problems/unmute", &[("id", &id)], "Unmute"))
        } @else if problem.needs_attention {
            button type="button" popovertarget=(dialog) { "Mute" }
            div.ask id=(dialog) popover role="dialog" aria-label="Mute" {
                form.stack method="post" action="/problems/mute" {
                    p { b { (problem.kind.title()) } ": " span.id { (key.sku) } small.quiet { "A muted problem is sent to no one, and needs no attention." } }
                    @for (name, value) in key_params(key).into_iter().chain([("id", &*id), ("kind", problem.kind.into())]) {
                        input type="hidden" name=(name) value=(value);
                    }
                    input type="hidden" name="time_zone" data-zone;
                    label {
                        "What to mute"
                        select name="scope" {
                            option value="problem" { "This problem, until it closes" }
                            option value="listing" { "Later ones too, in " (key.marketplace_id.label()) }
                            option value="sku" { "Later ones too, in every marketplace" }
                        }
                    }
                    label { "Last day (optional)" input type="date" name="until"; }
                    label { "Note (optional)" input name="note" placeholder="Why, for other people"; }
                    div.actions {
                        button.primary { "Mute" }
                        button type="button" popovertarget=(dialog) popovertargetaction="hide" { "Cancel" }
                    }
                }
            }
        }
    }
}

pub(super) fn described(Mute { until, note, by, .. }: &Mute) -> Markup {
    html! {
        "Muted by " (by)
        @if let Some(until) = until { " until " (date(*until)) }
        @if let Some(note) = note { ": " (note) }
    }
}

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let page = visit.call(ListMutes { paging: visit.paging(ROWS), ..visit.request()? }).await?;
    Ok(View::new(
        Section::Problems,
        "Muted SKUs",
        html! {
            (top(&visit, "Kinds of problem that are muted for a SKU, whether or not one is open.", html! {}))
            div.card {
                @if page.items.is_empty() {
                    (empty("No kind is muted for any SKU", html! { "Single problems that are muted are in " a href="/problems?show=muted" { "the list" } "." }))
                } @else {
                    table.problems {
                        thead { tr { th { "SKU" } th { "Kind" } th { "Since" } th { span.unseen { "Actions" } } } }
                        tbody { @for mute in &page.items { (row(&visit, mute)) } }
                    }
                }
            }
            (pager(&visit, page.next.as_deref()))
        },
    ))
}

fn row(visit: &Visit, SkuMute { target, mute }: &SkuMute) -> Markup {
    let marketplace = target.marketplace_id.as_ref().map(|id| id.label());
    let which = [
        ("seller", target.seller_id.as_str()),
        ("marketplace", marketplace.unwrap_or_default()),
        ("sku", target.sku.as_str()),
        ("kind", target.kind.into()),
    ];
    html! {
        tr {
            td {
                a.id href=(link("/problems", which.into_iter().chain([("show", "all")]))) { (target.sku) }
                small.quiet { (marketplace.unwrap_or("Every marketplace")) " · " (target.seller_id) }
            }
            td { (target.kind.title()) small.quiet { (described(mute)) } }
            td { (date(mute.at)) }
            td { @if visit.operates() { (button("/problems/unmute", &which, "Unmute")) } }
        }
    }
}
