//! Bodies and files.

use std::io::{self, Cursor, Read};
use std::task::{Context, Waker};

use trueshelf_engine::{Counts, IntakeError, Source};
use trueshelf_store::{HeldFilter, Outcome, PageRequest};

use crate::rig::*;

fn lines(rig: &Rig, skus: &[impl AsRef<str>]) -> Vec<String> {
    rig.create(SELLER, skus).iter().map(|it| it.envelope().to_string()).collect()
}

/// Each event's line, and whether it was accepted.
async fn stream(rig: &Rig, input: impl Read + Send + 'static) -> (Vec<(u64, bool)>, Result<(), IntakeError>) {
    let mut seen = Vec::new();
    let report = |line, outcome: &Outcome| seen.push((line, *outcome == Outcome::Accepted));
    let result = rig.engine.ingest_stream(&source(), input, report).await;
    (seen, result)
}

/// Gives one byte at a time, and is interrupted before each.
struct Trickle(Cursor<Vec<u8>>, bool);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1 = !self.1;
        if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { (&mut self.0).take(1).read(buffer) }
    }
}

struct Broken;

impl Read for Broken {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the disk is gone"))
    }
}

#[tokio::test(start_paused = true)]
async fn a_byte_order_mark_picks_the_encoding_and_changes_no_identity() {
    let rig = Rig::new().await;
    let text = lines(&rig, &["Küche", "杯🍵"]).join("\r\n");
    assert_eq!(rig.engine.ingest_body(&source(), text.clone()).await.unwrap().accepted, 2);

    let marked = format!("\u{FEFF}{text}");
    let utf16 = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    for body in [marked.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        let counts = rig.engine.ingest_body(&source(), body.clone()).await.unwrap();
        assert_eq!(counts, Counts { duplicate: 2, ..Counts::default() });
        let (seen, result) = stream(&rig, Trickle(Cursor::new(body), false)).await;
        assert_eq!((seen.len(), result.is_ok(), rig.status().await.held), (2, true, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn bytes_that_are_not_utf8_are_held_and_not_repaired() {
    for mark in ["", "\u{FEFF}"] {
        let rig = Rig::new().await;
        let text = format!("{mark}{}", lines(&rig, &["A", "B~", "C"]).join("\n"));
        let body: Vec<_> = text.bytes().map(|byte| if byte == b'~' { 0xFC } else { byte }).collect();
        let counts = rig.engine.ingest_body(&source(), body).await.unwrap();
        assert_eq!(counts, Counts { accepted: 2, held: 1, ..Counts::default() });
    }
}

#[tokio::test(start_paused = true)]
async fn an_empty_body_holds_no_event() {
    let rig = Rig::new().await;
    for body in ["", "\n", "[]", "\u{FEFF}"] {
        assert_eq!(rig.engine.ingest_body(&source(), body).await.unwrap().total(), 0, "{body:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn each_outcome_comes_with_the_line_that_its_event_starts_on() {
    let rig = Rig::new().await;
    let [a, b] = &lines(&rig, &["A", "B"])[..] else { panic!("one line for each SKU") };
    let (seen, _) = stream(&rig, Cursor::new(format!("{a}\n\n{{\"cut\": \"sho\r\n{b}\njunk"))).await;
    assert_eq!(seen, [(1, true), (3, false), (4, true), (5, false)]);
}

#[tokio::test(start_paused = true)]
async fn a_long_stream_is_reported_in_order_and_a_long_body_is_counted() {
    let rig = Rig::new().await;
    let lines = lines(&rig, &skus(600));
    let (seen, _) = stream(&rig, Cursor::new(lines[..400].join("\n"))).await;
    assert_eq!(seen, (1..=400).map(|line| (line, true)).collect::<Vec<_>>());

    let counts = rig.engine.ingest_body(&source(), format!("[{}]", lines.join(","))).await.unwrap();
    assert_eq!(counts, Counts { accepted: 200, duplicate: 400, ..Counts::default() });
}

#[tokio::test(start_paused = true)]
async fn a_failing_reader_keeps_the_whole_events_before_it_and_holds_no_fragment() {
    let rig = Rig::new().await;
    let mut text = lines(&rig, &["A", "B", "C"]).join("\n");
    text.truncate(text.len() - 50);
    let (seen, result) = stream(&rig, Cursor::new(text).chain(Broken)).await;

    assert!(matches!(result, Err(IntakeError::Input(error)) if error.to_string() == "the disk is gone"));
    let status = rig.status().await;
    assert_eq!((seen.len(), status.inbox, status.held), (2, 2, 0));
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_cannot_be_stored_reports_nothing() {
    let rig = Rig::new().await;
    rig.break_database("INSERT ON inbox");
    let (seen, result) = stream(&rig, Cursor::new(lines(&rig, &skus(300)).join("\n"))).await;
    assert!(seen.is_empty() && matches!(result, Err(IntakeError::Store(_))));
}

#[tokio::test(start_paused = true)]
async fn guarantee_07_junk_that_starts_like_utf16_spoils_no_event_after_it() {
    let rig = Rig::new().await;
    for (junk, sku) in [(b"\xff\xfe junk\n", "A"), (b"\xfe\xff junk\n", "B")] {
        let body = [junk, lines(&rig, &[sku])[0].as_bytes()].concat();
        let counts = rig.engine.ingest_body(&source(), body).await.unwrap();
        assert_eq!(counts, Counts { accepted: 1, held: 1, ..Counts::default() });
    }
}

#[tokio::test(start_paused = true)]
async fn bodies_that_wait_together_each_get_their_own_outcomes_and_origin() {
    let rig = Rig::new().await;
    let [a, b, c] = &lines(&rig, &["A", "B", "C"])[..] else { panic!("one line for each SKU") };
    let push = async |origin: &str, body: String| {
        let counts =
            rig.engine.ingest_body(&Source { origin: origin.to_owned(), ..source() }, body).await.unwrap();
        [counts.accepted, counts.duplicate, counts.held]
    };

    let counts = tokio::join!(biased;
        push("one", a.clone()),
        push("one", format!("{b}\n{c}")),
        push("two", "junk of two".to_owned()),
        push("one", format!("{b}\njunk of one")),
    );
    assert_eq!(counts, ([1, 0, 0], [2, 0, 0], [0, 0, 1], [0, 1, 1]));
    let held =
        rig.engine.store().held_list(HeldFilter::default(), PageRequest::default()).await.unwrap().items;
    assert_eq!(held.iter().map(|it| &it.origin).collect::<Vec<_>>(), ["one", "two"]);
}

#[tokio::test(start_paused = true)]
async fn guarantee_02_a_body_that_fails_takes_none_that_waited_with_it() {
    let rig = Rig::new().await;
    let bodies = lines(&rig, &["AHEAD", "A", "BAD", "C"]);
    rig.break_database("INSERT ON listings WHEN new.sku = 'BAD'");
    let push = async |index: usize| rig.engine.ingest_body(&source(), bodies[index].clone()).await.is_ok();

    assert_eq!(tokio::join!(biased; push(0), push(1), push(2), push(3)), (true, true, false, true));
    assert_eq!(rig.status().await.inbox, 3);
}

#[tokio::test(start_paused = true)]
async fn guarantee_01_a_caller_that_gives_up_neither_strands_nor_miscounts_those_that_it_was_storing_for() {
    for gives_up_after_commit in [false, true] {
        let rig = Rig::new().await;
        let source = source();
        let bodies = lines(&rig, &["AHEAD", "IMPATIENT", "PATIENT"]);
        let mut waker = Context::from_waker(Waker::noop());
        let [ahead, mut impatient, patient] = [0, 1, 2].map(|index| {
            let mut push = Box::pin(rig.engine.ingest_body(&source, bodies[index].clone()));
            assert!(push.as_mut().poll(&mut waker).is_pending());
            push
        });
        drop(ahead);
        for _ in 0..=u8::from(gives_up_after_commit) {
            assert!(impatient.as_mut().poll(&mut waker).is_pending());
            settle().await;
        }
        assert_eq!(rig.status().await.inbox, if gives_up_after_commit { 2 } else { 0 });
        drop(impatient);

        assert_eq!(patient.await.unwrap(), Counts { accepted: 1, ..Counts::default() });
        assert_eq!(rig.engine.ingest_body(&source, bodies[2].clone()).await.unwrap().duplicate, 1);
    }
}

#[tokio::test(start_paused = true)]
async fn guarantee_03_events_of_a_shared_commit_whose_answer_is_lost_are_not_their_own_duplicates() {
    let rig = Rig::new().await;
    let bodies = lines(&rig, &["AHEAD", "A", "B"]);
    rig.database.lost_answers.lock().extend([false, true]);
    let push = async |index: usize| rig.engine.ingest_body(&source(), bodies[index].clone()).await.is_ok();

    assert_eq!(tokio::join!(biased; push(0), push(1), push(2)), (true, false, false));
    assert_eq!(rig.status().await.inbox, 3);
}
