//! From a file or a request's body to the writes that it tells of.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Sent, envelope, forms};
use crate::event::{Record, Splitter};
use crate::json::{Json, MAX_JSON_BYTES};
use crate::sheet::{self, Problems, Table};
use crate::{Sku, quoted};

/// The most checks of one request or file.
pub const MAX_CHECKS: usize = 100_000;
/// The largest file.
const MAX_INPUT_BYTES: usize = 64 << 20;

/// The parts of a single write, or a single feed, that came apart from it.
#[derive(Debug, Clone, Default)]
pub struct Parts<'a> {
    pub sku: Option<Sku>,
    /// Amazon's answer to the write, or its report of the feed.
    pub answer: Option<&'a [u8]>,
}

/// Reads JSON or a table, all or nothing.
pub fn read(
    bytes: &[u8],
    options: &sheet::Options,
    parts: &Parts<'_>,
    now: Timestamp,
) -> Result<Table<Sent>, Problems> {
    if bytes.len() > MAX_INPUT_BYTES {
        return Err(format!("the input is over {} MiB: send it in parts", MAX_INPUT_BYTES >> 20).into());
    }
    let text = sheet::decode(bytes, options.encoding.as_deref()).ok();
    let records = text.filter(|text| is_json(text)).map(|text| split(&text)).transpose()?;
    if (parts.sku.is_some() || parts.answer.is_some()) && records.as_ref().is_none_or(|all| all.len() > 1) {
        return Err("a SKU or an answer that is given apart goes only with one write, or one feed, in JSON"
            .to_owned()
            .into());
    }
    let mut table = match records {
        Some(records) => read_json(records, parts, now)?,
        None => forms::table::read(bytes, options, now)?,
    };
    // `now` is the default, and when it is sent again must not pass for another time.
    for (_, sent) in &mut table.rows {
        sent.accepted_at.take_if(|at| *at == now);
    }
    Ok(table)
}

/// A table's title can start with a bracket too. JSON below a stray line is still JSON, so that the line is named.
fn is_json(text: &str) -> bool {
    let text = text.trim_start();
    let is_array = text.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['{', ']']));
    is_array || text.starts_with('{') || text.lines().take(5).any(|line| line.starts_with("{\""))
}

pub(super) fn too_many() -> Problems {
    format!("there are over {MAX_CHECKS} writes: send them in parts").into()
}

fn read_json(records: Records, parts: &Parts<'_>, now: Timestamp) -> Result<Table<Sent>, Problems> {
    let mut table = Table { rows: Vec::new(), notes: Vec::new() };
    let mut problems = Problems::default();
    for (row, record) in records {
        let opened = record.and_then(|text| value_of(&text)).and_then(|value| with_parts(value, parts));
        match opened.and_then(|value| envelope::open(value, now)) {
            Ok(Table { rows, notes }) => {
                table.rows.extend(
                    rows.into_iter().map(|(message, sent)| (if message > 0 { message } else { row }, sent)),
                );
                table.notes.extend(notes);
            }
            Err(problem) => problems.add(row, problem),
        }
    }
    problems.into_result().map(|()| table)
}

type Records = Vec<(u64, Result<String, String>)>;

/// Each check's text, with its line or, in an array, its place from 1.
fn split(text: &str) -> Result<Records, Problems> {
    // One object may be a feed, which is far larger than any other check.
    let is_array = text.trim_start().starts_with('[');
    if !is_array && serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok() {
        return Ok(vec![(1, Ok(text.to_owned()))]);
    }
    let mut records = Records::new();
    let mut keep = |Record { bytes, length, line }: Record<'_>| {
        let record = match length > MAX_JSON_BYTES {
            true => Err("it is over 1 MiB: send a large feed by itself".to_owned()),
            false => Ok(String::from_utf8_lossy(bytes).into_owned()),
        };
        if records.len() <= MAX_CHECKS {
            records.push((if is_array { records.len() as u64 + 1 } else { line }, record));
        }
    };
    let mut splitter = Splitter::default();
    let fed = splitter.feed(text.as_bytes(), &mut keep).and_then(|()| splitter.finish(&mut keep));
    fed.map_err(|broken| Problems::from(broken.to_string()))?;
    if records.len() > MAX_CHECKS { Err(too_many()) } else { Ok(records) }
}

fn value_of(text: &str) -> Result<Value, String> {
    let json = Json::parse(text).map_err(|error| format!("it is not JSON: {error}"))?;
    match json.repeated_key() {
        Some(key) => Err(format!("it gives {} twice", quoted(key))),
        None => serde_json::to_value(json).map_err(|error| error.to_string()),
    }
}

/// Puts in the parts of one write that came apart from it.
fn with_parts(mut value: Value, parts: &Parts<'_>) -> Result<Value, String> {
    let Value::Object(keys) = &mut value else { return Ok(value) };
    let answer =
        parts.answer.map(|bytes| value_of(&sheet::decode(bytes, None).map_err(|_| "it is not text")?));
    let answer = answer.transpose().map_err(|problem| format!("Amazon's answer: {problem}"))?;
    let is_feed = keys.contains_key("feed") || keys.contains_key("messages");
    let sku = parts.sku.as_ref().map(|sku| json!(sku));
    for (key, part) in [(if is_feed { "report" } else { "answer" }, answer), ("sku", sku)] {
        if part.is_some_and(|part| keys.insert(key.to_owned(), part.clone()).is_some_and(|had| had != part)) {
            return Err(format!("it has a `{key}`, and another is given apart"));
        }
    }
    Ok(value)
}
