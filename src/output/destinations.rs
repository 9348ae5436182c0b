//! Destinations in plain words.

use jiff::Timestamp;
use trueshelf_core::destination::{DestinationStatus, Skipped, SkippedChange};
use trueshelf_core::words::refusal;

use super::{ago, ago_or_never, counted, plain, shell_word, shortened, table};

pub(crate) fn list(destinations: &[DestinationStatus], now: Timestamp) -> String {
    let row = |it: &DestinationStatus| {
        [
            it.name.clone(),
            it.kind.clone(),
            it.condition().to_owned(),
            it.behind.to_string(),
            it.delivered.to_string(),
            ago_or_never(it.last_delivered_at, now),
            it.cursor.to_string(),
        ]
    };
    let header = ["NAME", "KIND", "STATE", "BEHIND", "DELIVERED", "LAST", "CURSOR"];
    table(header, destinations.iter().map(row), "No service has loaded a destination.")
        + &destinations.iter().filter_map(|it| trouble(it, now)).collect::<String>()
}

fn trouble(destination: &DestinationStatus, now: Timestamp) -> Option<String> {
    let name = &destination.name;
    let word = shell_word(name);
    let stuck = destination.failing.as_ref()?;
    let why = refusal(&stuck.error, stuck.reply.as_deref());
    let mut lines = Vec::new();
    if let Some(at) = stuck.stopped_at {
        lines.push(format!("{name} was stopped {}: {why}.", ago(at, now)));
        lines.push(format!("Once it has a receiver again: trueshelf destinations resume {word}"));
    } else {
        let times = counted(stuck.failures.into(), "time");
        lines.push(format!("{name} has failed {times}, first {}: {why}.", ago(stuck.since, now)));
        lines.extend(
            destination
                .refused_summary
                .as_ref()
                .map(|summary| format!("It refuses: {}", shortened(summary, 200))),
        );
        lines.extend(destination.refused.map(|refused| {
            format!(
                "If it will never take this change: trueshelf destinations skip {word} --cursor {refused}"
            )
        }));
    }
    Some(format!("\n\n{}", lines.iter().map(|line| plain(line)).collect::<Vec<_>>().join("\n")))
}

pub(crate) fn passed_over(skipped: &Skipped) -> String {
    let SkippedChange { destination, cursor, summary, error, reply, .. } = &skipped.change;
    let lines = [
        format!("{destination} passes over {cursor}: {}", shortened(summary, 200)),
        format!("It failed because {}.", refusal(error, reply.as_deref())),
        format!(
            "To send it after all: trueshelf destinations resend {} --cursor {cursor}",
            shell_word(destination)
        ),
    ];
    lines.map(|line| plain(&line)).join("\n")
}

pub(crate) fn skipped(changes: &[SkippedChange], now: Timestamp) -> String {
    let row = |it: &SkippedChange| {
        [
            it.cursor.to_string(),
            ago(it.skipped_at, now),
            it.actor.clone(),
            shortened(&it.summary, 80),
            shortened(&refusal(&it.error, it.reply.as_deref()), 100),
        ]
    };
    table(["CURSOR", "SKIPPED", "BY", "CHANGE", "WHY"], changes.iter().map(row), "No skipped change is kept.")
}
