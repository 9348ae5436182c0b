//! Reading catalogue events, and what becomes of one that meets a stored product.

use serde_json::{Value, json};
use trueshelf_core::MAX_JSON_BYTES;
use trueshelf_core::event::catalog::{Event, Fate, Kind, Message, MessageMetadata, decode};
use trueshelf_core::event::{Held, HeldReason, Record};
use trueshelf_core::warehouse::{MAX_WAREHOUSES, Product};

use crate::support::{Edit, at, envelope, nested, padded, pipes, sns};

const LISTED: &str = "data/statusInfo/activeWarehouses";

fn changed() -> Value {
    let status = json!({"published": false, "active": true, "activeWarehouses": ["W1", "W2"]});
    json!({"type": "PRODUCT_CHANGED", "data": {"sku": "007", "country": "MX", "barcode": "96385074", "statusInfo": status}})
}

fn read(message: impl ToString) -> Message {
    decode(Record::whole(message.to_string().as_bytes()), None, at(0))
}

fn event(message: impl ToString) -> Event {
    read(message).content.unwrap()
}

fn held(message: impl ToString) -> Held {
    read(message).content.unwrap_err()
}

fn from_a_queue(body: &Value, sent: i64) -> Value {
    pipes(body).with("attributes/SentTimestamp", at(sent).as_millisecond().to_string())
}

#[test]
fn an_event_is_a_whole_snapshot_of_one_product() {
    let Event { kind, key, snapshot, .. } = event(changed().with("data/country", " mx"));
    assert_eq!((kind, json!(key)), (Kind::Changed, json!({"sku": "007", "country": "MX"})));
    let expected =
        json!({"active": true, "published": false, "warehouses": ["W1", "W2"], "barcode": "96385074"});
    assert_eq!(json!(snapshot), expected);
    assert_eq!(event(changed().with("type", "PRODUCT_NEW")).kind, Kind::New);
    assert_eq!(event(changed().without("data/barcode")).snapshot.barcode, "");
}

#[test]
fn wrappers_come_off_up_to_the_depth_that_aws_builds() {
    let bare = changed();
    for wrapped in [sns(&bare), pipes(&bare), envelope(&bare), pipes(&sns(&bare)), pipes(&envelope(&bare))] {
        assert_eq!(event(wrapped), event(&bare));
    }
    assert!(held(pipes(&sns(&sns(&bare)))).detail.contains("too many wrappers"));
}

#[test]
fn the_body_may_give_an_id_and_a_time_which_ends_at_the_millisecond() {
    assert_eq!(read(changed()).metadata, MessageMetadata::default());
    let marked = changed().with("id", "e1").with("sent_at", "2026-05-01T10:00:00.1239+02:00");
    let sent_at = "2026-05-01T08:00:00.123Z".parse().ok();
    for message in [sns(&marked), envelope(&marked), marked] {
        assert_eq!(
            read(message).metadata,
            MessageMetadata { id: Some("e1".into()), sent_at, sent_by: None, group: None }
        );
    }
}

#[test]
fn a_queues_id_and_time_replace_the_bodys_even_through_a_pipe() {
    let body = changed().with("id", 7).with("sent_at", "soon");
    let metadata =
        MessageMetadata { id: Some("m-2".into()), sent_at: Some(at(-5)), sent_by: None, group: None };
    let direct = decode(Record::whole(body.to_string().as_bytes()), Some(metadata.clone()), at(0));
    for message in [direct, read(from_a_queue(&body, -5))] {
        assert_eq!((&message.metadata, message.content.is_ok()), (&metadata, true));
    }
}

#[test]
fn a_time_far_ahead_is_not_believed_in_a_body_or_a_pipes_record() {
    for (seconds, is_believed) in [(3600, true), (3601, false)] {
        for message in [changed().with("sent_at", at(seconds).to_string()), from_a_queue(&changed(), seconds)]
        {
            assert_eq!(read(&message).content.is_ok(), is_believed, "{message}");
        }
    }
}

#[test]
fn a_malformed_event_is_held_whole_with_its_cause() {
    let mut cases = vec![
        ("{".to_owned(), "not valid JSON"),
        ("[]".to_owned(), "JSON object"),
        (changed().to_string().replace(r#""active":true"#, r#""active":true,"active":false"#), "twice"),
    ];
    let wrong = [
        ("data/sku", json!(" "), "SKU is empty"),
        ("data/sku", json!("a\0"), "NUL"),
        ("data/sku", json!("x".repeat(1025)), "longer"),
        ("data/country", json!(""), "country is empty"),
        ("data/barcode", json!(96385074), "`barcode`"),
        ("data/statusInfo/active", json!("true"), "`active`"),
        (LISTED, json!("W1"), "array of strings"),
        (LISTED, json!([1]), "array of strings"),
        (LISTED, json!([null]), "array of strings"),
        (LISTED, json!([""]), "warehouse is empty"),
        ("id", json!(7), "`id`"),
        ("id", json!(""), "id is empty"),
        ("sent_at", json!("2026-05-01T08:00:00"), "`sent_at`"),
        ("sent_at", json!(1_700_000_000), "`sent_at`"),
        ("extra", nested(64), "levels deep"),
    ];
    cases.extend(wrong.map(|(path, value, cause)| (changed().with(path, value).to_string(), cause)));
    let flags = ["data/statusInfo/active", "data/statusInfo/published"];
    for path in
        ["type", "data", "data/sku", "data/country", "data/statusInfo", LISTED].into_iter().chain(flags)
    {
        let broken = [changed().without(path), changed().with(path, Value::Null), changed().with(path, 0)];
        cases.extend(broken.map(|it| (it.to_string(), path.rsplit('/').next().unwrap())));
    }
    for (message, cause) in cases {
        let Held { reason, detail, body, .. } = held(&message);
        assert!(reason == HeldReason::Malformed && detail.contains(cause), "{message}: {detail}");
        assert_eq!(body, Some(message.into_bytes()));
    }
    assert!(decode(Record::whole(b"\xff"), None, at(0)).content.unwrap_err().detail.contains("UTF-8"));
}

#[test]
fn another_type_an_oversized_event_and_a_secret_each_have_their_reason() {
    let many: Vec<_> = (0..=MAX_WAREHOUSES).map(|n| n.to_string()).collect();
    assert_eq!(held(json!({"type": "PRODUCT_DELETED"})).reason, HeldReason::UnsupportedType);
    assert_eq!(event(changed().with(LISTED, &many[1..])).snapshot.warehouses.len(), MAX_WAREHOUSES);
    assert_eq!(held(changed().with(LISTED, many)).reason, HeldReason::TooLarge);
    assert_eq!(held(padded(changed(), MAX_JSON_BYTES + 1)).reason, HeldReason::TooLarge);
    let secret = held(changed().with("clientSecret", "hunter2"));
    assert_eq!((secret.reason, secret.body), (HeldReason::Secret, None));
}

#[test]
fn junk_for_the_catalogue_is_held_apart_from_the_same_junk_for_listings() {
    assert_ne!(held("{").digest, crate::support::held("{").digest);
}

#[test]
fn the_fingerprint_is_stored_and_so_never_changes() {
    assert_eq!(u128::from_be_bytes(event(changed()).fingerprint().0), 0x7656b623a09c8c3baa7107bf47954958);
}

#[test]
fn the_fingerprint_covers_all_of_the_content_and_nothing_else() {
    let with = |path, value: Value| event(changed().with(path, value)).fingerprint();
    let original = event(changed()).fingerprint();
    for (path, value) in [(LISTED, json!(["W2", "W1", "W2"])), ("data/name", json!("x")), ("id", json!("e1"))]
    {
        assert_eq!(with(path, value), original);
    }
    for (path, value) in [
        ("type", json!("PRODUCT_NEW")),
        ("data/sku", json!("7")),
        ("data/country", json!("CO")),
        ("data/barcode", json!("")),
        ("data/statusInfo/active", json!(false)),
        ("data/statusInfo/published", json!(true)),
        (LISTED, json!(["W1W2"])),
    ] {
        assert_ne!(with(path, value), original, "{path}");
    }
}

#[test]
fn an_event_made_from_a_snapshot_reads_back_as_itself() {
    let Event { key, snapshot, .. } = event(changed());
    let made = Event::changed(key, snapshot);
    assert_eq!(event(str::from_utf8(&made.body).unwrap()), made);
}

#[test]
fn time_decides_an_events_fate_except_within_one_group_or_for_a_second_announcement() {
    let Event { key, snapshot, .. } = event(changed());
    let group = Some("g".to_owned());
    let stored = Product { key, snapshot, as_of: at(10), changed_at: at(10), group, announced: true };
    let imported = Product { group: None, announced: false, ..stored.clone() };
    for (kind, sku_is_active, stored, seconds, group, fate) in [
        ("PRODUCT_CHANGED", false, None, 0, None, Fate::Applied),
        ("PRODUCT_CHANGED", false, Some(&stored), 10, None, Fate::Applied),
        ("PRODUCT_CHANGED", false, Some(&stored), 9, Some("g"), Fate::Applied),
        ("PRODUCT_CHANGED", false, Some(&stored), 9, Some("h"), Fate::Stale),
        ("PRODUCT_CHANGED", false, Some(&imported), 9, None, Fate::Stale),
        ("PRODUCT_CHANGED", true, Some(&stored), 9, None, Fate::Superseded),
        ("PRODUCT_NEW", true, Some(&stored), 11, None, Fate::Repeated),
        ("PRODUCT_NEW", false, Some(&stored), 11, Some("g"), Fate::AlreadyExists),
        ("PRODUCT_NEW", false, Some(&imported), 11, None, Fate::Applied),
    ] {
        let event = event(changed().with("type", kind).with("data/statusInfo/active", sku_is_active));
        assert_eq!(event.fate(stored, at(seconds), group), fate, "{kind} at {seconds} in {group:?}");
    }
}
