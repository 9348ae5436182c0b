//! Charts, as SVG with no script and no inline style.

use jiff::Timestamp;
use maud::{Markup, html};

use super::parts::{Tone, number};

/// A bar for each stretch of time, oldest first.
pub(super) fn bars(
    title: &str,
    headline: Markup,
    since: &str,
    values: &[(Timestamp, u64)],
    show: fn(u64) -> String,
) -> Markup {
    let peak = values.iter().map(|(_, value)| *value).max().unwrap_or(0);
    let top = round_up(peak);
    html! {
        section.card.chart {
            h2 { (title) }
            p.headline { (headline) }
            div.plot {
                span.top { (show(top)) }
                svg viewBox={ "0 0 " (values.len() * 10) " 100" } preserveAspectRatio="none" role="img"
                    aria-label={ (title) " since " (since) ": at most " (show(peak)) } {
                    @for (index, (at, value)) in values.iter().enumerate().filter(|(_, (_, value))| *value > 0) {
                        @let height = (value * 100).div_ceil(top);
                        rect x=(index * 10 + 1) y=(100 - height) width="8" height=(height) {
                            title data-at=(at) data-value=(show(*value)) { (at.strftime("%-d %b %Y, %H:%M:%S UTC")) ": " (show(*value)) }
                        }
                    }
                }
            }
            p.axis { span { (since) } span { "now" } }
        }
    }
}

pub(super) struct Day {
    pub(super) date: jiff::civil::Date,
    /// One for each series.
    pub(super) values: Vec<f64>,
    pub(super) is_marked: bool,
}

/// A bar for each day and series. A marked day is shaded, and `marked` says what that means.
pub(super) fn days(title: &str, series: &[&str], marked: &str, days: &[Day]) -> Markup {
    const TONES: [Tone; 2] = [Tone::Bad, Tone::Good];
    let peak = days.iter().flat_map(|day| &day.values).fold(0.0, |peak: f64, value| peak.max(*value));
    let top = round_up(peak.ceil() as u64);
    let width = 8 / series.len();
    html! {
        section.card.chart {
            h2 { (title) }
            div.plot.daily {
                span.top { (number(top)) }
                svg viewBox={ "0 0 " (days.len() * 10) " 100" } preserveAspectRatio="none" role="img"
                    aria-label={ (title) ": at most " (peak) } {
                    @for (index, day) in days.iter().enumerate() {
                        g {
                            title {
                                (day.date.strftime("%a %-d %b"))
                                @for (name, value) in series.iter().zip(&day.values) { ". " (name) ": " (value) }
                                @if day.is_marked { ". " (marked) }
                            }
                            rect.day.marked[day.is_marked] x=(index * 10) width="10" height="100" {}
                            @for (place, (value, tone)) in day.values.iter().zip(TONES).enumerate() {
                                @let height = (value * 100.0 / top as f64).ceil();
                                rect class=(tone) x=(index * 10 + 1 + place * width) y=(100.0 - height) width=(width) height=(height) {}
                            }
                        }
                    }
                }
            }
            p.axis { @for day in days.first().into_iter().chain(days[1..].last()) { span { (day.date.strftime("%-d %b")) } } }
            ul.key {
                @for (name, tone) in series.iter().zip(TONES) { li { span class={ "dot " (tone) } {} (name) } }
                @if days.iter().any(|day| day.is_marked) { li { span.dot.marked {} (marked) } }
            }
        }
    }
}

/// The parts of a whole, as one bar and a list of links.
pub(super) fn shares(parts: &[(String, Tone, u64, String)]) -> Markup {
    let total = parts.iter().map(|(_, _, count, _)| count).sum::<u64>().max(1);
    let starts = parts.iter().scan(0, |sum, (_, _, count, _)| Some(std::mem::replace(sum, *sum + count)));
    html! {
        svg.shares viewBox={ "0 0 " (total) " 1" } preserveAspectRatio="none" aria-hidden="true" {
            @for ((_, tone, count, _), start) in parts.iter().zip(starts) { rect class=(tone) x=(start) width=(count) height="1" {} }
        }
        ul.rows {
            @for (name, tone, count, href) in parts {
                li { a href=(href) { span class={ "dot " (tone) } {} span { (name) } b { (number(*count)) } } }
            }
        }
    }
}

/// The least of 1, 2, 5, 10, 20 and so on that `value` fits under.
fn round_up(value: u64) -> u64 {
    let power = 10_u64.pow(value.checked_ilog10().unwrap_or(0));
    [1, 2, 5, 10]
        .map(|step| power.saturating_mul(step))
        .into_iter()
        .find(|top| *top >= value)
        .unwrap_or(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_axis_ends_at_a_round_number() {
        assert_eq!([0, 1, 3, 10, 11, 480, 501].map(super::round_up), [1, 1, 5, 10, 20, 500, 1000]);
    }
}
