//! Destinations in plain words.

use jiff::Timestamp;
use trueshelf_core::destination::DestinationStatus;

use super::{ago, counted, plain, shell_word, table};

pub(crate) fn list(destinations: &[DestinationStatus], now: Timestamp) -> String {
    let row = |it: &DestinationStatus| {
        [
            it.name.clone(),
            it.kind.clone(),
            it.condition().to_owned(),
            it.behind.to_string(),
            it.delivered.to_string(),
            it.last_delivered_at.map_or("never".to_owned(), |at| ago(at, now)),
            it.cursor.to_string(),
        ]
    };
    let header = ["NAME", "KIND", "STATE", "BEHIND", "DELIVERED", "LAST", "CURSOR"];
    table(header, destinations.iter().map(row), "No service has loaded a destination.")
        + &destinations.iter().filter_map(|it| trouble(it, now)).collect::<String>()
}

fn trouble(destination: &DestinationStatus, now: Timestamp) -> Option<String> {
    let name = &destination.name;
    let stuck = destination.failing.as_ref()?;
    let times = counted(stuck.failures.into(), "time");
    let since = ago(stuck.since, now);
    let mut text =
        format!("\n\n{}", plain(&format!("{name} has failed {times}, first {since}: {}.", stuck.error)));
    if let Some(refused) = destination.refused {
        let command = plain(&format!("trueshelf destinations skip {} --cursor {refused}", shell_word(name)));
        text += &format!("\nIf it will never take this change: {command}");
    }
    Some(text)
}
