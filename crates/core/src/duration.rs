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
