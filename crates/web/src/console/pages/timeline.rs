//! What has happened to a listing, and the way back to how it was.

use std::cmp::Reverse;

use jiff::Timestamp;
use maud::{Markup, html};
use serde::Deserialize;
use trueshelf_core::ListingKey;
use trueshelf_core::change::{Change, Edit, Timeline};
use trueshelf_core::listing::Step;

use super::listings::key_params;
use crate::console::edits::edits;
use crate::console::links::link;
use crate::console::parts::{Tone, ago, card, empty, time_field};
use crate::console::visit::Visit;

pub(super) const CHANGES_SHOWN: usize = 20;

pub(super) fn timeline(visit: &Visit, key: &ListingKey, at: Option<Timestamp>, page: &Timeline) -> Markup {
    // A read's differences go above it, as what followed.
    let changes = page.changes.iter().map(|change| (change.at, Tone::Warn, what_changed(key, change)));
    let steps = page.steps.iter().map(|(at, step)| {
        let (tone, text) = describe(*step);
        (*at, tone, html! { (text) })
    });
    let mut entries: Vec<_> = changes.chain(steps).collect();
    entries.sort_by_key(|(at, ..)| Reverse(*at));
    let is_older = !visit.param("after").is_empty();
    let body = html! {
        form.look-back action="/listings/show" {
            @for (name, value) in key_params(key) { input type="hidden" name=(name) value=(value); }
            (time_field("at", "Time to look back to", at))
            button { "See it then" }
        }
        @if entries.is_empty() { (empty("Nothing lately", "Notifications, reads and what they find appear here.")) }
        ol.timeline {
            @for (at, tone, text) in entries { li { span class={ "dot " (tone) } {} div { (text) small.quiet { (ago(at, visit.now)) } } } }
        }
        @if is_older || page.next.is_some() {
            nav.pager.lede aria-label="Pages of the timeline" {
                @if is_older { a.button href={ (visit.here_with("after", "")) "#timeline" } { "Newest" } }
                @if let Some(next) = &page.next { a.button href={ (visit.here_with("after", next)) "#timeline" } rel="next" { "Older" } }
            }
        }
    };
    html! { div #timeline { (card("Timeline", html! {}, body)) } }
}

fn what_changed(key: &ListingKey, change: &Change) -> Markup {
    #[derive(Deserialize)]
    struct Edited {
        edits: Vec<Edit>,
    }
    let edited = serde_json::from_str(change.data.get()).map_or(Vec::new(), |Edited { edits }| edits);
    let at = change.at.to_string();
    html! {
        a href=(link("/listings/show", key_params(key).into_iter().chain([("at", at.as_str())]))) { b { (change.summary().what) } }
        @if !edited.is_empty() { (edits(&edited)) }
    }
}

fn describe(step: Step) -> (Tone, &'static str) {
    match step {
        Step::StatusEvent => (Tone::Busy, "Amazon said its status changed"),
        Step::IssuesEvent => (Tone::Busy, "Amazon said its issues changed"),
        Step::QuantityEvent => (Tone::Busy, "Amazon said its stock changed"),
        Step::RefreshAsked => (Tone::Plain, "A refresh was asked for"),
        Step::ReadForRefresh => (Tone::Good, "Read, as asked"),
        Step::ReadForEvent => (Tone::Good, "Read, after a notification"),
        Step::ReadToFollowUp => (Tone::Good, "Read again, to confirm"),
        Step::ReadForWrite => (Tone::Good, "Read, to check a write"),
        Step::ReadForSweep => (Tone::Good, "Read by a sweep"),
        Step::Overtaken => (Tone::Plain, "A read was dropped, since news came while it ran"),
        Step::Failed => (Tone::Bad, "A read failed"),
    }
}
