//! Cutting a stream into records.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};
use trueshelf_core::MAX_JSON_BYTES;
use trueshelf_core::event::{BrokenArray, HeldReason, Record, Splitter, Verdict, decode};

use crate::support::*;

/// The records, and how it ended.
fn try_split<T>(
    input: &[u8],
    piece: usize,
    mut map: impl FnMut(Record<'_>) -> T,
) -> (Vec<T>, Result<(), BrokenArray>) {
    let (mut splitter, mut records) = (Splitter::default(), Vec::new());
    let mut emit = |record: Record<'_>| records.push(map(record));
    let fed = input.chunks(piece).try_for_each(|piece| splitter.feed(piece, &mut emit));
    let ended = fed.and_then(|()| splitter.finish(&mut emit));
    (records, ended)
}

fn split<T>(input: &[u8], piece: usize, map: impl FnMut(Record<'_>) -> T) -> Vec<T> {
    let (records, ended) = try_split(input, piece, map);
    ended.map(|()| records).unwrap()
}

/// The SKU of each accepted record, and the reason for each held one.
fn outcomes(input: impl AsRef<[u8]>) -> Vec<String> {
    split(input.as_ref(), 4096, |record| match decode(record, &scope()) {
        Verdict::Accept(event) => event.sku.to_string(),
        Verdict::Hold(held) => held.reason.to_string(),
        Verdict::Ignore => "ignored".to_owned(),
    })
}

fn event(sku: &str) -> Value {
    envelope(&status().with("Payload/Sku", sku).with("Odd", json!([{"a": "}]\\\"é"}, [1, true]])))
}

fn between_neighbours(line: &[u8], line_break: &str) -> Vec<u8> {
    let (a, b, c) = (event("A"), event("B"), event("C"));
    let (before, after) = (format!("{a}{line_break}"), format!("{line_break}{b}{line_break}{c}"));
    [before.as_bytes(), line, after.as_bytes()].concat()
}

#[test]
fn one_event_is_one_record_in_any_usual_layout() {
    let pretty = format!("{:#}", event("A"));
    for text in [
        event("A").to_string(),
        pretty.replace('\n', "\r\n"),
        pretty.replace("  ", "\t"),
        pretty.replace("  ", ""),
        pretty.replace(": {", ":\n  {"),
        pretty.replacen("{\n", "{", 1),
        format!("\n  {}\n\n", pretty.replace('\n', "\n  ")),
        pretty,
    ] {
        assert_eq!(outcomes(&text), ["A"], "{text}");
    }
}

#[test]
fn several_events_may_be_lines_an_array_or_run_together() {
    let (a, b) = (event("A"), event("B"));
    for text in [
        format!("{a}\n{b}"),
        format!("\r\n{a}\r\n\r\n \t\r\n{b}\r\n"),
        format!("{a}{b}"),
        format!("{a:#}\n{b:#}\n"),
        format!("[{a},{b}]"),
        format!("[\n{a},\n{b}\n]\n"),
        format!("[{a}]\n[]\n[{b}]"),
        format!("{:#}", json!([a, b])),
        format!("\u{feff}[{a:#}]\n\u{feff}{b}"),
    ] {
        assert_eq!(outcomes(&text), ["A", "B"], "{text}");
    }
}

#[test]
fn empty_input_has_no_records() {
    for text in ["", " \r\n\n", "[]", "[\n]\n", "\u{feff}"] {
        assert_eq!(outcomes(text), [""; 0], "{text:?}");
    }
}

#[test]
fn a_record_has_its_own_bytes_and_the_line_that_it_starts_on() {
    let records = split(b"{}\r\n\n{\n \"a\": 1\n}\n junk \r\n", 1, |record| {
        format!("{}: {}", record.line, str::from_utf8(record.bytes).unwrap())
    });
    assert_eq!(records, ["1: {}", "3: {\n \"a\": 1\n}", "6: junk"]);
}

#[test]
fn guarantee_07_a_line_cut_at_any_byte_is_held_alone() {
    let line = event("CUT").to_string().into_bytes();
    for line_break in ["\n", "\r\n\r\n"] {
        for cut in 1..line.len() {
            let found = outcomes(between_neighbours(&line[..cut], line_break));
            assert_eq!(found, ["A", "malformed", "B", "C"], "cut at {cut}");
        }
    }
}

#[test]
fn guarantee_07_a_line_that_lost_its_start_harms_no_neighbour() {
    let line = event("CUT").to_string().into_bytes();
    for cut in 1..line.len() {
        let mut found = outcomes(between_neighbours(&line[cut..], "\n"));
        let all = found.len();
        found.retain(|outcome| ["A", "B", "C"].contains(&outcome.as_str()));
        assert!(found == ["A", "B", "C"] && all > 3, "cut at {cut}: {found:?} of {all}");
    }
}

#[test]
fn guarantee_07_a_broken_line_of_any_kind_is_held_alone() {
    for line in [
        b"{\"a\":\"\xff\xfe\"}".to_vec(),
        b"\xff\xfe".to_vec(),
        b"{\"a\":\"\0\"}".to_vec(),
        b"\0\0\0".to_vec(),
        b"plain words, {and] \"more".to_vec(),
        b"{'a': 1,}".to_vec(),
        b"}".to_vec(),
        b"]".to_vec(),
        b"[[".to_vec(),
        b"[".repeat(10_000),
        [b"[".repeat(10_000), b"]".repeat(10_000)].concat(),
        b"{\"a\":".repeat(10_000),
        [b"{\"a\":".repeat(10_000), b"1".to_vec(), b"}".repeat(10_000)].concat(),
    ] {
        let start = String::from_utf8_lossy(&line[..line.len().min(30)]);
        assert_eq!(outcomes(between_neighbours(&line, "\n")), ["A", "malformed", "B", "C"], "{start}");
    }
}

#[test]
fn the_size_limit_counts_the_event_and_not_its_line_break() {
    for (length, outcome) in [(MAX_JSON_BYTES, "BIG"), (MAX_JSON_BYTES + 1, "too_large")] {
        let line = padded(event("BIG"), length);
        assert_eq!(outcomes(between_neighbours(line.as_bytes(), " \r\n")), ["A", outcome, "B", "C"]);
    }
}

#[test]
fn only_the_start_of_an_oversized_record_is_kept_in_memory() {
    let line = padded(event("BIG"), 2 * MAX_JSON_BYTES);
    let sizes = split(line.as_bytes(), 1 << 16, |record| (record.bytes.len(), record.length));
    assert_eq!(sizes, [(MAX_JSON_BYTES, 2 * MAX_JSON_BYTES)]);
}

#[test]
fn a_broken_array_stops_at_the_place_of_its_fault() {
    let [a, b] = ["A", "B"].map(|sku| event(sku).to_string());
    let unclosed = a.strip_suffix('}').unwrap();
    for rest in [
        format!("{},{b}]", a.replace(r#""A""#, r#""12" ruler""#)),
        format!("{},{b}]", a.replace(r#""A""#, r#""A"#)),
        format!("{unclosed},\n{b}\n]"),
        format!("junk,{b}]"),
        format!(",{b}]"),
        "]".to_owned(),
    ] {
        let start = format!("[{a},\n");
        let broken = BrokenArray { line: 2, byte: start.len() as u64 };
        assert_eq!(
            try_split(format!("{start}{rest}").as_bytes(), 7, |it| it.length),
            (vec![a.len()], Err(broken)),
            "{rest}"
        );
    }
    assert!(try_split(format!("[{a} {b}]").as_bytes(), 7, |_| ()).1.is_err());
}

#[test]
fn an_item_of_a_sound_array_that_is_no_event_is_held_alone() {
    let text = format!("[{}, 7, \"a,]\", [1], {}]", event("A"), event("B"));
    assert_eq!(outcomes(text), ["A", "malformed", "malformed", "malformed", "B"]);
}

#[test]
fn guarantee_07_an_array_cut_at_any_byte_is_noticed() {
    let text = json!([event("A"), event("B")]).to_string().into_bytes();
    for cut in 1..text.len() {
        assert!(try_split(&text[..cut], 4096, |_| ()).1.is_err(), "cut at {cut}");
    }
}

/// Mostly the bytes that steer the splitter.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    let steering = ["{", "}", "[", "]", "\"", "\\", ",", ":", "\n", "\r", " ", "a", "\x0c", "\u{feff}"];
    let piece = prop_oneof![
        9 => select(steering.to_vec()).prop_map(|text| text.as_bytes().to_vec()),
        1 => vec(any::<u8>(), 1..3),
    ];
    vec(piece, 0..60).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_chunking_gives_the_same_records(input in noise(), piece in 1..9_usize) {
        let records = |piece| try_split(&input, piece, |record| (record.bytes.to_vec(), record.length, record.line));
        prop_assert_eq!(records(piece), records(usize::MAX));
    }

    #[test]
    fn noise_is_only_ever_held(input in noise()) {
        let (verdicts, _) = try_split(&input, 4096, |record| decode(record, &scope()));
        prop_assert!(verdicts.iter().all(|it| matches!(it, Verdict::Hold(held) if held.reason == HeldReason::Malformed)));
    }

    #[test]
    fn a_line_of_noise_harms_no_neighbour(mut line in noise()) {
        line.retain(|byte| *byte != b'\n');
        let mut found = outcomes(between_neighbours(&line, "\n"));
        found.retain(|outcome| outcome != "malformed");
        prop_assert_eq!(found, ["A", "B", "C"]);
    }

    #[test]
    fn any_sku_survives_any_layout(sku in "[A-Z][^\\x00]{0,12}") {
        let one = event(&sku);
        prop_assert_eq!(outcomes(format!("{:#}\n{one}\n{one:#}", json!([one]))), [sku.as_str(); 3]);
    }
}
