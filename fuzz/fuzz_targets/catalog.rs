//! Catalogue events, in any wrapper and layout.
#![no_main]

use trueshelf_core::event::catalog::{Event, Message, MessageMetadata, decode};
use trueshelf_core::event::{MAX_CLOCK_SKEW, Record};
use trueshelf_core::warehouse::{barcode_key, barcode_problem};
use trueshelf_fuzz::events::{assert_no_secret, check_held, each_record, in_sns, respelled};

libfuzzer_sys::fuzz_target!(|input: &[u8]| each_record(input, check));

fn check(record: Record<'_>) {
    let now = "2026-06-01T00:00:00Z".parse().unwrap();
    let Message { metadata, content } = decode(record, None, now);
    // The metadata is stored with a held message too.
    assert_no_secret(metadata.id.as_deref().unwrap_or_default().as_bytes());
    let event = match content {
        Ok(event) => event,
        Err(held) => return check_held(&held, record),
    };
    assert!(metadata.sent_at.is_none_or(|at| at <= now + MAX_CLOCK_SKEW));
    assert_no_secret(&event.body);
    let barcode = &event.snapshot.barcode;
    assert!(barcode_key(barcode).is_some() || barcode_problem(barcode).is_some());

    // However it comes again, it says the same; and a queue's own metadata stands.
    let queued = MessageMetadata { id: Some("queued".to_owned()), ..MessageMetadata::default() };
    let read = |bytes: &[u8]| {
        let again = decode(Record::whole(bytes), Some(queued.clone()), now);
        assert_eq!(again.metadata, queued);
        again.content.expect("it was accepted once")
    };
    for again in [event.body.clone(), in_sns(&event.body)].into_iter().chain(respelled(&event.body)) {
        assert_eq!(read(&again).fingerprint(), event.fingerprint());
    }
    let rewritten = read(&Event::changed(event.key.clone(), event.snapshot.clone()).body);
    assert_eq!((rewritten.key, rewritten.snapshot), (event.key, event.snapshot));
}
