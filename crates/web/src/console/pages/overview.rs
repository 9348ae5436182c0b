//! Is all well, and if not, what do I do?

use std::time::Duration;

use maud::{Markup, html};
use trueshelf_app::Page;
use trueshelf_app::status::{ShowActivity, ShowConfigured, ShowStatus, Status};
use trueshelf_app::work::Recovered;
use trueshelf_core::Obstacle;
use trueshelf_core::activity::Activity;
use trueshelf_core::alert::{ActiveAlert, AlertKind};
use trueshelf_core::listing::State;
use trueshelf_core::problem::ProblemKind;
use trueshelf_core::words::{counted, span};

use super::Shown;
use super::listings::{freshness_tone, state_tone};
use super::problems::kind_tone;
use crate::console::chart;
use crate::console::links::link;
use crate::console::parts::{ago, button, card, empty, heading, label, millis, number, prose, tabs, tile};
use crate::console::visit::{Done, Section, View, Visit};

const BARS: u32 = 60;
/// Each with its name and the length of a bar.
const RANGES: [(&str, &str, Duration); 3] = [
    ("", "5 minutes", Duration::from_secs(5)),
    ("1h", "1 hour", Duration::from_mins(1)),
    ("24h", "24 hours", Duration::from_mins(24)),
];
const QUOTA_OVER: Duration = Duration::from_secs(30);

pub(in crate::console) async fn show(visit: Visit) -> Shown {
    let (range, length, period) =
        RANGES.into_iter().find(|(range, ..)| *range == visit.param("range")).unwrap_or(RANGES[0]);
    let status = visit.call(ShowStatus).await?;
    let activity = visit.call(ShowActivity { period, periods: BARS }).await?;
    let lately = visit.call(ShowActivity { period: QUOTA_OVER, periods: 2 }).await?[0];
    let allowed = visit.call(ShowConfigured).await?.allowed_rate;
    let has_listings = allowed.is_some() || status.listings > 0;
    let ranges = RANGES.map(|(it, name, _)| (html! { (name) }, visit.here_with("range", it), it == range));

    Ok(View::new(
        Section::Overview,
        "Overview",
        html! {
            div data-live {
                (heading("Overview", html! { "As of " time datetime=(status.at) data-seconds { (status.at.strftime("%-d %b %Y, %H:%M:%S UTC")) } }, html! {}))
                section.card.verdict.bad.unanswered role="alert" {
                    h2 { span.dot.bad {} "trueshelf isn't answering" }
                    p { "What follows is from its last answer, and may be out of date. This page keeps asking." }
                }
                (verdict(&visit, &status, has_listings))
                div.tiles {
                    @if has_listings {
                        (tile("Need attention", number(status.problems.need_attention), format!("problems among {} listings", number(status.listings)), "/problems"))
                        (catch_up(&status))
                        (quota(lately, allowed.unwrap_or(0.0)))
                    }
                    (tile("Held messages", number(status.held), "wait for a decision", "/held"))
                    @if status.catalog.warehouses + status.catalog.events > 0 {
                        @let tally = status.catalog.assignments;
                        (tile("Waiting for a bin", number(tally.waiting), format!("{} to empty", number(tally.draining)), "/warehouse/waiting"))
                    }
                }
                div.bar { h2 { "Activity" } (tabs("Time range", "switch", ranges)) }
                div.columns { (charts(&activity, &status, &format!("{length} ago"), has_listings)) }
                @if has_listings {
                    div.columns {
                        (card("Listings by state", html! {}, by_state(&status)))
                        (card("Freshness", html! {}, by_freshness(&status)))
                        (card("What needs attention", html! {}, by_kind(&status)))
                    }
                }
            }
        },
    ))
}

pub(in crate::console) fn recovered(Page { items: queues, .. }: Page<Recovered>) -> Done {
    if let Some(queue) = queues.iter().find(|queue| queue.error.is_some() || queue.left > 0) {
        let why = queue.error.as_deref().unwrap_or("some messages are left");
        return Done::badly(format!("{} was not drained: {why}.", queue.queue));
    }
    let messages = queues.iter().map(|queue| queue.messages).sum();
    let held: u64 = queues.iter().map(|queue| queue.counts.held).sum();
    Done::well(format!("Took in {}, of which {held} are held.", counted(messages, "message")))
}

fn verdict(visit: &Visit, status: &Status, has_listings: bool) -> Markup {
    let mut concerns: Vec<_> = status.alerts.iter().map(|raised| alert(visit, status, raised)).collect();
    // A refusal has its alert.
    for (seller, _) in status.obstacles().filter(|(_, obstacle)| *obstacle == Obstacle::Throttled) {
        let problem = format!("Amazon is throttling {}, so its reads are slow", seller.seller_id);
        let advice = "If other software shares the application's quota, lower `quota_share`";
        concerns.push(concern(&problem, advice, html! {}, go("/sellers", "See sellers")));
    }
    if status.freshness.failing > 0 {
        let problem = format!("Amazon is failing to give {}", counted(status.freshness.failing, "listing"));
        let advice = "Each is tried again by itself. Until then, its copy may be out of date";
        concerns.push(concern(&problem, advice, html! {}, go("/listings?freshness=failing", "See which")));
    }
    if status.nodes.iter().any(|node| !node.failing_tasks.is_empty())
        && status.alerts.iter().all(|it| it.alert.kind != <&str>::from(AlertKind::TaskFailing))
    {
        let advice = "If that goes on, it raises an alert";
        concerns.push(concern(
            "A node is failing at one of its tasks",
            advice,
            html! {},
            go("/nodes", "See nodes"),
        ));
    }
    for queue in status.nodes.iter().flat_map(|node| &node.queues) {
        concerns.extend(queue.problem.as_ref().map(|problem| {
            concern(
                &format!("{}: {problem}", queue.queue),
                "`trueshelf doctor` says how to mend it",
                html! {},
                go("/nodes", "See nodes"),
            )
        }));
    }
    html! {
        @if !concerns.is_empty() {
            section.card.verdict.warn {
                h2 { span.dot.warn {} (counted(concerns.len() as u64, "thing")) " to look at" }
                ul { @for concern in concerns { (concern) } }
            }
        } @else if !has_listings && status.catalog.warehouses == 0 && !visit.sees_everything() {
            section.card.verdict { h2 { span.dot.plain {} "Nothing to show yet" } p.quiet { "None of your sellers or warehouses is set up." } }
        } @else if !has_listings && status.catalog.warehouses == 0 {
            section.card.verdict {
                h2 { span.dot.plain {} "Nothing is set up yet" }
                p.quiet { "Add a seller with " code { "trueshelf init" } ", or " a href="/warehouse/files" { "import a warehouse's bins" } "." }
            }
        } @else {
            section.card.verdict.good { h2 { span.dot.good {} "All is well" } p.quiet { "No alert stands, and nothing is failing." } }
        }
    }
}

/// An alert's own advice is for a terminal. Where the console can do the job, it says so.
fn alert(visit: &Visit, status: &Status, ActiveAlert { alert, raised_at }: &ActiveAlert) -> Markup {
    let mut problem = alert.problem.clone();
    let mut advice = alert.fix.as_str();
    let action = match alert.kind.parse() {
        Ok(AlertKind::MessagesHeld) => {
            problem = format!("{} could not be taken in", counted(status.held, "message"));
            advice = "Nothing is lost. See why, then retry or discard";
            go("/held", "Review")
        }
        Ok(AlertKind::HeldFlood) => go("/held", "Review"),
        Ok(AlertKind::DestinationFailing) => {
            advice = "The changes wait for it. Mend the receiver, or skip one that it refuses";
            go("/destinations", "See destinations")
        }
        Ok(AlertKind::DestinationStopped) => {
            advice = "Give it a new address and resume it, or have it taken out of the configuration";
            go("/destinations", "See destinations")
        }
        Ok(AlertKind::DeadLettersWaiting) if visit.operates() => {
            advice = "They never got here, and can be taken in now";
            button("/recover", &[], "Recover")
        }
        Ok(AlertKind::NotFoundWave) => go("/listings/unbuyable?reason=not_found", "See which"),
        Ok(AlertKind::UnbuyableWave) => go("/listings?freshness=unconfirmed", "See which"),
        Ok(AlertKind::TaskFailing) => go("/nodes", "See nodes"),
        Ok(AlertKind::SweepFailing) => go("/sweeps", "See sweeps"),
        _ if alert.seller_id.is_some() => go("/sellers", "See sellers"),
        _ => html! {},
    };
    concern(&problem, advice, html! { " Raised " (ago(*raised_at, status.at)) "." }, action)
}

fn concern(problem: &str, advice: &str, when: Markup, action: Markup) -> Markup {
    html! { li { div { p { b { (problem) } } p.quiet { (prose(advice)) "." (when) } } (action) } }
}

fn go(href: &str, text: &str) -> Markup {
    html! { a.button href=(href) { (text) } }
}

fn catch_up(status: &Status) -> Markup {
    if let Some((seller, obstacle)) = status.obstacles().next() {
        let why = format!("{} to read; Amazon {} {}", number(status.due), obstacle.verb(), seller.seller_id);
        let time = if obstacle == Obstacle::Throttled { "Slowed" } else { "Paused" };
        return tile("Time to catch up", time, why, "/sellers");
    }
    let time = if status.due == 0 {
        "Caught up".to_owned()
    } else {
        span(Duration::from_secs(status.catch_up_seconds))
    };
    tile("Time to catch up", time, format!("{} to read", number(status.due)), "/listings?freshness=dirty")
}

/// Gets and searches each have a quota, and the fuller one is what limits us.
fn quota(Activity { calls, .. }: Activity, allowed: f64) -> Markup {
    let rate = calls.gets.max(calls.searches) as f64 / QUOTA_OVER.as_secs_f64();
    let share = if allowed > 0.0 { rate / allowed * 100.0 } else { 0.0 };
    tile(
        "Quota used",
        format!("{share:.0}%"),
        format!("{rate:.1} of {allowed:.1} calls a second"),
        "/sellers",
    )
}

fn charts(activity: &[Activity], status: &Status, since: &str, has_listings: bool) -> Markup {
    let series =
        |value: fn(&Activity) -> u64| activity.iter().map(|it| (it.from, value(it))).collect::<Vec<_>>();
    let sum = |value: fn(&Activity) -> u64| activity.iter().map(value).sum::<u64>();
    let headline = |value: String, unit: &str| html! { strong { (value) } " " span.quiet { (unit) } };
    let mean = sum(|it| it.read_ms).checked_div(sum(|it| it.reads)).map_or("–".to_owned(), millis);
    html! {
        (chart::bars("Events", headline(number(sum(|it| it.events)), "taken in"), since, &series(|it| it.events), number))
        @if has_listings {
            (chart::bars("Backlog", headline(number(status.due), "to read now"), since, &series(|it| it.due), number))
            (chart::bars("Time to verify", headline(mean, "on average"), since, &series(|it| it.read_ms.checked_div(it.reads).unwrap_or(0)), millis))
        }
    }
}

fn by_kind(status: &Status) -> Markup {
    let part = |(kind, count): (&ProblemKind, &u64)| {
        (kind.title().to_owned(), kind_tone(*kind), *count, link("/problems", [("kind", kind.into())]))
    };
    match status.problems.kinds.iter().map(part).collect::<Vec<_>>() {
        parts if parts.is_empty() => empty("Nothing at all", "No problem is open, unless it is muted."),
        parts => chart::shares(&parts),
    }
}

fn by_state(status: &Status) -> Markup {
    let part = |state: State| {
        let count = status.states.get(&state).copied().unwrap_or(0);
        (label(state), state_tone(state), count, link("/listings", [("state", state.into())]))
    };
    chart::shares(
        &[State::Buyable, State::NotBuyable, State::Incomplete, State::NotFound, State::Unknown].map(part),
    )
}

fn by_freshness(status: &Status) -> Markup {
    chart::shares(&status.freshness.each().map(|(freshness, count)| {
        (
            label(freshness),
            freshness_tone(freshness),
            count,
            link("/listings", [("freshness", &*freshness.to_string())]),
        )
    }))
}
