//! What holds for both kinds of event.

use serde_json::{Value, json};
use trueshelf_core::event::{BrokenArray, Held, HeldReason, Record, Splitter};

use crate::pieces;

/// A record's bytes, length and line.
type Owned = (Vec<u8>, usize, u64);

fn split<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> (Vec<Owned>, Result<(), BrokenArray>) {
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    let mut emit = |record: Record<'_>| records.push((record.bytes.to_vec(), record.length, record.line));
    let fed = pieces.into_iter().try_for_each(|piece| splitter.feed(piece, &mut emit));
    let ended = fed.and_then(|()| splitter.finish(&mut emit));
    (records, ended)
}

/// Checks how `input` is split. Then gives `check` each record, and the input as a queue's one message.
pub fn each_record(input: &[u8], check: impl Fn(Record<'_>)) {
    let whole = split([input]);
    assert_eq!(whole, split(pieces(input)), "the records depend on the chunking");
    let (records, ended) = whole;
    assert!(records.is_sorted_by_key(|(_, _, line)| *line));

    let kept = records.iter().flat_map(|(bytes, ..)| substance(bytes));
    let taken = &input[..ended.map_or_else(|broken| broken.byte as usize, |()| input.len())];
    assert!(kept.eq(substance(taken)), "a byte is in no record");

    if let Ok(Value::Array(items)) = serde_json::from_slice(input) {
        let array = json!(items);
        for text in [array.to_string(), format!("{array:#}")] {
            let (found, ended) = split([text.as_bytes()]);
            assert_eq!(ended, Ok(()), "a sound array was refused: {text}");
            let found = found.iter().map(|(bytes, ..)| serde_json::from_slice::<Value>(bytes).ok());
            assert!(found.eq(items.iter().cloned().map(Some)), "a sound array was cut wrongly: {text}");
        }
    }
    for (bytes, length, line) in &records {
        check(Record { bytes, length: *length, line: *line });
    }
    check(Record::whole(input));
}

/// The bytes that can be neither an array's punctuation, white space nor a byte-order mark.
fn substance(bytes: &[u8]) -> impl Iterator<Item = &u8> {
    bytes.iter().filter(|byte| !byte.is_ascii_whitespace() && !b"[],\xEF\xBB\xBF".contains(byte))
}

/// `body` as SNS delivers it.
pub fn in_sns(body: &[u8]) -> Vec<u8> {
    json!({"Type": "Notification", "Message": str::from_utf8(body).unwrap()}).to_string().into()
}

/// `body` with other spacing and key order. None if a key is repeated, since that would drop one.
pub fn respelled(body: &[u8]) -> Option<Vec<u8>> {
    let json: Value = serde_json::from_slice(body).expect("a stored body is JSON");
    (json.to_string().len() == body.len()).then(|| format!("{json:#}").into())
}

/// A held message keeps its bytes or a secret's absence, and its detail is fit for a log and a database.
pub fn check_held(held: &Held, record: Record<'_>) {
    assert!(held.detail.len() < 4096 && !held.detail.contains(char::is_control), "{:?}", held.detail);
    assert_no_secret(held.detail.as_bytes());
    if held.reason == HeldReason::Secret {
        assert_eq!(held.body, None);
    } else {
        assert_eq!(held.body.as_deref(), Some(record.bytes));
        assert_no_secret(record.bytes);
    }
}

/// Unlike the product, which looks at bytes, this parses: as would whoever reads what was stored.
pub fn assert_no_secret(stored: &[u8]) {
    let text = String::from_utf8_lossy(stored);
    assert!(!["amzn1.oa2-cs.", "Atza|", "Atzr|"].iter().any(|mark| text.contains(mark)), "kept: {text}");
    if let Ok(json) = serde_json::from_slice(stored) {
        assert_no_secret_within(&json);
    }
}

fn assert_no_secret_within(json: &Value) {
    match json {
        Value::String(text) => assert_no_secret(text.as_bytes()),
        Value::Array(items) => items.iter().for_each(assert_no_secret_within),
        Value::Object(members) => members.iter().for_each(|(key, value)| {
            let key = key.to_ascii_lowercase();
            assert!(!key.ends_with("clientsecret") && !key.ends_with("client_secret"), "kept: {json}");
            assert_no_secret_within(value);
        }),
        _ => {}
    }
}
