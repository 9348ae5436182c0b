//! Wording that the command line, the console and Slack share. All of it is plain text, for each to escape.

mod attribute;
mod change;
mod sides;

use std::time::Duration;

use jiff::Timestamp;

pub use attribute::attribute_text;
pub use change::ChangeSummary;
pub use sides::side_by_side;

/// At most `most` characters, and a mark if there were more.
pub fn shortened(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// The value, or nothing.
pub fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Several identifiers in a sentence.
pub fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Such as `1 listing` or `2 listings`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Why a delivery failed, with what the receiver said.
pub fn refusal(error: &str, reply: Option<&str>) -> String {
    reply.map_or(error.to_owned(), |reply| format!("{error}, saying “{reply}”"))
}

/// A length of time, in the one unit that suits it.
pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ ..7200 => format!("{} min", seconds / 60),
        seconds @ ..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

/// A number of hours, with decimals only as far as they tell anything.
pub fn hours(hours: f64) -> String {
    match hours {
        ..1.0 => format!("{hours:.2}"),
        1.0..100.0 => format!("{hours:.1}"),
        _ => format!("{hours:.0}"),
    }
}

/// Such as `5 min ago` or `in 30 s`.
pub fn ago(at: Timestamp, now: Timestamp) -> String {
    let distance = span(now.duration_since(at).unsigned_abs());
    if at <= now { format!("{distance} ago") } else { format!("in {distance}") }
}
