//! Where changes are sent, and how far each has got.

use maud::{Markup, html};
use trueshelf_app::Paging;
use trueshelf_app::destinations::{ListDestinations, TestDestination};
use trueshelf_core::destination::DestinationStatus;
use trueshelf_core::words::{counted, or_blank};

use super::{Posted, Shown};
use crate::console::parts::{
    Tone, ago, ask_first, badge, button, card, empty, facts, heading, label, number, post, prose,
};
use crate::console::visit::{Done, Fields, Section, View, Visit};

pub(in crate::console) async fn list(visit: Visit) -> Shown {
    let destinations = visit.call(ListDestinations { paging: Paging::LARGEST }).await?.items;
    Ok(View::new(
        Section::Destinations,
        "Destinations",
        html! {
            (heading("Destinations", "Each gets every change that it wants, at least once and in order.", html! {}))
            @if destinations.is_empty() {
                div.card { (empty("No destination is configured", prose("Add `[[destinations]]` to the configuration, to send changes to a webhook, Slack or SQS."))) }
            }
            @for (index, destination) in destinations.iter().enumerate() { (summary(&visit, index, destination)) }
        },
    ))
}

pub(in crate::console) async fn test(visit: Visit, Fields(fields): Fields) -> Posted {
    let request: TestDestination = fields.parse()?;
    let name = request.name.clone();
    let tested = visit.call(request).await?;
    Ok(match tested.error {
        None => Done::well(format!("{name} took the test in {} ms.", tested.elapsed_ms)),
        Some(error) => Done::badly(format!("{name} did not take the test: {error}.")),
    })
}

pub(in crate::console) fn replayed(moved: DestinationStatus) -> Done {
    Done::well(format!(
        "{} goes on from there, with {} to look at.",
        moved.name,
        counted(moved.behind, "change")
    ))
}

pub(in crate::console) fn skipped(moved: DestinationStatus) -> Done {
    Done::well(format!("{} passes over what it refused.", moved.name))
}

fn summary(visit: &Visit, index: usize, it: &DestinationStatus) -> Markup {
    let tone = match it {
        DestinationStatus { node: None, .. } => Tone::Plain,
        DestinationStatus { failing: Some(_), .. } => Tone::Bad,
        _ => Tone::Good,
    };
    let title = html! { (it.name) " " span.quiet { (it.kind) } " " (badge(tone, label(it.condition()))) };
    card(
        title,
        html! { @if visit.operates() { (actions(index, it)) } },
        html! {
            @if let Some(stuck) = &it.failing {
                p.notice.bad {
                    b { "It has failed " (counted(stuck.failures.into(), "time")) ": " (stuck.error) ". " }
                    "The first was " (ago(stuck.since, visit.now)) "; next attempt " (ago(stuck.next_attempt_at.max(visit.now), visit.now)) "."
                }
            }
            (facts([
                ("Behind by", html! { (number(it.behind)) }),
                ("Delivered", html! { (number(it.delivered)) }),
                ("Last delivered", ago(it.last_delivered_at, visit.now)),
                ("Skipped", html! { (number(it.skipped)) }),
                ("Cursor", html! { span.id { (it.cursor) } }),
            ]))
        },
    )
}

fn actions(index: usize, it: &DestinationStatus) -> Markup {
    let name = ("name", it.name.as_str());
    let refused = or_blank(it.refused);
    let replay = post(
        "/destinations/replay",
        &[name],
        html! {
            input name="after" aria-label="Cursor" placeholder="A cursor, oldest or now" required;
            button.primary { "Replay" }
        },
    );
    let skip =
        post("/destinations/skip", &[name, ("cursor", &refused)], html! { button.danger { "Skip it" } });
    let loss = match it.kind.as_str() {
        "slack" => {
            "It will never get the message that it is refusing, which sums up every change that waits."
        }
        _ => "It will never get the change that it is refusing, and goes on with the next.",
    };
    html! {
        div.actions {
            (button("/destinations/test", &[name], "Send a test"))
            (ask_first(&format!("replay-{index}"), "Replay", prose("It is sent all that follows a cursor. `oldest` is all that is kept, and `now` passes over all that waits."), replay))
            @if it.refused.is_some() {
                (ask_first(&format!("skip-{index}"), "Skip", loss, skip))
            }
        }
    }
}
