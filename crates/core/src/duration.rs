use std::time::Duration;

use jiff::{Span, SpanRelativeTo};

/// Reads a length of time as people write it: `250ms`, `90s`, `1h 30m`, `45d`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let parse = || {
        let span: Span = text.parse().ok()?;
        span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.try_into().ok()
    };
    parse().ok_or_else(|| "expected a length of time with its unit, such as 30s, 5m or 24h".to_owned())
}

/// Reads a moment: `now`, or a time with its offset. A bare date or a local time could be any of many.
pub fn parse_time(text: &str, now: jiff::Timestamp) -> Result<jiff::Timestamp, String> {
    if text.trim().eq_ignore_ascii_case("now") {
        return Ok(now);
    }
    text.trim().parse().map_err(|_| {
        "expected `now`, or a time with its offset from UTC, such as 2026-09-16T10:00:00Z or 2026-09-16T12:00+02:00".to_owned()
    })
}
