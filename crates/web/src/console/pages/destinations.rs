//! Where changes are sent, and how far each has got.

use maud::{Markup, html};
use trueshelf_app::destinations::{
    ListDestinations, ListSkipped, ReplayDestination, ResendChange, TestDestination, Tested,
};
use trueshelf_app::{Page, Paging};
use trueshelf_core::destination::{DeliveryFailure, DestinationStatus, Skipped, SkippedChange};
use trueshelf_core::words::{counted, refusal, shortened};

use super::{Posted, ROWS, Shown};
use crate::console::links::link;
use crate::console::parts::{
    Tone, ago, ask_first, badge, button, card, empty, facts, heading, label, number, pager, post, prose,
    time_field,
};
use crate::console::visit::{Done, Fields, Section, View, Visit};

const SKIPPED_SHOWN: usize = 3;

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let mut cards = Vec::new();
    for destination in visit.call(ListDestinations { paging: Paging::LARGEST }).await?.items {
        let request = ListSkipped { name: destination.name.clone(), paging: Paging::first(SKIPPED_SHOWN) };
        cards.push(summary(&visit, cards.len(), &destination, &visit.call(request).await?));
    }
    Ok(View::new(
        Section::Destinations,
        "Destinations",
        html! {
            (heading("Destinations", "Each gets every change that it wants, at least once and in order.", html! {}))
            @if cards.is_empty() {
                div.card { (empty("No destination is configured", prose("Add `[[destinations]]` to the configuration, to send changes to a webhook, Slack or SQS."))) }
            }
            @for card in cards { (card) }
        },
    ))
}

pub(in crate::console) async fn all_skipped(visit: Visit) -> Shown {
    let skipped = visit.call(ListSkipped { paging: visit.paging(ROWS), ..visit.request()? }).await?;
    Ok(View::new(
        Section::Destinations,
        "Skipped changes",
        html! {
            a.back href="/destinations" { "Destinations" }
            (heading("Skipped changes", html! { "What " (visit.param("name")) " passed over, while the feed keeps it." }, html! {}))
            div.card {
                @if skipped.items.is_empty() { (empty("None is left", "A skipped change is listed until it is sent again.")) }
                (skipped_list(&visit, &skipped.items))
            }
            (pager(&visit, skipped.next.as_deref()))
        },
    ))
}

pub(in crate::console) async fn test(visit: Visit, Fields(fields): Fields) -> Posted {
    let request: TestDestination = fields.parse()?;
    let name = request.name.clone();
    Ok(sent(&name, "the test", &visit.call(request).await?))
}

pub(in crate::console) async fn resend(visit: Visit, Fields(fields): Fields) -> Posted {
    let request: ResendChange = fields.parse()?;
    let name = request.name.clone();
    Ok(sent(&name, "the change", &visit.call(request).await?))
}

fn sent(name: &str, what: &str, result: &Tested) -> Done {
    Done { went_well: result.delivered, message: result.in_words(name, what) }
}

pub(in crate::console) async fn replay(visit: Visit, Fields(fields): Fields) -> Posted {
    let moved = visit.call(fields.with_utc_for("after").parse::<ReplayDestination>()?).await?;
    Ok(Done::well(format!(
        "{} goes on from there, with {} to look at.",
        moved.name,
        counted(moved.behind, "change")
    )))
}

pub(in crate::console) fn resumed(resumed: DestinationStatus) -> Done {
    Done::well(format!("{} goes on, with {} to look at.", resumed.name, counted(resumed.behind, "change")))
}

pub(in crate::console) fn skipped(Skipped { change, .. }: Skipped) -> Done {
    Done::well(format!("{} passes over this: {}", change.destination, change.summary))
}

fn summary(visit: &Visit, index: usize, it: &DestinationStatus, skipped: &Page<SkippedChange>) -> Markup {
    let tone = match it {
        DestinationStatus { node: None, .. } if !it.is_stopped() => Tone::Plain,
        DestinationStatus { failing: Some(_), .. } => Tone::Bad,
        _ => Tone::Good,
    };
    let title = html! { (it.name) " " span.quiet { (it.kind) } " " (badge(tone, label(it.condition()))) };
    card(
        title,
        html! { @if visit.operates() { (actions(index, it)) } },
        html! {
            @if let Some(stuck) = &it.failing { (trouble(visit, it, stuck)) }
            (facts([
                ("Behind by", html! { (number(it.behind)) }),
                ("Delivered", html! { (number(it.delivered)) }),
                ("Last delivered", ago(it.last_delivered_at, visit.now)),
                ("Skipped", html! { (number(it.skipped)) }),
                ("Cursor", html! { span.id { (it.cursor) } }),
            ]))
            (skipped_list(visit, &skipped.items))
            @if skipped.next.is_some() {
                p.lede { a href=(link("/destinations/skipped", [("name", it.name.as_str())])) { "See all that it skipped" } }
            }
        },
    )
}

fn trouble(visit: &Visit, it: &DestinationStatus, stuck: &DeliveryFailure) -> Markup {
    let why = refusal(&stuck.error, stuck.reply.as_deref());
    html! {
        p.notice.bad {
            @if let Some(at) = stuck.stopped_at {
                b { "It is stopped: " (why) ". " } "That was " (ago(at, visit.now)) ". It is sent nothing until it is resumed."
            } @else {
                b { "It has failed " (counted(stuck.failures.into(), "time")) ": " (why) ". " }
                "The first was " (ago(stuck.since, visit.now)) "; next attempt " (ago(stuck.next_attempt_at.max(visit.now), visit.now)) "."
                @if it.refused.is_some() { br; (refused(it)) }
            }
        }
    }
}

fn refused(it: &DestinationStatus) -> Markup {
    html! {
        @if it.kind == "slack" { "It refuses a message that sums up the changes as far as this: " } @else { "It refuses this change: " }
        b { (shortened(it.refused_summary.as_deref().unwrap_or("one that is no longer kept"), 300)) }
    }
}

fn skipped_list(visit: &Visit, changes: &[SkippedChange]) -> Markup {
    html! {
        ul.items.skipped {
            @for it in changes {
                li.place {
                    div {
                        p { b { (shortened(&it.summary, 300)) } }
                        p.quiet { "Skipped by " (it.actor) " " (ago(it.skipped_at, visit.now)) ", since " (refusal(&it.error, it.reply.as_deref())) "." }
                    }
                    @if visit.operates() {
                        (button("/destinations/resend", &[("name", &it.destination), ("cursor", &it.cursor.to_string())], "Send again"))
                    }
                }
            }
        }
    }
}

fn actions(index: usize, it: &DestinationStatus) -> Markup {
    let name = ("name", it.name.as_str());
    let replay = |controls| post("/destinations/replay", &[name], controls);
    let replays = html! {
        (replay(html! { (time_field("after", "Replay from", None)) button.primary { "Replay" } }))
        (replay(html! {
            input name="after" aria-label="Cursor" placeholder="A cursor, oldest or now" required;
            button { "Go there" }
        }))
    };
    let about_replay = "It is sent all that is kept since a time, or all that follows a cursor. `oldest` is all that is \
                        kept, and `now` passes over all that waits.";
    html! {
        div.actions {
            @if it.is_stopped() { (post("/destinations/resume", &[name], html! { button.primary { "Resume" } })) }
            (button("/destinations/test", &[name], "Send a test"))
            (ask_first(&format!("replay-{index}"), "Replay", prose(about_replay), replays))
            @if let Some((cursor, stuck)) = it.refused.zip(it.failing.as_ref()).filter(|_| !it.is_stopped()) {
                @let question = html! {
                    (refused(it)) br; "The last attempt failed because " (refusal(&stuck.error, stuck.reply.as_deref())) "." br;
                    "Skipping goes on with the next. You can send this one again later."
                };
                @let skip = post("/destinations/skip", &[name, ("cursor", &cursor.to_string())], html! { button.danger { "Skip it" } });
                (ask_first(&format!("skip-{index}"), "Skip", question, skip))
            }
        }
    }
}
