//! The pieces that pages are made of.

use std::fmt::Display;

use jiff::Timestamp;
use maud::{Markup, Render, html};
use trueshelf_core::words;

use super::visit::Visit;

/// The colour of a state. Its name is always written beside it.
#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Tone {
    Good,
    Busy,
    Warn,
    Bad,
    Plain,
}

impl Render for Tone {
    fn render_to(&self, buffer: &mut String) {
        buffer.push_str(self.into());
    }
}

/// One of our own names, such as `not_buyable`, as `Not buyable`.
pub(super) fn label(name: impl Display) -> String {
    let mut words = name.to_string().replace('_', " ");
    words.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    words
}

/// With a comma between thousands.
pub(super) fn number(value: u64) -> String {
    match value {
        ..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

pub(super) fn millis(millis: u64) -> String {
    match millis {
        ..1000 => format!("{millis} ms"),
        1000..10_000 => format!("{:.1} s", millis as f64 / 1000.0),
        _ => words::span(std::time::Duration::from_millis(millis)),
    }
}

/// Sets what is between backticks as code.
pub(super) fn prose(text: &str) -> Markup {
    if text.matches('`').count() % 2 == 1 {
        return text.render();
    }
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

pub(super) fn badge(tone: Tone, text: impl Render) -> Markup {
    html! { span class={ "badge " (tone) } { (text) } }
}

/// How long ago, and then the date.
pub(super) fn ago(at: impl Into<Option<Timestamp>>, now: Timestamp) -> Markup {
    let Some(at) = at.into() else { return html! { span.quiet { "never" } } };
    html! { span.when { span { (words::ago(at, now)) } " " (date(at)) } }
}

/// In UTC, until the script puts it in the reader's time zone.
pub(super) fn date(at: Timestamp) -> Markup {
    html! { time datetime=(format!("{at:.3}")) { (at.strftime("%-d %b %Y, %H:%M UTC")) } }
}

/// A field for a date and time. The script shows it in the reader's time zone, and sends it with its offset.
pub(super) fn time_field(name: &str, label: &str, value: Option<Timestamp>) -> Markup {
    html! {
        input type="datetime-local" name=(name) aria-label=(label) step="1" required
            value=[value.map(|at| at.strftime("%Y-%m-%dT%H:%M:%S"))];
        noscript { span.quiet { "UTC" } }
    }
}

pub(super) fn or_dash(value: Option<impl Render>) -> Markup {
    html! { @if let Some(value) = value { (value) } @else { span.quiet { "–" } } }
}

pub(super) fn heading(title: impl Render, about: impl Render, actions: Markup) -> Markup {
    html! { div.heading { div { h1 { (title) } p.quiet { (about) } } div.actions { (actions) } } }
}

/// Links, of which one is where we are.
pub(super) fn tabs(
    name: &str,
    class: &str,
    tabs: impl IntoIterator<Item = (Markup, String, bool)>,
) -> Markup {
    html! {
        nav class=(class) aria-label=(name) {
            @for (text, href, is_here) in tabs { a href=(href) aria-current=[is_here.then_some("page")] { (text) } }
        }
    }
}

/// A choice of one value of a parameter, each with its count.
pub(super) fn chips(
    visit: &Visit,
    name: &str,
    choices: impl IntoIterator<Item = (String, String, u64)>,
) -> Markup {
    let chip = |(value, text, count): (String, String, u64)| {
        (
            html! { (text) " " span.count { (number(count)) } },
            visit.here_with(name, &value),
            visit.param(name) == value,
        )
    };
    tabs("Filter", "chips", choices.into_iter().map(chip))
}

pub(super) fn card(title: impl Render, aside: Markup, body: Markup) -> Markup {
    html! { section.card { div.card-head { h2 { (title) } (aside) } (body) } }
}

pub(super) fn tile(name: &str, value: impl Render, note: impl Render, href: &str) -> Markup {
    html! { a.tile href=(href) { span.quiet { (name) } strong { (value) } small.quiet { (note) } } }
}

pub(super) fn empty(title: &str, advice: impl Render) -> Markup {
    html! { div.empty { p { b { (title) } } p.quiet { (advice) } } }
}

pub(super) fn facts<'a>(rows: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    html! { dl.facts { @for (name, value) in rows { div { dt { (name) } dd { (value) } } } } }
}

pub(super) fn pager(visit: &Visit, next: Option<&str>) -> Markup {
    let is_later = !visit.param("after").is_empty();
    html! {
        @if is_later || next.is_some() {
            nav.pager aria-label="Pages" {
                @if is_later { a.button href=(visit.here_with("after", "")) { "First page" } }
                @if let Some(next) = next { a.button href=(visit.here_with("after", next)) rel="next" { "Next page" } }
            }
        }
    }
}

pub(super) fn select<'a>(
    visit: &Visit,
    name: &str,
    any: &str,
    options: impl IntoIterator<Item = (&'a str, String)>,
) -> Markup {
    let given: Vec<_> =
        visit.query.pairs().filter(|(given, _)| *given == name).map(|(_, value)| value).collect();
    let chosen = given.join(",");
    let options: Vec<_> = options.into_iter().collect();
    // An address can name what no option does, such as several values.
    let is_unlisted = !chosen.is_empty() && options.iter().all(|(value, _)| *value != chosen);
    html! {
        select name=(name) aria-label=(label(name)) data-submit {
            option value="" { (any) }
            @if is_unlisted { option value=(chosen) selected { (chosen) } }
            @for (value, text) in options { option value=(value) selected[chosen == value] { (text) } }
        }
    }
}

/// Shows the filters in the address that a list's form has no control for.
pub(super) fn other_filters(visit: &Visit, with_a_control: &[&str]) -> Markup {
    html! {
        @for (name, value) in visit.filters().filter(|(name, _)| !with_a_control.contains(name)) {
            (badge(Tone::Plain, html! { (label(name)) " " (value) }))
        }
    }
}

/// The button of a list's form, which keeps the filters that have no control, and a link that clears them all.
pub(super) fn filter_buttons(visit: &Visit, with_a_control: &[&str], text: &str) -> Markup {
    html! {
        @for (name, value) in visit.filters().filter(|(name, _)| !with_a_control.contains(name)) {
            input type="hidden" name=(name) value=(value);
        }
        button { (text) }
        @if visit.is_filtered() { a href=(visit.path) { "Clear" } }
    }
}

pub(super) fn post(path: &str, hidden: &[(&str, &str)], controls: Markup) -> Markup {
    html! {
        form.inline method="post" action=(path) {
            @for (name, value) in hidden { input type="hidden" name=(name) value=(value); }
            (controls)
        }
    }
}

pub(super) fn button(path: &str, hidden: &[(&str, &str)], text: &str) -> Markup {
    post(path, hidden, html! { button { (text) } })
}

/// A button that first shows what it is about to do. `id` is ours, and unlike any other in the page.
pub(super) fn ask_first(id: &str, text: &str, question: impl Render, form: Markup) -> Markup {
    html! {
        button type="button" popovertarget=(id) { (text) }
        div.ask id=(id) popover role="dialog" aria-label=(text) {
            p { (question) }
            div.actions { (form) button type="button" popovertarget=(id) popovertargetaction="hide" { "Cancel" } }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_commas() {
        assert_eq!([0, 999, 1000, 1_002_030].map(number), ["0", "999", "1,000", "1,002,030"]);
    }

    #[test]
    fn prose_marks_code_and_escapes_all() {
        assert_eq!(prose("Run `a <b>` & go").0, "Run <code>a &lt;b&gt;</code> &amp; go");
        assert_eq!(prose("A SKU with one ` in it").0, "A SKU with one ` in it");
    }
}
