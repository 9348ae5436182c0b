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
