//! What commands print: words and tables for people, JSON for programs.

pub(crate) mod access;
pub(crate) mod change;
pub(crate) mod destinations;
pub(crate) mod held;
pub(crate) mod history;
pub(crate) mod listing;
pub(crate) mod mismatches;
pub(crate) mod problems;
pub(crate) mod register;
pub(crate) mod report;
pub(crate) mod seller;
pub(crate) mod status;
pub(crate) mod writes;

use std::io::{self, Write};

use anyhow::Result;
use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use jiff::Timestamp;
use serde::Serialize;
pub(crate) use trueshelf_core::words::{ago, counted, or_blank, shortened, span};

#[derive(Clone, Copy)]
pub(crate) struct Output {
    pub(crate) json: bool,
}

impl Output {
    /// Succeeds even if no one is reading, so that the exit code still says how the command went.
    pub(crate) fn print(self, value: &impl Serialize, words: impl FnOnce() -> String) -> Result<()> {
        match write_line(&if self.json { serde_json::to_string_pretty(value)? } else { words() }) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written?),
        }
    }

    /// Prints one item of a stream. Fails once no one is reading, which ends the stream.
    pub(crate) fn print_line(self, value: &impl Serialize, words: impl FnOnce() -> String) -> Result<()> {
        Ok(write_line(&if self.json { serde_json::to_string(value)? } else { words() })?)
    }
}

fn write_line(text: &str) -> io::Result<()> {
    writeln!(io::stdout(), "{text}")
}

/// Writes a line to standard error. `eprintln!` would panic if no one were reading.
pub(crate) fn note(text: &str) {
    let _ = writeln!(io::stderr(), "{text}");
}

/// A bar on standard error, if that is a terminal.
pub(crate) fn progress(length: Option<u64>, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    ProgressBar::with_draw_target(length, ProgressDrawTarget::stderr()).with_style(style)
}

/// Text that came from outside, with whatever could steer a terminal spelled out.
pub(crate) fn plain(text: &str) -> String {
    let spell_out = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.to_string() };
    text.chars().map(spell_out).collect()
}

/// As it must be typed into a shell.
pub(crate) fn shell_word(text: &str) -> String {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

pub(crate) fn table<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    empty: &str,
) -> String {
    let mut rows = rows.peekable();
    if rows.peek().is_none() {
        return empty.to_owned();
    }
    columns(std::iter::once(header.map(str::to_owned)).chain(rows))
}

/// Labels, with their values lined up beside them.
pub(crate) fn fields<'a>(rows: impl IntoIterator<Item = (&'a str, String)>) -> String {
    columns(rows.into_iter().map(|(label, value)| [label.to_owned(), value]))
}

fn columns<const N: usize>(rows: impl Iterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).add_rows(rows.map(|row| row.map(|cell| plain(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

pub(crate) fn with_next(text: String, next: Option<&str>) -> String {
    match next {
        Some(cursor) => format!("{text}\n\nThere is more: add --after {cursor}"),
        None => text,
    }
}

pub(crate) fn moment(at: Timestamp, now: Timestamp) -> String {
    format!("{} UTC ({})", date_and_time(at), ago(at, now))
}

/// In UTC, which it doesn't say.
fn date_and_time(at: Timestamp) -> String {
    at.strftime("%Y-%m-%d %H:%M:%S").to_string()
}

fn ago_or_never(at: Option<Timestamp>, now: Timestamp) -> String {
    at.map_or("never".to_owned(), |at| ago(at, now))
}
